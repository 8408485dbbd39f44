"""Starting values that differ between the groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._columns import Array, as_numbers
from ._fits import Fits, by_parameter
from ._groups import Grid, Groups, is_xarray


def split_start(start: Any, groups: Groups) -> tuple[dict[str, Any], dict[str, Array]]:
    """The values that all groups share, and those that are given for each."""
    if isinstance(start, Fits):
        return {}, starts_from(start, groups)
    if start is not None and not isinstance(start, Mapping):
        raise TypeError(f"start must be earlier Fits, or map names to values, not {type(start).__name__}")
    shared, own = {}, {}
    for name, value in (start or {}).items():
        if np.ndim(value) == 0:
            shared[name] = value
        else:
            own[name] = as_numbers(over_groups(name, value, groups), f"the start of {name}").ravel()
    return shared, own


def starts_from(fits: Fits, groups: Groups) -> dict[str, Array]:
    """The parameters of the fits that converged, in the order of other groups. NaN for the rest."""
    batch, results = fits.batch, fits.results
    found = groups.positions_in(batch.groups)
    if not len(fits):
        return {}
    is_usable = (found >= 0) & results.has("converged")[found]
    hidden = zip(batch.hidden_names, results.hidden, strict=True)
    values = dict(by_parameter(batch.shapes, results.estimates)) | dict(hidden)
    return {name: np.where(is_usable, part[found].T, np.nan).T for name, part in values.items()}


def over_groups(name: str, start: Any, groups: Groups) -> Any:
    """An array in the shape of the groups. An xarray is matched by its labels, with NaN where it has none."""
    if is_xarray(start) and isinstance(groups, Grid) and groups.dims:
        if set(start.dims) != set(groups.labels):
            raise ValueError(
                f"the start of {name} has the dimensions {start.dims}, not {tuple(groups.labels)}"
            )
        labels = {dim: groups.indexes[dim] for dim in start.dims if dim in groups.indexes}
        start = start.transpose(*groups.labels).reindex(labels)
    if np.shape(start) != groups.shape:
        raise ValueError(
            f"the start of {name} has shape {np.shape(start)}, but the groups have {groups.shape}"
        )
    return start.data if is_xarray(start) else start
