"""What a `Fit` of a univariate model needs to know of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._blueprint import Blueprint
from ._cache import cached_property
from ._columns import Array
from ._fillings import Predicted, Regressed
from ._model import Model, title_of
from ._problem import Problem
from ._schemes import Known
from ._source import Source
from .regression._diagnosis import diagnose
from .regression._new_rows import NewRows
from .regression._residuals import quantile_residuals
from .regression._row_values import RowValues

# Of a predictor of many terms, relative to the largest response.
_ROUNDING = 1e-13


class RowSource(Source):
    problem: Problem
    model: Model
    whole_blueprint: Blueprint

    def __init__(
        self, problem: Problem, estimate: _core.Estimate, procedure: _core.Procedure, threads: int
    ) -> None:
        self.procedure = procedure
        self.threads = threads
        self.problem = problem
        self.estimate = estimate
        self.model, self.whole_blueprint, self.shapes = problem.model, problem.blueprint, problem.shapes
        self.omitted_rows = problem.omitted_rows(estimate.observations) if problem.omit else 0

    @cached_property
    def title(self) -> str:
        return title_of(self.model)

    @cached_property
    def parameter_count(self) -> int:
        return len(self.problem.spelt_out(self.problem.blueprint.free))

    @cached_property
    def rows_in_memory(self) -> float:
        return len(self.problem.arrays[0])

    @property
    def _blueprint(self) -> Blueprint:
        """That of the model, or of the limit that it has become."""
        return self.problem.blueprint.limit_at(self.estimate.limits)

    @cached_property
    def parameter_names(self) -> list[str]:
        return self.problem.spelt_out(self._blueprint.free)

    @cached_property
    def limit(self) -> str | None:
        return self._blueprint.law.name if self.estimate.limits else None

    def like(self, problem: Problem, estimate: _core.Estimate, procedure: _core.Procedure) -> RowSource:
        """That of another search on the same rows."""
        return type(self)(problem, estimate, procedure, self.threads)

    def subject(self) -> _core.RowSubject:
        problem = self.problem
        designs = tuple(covariates.design for covariates in problem.covariates.values())
        table = problem.arrays, problem.settings, problem.weights, problem.omit, self.threads
        return _core.RowSubject(problem.blueprint.estimator, *table, designs)

    def _distribution(self, rows: RowValues) -> Model:
        blueprint = self._blueprint
        values = self.problem.by_parameter(blueprint.free, self.estimate.parameters)
        values |= {name: self.problem.settings[known.position] for name, known in blueprint.structure.pinned}
        for name in blueprint.regressed:
            values[name] = self.problem.covariates[name].design.coefficients(values[name])
        return self.model.at(blueprint.law, rows.filled(blueprint.law, values))

    @cached_property
    def distribution(self) -> Model:
        return self._distribution(FittedRows(self.problem))

    def predict(self, data: Any, given: Mapping[str, Any]) -> Model:
        return self._distribution(NewRows(self.model, self.problem.covariates, data, given))

    def residuals(self, rng: Any) -> Array:
        rows = FittedRows(self.problem)
        ends = (np.asarray(end, float) for end in rows.interval())
        return quantile_residuals(self.distribution, *ends, *rows.window(), rng=rng)

    def diagnosis(self) -> str | None:
        if self.estimate.is_constant:
            if self.problem.blueprint.structure.scheme.form == "exact":
                return "The data are constant, or a single value: there is no spread to estimate."
            return (
                "One value would explain every row, as when all are censored: there is no spread to estimate."
            )
        if self.estimate.status == "unbounded" and (slots := self._exactly_fitted()):
            mean, spread = slots
            return (
                f"The predictor of {mean} passes through every observation, up to rounding: there is no "
                f"spread to estimate. Fix {spread}, as with {spread}=1, to get its coefficients."
            )
        if len(self.estimate.parameters):
            stopped = self.problem.by_parameter(self._blueprint.free, self.estimate.parameters)
            if advice := self._blueprint.law.advice(self.estimate.status, stopped):
                return advice
        return diagnose(self.problem, self.estimate) if self.problem.covariates else None

    def _exactly_fitted(self) -> tuple[str, str] | None:
        """The slots of the mean and the spread, if this is least squares that leaves no residual."""
        blueprint = self._blueprint
        slots = blueprint.law.least_squares
        if slots is None or not isinstance(blueprint.fillings[slots[0]], Predicted | Regressed):
            return None
        observed = FittedRows(self.problem).traced(blueprint.observation.typical)
        residuals = observed - self.distribution.slots[slots[0]]
        return slots if np.abs(residuals).max() <= _ROUNDING * np.abs(observed).max() else None


class FittedRows(RowValues):
    """The values behind the slots in the rows of a fit, without those that have a missing value."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._model = problem, problem.model

    @cached_property
    def complete(self) -> Array | None:
        """Which rows these are, or None if all. Lazy, since a model without predictors reads no rows."""
        may_lack_values = self._problem.omit or self._problem.weights >= 0
        return self._problem.complete_rows() if may_lack_values else None

    def _kept(self, values: Array) -> Array:
        return values if self.complete is None else values[self.complete]

    def known(self, known: Known) -> Any:
        if known.op == "column":
            return self._kept(self._problem.arrays[known.position])
        return self._problem.settings[known.position]

    def traced(self, value: Any) -> Array:
        problem, trace = self._problem, self._problem.blueprint.trace
        function = _core.Function(trace.graph, trace.id(value), len(problem.arrays))
        return self._kept(function(problem.arrays, problem.settings))

    def interval(self) -> tuple[Array, Array]:
        """Each response lies in (lower, upper], or is exact if they are equal."""
        blueprint = self._problem.blueprint
        if blueprint.structure.scheme.form == "exact":
            return (y := self._kept(self._problem.arrays[0])), y
        lower, upper = blueprint.observation.interval
        return self.traced(lower), self.traced(upper)

    def window(self) -> list[Any]:
        """The ends of truncation, with None for an open one."""
        return [end and self.known(end) for end in self._problem.blueprint.structure.scheme.window]

    def _filling(self, name: str) -> Any:
        return self._problem.blueprint.fillings[name]

    def slot(self, name: str) -> Any:
        return self.known(self._filling(name))

    def arguments(self, name: str) -> list[Any]:
        return [self.known(known) for known in self._filling(name).columns]

    def product(self, name: str, coefficients: Array) -> Array:
        return self._kept(self._problem.covariates[name].matrix.times(coefficients))

    def shift(self, name: str) -> Any:
        return self.traced(self._filling(name).shift(self._problem.blueprint.trace))
