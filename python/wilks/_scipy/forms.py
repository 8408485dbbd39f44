"""scipy's families in terms of ours."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .. import families as f
from .._expr import Value, Values
from .._family import Family
from .._law import Law
from .._slots import Param
from ..composed.shifted import ShiftedLaw
from ..families._centred_uniform import CentredUniform
from ..families._half_normal import half_normal
from ..families._power_law import PowerLaw
from .power_below import PowerBelow
from .stretched_beta import StretchedBeta

Map = Callable[..., tuple[Value, ...]]


class Form(NamedTuple):
    """One of our laws, and the maps between its parameters and scipy's, each in its own order."""

    law: Law
    to_ours: Map
    to_scipy: Map
    ranges: Mapping[str, Param] = {}  # where scipy's family is only a part of ours

    def ours(self, scipys: Values) -> Values:
        return dict(zip(self.law.domains, self.to_ours(*scipys.values()), strict=True))

    def scipys(self, ours: Values, names: list[str]) -> dict[str, Value]:
        return dict(zip(names, self.to_scipy(*(ours[name] for name in self.law.domains)), strict=True))


def _same(*values: Value) -> tuple[Value, ...]:
    return values


def _located(family: type[Family], to_ours: Map = _same, to_scipy: Map = _same, **ranges: Param) -> Form:
    """For a family that has a location of its own."""
    return Form(family.formula_law, to_ours, to_scipy, ranges)


def _shifted(family: type[Family], to_ours: Map = _same, to_scipy: Map = _same, **ranges: Param) -> Form:
    """For a family that begins at zero. The maps leave out the location, which becomes a threshold."""

    def with_threshold(*scipys: Value) -> tuple[Value, ...]:
        return *to_ours(*scipys[:-2], scipys[-1]), scipys[-2]

    def with_location(*ours: Value) -> tuple[Value, ...]:
        *shapes, scale = to_scipy(*ours[:-1])
        return *shapes, ours[-1], scale

    return Form(ShiftedLaw(family.formula_law), with_threshold, with_location, ranges)


def _shape_last(family: type[Family], sign: int = 1) -> Form:
    return _located(
        family, lambda c, loc, scale: (loc, scale, sign * c), lambda loc, scale, c: (sign * c, loc, scale)
    )


def _beta(to_shapes: Map = _same, from_shapes: Map = _same, start: int = 0) -> Form:
    """A beta distribution whose standard form is on (start, 1)."""

    def to_ours(*scipys: Value) -> tuple[Value, ...]:
        *shapes, loc, scale = scipys
        return *to_shapes(*shapes), loc + start * scale if start else loc, loc + scale

    def to_scipy(a: Value, b: Value, low: Value, high: Value) -> tuple[Value, ...]:
        scale = (high - low) / (1 - start)
        return *from_shapes(a, b), low - start * scale if start else low, scale

    return _located(StretchedBeta, to_ours, to_scipy)


_HalfNormal = half_normal(1)

