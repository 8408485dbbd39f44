"""The bounded cache of compiled programs, and values that an object computes once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Generic, TypeVar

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


class cached_property(Generic[T]):
    """As that of functools, without the lock of Python 3.11, which a forked child may find held for ever."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
