"""Pickles hold versioned plain state, and name only the `load_` functions here, which keep their names."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np

from .. import _core
from .._constraints import AtLeast, Constraint, Equal
from .._core import service
from .._errors import DataError, EstimationError
from .._family import Family
from .._fit import fit_multivariate
from .._function_source import FunctionSource
from .._model import Model
from .._pickled import Pickled
from .._procedure import METHODS, procedure
from .._result import Fit
from .._row_source import RowSource
from .._shapes import Shapes
from .._slots import Param
from ..inference._clusters import index_digest
from ..many._batch import ON_WORKERS
from ..multivariate._model import MultivariateModel
from ..multivariate._source import MultivariateSource
from ..regression import Linear
from ._code import read_code, write_code
from ._families import write_family
from ._laws import class_of, read_law
from ._models import ModelWriter, read_model, read_slot
from ._plain import VERSION, Node, opened
from ._programs import Program, write_graph
from ._records import read_record, write_record
from ._results import read_result, write_result
from ._rows import read_rows, write_rows
from ._source import SavedRowSource, SavedSource

_CHANGED = "they had changed by the time that this fit was pickled"
_SEARCH = ("value", "unreached", "start", "parameters", "held")


def reduce(thing: Pickled) -> Any:
    if isinstance(thing, Fit):
        return _reduce_fit(thing)
    if isinstance(thing, Model | MultivariateModel):
        return _reduce_model(thing)
    if isinstance(thing, Param | Linear):
        return _reduce_slot(thing)
    return load_result, ({"version": VERSION, **write_result(thing)},)


def load_result(state: Mapping[str, Any]) -> Any:
    return read_result(opened(state))


def reduce_family(family: type[Family]) -> Any:
    return load_family, ({"version": VERSION, **write_family(family.formula_law, is_pickle=True)},)


def load_family(state: Mapping[str, Any]) -> Any:
    return class_of(read_law(opened(state)))


def _reduce_model(model: Any) -> Any:
    return load_model, ({"version": VERSION, **ModelWriter(is_pickle=True, with_rows=True).model(model)},)


def load_model(state: Mapping[str, Any]) -> Any:
    return read_model(opened(state))


def _reduce_slot(slot: Any) -> Any:
    return load_slot, ({"version": VERSION, **ModelWriter(is_pickle=True, with_rows=True).slot(slot)},)


def load_slot(state: Mapping[str, Any]) -> Any:
    return read_slot(opened(state), "")


def _reduce_fit(fit: Fit) -> Any:
    source = fit.source
    call: dict[str, Any] | None = None
    if isinstance(source, RowSource) and not fit.rounds:
        call = {"rows": write_rows(source, fit.estimate)}
    elif isinstance(source, MultivariateSource) and not source.rounds:
        call = {"sample": _write_sample(source)}
    elif isinstance(source, FunctionSource):
        call = {
            "functions": write_code((source.f, source.gradient)),
            "start": source.start,
            "bounds": source.bounds,
        }
    state = write_record(fit, is_pickle=True, with_rows=call is not None)
    if call is not None:
        stored = service.StoredEstimate(fit.estimate)
        state["search"] = {name: np.array(getattr(stored, name)) for name in _SEARCH}
        state["search"]["culprits"] = stored.culprits
        state["call"] = call | write_procedure(source.procedure) | {"threads": source.threads}
        state["clusters"] = fit.clusters
        state["index"] = index_digest(source.problem)
    state["lack"] = source.lack or ON_WORKERS
    return load_fit, (state,)


def load_fit(state: Mapping[str, Any]) -> Fit:
    fit = _read_fit(state)
    if problem := fit.source.problem:
        problem.pickled_index = state.get("index") or ""
    return fit


def _read_fit(state: Mapping[str, Any]) -> Fit:
    node = opened(state)
    fit = read_record(node, state["lack"])
    saved, call = fit.source, state.get("call")
    assert isinstance(saved, SavedSource)
    if call is None:
        return fit
    fit.clusters = state.get("clusters")
    constraints = read_constraints(node["call"], saved.shapes)
    if "sample" in call:
        saved.lack = _CHANGED
        return _refit(fit, node["call"]["sample"], constraints, call["method"], call["threads"]) or fit

    estimate = service.StoredEstimate(fit.estimate)
    estimate.set_culprits(state["search"]["culprits"])
    for name in _SEARCH:
        setattr(estimate, name, state["search"][name].tolist())
    search = procedure(call["method"], constraints, saved.shapes)
    source: Any = None
    if isinstance(saved, SavedRowSource):
        saved.lack = "this release cannot use those of its pickle"
        try:
            source = read_rows(saved, call["rows"], estimate, search, call["threads"])
        except DataError:
            saved.lack = _CHANGED
    elif functions := read_code(call["functions"]):
        f, gradient = functions
        source = FunctionSource(
            f, gradient, dict(saved.shapes), call["start"], call["bounds"], search, estimate
        )
    else:
        saved.lack = (
            "the function that holds them did not come along: define it in a module, or install cloudpickle"
        )
    if source is not None:
        fit.source, fit.estimate = source, estimate
    return fit


def _write_sample(source: MultivariateSource) -> dict[str, Any]:
    rows = source.rows
    return {
        "model": ModelWriter(is_pickle=True, with_rows=True).model(source.model),
        "columns": [column.values for column in rows.columns],
        "weights": rows.weights and rows.weights.values,
        "nan_policy": rows.nan_policy,
        "start": source.start,
    }


def _refit(fit: Fit, node: Node, constraints: list[Constraint], method: str, threads: int) -> Fit | None:
    """The frame of a multivariate search is found again rather than saved; the numbers are those saved."""
    state = node.value
    y = np.array(state["columns"]).T
    options = {name: state[name] for name in ("weights", "nan_policy", "start")}
    try:
        again = fit_multivariate(
            read_model(node["model"]),
            y,
            data=None,
            constraints=constraints,
            method=method,
            threads=threads or None,
            **options,
        )
    except (DataError, EstimationError):
        return None
    if again.status != fit.status or not np.isclose(again.loglik, fit.loglik, rtol=1e-10, atol=1e-10):
        return None
    if fit.cov_kind != "observed":
        again.cov_kind, again.estimate = fit.cov_kind, service.StoredEstimate(again.estimate)
        again.clusters = fit.clusters
        again.estimate.errors, again.estimate.correlation = fit.estimate.errors, fit.estimate.correlation
    return again


def write_procedure(search: _core.Procedure) -> dict[str, Any]:
    """The constraints as they were traced for the fit, whatever their functions have captured since."""
    method, graph, values, is_inequality = service.describe(search)
    runs = groupby(zip(is_inequality, values, strict=True), key=lambda pair: pair[0])
    constraints = [
        {"at_least": kind, **write_graph(graph, [value for _, value in run])} for kind, run in runs
    ]
    return {"method": METHODS[method], "constraints": constraints}


def read_constraints(call: Node, shapes: Shapes) -> list[Constraint]:
    return [_read_constraint(one, shapes) for one in call["constraints"]]


def _read_constraint(node: Node, shapes: Shapes) -> Constraint:
    program = Program(node, sum(int(np.prod(shape)) for shape in shapes.values()))

    def function(**estimates: Any) -> Any:
        return program(
            [
                one
                for name, shape in shapes.items()
                for one in (estimates[name].flat if shape else [estimates[name]])
            ]
        )

    return AtLeast(function) if node["at_least"].flag() else Equal(function)
