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
from .._procedure import thread_count
from .._variates import seed_of

if TYPE_CHECKING:
    from .._result import Fit

Kind: TypeAlias = Literal["parametric", "rows"]

STATUSES = np.array(["converged", "boundary", "unbounded", "unidentified", "failed", "invalid", "empty"])
MAX_REPLICATES = 10**7


class CannotResampleError(ValueError):
    """This kind of replicate does not exist for a fit. The message is a clause that says why."""


def require_local(source: object) -> None:
    if getattr(source, "rounds", 0):
        raise CannotResampleError("its rows stay on Dask's workers; compute them, and fit them in memory")


def resampling_of(fit: Fit, kind: Kind) -> _core.resampling.Resampling:
    """Replicates of a fit's data. A source offers them through its method ``resampling(kind)``."""
    offer = getattr(fit.source, "resampling", None)
    if offer is None:
        raise CannotResampleError(f"the data of {fit.source.title} are hidden inside its function")
    resampling: _core.resampling.Resampling = offer(kind)
    return resampling


def replication(fit: Fit, n: int, rng: Any, threads: int | None) -> _core.resampling.Replication:
    """By default on as many threads as the fit."""
    if not isinstance(n, Integral) or not 2 <= n <= MAX_REPLICATES:
        raise ValueError(f"n must be a whole number of replicates from 2 to {MAX_REPLICATES:,}, not {n!r}")
    count = getattr(fit.source, "threads", 0) if threads is None else thread_count(threads)
    return _core.resampling.Replication(int(n), seed_of(rng), count)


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
