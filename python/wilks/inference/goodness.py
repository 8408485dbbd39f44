"""Tests of whether the data come from the fitted family."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._columns import Array
from .._distances import Distances, distances, transforms
from .._pickled import Pickled
from .._progress import Progress, reporting
from .._row_source import RowSource
from ._replicates import (
    CannotResampleError,
    Replicated,
    failures_in_words,
    has_failed,
    replication,
    require_local,
    statuses_of,
    warn_of_failures,
)
from ._row_replicates import parametric
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

_NAMES = "Kolmogorov-Smirnov", "Anderson-Darling", "Cramér-von Mises"

# The default is the most replicates, unless they would hold more rows in all than the budget.
_MOST, _LEAST, _ROW_BUDGET = 999, 199, 10**8

# Counts repeat a sample exactly, and its statistic then differs only as two searches do.
_TIE = 1e-7


@dataclass(frozen=True, repr=False, eq=False)
class GoodnessOfFit(Replicated, Pickled):
    """Distances of a fit from its data, with p-values that allow for the estimation.

    Attributes
    ----------
    statistics, pvalues : Distances
        Each has ``ks``, ``ad`` and ``cvm``. Anderson-Darling has no p-value, but NaN, if it is infinite by
        construction, as when an estimated end of the support lies on an observation.
    null_distribution : Distances
        Arrays with the statistics of the replicates; NaN for those without an estimate.
    statuses : ndarray of str
        The verdict on each replicate.
    title : str
        The model.
    """

    statistics: Distances
    pvalues: Distances
    null_distribution: Distances
    statuses: Array
    title: str

    @property
    def statistic(self) -> float:
        """Anderson-Darling's, which sees the tails best; Cramér-von Mises's where that has no p-value."""
        return self.statistics.cvm if isnan(self.pvalues.ad) else self.statistics.ad

    @property
    def pvalue(self) -> float:
        """That of `statistic`."""
        return self.pvalues.cvm if isnan(self.pvalues.ad) else self.pvalues.ad

    def __repr__(self) -> str:
        rows = zip(_NAMES, self.statistics, self.pvalues, strict=True)
        lines = [
            f"Goodness of fit of {self.title}, from {self.n:,} replicates",
            f"{'':18}{'statistic':>12}{'p-value':>10}",
            *(f"{name:18}{statistic:12.5g}{pvalue:10.3g}" for name, statistic, pvalue in rows),
            failures_in_words(self.statuses),
        ]
        return "\n".join(filter(None, lines))


def goodness_of_fit(
    fit: Fit, n: int | None = None, *, rng: Any = None, threads: int | None = None, progress: Progress = None
) -> GoodnessOfFit:
    """Test the family by Kolmogorov-Smirnov, Anderson-Darling and Cramér-von Mises.

    The p-values come from samples of the fitted model, each of which is fitted anew. Counts, bins, censored
    and truncated data and regressions are all compared through their probability transforms.

    Parameters
    ----------
    n : int, optional
        The number of replicates; the least possible p-value is ``1 / (n + 1)``. By default 999, falling to
        199 between 100,000 and 500,000 observations.
    rng : int or numpy.random.Generator, optional
        With one seed, the result is the same on any number of threads.
    threads : int, optional
        At most this many; by default, as for the fit.
    progress : bool or callable, optional
        As for `wilks.fit`, counting replicates.

    Returns
    -------
    GoodnessOfFit

    Raises
    ------
    ValueError
        If samples like the data cannot be simulated, with the reason.
    """
    fit.source.require_data("goodness of fit")
    source = fit.source
    try:
        require_local(source)
        subject_of(fit, "goodness of fit")
        if not isinstance(source, RowSource):
            raise ValueError(
                f"goodness of fit needs the distribution function of one response; {source.title} has none"
            )
        replicates = parametric(source, estimate_censoring=True)
    except CannotResampleError as reason:
        raise ValueError(f"goodness of fit needs samples like the data, but {reason}") from None
    if n is None:
        n = min(max(_ROW_BUDGET // replicates.rows - 1, _LEAST), _MOST)
    plan = replication(fit, n, rng, threads)
    observed = distances(source)
    with reporting(progress, "replicates"):
        null, codes = _core.resampling.null_distances(
            replicates.resampling, fit.estimate, source.procedure, transforms(replicates.blueprint), plan
        )
    statuses = statuses_of(codes)
    warn_of_failures(statuses, "the p-values are among the others")
    pvalues = map(_pvalue, observed, null[:, ~has_failed(statuses)])
    return GoodnessOfFit(observed, Distances(*pvalues), Distances(*null), statuses, source.title)


def _pvalue(observed: float, null: Array) -> float:
    if isnan(observed) or not len(null) or (np.isinf(observed) and np.isinf(null).mean() > 0.5):
        return np.nan
    return float((1 + np.sum(null >= observed * (1 - _TIE) - _TIE**2)) / (1 + len(null)))
