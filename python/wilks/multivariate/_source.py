"""What a `Fit` of a multivariate model needs to know of it."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any

from .. import _core
from .._cache import cached_property
from .._model import title_of
from .._shapes import named
from .._source import Source
from .._verdicts import in_words
from ._model import MultivariateModel
from ._problem import Problem


class MultivariateSource(Source):
    problem: Problem
    model: MultivariateModel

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
        self.rounds = self.rows.rounds
        self.kinds = problem.free

    @cached_property
    def title(self) -> str:
        return title_of(self.model)

    @cached_property
    def parameter_count(self) -> int:
        return sum(kind.count(self.problem.dimension) for kind in self.problem.free.values())

    @cached_property
    def parameter_names(self) -> list[str]:
        return self.problem.entry_names()

    @cached_property
    def rows_in_memory(self) -> float:
        return inf if self.rounds else len(self.rows.columns[0].values)

    @cached_property
    def limit(self) -> str | None:
        return "MultivariateNormal" if self.estimate.limits else None

    @cached_property
    def distribution(self) -> MultivariateModel:
        return self.model.at(named(self.shapes, self.estimate.estimates), self.rows)

    def subject(self) -> _core.MultivariateSubject:
        return self.model.core.subject(self.rows.sample, self.problem.slots_at({}), self.estimate)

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
