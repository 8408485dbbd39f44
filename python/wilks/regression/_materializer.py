"""Builds a formula's columns without copying numbers or spelling out the levels of a large factor."""

from __future__ import annotations

import itertools
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.materializers import FactorValues, FormulaMaterializer
from formulaic.transforms.contrasts import Contrasts, CustomContrasts, TreatmentContrasts

from .._columns import Array
from .._errors import DataError
from ._matrix import Matrix, Sparse, as_floats, check_hessian, check_memory, stays_dense


class Level(NamedTuple):
    """The indicator of one level of a factor."""

    codes: Array
    size: int
    code: int
    is_contrast: bool  # with the level that has no column
    is_found: bool  # in the rows, so that other rows may give other columns


class Product(NamedTuple):
    """A column of the design."""

    levels: list[Level]
    numbers: list[Array]
    scale: float

    def numeric_part(self, rows: int) -> Array:
        if not self.numbers:
            return np.broadcast_to(float(self.scale), rows)
        if len(self.numbers) == 1 and self.scale == 1:
            return self.numbers[0]
        return np.asarray(prod(self.numbers, start=np.full(1, self.scale, float)))

    def dense(self, rows: int) -> Array:
        values = self.numeric_part(rows)
        for level in self.levels:
            values = np.where(level.codes == level.code, values, 0)
        return values


class _Label(NamedTuple):
    """Hides a level's text from formulaic, which drops columns whose labels begin with two underscores."""

    level: Any

    def __str__(self) -> str:
        return str(self.level)


def _widened(series: pd.Series) -> pd.Series:
    return series.astype(float) if series.dtype.kind in "iuf" else series


def _places(found: list[Any], levels: Sequence[Any]) -> Array:
    """Among the levels, or -1. pandas also reads text as a time, and finds a number's interval."""
    place_of = {level: place for place, level in enumerate(levels)}
    if len(place_of) == len(levels) and all(level in place_of for level in found):
        return np.array([place_of[level] for level in found], np.intp)
    return np.asarray(pd.Index(levels).get_indexer(pd.Index(found)))


def _codes(values: Any, levels: Sequence[Any] | None, name: str) -> tuple[Array, list[Any]]:
    """Levels are those given, or else those that occur, in their order."""
    values = getattr(values, "__wrapped__", values)
    series = values if isinstance(values, pd.Series) else pd.Series(values, copy=False)
    column = series if isinstance(series.dtype, np.dtype) else series.array
    codes, distinct = pd.factorize(column, sort=levels is None)
    found = distinct.tolist()
    if (codes < 0).any():
        raise DataError(f"{name} has no level in row {codes.argmin()}")
    if levels is None:
        return codes, found
    known = _places(found, levels)
    if (known < 0).any():
        row = int((known[codes] < 0).argmax())
        raise DataError(
            f"{name} has the level {found[codes[row]]!r} in row {row}, "
            f"which the model does not know; its levels are {list(levels)!r:.300}"
        )
    return known[codes], list(levels)


def _encode(values: Any, contrasts: Any, levels: Any, reduced: bool, state: dict[str, Any]) -> Any:
    name = getattr(values, "name", None)
    label = "a factor" if name is None else f"column {name!r}"
    is_found = levels is None
    codes, levels = _codes(values, state.get("levels", levels), label)
    state["levels"] = levels
    if len(levels) == 1 and reduced:
        return FactorValues({}, spans_intercept=False)
    if isinstance(contrasts, type):
        contrasts = contrasts()
    if not isinstance(contrasts, Contrasts):
        contrasts = TreatmentContrasts() if contrasts is None else CustomContrasts(contrasts)
    fields = contrasts.get_coding_column_names(levels, reduced_rank=reduced)
    if len(set(map(str, fields))) < len(fields):
        raise DataError(f"{label} has different levels that print alike: {levels!r:.300}")
    columns: dict[Any, Level | Array]
    if isinstance(contrasts, TreatmentContrasts):
        code_of = {level: code for code, level in enumerate(levels)}
        is_found &= not reduced or levels[0] not in fields
        columns = {field: Level(codes, len(levels), code_of[field], reduced, is_found) for field in fields}
    else:
        what = f"these contrasts make {len(fields):,} dense columns"
        check_memory(8 * len(codes) * len(fields), what, "The default contrasts stay sparse.")
        check_hessian(len(fields))
        coding = np.asarray(contrasts.get_coding_matrix(levels, reduced_rank=reduced), float)
        columns = {field: coding[codes, k] for k, field in enumerate(fields)}
    labelled = {_Label(field): column for field, column in columns.items()}
    return FactorValues(labelled, spans_intercept=False, format=contrasts.get_factor_format(levels, reduced))


def categorical(data: Any, contrasts: Any = None, *, levels: Any = None, spans_intercept: bool = True) -> Any:
    """Stands in for formulaic's C."""

    def encoder(values: Any, reduced_rank: bool, encoder_state: dict[str, Any], **_: Any) -> Any:
        return _encode(
            values, contrasts, None if levels is None else list(levels), reduced_rank, encoder_state
        )

    return FactorValues(data, kind="categorical", spans_intercept=spans_intercept, encoder=encoder)


