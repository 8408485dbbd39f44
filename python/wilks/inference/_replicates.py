"""What the bootstrap, goodness of fit and the bootstrap test share: where replicates come from."""

from __future__ import annotations

import sys
import warnings
from collections import Counter
from itertools import takewhile
from numbers import Integral
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import DataError
from .._procedure import thread_count
from .._source import Source
from .._variates import seed_of
from .._verdicts import STATUSES

if TYPE_CHECKING:
    from .._result import Fit

Kind: TypeAlias = Literal["parametric", "rows"]

MAX_REPLICATES = 10**7


class CannotResampleError(ValueError):
    """This kind of replicate does not exist for a fit. The message is a clause that says why."""


class Replicated:
    """A result with a verdict for each replicate."""

    statuses: Array

    @property
    def n(self) -> int:
        """The number of replicates."""
        return len(self.statuses)

    @property
    def failed(self) -> int:
        """How many replicates have no verified maximum."""
        return int(has_failed(self.statuses).sum())


def require_local(source: Source) -> None:
    if source.rounds:
        raise CannotResampleError("its rows stay on Dask's workers; compute them, and fit them in memory")


def require_observations(count: float) -> None:
    if count < 1.5:
        raise CannotResampleError(
            f"there is nothing to draw from {count:g} observation(s); weights are frequencies"
        )


def cluster_places(keys: Array, count: int, rows: Array | None) -> Array:
    """Numbers from 0 the clusters of some of `count` rows, or of all."""
    if len(keys) != count:
        raise DataError(f"cluster has {len(keys):,} labels, but the fit has {count:,} rows")
    found, places = np.unique(keys if rows is None else keys[rows], return_inverse=True)
    if found[0] < 0:
        raise DataError(
            f"cluster has no label in row {places.argmin() if rows is None else rows[places.argmin()]}"
        )
    if len(found) < 2:
        raise DataError("cluster has one label for all rows, which leaves nothing to draw from")
    return places


def reweighting(frequencies: Array, clusters: Array | None) -> _core.replicas.Reweighting:
    """Draws rows, or whole clusters, for a model that keeps its rows in place."""
    places = np.zeros(0 if clusters is None else len(frequencies), np.int64)
    if clusters is None:
        require_observations(frequencies.sum())
    else:
        rows = np.flatnonzero(frequencies)
        places[rows] = cluster_places(clusters, len(frequencies), rows)
    return _core.replicas.Reweighting(frequencies, places)


def replication(fit: Fit, n: int, rng: Any, threads: int | None) -> _core.resampling.Replication:
    """By default on as many threads as the fit."""
    if not isinstance(n, Integral) or not 2 <= n <= MAX_REPLICATES:
        raise ValueError(f"n must be a whole number of replicates from 2 to {MAX_REPLICATES:,}, not {n!r}")
    count = fit.source.threads if threads is None else thread_count(threads)
    return _core.resampling.Replication(int(n), seed_of(rng), count)


def statuses_of(codes: Array) -> Array:
    return np.asarray(np.array(STATUSES)[codes])


def has_failed(statuses: Array) -> Array:
    return np.asarray((statuses != "converged") & (statuses != "boundary"))


def failures_in_words(statuses: Array) -> str:
    """Empty if there are none."""
    failed = Counter(statuses[has_failed(statuses)].tolist())
    reasons = ", ".join(f"{count} {status}" for status, count in failed.most_common())
    return f"{failed.total()} of {len(statuses)} replicates have no estimate ({reasons})" if failed else ""


def warn_of_failures(statuses: Array, consequence: str) -> None:
    if words := failures_in_words(statuses):
        warnings.warn(f"{words}: {consequence}", RuntimeWarning, stacklevel=_depth_in_package())


def _depth_in_package() -> int:
    """The stack level of the user's call, as seen from the function that asks."""
    frames = (frame for frame, _ in walk_stack(sys._getframe(1)))
    return 1 + len(
        list(takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("wilks."), frames))
    )
