"""What the built-in families become as their threshold goes to minus infinity."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import NamedTuple

import numpy as np

from .. import families
from .._expr import Value, Values
from .._family import Family
from .._law import Law, Limit
from .._renamed import Renamed, limit
from ..families import Logistic, Normal
from ..families._gumbel_of_minima import GumbelOfMinima

# How many of the limit's scales a threshold lies below its centre, to be near it.
_FAR = 300


class _Entry(NamedTuple):
    family: type[Family]  # of a centre and a scale
    at: Mapping[str, float]
    near: Callable[[Value], Values]  # the parameters, from the distance between threshold and centre
    far: float = _FAR
    kept: str | None = None  # the parameter that becomes the limit's scale


def _power_of_scale(distance: Value) -> Values:
    return {"shape": _FAR, "scale": distance}


_TABLE: Mapping[Law, _Entry] = {
    families.Weibull.formula_law: _Entry(GumbelOfMinima, {"shape": inf, "scale": inf}, _power_of_scale),
    families.LogLogistic.formula_law: _Entry(Logistic, {"shape": inf, "scale": inf}, _power_of_scale),
    families.Gamma.formula_law: _Entry(
        Normal, {"shape": inf, "scale": 0}, lambda d: {"shape": _FAR**2, "scale": d / _FAR**2}
    ),
    families.InverseGamma.formula_law: _Entry(
        Normal, {"shape": inf, "scale": inf}, lambda d: {"shape": _FAR**2, "scale": d * _FAR**2}
    ),
    families.LogNormal.formula_law: _Entry(
        Normal, {"mu": inf, "sigma": 0}, lambda d: {"mu": np.log(d), "sigma": 1 / _FAR}
    ),
    families.BirnbaumSaunders.formula_law: _Entry(
        Normal, {"shape": 0, "scale": inf}, lambda d: {"shape": 1 / _FAR, "scale": d}
    ),
    families.InverseGaussian.formula_law: _Entry(
        Normal, {"mean": inf, "shape": inf}, lambda d: {"mean": d, "shape": d * _FAR**2}
    ),
    families.Nakagami.formula_law: _Entry(
        Normal, {"m": inf, "omega": inf}, lambda d: {"m": _FAR**2 / 4, "omega": d**2}
    ),
    families.Rice.formula_law: _Entry(Normal, {"nu": inf}, lambda d: {"nu": d}, far=30, kept="sigma"),
}


def threshold_limits(law: Law) -> list[Limit]:
    renamed = law if isinstance(law, Renamed) else Renamed(law, {})
    entry = _TABLE.get(renamed.inner)
    if entry is None:
        return []
    scale = renamed.names.get(entry.kept, entry.kept) if entry.kept else "limit_scale"

    def near(**p: Value) -> Values:
        distance = entry.far * p[scale]
        return {"loc": p["limit_centre"] - distance, **renamed.to_outer(entry.near(distance))}

    names = dict(zip(entry.family.formula_law.domains, ("limit_centre", scale), strict=True))
    return [limit(entry.family, {"loc": -inf, **renamed.to_outer(entry.at)}, near, **names)]
