"""`fit_many` along an axis of a Dask array: each chunk of groups is a call of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from math import prod
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array as da
import numpy as np

from .._columns import Array, is_dask_frame, is_lazy, label_of
from .._errors import DataError, EstimationError
from .._result import Fit
from ..many import Fits
from ..many._batch import Options, Outline
from ..many._given import DASK_TABLE, Given, column_in
from ..many._groups import Grid, dimensions_of, is_xarray, numbers_of
from ..many._row_batch import row_batch
from ..many._run import fit_batch
from ..many._starts import over_groups, split_start
from ..regression import Linear
from ._fits import LazyFits, PartitionedBatch, each_leaf


class _Part(NamedTuple):
    """Stands in the arguments for one of the arrays that are cut into chunks."""

    number: int


class _Job(NamedTuple):
    """Fits the groups of some arrays, which have the rows first."""

    given: Given
    start: dict[str, Any]
    options: Options

    def __call__(self, *arrays: Array, on_failure: str = "ignore") -> Fits:
        def filled(role: str, source: Any) -> Any:
            source = self.given.data[source] if isinstance(source, str) else source
            return arrays[source.number] if isinstance(source, _Part) else source

        given = self.given.replaced(filled)
        model, data = given.model, given.data
        start = {k: arrays[v.number][0] if isinstance(v, _Part) else v for k, v in self.start.items()}
        for slot, names in _formulas_varying(self.given).items():
            # As over the sea. These groups are empty or invalid, as a missing offset makes them too.
            if np.any(np.broadcast_arrays(*(_is_missing(data[name]) for name in names)), axis=0).all():
                data |= {name: _dummy(data[name].shape) for name in names}
                model.slots[slot].offset = np.full(len(arrays[0]), np.nan)
        return fit_batch(row_batch(given, 0, None, start, self.options), on_failure)


class GridBatch(PartitionedBatch):
    groups: Grid

    def __init__(self, given: Given, axis: Any, start: Any, must_raise: bool, options: Options) -> None:
        given = given.with_coordinates()
        self.groups = Grid.along(axis, _array_of(given.response()))
        self._given, self._must_raise = _with_columns(given), must_raise
        self._arrays: list[Any] = []
        template = self._given.replaced(self._part_for)
        self._job = _Job(template, self._starts(start), options)
        self._arrays = _chunked_alike(self._arrays, (self.groups.rows, *self.groups.shape))

        # Made-up values show the form of the results, and any mistake in the arguments, at once.
        dummies = [_dummy((len(array), *[1] * len(self.groups.shape))) for array in self._arrays]
        example = self._job(*dummies)
        # Without an estimate, it gives inference nothing to compute or to warn of.
        self._example = Fits(example.batch, example.results._replace(loglik=np.full(1, np.nan)))
        super().__init__(self.groups, Outline.of(example.batch))
        self._job = self._job._replace(given=_pinned(template, example))

    def _part_for(self, role: str, source: Any) -> Any:
        """What is the same for all groups stays as it is, unless it is lazy."""
        label, column = label_of(source, role), column_in(self._given.data, role, source)
        is_vector = not dimensions_of(column) and np.ndim(column) == 1
        if role.startswith("the design of") or (is_vector and not is_lazy(column) and self._arrays):
            return column
        array = _array_of(column)
        values: Any = self.groups.arrange(array.data if is_xarray(array) else array, column, label)
        if role.startswith("the formula") and values.size == self.groups.rows:
            # Its levels name the estimates. It may have a mask.
            return np.ravel(values.compute() if is_lazy(values) else values)
        if values.dtype.kind not in "biuf":
            raise DataError(f"{label} differs between the groups of a Dask array, so it must hold numbers")
        return self._add(values)

    def _add(self, values: Any) -> _Part:
        self._arrays.append(values)
        return _Part(len(self._arrays) - 1)

    def _starts(self, start: Any) -> dict[str, Any]:
        if isinstance(start, LazyFits):
            # Unlike np.where, a product keeps the labels.
            factor = np.where(start.status == "converged", 1, np.nan)
            start = {name: one * factor for name, one in start.params.items()}
        lazy = {k: v for k, v in start.items() if is_lazy(v)} if isinstance(start, Mapping) else {}
        rest = {k: v for k, v in start.items() if k not in lazy} if lazy else start
        shared, own = split_start(rest, self.groups)
        own = {name: values.reshape(self.groups.shape) for name, values in own.items()}
        own |= {name: over_groups(name, values, self.groups) for name, values in lazy.items()}
        return shared | {name: self._add(values[None]) for name, values in own.items()}

    def map(self, function: Callable[[Fits], Any]) -> Any:
        example, dimensions = each_leaf(np.asarray, function(self._example)), len(self.groups.shape)
        widths: list[int] = []
        each_leaf(lambda leaf: widths.append(leaf.size), example)
        chunks = self._arrays[0].chunks[1:]
        packed = da.map_blocks(  # type: ignore[no-untyped-call]
            partial(_fit_chunk, self._job, function, self._must_raise),
            *self._arrays,
            chunks=((sum(widths),), *chunks),
            meta=np.empty((0,) * (dimensions + 1)),
            name=f"fit_many-{uuid4().hex}",
        )
        stops = iter(np.cumsum(widths))

        def unpacked(leaf: Array) -> Any:
            rows = packed[(stop := next(stops)) - leaf.size : stop]
            return rows[0] if leaf.ndim == dimensions else _groups_first(rows, leaf.shape[dimensions:])

        return each_leaf(unpacked, example)

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        place = np.unravel_index(group, self.groups.shape)

        def line(array: Any) -> Any:
            ranges = zip(place, array.shape[1:], strict=True)
            return array[:, *(slice(k, k + 1) if n > 1 else slice(None) for k, n in ranges)]

        lines = map(line, self._arrays)
        fits = self._job(*da.compute(*lines))  # type: ignore[no-untyped-call]
        estimates = dict(zip(self.shapes, fits.results.estimates[:, 0], strict=True))
        return fits.batch.fit_of(0, estimates if fits.results.has("converged")[0] else None)


def _fit_chunk(
    job: _Job, function: Callable[[Fits], Any], must_raise: bool, *arrays: Array, block_info: Any
) -> Array:
    """The leaves of the function's result, as one array with the groups last."""
    try:
        fits = job(*arrays, on_failure="raise" if must_raise else "ignore")
    except (DataError, EstimationError) as error:
        corner = tuple(first for first, _ in block_info[0]["array-location"][1:])
        error.args = (f"in the chunk that begins at {corner}, {error}", *error.args[1:])
        raise
    rows: list[Array] = []
    count = len(fits)
    each_leaf(
        lambda leaf: rows.append(np.reshape(leaf, (count, prod(np.shape(leaf)[len(fits.shape) :]))).T),
        function(fits),
    )
    packed = np.concatenate(rows, dtype=float)
    return packed.reshape(len(packed), *fits.shape)


