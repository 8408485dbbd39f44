"""The fit of a multivariate model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import _core
from .._cache import cached_property
from .._columns import Array
from .._model import title_of
from .._procedure import procedure
from .._result import Fit
from .._verdicts import in_words, verified
from ..inference._replicates import Kind
from ._model import MultivariateModel
from ._parameters import Kind as ParameterKind
from ._problem import Problem, problem_of
from ._replicates import by_rows, parametric


def fit_multivariate(
    model: Any,
    y: Any,
    *,
    data: Any,
    weights: Any,
    constraints: Any,
    start: Mapping[str, Any] | None,
    method: str,
    nan_policy: str,
    threads: int | None,
) -> Fit:
    problem = problem_of(model, y, data, weights, nan_policy, threads)
    slots, search = problem.slots(start), procedure(method, constraints, problem.shapes)
    estimate = problem.model.core.fit(problem.rows.sample, slots, search)
    # A column may seem constant only because its squares are too small for doubles.
    if estimate.status == "invalid" or (
        estimate.flaw == "constant" and problem.rows.has_spread(estimate.columns)
    ):
        raise problem.data_error()
    return verified(Fit(MultivariateSource(problem, estimate, search, start), estimate))


class MultivariateSource:
    """What a `Fit` of a multivariate model needs to know of it."""

    def __init__(
        self,
        problem: Problem,
        estimate: _core.MultivariateEstimate,
        procedure: _core.Procedure,
        start: Mapping[str, Any] | None = None,
    ) -> None:
        self.start = start
        self.problem = problem
        self.procedure = procedure
        self.threads = problem.threads
        self.model, self.rows, self.shapes = problem.model, problem.rows, problem.shapes
        self.estimate = estimate
        self.omitted_rows = self.rows.omitted(estimate.rows)
        self.rounds = getattr(self.rows, "rounds", 0)

    @property
    def title(self) -> str:
        return title_of(self.model)

    @property
    def parameter_count(self) -> int:
        return sum(kind.count(self.problem.dimension) for kind in self.problem.free.values())

    @property
    def parameter_names(self) -> list[str]:
        return self.problem.entry_names()

    @property
    def kinds(self) -> Mapping[str, ParameterKind]:
        return self.problem.free

    @property
    def limit(self) -> str | None:
        return "MultivariateNormal" if self.estimate.limits else None

    @cached_property
    def distribution(self) -> MultivariateModel:
        return self.model.at(Fit(self, self.estimate).params, self.rows)

    def subject(self) -> _core.MultivariateSubject:
        return self.model.core.subject(self.rows.sample, self.problem.slots_at({}), self.estimate)

    def resampling(self, kind: Kind, clusters: Array | None = None) -> _core.resampling.Resampling:
        return by_rows(self, clusters) if kind == "rows" else parametric(self, self.distribution)

    def diagnosis(self) -> str | None:
        labels = [self.rows.columns[j].label for j in self.estimate.columns]
        has_fixed_centre = not self.shapes.keys() & {"mean", "loc"}
        return _DIAGNOSES.get(self.estimate.flaw, "").format(
            columns=in_words(labels),
            about=" as seen from the fixed centre" * has_fixed_centre,
            rows=self.estimate.rows,
            dimension=self.problem.dimension,
        )


_DIAGNOSES = {
    "few_rows": "The sample is singular: {rows} row(s) cannot determine the spread of {dimension} columns, "
    "namely {columns}. Use more rows than columns, or fix or constrain the matrix.",
    "constant": "The sample is singular: there is no spread in {columns}. Drop what is constant.",
    "collinear": "The sample is singular: {columns} are collinear{about}. Drop one of them.",
    "collapsing": "The likelihood keeps rising as the matrix becomes singular in {columns}: too few rows "
    "hold them all, or too many lie on one plane. Drop one of them, or fix a parameter.",
    "unseen": "No row has a value in {columns}. Drop what is empty.",
    "never_together": "No row has values in both {columns}, so the data do not determine their covariance. "
    "Drop one of them, or constrain it.",
    "same_rows": "The rows are all the same: there is no spread to estimate.",
    "no_trials": "Every count is 0, so the data do not determine p.",
}
