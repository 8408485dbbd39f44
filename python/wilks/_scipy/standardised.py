"""The likelihood of a scipy distribution, in coordinates that are free of the data's units."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from math import inf, isfinite, nan
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._columns import Array
from .._expr import Value, Values
from .request import Request

# Coordinates by name. A positive parameter is logged. Where the support has ends, the room between them and
# the data, "below" and "above", replaces the location and the scale: a maximum on an end is then on a bound.
Point: TypeAlias = dict[str, float]

_ENOUGH_ROWS = 1000


class Chart(NamedTuple):
    """From the coordinates of a point to scipy's parameters, for numbers or traced values."""

    dist: Any
    names: tuple[str, ...]
    logged: frozenset[str]
    rooms: tuple[str, ...]
    has_fixed_location: bool

    def support(self, values: Values) -> dict[str, Value]:
        first, last = self.dist._get_support(*(values[name] for name in self.names[:-2]))
        return {"below": first, "above": last}

    def values(self, p: Values) -> dict[str, Value]:
        """`p` holds a point, the fixed parameters, and the data's "least" and "greatest"."""
        values = {name: np.exp(value) if name in self.logged else value for name, value in p.items()}
        if self.rooms:
            standard, room = self.support(values), self.rooms[0]
            ends = {
                one: p["least"] - p[one] if one == "below" else p["greatest"] + p[one] for one in self.rooms
            }
            if len(self.rooms) == 2:
                values["scale"] = (ends["above"] - ends["below"]) / (standard["above"] - standard["below"])
            if self.has_fixed_location:
                values["scale"] = ends[room] / standard[room]
            else:
                values["loc"] = ends[room] - values["scale"] * standard[room]
        return {name: values[name] for name in self.names}


