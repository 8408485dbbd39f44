"""The likelihood-ratio test of two fits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core import hypotheses as core
from .._row_source import RowSource
from ..composed.zero_inflated import ZeroInflatedLaw
from ._likelihood_ratio import by_bootstrap, is_above, ratio_statistic
from ._null import Null
from ._outcome import HypothesisTest, by_chi_square, needs_bootstrap, unused_covariance
from ._placement import placement
from ._replicates import replication
from ._restriction import SEVERAL_EDGES
from ._same_data import difference
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit


def test_nested(
    small: Fit,
    large: Fit,
    boundary: bool | None,
    kind: str = "lr",
    n: int = 0,
    rng: Any = None,
    threads: int | None = None,
) -> HypothesisTest:
    """The arguments are those of `lr_test`."""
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
