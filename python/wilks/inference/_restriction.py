"""The model under a null hypothesis: its maximum, and whether a chi-square theory holds there."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import isfinite, isinf
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._cache import cached_property
from .._columns import Array
from .._core import hypotheses as core
from .._errors import EstimationError
from .._verdicts import MAXIMA, explain, in_words
from ..multivariate._source import MultivariateSource
from ._null import Null
from ._outcome import needs_bootstrap
from ._sharp_ends import pins_sharp_end
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

SETTLED = *MAXIMA, "unidentified"  # a ridge has a highest value as well as a peak does

MEANINGLESS = "the null leaves a parameter without meaning"
SEVERAL_EDGES = "several parameters lie on a boundary under the null"
SHARP_END = "the null bears on an end of the support, at which the density falls too steeply"


class Restriction(ABC):
    """The fit's own model, under further constraints."""

    prior = 0.0  # the part of the log-prior that the model under the null lacks

    def __init__(self, null: Null) -> None:
        self.null, self.fit, self.space = null, null.fit, null.space
        self.df, self.edges = null.rank, null.edges
        self.settled = set(null.forced)  # the estimates that are on an edge because of the null
        self.obstacle: str | None = None  # to the chi-square, as far as that is known without a search
        if irregular := self.space.irregular and sorted(null.involved & self.space.irregular):
            names = in_words([self.space.label(k) for k in irregular])
            self.obstacle = f"{names} sets an end of the support, or takes only some values"
        self.prepare()
        if not self.obstacle and pins_sharp_end(null):
            self.obstacle = SHARP_END
        if self.edges > 1:
            self.obstacle = self.obstacle or SEVERAL_EDGES

    def prepare(self) -> None:
        for index in (k for k, value in self.null.stated.items() if isinf(value)):
            self.refuse_limit(index)

    def refuse_limit(self, index: int) -> None:
        value = self.null.stated[index]
        raise ValueError(f"{self.fit.source.title} has no limit at {self.space.label(index)} = {value}")

    @property
    def may_lose_parameters(self) -> bool:
        """Whether only a search can tell that all of them still mean something under the null."""
        return True

    @property
    def is_singular(self) -> bool:
        """Whether the estimates have no finite, normal distance from the null."""
        return any(map(isinf, self.null.stated.values()))

    @cached_property
    def subject(self) -> _core.Subject:
        """Of the whole model."""
        self.fit.source.require_data("making sure that this null has a chi-square distribution")
        return subject_of(self.fit, "a test")

    @abstractmethod
    def search(self) -> Fit | None:
        """None if the data are impossible."""

    @cached_property
    def best(self) -> Fit | None:
        """The maximum under the null, or a ridge that is as high."""
        best = self.search()
        if best and not (best.status in SETTLED and isfinite(best.estimate.value)):
            raise EstimationError(f"The fit under the null: {best.status}. {explain(best)}", best)
        return best

    def require_chi_square(self, best: Fit | None) -> None:
        if obstacle := self.obstacle_at(best):
            raise needs_bootstrap(obstacle, is_function=not (self.space.blueprint or self.space.kinds))

    def obstacle_at(self, best: Fit | None) -> str | None:
        """With those that a maximum shows: that under the null, or failing it the fit's own."""
        if self.obstacle or best is None:
            return self.obstacle
        if best.status == "converged" and not self.edges:
            return None
        estimates = self.whole_estimates(best)
        if best.status == "unidentified" or set(np.flatnonzero(np.isnan(estimates)).tolist()) - self.settled:
            return MEANINGLESS
        if (
            self.may_lose_parameters
            and best.status == "boundary"
            and core.holds_idle_parameter(best.source.subject(), best.estimate)
        ):
            return MEANINGLESS
        if self.space.has_cells:
            return None
        on_edge = self.space.on_edge(estimates)
        if self.edges:
            others = set(np.flatnonzero(on_edge).tolist()) - self.settled
            return SEVERAL_EDGES if others or self._binding(best, inequalities_only=True) else None
        return SEVERAL_EDGES if any(on_edge[row != 0].all() for row in self.null.gradients) else None

    def whole_estimates(self, best: Fit) -> Array:
        """Its estimates, with the values that the null has fixed."""
        estimates = self.null.point.copy()
        for name, value in best.params.items():
            estimates[self.space.places(name)] = value
        return estimates

    def _binding(self, best: Fit, inequalities_only: bool = False) -> list[int]:
        """The fit's own constraints that hold it back under the null."""
        kinds = core.describe(self.null.own)[1] if self.null.own else []
        return [
            j
            for j, is_inequality in enumerate(kinds)
            if (
                best.estimate.multipliers[j] != 0 and j not in self.null.forced_constraints
                if is_inequality
                else not inequalities_only
            )
        ]

    def whole_point(self, best: Fit) -> tuple[Array, list[int]]:
        """Its parameters in the whole model, and those that are held there."""
        return best.estimate.parameters, [] if self.edges else core.held(best.estimate)

    def score(self, best: Fit, information: int) -> tuple[float, int]:
        own, kept = self.null.own, np.empty((0, self.space.size))
        if own:
            kept = core.linearise(own, best.estimate.estimates)[1][self._binding(best)]
        inward = self.null.inward if self.edges else np.empty(0)
        return core.score(self.subject, *self.whole_point(best), kept, inward, information)


class ArrayRestriction(Restriction):
    """A multivariate model. Whole parameters are fixed in their slots, which keeps the closed forms."""

    may_lose_parameters = False

    def prepare(self) -> None:
        for index, value in self.null.stated.items():
            if isinf(value) and self.space.name_of(index) != "df":
                self.refuse_limit(index)
        if self.space.has_cells:
            self.df, self.edges = self.df - self.edges, 0

    def search(self) -> Fit | None:
        null, source = self.null, self.fit.source
        assert isinstance(source, MultivariateSource)
        if self.space.has_cells and any(
            self.fit.estimate.estimates[k] > 0 for k, end in null.forced.items() if end == 0
        ):
            return None
        self.subject  # noqa: B018  (checks the data)
        problem, procedure, starts = source.problem, _core.Procedure(0, None), list[dict[str, Array]]([{}])
        if null.own or null.formulas or not null.is_whole:
            procedure = null.procedure()
            if not self.fit.estimate.limits:
                starts.insert(0, {name: np.asarray(value) for name, value in self.fit.params.items()})
        else:
            problem = problem.fixing(null.arrays)
        for start in starts:
            estimate = problem.model.core.fit(problem.rows.sample, problem.slots_at(start), procedure)
            if estimate.status in SETTLED:
                break
        return type(self.fit)(MultivariateSource(problem, estimate, procedure), estimate)

    def whole_point(self, best: Fit) -> tuple[Array, list[int]]:
        source = self.fit.source
        assert isinstance(source, MultivariateSource)
        values = {name: np.asarray(value) for name, value in (self.null.arrays | best.params).items()}
        parameters = source.subject().locate(source.problem.slots_at(values))
        if self.space.has_cells:
            return parameters, np.flatnonzero(parameters == 0).tolist()
        is_held = "df" in self.space.shapes and not self.edges and self.space.on_edge(parameters[0])[0]
        return parameters, [0] if is_held else []
