"""The arguments of scipy's `fit`, checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf, isfinite
from typing import Any

import numpy as np
from scipy import stats

from .._cache import CACHE_SIZE, cached_property
from .._censored import Censored, from_scipy, is_scipy_censored
from .._columns import Array, as_numbers
from .._domains import Domain, positive, real
from .._errors import DataError
from .errors import NothingToFitError


@dataclass
class Request:
    """Each row lies in (lower, upper]. Without censoring, the two are one array."""

    dist: Any
    domains: Mapping[str, Domain]  # in scipy's order
    lower: Array
    upper: Array
    fixed: dict[str, float]
    guesses: dict[str, float]

    @property
    def names(self) -> list[str]:
        return list(self.domains)

    @property
    def free(self) -> list[str]:
        return [name for name in self.domains if name not in self.fixed]

    @property
    def response(self) -> Array | Censored:
        return self.lower if self.lower is self.upper else Censored(self.lower, self.upper)

    @cached_property
    def exact(self) -> Array:
        return self.lower if self.lower is self.upper else self.lower[self.lower == self.upper]

    def check_finite(self) -> None:
        """For where the engine has refused the data, or will not see them."""
        if self.lower is self.upper and not (finite := np.isfinite(self.lower)).all():
            row = finite.argmin()
            raise DataError(f"The data contains non-finite values: {self.lower[row]} in row {row}") from None

    def from_origin(self) -> Request:
        """The same question about the data less their fixed location."""
        if not (loc := self.fixed.get("loc")):
            return self
        lower = self.lower - loc
        upper = lower if self.lower is self.upper else self.upper - loc
        return replace(self, lower=lower, upper=upper, fixed=self.fixed | {"loc": 0.0})

    def mirrored(self, dist: Any) -> Request:
        """The same question about the negated data, for the mirror image `dist`."""
        lower = -self.upper
        upper = lower if self.lower is self.upper else -self.lower
        return replace(
            self, dist=dist, lower=lower, upper=upper, fixed=mirror(self.fixed), guesses=mirror(self.guesses)
        )


def mirror(values: Mapping[str, float]) -> dict[str, float]:
    return {name: -value if name == "loc" else value for name, value in values.items()}


@lru_cache(CACHE_SIZE)
def domains_of(dist: Any) -> Mapping[str, Domain]:
    """scipy's own distributions declare the ranges of their shapes; a user's subclass need not."""
    declared = {info.name: info for info in getattr(dist, "_shape_info", list)()}
    shapes = dict.fromkeys(str(dist.shapes or "").replace(",", " ").split(), real)
    for name in shapes.keys() & declared.keys():
        lower, upper = map(float, declared[name].endpoints)
        shapes[name] = Domain(lower, upper, closed=lower > -inf and bool(declared[name].inclusive[0]))
    return {**shapes, "loc": real, "scale": positive}


def is_for_scipy(dist: Any, keywords: Mapping[str, Any]) -> bool:
    """Whether the call asks for something other than the maximum, such as an optimizer's own bounds."""
    if not isinstance(dist, stats.rv_continuous):
        raise TypeError(
            "dist must be a continuous distribution of scipy.stats that is not frozen, such as stats.gamma, "
            f"not {type(dist).__name__}; wk.fit takes discrete families"
        )
    method = keywords.get("method", "MLE")
    if str(method).upper() not in ("MLE", "MM"):
        raise ValueError(f"method must be 'MLE' or 'MM', not {method!r}")
    return method.upper() == "MM" or "optimizer" in keywords


@lru_cache(CACHE_SIZE)
def _fixing_keywords(dist: Any) -> Mapping[str, str]:
    """Each with the parameter that it fixes."""
    shapes = list(domains_of(dist))[:-2]
    spellings = {key: name for k, name in enumerate(shapes) for key in (f"f{k}", f"f{name}", f"fix_{name}")}
    return spellings | {"floc": "loc", "fscale": "scale"}


def read(dist: Any, data: Any, guesses: Sequence[float], keywords: Mapping[str, Any]) -> Request:
    domains, fixing = domains_of(dist), _fixing_keywords(dist)
    if len(guesses) > len(domains) - 2:
        raise TypeError(f"too many positional arguments: the shapes of {dist.name} are {list(domains)[:-2]}")
    fixed: dict[str, float] = {}
    starts = dict(zip(domains, guesses, strict=False))
    for key, value in keywords.items():
        if key in ("loc", "scale"):
            starts[key] = value
        elif key not in fixing and key != "method":
            known = ["loc", "scale", "method", *fixing]
            unknown = [other for other in keywords if other not in known]
            raise TypeError(f"unknown arguments {unknown}; a fit of {dist.name} takes {known}")
        elif key in fixing and value is not None:
            if (name := fixing[key]) in fixed:
                keys = [
                    other for other in fixing if fixing[other] == name and keywords.get(other) is not None
                ]
                raise ValueError(f"{name} is fixed more than once, by {' and '.join(keys)}")
            fixed[name] = float(value)
    if len(fixed) == len(domains):
        raise NothingToFitError("All parameters fixed. There is nothing to optimize.")
    for name, value in fixed.items():
        if not is_inside(value, domains[name]) and not _is_allowed_infinity(dist, name, value):
            raise ValueError(f"{name} must be fixed at {domains[name]}, not at {value}")
    usable = {
        name: float(value)
        for name, value in starts.items()
        if value is not None and name not in fixed and is_inside(float(value), domains[name])
    }
    return Request(dist, domains, *_read_rows(data), fixed, usable)


def is_inside(value: float, domain: Domain) -> bool:
    return isfinite(value) and not any(domain.excludes(value))


def _is_allowed_infinity(dist: Any, name: str, value: float) -> bool:
    """As for an open end of truncnorm."""
    return name not in ("loc", "scale") and value in (-inf, inf) and dist.name.startswith("trunc")


def _read_rows(data: Any) -> tuple[Array, Array]:
    if is_scipy_censored(data):
        lower, upper = from_scipy(data).parts.values()
        if data.num_censored():
            return lower, upper
        data = lower
    values = as_numbers(data, "data").astype(float, copy=False).ravel()
    if not len(values):
        raise DataError("data is empty: there is nothing to fit")
    return values, values
