"""The beta distribution between any two ends, and the gamma distributions that it tends to."""

from __future__ import annotations

from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value, Values
from .._family import family
from .._law import Limit
from .._renamed import limit
from ..composed.shifted import ShiftedLaw
from ..families import Beta, Gamma, Normal, beta, gamma
from ..families._formulas import given_or

_BETA, _GAMMA = Beta.formula_law, Gamma.formula_law
_SHIFTED_GAMMA = ShiftedLaw(_GAMMA)

# A shape at which the family is near its limit.
_FAR = 300


@family(a=positive, b=positive, low=real, high=real, support=lambda low, high: (low, high), singular=True)
def StretchedBeta(y: Value, a: Value, b: Value, low: Value, high: Value) -> Value:
    """The four-parameter beta distribution."""
    width = high - low
    return _BETA.logpdf_inside((y - low) / width, {"a": a, "b": b}) - np.log(width)


@family(b=positive, step=positive, high=real, support=lambda high: (-inf, high), singular=True)
def MirroredGamma(y: Value, b: Value, step: Value, high: Value) -> Value:
    """``high - y`` has a gamma distribution."""
    return _GAMMA.logpdf_inside(high - y, {"shape": b, "scale": step})


StretchedBeta.formula_law.pure = MirroredGamma.formula_law.pure = True


def _define_beta() -> None:
    @StretchedBeta.define
    def logcdf(y: Value, a: Value, b: Value, low: Value, high: Value) -> Value:
        return beta.logcdf((y - low) / (high - low), a, b)

    @StretchedBeta.define
    def logsf(y: Value, a: Value, b: Value, low: Value, high: Value) -> Value:
        return beta.logcdf((high - y) / (high - low), b, a)

    @StretchedBeta.define
    def start(y: Value, low: Value, high: Value) -> list[Values]:
        def with_margins(below: float, above: float) -> Values:
            first, last = given_or(low, y.min() - below * y.std()), given_or(high, y.max() + above * y.std())
            return {**beta.start((y - first) / (last - first)), "low": first, "high": last}

        return [with_margins(below, above) for below in (1, 0.02) for above in (1, 0.02)]

    @StretchedBeta.define
    def limits() -> list[Limit]:
        def near_gamma(low: Value, step: Value) -> Values:
            return {"b": _FAR, "high": low + _FAR * step}

        def near_mirrored(high: Value, step: Value) -> Values:
            return {"a": _FAR, "low": high - _FAR * step}

        def near_normal(mu: Value, sigma: Value) -> Values:
            reach = sigma * np.sqrt(2 * _FAR + 1)
            return {"a": _FAR, "b": _FAR, "low": mu - reach, "high": mu + reach}

        return [
            limit(_SHIFTED_GAMMA, {"b": inf, "high": inf}, near_gamma, shape="a", scale="step", loc="low"),
            limit(MirroredGamma, {"a": inf, "low": -inf}, near_mirrored),
            limit(Normal, {"a": inf, "b": inf, "low": -inf, "high": inf}, near_normal),
        ]


def _define_mirrored_gamma() -> None:
    @MirroredGamma.define
    def logcdf(y: Value, b: Value, step: Value, high: Value) -> Value:
        return gamma.logsf(high - y, b, step)

    @MirroredGamma.define
    def logsf(y: Value, b: Value, step: Value, high: Value) -> Value:
        return gamma.logcdf(high - y, b, step)

    @MirroredGamma.define
    def start(y: Value, b: Value, high: Value) -> list[Values]:
        fixed = ({} if b is None else {"shape": b}) | ({} if high is None else {"loc": -high})
        return [
            {"b": point["shape"], "step": point["scale"], "high": -point["loc"]}
            for point in _SHIFTED_GAMMA.starts(-y, fixed)
        ]


_define_beta()
_define_mirrored_gamma()
