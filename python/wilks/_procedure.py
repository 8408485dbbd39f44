"""The options that every kind of fit shares."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from . import _core
from ._constraints import compile_constraints, is_empty
from ._shapes import Shapes
from ._threads import set_default_threads

Method: TypeAlias = Literal["auto", "newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"]

METHODS = get_args(Method)  # in the core's order
_DEFAULT = _core.Procedure(0, None)
_NONE = ()  # the default constraints, which are known without a call

set_default_threads()


def procedure(method: str, constraints: Any, shapes: Shapes) -> _core.Procedure:
    if method == "auto" and (constraints is _NONE or is_empty(constraints)):
        return _DEFAULT
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    return _core.Procedure(METHODS.index(method), compile_constraints(constraints, shapes))


def thread_count(threads: int | None) -> int:
    """What the core takes: 0 for the default."""
    if threads is None:
        return 0
    if not isinstance(threads, Integral) or threads < 1:
        raise ValueError(f"threads must be None or a whole number >= 1, not {threads!r}")
    return min(int(threads), 1 << 16)
