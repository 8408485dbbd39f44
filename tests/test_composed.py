import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import wilks as wk


def polished(logpdf, y, start):
    """The maximum that a search without derivatives finds from `start`."""
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxfev": 5000}
    found = optimize.minimize(lambda p: -logpdf(y, *p).sum(), start, method="Nelder-Mead", options=options)
    return found.x, -found.fun


@pytest.mark.parametrize(
    ("family", "peer", "truth"),
    [
        (wk.Weibull, lambda shape, scale, loc: stats.weibull_min(shape, loc, scale), (1.8, 3, 10)),
        (wk.Gamma, lambda shape, scale, loc: stats.gamma(shape, loc, scale), (2.5, 3, -10)),
        (wk.LogNormal, lambda mu, sigma, loc: stats.lognorm(sigma, loc, np.exp(mu)), (1, 0.7, 5)),
    ],
)
def test_shifted_finds_the_regular_maximum(family, peer, truth):
    y = peer(*truth).rvs(200, random_state=1)
    fit = wk.fit(wk.Shifted(family), y)
    params, loglik = polished(lambda y, *p: peer(*p).logpdf(y), y, truth)
    assert fit.status == "converged"
    assert_allclose(list(fit.params.values()), params, rtol=1e-5)
    assert_allclose(fit.loglik, loglik, rtol=1e-11)
    assert_allclose(fit.dist.to_scipy().logpdf(y).sum(), loglik, rtol=1e-11)


@pytest.mark.parametrize("family", [wk.Weibull, wk.Gamma])
def test_shifted_without_a_regular_maximum_is_unbounded(family):
    y = 4 + stats.weibull_min(0.6).rvs(100, random_state=2)
    with pytest.raises(wk.EstimationError) as raised:
        wk.fit(wk.Shifted(family), y)
    assert raised.value.status == "unbounded"


@pytest.mark.parametrize(
    ("family", "peer"), [(wk.Weibull, stats.gumbel_l), (wk.Gamma, stats.norm), (wk.LogNormal, stats.norm)]
)
def test_shifted_reaches_its_limit_on_data_skewed_the_other_way(family, peer):
    y = 20 - stats.expon.rvs(size=150, random_state=3)
    fit = wk.fit(wk.Shifted(family), y)
    limit = peer(*peer.fit(y))
    assert (fit.status, fit.params["loc"]) == ("boundary", -np.inf)
    assert_allclose(fit.loglik, limit.logpdf(y).sum(), rtol=1e-10)
    assert_allclose(fit.dist.ppf([0.1, 0.9]), limit.ppf([0.1, 0.9]), rtol=1e-7)


def test_shifted_exponential_is_exact():
    y = stats.expon(7, 2).rvs(40, random_state=4)
    fit = wk.fit(wk.Shifted(wk.Exponential), y)
    assert (fit.status, fit.params["loc"]) == ("converged", y.min())
    assert_allclose(fit.params["scale"], y.mean() - y.min(), rtol=1e-14)
    assert np.isnan(fit.se["loc"])
