"""`fit_many` on Dask collections."""

from __future__ import annotations

from typing import Any

from ..many._fits import Fits
from ._fits import LazyFits, reported
from ._given import Given


def fit_partitions(
    given: Given, axis: Any, by: Any, start: Any, on_failure: str, options: dict[str, Any]
) -> Fits:
    """The `options` go to the call for each partition, which has one thread unless they say otherwise."""
    options |= {"threads": options["threads"] or 1, "progress": False}
    if by is None:
        from ._grid import GridBatch

        return LazyFits(GridBatch(given, axis, start, on_failure == "raise", options), on_failure)
    from ._keyed import KeyedBatch  # needs pandas

    batch = KeyedBatch(given, by, start, options)
    return reported(batch, batch.fit(), on_failure, 5)
