"""Refuses a user's density that does not integrate to one, where the result would depend on that."""

from __future__ import annotations

from collections.abc import Iterator
from math import exp
from typing import TYPE_CHECKING

import numpy as np

from .._expr import Value, Values
from .._law import Law
from .._schemes import Scheme
from .._wrapper import Wrapper
from .base import compute, trace_of
from .mixture_law import MixtureLaw
from .truncated import TruncatedLaw

if TYPE_CHECKING:
    from .._result import Fit

# Lets a constant with few digits pass, or a tail that is cut off far out.
_TOLERANCE = 1e-3


def needs_unit_mass(scheme: Scheme) -> bool:
    """Tails do, since one is the complement of the other. A window with two ends renormalises."""
    ends = sum(end is not None for end in scheme.window)
    return ends == 1 or (ends == 0 and scheme.form != "exact")


def has_own_parts(law: Law, is_needed: bool) -> bool:
    """Whether `check_mass` has anything to check."""
    return any(_own_parts(law, dict.fromkeys(law.domains), is_needed))


def check_mass(fit: Fit, law: Law, is_needed: bool) -> None:
    """`is_needed` says whether the whole law must have unit mass. A mixture's components always must."""
    if not has_own_parts(law, is_needed):
        return
    try:
        dist = fit.dist
    except ValueError:  # it differs by row, and the rows are on Dask's workers
        return
    first_row = {name: float(np.ravel(value)[0]) for name, value in dist.slots.items()}
    for part, p in _own_parts(dist.law, first_row, is_needed):
        log_mass = float(compute(_log_mass, part, p))
        if abs(log_mass) > _TOLERANCE:
            verb = "sums" if part.discrete else "integrates"
            raise ValueError(
                f"{part.name} {verb} to {exp(min(log_mass, 709)):.4g} at the estimate, but mixtures, tails "
                "and comparisons need 1. Return the log of the density with all its constants, and declare "
                f"its support; or let wk.Truncated({part.name}, lower, upper) normalise it on a window"
            )


def _own_parts(law: Law, p: Values, is_needed: bool) -> Iterator[tuple[Law, Values]]:
    if law.pure:
        return
    if isinstance(law, MixtureLaw):
        for component in law.components:
            yield from _own_parts(component.law, p, True)
    elif isinstance(law, TruncatedLaw) and law.own:
        yield from _own_parts(law.inner, law.to_inner(p), len(law.own) == 1)
    elif isinstance(law, Wrapper):
        yield from _own_parts(law.inner, law.to_inner(p), is_needed or law.has_atom)
    elif is_needed:
        yield law, p


def _log_mass(law: Law, p: Values) -> Value:
    trace = trace_of(p)
    return trace.integral(*law.range_within(None, None, p), law.discrete, lambda t: law.logpdf_inside(t, p))
