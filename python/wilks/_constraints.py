"""Equalities and inequalities on the estimates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

from . import _core
from ._cache import cached
from ._shapes import Shapes
from ._traced_estimates import EstimateTrace


@dataclass(frozen=True)
class Constraint:
    function: Callable[..., Any]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                f"{type(self).__name__} takes a function of the parameters, such as "
                f"lambda mu, sigma: mu - 2 * sigma, not {type(self.function).__name__}"
            )


class Equal(Constraint):
    """The constraint ``function(...) == 0``.

    Parameters
    ----------
    function : callable
        A smooth NumPy formula. It names free parameters as its arguments, or takes ``params``, a mapping
        of them all. If it returns several values, each is a constraint.

    Examples
    --------
    >>> wk.fit(wk.Gamma, y, constraints=[wk.Equal(lambda shape, scale: shape * scale - 10)])
    """


class AtLeast(Constraint):
    """The constraint ``function(...) >= 0``. If it binds, the fit has the status ``"boundary"``.

    Parameters
    ----------
    function : callable
        As for `Equal`.

    Examples
    --------
    >>> wk.fit(wk.Normal, y, constraints=[wk.AtLeast(lambda mu, sigma: mu - 3 * sigma)])
    """


def is_empty(constraints: Any) -> bool:
    """Whether there are plainly none. An array of them has no truth value."""
    return constraints is None or (isinstance(constraints, Sized) and len(constraints) == 0)


def compile_constraints(constraints: Any, shapes: Shapes) -> _core.Constraints | None:
    """The constraints as the core takes them, for estimates of these shapes."""
    if constraints is None:
        return None
    trace = EstimateTrace(shapes)
    nodes: list[int] = []
    is_inequality: list[bool] = []
    labels: list[str] = []
    is_sequence = isinstance(constraints, Iterable) and not isinstance(constraints, Mapping | str)
    for k, constraint in enumerate(constraints if is_sequence else [constraints]):
        label = f"constraints[{k}]"
        if not isinstance(constraint, Constraint):
            raise TypeError(f"{label} must be a wk.Equal or a wk.AtLeast, not {type(constraint).__name__}")
        values = trace.call(constraint.function, label)
        nodes += values
        is_inequality += [isinstance(constraint, AtLeast)] * len(values)
        labels += [label] if len(values) == 1 else [f"{label}[{j}]" for j in range(len(values))]
    if not nodes:
        return None

    compiled = cached(
        ("constraints", trace.graph.fingerprint(), trace.size, *nodes, *is_inequality, *labels),
        lambda: _core.Constraints(trace.graph, nodes, trace.size, is_inequality, labels),
    )
    for j, label in enumerate(labels):
        if not trace.graph.on_parameters(nodes[j]):
            raise ValueError(f"{label} involves no free parameter: it is {trace.graph.number(nodes[j])}")
        if not compiled.varies(j):
            raise ValueError(
                f"{label} has no slope in any free parameter; leave out a value whose terms cancel, and "
                "return a difference such as a - b, not a comparison such as a >= b"
            )
    return compiled
