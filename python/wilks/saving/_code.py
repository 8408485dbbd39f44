"""Functions that cannot be traced, within a pickle that must open even where they are missing."""

from __future__ import annotations

import pickle
import sys
from contextlib import suppress
from typing import Any


def write_code(function: Any) -> tuple[str | None, bytes] | None:
    """By name if another process can import it, else whole by cloudpickle, for one version of Python."""
    saved: tuple[str | None, bytes] | None = None
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        saved = None, pickle.dumps(function)
    if saved is None or b"__main__" in saved[1]:
        with suppress(ImportError, pickle.PicklingError, TypeError):
            import cloudpickle

            saved = sys.implementation.cache_tag, cloudpickle.dumps(function)
    return saved


def read_code(saved: tuple[str | None, bytes] | None) -> Any:
    """None if it cannot be had."""
    if saved is not None and saved[0] in (None, sys.implementation.cache_tag):
        with suppress(ImportError, AttributeError):
            return pickle.loads(saved[1])
    return None
