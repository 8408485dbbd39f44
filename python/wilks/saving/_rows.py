"""The data of a univariate fit in a pickle: the arguments of the call, cut down to what the fit read."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np

from .. import _core
from .._blueprint import Blueprint
from .._censored import Censored
from .._columns import Array, Column
from .._core.service import StoredEstimate
from .._fillings import Predicted, Regressed
from .._model import Model
from .._problem import Problem
from .._row_source import RowSource
from .._schemes import Known
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._matrix import Matrix, Sparse
from ._source import SavedRowSource


def write_rows(source: RowSource, estimate: _core.Estimate) -> dict[str, Any]:
    problem, scheme = source.problem, source.problem.blueprint.structure.scheme

    def given(known: Known | None) -> Any:
        return known and (problem.arrays if known.op == "column" else problem.settings)[known.position]

    named: list[tuple[Any, Known | None]] = []
    designs = {}
    for name, filling in problem.blueprint.fillings.items():
        slot = problem.model.slots[name]
        if isinstance(filling, Predicted):
            named += zip(slot.columns, filling.columns, strict=True)
        elif isinstance(filling, Regressed):
            named += [(slot.offset, filling.offset), (slot.exposure, filling.exposure)]
            marks = [tuple(problem.columns[mark.position]) for mark in filling.marks]
            designs[name] = {"marks": marks, **_write_matrix(problem.covariates[name].matrix)}
        elif isinstance(filling, Known):
            named.append((slot, filling))
    return {
        "y": problem.arrays[0],
        "censoring": None if scheme.form == "exact" else (scheme.form, given(scheme.second)),
        "truncation": tuple(map(given, scheme.window)),
        "weights": None if problem.weights < 0 else problem.arrays[problem.weights],
        "nan_policy": "omit" if problem.omit else "raise",
        "columns": {name: given(known) for name, known in named if isinstance(name, str)},
        "designs": designs,
        "limit": _identity(problem.blueprint.limit_at(estimate.limits)),
    }


def model_of(problem: Problem) -> Model:
    """With the offsets that the fit read, which for a group of `fit_many` are a part of those given."""
    model = copy(problem.model)
    model.slots = dict(model.slots)
    for name, filling in problem.blueprint.regressed.items():
        model.slots[name] = linear = copy(model.slots[name])
        for role in ("offset", "exposure"):
            known = getattr(filling, role)
            if known and known.op == "column" and not isinstance(getattr(linear, role), str):
                setattr(linear, role, problem.arrays[known.position])
        if getattr(linear.matrix, "shape", ())[:1] not in ((), problem.arrays[0].shape):
            linear.matrix = np.empty((0, 0))
    return model


def _write_matrix(matrix: Matrix) -> dict[str, Any]:
    return {
        "names": matrix.names,
        "panels": matrix.panels,
        "dense_places": matrix.dense_places,
        "sparse": matrix.sparse and tuple(matrix.sparse),
        "sparse_places": matrix.sparse_places,
    }


def _identity(blueprint: Blueprint) -> tuple[str, list[tuple[str, str]]]:
    """A limit by what becomes of each parameter, which outlasts its place in a list."""
    sources = blueprint.sources.items()
    return blueprint.law.name, sorted(
        (name, to if isinstance(to, str) else str(float(to))) for name, to in sources
    )


def _path_to(identity: Any, blueprint: Blueprint) -> list[int] | None:
    if _identity(blueprint) == identity:
        return []
    for k, limit in enumerate(blueprint.limits):
        if (rest := _path_to(identity, limit)) is not None:
            return [k, *rest]
    return None


def censored(form: str, first: Any, second: Any) -> Any:
    return (Censored if form == "interval" else getattr(Censored, form))(first, second)


class _SavedProblem(Problem):
    def __init__(self, saved: SavedRowSource, rows: dict[str, Any]) -> None:
        self._saved, self._rows = saved, rows
        y = rows["y"]
        if rows["censoring"]:
            form, second = rows["censoring"]
            y = censored(form, y, second)
        data = rows["columns"] or None
        super().__init__(saved.model, y, data, rows["weights"], rows["truncation"], rows["nan_policy"])

    def _covariates_of(self, name: str, slot: Linear, data: Any) -> Covariates:
        covariates: Any = self._saved.covariates[name]
        state = self._rows["designs"][name]
        covariates.saved_marks = [Column(*mark) for mark in state["marks"]]
        dense = state["panels"], state["dense_places"]
        sparse = state["sparse"] and Sparse(*state["sparse"]), state["sparse_places"]
        covariates.matrix = Matrix(len(self._rows["y"]), state["names"], *dense, *sparse)
        return self._saved.covariates[name]


def read_rows(
    saved: SavedRowSource,
    rows: dict[str, Any],
    estimate: StoredEstimate,
    procedure: _core.Procedure,
    threads: int,
) -> RowSource | None:
    """Completes the estimate. None if this release's model does not have its limit."""
    problem = _SavedProblem(saved, rows)
    problem.designs(threads)
    if (path := _path_to(rows["limit"], problem.blueprint)) is None:
        return None
    estimate.limits = path
    if problem.covariates and len(estimate.parameters):
        parts = problem.by_parameter(problem.blueprint.limit_at(path).free, estimate.parameters)
        for name, covariates in problem.covariates.items():
            parts[name] = _coordinates(covariates.design, parts[name], saved.values[name])
        estimate.parameters = np.hstack(list(parts.values()))
    return RowSource(problem, estimate, procedure, threads)


def _coordinates(design: _core.Design, before: Array, coefficients: Array) -> Array:
    """Another release or processor may whiten the design otherwise. If not, the bits stay the same."""
    is_same = np.array_equal(design.coefficients(before), coefficients, equal_nan=True)
    return before if is_same else design.coordinates(coefficients)
