"""A multivariate model on all groups."""

from __future__ import annotations

from collections.abc import Mapping
from math import nan
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._columns import Array, Column, check_indexes, check_lengths, look_up, read_column, refuse_lazy
from .._errors import DataError
from .._procedure import procedure
from .._result import Fit
from ..multivariate import fit_multivariate
from ..multivariate._problem import Slots, check_policy
from ..multivariate._rows import read_columns
from ._batch import Form
from ._fits import Fits
from ._groups import Grid, Groups, Ragged, is_xarray, numbers_of


class MultivariateBatch:
    """Its columns are arranged as its groups hold them."""

    groups: Groups

    def __init__(
        self,
        model: Any,
        y: Any,
        axis: Any,
        by: Any,
        data: Any,
        weights: Any,
        start: Any,
        options: Mapping[str, Any],
        threads: int,
    ) -> None:
        """`options` holds the constraints, the method and the nan_policy."""
        self.options, self.threads = options, threads
        check_policy(model, options["nan_policy"])
        for label, source in (("y", y), ("data", data), ("weights", weights)):
            refuse_lazy(source, label)
        if by is None:
            self._read_grid(y, axis, data, weights)
        else:
            self._read_table(y, by, data, weights)
        self.slots = Slots(model, options["nan_policy"], len(self.columns))
        self.procedure = procedure(options["method"], options["constraints"], self.shapes)
        self.start = None if isinstance(start, Fits) else start
        self._model = self.slots.core_model(self.start)
        self._warm = self._warm_starts(start) if isinstance(start, Fits) else None

    def _read_table(self, y: Any, by: Any, data: Any, weights: Any) -> None:
        self.groups = groups = Ragged(by, data, self.threads)
        self.columns = read_columns(y, data, vector_is_row=False)
        self.weights = None if weights is None else read_column(weights, data, "weights")
        check_lengths([*self.columns, *filter(None, [self.weights])])
        if len(self.columns[0].values) != groups.rows:
            raise DataError(f"by has {groups.rows} keys, but y has {len(self.columns[0].values)} rows")
        check_indexes([("y", y), ("weights", weights), *groups.sources])
        groups.sources = []

    def _read_grid(self, y: Any, axis: Any, data: Any, weights: Any) -> None:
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
        self.groups = grid = Grid(next(iter(sources.values())), -1 if axis is None else axis)

        def read(label: str, source: Any) -> Column:
            return Column(label, grid.arrange(numbers_of(source, label), source, label))

        self.columns = [read(*item) for item in sources.items()]
        weights = look_up(weights, data, "weights") if isinstance(weights, str) else weights
        self.weights = None if weights is None else read("weights", weights)

    def _warm_starts(self, earlier: Fits) -> Array | None:
        if dict(earlier.batch.shapes) != self.shapes:
            raise ValueError(
                f"start has the parameters {dict(earlier.batch.shapes)!r:.200}, not {self.shapes}"
            )
        found = earlier.starts_for(self.groups)
        parts = [values.reshape(len(values), -1) for values in found.values() if values.size]
        return np.ascontiguousarray(np.hstack(parts)) if parts else None

    @property
    def title(self) -> str:
        return repr(self.slots.model).removesuffix("()")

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
            sum(int(np.prod(shape)) for shape in self.shapes.values()),
            self.procedure,
            self._model,
            [self.groups.field(column.values) for column in (*self.columns, self.weights) if column],
            self.weights is not None,
            self.options["nan_policy"] != "raise",
            nan if trials is None else trials,
            self._warm,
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
        start = converged if converged is not None and self._warm is not None else self.start
        return fit_multivariate(
            self.slots.model,
            columns,
            data=None,
            weights=weights,
            start=start,
            threads=self.threads or None,
            **self.options,
        )
