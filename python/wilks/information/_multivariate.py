"""Divergences between multivariate distributions."""

from __future__ import annotations

from math import inf, log
from typing import Any

import numpy as np

from .._columns import Array
from ..families import Binomial
from ..multivariate import Dirichlet, Multinomial
from ..multivariate._elliptical import Elliptical
from ..special import deviance, gammaln, log1pmx, xlogy

# Of the trapezoid rules in a logarithm, whose error is about exp(-pi**2 / step).
_STEP = 0.25
_LOG_NEGLIGIBLE = -40


def divergence(p: Any, q: Any) -> float:
    _check_same_space(p, q)
    if isinstance(p, Multinomial):
        trials = _trials(p, q)
        return (
            inf if trials is None else trials and trials * float(deviance(p.params["p"], q.params["p"]).sum())
        )
    if isinstance(p, Dirichlet):
        a, b = p._values["alpha"], q._values["alpha"]
        gaps = _above_tangent(np.append(a, a.sum()), np.append(b - a, (b - a).sum()))
        return max(0.0, float(gaps[:-1].sum() - gaps[-1]))
    factor, shift = _whitened(p, q)
    if p._df == q._df == inf:
        spread = deviance(1, np.diag(factor) ** 2).sum() + (np.tril(factor, -1) ** 2).sum()
        return float(spread + shift @ shift) / 2
    own = _mean_fall(p._df, p._df, np.eye(len(shift)), 0 * shift)
    peaks = p.logpdf(p._centre) - q.logpdf(q._centre)
    return max(0.0, float(peaks + (_mean_fall(p._df, q._df, factor, shift) - own)))


def cross_entropy(p: Any, q: Any) -> float:
    from scipy.special import digamma

    _check_same_space(p, q)
    if isinstance(p, Multinomial):
        if (trials := _trials(p, q)) is None:
            return inf
        shares = p.params["p"]
        factorials = Binomial(shares, trials=trials).expect(lambda count: gammaln(count + 1)).sum()
        return float(factorials - gammaln(trials + 1) - xlogy(trials * shares, q.params["p"]).sum())
    if isinstance(p, Dirichlet):
        a, b = p._values["alpha"], q._values["alpha"]
        return float(gammaln(b).sum() - gammaln(b.sum()) - (b - 1) @ (digamma(a) - digamma(a.sum())))
    return float(_mean_fall(p._df, q._df, *_whitened(p, q)) - q.logpdf(q._centre))


def _check_same_space(p: Any, q: Any) -> None:
    if not any(isinstance(p, kind) and isinstance(q, kind) for kind in (Elliptical, Dirichlet, Multinomial)):
        raise ValueError(
            f"{p!r} and {q!r} cannot be compared: their outcomes are of different kinds, among points in "
            "space, shares and counts"
        )
    if len(p.mean()) != len(q.mean()):
        raise ValueError(f"p has {len(p.mean())} column(s), but q has {len(q.mean())}")


def _trials(p: Multinomial, q: Any) -> int | None:
    """The total that both have, if any."""
    totals = {p.trials, q.trials} - {None} or {1}
    return totals.pop() if len(totals) == 1 else None


def _above_tangent(a: Array, step: Array) -> Array:
    """``gammaln(a + step)`` less its tangent at `a`; over a short step, from its second derivative."""
    from scipy.special import digamma, polygamma

    nodes, weights = np.polynomial.legendre.leggauss(16)
    along = (nodes + 1) / 2
    short = step**2 * (polygamma(1, a[:, None] + along * step[:, None]) @ (weights * (1 - along) / 2))
    long = gammaln(a + step) - gammaln(a) - step * digamma(a)
    return np.asarray(np.where(abs(step) < a / 2, short, long))


def _whitened(p: Elliptical, q: Elliptical) -> tuple[Array, Array]:
    """The Cholesky factor and the centre of `p`, in coordinates where those of `q` are the identity and 0."""
    from scipy.linalg import solve_triangular

    both = solve_triangular(q._factor, np.column_stack([p._factor, p._centre - q._centre]), lower=True)
    return both[:, :-1], both[:, -1]


def _mean_fall(df: float, other_df: float, factor: Array, shift: Array) -> float:
    """The mean, under a t with this factor and centre, of how far a standard t lies below its peak.

    For the squared length ``Q``, ``log1p(Q)`` is the integral of ``exp(-s) (1 - exp(-s Q)) / s``. Given the
    t's random precision, ``exp(-s Q)`` has a mean in closed form.
    """
    if other_df == inf:
        return float((factor**2).sum() / (1 - 2 / df) + shift @ shift) / 2 if df > 2 else inf
    axes, lengths, _ = np.linalg.svd(factor)
    variances, offsets = lengths**2 / other_df, (shift @ axes) ** 2 / other_df
    log_precisions, weights = _precisions(df)
    first = _LOG_NEGLIGIBLE - log(1 + variances.sum() + offsets.sum()) + min(0, log_precisions[0])
    log_s = first + _STEP * np.arange((log(-_LOG_NEGLIGIBLE) - first) / _STEP + 1)
    s = np.exp(log_s)
    total = 0.0
    for log_precision, weight in zip(log_precisions, weights, strict=True):
        # Elsewhere the normal part alone has made the mean 1 or 0.
        ratios = log_s - log_precision
        near = np.abs(ratios) < 150
        stretch = 2 * np.exp(ratios[near, None]) * variances
        log_mean = np.where(ratios > 0, -inf, 0)
        log_mean[near] = -np.log1p(stretch).sum(axis=1) / 2 - s[near] * ((1 / (1 + stretch)) @ offsets)
        total -= weight * _STEP * (np.exp(-s) @ np.expm1(log_mean))
    return (other_df + len(shift)) / 2 * total


def _precisions(df: float) -> tuple[Array, Array]:
    """Nodes and weights for the log of a chi-square over its degrees of freedom."""
    if df == inf:
        return np.zeros(1), np.ones(1)
    if df < 0.05:
        raise ValueError(f"the divergence of a multivariate t needs df >= 0.05, not {df}")
    shape = df / 2
    reach = -_LOG_NEGLIGIBLE / shape
    nodes = np.arange(-reach - (2 * reach) ** 0.5, (2 * reach) ** 0.5, _STEP / max(1, shape**0.5))
    excess = np.expm1(nodes)
    log_weights = shape * np.where(np.abs(nodes) < 0.5, log1pmx(excess), nodes - excess)
    kept = log_weights > _LOG_NEGLIGIBLE
    weights = np.exp(log_weights[kept])
    return nodes[kept], weights / weights.sum()
