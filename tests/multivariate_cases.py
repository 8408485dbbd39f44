"""One distribution of each multivariate family, and the normal again with missing values."""

import numpy as np
import pytest
from multivariate_reference import marginal_terms, symmetric, triangle, with_gaps
from scipy import stats

import wilks as wk

MEAN, COV = np.array([0.5, 1, 1.5]), np.array([[2, 0.5, 0], [0.5, 1, 0.3], [0, 0.3, 1.5]])
ALPHA, P = np.array([2, 0.7, 4]), np.array([0.2, 0.5, 0.3])

# Each distribution, its point as a vector, and scipy's log-densities of rows at such a vector.
CASES = {
    "normal": (
        wk.MultivariateNormal(MEAN, COV),
        np.r_[MEAN, triangle(COV)],
        lambda y, p: marginal_terms(y, p[:3], symmetric(p[3:], 3)),
    ),
    "t": (
        wk.MultivariateT(7, MEAN, COV),
        np.r_[7, MEAN, triangle(COV)],
        lambda y, p: stats.multivariate_t.logpdf(y, p[1:4], symmetric(p[4:], 3), p[0]),
    ),
    "dirichlet": (wk.Dirichlet(ALPHA), ALPHA, lambda y, p: stats.dirichlet.logpdf(y.T, p)),
    "multinomial": (
        wk.Multinomial(P, trials=12),
        P[:2],
        lambda y, p: stats.multinomial.logpmf(y, 12, [*p, 1 - p.sum()]),
    ),
}
CASES["gaps"] = CASES["normal"]
every_case = pytest.mark.parametrize("name", CASES)
every_family = pytest.mark.parametrize("name", [name for name in CASES if name != "gaps"])


def problem(name, n=700):
    """A family, a sample and the options that it needs."""
    dist = CASES[name][0]
    y = dist.rvs(n, rng=1)
    return (
        (type(dist), with_gaps(y, 0.15), {"nan_policy": "marginalize"})
        if name == "gaps"
        else (type(dist), y, {})
    )