# Of several forms, the first is used in which scipy's fixed parameters are fixed parameters too.
FORMS: dict[str, list[Form]] = {
    "arcsine": [_beta(lambda: (0.5, 0.5), lambda a, b: ())],
    "beta": [_beta()],
    "burr12": [_shifted(f.Burr12)],
    "cauchy": [_located(f.Cauchy)],
    "chi": [
        _shifted(f.Nakagami, lambda df, s: (df / 2, df * s**2), lambda m, w: (2 * m, np.sqrt(w / (2 * m))))
    ],
    "chi2": [_shifted(f.Gamma, lambda df, s: (df / 2, 2 * s), lambda a, s: (2 * a, s / 2))],
    "erlang": [_shifted(f.Gamma)],
    "expon": [_shifted(f.Exponential)],
    "exponnorm": [
        _located(f.ExGaussian, lambda k, loc, s: (loc, s, k * s), lambda loc, s, tau: (tau / s, loc, s))
    ],
    "fatiguelife": [_shifted(f.BirnbaumSaunders)],
    "fisk": [_shifted(f.LogLogistic)],
    "gamma": [_shifted(f.Gamma)],
    "genextreme": [_shape_last(f.GEV, sign=-1)],
    "gengamma": [_shifted(f.GenGamma)],
    "gennorm": [_shape_last(f.GenNormal)],
    "genpareto": [_shifted(f.GenPareto, lambda c, s: (s, c), lambda s, c: (c, s))],
    "gibrat": [_shifted(f.LogNormal, lambda s: (np.log(s), 1), lambda mu, sigma: (np.exp(mu),))],
    "gompertz": [_shifted(f.Gompertz)],
    "gumbel_r": [_located(f.Gumbel)],
    "halfnorm": [_located(_HalfNormal)],
    "invgamma": [_shifted(f.InverseGamma)],
    "invgauss": [_shifted(f.InverseGaussian, lambda mu, s: (mu * s, s), lambda mean, s: (mean / s, s))],
    "invweibull": [
        _located(
            f.GEV,
            lambda c, loc, s: (loc + s, s / c, 1 / c),
            lambda loc, s, shape: (1 / shape, loc - s / shape, s / shape),
            shape=Param(bounds=(0, None)),
        ),
        _shifted(f.GenGamma, lambda c, s: (1, -c, s), lambda a, c, s: (abs(c), s), c=Param(bounds=(None, 0))),
    ],
    "johnsonsu": [_located(f.JohnsonSU)],
    "laplace": [_located(f.Laplace)],
    "levy": [_shifted(f.InverseGamma, lambda s: (0.5, s / 2), lambda a, s: (2 * s,))],
    "logistic": [_located(f.Logistic)],
    "lognorm": [_shifted(f.LogNormal, lambda sd, s: (np.log(s), sd), lambda mu, sd: (sd, np.exp(mu)))],
    "lomax": [_shifted(f.Lomax)],
    "maxwell": [_shifted(f.Nakagami, lambda s: (1.5, 3 * s**2), lambda m, w: (np.sqrt(w) / sqrt(3),))],
    "nakagami": [_shifted(f.Nakagami, lambda m, s: (m, s**2), lambda m, w: (m, np.sqrt(w)))],
    "norm": [_located(f.Normal)],
    "pareto": [
        Form(
            ShiftedLaw(f.Lomax.formula_law),
            lambda b, loc, s: (b, s, loc + s),
            lambda b, s, first: (b, first - s, s),
        ),
        _shifted(f.Pareto),
    ],
    "powerlaw": [
        _located(PowerBelow, lambda a, loc, s: (a, loc + s, s), lambda a, high, s: (a, high - s, s)),
        _shifted(PowerLaw),
    ],
    "rayleigh": [_shifted(f.Rayleigh)],
    "rice": [_shifted(f.Rice, lambda b, s: (b * s, s), lambda nu, s: (nu / s, s))],
    "semicircular": [_beta(lambda: (1.5, 1.5), lambda a, b: (), start=-1)],
    "skewnorm": [_shape_last(f.SkewNormal)],
    "t": [_located(f.StudentT)],
    "uniform": [
        _located(f.Uniform, lambda loc, s: (loc, loc + s), lambda low, high: (low, high - low)),
        _located(CentredUniform, lambda loc, s: (loc + s / 2, s / 2), lambda mid, s: (mid - s, 2 * s)),
    ],
    "vonmises": [_located(f.VonMises, lambda kappa, loc, s: (loc, kappa), lambda mu, kappa: (kappa, mu, 1))],
    "wald": [_shifted(f.InverseGaussian, lambda s: (s, s), lambda mean, s: (mean,))],
    "weibull_min": [_shifted(f.Weibull)],
}

MIRROR_IMAGES = {"gumbel_l": "gumbel_r", "levy_l": "levy", "weibull_max": "weibull_min"}


def is_known(dist: Any) -> bool:
    """A subclass may have another density under the same name."""
    is_listed = dist.name in FORMS or dist.name in MIRROR_IMAGES
    return is_listed and type(dist) is type(getattr(stats, dist.name))