def _groups_first(rows: Any, shape: tuple[int, ...]) -> Any:
    moved = np.moveaxis(rows, 0, -1)
    return moved if len(shape) == 1 else moved.reshape(*moved.shape[:-1], *shape)


def _array_of(source: Any) -> Any:
    if is_dask_frame(source):
        raise DataError(DASK_TABLE)
    if is_lazy(source) and np.isnan(source.size):
        raise DataError("fit_many needs the sizes of the chunks; call .compute_chunk_sizes() on the array")
    return source if is_lazy(source) or is_xarray(source) else numbers_of(source, "y")


def _with_columns(given: Given) -> Given:
    """A design matrix that is lazy, or differs between the groups, becomes a mapping of its columns."""
    slots = {}
    for name, slot in given.model.slots.items():
        if isinstance(slot, Linear) and (is_lazy(matrix := slot.matrix) or getattr(matrix, "ndim", 0) > 2):
            matrix = _array_of(matrix)
            slots[name] = copy(slot)
            slots[name].matrix = (
                {f"x{k}": matrix[..., k] for k in range(matrix.shape[-1])}
                if matrix.ndim > 1
                else {"x0": matrix}
            )
    return given.with_slots(slots)


def _chunked_alike(arrays: list[Any], shape: tuple[int, ...]) -> list[Any]:
    """With all of a group's rows in one chunk. The first array, that of the response, has every group."""
    lazy = [array for array in arrays if is_lazy(array)] or [da.asarray(arrays[0])]  # type: ignore[no-untyped-call]
    leader = max(lazy, key=lambda array: array.size)
    chunks = [
        own if sum(own) == length else (length,) for own, length in zip(leader.chunks, shape, strict=True)
    ]
    if len(chunks[0]) > 1:
        wanted = {0: -1, **dict.fromkeys(range(1, len(shape)), "auto")}
        chunks = list(da.empty(shape, chunks=chunks, dtype=leader.dtype).rechunk(wanted).chunks)
    chunks[1:] = [tuple(size for size in own if size) or (0,) for own in chunks[1:]]
    arrays = [np.broadcast_to(arrays[0], shape) if arrays[0].shape != shape else arrays[0], *arrays[1:]]

    def cut(array: Any) -> Any:
        own = tuple(sizes if sum(sizes) == n else (n,) for sizes, n in zip(chunks, array.shape, strict=True))
        return array.rechunk(own) if is_lazy(array) else da.from_array(array, own, name=False)  # type: ignore[no-untyped-call]

    return [cut(array) for array in arrays]


def _formulas_varying(template: Given) -> dict[str, list[str]]:
    """For each slot whose formula has any, its variables that differ between the groups."""
    data, found = template.data, {}
    for slot, linear in template.model.slots.items():
        if isinstance(linear, Linear) and linear.formula:
            found[slot] = [
                name for name in linear.formula.variables_in(data) if isinstance(data[name], _Part)
            ]
    return {slot: names for slot, names in found.items() if names}


def _pinned(template: Given, example: Any) -> Given:
    """A formula with a variable that differs between the groups would learn anew from each chunk's rows."""
    slots = {}
    for slot, varying in _formulas_varying(template).items():
        from ..many._formulas import Pinned  # needs formulaic

        covariates = example.batch.problem.covariates[slot]
        _refuse_learning(covariates.formula, covariates._learnt, varying)
        if covariates._probe:
            covariates._probe.check("cutting the data into chunks")
        slots[slot] = linear = copy(template.model.slots[slot])
        linear.formula = Pinned(covariates.formula, covariates._learnt)
    return template.with_slots(slots)


def _refuse_learning(formula: Any, learnt: Any, varying: list[str]) -> None:
    from ..many._formulas import learning_factors, mentions

    states = {text: state for text, (_, state) in learnt.encoder_state.items()} | learnt.transform_state
    texts = [text for text, state in states.items() if state]
    if any(learnt.transform_state.values()):
        texts += [factor.expr for factor in learning_factors(formula)]
    for text in (text for text in texts if mentions(text, varying)):
        raise DataError(
            f"{text} would learn other levels or constants in each chunk, since its variable differs "
            "between the groups; compute its columns beforehand"
        )


def _is_missing(values: Array) -> Array:
    return np.ma.filled(values != values, True)


def _dummy(shape: tuple[int, ...]) -> Array:
    return np.linspace(0.25, 0.75, prod(shape)).reshape(shape)
