"""Sandwich and clustered covariances: with their fit, and alone."""

import numpy as np
import pytest
import statsmodels.api as sm
from peers import covariates
from statsmodels.stats import sandwich_covariance

import wilks as wk


@pytest.fixture(params=[10**3, 10**6])
def counts(request, rng, rows):
    x, eta = covariates(rng, max(1000, rows(request.param)), 20)
    groups = rng.integers(0, len(x) // 20, len(x))
    return sm.add_constant(x), rng.poisson(np.exp(eta + np.sin(groups) / 2)), groups


@pytest.mark.parametrize("kind", ["sandwich", "clustered"])
def test_poisson_with_robust_errors(race, counts, kind):
    design, y, groups = counts
    cluster, options = None, {"cov_type": "HC0"}
    if kind == "clustered":
        cluster = groups
        options = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}

    def statsmodels():
        result = sm.Poisson(y, design).fit(disp=0, **options)
        return result, result.bse

    race(
        lambda: wk.fit(wk.Poisson(wk.Linear(design)), y).with_cov(kind, cluster=cluster),
        race.peer("statsmodels", statsmodels, 2, lambda result: result[0].llf, warm_up=False),
    )


@pytest.mark.parametrize("kind", ["sandwich", "clustered"])
def test_robust_errors_of_a_finished_fit(race, counts, kind):
    design, y, groups = counts
    ours, theirs = wk.fit(wk.Poisson(wk.Linear(design)), y), sm.Poisson(y, design).fit(disp=0)

    def statsmodels():
        if kind == "clustered":
            return sandwich_covariance.cov_cluster(theirs, groups, use_correction=False)
        return sandwich_covariance.cov_white_simple(theirs, use_correction=False)

    robust = race(
        lambda: ours.with_cov(kind, cluster=groups if kind == "clustered" else None),
        race.peer("statsmodels", statsmodels, 2, lambda _: theirs.llf),
    )
    np.testing.assert_allclose(robust.estimate.errors, np.sqrt(np.diag(statsmodels())), rtol=1e-6)
