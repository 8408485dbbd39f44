from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from . import Design, Function, Graph

class Remote:
    def __init__(self, carry: Callable[[bytes, bytes, bool, bool], bytes], /) -> None: ...

def compile_recipe(recipe: bytes, /) -> Function: ...
def answer(
    question: bytes,
    program: Function | None,
    columns: tuple[Any, ...],
    weights: int,
    omit_missing: bool,
    designs: tuple[Design, ...],
    first_row: int,
    /,
) -> bytes: ...
def merge(question: bytes, answers: Sequence[bytes], /) -> bytes: ...
def summarise(
    graph: Graph,
    summaries: Sequence[int],
    columns: tuple[Any, ...],
    settings: Sequence[float],
    weights: int,
    omit_missing: bool,
    /,
) -> list[float]: ...
def refuse_rows() -> NoReturn: ...
