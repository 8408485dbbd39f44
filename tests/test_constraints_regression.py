"""Constraints on the coefficients of linear predictors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import wilks as wk


def values(mapping):
    return np.array(list(mapping.values()))


def with_an_empty_group(seed):
    """A design, and counts that are all zero where its last column is one."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(200), rng.normal(size=(200, 2)), np.arange(200) < 5])
    return x, np.where(x[:, 3], 0, rng.poisson(3, 200))


@pytest.mark.parametrize("method", ["auto", "bfgs"])
@pytest.mark.parametrize("seed", range(6))
def test_separation_that_a_constraint_leaves_open(seed, method):
    x, counts = with_an_empty_group(seed)
    tie = wk.Equal(lambda params: params["mu:x1"] - params["mu:x2"])
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(wk.Poisson(mu=wk.Linear(x)), counts, constraints=[tie], method=method)
    assert caught.value.status == "unbounded"


@pytest.mark.parametrize("seed", range(6))
def test_a_ball_around_the_start_stops_separation(seed):
    x, counts = with_an_empty_group(seed)
    ball = wk.AtLeast(lambda params: 25 - params["mu:x1"] ** 2 - params["mu:x3"] ** 2)
    fit = wk.fit(wk.Poisson(mu=wk.Linear(x)), counts, constraints=[ball])

    def loss(b):
        return -stats.poisson.logpmf(counts, np.exp(x @ [*b, -np.sqrt(25 - b[1] ** 2)])).sum()

    peer = optimize.minimize(loss, [1, 0, 0])
    assert fit.status == "boundary"
    assert_allclose(values(fit.params)[:3], peer.x, atol=1e-6)


@pytest.mark.parametrize("method", ["auto", "newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"])
def test_coefficients_of_a_regression(method):
    glm = pytest.importorskip("statsmodels.api")
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(400), rng.normal([50, 0, 0], [10, 1, 1e-3], (400, 3))])
    counts = rng.poisson(np.exp(x @ [0, 0.01, 0.3, 100]))
    tie = wk.Equal(lambda params: 10 * params["mu:x1"] + params["mu:x2"] - 0.5)
    fit = wk.fit(wk.Poisson(mu=wk.Linear(x)), counts, constraints=[tie], method=method)
    peer = glm.GLM(counts, x, glm.families.Poisson()).fit_constrained(([[0, 10, 1, 0]], [0.5]))
    assert_allclose(values(fit.params), peer.params, rtol=1e-7)
    assert_allclose(values(fit.se), peer.bse, rtol=1e-5)
    assert fit.parameter_count == 3


def test_a_constraint_identifies_collinear_coefficients():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=90)
    y, x = rng.normal(group), np.column_stack([np.ones(90), np.eye(3)[group]])
    effects_cancel = wk.Equal(lambda params: params["mu:x1"] + params["mu:x2"] + params["mu:x3"])
    fit = wk.fit(wk.Normal(mu=wk.Linear(x)), y, constraints=[effects_cancel])
    means = np.array([y[group == k].mean() for k in range(3)])
    assert_allclose(values(fit.params)[:4], [means.mean(), *(means - means.mean())], rtol=1e-9)
