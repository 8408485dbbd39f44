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
from .inference._replicates import Kind
from .inference._row_replicates import by_clusters, by_rows, parametric
from .regression._diagnosis import diagnose
from .regression._new_rows import NewRows
from .regression._residuals import quantile_residuals

# Of a predictor of many terms, relative to the largest response.
_ROUNDING = 1e-13


class RowSource:
    def __init__(
        self, problem: Problem, estimate: _core.Estimate, procedure: _core.Procedure, threads: int
    ) -> None:
        self.procedure = procedure
        self.threads = threads
        self.problem = problem
        self.estimate = estimate
        self.shapes = problem.shapes
        self.omitted_rows = problem.omitted_rows(estimate.observations) if problem.omit else 0

    @property
    def title(self) -> str:
        return title_of(self.problem.model)

    @property
    def parameter_count(self) -> int:
        return len(self.problem.spelt_out(self.problem.blueprint.free))

    @property
    def whole_blueprint(self) -> Blueprint:
        return self.problem.blueprint

    @property
    def _blueprint(self) -> Blueprint:
        """That of the model, or of the limit that it has become."""
        return self.problem.blueprint.limit_at(self.estimate.limits)

    @property
    def parameter_names(self) -> list[str]:
        return self.problem.spelt_out(self._blueprint.free)

    @property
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

    def resampling(self, kind: Kind, clusters: Array | None = None) -> _core.resampling.Resampling:
        if clusters is not None:
            return by_clusters(self, clusters).resampling
        return (by_rows(self) if kind == "rows" else parametric(self)).resampling

    def _distribution(self, rows: FittedRows | NewRows) -> Model:
        blueprint = self._blueprint
        values = self.problem.by_parameter(blueprint.free, self.estimate.parameters)
        values |= {name: self.problem.settings[known.position] for name, known in blueprint.structure.pinned}
        for name in blueprint.regressed:
            values[name] = self.problem.covariates[name].design.coefficients(values[name])
        return self.problem.model.at(blueprint.law, rows_filled(blueprint, values, rows))

    @cached_property
    def distribution(self) -> Model:
        return self._distribution(FittedRows(self.problem))

    def predict(self, data: Any, given: Mapping[str, Any]) -> Model:
        return self._distribution(NewRows(self.problem.model, self.problem.covariates, data, given))

    def residuals(self, rng: np.random.Generator) -> Array:
        rows, blueprint = FittedRows(self.problem), self.problem.blueprint
        ends = (rows.traced(end) for end in blueprint.observation.interval)
        window = [None if end is None else rows.known(end) for end in blueprint.structure.scheme.window]
        return quantile_residuals(self.distribution, *ends, *window, rng=rng)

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


def rows_filled(
    blueprint: Blueprint, values: Mapping[str, Any], rows: FittedRows | NewRows
) -> dict[str, Any]:
    """The values of parameters and coefficients, with an array for each slot that differs by row."""
    filled = dict(values)
    for name, filling in blueprint.fillings.items():
        if isinstance(filling, Regressed):
            filled[name] = filling.link.parameter_at(
                rows.product(name, values[name]) + rows.shift(name, filling)
            )
        elif isinstance(filling, Predicted):
            filled[name] = filling.curve(rows.arguments(name, filling), values)
        elif isinstance(filling, Known) and filling.op == "column":
            filled[name] = rows.slot(name, filling)
    return filled


class FittedRows:
    """The values behind the slots in the rows of a fit, without those that have a missing value."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    @cached_property
    def _kept(self) -> Array | slice:
        """Lazy, since a model without predictors reads no rows."""
        complete = self._problem.complete_rows()
        return slice(None) if complete is None else complete

    def known(self, known: Known) -> Any:
        problem = self._problem
        return (
            problem.arrays[known.position][self._kept]
            if known.op == "column"
            else problem.settings[known.position]
        )

    def traced(self, value: Any) -> Array:
        problem, trace = self._problem, self._problem.blueprint.trace
        function = _core.Function(trace.graph, trace.id(value), len(problem.arrays))
        return function(problem.arrays, problem.settings)[self._kept]

    def slot(self, name: str, filling: Known) -> Any:
        return self.known(filling)

    def arguments(self, name: str, filling: Predicted) -> list[Any]:
        return [self.known(known) for known in filling.columns]

    def product(self, name: str, coefficients: Array) -> Array:
        return self._problem.covariates[name].matrix.times(coefficients)[self._kept]

    def shift(self, name: str, filling: Regressed) -> Any:
        return self.traced(filling.shift(self._problem.blueprint.trace))
