"""Finds the location and the scale of a family that has no starting rule, by what its formula does."""

from __future__ import annotations

import numpy as np

from .._evaluate import evaluate
from .._expr import Expr, Value, Values
from .._law import Law, probes_in

_POINTS = np.array([[-0.9], [0.8], [3.3], [7.1]])


def guessed_starts(law: Law, y: Expr) -> list[Values]:
    """The sample's middle and spread for those two. Without a location there is no start."""
    p = {name: probes_in(domain, k) for k, (name, domain) in enumerate(law.domains.items())}
    density = _logpdf(law, _POINTS, p)

    def is_same(other: Value) -> bool:
        known = np.isfinite(density)
        return bool(known.any() and np.allclose(other[known], density[known], rtol=1e-8, atol=1e-8))

    for location in p:
        if is_same(_logpdf(law, _POINTS + 0.3, p | {location: p[location] + 0.3})):
            doubled = (p | {location: 2 * p[location], name: 2 * p[name]} for name in p)
            densities = (_logpdf(law, 2 * _POINTS, one) + np.log(2) for one in doubled)
            scales = [name for name, other in zip(p, densities, strict=True) if is_same(other)]
            unknown = dict.fromkeys(p, y.trace.lift(np.nan))
            return [unknown | dict.fromkeys(scales, y.std()) | {location: y.median()}]
    return []


def _logpdf(law: Law, y: Value, p: Values) -> Value:
    return evaluate(_formula, (law,), y, *p.values(), pure=False)


def _formula(law: Law, y: Expr, *values: Expr) -> Value:
    return law.logpdf_inside(y, dict(zip(law.domains, values, strict=True)))
