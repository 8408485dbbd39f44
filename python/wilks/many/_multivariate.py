"""A multivariate model on all groups."""

from __future__ import annotations

from collections.abc import Mapping
from math import nan, prod
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from .._columns import Array, Column, check_lengths, look_up, read_column, refuse_lazy
from .._errors import DataError
from .._fit import fit_multivariate
from .._model import title_of
from .._procedure import procedure
from .._result import Fit
from ..multivariate._problem import Slots, check_policy
from ..multivariate._rows import read_columns
from ._batch import Form, Options
from ._fits import Fits
from ._groups import Grid, Groups, Ragged, is_xarray, numbers_of
from ._starts import starts_from


class Sample(NamedTuple):
    """Its columns are arranged as its groups hold them."""

    groups: Groups
    columns: list[Column]
    weights: Column | None


def multivariate_batch(
    model: Any, y: Any, data: Any, weights: Any, axis: Any, by: Any, start: Any, options: Options
) -> MultivariateBatch:
    check_policy(model, options.nan_policy)
    for label, source in (("y", y), ("data", data), ("weights", weights)):
        refuse_lazy(source, label)
    if by is None:
        sample = _read_grid(y, data, weights, axis)
    else:
        sample = _read_table(y, data, weights, Ragged.by(by, data, options.threads))
    slots = Slots(model, options.nan_policy, len(sample.columns))
    if not isinstance(start, Fits):
        return MultivariateBatch(slots, sample, start, None, options)
    if dict(start.batch.shapes) != slots.shapes:
        raise ValueError(f"start has the parameters {dict(start.batch.shapes)!r:.200}, not {slots.shapes}")
    parts = [one.reshape(len(one), -1) for one in starts_from(start, sample.groups).values() if one.size]
    warm = np.ascontiguousarray(np.hstack(parts)) if parts else None
    return MultivariateBatch(slots, sample, None, warm, options)


def _read_table(y: Any, data: Any, weights: Any, groups: Ragged) -> Sample:
    columns = read_columns(y, data, vector_is_row=False)
    weighing = None if weights is None else read_column(weights, data, "weights")
    check_lengths([*columns, *filter(None, [weighing])])
    groups.check_rows("y", len(columns[0].values))
    groups.check_indexes([("y", y), ("weights", weights)])
    return Sample(groups, columns, weighing)


def _read_grid(y: Any, data: Any, weights: Any, axis: Any) -> Sample:
    if isinstance(y, list | tuple) and y and all(isinstance(name, str) for name in y):
        sources = {f"column {name!r}": look_up(name, data, "y") for name in y}
    else:
        y = look_up(y, data, "y") if isinstance(y, str) else y
        y = y if is_xarray(y) else numbers_of(y, "y")
        last = (-1, y.ndim - 1, *getattr(y, "dims", ())[-1:])
        if y.ndim < 2 or axis in last or y.shape[-1] == 0:
            raise DataError(
                f"y has shape {y.shape}, but its last axis must hold the columns, and another the rows"
            )
        sources = {
            f"column {j}": y.isel({y.dims[-1]: j}, drop=True) if is_xarray(y) else y[..., j]
            for j in range(y.shape[-1])
        }
        axis = axis + 1 if isinstance(axis, int | np.integer) and axis < 0 else axis
    grid = Grid.along(axis, next(iter(sources.values())))
    weights = look_up(weights, data, "weights") if isinstance(weights, str) else weights
    grid.check_indexes([*sources.items(), ("weights", weights)])

    def read(label: str, source: Any) -> Column:
        return Column(label, grid.arrange(numbers_of(source, label), source, label))

    columns = [read(*item) for item in sources.items()]
    return Sample(grid, columns, None if weights is None else read("weights", weights))


class MultivariateBatch:
    def __init__(
        self, slots: Slots, sample: Sample, start: Any, warm: Array | None, options: Options
    ) -> None:
        """`warm` has a row of estimates for each group."""
        self.slots, self.start, self.warm, self.options = slots, start, warm, options
        self.groups, self.columns, self.weights = sample
        self.threads = options.threads
        self.procedure = procedure(options.method, options.constraints, self.shapes)
        self._model = slots.core_model(start)

    @property
    def title(self) -> str:
        return title_of(self.slots.model)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self.slots.shapes

    @property
    def hidden_names(self) -> list[str]:
        return []

    def core(self) -> _core.many.Batch:
        trials = getattr(self.slots.model, "trials", None)
        return _core.replicas.batch(
            self.groups.layout(),
            sum(map(prod, self.shapes.values())),
            self.procedure,
            self._model,
            [self.groups.field(column.values) for column in (*self.columns, self.weights) if column],
            self.weights is not None,
            self.options.nan_policy != "raise",
            nan if trials is None else trials,
            self.warm,
        )

    def forms(self, form_of: Array, at: Any, given: Mapping[str, Any]) -> list[Form]:
        if at is not None or given:
            raise TypeError(f"{self.title} has no covariates to take values for")
        return [Form(self.shapes, self._refuse_distribution)]

    def _refuse_distribution(self, trace: object) -> NoReturn:
        raise TypeError(f"g can take dist only for a univariate model; name the parameters of {self.title}")

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        columns = [Column(label, self.groups.take(values, group)) for label, values in self.columns]
        weights = None if self.weights is None else self.groups.take(self.weights.values, group)
        # A warm start may have led to a higher maximum than a fresh search finds.
        start = converged if converged is not None and self.warm is not None else self.start
        options: dict[str, Any] = self.options._asdict() | {"threads": self.threads or None}
        return fit_multivariate(self.slots.model, columns, data=None, weights=weights, start=start, **options)
