"""Wald's statistic: how far the estimates are from the null, in their own covariance."""

from __future__ import annotations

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
    if null.formulas:
        constraints = null.constraints()
        assert constraints is not None
        gaps, slopes = core.linearise(constraints, estimates)
        involved = np.flatnonzero(slopes.any(axis=0))
        slopes = slopes[:, involved]
    else:
        involved = np.array(list(null.values))
        gaps, slopes = estimates[involved] - list(null.values.values()), np.eye(len(involved))

    # An estimate that an edge or a constraint holds does not vary. One at a kink does, by an unknown amount.
    is_held = np.isnan(errors[involved])
    slopes = np.where(is_held, 0, slopes * errors[involved])
    lengths = np.abs(slopes).max(axis=1)
    counts = (lengths > 0) | (gaps != 0)
    is_explained = null.own is not None or space.on_edge(estimates)[involved[is_held]].all()
    if not (is_explained and (lengths[counts] > 0).all() and np.isfinite(gaps).all()):
        names = in_words([space.label(k) for k in involved[is_held]])
        raise ValueError(
            f"Wald's test needs standard errors, and there is none for {names or 'this null'}; use kind='lr'"
        )
    if not counts.any():
        return 0.0
    slopes, gaps = slopes[counts] / lengths[counts, None], gaps[counts] / lengths[counts]
    correlation = np.nan_to_num(estimate.correlation[involved[:, None], involved])
    variances, axes = np.linalg.eigh(slopes @ correlation @ slopes.T)
    if not variances[0] > 1e-13 * variances[-1]:
        raise ValueError(
            f"the {under.fit.cov_kind} covariance of these {len(gaps)} restrictions is singular, as with too "
            "few clusters; test fewer at once"
        )
    return float((gaps @ axes) ** 2 @ (1 / variances))
