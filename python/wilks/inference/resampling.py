"""The bootstrap."""

from __future__ import annotations

from functools import cached_property
from math import inf, pi, prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _core
from .._columns import Array
from .._progress import Progress, reporting
from .._row_source import RowSource
from ._clusters import read_clusters
from ._quantile_intervals import accelerations, corrected_shares, percentiles
from ._replicates import (
    STATUSES,
    CannotResampleError,
    Kind,
    failures_in_words,
    has_failed,
    replication,
    require_local,
    resampling_of,
    warn_of_failures,
)
from ._row_replicates import by_clusters
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

Method: TypeAlias = Literal["auto", "bca", "percentile", "basic"]
Alternative: TypeAlias = Literal["two-sided", "less", "greater"]

MAX_VALUES = 1 << 28  # replicates times estimates

_MOST_ROWS_SHOWN = 40


class Bootstrap:
    """The estimates of a model on replicates of its data. `Fit.bootstrap` makes it.

    Attributes
    ----------
    fit : Fit
        The fit to the data themselves.
    kind : {"parametric", "rows", "clusters"}
        How the replicates were made.
    statuses : ndarray of str
        The verdict on each replicate.
    values : ndarray
        `replicates` as one matrix, with a row for each replicate and the columns in the order of `cov`.
    """

    def __init__(self, fit: Fit, kind: str, values: Array, scores: Array, statuses: Array) -> None:
        self.fit = fit
        self.kind = kind
        self.values = values
        self.statuses = statuses
        self._scores = scores

    @property
    def n(self) -> int:
        """The number of replicates."""
        return len(self.statuses)

    @property
    def failed(self) -> int:
        """How many replicates have no verified maximum."""
        return int(has_failed(self.statuses).sum())

    @cached_property
    def _places(self) -> dict[str, Any]:
        """The columns of each estimate, in its shape."""
        places, first = {}, 0
        for name, shape in self.fit.source.shapes.items():
            places[name] = np.arange(first, first := first + prod(shape)).reshape(shape)
        return places

    @property
    def replicates(self) -> dict[str, Array]:
        """For each estimate, its values along a first axis of length `n`; NaN where a replicate has none.

        A regression that lacks a level keeps the coefficients that it still determines, and one that
        separates the data has -inf or inf for those that run away.
        """
        return {name: self.values[:, place] for name, place in self._places.items()}

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        """Which values count, their means, and their deviations, with 0 for the others."""
        counts = np.where(
            has_failed(self.statuses)[:, None], np.isfinite(self.values), ~np.isnan(self.values)
        )
        with np.errstate(all="ignore"):
            mean = np.where(counts, self.values, 0).sum(axis=0) / counts.sum(axis=0)
            return counts, mean, np.where(counts, self.values - mean, 0)

    @cached_property
    def _errors(self) -> Array:
        counts, _, deviations = self._moments
        with np.errstate(all="ignore"):
            unit = np.maximum(np.abs(deviations).max(axis=0), 1e-300)  # squares must not overflow
            errors = unit * np.sqrt(((deviations / unit) ** 2).sum(axis=0) / (counts.sum(axis=0) - 1))
        errors[(counts & np.isinf(self.values)).any(axis=0)] = inf
        return np.where(counts.sum(axis=0) > 1, errors, np.nan)

    @property
    def se(self) -> dict[str, Any]:
        """The standard deviations of the replicates; infinite if one is at a limit such as ``df = inf``."""
        return self.fit._named(self._errors)

    @property
    def bias(self) -> dict[str, Any]:
        """The means of the replicates less the estimates."""
        with np.errstate(invalid="ignore"):
            return self.fit._named(self._moments[1] - self.fit.estimate.estimates)

    @property
    def cov(self) -> Array:
        """The covariance of the replicates, in the order of `Fit.params`."""
        counts, _, deviations = self._moments
        pairs = self.n if counts.all() else counts.T.astype(float) @ counts
        with np.errstate(all="ignore"):
            return np.where(pairs > 1, deviations.T @ deviations / (pairs - 1), np.nan)

    def confint(
        self,
        name: str | None = None,
        level: float = 0.95,
        method: Method = "auto",
        *,
        alternative: Alternative = "two-sided",
    ) -> Any:
        """Confidence intervals from the replicates.

        Parameters
        ----------
        name : str, optional
            One estimate. By default, all.
        level : float
            The confidence, between 0 and 1.
        method : {"auto", "bca", "percentile", "basic"}
            By default BCa, which corrects the percentiles for bias and skewness. An estimate without a
            standard error gets the plain percentiles or, if it is an end of the support, the basic interval,
            which mirrors them in the estimate.
        alternative : {"two-sided", "less", "greater"}
            ``"less"`` gives an upper bound alone, and ``"greater"`` a lower one.

        Returns
        -------
        tuple or dict
            ``(low, high)``, or a mapping from the names to them.
        """
        if name is not None and name not in self._places:
            raise ValueError(f"there is no estimate {name!r}; there are {list(self._places)!r:.300}")
        estimate = self.fit.estimate
        wanted = slice(None) if name is None else self._places[name].ravel()
        quantities = self.values[:, wanted], estimate.estimates[wanted], estimate.errors[wanted]
        low, high = self.ends(*quantities, level, method, alternative)
        if name is None:
            lows, highs = self.fit._named(low), self.fit._named(high)
            return {key: (lows[key], highs[key]) for key in lows}
        shape = self._places[name].shape
        return (low.reshape(shape), high.reshape(shape)) if shape else (float(low[0]), float(high[0]))

    def ends(
        self,
        values: Array,
        estimates: Array,
        errors: Array,
        level: float,
        method: Method = "auto",
        alternative: Alternative = "two-sided",
    ) -> tuple[Array, Array]:
        """The lower and upper ends of `confint`, for any quantities.

        `values` has a row for each replicate and a column for each quantity, of which `estimates` and
        `errors` are the fit's own values and standard errors.
        """
        for label, choice, kind in (("method", method, Method), ("alternative", alternative, Alternative)):
            if choice not in get_args(kind):
                raise ValueError(f"{label} must be one of {get_args(kind)}, not {choice!r:.60}")
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}")
        is_corrected, is_mirrored = np.array(method == "bca"), np.array(method == "basic")
        if method == "auto":
            is_corrected = ~np.isnan(errors)
            is_mirrored = ~is_corrected & _may_end_on_data(self.fit) & np.isfinite(estimates)
        acceleration = accelerations(values, self._scores) if is_corrected.any() else np.zeros(len(estimates))

        def end(share: float) -> Array:
            shares = np.where(is_corrected, corrected_shares(values, estimates, acceleration, share), share)
            found = percentiles(values, np.where(is_mirrored, 1 - share, shares))
            with np.errstate(invalid="ignore"):
                return np.where(is_mirrored, estimates + (estimates - found), found)

        tail = (1 - level) / (1 + (alternative == "two-sided"))
        far = np.full(len(estimates), inf)
        return -far if alternative == "less" else end(tail), far if alternative == "greater" else end(
            1 - tail
        )

    def __repr__(self) -> str:
        fit, places = self.fit, self._places
        names = [name + str(list(index) or "") for name in places for index in np.ndindex(places[name].shape)]
        shown = slice(_MOST_ROWS_SHOWN)
        estimates = fit.estimate.estimates[shown]
        with np.errstate(invalid="ignore"):
            bias = self._moments[1][shown] - estimates
        ends = self.ends(self.values[:, shown], estimates, fit.estimate.errors[shown], 0.95)
        width = max(map(len, names[shown]), default=0)
        rows = zip(names, np.transpose([estimates, bias, self._errors[shown], *ends]), strict=False)
        lines = [
            f"Bootstrap of {fit.source.title}: {self.n:,} replicates, {self.kind}",
            " " * width
            + "".join(f"{head:>13}" for head in ("estimate", "bias", "std. error", "2.5%", "97.5%")),
            *(name.ljust(width) + "".join(f"{value:13.6g}" for value in row) for name, row in rows),
            f"and {len(names) - len(estimates)} more" * (len(names) > len(estimates)),
            failures_in_words(self.statuses),
        ]
        return "\n".join(filter(None, lines))


