"""The likelihood-ratio test of two fits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import inf, isfinite
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from .._blueprint import Blueprint
from .._core import hypotheses as core
from .._errors import EstimationError
from .._law import Law
from .._result import Fit
from .._row_source import RowSource
from ..composed.mixture_law import MixtureLaw
from ..composed.zero_inflated import ZeroInflatedLaw
from ..multivariate._fit import MultivariateSource
from ._likelihood_ratio import by_bootstrap, is_above, ratio_statistic
from ._null import Null
from ._outcome import by_chi_square, needs_bootstrap, unused_covariance
from ._replicates import replication
from ._restriction import MEANINGLESS, SEVERAL_EDGES, SHARP_END, Restriction
from ._row_restriction import restriction_of
from ._same_data import difference
from ._sharp_ends import pins_sharp_end
from ._space import irregular_names
from ._subject import subject_of

if TYPE_CHECKING:
    from ..many import Fits

_MOST_TRIALS = 4  # searches for a smaller model that has other names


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
    edges, obstacle = _placement(small, large, df)
    is_boundary = edges > 0 if boundary is None else bool(boundary)
    text = f"{small.source.title} within {large.source.title}"
    result = by_chi_square(
        kind, ratio_statistic(small, large), df, is_boundary, text, unused_covariance(large)
    )
    if kind == "bootstrap":
        return by_bootstrap(small, large, 0, result, replication(large, n, rng, threads))
    if boundary is None and (obstacle or edges > 1):
        raise needs_bootstrap(obstacle or SEVERAL_EDGES, is_function=_model(large) is None)
    return result


def _dimension(fit: Fit) -> int:
    """A bound or an inequality takes none away, even where it binds."""
    has_constraints = core.constraints_of(fit.source.procedure) is not None
    return fit.source.parameter_count - (Null(fit, ()).own_rank if has_constraints else 0)


def _model(fit: Fit) -> Any:
    return fit.source.problem.model if isinstance(fit.source, RowSource | MultivariateSource) else None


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
    laws = [getattr(model, "law", model) for model in map(_model, (small, large)) if model is not None]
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
            "against "
            f"{large.loglik:.10g}: they are not nested, or the larger fit is only a local maximum"
        )


def _is_inflation(laws: list[Any]) -> bool:
    return isinstance(laws[1], ZeroInflatedLaw) and laws[0].discrete == laws[1].discrete


def _placement(small: Fit, large: Fit, df: int) -> tuple[int, str | None]:
    """On how many edges of the larger model the smaller lies, and why else there may be no chi-square."""
    null = _as_null(small, large)
    edges, obstacle = 0 if null.space.has_cells else null.edges, None
    if isinstance(small.source, RowSource) and isinstance(large.source, RowSource):
        inner, outer = small.source.problem.blueprint, large.source.problem.blueprint
        steps = list(_steps(inner, outer, large, df))
        edges += sum(step is None for step in steps)
        obstacle = next(filter(None, steps), None)
        if len(irregular_names(outer)) > len(irregular_names(inner)):
            obstacle = "a further parameter sets an end of the support, or takes only some values"
        elif pins_sharp_end(null):
            obstacle = SHARP_END
    elif (
        "df" in large.source.shapes
        and isinstance(large.source, MultivariateSource)
        and isinstance(small.source, MultivariateSource)
    ):
        edges += "df" not in small.source.model.slots
    if edges and small.status == "boundary" and not null.space.has_cells:
        on_edge = Null(small, ()).space.on_edge(small.estimate.estimates).sum()
        if on_edge > sum(null.space.name_of(k) in small.source.shapes for k in null.forced):
            obstacle = obstacle or SEVERAL_EDGES
    if not edges and not obstacle and null.rank < df and (under := _by_trial(small, null)):
        return under.edges, under.obstacle_at(under.best)
    return edges, obstacle


def _by_trial(small: Fit, null: Null) -> Restriction | None:
    """A null that has the smaller fit's maximum, among those that would have no plain chi-square.

    Names do not show that the exponential is a Weibull on its bound, or a constant a curve without amplitude.
    """
    space, blueprint = null.space, null.space.blueprint
    known = {space.name_of(k): value for k, value in null.stated.items()}
    if space.kinds or any(map(space.shapes.get, known)):
        return None
    bounds, zeros = list[dict[str, float]](), list[dict[str, float]]()
    for name, k in space.firsts.items():
        if name in small.source.shapes or name in known or space.shapes[name] or ":" in name:
            continue
        domain = blueprint and blueprint.law.domains.get(name)
        natural = (domain.lower, domain.upper) if domain else ()
        bounds += [
            {name: end} for end in (space.lows[k], space.highs[k]) if isfinite(end) and end not in natural
        ]
        if not domain and space.lows[k] < 0 < space.highs[k]:
            zeros.append({name: 0.0})
    singles = bounds + zeros
    together = {name: value for one in reversed(singles) for name, value in one.items()}
    for values in singles[:_MOST_TRIALS] + [together] * (len(together) > 1):
        with suppress(ValueError, ArithmeticError, EstimationError):
            under = restriction_of(null.fit, [known | values])
            if (
                (best := under.best)
                and not is_above(best.estimate.value, small)
                and not is_above(small.estimate.value, best)
            ):
                return under
    return None


def _as_null(small: Fit, large: Fit) -> Null:
    """What the smaller fit says of the larger's estimates, as far as their names agree."""
    shapes, inner, outer = large.source.shapes, _model(small), _model(large)
    if list(small.source.shapes.items()) == list(shapes.items()):
        return Null(large, (), core.constraints_of(small.source.procedure))
    values = {}
    if inner is not None and outer is not None and _family(inner) == _family(outer):
        for name in shapes.keys() - small.source.shapes.keys():
            slot, is_coefficient = name.partition(":")[::2]
            if is_coefficient and any(other.startswith(f"{slot}:") for other in small.source.shapes):
                values[name] = 0.0
            elif (
                name in inner.params
                and np.ndim(inner.params[name]) <= len(shapes[name])
                and not isinstance(inner.params[name], str)
            ):
                values[name] = inner.params[name]
    return Null(large, [values])


