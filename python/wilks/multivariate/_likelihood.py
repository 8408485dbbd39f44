"""A multivariate likelihood to evaluate."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf, nan
from typing import Any

import numpy as np

from .. import _core
from .._columns import Array
from .._natural import Likelihood, Point
from ._problem import Problem


class MultivariateLikelihood(Likelihood):
    """A `Likelihood` whose parameters are arrays. A mapping holds them whole.

    Its `names` are the numbers that can vary: of a symmetric matrix the lower triangle, column by column,
    and of probabilities all but the last.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        d = problem.dimension
        self.names = [
            entry
            for name, kind in problem.free.items()
            for entry in kind.entry_names(name, d)[: kind.count(d)]
        ]
        if not self.names:
            raise ValueError(
                f"{problem.model!r} has no free parameters; its logpdf gives the rows' densities"
            )
        self._natural = _core.MultivariateLikelihood(
            problem.model.core, problem.rows.sample, problem.slots_at({})
        )
        if not self._natural.has_valid_rows():
            raise problem.data_error()

    def _arrays(self, p: Point) -> dict[str, Array]:
        free, d = self._problem.free, self._problem.dimension
        if isinstance(p, Mapping):
            if p.keys() == free.keys():
                return {name: kind.sized(name, np.asarray(p[name], float), d) for name, kind in free.items()}
            if p.keys() != set(self.names):
                raise ValueError(f"the parameters are {list(free)}, not {list(p)}")
            p = [p[name] for name in self.names]
        vector = np.atleast_1d(np.asarray(p, float))
        if vector.shape != (len(self.names),):
            raise ValueError(
                f"expected one value for each of the {len(self.names)} names, not shape {vector.shape}"
            )
        parts = np.split(vector, np.cumsum([kind.count(d) for kind in free.values()]))
        return {
            name: kind.assembled(part, d) for (name, kind), part in zip(free.items(), parts, strict=False)
        }

    def _point(self, p: Point) -> list[_core.MultivariateSlot] | None:
        """None if it is out of range."""
        arrays = self._arrays(p)
        for name, kind in self._problem.free.items():
            param, values = self._problem.param(name), arrays[name]
            if not np.all(np.isfinite(values) & (param.least <= values) & (values <= param.most)):
                return None
            try:
                arrays[name] = kind.rule(name, values)
            except ValueError:
                return None
        return self._problem.slots_at(arrays)

    def _evaluate(self, p: Point, order: int) -> Any:
        point = self._point(p)
        if point is not None and (results := self._natural.evaluate(point, order))[0] > -inf:
            return results[order]
        return np.full((len(self.names),) * order, nan) if order else -inf

    def scores(self, p: Point) -> Array:
        """The gradient of each row's log-density, before its weight; rows that were left out have none."""
        if (point := self._point(p)) is None:
            return np.full((np.count_nonzero(self._problem.rows.used()), len(self.names)), nan)
        return self._natural.scores(point).T

    def information(self, p: Point) -> Array:
        """The expected (Fisher) information of all the rows, given which of their values are missing."""
        if (point := self._point(p)) is None:
            return np.full((len(self.names),) * 2, nan)
        return self._natural.expected_information(point)
