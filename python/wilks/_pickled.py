"""The base of what users store."""

from __future__ import annotations

from typing import Any, Self


class Pickled:
    """Its pickle holds a versioned, plain state, and not its attributes."""

    def __reduce__(self) -> Any:
        from .saving.pickles import reduce

        return reduce(self)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
