"""A likelihood on the natural scale of its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf, isnan, nan
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._columns import Array
from ._pickled import Pickled
from ._problem import Problem

Point: TypeAlias = Mapping[str, float] | ArrayLike


class Likelihood(Pickled):
    """A log-likelihood on the natural scale of its parameters. `wilks.likelihood` makes it.

    Its methods take a mapping, or a vector in the order of `names`. Where the data are impossible or a
    parameter is out of range, the value is ``-inf`` and the derivatives are NaN. It reads the caller's
    arrays in place: make a new one after changing them.

    Attributes
    ----------
    names : list of str
        The free parameters.
    """

    def __init__(self, problem: Problem, threads: int) -> None:
        blueprint = problem.blueprint
        self.names = problem.spelt_out(blueprint.free)
        self._ranges = [
            (blueprint.domains[name], param)
            for name, param in blueprint.free.items()
            for _ in problem.spelt_out([name])
        ]
        table = problem.arrays, problem.settings, problem.weights, problem.omit, threads
        self._core = _core.NaturalLikelihood(
            blueprint.natural_model, *table, problem.designs(threads, natural=True)
        )
        if not self._core.has_valid_rows():
            raise problem.data_error()

    def _vector(self, p: Any) -> Array:
        """The point, or NaN if it is out of range."""
        if hasattr(p, "keys") and any(isinstance(key, str) for key in p.keys()):  # noqa: SIM118  (a Series too)
            if set(p.keys()) != set(self.names):
                raise ValueError(f"the parameters are {self.names}, not {list(p.keys())}")
            p = [p[name] for name in self.names]
        vector = np.array(p, float, ndmin=1)
        if vector.shape != (len(self.names),):
            raise ValueError(f"expected one value for each of {self.names}, not shape {vector.shape}")
        for value, (domain, param) in zip(vector.tolist(), self._ranges, strict=True):
            if any(domain.excludes(value)) or not param.least <= value <= param.most:
                return np.full(len(vector), nan)
        return vector

    def _evaluate(self, p: Point, order: int) -> Any:
        vector = self._vector(p)
        results = self._core.evaluate(vector, order)
        if results[0] > -inf and not any(map(isnan, vector.tolist())):
            return results[order]
        return results[order] * nan if order else -inf

    def value(self, p: Point) -> float:
        """The log-likelihood, with the log-densities of any priors."""
        return float(self._evaluate(p, 0))

    def gradient(self, p: Point) -> Array:
        """Its exact gradient, the score."""
        return np.asarray(self._evaluate(p, 1))

    def hessian(self, p: Point) -> Array:
        """Its exact Hessian."""
        return np.asarray(self._evaluate(p, 2))

    def scores(self, p: Point) -> Array:
        """The gradient of each row's log-density, before its weight; rows that were left out have none."""
        return self._core.terms_and_scores(self._vector(p))[:, 1:]

    def information(self, p: Point) -> Array:
        """The expected (Fisher) information of all the rows."""
        vector = self._vector(p)
        return self._core.expected_information(vector) * (nan if np.isnan(vector).any() else 1)
