"""One of our laws in scipy's parameters, for fixed values that tie two of ours together."""

from __future__ import annotations

from collections.abc import Mapping
from math import nan

import numpy as np

from .._cache import cached_property
from .._domains import Domain
from .._expr import Expr, Value, Values
from .._law import Law
from .forms import Form


class TiedLaw(Law):
    """A fixed K of exponnorm, for one, fixes only the ratio of the ex-Gaussian's tau and sigma."""

    pure = True

    def __init__(self, name: str, form: Form, domains: Mapping[str, Domain]) -> None:
        self.name, self.form, self.domains = name, form, domains
        self.inner = form.law
        self.singular = form.law.singular

    def _ours(self, p: Values) -> Values:
        trace = p["loc"].trace
        ours = self.form.ours({name: p[name] for name in self.domains})
        return {name: trace.lift(value) for name, value in ours.items()}

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        return self.inner.closed_ends

    def support(self, p: Values) -> tuple[Value, Value]:
        return self.inner.support(self._ours(p))

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self.inner.logpdf_inside(y, self._ours(p))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.inner.log_tail_inside(y, self._ours(p), upper)

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        determined = self.form.ours({name: float(name in fixed) or nan for name in self.domains})
        ours = self._ours({name: y.trace.lift(fixed.get(name, 1)) for name in self.domains})
        known = {name: value for name, value in ours.items() if not np.isnan(determined[name])}
        points = (
            self.form.scipys({**start, **known}, list(self.domains)) for start in self.inner.starts(y, known)
        )
        return [self._covering(y, {**point, **fixed}) for point in points]

    def _covering(self, y: Expr, start: Values) -> Values:
        """A support of finite width is centred on the data."""
        lower, upper = self.support({name: y.trace.lift(value) for name, value in start.items()})
        shift = (y.min() - lower + y.max() - upper) / 2
        return {**start, "loc": start["loc"] + np.where(np.isfinite(shift), shift, 0)}
