"""The results of `fit_many`."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from operator import index as as_index
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._cache import cached_property
from .._columns import Array
from .._errors import DataError, EstimationError
from .._extras import needs
from .._result import Fit
from .._shapes import Shapes, entry_names
from .._verdicts import STATUSES
from . import _inference
from ._batch import Batch
from ._groups import Grid

_MOST_SHOWN = 12


class Results(NamedTuple):
    """As the core returns them. The last dimension is the groups."""

    estimates: Array
    errors: Array
    hidden: Array
    loglik: Array
    observations: Array
    status: Array

    def has(self, status: str) -> Array:
        """Which groups have this status."""
        return self.status == STATUSES.index(status)  # type: ignore[no-any-return]

    def have_estimate(self) -> Array:
        return self.status <= STATUSES.index("boundary")


def by_parameter(shapes: Shapes, rows: Array) -> Iterator[tuple[str, Array]]:
    """Splits a matrix that has a row for each estimate. Each part has the groups first."""
    first = 0
    for name, shape in shapes.items():
        yield name, rows[first : first + prod(shape)].T.reshape(rows.shape[1], *shape)
        first += prod(shape)


class Fits:
    """A fit for each group. `wilks.fit_many` makes it.

    Every result is a read-only array in the shape of the groups, and a ``DataArray`` with its labels if `y`
    was one. A group without a verified maximum has NaN. ``fits[i]``, or ``fits[i, j]`` in a grid, is the
    `Fit` of one group. Its pickle opens in every later release.
    """

    def __init__(self, batch: Batch, results: Results, on_failure: str = "warn") -> None:
        self.batch, self.results, self.on_failure = batch, results, on_failure

    def __reduce__(self) -> Any:
        from ..saving.many import reduce_fits

        return reduce_fits(self)

    confint = _inference.confint
    derive = _inference.derive

    def _shaped(self, values: Array, name: str) -> Any:
        values = values.view()
        values.flags.writeable = False
        return self.batch.groups.labelled(values, name)

    def _named(self, rows: Array) -> dict[str, Any]:
        return {name: self._shaped(part, name) for name, part in by_parameter(self.batch.shapes, rows)}

    @property
    def params(self) -> dict[str, Any]:
        """The estimates of the free parameters, by name."""
        return self._named(self.results.estimates)

    @property
    def se(self) -> dict[str, Any]:
        """Their standard errors from the observed information; NaN on an edge or at a kink."""
        return self._named(self.results.errors)

    @property
    def loglik(self) -> Any:
        """The log-likelihoods at the estimates, with all their constants."""
        return self._shaped(self.results.loglik, "loglik")

    @cached_property
    def status(self) -> Any:
        """The verdicts of `fit` as text, with ``"invalid"`` for bad data and ``"empty"`` for no rows."""
        return self._shaped(np.array(STATUSES)[self.results.status], "status")

    @property
    def ok(self) -> Any:
        """Which groups have an estimate: those that are ``"converged"`` or ``"boundary"``."""
        return self._shaped(self.results.have_estimate(), "ok")

    @cached_property
    def nobs(self) -> Any:
        """The numbers of observations: the sums of the weights, if there are any."""
        counts = self.results.observations
        is_whole = np.all((np.abs(counts) < 2.0**62) & (counts == np.floor(counts)))
        return self._shaped(counts.astype(np.int64) if is_whole else counts, "nobs")

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the groups."""
        return self.batch.groups.shape

    @cached_property
    def keys(self) -> Array:
        """The groups' keys, sorted and with a null last; for an axis, their labels or positions.

        Several keys or dimensions make a structured array with a field for each.
        """
        columns = {str(name): np.asarray(keys) for name, keys in self.batch.groups.labels.items()}
        if len(columns) == 1:
            return columns.popitem()[1].copy()
        keys = np.empty(self.shape, [(name, column.dtype) for name, column in columns.items()])
        for k, (name, column) in enumerate(columns.items()):
            keys[name] = column.reshape(-1, *(1,) * (len(self.shape) - k - 1))
        return keys

    def __len__(self) -> int:
        return len(self.results.status)

    def _position(self, index: int | tuple[int, ...]) -> int:
        """A group's number in row-major order."""
        shape = self.shape if isinstance(index, tuple) else (len(self),)
        try:
            indexes = [as_index(k) for k in (index if isinstance(index, tuple) else [index])]
        except TypeError:
            raise TypeError(f"a group is chosen by its position in keys, not by {index!r:.60}") from None
        if len(indexes) != len(shape) or any(not -n <= k < n for k, n in zip(indexes, shape, strict=True)):
            raise IndexError(f"there is no group {index} among those of shape {self.shape}")
        return int(np.ravel_multi_index(indexes, shape, "wrap")) if shape else 0

    def __getitem__(self, index: int | tuple[int, ...]) -> Fit:
        """The `Fit` of a group, by its position. For one without an estimate, raises what `fit` raises."""
        group = self._position(index)
        estimates = {
            name: part[group] for name, part in by_parameter(self.batch.shapes, self.results.estimates)
        }
        try:
            fit = self.batch.fit_of(
                group, estimates if STATUSES[self.results.status[group]] == "converged" else None
            )
        except (DataError, EstimationError) as error:
            error.args = (f"group {self.batch.groups.describe(group)}: {error}", *error.args[1:])
            raise
        before = self.results.estimates[:, group], self.results.errors[:, group]
        found = np.concatenate([[], *(np.ravel(fit.params.get(name, np.nan)) for name in estimates)])
        if not _core.many.is_as_before(fit.loglik, found, self.results.loglik[group], *before):
            raise DataError(_inference.CHANGED)
        return fit

    def __iter__(self) -> Iterator[Fit]:
        return map(self.__getitem__, range(len(self)))

    def to_frame(self) -> Any:
        """A pandas table with a row for each group, indexed by the keys.

        Its columns are the estimates, their errors (as ``shape_se``), ``loglik``, ``nobs`` and ``status``.
        """
        with needs("formula", "to_frame"):
            import pandas as pd
        columns: list[tuple[str, Any]] = []
        entries = list(entry_names(self.batch.shapes))
        for suffix, rows in (("", self.results.estimates), ("_se", self.results.errors)):
            columns += [(name + suffix, row) for name, row in zip(entries, rows, strict=True)]
        columns += [("loglik", self.results.loglik), ("nobs", np.ravel(self.nobs))]
        columns.append(("status", pd.Categorical.from_codes(self.results.status, STATUSES)))
        groups = self.batch.groups
        labels, names = list(groups.labels.values()), list(groups.labels)
        index = labels[0] if len(labels) == 1 else None
        if len(labels) == 1 and not isinstance(index, pd.MultiIndex):
            index = pd.Index(index, name=names[0])
        elif len(labels) > 1:
            make = pd.MultiIndex.from_product if isinstance(groups, Grid) else pd.MultiIndex.from_arrays
            index = make(labels, names=names)
        frame = pd.DataFrame({k: values for k, (_, values) in enumerate(columns)}, index)
        return frame.set_axis([name for name, _ in columns], axis=1)

    def counts(self) -> dict[str, int]:
        """How many groups have each status that occurs."""
        counts = {name: int(np.count_nonzero(self.results.has(name))) for name in STATUSES}
        return {name: count for name, count in counts.items() if count}

    def __repr__(self) -> str:
        grid = f" ({' x '.join(map(str, self.shape))})" if len(self.shape) > 1 else ""
        verdicts = ", ".join(f"{count:,} {name}" for name, count in self.counts().items())
        lines = [f"{self.batch.title}: {len(self):,} {'fit' if len(self) == 1 else 'fits'}{grid}", verdicts]
        names = list(entry_names(self.batch.shapes))
        width = max(map(len, names[:_MOST_SHOWN]), default=0)
        lines.append(f"{'':{width}}" + "".join(f"{title:>12}" for title in ("least", "median", "greatest")))
        for name, row in zip(names[:_MOST_SHOWN], self.results.estimates, strict=False):
            found = row[~np.isnan(row)]
            spread = np.quantile(found, [0, 0.5, 1], method="nearest") if len(found) else [np.nan] * 3
            lines.append(f"{name:{width}}" + "".join(f"{value:12.5g}" for value in spread))
        if len(names) > _MOST_SHOWN:
            lines.append(f"and {len(names) - _MOST_SHOWN} more")
        return "\n".join(lines)
