"""The result of a test, and the distributions that give its p-value."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any

from .._pickled import Pickled

if TYPE_CHECKING:
    from .._result import Fit


@dataclass(frozen=True, repr=False)
class HypothesisTest(Pickled):
    """The result of `Fit.test` or `lr_test`.

    Attributes
    ----------
    kind : str
        ``"lr"``, ``"wald"``, ``"score"`` or ``"bootstrap"``.
    statistic : float
        Infinite if the data are impossible under the null.
    df : int
        The number of independent restrictions.
    pvalue : float
        The probability, under the null, of a statistic at least as large.
    null, reference : str
        The hypothesis, and the distribution behind `pvalue`, in words.
    boundary : bool
        Whether the null is on a boundary of the parameter space.
    replicates, failed : int
        For a bootstrap: the replicates behind `pvalue`, and those left out because a fit found no maximum.
    """

    kind: str
    statistic: float
    df: int
    pvalue: float
    null: str
    reference: str
    boundary: bool = False
    replicates: int = 0
    failed: int = 0

    def __repr__(self) -> str:
        return (
            f"{_TITLES[self.kind]} of {self.null}\n"
            f"statistic = {self.statistic:.6g}, df = {self.df}, pvalue = {self.pvalue:.4g}\n"
            f"from {self.reference}"
        )


_TITLES = {
    "lr": "Likelihood-ratio test",
    "wald": "Wald test",
    "score": "Score test",
    "bootstrap": "Bootstrap likelihood-ratio test",
}


def chi_square_tail(statistic: Any, df: Any, boundary: bool) -> Any:
    """On a boundary, the estimate falls onto it in half of all samples, which takes one degree of freedom."""
    import scipy.special

    if boundary:
        return (chi_square_tail(statistic, df, False) + chi_square_tail(statistic, df - 1, False)) / 2
    # In plain arithmetic, since np.where would be a tenth of a whole test.
    tail = scipy.special.chdtrc(df + (df <= 0), abs(statistic) * (statistic > 0))
    is_possible = (df > 0) | (statistic <= 0)  # without a degree of freedom, only 0 is
    return tail * is_possible


def by_chi_square(
    kind: str, statistic: float, df: int, boundary: bool, null: str, note: str = ""
) -> HypothesisTest:
    pvalue = float(chi_square_tail(statistic, df, boundary))
    reference = f"the chi-square distribution with {df} df"
    if boundary:
        reference = f"an even mixture of chi-squares with {df - 1} and {df} df, as the null is on a boundary"
    if statistic == inf:
        reference = "the data, which are impossible under the null"
    return HypothesisTest(kind, statistic, df, pvalue, null, reference + note, boundary)


def unused_covariance(fit: Fit) -> str:
    """A note for a test that takes the model to be right, where the user has said that it may not be."""
    is_robust = fit.cov_kind in ("sandwich", "clustered")
    return f"; this ignores the {fit.cov_kind} covariance, which only Wald's test uses" if is_robust else ""


def needs_bootstrap(obstacle: str, is_function: bool = False) -> ValueError:
    remedy = (
        "kind='bootstrap' needs a family, so for a function, simulate data under the null and fit both models"
        if is_function
        else "use kind='bootstrap'"
    )
    return ValueError(f"this test has no chi-square distribution, because {obstacle}; {remedy}")
