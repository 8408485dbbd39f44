"""The likelihood-ratio test of two fits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, cast

from ._core import hypotheses as core
from ._result import Fit
from ._row_source import RowSource
from .composed.zero_inflated import ZeroInflatedLaw
from .inference._likelihood_ratio import by_bootstrap, is_above, ratio_statistic
from .inference._null import Null
from .inference._outcome import by_chi_square, needs_bootstrap, unused_covariance
from .inference._placement import placement
from .inference._replicates import replication
from .inference._restriction import SEVERAL_EDGES
from .inference._same_data import difference
from .inference._subject import subject_of

if TYPE_CHECKING:
    from .many import Fits


def lr_test(
    small: Fit | Fits,
    large: Fit | Fits,
    *,
    kind: Literal["lr", "bootstrap"] = "lr",
    boundary: bool | None = None,
    n: int = 999,
    rng: Any = None,
    threads: int | None = None,
) -> Any:
    """Test a model against a larger one that contains it, by the ratio of their likelihoods.

    Parameters
    ----------
    small, large : Fit or Fits
        Of the same observations, with the same weights, censoring, truncation and omitted rows.
    kind : {"lr", "bootstrap"}
        ``"bootstrap"`` takes the distribution of the statistic from samples of `small`. It is needed for the
        number of a mixture's components.
    boundary : bool, optional
        Whether `small` puts one parameter of `large` on a boundary. By default, what the models show: fixed
        slots, constraints, a family's limits and extra zeros. Two fits of `maximize` may need it.
    n, rng, threads
        For the bootstrap, as in `Fit.test`.

    Returns
    -------
    HypothesisTest
        With `statistic`, `df` and `pvalue`. For two results of `fit_many`, these are arrays over the groups.

    Raises
    ------
    ValueError
        If the data differ, if the fits are in the wrong order or plainly not nested, or if only the bootstrap
        can give the p-value.

    Examples
    --------
    >>> wk.lr_test(wk.fit(wk.Poisson, counts), wk.fit(wk.NegativeBinomial, counts)).pvalue
    """
    if not isinstance(small, Fit) or not isinstance(large, Fit):
        if type(small) is not type(large) or not hasattr(large, "tested_against"):
            raise TypeError("lr_test takes two results of wk.fit or wk.maximize, or two of wk.fit_many")
        if kind != "lr":
            raise ValueError("many groups have only kind='lr'; a bootstrap is for one group, fits[i]")
        return large.tested_against(cast("Fits", small), boundary)
    if kind not in ("lr", "bootstrap"):
        raise ValueError(f"kind must be 'lr' or 'bootstrap', not {kind!r}")
    for fit in (small, large):
        subject_of(fit, "lr_test")
    if reason := difference(small, large):
        raise ValueError(f"lr_test needs two fits of the same data, but {reason}")
    if kind == "bootstrap" and difference(small, large, in_form=True):
        raise ValueError("the bootstrap needs the data of both fits in one form, with the rows in one order")
    df = _dimension(large) - _dimension(small)
    _check_comparable(small, large, df)
    edges, obstacle = placement(small, large, df)
    is_boundary = edges > 0 if boundary is None else bool(boundary)
    text = f"{small.source.title} within {large.source.title}"
    result = by_chi_square(
        kind, ratio_statistic(small, large), df, is_boundary, text, unused_covariance(large)
    )
    if kind == "bootstrap":
        return by_bootstrap(small, large, 0, result, replication(large, n, rng, threads))
    if boundary is None and (obstacle or edges > 1):
        raise needs_bootstrap(obstacle or SEVERAL_EDGES, is_function=large.source.model is None)
    return result


def _dimension(fit: Fit) -> int:
    """A bound or an inequality takes none away, even where it binds."""
    has_constraints = core.constraints_of(fit.source.procedure) is not None
    return fit.source.parameter_count - (Null(fit, ()).own_rank if has_constraints else 0)


def _priors(fit: Fit) -> dict[str, str]:
    if not isinstance(fit.source, RowSource):
        return {}
    problem = fit.source.problem
    slots: dict[str, Any] = problem.blueprint.free | problem.blueprint.regressed
    return {
        name: repr(one.prior)
        for slot, one in slots.items()
        if one.prior
        for name in problem.spelt_out([slot])
    }


def _check_comparable(small: Fit, large: Fit, df: int) -> None:
    if df < 0:
        raise ValueError(
            f"the fits are in the wrong order: the first has {-df} more parameter(s) than the second"
        )
    if df == 0:
        raise ValueError(
            "the models have as many parameters as each other, so neither lies within the other; compare "
            "their aic"
        )
    laws = [
        getattr(model, "law", model)
        for model in (small.source.model, large.source.model)
        if model is not None
    ]
    if len({(law.discrete, getattr(law, "has_atom", False)) for law in laws}) > 1 and not _is_inflation(laws):
        raise ValueError(
            "one model gives probabilities and the other densities, so their likelihoods do not compare"
        )
    if _priors(small) != _priors(large):
        raise ValueError(
            "the fits have different priors, whose constants do not compare; use large.test(...)"
        )
    if is_above(small.estimate.value, large):
        raise ValueError(
            f"the smaller model fits better than the larger, with a log-likelihood of {small.loglik:.10g} "
            f"against {large.loglik:.10g}: they are not nested, or the larger fit is only a local maximum"
        )


def _is_inflation(laws: list[Any]) -> bool:
    return isinstance(laws[1], ZeroInflatedLaw) and laws[0].discrete == laws[1].discrete
