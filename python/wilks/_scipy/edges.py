"""Tuples that scipy can evaluate, for estimates on an edge of the support or at a limit of the family."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

import numpy as np

from .._columns import Array
from .._model import Model
from .forms import Form
from .request import Request, is_inside

# How large a shape is made that should be infinite. scipy's formulas lose their digits somewhere on the way.
_FAR = 10.0 ** np.arange(0.5, 24, 0.25)
_CLOSE_ENOUGH = 1e-11  # in the log-density
_SHARES = np.linspace(0.02, 0.98, 13)


@contextmanager
def quietly() -> Iterator[None]:
    """scipy warns of overflow and the like at trial values, which are not the caller's concern."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def is_ordinary(request: Request, values: dict[str, float]) -> bool:
    return all(is_inside(value, request.domains[name]) for name, value in values.items())


def covering(request: Request, values: dict[str, float]) -> dict[str, float]:
    """Undoes the rounding that leaves an observation just outside a support that should end on it."""
    if not len(request.exact):
        return values
    *shapes, loc, scale = values.values()
    first, last = request.dist._get_support(*shapes)
    if first == -inf and last == inf:
        return values
    least, greatest = request.exact.min(), request.exact.max()
    for ulps in 2.0 ** np.arange(12):
        below, above = (least - loc) / scale < first, (greatest - loc) / scale > last
        if not (below or above):
            break
        step = ulps * np.spacing(max(abs(loc), abs(least if below else greatest), scale))
        if "loc" in request.free and (below or "scale" not in request.free):
            loc += -step if below else step
        elif "scale" in request.free:
            scale += step if (first < 0 if below else last > 0) else -step
    return values | {"loc": loc, "scale": scale}


def near_limit(
    request: Request, form: Form, values: dict[str, float], limit: Model
) -> tuple[dict[str, float], float]:
    """The rung of a ladder of extreme shapes at which scipy is closest to the limit, and how close."""
    far = np.tile(_FAR, 3)
    shapes = _extreme_shapes(request, values, limit, far)
    with quietly():
        standard = Model(
            form.law, form.ours(shapes | {"loc": np.zeros_like(far), "scale": np.ones_like(far)})
        )
        # A steep flank that stands for the end of a support must lie just beyond the data.
        stretch = 1 + np.repeat([0, 1, -1], len(_FAR)) * np.maximum(far**-0.75, 1e-14)
        loc, scale = _placed(request, standard, limit, stretch)
        candidates = shapes | {"loc": loc, "scale": scale}
        errors = _discrepancy(request, candidates, limit)
    # No further than needed: some of scipy's other methods slow down without bound as a shape grows.
    close = np.flatnonzero(errors <= max(errors.min(), _CLOSE_ENOUGH))
    best = close[far[close].argmin()]
    return {name: float(column[best]) for name, column in candidates.items()}, float(errors[best])


def _extreme_shapes(request: Request, values: dict[str, float], limit: Model, far: Array) -> dict[str, Array]:
    shapes = {name: values[name] for name in request.names[:-2]}
    # Where one shape vanishes as another grows, the limit is a power law, and their product is its index.
    index = limit.params.get("index", 1)

    def extreme(name: str, value: float) -> Array:
        if is_ordinary(request, {name: value}):
            return np.full_like(far, value)
        return np.sign(value) * index * far if np.isinf(value) else 1 / far

    return {name: extreme(name, value) for name, value in shapes.items()}


def _placed(request: Request, standard: Model, limit: Model, stretch: Array) -> tuple[Array, Array]:
    """The location and scale that match the limit's quartiles, as far as they are free to."""
    shares = np.array([0.25, 0.5, 0.75])
    low, middle, high = standard.ppf(shares[:, None])
    wanted = limit.ppf(shares)
    if "scale" in request.fixed:
        scale = np.full_like(stretch, request.fixed["scale"])
    elif "loc" in request.fixed:
        scale = stretch * np.abs(wanted - request.fixed["loc"]).sum() / (abs(low) + abs(middle) + abs(high))
    else:
        scale = stretch * (wanted[2] - wanted[0]) / (high - low)
    if "loc" in request.fixed:
        return np.full_like(stretch, request.fixed["loc"]), scale
    shift = (stretch - 1) * (wanted[2] - wanted[0]) if "scale" in request.fixed else 0
    return wanted[1] - scale * middle + shift, scale


def _discrepancy(request: Request, candidates: dict[str, Array], limit: Model) -> Array:
    """Point by point, so that scipy's rounding errors count against a candidate whatever their sign."""
    extremes = [request.exact.min(), request.exact.max()] if len(request.exact) else []
    points = np.concatenate([limit.ppf(_SHARES), extremes])[:, None]
    errors = np.abs(request.dist.logpdf(points, *candidates.values()) - limit.logpdf(points)).mean(axis=0)
    return np.where(np.isnan(errors), inf, errors)
