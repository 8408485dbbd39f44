"""The bootstrap."""

from __future__ import annotations

from functools import partial
from inspect import signature
from itertools import accumulate, pairwise
from math import inf, prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _core
from .._cache import cached_property
from .._columns import Array
from .._function_source import FunctionSource
from .._pickled import Pickled
from .._progress import Progress, reporting
from .._row_source import RowSource
from .._shapes import entry_names, named
from ..multivariate._source import MultivariateSource
from . import _array_replicates, _row_replicates
from ._angles import angles_of
from ._clusters import read_clusters
from ._quantile_intervals import accelerations, corrected_shares, percentiles
from ._quantities import positions_of
from ._replicates import (
    CannotResampleError,
    Kind,
    Replicated,
    failures_in_words,
    has_failed,
    replication,
    require_local,
    reweighting,
    statuses_of,
    warn_of_failures,
)
from ._subject import subject_of
from .intervals import Alternative, Ends, Interval, Target, by_name, intervals_by, parameter_target

if TYPE_CHECKING:
    from .._result import Fit

Method: TypeAlias = Literal["auto", "bca", "percentile", "basic"]

MAX_VALUES = 1 << 28  # replicates times estimates

_MOST_ROWS_SHOWN = 40


class Bootstrap(Replicated, Pickled):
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
        return named(self.fit.source.shapes, self._errors)

    @property
    def bias(self) -> dict[str, Any]:
        """The means of the replicates less the estimates."""
        with np.errstate(invalid="ignore"):
            return named(self.fit.source.shapes, self._moments[1] - self.fit.estimate.estimates)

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
        Interval, or dict of them
            The tuple ``(low, high)``.
        """
        if method not in get_args(Method):
            raise ValueError(f"method must be one of {get_args(Method)}, not {method!r:.60}")
        shapes = self.fit.source.shapes

        def find(names: list[str]) -> list[Interval]:
            targets = [parameter_target(self.fit, one) for one in names]
            values = self.values[:, [k for one in names for k in positions_of(one, shapes)[0]]]
            ends = partial(self._ends_of, targets, values, method=method)
            return intervals_by(ends, targets, level, alternative)

        return by_name(name, shapes, find)

    def _ends_of(
        self, targets: list[Target], values: Array, tails: list[tuple[int, float]], method: Method = "auto"
    ) -> list[list[Ends]]:
        """`values` has a column for each quantity of the targets."""
        if not targets:
            return []
        estimates = np.concatenate([target.values for target in targets])
        errors = np.concatenate([target.errors for target in targets])
        shares = [share if side < 0 else 1 - share for side, share in tails]
        ends = self._ends(values, estimates, errors, shares, method)
        reach = np.select([np.isnan(ends), np.isinf(ends)], ["undefined", "open"], "crossing")
        firsts = pairwise(accumulate((len(target.values) for target in targets), initial=0))
        return [list(zip(ends[:, a:b], reach[:, a:b].tolist(), strict=True)) for a, b in firsts]

    def _ends(
        self, values: Array, estimates: Array, errors: Array, shares: list[float], method: Method
    ) -> Array:
        """A row for each share of confidence that is to lie below the end."""
        is_corrected, is_mirrored = np.array(method == "bca"), np.array(method == "basic")
        if method == "auto":
            is_corrected = ~np.isnan(errors)
            is_mirrored = ~is_corrected & _may_end_on_data(self.fit) & np.isfinite(estimates)
        acceleration = accelerations(values, self._scores) if is_corrected.any() else np.zeros(len(estimates))

        def end(share: float) -> Array:
            places = np.where(is_corrected, corrected_shares(values, estimates, acceleration, share), share)
            found = percentiles(values, np.where(is_mirrored, 1 - share, places))
            with np.errstate(invalid="ignore"):
                return np.where(is_mirrored, estimates + (estimates - found), found)

        return np.array(list(map(end, shares)))

    def __repr__(self) -> str:
        fit = self.fit
        names = list(entry_names(fit.source.shapes))
        shown = slice(_MOST_ROWS_SHOWN)
        estimates = fit.estimate.estimates[shown]
        with np.errstate(invalid="ignore"):
            bias = self._moments[1][shown] - estimates
        ends = self._ends(
            self.values[:, shown], estimates, fit.estimate.errors[shown], [0.025, 0.975], "auto"
        )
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
    result, _ = _run(fit, [], n, rng=rng, kind=kind, cluster=cluster, threads=threads, progress=progress)
    return result


def bootstrap_ends(
    fit: Fit, targets: list[Target], tails: list[tuple[int, float]], **options: Any
) -> list[list[Ends]]:
    """The method "bootstrap" of `confint`. The options are the arguments of `bootstrap`."""
    arguments = signature(bootstrap).bind(fit, **options)
    arguments.apply_defaults()
    quantities = [one for target in targets for one in target.quantities.flat]
    result, values = _run(quantities=quantities, **arguments.arguments)
    return result._ends_of(targets, values, tails)


def _run(
    fit: Fit,
    quantities: list[_core.profile.Quantity],
    n: int,
    *,
    rng: Any,
    kind: Kind | None,
    cluster: Any,
    threads: int | None,
    progress: Progress,
) -> tuple[Bootstrap, Array]:
    """With the values of the quantities, a row for each replicate."""
    if kind not in (None, *get_args(Kind)):
        raise ValueError(f"kind must be 'parametric' or 'rows', not {kind!r:.60}")
    if kind == "parametric" and cluster is not None:
        raise ValueError("cluster= goes with the kind 'rows': the fitted model has no dependence to simulate")
    plan = replication(fit, n, rng, threads)
    if n * (len(fit.estimate.estimates) + len(quantities)) > MAX_VALUES:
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
        values, derived, scores, codes = _core.resampling.bootstrap(
            resampling, fit.estimate, fit.source.procedure, angles_of(fit), quantities, plan
        )
    statuses = statuses_of(codes)
    warn_of_failures(statuses, "what they leave open is missing from the errors and intervals")
    return Bootstrap(fit, used, values.T, scores.T, statuses), derived.T


def _choose(fit: Fit, kind: Kind | None, cluster: Any) -> tuple[str, _core.resampling.Resampling]:
    keys = fit.clusters if cluster is None else read_clusters(cluster, fit.source.problem)[1]
    if keys is not None and kind != "parametric":
        return "clusters", _resampling(fit, "rows", keys)
    if kind is None and fit.cov_kind == "clustered":
        raise CannotResampleError("it has lost its clusters; pass cluster= again")
    if kind is None and fit.cov_kind != "sandwich":
        try:
            return "parametric", _resampling(fit, "parametric")
        except CannotResampleError:
            pass
    return kind or "rows", _resampling(fit, kind or "rows")


def _resampling(fit: Fit, kind: Kind, clusters: Array | None = None) -> _core.resampling.Resampling:
    """`clusters` has a key for each row, negative where it is missing."""
    source = fit.source
    if isinstance(source, RowSource):
        if clusters is not None:
            return _row_replicates.by_clusters(source, clusters).resampling
        return (_row_replicates.by_rows if kind == "rows" else _row_replicates.parametric)(source).resampling
    if isinstance(source, MultivariateSource):
        if kind == "rows":
            return _array_replicates.by_rows(source, clusters)
        return _array_replicates.parametric(source, source.distribution)
    assert isinstance(source, FunctionSource)
    if kind == "parametric":
        raise CannotResampleError("a function gives no distribution to draw from")
    if np.isnan(count := fit.estimate.observations):
        raise CannotResampleError("f returns one number; return a term for each observation instead")
    return _core.replicas.redraw_terms(source.subject(), reweighting(np.ones(int(count)), clusters))
