"""The logarithm of a traced value that has overflowed."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

import numpy as np

from .._core.service import nodes
from .._expr import Expr, Value

_LOG_VAST = 700

# From an operation's arguments and the logs of their sizes, the log of its own size where that is infinite.
_RULES: dict[str, Callable[[list[Expr], list[Value]], Value]] = {
    **dict.fromkeys(("exp", "expm1"), lambda args, _: args[0]),
    **dict.fromkeys(("sinh", "cosh"), lambda args, _: abs(args[0]) - np.log(2)),
    **dict.fromkeys(("negative", "abs", "softplus"), lambda _, logs: logs[0]),
    **dict.fromkeys(("add", "subtract"), lambda _, logs: np.logaddexp(*logs)),
    **dict.fromkeys(("multiply", "guarded_multiply"), lambda _, logs: logs[0] + logs[1]),
    "deviance": lambda _, logs: logs[1],
    "log_gamma_upper": lambda args, _: args[1],
    "divide": lambda _, logs: logs[0] - logs[1],
    "power": lambda args, logs: args[1] * logs[0],
    "where": lambda args, logs: np.where(args[0], logs[1], logs[2]),
    "logaddexp": lambda args, logs: np.where(args[0] == args[1], np.minimum(*logs), inf),
}


def log_size(value: Expr) -> Value:
    """``log(abs(value))``. It is infinite only if the value truly is, or overflows where no rule can tell."""
    trace = value.trace
    logs: dict[int, Value] = {}
    for node, op, args, *_ in nodes(trace.graph, [value.id]):
        logs[node] = plain = np.log(abs(Expr(trace, node)))
        if rule := _RULES.get(op):
            beyond = rule([Expr(trace, arg) for arg in args], [logs[arg] for arg in args])
            # An overflow may also have become NaN, as the difference of two infinities does.
            logs[node] = np.where((plain == inf) | (np.isnan(plain) & (beyond > _LOG_VAST)), beyond, plain)
    return logs[value.id]
