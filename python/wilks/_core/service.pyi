from collections.abc import Callable
from contextvars import ContextVar
from typing import overload

from . import Estimate, Graph, Procedure, _Doubles

class Meter:
    done: int
    def __init__(
        self, show: Callable[[int, int], None] | None, counts_steps: bool, total: int, /
    ) -> None: ...
    @property
    def total(self) -> int: ...

METER: ContextVar[Meter | None]

def set_default_show(make: Callable[[], Callable[[int, int], None] | None], /) -> None: ...
def set_default_threads(count: int, most: int, /) -> None: ...
def thread_count(requested: int, /) -> int: ...

OPERATIONS: dict[str, tuple[str, int]]

def nodes(graph: Graph, roots: list[int], /) -> list[tuple[int, str, list[int], int, bool, float]]: ...
def describe(procedure: Procedure, /) -> tuple[int, Graph, list[int], list[bool]]: ...

class StoredEstimate(Estimate):
    unreached: float
    start: _Doubles
    held: list[int]
    @overload
    def __init__(self, other: Estimate, /) -> None: ...
    @overload
    def __init__(self, status: int, culprits: list[tuple[int, int]], /) -> None: ...
    def set_culprits(self, culprits: list[tuple[int, int]], /) -> None: ...
