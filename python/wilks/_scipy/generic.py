"""Fits of any other scipy distribution, from its log-density."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, count, product
from math import inf, isfinite, nan
from typing import Any

import numpy as np
from scipy import optimize

from .._columns import Array
from .._domains import Domain
from .._errors import DataError, EstimationError
from .._fit import fit
from .._maximize import maximize
from .edges import covering, quietly
from .errors import outside_support, translate
from .request import Request
from .standardised import Point, Standardised
from .traced import traced_model

_SEARCHES = 3
_CALLS_A_PARAMETER = 250
_MOST_SHAPES = 64
_SIMPLEX_ROUNDS = 6

# Log-likelihoods closer than this are the same maximum.
_TIE = 1e-7
_SETTLED = 1e-3  # what a last simplex may still gain, creeping along a plateau


def estimate(request: Request, rival: dict[str, float] | None = None) -> dict[str, float]:
    """`rival` is an answer that stands unless a higher one is found."""
    request.check_finite()
    with quietly():
        model = Standardised(request)
        found, errors = [], []
        if rival:
            found.append(_climb(model, model.point(model.standardise(rival))))
        few = model.thinned()
        for start in _starts(few) if few is model else _distinct_ends(few):
            try:
                found.append(_search(model, start))
            except EstimationError as error:
                errors.append(error)
        if not found and not errors:
            outside = outside_support(request.dist.name, request.fixed)
            raise DataError(f"at every start tried, {outside}; check the fixed values, or pass guesses")
        has_rivals = len(found) + len(errors) > 1
        heights = [model.total(**point) if has_rivals else 0 for point in found]
        for lost in _ranked(model, [error.fit.params for error in errors]):
            if model.total(**lost) > max(heights, default=-inf) + _TIE and (point := _settle(model, lost)):
                found.append(point)
                heights.append(model.total(**point))
        if not found:
            raise translate(errors[0], request.dist.name, request.fixed)
        best = model.in_data_units(found[int(np.argmax(np.fmax(heights, -inf)))])
        return _evaluable(request, covering(request, best))


def _distinct_ends(few: Standardised) -> list[Point]:
    """Where the searches on a thinned sample end, each once. One that is lost there keeps its start."""
    ends: list[Point] = []
    for start in _starts(few):
        with suppress(EstimationError):
            start = end if few.contains(end := _search(few, start)) else start
        if not any(np.allclose([*start.values()], [*other.values()], 1e-5, 1e-5) for other in ends):
            ends.append(start)
    return ends


def _search(model: Standardised, start: Point) -> Point:
    if all(map(isfinite, model.constants.values())) and (traced := traced_model(model, start)):
        return fit(traced, model.exact, start=start, method="newton").params
    return maximize(_rationed(model, len(start)), start, bounds=model.bounds).params


def _evaluable(request: Request, values: dict[str, float]) -> dict[str, float]:
    """Some densities vanish beyond an end that they do not declare, and rounding may cross it."""
    units = {name: values["scale" if name == "loc" else name] for name in request.free}
    steps = [sign * size for size in (1e-14, 1e-12, 1e-10, 1e-8) for sign in (1, -1)]
    nudged = (values | {name: values[name] + step * unit} for step in steps for name, unit in units.items())
    for moved in chain([values], nudged):
        if np.isfinite(request.dist.logpdf(request.exact, *moved.values())).all():
            return moved
    return values


def _rationed(model: Standardised, parameters: int) -> Callable[..., float]:
    """The log-likelihood, until a search has had enough calls: at a kink, it would take thousands more."""
    calls = count()

    def total(**point: float) -> float:
        return model.total(**point) if next(calls) < _CALLS_A_PARAMETER * parameters else nan

    return total


def _starts(model: Standardised) -> list[Point]:
    """The best few of a grid of shapes, then scipy's own start, and the caller's."""
    request = model.request
    names = [name for name in request.free if name not in ("loc", "scale")]
    grid = list(product(*(_typical_values(request.domains[name]) for name in names)))
    if len(grid) > _MOST_SHAPES:
        grid = [grid[k] for k in np.random.default_rng(0).choice(len(grid), _MOST_SHAPES, replace=False)]
    ranked = _ranked(model, [model.placed(dict(zip(names, shapes, strict=True))) for shapes in grid])
    starts = ranked[:_SEARCHES] + _ranked(model, list(_suggestions(model, ranked[:1])))
    return [start for k, start in enumerate(starts) if start not in starts[:k]]


def _suggestions(model: Standardised, best: list[Point]) -> Iterator[Point]:
    request = model.request
    usual = model.scipys_start()
    if usual:
        yield model.point(usual)
        yield model.point(usual | {"loc": 0, "scale": 1})  # for shapes that are the ends themselves
    if request.guesses and (others := model.values(best[0]) if best else usual):
        guessed = others | model.standardise(request.guesses)
        yield model.point(guessed)
        yield model.placed({name: guessed[name] for name in request.names[:-2]})


def _ranked(model: Standardised, points: list[Point]) -> list[Point]:
    heights = [model.total(**point) if model.contains(point) else -inf for point in points]
    return [points[k] for k in np.argsort(np.negative(heights)) if isfinite(heights[k])]


def _typical_values(domain: Domain) -> list[float]:
    if isfinite(domain.lower) and isfinite(domain.upper):
        return [domain.lower + share * (domain.upper - domain.lower) for share in (0.1, 0.3, 0.5, 0.7, 0.9)]
    if isfinite(domain.lower) or isfinite(domain.upper):
        end, side = (domain.lower, 1) if isfinite(domain.lower) else (domain.upper, -1)
        return [end + side * distance for distance in (0.001, 0.3, 1.1, 2.5, 6, 20)]
    return [-2, -0.5, 0.1, 0.7, 2, 5]


def _settle(model: Standardised, point: Point) -> Point | None:
    """A maximum at a kink, on a ridge or on a plateau, where derivatives cannot verify it.

    It counts if a fresh simplex gains next to nothing, and no observation sits on a spike of the density.
    """
    for _ in range(_SIMPLEX_ROUNDS):
        before, point = model.total(**point), _climb(model, point)
        if model.has_spike(point):
            return None
        if model.total(**point) - before < _SETTLED:
            return point
    return None


def _climb(model: Standardised, point: Point) -> Point:
    def cost(vector: Array) -> float:
        height = model.total(**dict(zip(point, vector, strict=True)))
        return -height if isfinite(height) else inf

    start = np.array(list(point.values()))
    simplex = start + np.vstack([np.zeros(len(start)), 0.05 * np.eye(len(start))])
    options: Any = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": _TIE / 10, "adaptive": len(start) > 2}
    bounds = [model.bounds.get(name, (None, None)) for name in point]
    best = optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options).x
    return dict(zip(point, best.tolist(), strict=True))