def _may_end_on_data(fit: Fit) -> bool:
    source = fit.source
    if not isinstance(source, RowSource):
        return False
    blueprint = source.problem.blueprint
    has_choices = any(param.choices is not None for param in blueprint.free.values())
    return fit.status == "converged" and blueprint.law.has_moving_end and not has_choices


def bootstrap(
    fit: Fit,
    n: int = 2000,
    *,
    rng: Any = None,
    kind: Kind | None = None,
    cluster: Any = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Bootstrap:
    """Fit the model, with its constraints and priors, to `n` replicates of the data.

    Parameters
    ----------
    n : int
        The number of replicates.
    rng : int or numpy.random.Generator, optional
        With one seed, the result is the same on any number of threads.
    kind : {"parametric", "rows"}, optional
        ``"parametric"`` keeps the covariates, windows and limits of the rows, and draws their responses from
        the fit. ``"rows"`` draws observations with replacement, and holds even if the family is wrong. The
        default is parametric, unless the data do not tell how to simulate them, as with `Censored.right`, or
        the fit has a sandwich covariance.
    cluster : array-like or str, optional
        A label for each row, or the name of their column, to draw whole clusters instead of rows. By
        default, those of `with_cov`.
    threads : int, optional
        At most this many; by default, as for the fit.
    progress : bool or callable, optional
        As for `wilks.fit`, counting replicates.

    Returns
    -------
    Bootstrap

    Raises
    ------
    ValueError
        If there are no such replicates for this fit, with the reason.

    Warns
    -----
    RuntimeWarning
        If some replicates have no estimate.
    """
    if kind not in (None, *get_args(Kind)):
        raise ValueError(f"kind must be 'parametric' or 'rows', not {kind!r:.60}")
    if kind == "parametric" and cluster is not None:
        raise ValueError("cluster= goes with the kind 'rows': the fitted model has no dependence to simulate")
    plan = replication(fit, n, rng, threads)
    if n * len(fit.estimate.estimates) > MAX_VALUES:
        raise ValueError(f"a bootstrap holds at most {MAX_VALUES:,} values, replicates times estimates")
    try:
        require_local(fit.source)
        subject_of(fit, "the bootstrap")
        used, resampling = _choose(fit, kind, cluster)
    except CannotResampleError as reason:
        raise ValueError(
            f"there is no {f'{kind} ' * (kind == 'parametric')}bootstrap of this fit: {reason}"
        ) from None
    with reporting(progress, "replicates"):
        values, scores, codes = _core.resampling.bootstrap(
            resampling, fit.estimate, fit.source.procedure, plan
        )
    statuses = STATUSES[codes]
    warn_of_failures(statuses, "what they leave open is missing from the errors and intervals")
    return Bootstrap(fit, used, _on_one_branch(fit, values.T), scores.T, statuses)


def _choose(fit: Fit, kind: Kind | None, cluster: Any) -> tuple[str, _core.resampling.Resampling]:
    keys = (
        fit.clusters if cluster is None else read_clusters(cluster, getattr(fit.source, "problem", None))[1]
    )
    if keys is not None and kind != "parametric":
        if not isinstance(fit.source, RowSource):
            raise CannotResampleError("whole clusters can be drawn only for a univariate model")
        return "clusters", by_clusters(fit.source, keys).resampling
    if kind is None and fit.cov_kind != "sandwich":
        try:
            return "parametric", resampling_of(fit, "parametric")
        except CannotResampleError:
            pass
    return kind or "rows", resampling_of(fit, kind or "rows")


def _on_one_branch(fit: Fit, values: Array) -> Array:
    """Directions are reported in (-pi, pi], which would tear apart replicates on both sides of pi."""
    if isinstance(fit.source, RowSource) and fit.source.problem.model.law.periodic:
        for k, name in enumerate(fit.source.shapes):
            if name.rpartition(".")[2] == "mu":
                values[:, k] -= 2 * pi * np.round((values[:, k] - fit.estimate.estimates[k]) / (2 * pi))
    return values
