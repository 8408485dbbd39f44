"""Pickles hold the rows and the traced equations, from which loading repeats the search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._columns import Column
from ..saving._plain import VERSION, opened
from ..saving._programs import Program, write_graph
from ._equations import Solution, trace_system
from ._likelihood import EmpiricalLikelihood, _OfMean
from ._sample import Sample


def reduce(result: EmpiricalLikelihood) -> Any:
    sample, (_, system, start, one_by_one) = result._sample, result._solution
    state = {
        "version": VERSION,
        "sample": sample._asdict() | {"columns": [(label, values) for label, values in sample.columns]},
        "threads": result._threads,
    }
    if not isinstance(result, _OfMean):
        equations = write_graph(system.graph, system.values, first_parameter=len(sample.columns))
        state |= {"equations": equations, "names": result._names, "search": (start, one_by_one)}
    return load_empirical, (state,)


def load_empirical(state: Mapping[str, Any]) -> EmpiricalLikelihood:
    """Pickles name this function, so it keeps its name and its place."""
    node = opened(state)
    columns, threads = [Column(*column) for column in state["sample"]["columns"]], state["threads"]
    sample = Sample(**state["sample"] | {"columns": columns})
    if "equations" not in state:
        return _OfMean(sample, threads)
    names = state["names"]
    program = Program(node["equations"], len(columns) + len(names))
    system = trace_system(lambda rows, theta: program([*rows, *theta]), len(columns), len(names))
    core = system.on(sample, threads)
    if core.maximise(*state["search"]) != "converged":
        raise ValueError("the maximum of this pickle's empirical likelihood was not found again")
    return EmpiricalLikelihood(sample, threads, Solution(core, system, *state["search"]), names)