class Materializer(FormulaMaterializer):  # type: ignore[misc]
    INTERFACE_EXPLICIT_OVERRIDES = False
    REGISTER_OUTPUTS = ("numpy",)
    layered_context: Any
    _width = 0  # of the terms so far

    @property
    def nrows(self) -> int:
        return int(self.params["rows"])

    def factor_values(self, terms: Any, transforms: dict[str, Any], spec: Any) -> Iterator[Any]:
        """In the order of the terms, before any encoding. These transforms take the place of others."""
        self.layered_context = self.layered_context.with_layers(transforms)
        for term in terms:
            for factor in term.factors:
                yield self._evaluate_factor(factor, spec, set()).values

    def _evaluate(self, expr: str, metadata: Any, spec: Any) -> Any:
        """Computes in doubles, since powers of integers wrap around and those of float32 are rough."""
        if not expr.startswith("C("):
            doubles = {name: _widened(series) for name, series in self.data.items() if name in expr}
            # Levels, comparisons, subscripts and bits need the columns as they are.
            with suppress(TypeError, IndexError):
                result = self._evaluate_on(doubles, expr, metadata, spec)
                if getattr(getattr(result[0], "dtype", None), "kind", "f") == "f":
                    return result
        return self._evaluate_on({}, expr, metadata, spec)

    def _evaluate_on(self, columns: dict[str, pd.Series], expr: str, metadata: Any, spec: Any) -> Any:
        """With these in the place of the data's. formulaic's own Q would read past them."""
        given = self.layered_context
        quoted = {} if "Q" in self.data else {"Q": ChainMap(columns, self.data).__getitem__}
        self.layered_context = given.with_layers(columns | quoted)
        try:
            return super()._evaluate(expr, metadata, spec)
        finally:
            self.layered_context = given

    def _lookup(self, name: str) -> Any:
        """Beside its own powers a float32 column is exact, and its rounding no sign of collinearity."""
        values, variables = super()._lookup(name)
        return _widened(values) if name in self.params["in_expressions"] else values, variables

    def _is_categorical(self, values: Any) -> bool:
        kind = getattr(getattr(values, "dtype", None), "kind", "f")
        return kind in "OUST" or super()._is_categorical(values)

    def _encode_constant(
        self, value: Any, metadata: Any, encoder_state: Any, spec: Any, drop_rows: Any
    ) -> Any:
        return value

    def _encode_numerical(
        self, values: Any, metadata: Any, encoder_state: Any, spec: Any, drop_rows: Any
    ) -> Any:
        return values

    def _encode_categorical(
        self,
        values: Any,
        metadata: Any,
        encoder_state: Any,
        spec: Any,
        drop_rows: Any,
        reduced_rank: bool = False,
    ) -> Any:
        return _encode(values, None, None, reduced_rank, encoder_state)

    def _get_columns_for_term(
        self, factors: list[dict[str, Any]], spec: Any, scale: float = 1
    ) -> dict[str, Any]:
        self._width += prod(map(len, factors))
        check_hessian(self._width)
        read = [[(name, self._read(name, part)) for name, part in factor.items()] for factor in factors]
        columns = {}
        for backwards in itertools.product(*reversed(read)):
            names, parts = zip(*reversed(backwards), strict=True)
            levels = [part for part in parts if isinstance(part, Level)]
            columns[":".join(names)] = Product(
                levels, [part for part in parts if not isinstance(part, Level)], scale
            )
        return columns

    def _read(self, name: str, part: Any) -> Level | Array:
        part = getattr(part, "__wrapped__", part)
        if not isinstance(part, Level):
            part = as_floats(part.array if isinstance(part, pd.Series) else part, f"column {name!r}")
        if (shape := (part.codes if isinstance(part, Level) else part).shape) != (self.nrows,):
            raise DataError(f"{name} in the formula has shape {shape}, but there are {self.nrows} rows")
        return part  # type: ignore[no-any-return]

    def _combine_columns(self, cols: Sequence[tuple[str, Any]], spec: Any, drop_rows: Any) -> Matrix:
        columns = [column if isinstance(column, Product) else Product([], [], column) for _, column in cols]
        names = [name for name, _ in cols]
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise DataError(f"the formula makes two columns named {twice[0]!r}; rename the one in the data")
        return _assemble(names, columns, self.nrows, self.params["whole"])


def _assemble(names: list[str], columns: list[Product], rows: int, whole: int) -> Matrix:
    """The rows are part of a table of `whole` rows, all parts of which must be laid out alike."""
    # Columns that differ in their levels alone have at most one entry in a row.
    groups = defaultdict(list)
    for place, (levels, numbers, scale) in enumerate(columns):
        if levels:
            groups[*(id(level.codes) for level in levels), *map(id, numbers), scale].append(place)
    large = [places for places in groups.values() if not stays_dense(whole, len(places))]
    sparse_places = [place for places in large for place in places]
    dense_places = sorted(set(range(len(columns))).difference(sparse_places))
    panels = [columns[place].dense(rows)[:, None] for place in dense_places]
    sparse = _compress([[columns[place] for place in places] for places in large], rows) if large else None
    found = [[level for level in column.levels if level.is_found] for column in columns]
    return Matrix(rows, names, panels, dense_places, sparse, sparse_places, levels=found)


def _compress(groups: list[list[Product]], rows: int) -> Sparse:
    indices = np.empty((rows, len(groups)), np.int32)
    first = 0
    for k, group in enumerate(groups):
        factors = group[0].levels
        column_of = np.full([level.size for level in factors], -1, np.int32)
        cells = np.array([[level.code for level in column.levels] for column in group])
        column_of[tuple(cells.T)] = first + np.arange(len(group))
        indices[:, k] = column_of[tuple(level.codes for level in factors)]
        first += len(group)
    present = indices >= 0
    starts = np.zeros(rows + 1, np.int64)
    for column in present.T:
        starts[1:] += column
    np.cumsum(starts, out=starts)
    values = None
    if any(group[0].numbers or group[0].scale != 1 for group in groups):
        values = np.column_stack([group[0].numeric_part(rows) for group in groups])[present].astype(float)
    return Sparse(starts, indices[present], values)
