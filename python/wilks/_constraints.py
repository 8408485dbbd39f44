from collections.abc import Mapping
from typing import Any

from . import _core

__all__: list[str] = []


def compile_constraints(constraints: Any, shapes: Mapping[str, tuple[int, ...]]) -> _core.Constraints | None:
    return None
