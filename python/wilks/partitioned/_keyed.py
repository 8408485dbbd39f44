"""`fit_many` by the keys of a Dask data frame: a shuffle brings each group into one partition."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.base import compute
from dask.delayed import delayed

from .._columns import Array
from .._errors import DataError
from .._result import Fit
from ..many import Fits, fit_many
from ..many._fits import STATUSES, Results
from ..many._groups import Ragged
from ..regression import Linear
from ._fits import PartitionedBatch, as_results, each_leaf, results_of
from ._frames import joined
from ._given import Given, column_in
from ._problem import PartitionedProblem


class _Share(NamedTuple):
    """The groups of one partition. They have no values if no row is complete."""

    keys: pd.DataFrame
    values: Any = None
    batch: Any = None


class _Job(NamedTuple):
    given: Given  # without the data
    by: list[str]
    options: dict[str, Any]

    def fits(self, frame: pd.DataFrame) -> Fits:
        model, y, _, weights, truncation = self.given
        given = {"by": self.by, "data": frame, "weights": weights, "truncation": truncation}
        return fit_many(model, y, **given, on_failure="ignore", **self.options)

    def share(self, function: Callable[[Fits], Any], frame: pd.DataFrame) -> _Share | None:
        if len(frame) == 0:
            return None
        try:
            fits = self.fits(frame)
        except DataError:
            if not frame.drop(columns=self.by).isna().any(axis=1).all():
                raise
            return _Share(_keys(frame, self.by, Ragged(self.by, frame, 1)))
        batch = SimpleNamespace(
            title=fits.batch.title, shapes=dict(fits.batch.shapes), hidden_names=fits.batch.hidden_names
        )
        return _Share(_keys(frame, self.by, fits.batch.groups), function(fits), batch)


class KeyedBatch(PartitionedBatch):
    def __init__(self, given: Given, by: Any, start: Any, options: dict[str, Any]) -> None:
        keys = list(by) if isinstance(by, list | tuple) else [by]
        sources = [*(("by", key) for key in keys), *given.by_row()]
        if not hasattr(type(given.data), "map_partitions") or not all(
            isinstance(one, str) for _, one in sources
        ):
            raise DataError(
                "with by=, Dask collections must be the columns of one Dask data frame: pass it as "
                "data=, and name the keys, y and any other columns"
            )
        for role, name in sources:
            column_in(given.data, role, name)  # refuses an unknown one
        self._frame = given.data[list(dict.fromkeys(name for _, name in sources))]
        self._omits = options["nan_policy"] == "omit"
        given = _with_learnt_formulas(given, options["nan_policy"])._replace(data=None)
        self._job = _Job(given, keys, options | {"start": _without_rows(start)})

    def fit(self) -> Results:
        fields = self.map(results_of)
        *_, observations, status = fields
        unfitted = np.isnan(status)
        observations[unfitted], status[unfitted] = 0, STATUSES.index("empty" if self._omits else "invalid")
        return as_results(fields, self.groups)

    def map(self, function: Callable[[Fits], Any]) -> Any:
        job = delayed(partial(self._job.share, function))
        found = compute(*map(job, self._frame.shuffle(self._job.by).to_delayed()))  # type: ignore[no-untyped-call]
        shares = [share for share in found if share is not None]
        example = next((share for share in shares if share.values is not None), None)
        if example is None:
            raise DataError("data has no complete row: there is nothing to fit")
        self.describe_as(example.batch)
        keys = pd.DataFrame({name: joined([share.keys[name] for share in shares]) for name in self._job.by})
        self.groups = Ragged(self._job.by, keys, 1)
        if self.groups.shape != (len(keys),):
            raise DataError("Dask has kept equal keys apart, as it does 0.0 and -0.0; give each key one form")
        order = slice(None) if self.groups.order is None else self.groups.order
        self._keys = keys.iloc[order]
        parts = [
            share.values if share.batch else each_leaf(partial(_missing, len(share.keys)), example.values)
            for share in shares
        ]
        return each_leaf(lambda *leaves: np.concatenate(leaves, dtype=float)[order], *parts)

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        key = {name: column.iloc[group] for name, column in self._keys.items()}
        rows = self._frame.map_partitions(partial(_with_key, key), meta=self._frame)
        return self._job.fits(rows.compute()).batch.fit_of(0, converged)


class _Learner(PartitionedProblem):
    def _kinds_of_intervals(self) -> frozenset[str]:
        """They do not matter to a formula, and a missing end is the error of its group alone."""
        return frozenset({"exact"})


def _with_learnt_formulas(given: Given, nan_policy: str) -> Given:
    slots = {name: copy(slot) for name, slot in given.model.slots.items() if isinstance(slot, Linear)}
    if slots:
        for name, covariates in _Learner(*given, nan_policy).covariates.items():
            slots[name].formula = covariates.read.pinned()  # type: ignore[attr-defined]
    return given.with_slots(slots)


def _without_rows(start: Any) -> Any:
    """Of earlier fits, only the keys and the estimates go to the workers."""
    if isinstance(start, Mapping) and any(np.ndim(value) for value in start.values()):
        raise ValueError(
            "the groups of a Dask data frame are not known beforehand; start with numbers, or Fits"
        )
    if not isinstance(start, Fits):
        return start
    groups = copy(start.batch.groups)
    if isinstance(groups, Ragged):
        groups.order, groups.sources = None, []
    batch: Any = SimpleNamespace(
        groups=groups, shapes=dict(start.batch.shapes), hidden_names=start.batch.hidden_names
    )
    return Fits(batch, start.results)


def _keys(frame: pd.DataFrame, by: list[str], groups: Any) -> pd.DataFrame:
    firsts = groups.starts[:-1]
    return frame[by].iloc[firsts if groups.order is None else groups.order[firsts]]


def _missing(count: int, like: Array) -> Array:
    return np.full((count, *like.shape[1:]), np.nan)


def _with_key(key: dict[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    for name, value in key.items():
        frame = frame[frame[name].isna() if pd.isna(value) else frame[name].isin([value])]
    return frame
