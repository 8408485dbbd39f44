"""scipy's power law with its upper end as a parameter, which the greatest observation then estimates."""

from __future__ import annotations

from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value, Values
from .._family import family
from .._law import Limit
from .._renamed import limit
from ..families._formulas import given_or


@family(
    a=positive, high=real, width=positive, support=lambda high, width: (high - width, high), singular=True
)
def PowerBelow(y: Value, a: Value, high: Value, width: Value) -> Value:
    """A density that grows as a power of the distance from ``high - width``."""
    return np.log(a) - np.log(width) + (a - 1) * np.log1p((y - high) / width)


@family(high=real, step=positive, support=lambda high: (-inf, high))
def MirroredExponential(y: Value, high: Value, step: Value) -> Value:
    """``high - y`` has an exponential distribution."""
    return (y - high) / step - np.log(step)


PowerBelow.formula_law.pure = MirroredExponential.formula_law.pure = True
MirroredExponential.formula_law.define("logcdf", lambda y, high, step: (y - high) / step)
MirroredExponential.formula_law.define("ppf", lambda p, high, step: high + step * np.log(p))
MirroredExponential.formula_law.define("closed_form", lambda y: {"high": y.max(), "step": y.max() - y.mean()})


@PowerBelow.define
def logcdf(y: Value, a: Value, high: Value, width: Value) -> Value:
    return a * np.log1p((y - high) / width)


@PowerBelow.define
def ppf(p: Value, a: Value, high: Value, width: Value) -> Value:
    return high + width * np.expm1(np.log(p) / a)


@PowerBelow.define
def start(y: Value, width: Value) -> list[Values]:
    spread = y.max() - y.min()

    def with_width(width: Value) -> Values:
        high = y.max() + (width - spread) / 100
        return {"a": -1 / np.log1p((y - high) / width).mean(), "high": high, "width": width}

    return [with_width(given_or(width, factor * spread)) for factor in (1.01, 1.3, 3)]


@PowerBelow.define
def limits() -> list[Limit]:
    return [
        limit(MirroredExponential, {"a": inf, "width": inf}, lambda step: {"a": 100, "width": 100 * step})
    ]
