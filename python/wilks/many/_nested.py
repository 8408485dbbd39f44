"""The likelihood-ratio test in every group."""

from __future__ import annotations

from dataclasses import dataclass
from math import isclose
from typing import TYPE_CHECKING, Any

import numpy as np

from .._columns import Array
from .._shapes import entry_names
from ..inference._likelihood_ratio import search_margin, tie_margin
from ..inference._outcome import chi_square_tail
from ..inference.nested import test_nested

if TYPE_CHECKING:
    from ._fits import Fits


@dataclass(frozen=True, repr=False)
class HypothesisTests:
    """The result of `lr_test` for two `Fits`.

    Attributes
    ----------
    statistic, df, pvalue : array
        Over the groups, each tested by itself. NaN in a group without a valid test.
    null : str
        The hypothesis in words.
    boundary : bool
        Whether the null is on a boundary of the parameter space.
    """

    statistic: Any
    df: Any
    pvalue: Any
    null: str
    boundary: bool

    def __repr__(self) -> str:
        pvalues = np.asarray(self.pvalue)
        return (
            f"Likelihood-ratio tests of {self.null}\n"
            f"pvalue < 0.05 in {np.sum(pvalues < 0.05):,} of the {np.sum(pvalues >= 0):,} groups tested, "
            "with no allowance for their number"
        )


def test_groups(small: Fits, large: Fits, boundary: bool | None) -> HypothesisTests:
    """What `lr_test` returns for two `Fits`."""
    if hasattr(large, "compute"):
        raise TypeError("lr_test needs the fits in memory: call compute() on both")
    _check_same_groups(small, large)
    gains = large.results.loglik - small.results.loglik
    is_valid = gains >= -search_margin(large.results.loglik)  # else `large` is a local maximum
    is_regular = small.results.has("converged")
    extra = _coefficients(large) - _coefficients(small)
    if np.isnan(gains).all():
        raise ValueError("no group has an estimate under both models")

    # How the models lie in each other is the same in all groups, so one of the most ordinary shows it.
    merits = large.results.has("converged"), extra, is_regular, is_valid, ~np.isnan(gains)
    typical = int(np.lexsort(merits)[-1])
    one = test_nested(small[typical], large[typical], boundary=boundary)
    if not isclose(one.statistic, 2 * gains[typical], rel_tol=1e-6, abs_tol=1e-5):
        raise ValueError("with priors, test one group at a time, as lr_test(small[i], large[i])")

    df = one.df + extra - extra[typical]
    is_valid &= (df > 0) & (is_regular | (not one.boundary))  # two edges have no chi-square
    is_tie = gains <= tie_margin(large.results.loglik)
    statistic = np.where(is_valid, np.where(is_tie, 0, 2 * gains), np.nan)
    arrays = {
        "statistic": statistic,
        "df": np.where(is_valid, df, np.nan),
        "pvalue": chi_square_tail(statistic, df, one.boundary),
    }
    labelled = {name: large.batch.groups.labelled(values, name) for name, values in arrays.items()}
    return HypothesisTests(**labelled, null=one.null, boundary=one.boundary)


def _coefficients(fits: Fits) -> Array:
    """How many each group has: it may lack a level."""
    rows = [k for k, name in enumerate(entry_names(fits.batch.shapes)) if ":" in name]
    return np.asarray(np.sum(~np.isnan(fits.results.estimates[rows]), axis=0))


def _check_same_groups(small: Fits, large: Fits) -> None:
    groups = large.batch.groups
    if small.shape != large.shape or np.any(groups.positions_in(small.batch.groups) != np.arange(len(large))):
        raise ValueError("lr_test needs two fits of the same groups, in the same order")
    counts = small.results.observations, large.results.observations
    differ = ~np.isclose(*counts, rtol=1e-12) & ~np.isnan(small.results.loglik + large.results.loglik)
    if differ.any():
        first = int(differ.argmax())
        raise ValueError(
            f"lr_test needs two fits of the same data, but in group {groups.describe(first)} they have "
            f"{counts[0][first]:g} and {counts[1][first]:g} observations; drop the incomplete rows first"
        )
