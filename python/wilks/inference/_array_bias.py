"""The Cox-Snell bias of the multivariate families, whose symmetry reduces it to a few numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._columns import Array
from ..multivariate._elliptical import MultivariateNormal, MultivariateT
from ..multivariate._simplex import Dirichlet


def multivariate_bias(fit: Any) -> Array:
    """In the order of the estimates."""
    rows, model, params = fit.source.rows, fit.source.model, fit.params
    if fit.estimate.active_constraints:
        raise ValueError("that of a multivariate family rests on a symmetry, which constraints break")
    if rows.nan_policy == "marginalize":
        used = rows.used()
        if any(np.isnan(column.values[used]).any() for column in rows.columns):
            raise ValueError("it depends on how values came to be missing, which the data do not say")

    # For one observation. Means and a multinomial's shares have none.
    unit: dict[str, Any] = {name: np.zeros(np.shape(value)) for name, value in params.items()}
    if isinstance(model, Dirichlet) and params:
        unit["alpha"] = _dirichlet(params["alpha"])
    elif isinstance(model, MultivariateNormal | MultivariateT):
        matrix, centre = ("cov", "mean") if isinstance(model, MultivariateNormal) else ("shape", "loc")
        df = float(fit.dist._df)
        free = "df" in params, centre in params, matrix in params
        of_df, share = (0, -free[1]) if df == np.inf else _student(df, len(rows.columns), *free)
        unit |= {"df": of_df, matrix: share * params.get(matrix, 0)}
    return np.asarray(np.hstack([np.empty(0), *(np.ravel(unit[name]) for name in params)]) / fit.nobs)


def _dirichlet(alpha: Array) -> Array:
    """The information is a diagonal less a constant, and so are the third derivatives."""
    from scipy.special import polygamma

    own = 1 / polygamma(1, alpha)
    shared = 1 / (1 / polygamma(1, alpha.sum()) - own.sum())  # the inverse is diag(own) + shared own own'
    variance_of_sum = own.sum() * (1 + shared * own.sum())
    pull = (polygamma(2, alpha.sum()) * variance_of_sum - polygamma(2, alpha) * own * (1 + shared * own)) / 2
    return np.asarray(own * (pull + shared * (own @ pull)))


def _student(df: float, d: int, df_is_free: bool, centre_is_free: bool, shape_is_free: bool) -> Array:
    """The bias of df, and that of the shape as a share of it.

    The shape is exp(size) expm(A), with A free of trace. Only df and the size are pulled, each by
    -E[l_r (l_s l_t + l_st)] V_st / 2, in which a term that is constant has no effect.
    """
    u, log_rest, weights = _radial_rule(df, d)
    k, spread = df + d, u * np.exp(log_rest)
    scores = np.array([log_rest / 2 + k * u / (2 * df), k * u / 2])
    scores -= (scores @ weights)[:, None]
    mixed = u / 2 - k * spread / (2 * df)
    curvatures = np.array([[(mixed - d * u / (2 * df)) / df, mixed], [mixed, -k * spread / 2]])

    free = np.ix_([df_is_free, shape_is_free], [df_is_free, shape_is_free])
    covariance = np.zeros((2, 2))
    covariance[free] = np.linalg.inv((scores * weights @ scores.T)[free])
    contracted = np.einsum("st,stn->n", covariance, scores[:, None] * scores + curvatures)
    of_centre, of_a = centre_is_free * (k + 2) / k, shape_is_free * 2 * (k + 2) / k  # each entry's variance
    squares = (d + 1) / 2 - 1 / d  # the sum of the squares of a basis for A is this times the identity
    contracted += of_centre * k / df * ((k + 2) * spread + d * u)
    contracted += of_a * k * ((k + 2) / 4 * (1 - 1 / d) * u * u - squares * u / 2)
    shift = -covariance @ (scores @ (weights * contracted)) / 2
    return np.array([shift[0], shift[1] + (covariance[1, 1] + of_a * squares) / 2])


def _radial_rule(df: float, d: int) -> tuple[Array, Array, Array]:
    """Nodes u, log(1 - u) and weights for Beta(d/2, df/2), the law of r² / (df + r²) at distance r."""
    steps = np.linspace(-7, 7, 1401)
    logits = np.log(d / df) + np.sqrt(2 / d + 2 / df) * np.sinh(steps)
    log_u, log_rest = -np.logaddexp(0, -logits), -np.logaddexp(0, logits)
    log_density = (d * log_u + df * log_rest) / 2
    weights = np.exp(log_density - log_density.max()) * np.cosh(steps)
    return np.exp(log_u), log_rest, weights / weights.sum()
