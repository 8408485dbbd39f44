"""The bounded cache of compiled programs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

CACHE_SIZE = 256

T = TypeVar("T")


@lru_cache(CACHE_SIZE)
def _box(key: Hashable) -> list[Any]:
    return []


def cached(key: Hashable, build: Callable[[], T]) -> T:
    """What `build` returned for this key lately. Keys hold a graph's fingerprint, never a user's function."""
    box: list[T] = _box(key)
    if not box:
        box.append(build())
    return box[0]