class Standardised:
    def __init__(self, request: Request) -> None:
        self.request, self.dist = request, request.dist
        ends = request.lower if request.lower is request.upper else np.append(request.lower, request.upper)
        ends = np.sort(ends[np.isfinite(ends)])  # quicker than the selections of its quantiles
        self.centre = request.fixed.get("loc", float(ends[len(ends) // 2]))
        distances = np.abs(ends - self.centre)
        self.unit = request.fixed.get("scale", float(np.median(distances) or distances.max() or 1))
        self.fixed = self.standardise(request.fixed)

        lower, upper, self.typical = (
            (rows - self.centre) / self.unit for rows in (request.lower, request.upper, ends)
        )
        self.exact = lower[lower == upper]
        self.is_censored = len(self.exact) < len(lower)
        self.left, self.right = upper[lower == -inf], lower[upper == inf]
        is_interval = np.isfinite(lower) & np.isfinite(upper) & (lower < upper)
        self.intervals = lower[is_interval], upper[is_interval]
        self.least, self.greatest = upper.min(), lower.max()
        self.quartiles = np.interp([0.25, 0.5, 0.75], np.linspace(0, 1, len(ends)), self.typical)

        self.shapes = [name for name in request.names[:-2] if name not in request.fixed]
        self.logged = {name for name in self.shapes if request.domains[name].is_positive}
        self.logged -= {name for name in self.shapes if request.domains[name].upper < inf}
        self.rooms = self._rooms()
        logged = frozenset(self.logged | ({"scale"} - self.fixed.keys()))
        self.chart = Chart(self.dist, tuple(request.names), logged, tuple(self.rooms), "loc" in self.fixed)
        self.constants = self.fixed | {"least": float(self.least), "greatest": float(self.greatest)}
        self.bounds: dict[str, tuple[float, float]] = dict.fromkeys(self.rooms, (0, inf))
        for name in self.shapes:
            domain = request.domains[name]
            self.bounds[name] = np.log(domain.lower) if name in self.logged else domain.lower, domain.upper

    def _rooms(self) -> list[str]:
        """The ends that are finite whatever the shapes, if there is a free parameter to move each."""
        if "loc" in self.fixed and "scale" in self.fixed:
            return []
        trials = [
            self.fixed.get(name, np.array([-0.7, 0.3, 0.7, 2.5]) * (k + 1))
            for k, name in enumerate(self.request.names[:-2])
        ]
        first, last = (np.atleast_1d(end) for end in self.dist.support(*trials))
        has_end = {
            "below": isfinite(self.least) and not np.isinf(first).any() and not np.isnan(first).all(),
            "above": isfinite(self.greatest) and not np.isinf(last).any() and not np.isnan(last).all(),
        }
        if "loc" in self.fixed:  # the scale cannot move an end at zero
            has_end["below"] &= bool(np.nanmin(np.abs(first)) > 0) and not has_end["above"]
            has_end["above"] &= bool(np.nanmin(np.abs(last)) > 0 and np.nanmin(first) >= 0)
        return [room for room, found in has_end.items() if found][
            : 2 - len(self.fixed.keys() & {"loc", "scale"})
        ]

    def thinned(self) -> Standardised:
        """The same coordinates on evenly spaced order statistics, which are enough to choose among starts."""
        if self.is_censored or len(self.exact) <= 5 * _ENOUGH_ROWS:
            return self
        few = copy(self)
        middles = (np.arange(_ENOUGH_ROWS) + 0.5) * (len(self.exact) / _ENOUGH_ROWS)
        few.exact = few.typical = self.typical[np.r_[0, middles.astype(int), -1]]
        return few

    def standardise(self, values: Mapping[str, float]) -> dict[str, float]:
        offsets = {"loc": self.centre, "scale": 0}
        return {
            name: (value - offsets[name]) / self.unit if name in offsets else value
            for name, value in values.items()
        }

    def in_data_units(self, point: Point) -> dict[str, float]:
        values = self.values(point)
        values |= {"loc": self.centre + self.unit * values["loc"], "scale": self.unit * values["scale"]}
        return values | self.request.fixed

    def _support(self, values: Mapping[str, float]) -> dict[str, float]:
        return self.chart.support({name: np.float64(value) for name, value in values.items()})

    def values(self, point: Mapping[str, float]) -> dict[str, float]:
        """scipy's parameters, for the standardised data."""
        return self.chart.values({name: np.float64(x) for name, x in {**point, **self.constants}.items()})

    def point(self, values: Mapping[str, float]) -> Point:
        values = {**values, **self.fixed}
        point = {name: np.log(values[name]) if name in self.logged else values[name] for name in self.shapes}
        first, last = (values["loc"] + values["scale"] * end for end in self._support(values).values())
        rooms = {"below": self.least - first, "above": last - self.greatest}
        place = {"loc": values["loc"], "scale": np.log(values["scale"])}
        remaining = [name for name in place if name not in self.fixed][len(self.rooms) :]
        point |= {room: max(rooms[room], 0) for room in self.rooms} | {
            name: place[name] for name in remaining
        }
        return {name: float(value) for name, value in point.items()}

    def contains(self, point: Point) -> bool:
        inside = (low <= point[name] <= high for name, (low, high) in self.bounds.items())
        return all(inside) and all(map(isfinite, point.values()))

    def placed(self, shapes: Mapping[str, float]) -> Point:
        """These shapes, placed on the data's quartiles as far as the support allows."""
        values = {**shapes, **self.fixed}
        arguments = [values[name] for name in self.request.names[:-2]]
        try:
            low, middle, high = self.dist.ppf([0.25, 0.5, 0.75], *arguments)
        except (ValueError, RuntimeError, OverflowError):  # scipy's root finder, on an unusual density
            low, middle, high = -1, 0, 1
        first, last = self._support(values).values()
        margin = 0.02 * (self.quartiles[2] - self.quartiles[0] or 1)
        least, greatest = self.least - margin, self.greatest + margin
        if "loc" in self.fixed:
            scale = 1 / max(abs(middle), (high - low) / 2)
            for end, datum in ((first, self.least), (last, self.greatest)):
                if not first <= datum / scale <= last and isfinite(end) and end * datum > 0:
                    scale = datum / end * (1.02 if abs(datum / scale) > abs(end) else 0.98)
            return self.point({**values, "scale": scale})
        scale = max(50 * margin / (high - low), 1.02 * (greatest - least) / (last - first))
        scale = self.fixed.get("scale", scale)
        lowest, highest = greatest - scale * last, least - scale * first
        loc = self.quartiles[1] - scale * middle
        loc = (lowest + highest) / 2 if lowest > highest else np.fmin(np.fmax(loc, lowest), highest)
        return self.point({**values, "loc": loc, "scale": scale})

    def scipys_start(self) -> dict[str, float] | None:
        try:
            return dict(zip(self.request.names, self.dist._fitstart(self.typical), strict=True))
        except (ValueError, RuntimeError, ArithmeticError):  # it matches moments, which may not exist
            return None

    def _log_density(self, values: Mapping[str, float], shift: float = 0) -> Array:
        *shapes, loc, scale = values.values()
        z = (self.exact + shift - loc) / scale
        if self.rooms and not shift:  # only rounding can have put a value beyond such an end
            ends = {room: end for room, end in self._support(values).items() if room in self.rooms}
            z = np.clip(z, ends.get("below", -inf), ends.get("above", inf))
        return np.asarray(self.dist.logpdf(z, *shapes) - np.log(scale))

    def total(self, **point: float) -> float:
        """The log-likelihood, but for a constant."""
        values = self.values(point)
        dist, arguments = self.dist, list(values.values())
        try:
            total = self._log_density(values).sum()
            if len(self.left):
                total += dist.logcdf(self.left, *arguments).sum()
            if len(self.right):
                total += dist.logsf(self.right, *arguments).sum()
            if len(self.intervals[0]):
                below, above = (tail(self.intervals, *arguments) for tail in (dist.cdf, dist.sf))
                total += np.log(np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])).sum()
        except OverflowError:  # Boost, behind some of scipy's densities, raises it at extreme shapes
            return nan
        return float(total)

    def has_spike(self, point: Point) -> bool:
        """Whether the density at some observation collapses within a hair's breadth on both sides."""
        values = self.values(point)
        beside = np.fmax(*(self._log_density(values, shift) for shift in (-1e-7, 1e-7)))
        return not (self._log_density(values) - beside < 0.01).all()