def _family(model: Any) -> str:
    return str(model.law.name if hasattr(model, "law") else type(model).__name__)


def _components(law: Law) -> int:
    while not isinstance(law, MixtureLaw) and hasattr(law, "inner"):
        law = law.inner
    return sum(_components(part.law) for part in law.components) if isinstance(law, MixtureLaw) else 1


def _steps(inner: Blueprint, outer: Blueprint, large: Fit, df: int) -> Iterator[str | None]:
    """From the larger law to the smaller: None for each edge, or what stands against the chi-square."""

    def edge(slot: str) -> str | None:
        coefficients = sum(name.startswith(f"{slot}:") for name in large.source.shapes)
        return MEANINGLESS if coefficients > 1 else None

    law, target = outer.law, inner.law
    if _components(law) > _components(target):
        has_fraction = any(name.endswith(".fraction") for name in outer.reported)
        yield None if df == 1 and has_fraction else MEANINGLESS
        return
    if isinstance(law, ZeroInflatedLaw) and not isinstance(target, ZeroInflatedLaw):
        law = law.inner
        yield edge("zero_prob")
    if law.name == target.name:
        return
    limits = [limit for limit in law.limits() if limit.law.name == target.name]
    if not limits:
        return
    limit = limits[0]
    ends = {name: (law.domains[name].lower, law.domains[name].upper, -inf, inf) for name in limit.at}
    if len(law.domains) - len(limit.law.domains) > 1:
        yield MEANINGLESS
    elif limit.law.has_moving_end and not law.has_moving_end:
        yield f"{target.name} has an end of its support that {law.name} lacks"
    elif len(limits) == 1 and any(
        limit.at[name] in ends[name] for name in ends
    ):  # from two sides, it is inside
        yield edge(next(iter(limit.at)))
