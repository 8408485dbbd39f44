"""The data of one linear predictor in one fit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._columns import Array, Column, check_indexes, column_names, look_up, nan_where, source_of
from .._errors import DataError
from ._linear import Linear
from ._matrix import Matrix, check_hessian, is_table, read_matrix

if TYPE_CHECKING:
    from .. import _core
    from ._probe import Probe

# The values of design::Basis.
_NATURAL, _SCALED, _WHITENED = range(3)


class Covariates:
    """Its variables are read first, since the matrix depends on which rows have no missing value anywhere."""

    matrix: Matrix
    names: list[str]  # of the coefficients
    design: _core.Design

    def __init__(self, slot: str, linear: Linear, data: Any) -> None:
        self.slot, self.formula, self.prior = slot, linear.formula, linear.prior
        self.label = f"the design of {slot}"
        self._learnt = None
        self._probe: Probe | None = None
        if self.formula is None:
            self.matrix = read_matrix(linear.matrix, self.label)
            self._keys = list(column_names(linear.matrix)) if is_table(linear.matrix) else None
            self.sources = self.sources_in(linear.matrix)
        else:
            self._names_read = self.formula.variables_in(data)
            self._variables = self.formula.read(self._names_read, data)
            self._factors = self.formula.factors_among(self._variables)
            self.sources = self.sources_in(data)

    def sources_in(self, data: Any) -> list[tuple[str, Any]]:
        """What it reads there, as the user gave it."""
        if self.formula is not None:
            scope = self.formula.context
            outside = [(repr(name), value) for name, value in scope.items() if name not in self._names_read]
            return [*(source_of(name, data) for name in self._names_read), *outside]
        return [source_of(key, data) for key in data] if isinstance(data, Mapping) else [(self.label, data)]

    def marks(self, omit: bool) -> list[Column]:
        """Columns that are NaN where a value is missing. For a matrix, the core finds the errors."""
        if self.formula is not None:
            return self.formula.missing_marks(self._variables)
        if omit and (missing := self.matrix.missing_rows()).any():
            return [Column(self.label, nan_where(missing))]
        return []

    def lengths(self) -> dict[str, int]:
        """The rows of what it has read, by label."""
        if self.formula is None:
            return {self.label: self.matrix.rows}
        return {f"column {name!r}": len(series) for name, series in self._variables.items()}

    def build(self, response: Column, complete: Array | None) -> None:
        rows = len(response.values)
        for label, length in self.lengths().items():
            if length != rows:
                raise DataError(f"{label} has {length} rows, but {response.label} has {rows}")
        if self.formula is not None:
            variables = self._variables
            if complete is not None:
                # Levels and transforms come from the complete rows, one of which stands in for the others.
                kept = {name: series[complete] for name, series in variables.items()}
                _, self._learnt = self.formula.evaluate(kept, int(complete.sum()))
                variables = self.formula.with_stand_ins(variables, complete)
            self.matrix, self._learnt = self.formula.evaluate(variables, rows, self._learnt)
            self._variables = {}
            if self.formula.names_in_expressions:
                self._probe = self.formula.probe(variables, self.matrix, self._learnt)
                if complete is not None:
                    self._probe.check("leaving out the rows with missing values")
        if not self.matrix.names:
            raise DataError(f"{self.label} has no columns")
        check_hessian(len(self.matrix.names))
        self.names = [f"{self.slot}:{name}" for name in self.matrix.names]

    def basis(self) -> tuple[int, float]:
        """The kind of coordinates for a search, and roughly the precision of a prior on each slope."""
        if self.prior is None:
            return _WHITENED, 0.0
        precision = float(self.prior.ppf(0.75) - self.prior.ppf(0.25)) ** -2
        return _SCALED if self.prior.law.kinks else _WHITENED, precision

    def choose_coordinates(self, table: tuple[tuple[Array, ...], int, bool, int], natural: bool) -> bool:
        """Makes the core's design. Returns whether its sums are finite."""
        basis, precision = self.basis()
        self.design = self.matrix.design()
        self.design.choose_coordinates(*table, _NATURAL if natural else basis, precision)
        # Sparse columns are not whitened, and may only look collinear.
        if self.design.collinear and (dense := self.matrix.densified()):
            self.matrix = dense
            return self.choose_coordinates(table, natural)
        return self.design.is_finite

    def given_start(self, start: dict[str, Any]) -> Array:
        """Takes its coefficients out of a user's start; NaN leaves one open."""
        given = np.full(len(self.names), np.nan)
        for place, name in enumerate(self.names if start else ()):
            if name in start:
                given[place] = start.pop(name)
                if not np.isfinite(given[place]):
                    raise ValueError(f"the start of {name} must be finite, not {given[place]}")
        return given

    def slope_start(self) -> float:
        """NaN, unless the prior rules out a start at zero."""
        if self.prior is None or np.isfinite(self.prior.logpdf([-1e-300, 1e-300])).all():
            return np.nan
        return float(self.prior.median())

    def take_start(self, start: dict[str, Any]) -> Array:
        """As `given_start`, but in coordinates."""
        given = self.given_start(start)
        if self.prior is not None:
            is_slope = np.arange(len(given)) != self.design.intercept
            given[np.isnan(given) & is_slope] = self.slope_start()
        return given if np.isnan(given).all() else self.design.coordinates(given)

    def data_error(self, counts: Array, matrix: Matrix | None = None) -> DataError | None:
        if found := (matrix or self.matrix).first_not_finite(counts):
            row, name, value = found
            is_missing = value != value and self.formula is None and matrix is None
            rule = (
                "it is missing; nan_policy='omit' leaves such rows out" if is_missing else "it must be finite"
            )
            return DataError(f"column {name!r} of {self.label} has {value} in row {row}: {rule}")
        if matrix is None and hasattr(self, "design") and not self.design.is_finite:
            return DataError(f"{self.label} is too large to be summed in doubles; change its units")
        return None

    def check_repeatable(self) -> None:
        """Raises unless what it has learnt is enough to make its columns for new rows."""
        if self._probe:
            self._probe.check("a prediction")

    def matrix_for(self, data: Any, sources: list[tuple[str, Any]]) -> Matrix:
        """The same columns for new rows. What it reads joins `sources`, whose indexes must agree."""
        if self.formula is None:
            data = self._new_matrix(data)
            matrix = read_matrix(data, self.label)
            if len(matrix.names) != len(self.names):
                raise DataError(
                    f"{self.label} had {len(self.names)} columns, but has {len(matrix.names)} now"
                )
        else:
            self.check_repeatable()
            variables = self.formula.conformed(self.formula.read(self._names_read, data), self._factors)
            for label, marks in self.formula.missing_marks(variables):
                raise DataError(
                    f"{label} has nan in row {np.isnan(marks).argmax()}: a prediction needs its value"
                )
            first = variables or {name: data[name] for name in list(column_names(data))[:1]}
            rows = len(next(iter(first.values()), [0]))
            matrix, _ = self.formula.evaluate(variables, rows, self._learnt)
        sources += self.sources_in(data)
        check_indexes(sources)
        if error := self.data_error(np.ones(matrix.rows, bool), matrix):
            raise error
        return matrix

    def _new_matrix(self, data: Any) -> Any:
        if isinstance(data, Mapping) and self.slot in data and self.slot not in (self._keys or ()):
            data = data[self.slot]
        elif data is None or (isinstance(data, Mapping) and not self._keys):
            raise DataError(
                f"{self.label} was a matrix: pass a matrix, or a mapping from {self.slot!r} to one"
            )
        if self._keys and is_table(data):
            return {key: look_up(key, data, self.label) for key in self._keys}
        return data
