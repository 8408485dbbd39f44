"""The pickle of `Fits`: a versioned, plain state, with the results and the arguments of the call.

Stored pickles name `load_fits`, so it keeps its name and its module.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .._censored import Censored
from .._columns import Column, as_numbers, column_names
from .._errors import DataError
from .._verdicts import STATUSES
from ..many._batch import ON_WORKERS, Batch, DetachedBatch, Options, Outline
from ..many._fits import Fits, Results
from ..many._given import Given, column_in
from ..many._groups import Grid, Groups, Ragged, dimensions_of
from ..many._multivariate import MultivariateBatch, Sample
from ..many._problem import problem_on
from ..many._row_batch import RowBatch
from ..multivariate._problem import Slots
from ..regression._matrix import is_coded, is_table
from ._plain import VERSION, Node, opened
from ._rows import censored
from .pickles import read_constraints, write_procedure


def reduce_fits(fits: Fits) -> Any:
    batch = fits.batch
    state = {"version": VERSION, "on_failure": fits.on_failure, "statuses": STATUSES}
    state |= {"results": fits.results._asdict(), "outline": Outline.of(batch)._asdict()}
    if isinstance(batch, RowBatch | MultivariateBatch):
        rows = _write_rows(batch) if isinstance(batch, RowBatch) else _write_sample(batch)
        search = {"start": batch.start, "warm": batch.warm, "threads": batch.threads}
        state["call"] = rows | search | write_procedure(batch.procedure)
    else:
        state["lack"] = batch.lack if isinstance(batch, DetachedBatch) else ON_WORKERS
    state["groups"] = _write_groups(batch.groups if "call" in state else batch.groups.without_rows())
    return load_fits, (state,)


def load_fits(state: Mapping[str, Any]) -> Fits:
    node = opened(state)
    groups, outline = _read_groups(state["groups"]), Outline(**state["outline"])
    codes = np.array([STATUSES.index(status) for status in state["statuses"]], np.uint8)
    results = Results(**state["results"] | {"status": codes[state["results"]["status"]]})
    batch = _read_batch(node["call"], groups, outline) if "call" in node else None
    return Fits(batch or DetachedBatch(groups, outline, state["lack"]), results, state["on_failure"])


def _read_batch(node: Node, groups: Groups, outline: Outline) -> Batch:
    call = node.value
    options = Options(
        read_constraints(node, outline.shapes), call["method"], call["nan_policy"], call["threads"]
    )
    try:
        batch = (_read_sample if "sample" in call else _read_rows)(call, groups, options)
    except DataError as error:
        return DetachedBatch(groups, outline, f"those of the pickle cannot be used: {error}")
    if list(batch.shapes.items()) != list(outline.shapes.items()):
        return DetachedBatch(groups, outline, "those of the pickle now give other parameters")
    return batch


def _write_groups(groups: Groups) -> dict[str, Any]:
    if isinstance(groups, Ragged):
        return {"keys": groups.labels, "starts": groups.starts, "order": groups.order}
    state = {
        "shape": groups.full_shape,
        "axis": groups.axis,
        "names": groups.names,
        "indexes": {name: _without_arrow_text(index) for name, index in groups.indexes.items()},
    }
    if groups.coords is None:
        return state
    coords = {name: (one.dims, one.values, one.attrs) for name, one in groups.coords.items()}
    return state | {"coords": coords}


def _read_groups(state: Mapping[str, Any]) -> Groups:
    if "keys" in state:
        return Ragged(state["keys"], state["starts"], state["order"])
    coords = _read_coords(state["coords"], state["indexes"]) if "coords" in state else None
    return Grid(state["shape"], state["axis"], state["names"], state["indexes"], coords)


def _read_coords(saved: Mapping[Any, Any], indexes: Mapping[Any, Any]) -> Any:
    import xarray

    coords = xarray.Coordinates()
    for name, index in indexes.items():
        if name in saved and index.nlevels > 1:  # a stacked dimension, with its levels
            coords.update(xarray.Coordinates.from_pandas_multiindex(index, name))
    for name, (dims, values, attrs) in saved.items():
        if name not in coords:
            coords[name] = dims, indexes.get(name, values) if dims else values
        coords.variables[name].attrs.update(attrs)
    return coords


def _write_rows(batch: RowBatch) -> dict[str, Any]:
    given = batch.problem.given
    model, y, data, weights, truncation = given.replaced(partial(_plain, batch.groups, given.data))
    return {
        "model": model,
        "censoring": y.form if isinstance(y, Censored) else None,
        "y": list(y.parts.values()) if isinstance(y, Censored) else y,
        "data": data,
        "weights": weights,
        "truncation": truncation,
        "nan_policy": "omit" if batch.problem.omit else "raise",
    }


def _plain(groups: Groups, data: Any, role: str, source: Any) -> Any:
    """A column as NumPy or pandas holds it, since only their pickles are known to outlast their releases."""
    source = column_in(data, role, source)
    if isinstance(groups, Grid) and groups.dims and dimensions_of(source):
        return groups.by_names(np.asarray(source), source, role)
    if isinstance(source, list | tuple | np.ma.MaskedArray) or hasattr(source, "tocsr"):
        return source
    if type(source).__module__.startswith("pandas"):
        return _without_arrow_text(source)
    if role.startswith("the design of") and is_table(source):
        return {name: np.asarray(source[name]) for name in column_names(source)}
    if is_table(source):
        return as_numbers(source, role)
    return _without_arrow_text(source.to_pandas().array) if is_coded(source) else np.asarray(source)


def _without_arrow_text(source: Any) -> Any:
    """pandas 3 keeps text in Arrow where that is installed, which the loading process would need too."""
    if isinstance(source, np.ndarray):
        return source
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return source.set_axis(_without_arrow_text(source.index)).set_axis(
            _without_arrow_text(source.columns), axis=1
        )
    if isinstance(source, pd.Series):
        values, index = _without_arrow_text(source.array), _without_arrow_text(source.index)
        return pd.Series(values, index, values.dtype, source.name, copy=False)
    if isinstance(source, pd.MultiIndex):
        return source.set_levels(list(map(_without_arrow_text, source.levels)))
    if isinstance(source.dtype, pd.CategoricalDtype):
        return source.rename_categories(_without_arrow_text(source.categories))
    return source.astype(object) if isinstance(source.dtype, pd.StringDtype) else source


def _read_rows(call: Mapping[str, Any], groups: Groups, options: Options) -> Batch:
    y = call["y"] if call["censoring"] is None else censored(call["censoring"], *call["y"])
    given = Given(call["model"], y, call["data"], call["weights"], call["truncation"])
    return RowBatch(problem_on(groups, given, options.nan_policy), call["start"], call["warm"], options)


def _write_sample(batch: MultivariateBatch) -> dict[str, Any]:
    return {
        "model": batch.slots.model,
        "sample": list(map(tuple, batch.columns)),
        "weights": batch.weights and tuple(batch.weights),
        "nan_policy": batch.options.nan_policy,
    }


def _read_sample(call: Mapping[str, Any], groups: Groups, options: Options) -> Batch:
    columns = [Column(*one) for one in call["sample"]]
    sample = Sample(groups, columns, call["weights"] and Column(*call["weights"]))
    slots = Slots(call["model"], options.nan_policy, len(columns))
    return MultivariateBatch(slots, sample, call["start"], call["warm"], options)
