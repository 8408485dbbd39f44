"""`fit_many` on Dask collections."""

from __future__ import annotations

from typing import Any

from ..many._batch import Options
from ..many._fits import Fits
from ..many._given import Given
from ._fits import LazyFits, reported


def fit_partitions(given: Given, axis: Any, by: Any, start: Any, on_failure: str, options: Options) -> Fits:
    if by is None:
        from ._grid import GridBatch

        return LazyFits(GridBatch(given, axis, start, on_failure == "raise", options), on_failure)
    from ._keyed import KeyedBatch  # needs pandas

    batch, results = KeyedBatch.fit(given, by, start, options)
    return reported(batch, results, on_failure, 5)
