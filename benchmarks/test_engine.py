"""Whole fits of a million rows, with standard errors, against scipy.stats, JAX and iminuit."""

import numpy as np
import pytest
from peers import (
    declare_and_fit_kumaraswamy,
    jax_kumaraswamy,
    jax_peer,
    jax_student,
    jax_weibull,
    minuit_student,
    scipy_peer,
)
from scipy import stats

import wilks as wk

ROWS = 10**6


def sample(distribution, size):
    return distribution.rvs(size, random_state=np.random.default_rng(0))


@pytest.mark.parametrize(
    ("model", "truth", "fixed", "ratio"),
    [
        pytest.param(wk.Normal, stats.norm(3, 2), {}, 2, id="Normal"),
        pytest.param(wk.LogNormal, stats.lognorm(0.7, 0, 2), {"floc": 0}, 2, id="LogNormal"),
        pytest.param(wk.Gamma, stats.gamma(2.5, 0, 3), {"floc": 0}, 2, id="Gamma"),
        pytest.param(wk.Beta, stats.beta(2, 5), {"floc": 0, "fscale": 1}, 10, id="Beta"),
        pytest.param(wk.Gumbel, stats.gumbel_r(3, 2), {}, 10, id="Gumbel"),
        pytest.param(wk.Logistic, stats.logistic(3, 2), {}, 10, id="Logistic"),
        pytest.param(wk.GEV, stats.genextreme(-0.1, 3, 2), {}, 1000, id="GEV"),
    ],
)
def test_fit(race, rows, model, truth, fixed, ratio):
    y = sample(truth, rows(ROWS))
    race(lambda: wk.fit(model, y), scipy_peer(race, truth.dist, y, ratio, **fixed))


def test_weibull(race, rows):
    y = sample(stats.weibull_min(1.7, 0, 3), rows(ROWS))

    race(
        lambda: wk.fit(wk.Weibull, y),
        scipy_peer(race, stats.weibull_min, y, 100, floc=0),
        jax_peer(race, jax_weibull, y, lambda: [0, np.log(y.mean())], 30),
    )


def test_student_t(race, rows):
    y = sample(stats.t(4, 3, 2), rows(ROWS))

    race(
        lambda: wk.fit(wk.StudentT, y),
        scipy_peer(race, stats.t, y, 1000),
        jax_peer(race, jax_student, y, lambda: [np.log(5), y.mean(), np.log(y.std())], 30),
        race.peer("iminuit, numba", lambda: minuit_student(y), 30, loglik=lambda search: -search.fval),
    )


def test_own_kumaraswamy(race, rows):
    y = sample(stats.beta(1, 5), rows(ROWS)) ** (1 / 2.5)

    race(lambda: declare_and_fit_kumaraswamy(y), jax_peer(race, jax_kumaraswamy, y, lambda: [0.0, 0.0], 30))
