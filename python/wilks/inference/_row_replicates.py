"""Replicates of the data of a univariate model."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._blueprint import Blueprint
from .._columns import Array
from .._evaluate import evaluate
from .._model import Model, apply_formula
from .._row_source import RowSource
from .._sampling import sampler_of
from ._bins import edges_of_bins
from ._kaplan_meier import kaplan_meier
from ._replicates import CannotResampleError, cluster_places, require_local, require_observations

# Weighted rows are written out to be simulated, up to so many observations or four for each row.
MAX_WRITTEN_OUT = 10**7

# From so many counts on, it is quicker to draw how often each value comes up.
_MANY_COUNTS = 1000
_NEGLIGIBLE = 1e-20

_INTERVALS = frozenset({"left", "right", "interval"})


class Replicates(NamedTuple):
    resampling: _core.resampling.Resampling
    blueprint: Blueprint  # that they are fitted with: their responses may take forms that the data's did not
    rows: int  # of a replicate, at most


def by_rows(source: RowSource) -> Replicates:
    return _Replicator(source).by_rows()


def by_clusters(source: RowSource, keys: Array) -> Replicates:
    """`keys` has one for each row of the data, and is negative where it is missing."""
    return _Replicator(source).by_clusters(keys)


def parametric(
    source: RowSource, estimate_censoring: bool = False, may_tally: bool = True, dist: Model | None = None
) -> Replicates:
    """With `estimate_censoring`, lifetimes are censored as Kaplan and Meier's estimate from the data says.

    Without `may_tally`, each row is drawn even if all are alike. `dist` stands in for the fitted one.
    """
    return _Replicator(source).parametric(dist or source.distribution, estimate_censoring, may_tally)


class _Replicator:
    def __init__(self, source: RowSource) -> None:
        require_local(source)
        self.problem = problem = source.problem
        self.blueprint = problem.blueprint
        self.scheme = self.blueprint.structure.scheme
        self.observations = source.estimate.observations
        self.columns = list(problem.arrays)
        self.rows: Array | None = None  # the places of the columns' rows in the data, unless they are all
        if problem.omit or problem.weights >= 0:
            counts = problem.counting_rows()
            if not counts.all():
                self._take(np.flatnonzero(counts))

    def _take(self, rows: Array) -> None:
        self.columns = [column[rows] for column in self.columns]
        self.rows = rows if self.rows is None else self.rows[rows]

    @property
    def _weights(self) -> Array:
        position = self.problem.weights
        return np.ones(len(self.columns[0])) if position < 0 else self.columns[position].astype(float)

    def _stock(self) -> _core.resampling.Stock:
        problem = self.problem
        designs = tuple(covariates.design for covariates in problem.covariates.values())
        table = tuple(self.columns), problem.settings, problem.weights
        origins = self.rows if designs else None
        return _core.resampling.Stock(
            self.blueprint.estimator, *table, designs, len(problem.arrays[0]), origins
        )

    def _replicates(self, resampling: _core.resampling.Resampling) -> Replicates:
        return Replicates(resampling, self.blueprint, len(self.columns[0]))

    def _redraw(self, shares: Array) -> Replicates:
        return self._replicates(_core.resampling.Redrawing(self._stock(), shares, self.observations, ()))

    def by_clusters(self, keys: Array) -> Replicates:
        places = cluster_places(keys, len(self.problem.arrays[0]), self.rows)
        count = places.max() + 1
        return self._replicates(_core.resampling.Redrawing(self._stock(), np.ones(count), count, places))

    def by_rows(self) -> Replicates:
        require_observations(self.observations)
        return self._redraw(self._weights)

    def parametric(self, dist: Model, estimate_censoring: bool, may_tally: bool) -> Replicates:
        if self.problem.weights >= 0 and (self._weights % 1).any():
            raise CannotResampleError("weights that are not whole numbers count no observations to simulate")
        edges = self._edges() if self.scheme.form == "interval" else None
        exits: tuple[Any, Any] = (), ()
        if edges is not None:
            self._observe(kinds=_INTERVALS)
        elif self.scheme.form in ("interval", "right"):
            exits = self._exits(estimate_censoring)
        responses = 2 if self.scheme.form in ("interval", "right") else 1
        are_alike = not self.problem.covariates and len(self.columns) == responses + (
            self.problem.weights >= 0
        )
        if may_tally and are_alike and not len(exits[0]) and (cells := self._cells(dist, edges)):
            *self.columns, shares = cells
            self.columns += [shares] * (self.problem.weights >= 0)
            return self._redraw(shares)

        self._write_out()
        values = {name: self._by_row(slot) for name, slot in dist.slots.items()}
        sampler = sampler_of(dist.law, values, self.columns[0].shape, self._window(), is_reused=True)
        coarsening = _core.resampling.Coarsening(() if edges is None else edges.tolist(), *exits)
        return self._replicates(_core.resampling.Simulation(self._stock(), *sampler, coarsening))

    def _observe(self, **changes: Any) -> None:
        self.scheme = self.scheme._replace(**changes)
        if self.scheme != self.blueprint.structure.scheme:
            self.blueprint = self.blueprint.observing(self.scheme)

    def _window(self) -> list[Any]:
        known: dict[str, Any] = {"column": self.columns, "setting": self.problem.settings}
        return [None if end is None else known[end.op][end.position] for end in self.scheme.window]

    def _by_row(self, slot: Any) -> Any:
        """A slot of the fitted distribution, which has a value for each complete row."""
        if np.ndim(slot) == 0 or self.rows is None:
            return slot
        complete = self.problem.complete_rows()
        return np.asarray(slot)[self.rows if complete is None else np.cumsum(complete)[self.rows] - 1]

    def _write_out(self) -> None:
        """A row for each observation."""
        count = len(self.columns[0])
        if self.observations > max(MAX_WRITTEN_OUT, 4 * count):
            raise CannotResampleError(
                f"the weights stand for {self.observations:,.0f} observations, and at most "
                f"{MAX_WRITTEN_OUT:,} can be simulated one by one"
            )
        if self.observations > count:
            self._take(np.repeat(np.arange(count), self._weights.astype(np.int64)))

    def _edges(self) -> Array | None:
        """Those of the bins, from -inf to inf, if every interval is one. Empty rows may tell of more."""
        law, has_exact = self.blueprint.law, "exact" in self.scheme.kinds
        if law.periodic or (has_exact and not law.discrete):
            return None
        lower, upper = self.problem.arrays[:2]
        if has_exact:  # a count is a bin of its own
            lower = np.where(lower == upper, lower - 1.0, lower)
        return edges_of_bins(lower, upper)

    def _cells(self, dist: Model, edges: Array | None) -> list[Array] | None:
        """The responses that can occur and their probabilities, if they are few and the same for all rows."""
        lower, upper = self._window()
        low, high = -inf if lower is None else lower, inf if upper is None else upper
        if edges is not None:
            first, last = np.maximum(edges[:-1], low), np.minimum(edges[1:], high)
            logs = evaluate(
                apply_formula, (_between, dist.law), *dist.slots.values(), first, last, pure=dist.law.pure
            )
            logs = np.where((first < last) & (logs == logs), logs, -inf)
            return [edges[:-1], edges[1:], np.exp(logs - logs.max())]
        if not dist.law.discrete or self.observations < _MANY_COUNTS:
            return None
        first, last = dist.ppf(_NEGLIGIBLE), dist.isf(_NEGLIGIBLE)
        if not last - first < min(self.observations / 4, MAX_WRITTEN_OUT):
            return None
        values = np.arange(first, last + 1)
        shares = np.where((values > low) & (values <= high), dist.pmf(values), 0)
        return [values, shares] if shares.sum() > 1e-4 else None

    def _exits(self, may_estimate: bool) -> tuple[list[float], list[float]]:
        """The times of censoring, and the share that Kaplan and Meier estimate to stay beyond each."""
        if not self.scheme.kinds <= {"exact", "right"}:
            raise CannotResampleError(
                "the intervals are not the bins of one histogram, and do not tell how another value would "
                "have been censored; Censored.below and Censored.above do"
            )
        if not may_estimate:
            raise CannotResampleError(
                "the data do not tell when a row that was observed would have been censored; "
                "Censored.above(y, limit) does"
            )
        if any(end is not None for end in self.scheme.window):
            raise CannotResampleError(
                "the times of censoring are unknown for the observed rows, and under truncation they cannot "
                "be estimated apart from the times of entry; Censored.above(y, limit) gives them"
            )
        if self.scheme.form == "interval":
            self.columns[1] = self.columns[0] == self.columns[1]
            self._observe(form="right", kinds=frozenset({"exact", "right"}))
        ends, is_exit = self.columns[0].astype(float), self.columns[1] == 0
        # At a tie, the row that was observed has gone first.
        ends[~is_exit] = np.nextafter(ends[~is_exit], -inf)
        times, staying, _ = kaplan_meier(ends, is_exit, self._weights)
        return [*times.tolist(), inf], [*staying.tolist(), 0]


def _between(law: Any, p: Any, lower: Any, upper: Any) -> Any:
    return law.log_between(lower, upper, p)
