"""Wald's statistic: how far the estimates are from the null, in their own covariance."""

from __future__ import annotations

from math import isfinite, isnan, remainder, tau

import numpy as np

from .._core import hypotheses as core
from .._verdicts import in_words
from ._restriction import Restriction


def wald_statistic(under: Restriction) -> float:
    null, space, estimate = under.null, under.space, under.fit.estimate
    if under.is_singular:
        raise ValueError("Wald's test cannot measure the distance to a limit of the family; use kind='lr'")
    estimates, errors = estimate.estimates, estimate.errors
    if space.has_cells and any(estimates[k] > 0 for k, end in null.forced.items() if end == 0):
        return np.inf
    involved = sorted(null.values)
    angles = [row for row, index in enumerate(involved) if index in space.angles]
    if null.formulas:
        constraints = null.constraints()
        assert constraints is not None
        gaps, slopes = core.linearise(constraints, estimates)
        involved = np.flatnonzero(slopes.any(axis=0)).tolist()
        slopes = slopes[:, involved]
    else:
        gaps, slopes = np.array([estimates[k] - null.values[k] for k in involved]), np.eye(len(involved))
    for row in angles:
        gaps[row] = remainder(gaps[row], tau)

    # An estimate that an edge or a constraint holds does not vary. One at a kink does, by an unknown amount.
    held = [k for k in involved if isnan(errors[k])]
    # But an edge that the null does not share has only hidden the variance, except that of an empty cell.
    is_tied = null.own is not None and (null.forced_constraints or not all(core.describe(null.own)[1]))
    is_explained = is_tied or space.has_cells or null.forced.keys() >= set(held)
    statistic = core.wald(gaps, slopes, involved, errors, estimate.correlation)
    if is_explained and isfinite(statistic):
        return statistic
    if held:
        names = in_words([space.label(k) for k in held])
        raise ValueError(f"Wald's test needs standard errors, and there is none for {names}; use kind='lr'")
    raise ValueError(
        f"the {under.fit.cov_kind} covariance of these {len(gaps)} restriction(s) is singular, as with too "
        "few clusters; test fewer at once"
    )
