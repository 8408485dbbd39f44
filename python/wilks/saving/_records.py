"""The record of a fit: all of a dict, and the part of a pickle that needs no data."""

from __future__ import annotations

from math import prod
from typing import Any, NoReturn, get_args

import numpy as np

from .._columns import Array
from .._core.service import StoredEstimate
from .._result import Fit
from .._row_source import RowSource
from .._shapes import layout_of
from .._verdicts import MAXIMA, STATUSES, explain
from ..inference.covariance import Kind
from ..multivariate._source import MultivariateSource
from ._laws import write_law
from ._models import ModelWriter
from ._plain import VERSION, Node
from ._rows import model_of
from ._source import SavedMultivariateSource, SavedRowSource, SavedSource

FORMAT = "wilks.fit"
KEYS = """format version kind title status remark edges is_interior limit estimates cov_kind correlation
    loglik nobs omitted_rows parameter_count active_constraints multipliers iterations history model
    limit_law values""".split()  # noqa: SIM905
MAX_CORRELATED = 3000  # estimates; their correlations are 4.5 million numbers

_STATUSES = STATUSES[:5]  # of a single fit
_SOURCES = {"function": SavedSource, "multivariate": SavedMultivariateSource, "univariate": SavedRowSource}


class _Uncorrelated(StoredEstimate):
    @property
    def correlation(self) -> NoReturn:  # type: ignore[override]
        raise ValueError(
            f"the covariance needs the data: it is saved only for up to {MAX_CORRELATED:,} estimates"
        )


def write_record(fit: Fit, is_pickle: bool, with_rows: bool = False) -> dict[str, Any]:
    source, estimate = fit.source, fit.estimate
    is_maximum, count = fit.status in MAXIMA, len(estimate.estimates)
    has_correlation = count <= MAX_CORRELATED or (with_rows and not isinstance(source, MultivariateSource))
    correlation = (
        estimate.correlation if has_correlation and not isinstance(estimate, _Uncorrelated) else None
    )
    names = source.parameter_names if estimate.culprits else []
    return {
        "format": FORMAT,
        "version": VERSION,
        "title": source.title,
        "status": fit.status,
        "remark": estimate.remark if is_maximum else explain(fit),
        "edges": [names[index] for index, _ in estimate.culprits],
        "is_interior": not StoredEstimate(estimate).held,
        "limit": source.limit,
        "estimates": _write_estimates(fit),
        "cov_kind": fit.cov_kind,
        "correlation": None if correlation is None else _upper(correlation, count),
        "loglik": estimate.loglik,
        "nobs": estimate.observations,
        "omitted_rows": source.omitted_rows,
        "parameter_count": source.parameter_count,
        "active_constraints": estimate.active_constraints,
        "multipliers": estimate.multipliers.copy(),
        "iterations": estimate.iterations,
        "history": np.array(estimate.history if is_pickle or len(estimate.history) <= 10**6 else [], float),
        **_write_model(fit, is_pickle, with_rows),
    }


def _write_estimates(fit: Fit) -> list[dict[str, Any]]:
    shapes, values, errors = fit.source.shapes, fit.estimate.estimates.copy(), fit.estimate.errors.copy()
    firsts, _ = layout_of(shapes)
    parts = {name: slice(first, first + prod(shapes[name])) for name, first in firsts.items()}
    return [
        {"name": name, "shape": shapes[name], "value": values[part], "se": errors[part]}
        for name, part in parts.items()
    ]


def _upper(correlation: Array, count: int) -> Array:
    """A search without a maximum may have left none."""
    matrix = correlation if correlation.shape == (count, count) else np.full((count, count), np.nan)
    return np.asarray(matrix[np.tri(count, dtype=bool).T])


def _write_model(fit: Fit, is_pickle: bool, with_rows: bool) -> dict[str, Any]:
    source = fit.source
    if isinstance(source, MultivariateSource | SavedMultivariateSource) and fit.status in MAXIMA:
        return {"kind": "multivariate", "model": ModelWriter(is_pickle, False).model(source.distribution)}
    if isinstance(source, RowSource):
        problem, parameters = source.problem, fit.estimate.parameters
        blueprint = problem.blueprint.limit_at(fit.estimate.limits)
        model, law, covariates = (
            model_of(problem) if with_rows else problem.model,
            blueprint.law,
            problem.covariates,
        )
        is_complete = len(parameters) == len(problem.spelt_out(blueprint.free))
        values = problem.by_parameter(blueprint.free, parameters) if is_complete else {}
    elif isinstance(source, SavedRowSource):
        model, law, covariates, values = source.model, source.law, dict(source.covariates), source.values
    else:
        return {"kind": "function"}
    return {
        "kind": "univariate",
        "model": ModelWriter(is_pickle, with_rows, covariates).model(model),
        "limit_law": None if source.limit is None else write_law(law, is_pickle),
        "values": {name: value for name, value in values.items() if name not in covariates},
    }


def read_record(node: Node, lack: str) -> Fit:
    """`lack` says why there are no data."""
    parts = node["estimates"].items()
    shapes = {
        one["name"].text(): tuple(extent.whole(0, 10**8) for extent in one["shape"].items(0, 32))
        for one in parts
    }
    if len(shapes) < len(parts):
        node["estimates"].fail("a list of estimates of different names")
    estimate = _read_estimate(node, parts, list(map(prod, shapes.values())), len(node["edges"].items()))
    source = _SOURCES[node["kind"].one_of(_SOURCES)](shapes, node, lack)
    fit = Fit(source, estimate)
    fit.cov_kind = node["cov_kind"].one_of(get_args(Kind))
    return fit


def _read_estimate(node: Node, parts: list[Node], sizes: list[int], edges: int) -> StoredEstimate:
    status = node["status"].one_of(_STATUSES if node.is_pickle else MAXIMA)
    saved, count = node["correlation"], sum(sizes)
    kind = _Uncorrelated if saved.is_null else StoredEstimate
    estimate = kind(_STATUSES.index(status), [(edge, 0) for edge in range(edges)])
    estimate.estimates, estimate.errors = (
        np.concatenate([[], *(one[key].numbers(size) for one, size in zip(parts, sizes, strict=True))])
        for key in ("value", "se")
    )
    if not saved.is_null:
        entries = saved.numbers(count * (count + 1) // 2)
        correlation, upper = np.empty((count, count)), np.tri(count, dtype=bool).T
        correlation[upper] = correlation.T[upper] = entries
        estimate.correlation = correlation
        if not node.is_pickle and (np.abs(entries) > 1.001).any():
            saved.fail("correlations between -1 and 1")
    estimate.remark, estimate.iterations = node["remark"].text(), node["iterations"].whole()
    estimate.loglik, estimate.observations = node["loglik"].number(), node["nobs"].number()
    estimate.active_constraints = node["active_constraints"].whole()
    estimate.held = [] if node["is_interior"].flag() else [0]  # which ones matters only with the data
    estimate.multipliers = node["multipliers"].numbers()
    estimate.history = history = node["history"].numbers().tolist()
    if not node.is_pickle:
        if len(history) % (count + 1):
            node["history"].fail(f"rows of {count + 1} numbers")
        if estimate.observations <= 0:
            node["nobs"].fail("above 0")
        if (estimate.errors < 0).any():
            node["estimates"].fail("estimates whose errors are not negative")
    return estimate
