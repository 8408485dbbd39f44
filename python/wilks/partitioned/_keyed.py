"""`fit_many` by the keys of a Dask data frame: a shuffle brings each group into one partition."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.base import compute
from dask.delayed import delayed

from .._columns import Array, is_dask_frame
from .._errors import DataError
from .._result import Fit
from .._verdicts import STATUSES
from ..many import Fits
from ..many._batch import DetachedBatch, Options, Outline
from ..many._fits import Results
from ..many._given import Given, column_in
from ..many._groups import Ragged
from ..many._inference import CHANGED
from ..many._row_batch import row_batch
from ..many._run import fit_batch
from ..regression import Linear
from ._fits import PartitionedBatch, as_results, each_leaf, results_of
from ._frames import joined
from ._problem import PartitionedProblem


class _Share(NamedTuple):
    """The groups of one partition. They have no values if no row is complete."""

    keys: pd.DataFrame
    values: Any = None
    outline: Outline | None = None


class _Joined(NamedTuple):
    """The shares of all partitions, in the order of the keys."""

    groups: Ragged
    keys: pd.DataFrame
    values: Any
    outline: Outline


class _Job(NamedTuple):
    given: Given  # without the data
    by: list[str]
    start: Any
    options: Options

    def fits(self, frame: pd.DataFrame) -> Fits:
        batch = row_batch(self.given._replace(data=frame), None, self.by, self.start, self.options)
        return fit_batch(batch, "ignore")

    def share(self, function: Callable[[Fits], Any], frame: pd.DataFrame) -> _Share | None:
        if len(frame) == 0:
            return None
        try:
            fits = self.fits(frame)
        except DataError:
            if not frame.drop(columns=self.by).isna().any(axis=1).all():
                raise
            return _Share(_keys(frame, self.by, Ragged.by(self.by, frame, 1)))
        return _Share(_keys(frame, self.by, fits.batch.groups), function(fits), Outline.of(fits.batch))

    def run(self, function: Callable[[Fits], Any], frame: Any) -> _Joined:
        task = delayed(partial(self.share, function))
        found = compute(*map(task, frame.shuffle(self.by).to_delayed()))  # type: ignore[no-untyped-call]
        shares = [share for share in found if share is not None]
        example = next((share for share in shares if share.outline), None)
        if example is None or example.outline is None:
            raise DataError("data has no complete row: there is nothing to fit")
        keys = pd.DataFrame({name: joined([share.keys[name] for share in shares]) for name in self.by})
        groups = Ragged.by(self.by, keys, 1)
        if groups.shape != (len(keys),):
            raise DataError("Dask has kept equal keys apart, as it does 0.0 and -0.0; give each key one form")
        order = groups.first_rows()
        parts = [
            share.values if share.outline else each_leaf(partial(_missing, len(share.keys)), example.values)
            for share in shares
        ]
        values = each_leaf(lambda *leaves: np.concatenate(leaves, dtype=float)[order], *parts)
        return _Joined(groups.without_rows(), keys.iloc[order], values, example.outline)


class KeyedBatch(PartitionedBatch):
    def __init__(self, job: _Job, frame: Any, found: _Joined) -> None:
        super().__init__(found.groups, found.outline)
        self._job, self._frame, self._keys = job, frame, found.keys

    @classmethod
    def fit(cls, given: Given, by: Any, start: Any, options: Options) -> tuple[KeyedBatch, Results]:
        keys = list(by) if isinstance(by, list | tuple) else [by]
        sources = [*(("by", key) for key in keys), *given.by_row()]
        if not is_dask_frame(given.data) or not all(isinstance(one, str) for _, one in sources):
            raise DataError(
                "with by=, Dask collections must be the columns of one Dask data frame: pass it as "
                "data=, and name the keys, y and any other columns"
            )
        for role, name in sources:
            column_in(given.data, role, name)  # refuses an unknown one
        frame = given.data[list(dict.fromkeys(name for _, name in sources))]
        given = _with_learnt_formulas(given, options.nan_policy)._replace(data=None)
        job = _Job(given, keys, _without_rows(start), options)
        found = job.run(results_of, frame)
        *_, observations, status = found.values
        unfitted = np.isnan(status)
        observations[unfitted] = 0
        status[unfitted] = STATUSES.index("empty" if options.nan_policy == "omit" else "invalid")
        return cls(job, frame, found), as_results(found.values, found.groups)

    def map(self, function: Callable[[Fits], Any]) -> Any:
        found = self._job.run(function, self._frame)
        if found.groups.shape != self.groups.shape:
            raise DataError(CHANGED)
        return found.values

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
    if any(slot.formula is None for slot in slots.values()):
        raise DataError("with by= on a Dask data frame, give each wk.Linear a formula of its columns")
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
    return Fits(DetachedBatch(start.batch.groups.without_rows(), Outline.of(start.batch)), start.results)


def _keys(frame: pd.DataFrame, by: list[str], groups: Any) -> pd.DataFrame:
    return frame[by].iloc[groups.first_rows()]


def _missing(count: int, like: Array) -> Array:
    return np.full((count, *like.shape[1:]), np.nan)


def _with_key(key: dict[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    for name, value in key.items():
        frame = frame[frame[name].isna() if pd.isna(value) else frame[name].isin([value])]
    return frame
