"""Confidence intervals for parameters and for functions of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from .._columns import Array
from .._pickled import Pickled
from .._shapes import Shapes
from ._quantities import Quantities, parameter_quantities, positions_of

if TYPE_CHECKING:
    from .._result import Fit

Method: TypeAlias = Literal["profile", "wald", "bootstrap"]
Alternative: TypeAlias = Literal["two-sided", "less", "greater"]


class Interval(tuple[Any, Any]):
    """The tuple ``(low, high)``, whose ends are numbers or arrays.

    Attributes
    ----------
    reach : (str, str)
        How each end came about. ``"crossing"``: values beyond it are ruled out. ``"open"``: none is, and the
        end is that of the range: a bound, a limit of the family or infinity. ``"singular"``: the same,
        because the profile runs into a singularity of the likelihood. ``"undefined"``: the end is NaN,
        because the estimate or its standard error is.
    """

    reach: tuple[Any, Any]

    def __new__(cls, ends: Iterable[Any], reach: Iterable[Any] = ("crossing", "crossing")) -> Self:
        interval = super().__new__(cls, ends)
        low, high = reach
        interval.reach = low, high
        return interval

    __reduce__ = Pickled.__reduce__

    @property
    def low(self) -> Any:
        """The lower end."""
        return self[0]

    @property
    def high(self) -> Any:
        """The upper end."""
        return self[1]

    @property
    def is_open(self) -> tuple[Any, Any]:
        """For each end, whether the data rule out nothing on its side."""
        low, high = ((reach == "open") | (reach == "singular") for reach in self.reach)
        return low, high

    def __repr__(self) -> str:
        is_plain = all(np.all(reach == "crossing") for reach in self.reach)
        return f"Interval({self[0]!r}, {self[1]!r}{'' if is_plain else f', reach={self.reach!r}'})"


class Target(NamedTuple):
    """What an interval is for. The arrays are flat."""

    quantities: Quantities
    values: Array
    errors: Array


Ends: TypeAlias = tuple[Array, Sequence[str]]  # with the reach of each


def normal_quantile(share: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(share)


def checked_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must be a number between 0 and 1, such as 0.95, not {level!r:.40}")
    return float(level)


def tails_of(level: float, alternative: str) -> list[tuple[int, float]]:
    rest = 1 - checked_level(level)
    sides = {"two-sided": (-1, 1), "less": (1,), "greater": (-1,)}.get(alternative)
    if sides is None:
        raise ValueError(f"alternative must be 'two-sided', 'less' or 'greater', not {alternative!r:.40}")
    return [(side, rest / len(sides)) for side in sides]


def intervals_by(
    find: Callable[[list[tuple[int, float]]], list[list[Ends]]],
    targets: list[Target],
    level: float,
    alternative: str,
) -> list[Interval]:
    """`find` takes the tails, as a method does."""
    tails = tails_of(level, alternative)
    sides, found = [side for side, _ in tails], find(tails)

    def interval(target: Target, own: list[Ends]) -> Interval:
        count, shaped = len(target.values), target.quantities.shaped
        by_side = dict(zip(sides, own, strict=True))
        ends = [by_side.get(side) or (np.full(count, side * inf), ["open"] * count) for side in (-1, 1)]
        return Interval([shaped(values) for values, _ in ends], [shaped(reach) for _, reach in ends])

    return list(map(interval, targets, found))


def parameter_target(fit: Fit, name: str) -> Target:
    positions, _ = positions_of(name, fit.source.shapes)
    part = slice(positions.start, positions.stop)
    return Target(
        parameter_quantities(name, fit.source.shapes), fit.estimate.estimates[part], fit.estimate.errors[part]
    )


def by_name(name: Any, shapes: Shapes, find: Callable[[list[str]], list[Interval]]) -> Any:
    """One interval for a name, and a mapping of them for a list of names or for None, which is all."""
    if name is not None and (isinstance(name, str) or not isinstance(name, Iterable)):
        return find([name])[0]
    names = list(shapes if name is None else name)
    return dict(zip(names, find(names), strict=True))
