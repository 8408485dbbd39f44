"""A user's function as the operations that tracing it gives: data, which can compute and do no more."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

from .. import _core
from .._core.service import OPERATIONS, nodes
from .._evaluate import evaluate
from .._expr import Expr, Trace, Value
from ._plain import Node

MAX_STEPS = 200_000
MAX_NESTED = 2  # integrals and roots inside each other, to which a quantile may add two
_MAX_LEVEL = 3
_STEPS_OF_PARAMETER = 20
_REPEATS_OF_INTEGRAL = 20


def spend_steps(node: Node, steps: int) -> None:
    """Each composition traces what is inside it about twice."""
    node.spend(steps * 2**node.depth, MAX_STEPS, "steps, counted as often as they are repeated")


def parameters_in(node: Node) -> list[Node]:
    """The items of a list of a function's arguments."""
    items = node.items()
    spend_steps(node, _STEPS_OF_PARAMETER * len(items))
    return items


def write_function(function: Callable[..., Any], count: int, summarises: bool = False) -> dict[str, Any]:
    """`function` takes `count` traced values by position, and returns a list of values."""
    trace = Trace()
    inputs = [trace.apply("column" if k == 0 else "parameter", index=k) for k in range(count)]
    if summarises:
        with trace.summaries():
            results = function(*inputs)
    else:
        results = function(*inputs)
    return write_graph(trace.graph, list(map(trace.id, results)))


def write_graph(graph: _core.Graph, results: list[int], first_parameter: int = 0) -> dict[str, Any]:
    """A leaf becomes the input of its index, which for a parameter is counted from `first_parameter`."""
    places: dict[int, int] = {}
    steps: list[list[Any]] = []
    for node, op, args, index, flag, value in nodes(graph, results):
        kind = OPERATIONS[op][0]
        places[node] = len(steps)
        if op == "constant":
            steps.append([op, value])
        elif kind == "leaf":
            steps.append([op if op == "variable" else "input", index + first_parameter * (op == "parameter")])
        else:
            options = {"jet": [index], "binder": [index, flag]}.get(kind, [])
            steps.append([op, *(places[arg] for arg in args), *options])
    return {"steps": steps, "results": [places[node] for node in results]}


def _kind_of(op: str) -> str:
    return "leaf" if op == "input" else OPERATIONS[op][0]


