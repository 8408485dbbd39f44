"""The arguments of users' functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from inspect import Parameter, signature
from types import CellType, CodeType, FunctionType
from typing import Any

from ._cache import CACHE_SIZE


def arguments_of(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    """A signature costs as much as a small fit, and a lambda in a loop is new each time but for its code."""
    if type(function) is FunctionType and not (
        function.__defaults__ or function.__kwdefaults__ or vars(function)
    ):
        return _of_code(function.__code__)
    return signature(function).parameters


@lru_cache(CACHE_SIZE)
def _of_code(code: CodeType) -> Mapping[str, Parameter]:
    return signature(FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars))).parameters
