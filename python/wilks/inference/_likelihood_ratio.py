"""The ratio of two maxima, and its distribution by simulation."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import hypotheses as core
from .._core.resampling import Replication, Resampling
from .._row_source import RowSource
from .._verdicts import failure
from ..multivariate._source import MultivariateSource
from . import _array_replicates
from ._outcome import HypothesisTest
from ._replicates import CannotResampleError
from ._row_replicates import parametric

if TYPE_CHECKING:
    from .._result import Fit


def tie_margin(height: Any) -> Any:
    """Maxima of about this height are the same if they are closer."""
    return 1e-9 + 1e-14 * abs(height)


def search_margin(height: Any) -> Any:
    """How far a search may stop below a maximum of about this height."""
    return 1e-6 + 1e-10 * abs(height)


def is_above(value: float, large: Fit) -> bool:
    return bool(value > large.estimate.value + search_margin(value))


def ratio_statistic(small: Fit, large: Fit, prior: float = 0) -> float:
    """`prior` is the part of the log-prior that the smaller model lacks."""
    value = small.estimate.value + prior
    if is_above(value, large):
        raise failure(
            f"The maximum under the null, {value:.10g}, is above the fit's, {large.estimate.value:.10g}, so "
            "the fit is only a local maximum. Fit again, with start= at this error's fit.params.",
            small,
        )
    gain = large.estimate.value - value
    return 2 * gain if gain > tie_margin(large.estimate.value) else 0.0


def by_bootstrap(
    small: Fit, large: Fit, prior: float, outline: HypothesisTest, replicates: Replication
) -> HypothesisTest:
    """`outline` has the statistic and what else does not depend on the replicates."""
    try:
        samples = [_samples(fit, small, _have_like_rows(small, large)) for fit in (small, large)]
    except CannotResampleError as error:
        raise ValueError(
            f"the bootstrap test draws new data from the fit under the null, but {error}"
        ) from None
    # One seed gives both models the same data.
    lower, upper = (
        core.maxima(resampling, fit.estimate, fit.source.procedure, replicates)
        for resampling, fit in zip(samples, (small, large), strict=True)
    )
    gains = upper - (lower + prior)
    gains = gains[np.isfinite(gains)].clip(0)
    failed = len(lower) - len(gains)
    if failed > len(gains):
        raise failure(
            f"In {failed} of {len(lower)} samples from the null, one of the two fits has no maximum, which "
            "leaves too few for a p-value.",
            large,
        )
    as_large = np.count_nonzero(gains >= outline.statistic / 2 - 100 * tie_margin(large.estimate.value))
    reference = f"{len(gains)} samples under the null" + f"; {failed} more had no maximum" * (failed > 0)
    pvalue = float((1 + as_large) / (1 + len(gains)))
    return replace(outline, pvalue=pvalue, reference=reference, replicates=len(gains), failed=failed)


def _have_like_rows(small: Fit, large: Fit) -> bool:
    """Whether a shortcut for rows that are all alike would apply to both or to neither."""
    problems = [fit.source.problem for fit in (small, large) if isinstance(fit.source, RowSource)]
    return len({(bool(one.covariates), len(one.arrays) - (one.weights >= 0)) for one in problems}) == 1


def _samples(fit: Fit, truth: Fit, may_tally: bool) -> Resampling:
    """One fit's model, on data from the distribution of another."""
    source = fit.source
    if isinstance(source, RowSource) and isinstance(truth.source, RowSource):
        return parametric(source, estimate_censoring=True, may_tally=may_tally, dist=truth.dist).resampling
    if isinstance(source, MultivariateSource) and isinstance(truth.source, MultivariateSource):
        return _array_replicates.parametric(source, truth.dist)
    raise CannotResampleError("a function gives no distribution to draw from, and takes no other data")