class Program:
    """Checked steps, which it repeats on the trace of its arguments."""

    def __init__(self, node: Node, inputs: int, results: int | None = None) -> None:
        self._steps: list[tuple[str, Any, int, bool]] = []
        self._variables: list[int] = []  # for each step, a bit for each variable that is not bound in it
        for step in node["steps"].items(0, 2**31 if node.is_pickle else MAX_STEPS):
            self._read_step(step, inputs)
        nested = max((index + 1 for op, _, index, _ in self._steps if _kind_of(op) == "binder"), default=0)
        if nested > MAX_NESTED and not node.is_pickle:
            node.fail(f"a program with at most {MAX_NESTED} integrals or quantiles inside each other")
        spend_steps(node, len(self._steps) * _REPEATS_OF_INTEGRAL**nested)
        listed = node["results"] if results is None else node["results"].items(results, results)
        self._results = [result.whole(0, len(self._steps) - 1) for result in listed]
        if any(self._variables[result] for result in self._results):
            node.fail("a program whose variables are all bound")

    def _read_step(self, step: Node, inputs: int) -> None:
        name, *rest = step.items(2, 8)
        op = name.text()
        if op in ("constant", "input", "variable"):
            _, given = step.items(2, 2)
            index = 0 if op == "constant" else given.whole(0, inputs - 1 if op == "input" else _MAX_LEVEL)
            self._steps.append((op, given.number() if op == "constant" else (), index, False))
            self._variables.append(1 << index if op == "variable" else 0)
            return
        kind, arity = OPERATIONS.get(op, ("leaf", 0))
        if kind == "leaf" or (kind == "reduction" and not step.is_pickle):
            name.fail("the name of an operation")
        length = 1 + arity + {"jet": 1, "binder": 2}.get(kind, 0)
        step.items(length, length)
        args = [arg.whole(0, len(self._steps) - 1) for arg in rest[:arity]]
        index, flag = 0, False
        variables = [self._variables[arg] for arg in args]
        if kind == "jet":
            index = rest[arity].whole(0, 4 if arity == 1 else 4**arity - 1)
            if arity > 1 and index % 4 + index // 4 % 4 + index // 16 > 3:
                rest[arity].fail("a derivative of at most the third order")
        elif kind == "binder":
            index, flag = rest[arity].whole(0, _MAX_LEVEL), rest[arity + 1].flag()
            first_of_body = 3 if op == "root" else 2
            variables[first_of_body:] = [bits & ~(1 << index) for bits in variables[first_of_body:]]
            if max(variables) >= 1 << index:
                step.fail("a step that uses only the variables around it")
        self._steps.append((op, args, index, flag))
        self._variables.append(sum(bit for bit in (1, 2, 4, 8) if any(bits & bit for bits in variables)))

    def __call__(self, inputs: Sequence[Value]) -> list[Value]:
        trace = next((value.trace for value in inputs if type(value) is Expr), None)
        if trace is None:
            return [evaluate(self._result, (k,), 0, *inputs, pure=False) for k in range(len(self._results))]
        return self._run(trace, inputs)

    def _result(self, which: int, zero: Expr, *inputs: Expr) -> Value:
        return self._run(zero.trace, inputs)[which]

    def _run(self, trace: Trace, inputs: Sequence[Value]) -> list[Value]:
        values: list[Value] = []
        for op, args, index, flag in self._steps:
            kind = _kind_of(op)
            if op in ("constant", "input"):
                values.append(args if op == "constant" else inputs[index])
            elif kind == "reduction":  # by the methods, which keep to the rows of a mixture's component
                values.append(getattr(trace.lift(values[args[0]]), op)(*(values[arg] for arg in args[1:])))
            else:
                level = trace.level if op == "variable" or kind == "binder" else 0
                values.append(trace.apply(op, *(values[arg] for arg in args), index=index + level, flag=flag))
        return [values[result] for result in self._results]


class Function:
    """Has the signature from which families, curves and transformations learn what a function takes."""

    def __init__(
        self,
        name: str,
        compute: Callable[[list[Value]], Any],
        positional: Sequence[str],
        keywords: Mapping[str, Any],
    ) -> None:
        """`keywords` maps to the defaults, with None for none."""
        if not all(own.isidentifier() for own in (*positional, *keywords)):
            raise ValueError(
                f"the arguments of {name:.60} must be names, not {[*positional, *keywords]!r:.100}"
            )
        self.__name__, self._compute, self._keywords = name, compute, list(keywords)
        self.__signature__ = Signature(
            [Parameter(own, Parameter.POSITIONAL_ONLY) for own in positional]
            + [
                Parameter(own, Parameter.KEYWORD_ONLY, default=Parameter.empty if value is None else value)
                for own, value in keywords.items()
            ]
        )

    def __call__(self, /, *args: Value, **named: Value) -> Any:
        return self._compute([*args, *(named[name] for name in self._keywords)])


def read_function(node: Node, name: str, positional: Sequence[str], keywords: Mapping[str, Any]) -> Function:
    """One that gives one value."""
    program = Program(node, len(positional) + len(keywords), 1)
    return Function(name, lambda inputs: program(inputs)[0], positional, keywords)


def write_call(function: Callable[..., Any], leading: int, names: Sequence[str]) -> dict[str, Any]:
    """A function of so many values by position and of others by name, which gives a value or a pair."""

    def call(*inputs: Value) -> Sequence[Value]:
        result = function(*inputs[:leading], **dict(zip(names, inputs[leading:], strict=True)))
        return result if isinstance(result, tuple | list) else [result]

    return write_function(call, leading + len(names))
