"""The methods that find the ends of a confidence interval."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._columns import Array
from .._verdicts import require_maximum
from ._profiler import Profiler
from .intervals import (
    Alternative,
    Ends,
    Interval,
    Method,
    Target,
    by_name,
    intervals_by,
    normal_quantile,
    parameter_target,
)
from .resampling import bootstrap_ends

if TYPE_CHECKING:
    from .._result import Fit


def _where_defined(ends: Array) -> Ends:
    return ends, ["undefined" if end != end else "crossing" for end in ends]


def _wald(fit: Fit, targets: list[Target], tails: list[tuple[int, float]]) -> list[list[Ends]]:
    require_maximum(fit, "an interval")
    steps = [-side * normal_quantile(share) for side, share in tails]
    return [[_where_defined(one.values + step * one.errors) for step in steps] for one in targets]


def _profile(fit: Fit, targets: list[Target], tails: list[tuple[int, float]]) -> list[list[Ends]]:
    z = -normal_quantile(tails[0][1])
    if abs(z) < 1e-6:  # a fall that rounding would hide
        return [[_where_defined(one.values) for _ in tails] for one in targets]
    profiler = Profiler(fit, z * z / 2, "a profile interval, unlike method='wald',")
    directions = [side if z > 0 else -side for side, _ in tails]
    return [list(profiler.ends(one.quantities, directions)) for one in targets]


# A method gives, for each target, its ends in each tail. A tail is a side, -1 or 1, and the share that lies
# beyond the end. Further keywords are the method's own.
METHODS: dict[str, Callable[..., list[list[Ends]]]] = {
    "profile": _profile,
    "wald": _wald,
    "bootstrap": bootstrap_ends,
}


def intervals(
    fit: Fit,
    targets: list[Target],
    level: float,
    method: str | None,
    alternative: str,
    options: dict[str, Any],
) -> list[Interval]:
    if method is None:
        method = "profile" if fit.cov_kind == "observed" else "wald"
    if method not in METHODS:
        raise ValueError(f"method must be one of {tuple(METHODS)}, not {method!r:.40}")
    if options and method != "bootstrap":
        raise TypeError(f"the method {method!r} takes no {next(iter(options))}=")
    return intervals_by(partial(METHODS[method], fit, targets, **options), targets, level, alternative)


def confint(
    fit: Fit,
    name: str | Sequence[str] | None = None,
    level: float = 0.95,
    method: Method | None = None,
    *,
    alternative: Alternative = "two-sided",
    **options: Any,
) -> Any:
    """Confidence intervals for parameters.

    Parameters
    ----------
    name : str or list of str, optional
        A parameter, or an element of one such as ``"mean[0]"``. By default, all.
    level : float
        The confidence level.
    method : {"profile", "wald", "bootstrap"}, optional
        By default ``"profile"``: the values that a likelihood-ratio test does not reject. After `with_cov`,
        the default is ``"wald"``: the estimate and its standard error.
    alternative : {"two-sided", "less", "greater"}
        ``"less"`` gives ``(-inf, high)``, and ``"greater"`` gives ``(low, inf)``.
    **options
        For the bootstrap, the arguments of `bootstrap`.

    Returns
    -------
    Interval, or dict of them
        The tuple ``(low, high)``, with arrays for a parameter that is one. ``.is_open`` says which end has
        run to a bound or to infinity.

    Raises
    ------
    EstimationError
        If the profile leads to a higher maximum than the fit's, or an end cannot be verified.
    """

    def find(names: list[str]) -> list[Interval]:
        return intervals(
            fit, [parameter_target(fit, one) for one in names], level, method, alternative, options
        )

    return by_name(name, fit.source.shapes, find)
