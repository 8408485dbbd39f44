"""The fitted distribution with traced estimates in its slots."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._columns import Array, as_numbers
from .._curves import Curve
from .._errors import TraceError
from .._expr import Value, Values
from .._law import Law
from .._model import Model, differs_by_row
from .._traced_estimates import EstimateTrace, each
from ..regression._links import Link
from ..regression._new_rows import NewRows, is_single

if TYPE_CHECKING:
    from .._blueprint import Blueprint
    from ..regression._covariates import Covariates


class TracedDistribution(Model):
    """Its methods broadcast their argument against the rows, as those of a model with numbers do."""

    def __init__(self, model: Model, trace: EstimateTrace) -> None:
        self.law, self.slots, self._model, self._trace = model.law, model.slots, model, trace

    @property
    def params(self) -> dict[str, Any]:
        return self._model.params

    def _each(self, function: Callable[..., Value], *args: Value) -> Value:
        """``function(model, *args)`` for each row's model."""

        def one(*values: Value) -> Value:
            slots = dict(zip(self.slots, map(self._trace.lift, values), strict=False))
            model = self._model.at(self.law, slots)
            return function(model, *values[len(self.slots) :])

        return each(one, *self.slots.values(), *args)

    def _evaluate(self, method: str, *args: Any) -> Any:
        arrays = map(_as_argument, args)
        return self._each(lambda model, *rest: model._evaluate(method, *rest), *arrays)

    def _density(self, method: str, x: Any) -> Any:
        return self._evaluate(method, x)

    def expect(self, function: Callable[..., Any] = lambda y: y, *args: Any) -> Any:
        return self._each(lambda model, *row: model.expect(function, *row), *map(_as_argument, args))

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise TraceError("derive traces dist, so that it has no random values and no counterpart in SciPy")

    rvs = to_scipy = _refuse


def _as_argument(value: Any) -> Any:
    """With the column of a table as an array."""
    return np.asarray(value) if hasattr(value, "to_numpy") or isinstance(value, range) else value


class Rows(NewRows):
    """What fills a model's slots at some covariates. It is read once for all the model's limits."""

    def __init__(
        self,
        model: Model,
        covariates: Mapping[str, Covariates],
        at: Any,
        given: Mapping[str, Any],
        trace: EstimateTrace,
    ) -> None:
        if at is None and not given and differs_by_row(model):
            raise ValueError(
                "the distribution differs from row to row: pass the covariates as at=, such as at={'age': 50}"
            )
        super().__init__(model, covariates, at, given)
        is_point = at is None or (isinstance(at, Mapping) and all(map(is_single, at.values())))
        self._is_single = is_point and all(map(np.isscalar, given.values()))
        self._trace = trace
        self._matrices: dict[str, Array] = {}

    def _shaped(self, values: Any) -> Any:
        """Covariates that are all single values make one row, which has no axis."""
        values = as_numbers(values, "a covariate")
        return values.item() if values.ndim == 0 or (self._is_single and values.size == 1) else values

    def slot(self, name: str) -> Any:
        return self._shaped(super().slot(name))

    def _curve(self, curve: Curve, columns: list[Any], values: Values) -> Value:
        if not columns:
            return curve((), values)
        return each(lambda *row: curve(row, values), *map(self._shaped, columns))

    def _regressed(self, name: str, link: Link, values: Values) -> Value:
        covariates = self._covariates[name]
        if name not in self._matrices:
            matrix = covariates.matrix_for(self._data, self._sources)
            self._check_length(covariates.label, matrix.rows)
            self._matrices[name] = matrix.take(list(range(matrix.rows)))
        design = self._matrices[name]
        coefficients = [self._trace.estimate(one) for one in covariates.names]

        def total(row: int) -> Value:
            return sum(float(design[row, k]) * coefficients[k] for k in np.flatnonzero(design[row]))

        rows = 0 if self._is_single and len(design) == 1 else np.arange(len(design))
        return each(link.parameter, self._trace.lift(each(total, rows) + self._shaped(self.shift(name))))

    def distribution(self, law: Law, leaves: Values) -> TracedDistribution:
        """That of the model's law, or of a limit. `leaves` are its free parameters, without coefficients."""
        return TracedDistribution(self._model.at(law, self.filled(law, leaves)), self._trace)


def leaves_of(blueprint: Blueprint, covariates: Mapping[str, Covariates], trace: EstimateTrace) -> Values:
    """Each free parameter as the estimate that reports it, or else as the core's own, which follow those."""
    reported = {blueprint.trace.id(value): name for name, value in blueprint.reported.items()}
    leaves, position = {}, trace.size
    for name, leaf in blueprint.leaves.items():
        if name not in covariates:
            own = reported.get(leaf.id)
            leaves[name] = trace.apply("parameter", index=position) if own is None else trace.estimate(own)
        position += len(covariates[name].names) if name in covariates else 1
    return leaves
