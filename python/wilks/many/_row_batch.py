"""A univariate model on all groups."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import DataError
from .._fit import fit_problem
from .._model import title_of
from .._problem import Problem
from .._procedure import procedure
from .._result import Fit
from .._row_source import RowSource
from .._shapes import Shapes
from .._verdicts import in_words
from ..inference._quantities import distributions_of
from ..regression._diagnosis import rough_slots
from ._batch import Form, Options
from ._designs import Narrowed, design_of
from ._given import Given
from ._groups import Grid, Ragged
from ._problem import GroupedProblem, problem_on
from ._starts import split_start


def row_batch(given: Given, axis: Any, by: Any, start: Any, options: Options) -> RowBatch:
    given = given.with_coordinates()
    groups = Grid.along(axis, given.response()) if by is None else Ragged.by(by, given.data, options.threads)
    return RowBatch(problem_on(groups, given, options.nan_policy), *split_start(start, groups), options)


class RowBatch:
    def __init__(
        self, problem: GroupedProblem, start: Mapping[str, Any], warm: Mapping[str, Array], options: Options
    ) -> None:
        """`warm` holds a start for each group, by the names of parameters."""
        self.problem, self.groups, self.threads = problem, problem.groups, options.threads
        self.procedure = procedure(options.method, options.constraints, problem.shapes)
        self.start = dict(start)
        self._names = problem.spelt_out(problem.blueprint.free)
        self._start = self._natural_start()
        self._warm = None
        if warm:
            if not warm.keys() & self._names:
                raise ValueError(f"start has none of the free parameters, which are {self._names!r:.300}")
            self._warm = np.empty((prod(self.groups.shape), len(self._names)))
            for k, name in enumerate(self._names):
                self._warm[:, k] = warm.get(name, np.nan if self._start is None else self._start[k])
            self._warm[np.isinf(self._warm).any(axis=1)] = np.nan

    @property
    def warm(self) -> dict[str, Array]:
        return {} if self._warm is None else dict(zip(self._names, self._warm.T, strict=True))

    @property
    def title(self) -> str:
        return title_of(self.problem.model)

    @property
    def shapes(self) -> Shapes:
        return self.problem.shapes

    @property
    def hidden_names(self) -> list[str]:
        free = list(self.problem.blueprint.free)
        return [] if set(free) <= self.problem.blueprint.shapes.keys() else free

    def _natural_start(self) -> Array | None:
        """With the coefficients of predictors, since each group has coordinates of its own."""
        if not self.problem.covariates:
            return self.problem.start(self.start or None)
        rest = dict(self.start)
        given = {slot: one.given_start(rest) for slot, one in self.problem.covariates.items()}
        values = self.problem.with_covariates({}).start(rest or None)
        free = self.problem.blueprint.free
        return np.hstack(
            [given.get(name, np.nan if values is None else values[k]) for k, name in enumerate(free)]
        )

    def core(self) -> _core.many.RowBatch:
        problem, groups = self.problem, self.groups
        designs = [design_of(one, groups) for one in problem.covariates.values()]
        return _core.many.RowBatch(
            groups.layout(),
            len(self.shapes),
            self.procedure,
            problem.blueprint.estimator,
            columns=[groups.field(array) for array in problem.arrays],
            designs=designs,
            settings=problem.settings,
            weights=problem.weights,
            omit_missing=problem.omit,
            never_omitted=2 if problem.has_two_ends and problem.omit else 0,
            is_rough=bool(designs and rough_slots(problem)),
            hides_parameters=bool(self.hidden_names),
            start=self._start,
            warm_starts=self._warm,
        )

    def forms(self, form_of: Array, at: Any, given: Mapping[str, Any]) -> list[Form]:
        whole = self.problem.covariates
        problems: list[Problem] = [self.problem]
        if any(any(one.matrix.levels) for one in whole.values()):
            for designs in self.core().find_forms(form_of):
                narrowed = (Narrowed(one, *own) for one, own in zip(whole.values(), designs, strict=True))
                problems.append(self.problem.with_covariates(dict(zip(whole, narrowed, strict=True))))
            form_of += form_of >= 0
        return [Form(one.shapes, distributions_of(one, at, given)) for one in problems]

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        problem = self.problem.of_group(group)
        lacking = [name for name in self.shapes if name not in problem.shapes]
        how = self.core().procedure_of(group) if lacking and self.procedure.is_constrained else self.procedure
        if how is None:
            raise DataError(f"the constraints need {in_words(lacking)}, but these rows lack a level for that")
        # A warm start may have led to a higher maximum than a fresh search finds.
        given = converged if converged is not None and self._warm is not None else self.start
        start = {name: value for name, value in given.items() if name not in lacking}
        return fit_problem(problem, RowSource, start or None, how, self.threads)
