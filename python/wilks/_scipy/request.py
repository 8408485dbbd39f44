"""The arguments of scipy's `fit`, checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any

import numpy as np
from scipy import stats

from .._cache import cached_property
from .._censored import Censored, from_scipy, is_scipy_censored
from .._columns import Array, as_numbers
from .._domains import Domain, positive, real
from .._errors import DataError
from .errors import NothingToFitError


@dataclass(frozen=True)
class Request:
    """Each row lies in (lower, upper]. Without censoring, the two are one array."""

    dist: Any
    lower: Array
    upper: Array
    fixed: dict[str, float]
    guesses: dict[str, float]

    @cached_property
    def names(self) -> list[str]:
        return [*shape_names(self.dist), "loc", "scale"]

    @property
    def free(self) -> list[str]:
        return [name for name in self.names if name not in self.fixed]

    @property
    def response(self) -> Array | Censored:
        return self.lower if self.lower is self.upper else Censored(self.lower, self.upper)

    @cached_property
    def exact(self) -> Array:
        return self.lower if self.lower is self.upper else self.lower[self.lower == self.upper]

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return domains_of(self.dist)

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


def shape_names(dist: Any) -> list[str]:
    return str(dist.shapes or "").replace(",", " ").split()


def domains_of(dist: Any) -> dict[str, Domain]:
    """scipy's own distributions declare the ranges of their shapes; a user's subclass need not."""
    declared = {info.name: info for info in getattr(dist, "_shape_info", list)()}
    shapes = dict.fromkeys(shape_names(dist), real)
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


def read(dist: Any, data: Any, guesses: Sequence[float], keywords: Mapping[str, Any]) -> Request:
    shapes = shape_names(dist)
    if len(guesses) > len(shapes):
        raise TypeError(f"too many positional arguments: the shapes of {dist.name} are {shapes}")
    spellings = {name: [f"f{k}", f"f{name}", f"fix_{name}"] for k, name in enumerate(shapes)}
    spellings |= {"loc": ["floc"], "scale": ["fscale"]}
    known = ["loc", "scale", "method", *(key for keys in spellings.values() for key in keys)]
    if unknown := [key for key in keywords if key not in known]:
        raise TypeError(f"unknown arguments {unknown}; a fit of {dist.name} takes {known}")

    fixed = {}
    for name, keys in spellings.items():
        given = [key for key in keys if keywords.get(key) is not None]
        if len(given) > 1:
            raise ValueError(f"{name} is fixed more than once, by {' and '.join(given)}")
        if given:
            fixed[name] = float(keywords[given[0]])
    if len(fixed) == len(spellings):
        raise NothingToFitError("All parameters fixed. There is nothing to optimize.")
    domains = domains_of(dist)
    for name, value in fixed.items():
        if not _is_inside(value, domains[name]) and not _is_allowed_infinity(dist, name, value):
            raise ValueError(f"{name} must be fixed at {domains[name]}, not at {value}")

    starts = dict(zip(shapes, guesses, strict=False)) | {
        name: keywords.get(name) for name in ("loc", "scale")
    }
    usable = {
        name: float(value)
        for name, value in starts.items()
        if value is not None and name not in fixed and _is_inside(float(value), domains[name])
    }
    return Request(dist, *_read_rows(data), fixed, usable)


def _is_inside(value: float, domain: Domain) -> bool:
    return isfinite(value) and not any(domain.excludes(value))


def _is_allowed_infinity(dist: Any, name: str, value: float) -> bool:
    """As for an open end of truncnorm."""
    return name in shape_names(dist) and value in (-inf, inf) and dist.name.startswith("trunc")


def _read_rows(data: Any) -> tuple[Array, Array]:
    if is_scipy_censored(data):
        lower, upper = from_scipy(data).parts.values()
        if data.num_censored():
            return lower, upper
        data = lower
    values = as_numbers(data, "data").astype(float, copy=False).ravel()
    if not len(values):
        raise DataError("data is empty: there is nothing to fit")
    if not (finite := np.isfinite(values)).all():
        row = finite.argmin()
        raise DataError(f"The data contains non-finite values: {values[row]} in row {row}")
    return values, values
