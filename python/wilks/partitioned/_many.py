"""`fit_many` on Dask collections."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..many._fit_many import report_failures
from ..many._fits import Fits
from ._fits import LazyFits, PartitionedFits
from ._given import Given


def fit_partitions(
    given: Given, axis: Any, by: Any, start: Any, on_failure: str, options: dict[str, Any]
) -> Fits:
    """The `options` go to the call for each partition, which has one thread unless they say otherwise."""
    options |= {"threads": options["threads"] or 1, "progress": False}
    report = partial(_report, on_failure)
    if by is None:
        from ._grid import GridBatch

        return LazyFits(GridBatch(given, axis, start, on_failure == "raise", options), report)
    from ._keyed import KeyedBatch  # needs pandas

    batch = KeyedBatch(given, by, start, options)
    report(fits := PartitionedFits(batch, batch.fit()))
    return fits


def _report(on_failure: str, fits: Fits) -> None:
    if on_failure != "ignore":
        report_failures(fits, on_failure == "raise", stacklevel=5)
