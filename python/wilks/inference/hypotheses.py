"""Tests of a null hypothesis within one fit."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from ._likelihood_ratio import by_bootstrap, ratio_statistic
from ._outcome import HypothesisTest, by_chi_square, unused_covariance
from ._replicates import replication
from ._row_restriction import restriction_of
from ._wald import wald_statistic

if TYPE_CHECKING:
    from .._constraints import Equal
    from .._result import Fit

Kind: TypeAlias = Literal["lr", "wald", "score", "bootstrap"]
Information: TypeAlias = Literal["auto", "expected", "observed", "opg"]  # in the core's order
_KINDS, _INFORMATION = get_args(Kind), get_args(Information)


def test(
    fit: Fit,
    *nulls: Equal | Mapping[str, Any],
    kind: Kind | None = None,
    information: Information = "auto",
    n: int = 999,
    rng: Any = None,
    threads: int | None = None,
) -> HypothesisTest:
    """Test that all the nulls hold.

    One parameter on its boundary, such as ``zero_prob = 0`` or ``df = inf``, is recognised, and gets the
    chi-square mixture. With priors, the posterior takes the place of the likelihood.

    Parameters
    ----------
    *nulls : Equal or mapping
        A mapping gives values to parameters, by their names in `params`. A null that follows from the others
        is not counted.
    kind : {"lr", "wald", "score", "bootstrap"}, optional
        By default the likelihood ratio, or Wald's test after `with_cov`. ``"bootstrap"`` takes the
        distribution of the likelihood ratio from samples of the fit under the null.
    information : {"auto", "expected", "observed", "opg"}
        For the score test. ``"auto"`` is the first of the others that exists and is positive definite.
    n : int
        The bootstrap's replicates.
    rng : int or numpy.random.Generator, optional
        For the bootstrap.
    threads : int, optional
        At most this many for the bootstrap. The result does not depend on it.

    Returns
    -------
    HypothesisTest
        With `statistic`, `df` and `pvalue`.

    Raises
    ------
    ValueError
        If the nulls contradict each other, or if only the bootstrap can give their p-value.
    EstimationError
        If the fit under the null has no maximum, or a higher one than this fit.

    Examples
    --------
    >>> fit = wk.fit(wk.Weibull, hours)
    >>> fit.test({"shape": 1}).pvalue
    >>> fit.test(wk.Equal(lambda shape, scale: scale - 100 * shape), kind="score")
    """
    kind = ("lr" if fit.cov_kind == "observed" else "wald") if kind is None else kind
    for name, given, allowed in (("kind", kind, _KINDS), ("information", information, _INFORMATION)):
        if given not in allowed:
            raise ValueError(f"{name} must be one of {allowed}, not {given!r}")
    if information != "auto" and kind != "score":
        raise ValueError("information= is for kind='score'; with_cov chooses the covariance of a Wald test")
    if kind != "wald":
        fit.source.require_data("any test but kind='wald'")
    under = restriction_of(fit, nulls)
    df, is_boundary, text = under.df, under.edges > 0, under.null.text

    if kind == "wald":
        under.require_chi_square(under.best if under.may_lose_parameters else fit)
        return by_chi_square(
            kind, wald_statistic(under), df, is_boundary, text, f", with the {fit.cov_kind} covariance"
        )
    if (best := under.best) is None or under.prior == -inf:
        return by_chi_square(kind, inf, df, is_boundary, text)
    statistic = ratio_statistic(best, fit, under.prior)
    if kind == "bootstrap":
        outline = by_chi_square(kind, statistic, df, is_boundary, text)
        return by_bootstrap(best, fit, under.prior, outline, replication(fit, n, rng, threads))
    under.require_chi_square(best)
    if kind == "lr":
        return by_chi_square(kind, statistic, df, is_boundary, text, unused_covariance(fit))
    statistic, used = under.score(best, _INFORMATION.index(information))
    return by_chi_square(
        kind,
        statistic,
        df,
        is_boundary,
        text,
        f", with the {_INFORMATION[used]} information{unused_covariance(fit)}",
    )
