"""Profiles of the log-likelihood, and confidence regions for two parameters."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, isfinite, log1p, sqrt
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core, plots
from .._columns import Array, as_numbers
from .._expr import Value
from .._pickled import Pickled
from .._slots import Param
from .._traced_estimates import EstimateTrace
from ._profiler import Profiler
from ._quantities import Quantities, positions_of
from .confint import intervals
from .intervals import Interval, Target, checked_level, parameter_target

if TYPE_CHECKING:
    from .._result import Fit

MAX_POINTS = 10_000

# The default values of a profile reach to where the signed root of the deviance is this large.
_REACH = 3.2

# How sharply the parabolas bend that find a region's edge, in units of its size: enough to enter its bays.
_BEND = 3


@dataclass(frozen=True, eq=False)
class Profile(Pickled):
    """The highest log-likelihood at each value of one quantity. With priors, it is the log-posterior.

    Attributes
    ----------
    name : str
    values, loglik : ndarray
        `loglik` is -inf at a value out of range, and NaN where no maximum could be verified.
    estimate, maximum : float
        The profile's top.
    interval : Interval
        The profile interval, at the confidence level `level`.
    """

    name: str
    values: Array
    loglik: Array
    estimate: float
    maximum: float
    interval: Interval
    level: float

    @property
    def deviance(self) -> Array:
        """The likelihood-ratio statistic for each value."""
        return np.maximum(2 * (self.maximum - self.loglik), 0)

    plot = plots.plot_profile


@dataclass(frozen=True, eq=False)
class Region(Pickled):
    """The pairs of values that a likelihood-ratio test does not reject.

    Attributes
    ----------
    names : (str, str)
    x, y : ndarray
        Points of its edge, anticlockwise. The last repeats the first.
    estimate : (float, float)
    level : float
    is_open : bool
        Whether it runs to a bound or to infinity.
    """

    names: tuple[str, str]
    x: Array
    y: Array
    estimate: tuple[float, float]
    level: float
    is_open: bool

    plot = plots.plot_region


def _checked_points(points: Any) -> int:
    if not isinstance(points, Integral) or not 3 <= int(points) <= MAX_POINTS:
        raise ValueError(f"points must be a whole number from 3 to {MAX_POINTS:,}, not {points!r:.40}")
    return int(points)


def _single(target: Target, purpose: str) -> Target:
    if shape := target.quantities.shape:
        raise ValueError(
            f"{purpose} needs a single number, but {target.quantities.label} has the shape {shape}; "
            f"choose one, such as {target.quantities.label_of(0)}"
        )
    if np.isnan(target.values[0]):
        raise ValueError(f"{purpose} needs an estimate, but {target.quantities.label} is NaN in this fit")
    return target


def _extent(profiler: Profiler, target: Target) -> tuple[list[float], bool]:
    """The two ends, and whether either is open."""
    ends = profiler.ends(target.quantities, (-1, 1))
    return [float(values[0]) for values, _ in ends], any(reach != ["crossing"] for _, reach in ends)


def _default_values(fit: Fit, target: Target, interval: Interval, points: int) -> Array:
    ends, _ = _extent(Profiler(fit, _REACH**2 / 2, "a profile"), target)
    centre = float(target.values[0])
    known = [value for value in (*ends, *interval, centre) if isfinite(value)]
    if len(set(known)) < 2:
        return np.array(known[:1])
    least, most = min(known), max(known)
    low = ends[0] if isfinite(ends[0]) else least - 4 * (most - least)
    high = ends[1] if isfinite(ends[1]) else most + 4 * (most - least)
    values = np.geomspace(low, high, points) if 0 < 30 * low < high else np.linspace(low, high, points)
    if isfinite(centre) and low < centre < high:
        values[1 + np.abs(values[1:-1] - centre).argmin()] = centre
    return np.asarray(values)


def profile_of(fit: Fit, target: Target, values: Any, level: float, points: int) -> Profile:
    _single(target, "a profile")
    (interval,) = intervals(fit, [target], level, "profile", "two-sided", {})
    if values is None:
        values = _default_values(fit, target, interval, _checked_points(points))
    values = np.array(as_numbers(values, "values"), float, ndmin=1)
    if values.ndim > 1 or len(values) > MAX_POINTS:
        raise ValueError(
            f"values must be a vector of at most {MAX_POINTS:,}, but has the shape {values.shape}"
        )
    heights = Profiler(fit, inf, "a profile").heights(target.quantities, values)
    label, centre = target.quantities.label, float(target.values[0])
    return Profile(label, values, heights, centre, fit.estimate.value, interval, level)


def profile(fit: Fit, name: str, values: Any = None, *, level: float = 0.95, points: int = 41) -> Profile:
    """The profile log-likelihood of one parameter: the maximum over the others, at each of its values.

    Parameters
    ----------
    name : str
        A parameter, or an element of one such as ``"mean[0]"``.
    values : array-like, optional
        By default, `points` values that reach well beyond the interval.
    level : float
        That of the interval in the result.
    points : int
        How many values to take, if none are given.

    Returns
    -------
    Profile
    """
    target = parameter_target(fit, name)
    slot = fit.source.model and fit.source.model.slots.get(name)
    if values is None and isinstance(slot, Param) and slot.choices:
        values = sorted(slot.choices)
    return profile_of(fit, target, values, level, points)


def _standardised(value: Value, centre: float, low: float, high: float) -> Value:
    """A smooth function that is 0 at the centre, and about -1 and 1 at the ends."""
    below, above = centre - low, high - centre
    if 0 < low < centre and high == inf:  # a limit of the family must have a place too
        value, below, above = 1 - centre / value, centre / low - 1, 1
    elif low > 0 and above > 2 * below > 0:
        value, below, above = np.log(value / centre), np.log(centre / low), np.log(high / centre)
    else:
        value = value - centre
    widths = [width for width in (below, above) if 0 < width < inf]
    return value / float(np.mean(widths))


def region(fit: Fit, a: str, b: str, level: float = 0.95, *, points: int = 96) -> Region:
    """The Wilks confidence region for two parameters, with the others profiled out.

    Parameters
    ----------
    a, b : str
        Parameters, or elements of them such as ``"mean[0]"``.
    level : float
        The confidence level.
    points : int
        How many points of the edge to find. Each is a root of the profile.

    Returns
    -------
    Region
    """
    targets = [_single(parameter_target(fit, name), "a region") for name in (a, b)]
    shown = [positions_of(name, fit.source.shapes)[0][0] for name in (a, b)]
    if shown[0] == shown[1]:
        raise ValueError(f"a region needs two different parameters, not {a!r} twice")
    angles = (np.arange(_checked_points(points)) + 0.25) * 2 * np.pi / points
    profiler = Profiler(fit, -log1p(-checked_level(level)), "a region")
    trace = EstimateTrace(fit.source.shapes)
    axes, is_open = [], False
    for target, position in zip(targets, shown, strict=True):
        (low, high), runs_out = _extent(profiler, target)
        is_open |= runs_out
        centre = float(target.values[0])
        if isfinite(low) and low != high and centre == inf:  # as the degrees of freedom at their limit
            axes.append(-low / trace.apply("parameter", index=position))
            continue
        if not any(0 < abs(end - centre) < inf for end in (low, high)):
            raise ValueError(
                f"{target.quantities.label} has no finite extent to draw a region in: ({low}, {high})"
            )
        axes.append(_standardised(trace.apply("parameter", index=position), centre, low, high))
    correlation = float(np.nan_to_num(fit.estimate.correlation[shown[0], shown[1]]))
    if abs(correlation) > 1 - 1e-12:
        raise ValueError(f"{a} and {b} determine each other, so that their region is a curve; use confint")
    u, v = axes[0], (axes[1] - correlation * axes[0]) / sqrt(1 - correlation**2)

    # Where a function of the two is greatest is a point of the edge. For a parabola, it is near the axis.
    cos, sin = (trace.apply("setting", index=k) for k in range(2))
    parabola = cos * u + sin * v - _BEND * (cos * v - sin * u) ** 2
    upright = _core.profile.Quantity(trace.graph, [((), parabola.id)], trace.size)
    flat = [upright.with_settings(turn) for turn in np.c_[np.cos(angles), np.sin(angles)].tolist()]
    found, reaches = profiler.summits(Quantities(f"the edge of ({a}, {b})", (points,), flat), shown)
    if "singular" in reaches:
        raise ValueError(
            f"the region of {a} and {b} has no edge: it runs into a singularity of the likelihood"
        )
    x, y = np.vstack([found, found[:1]]).T.copy()
    return Region((a, b), x, y, (float(targets[0].values[0]), float(targets[1].values[0])), level, is_open)
