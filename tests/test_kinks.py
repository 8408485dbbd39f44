"""Maxima at which the likelihood is not smooth."""

import numpy as np
import pytest
from oracle import assert_is_maximum
from scipy import optimize, stats

import wilks as wk


@wk.family(loc=wk.real, scale=wk.positive)
def OwnLaplace(y, loc, scale):
    return -np.abs(y - loc) / scale - np.log(2 * scale)


@wk.family(top=wk.positive)
def OwnUniform(y, top):
    return np.where(y <= top, -np.log(top), -np.inf)


@pytest.mark.parametrize("rows", [7, 100, 20_001])
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_a_kink_is_found_from_the_formula(rows, unit):
    y = np.random.default_rng(rows).laplace(3, 2, rows) * unit
    fit = wk.fit(OwnLaplace, y)
    assert np.sort(y)[(rows - 1) // 2] <= fit.params["loc"] <= np.sort(y)[rows // 2]
    assert fit.params["scale"] == pytest.approx(np.abs(y - np.median(y)).mean(), rel=1e-12)
    assert np.isnan(fit.se["loc"])


def test_an_undeclared_end_of_the_support_is_found():
    y = np.random.default_rng(0).uniform(0, 7, 50)
    fit = wk.fit(OwnUniform, y)
    assert fit.params == {"top": y.max()} and np.isnan(fit.se["top"])


@pytest.mark.parametrize("limit", [5.0, 2.0])  # above and below the median
def test_censored_laplace(limit):
    y = np.random.default_rng(1).laplace(3, 2, 101)
    fit = wk.fit(wk.Laplace, wk.Censored.above(y, limit))

    def loglik(loc, scale):
        return np.where(
            y < limit, stats.laplace.logpdf(y, loc, scale), stats.laplace.logsf(limit, loc, scale)
        ).sum()

    assert_is_maximum(fit, loglik, errors=False)


def test_cusps_give_the_best_observation():
    y = stats.gennorm.rvs(0.5, 1, 2, size=80, random_state=2)
    fit = wk.fit(wk.GenNormal(shape=0.5), y)
    assert fit.params["loc"] == y[np.argmin(np.sqrt(np.abs(y - y[:, None])).sum(axis=1))]


@pytest.mark.parametrize("shape", [1.1, 1.5, 3])
def test_a_kinked_parameter_may_end_between_observations(shape):
    y = stats.gennorm.rvs(shape, 1, 2, size=60, random_state=3)
    loc = optimize.brentq(lambda m: np.sum(np.sign(y - m) * np.abs(y - m) ** (shape - 1)), -5, 5, xtol=1e-14)
    assert wk.fit(wk.GenNormal(shape=shape), y).params["loc"] == pytest.approx(loc, abs=1e-8)


def test_a_uniform_histogram():
    edges, counts = np.arange(6.0), np.array([4, 20, 22, 19, 21])
    fit = wk.fit(wk.Uniform, wk.Censored(edges[:-1], edges[1:]), weights=counts)

    def loglik(low, high):
        return counts @ np.log(np.diff(stats.uniform.cdf(edges, low, high - low)))

    assert_is_maximum(fit, loglik, errors=False)


def test_a_whole_parameter_under_censoring():
    y = np.array([1, 2, 3, 4, 5, 5, 5, 5, 5, 5, 5.0])
    fit = wk.fit(wk.DiscreteUniform, wk.Censored.above(y, 5))
    values = {n: 4 * np.log(1 / n) + 7 * np.log((n - 4) / n) for n in range(5, 60)}
    assert fit.params == {"high": max(values, key=values.get)}
    assert fit.loglik == pytest.approx(max(values.values()), rel=1e-12)


def test_a_named_method_crosses_the_level_between_two_middle_values():
    y = np.random.default_rng(4).laplace(3, 2, 50)
    fit = wk.fit(wk.Laplace, y, method="bfgs")
    assert fit.loglik == pytest.approx(stats.laplace.logpdf(y, *stats.laplace.fit(y)).sum(), rel=1e-12)
