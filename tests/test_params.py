"""Bounds, finite sets and priors."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

Y = np.random.default_rng(0).normal(3, 2, 50)


@pytest.mark.parametrize("bounds", [(None, 1.0), (5.0, None), (-4.0, 1.0)])
def test_a_binding_bound_is_the_fit_with_that_value_fixed(bounds):
    fit = wk.fit(wk.Normal(mu=wk.Param(bounds=bounds)), Y)
    mu = 5.0 if bounds[0] == 5 else 1.0
    sigma = np.sqrt(np.mean((Y - mu) ** 2))
    assert fit.status == "boundary" and fit.params["mu"] == mu and np.isnan(fit.se["mu"])
    assert fit.params["sigma"] == pytest.approx(sigma, rel=1e-12)
    assert fit.se["sigma"] == pytest.approx(sigma / 10, rel=1e-6)
    assert fit.aic == pytest.approx(2 - 2 * stats.norm.logpdf(Y, mu, sigma).sum())


@pytest.mark.parametrize("start", [None, 0.1, 30.0])
def test_a_slack_bound_changes_nothing(start):
    fit = wk.fit(wk.Normal(sigma=wk.Param(start=start, bounds=(0.1, 30))), Y)
    assert fit.status == "converged"
    assert fit.params == pytest.approx({"mu": Y.mean(), "sigma": Y.std()}, rel=1e-11)


def test_a_bound_gives_constant_data_an_estimate():
    fit = wk.fit(wk.Normal(sigma=wk.Param(bounds=(0.5, None))), [2.0] * 5)
    assert fit.status == "boundary" and fit.params == {"mu": 2, "sigma": 0.5}


def test_a_bound_keeps_a_family_from_its_limit():
    fit = wk.fit(wk.StudentT(df=wk.Param(bounds=(2, 30))), np.linspace(0, 1, 40))
    assert fit.status == "boundary" and fit.params["df"] == 30


def test_the_best_of_three_coins():
    fit = wk.fit(wk.Binomial(p=wk.Param(choices=[1 / 3, 1 / 2, 2 / 3]), trials=80), [49])
    assert fit.status == "converged" and fit.params == {"p": 2 / 3} and np.isnan(fit.se["p"])
    assert np.exp(fit.loglik) == pytest.approx(stats.binom.pmf(49, 80, 2 / 3), rel=1e-12)


@pytest.mark.parametrize("rows", [40, 50_000])
def test_other_parameters_are_fitted_for_each_choice(rows):
    y = np.random.default_rng(1).gamma(3.5, 2, rows)
    fit = wk.fit(wk.Gamma(shape=wk.Param(choices=range(1, 9))), y)
    values = {k: stats.gamma.logpdf(y, k, 0, y.mean() / k).sum() for k in range(1, 9)}
    best = max(values, key=values.get)
    assert fit.params == pytest.approx({"shape": best, "scale": y.mean() / best}, rel=1e-10)
    assert fit.loglik == pytest.approx(values[best], rel=1e-12)


def test_choices_on_the_edge_and_with_a_prior():
    assert wk.fit(wk.Bernoulli(wk.Param(choices=[0, 0.5, 1])), [1, 1, 1]).params == {"p": 1}
    assert wk.fit(wk.Bernoulli(wk.Param(choices=[0, 0.5, 1])), [1, 1, 0]).params == {"p": 0.5}
    loaded = wk.Param(choices=[1 / 2, 2 / 3], prior=wk.Normal(0.5, 0.01))
    assert wk.fit(wk.Binomial(loaded, trials=80), [49]).params == {"p": 0.5}


def test_conjugate_priors_give_the_posterior_mode_and_curvature():
    fit = wk.fit(wk.Normal(wk.Param(prior=wk.Normal(0, 0.5)), 2), Y)
    precision = 50 / 4 + 4
    assert fit.params["mu"] == pytest.approx(Y.sum() / 4 / precision, rel=1e-12)
    assert fit.se["mu"] == pytest.approx(precision**-0.5, rel=1e-10)
    assert fit.loglik == pytest.approx(stats.norm.logpdf(Y, fit.params["mu"], 2).sum(), rel=1e-12)

    coin = wk.fit(wk.Bernoulli(wk.Param(prior=wk.Beta(2, 3))), [0] * 7)
    assert coin.status == "converged" and coin.params["p"] == pytest.approx(1 / 10, rel=1e-10)
    counts = wk.fit(wk.Poisson(wk.Param(prior=wk.Gamma(3, 0.5))), [4, 1, 7])
    assert counts.params["mu"] == pytest.approx((12 + 2) / (3 + 2), rel=1e-10)


def test_a_flat_prior_gives_the_maximum_likelihood_estimate():
    flat = wk.Param(prior=wk.Uniform(-1e9, 1e9))
    fit, plain = wk.fit(wk.Normal(flat, flat), Y), wk.fit(wk.Normal, Y)
    assert fit.params == pytest.approx(plain.params, rel=1e-12)
    assert fit.se == pytest.approx(plain.se, rel=1e-9)
    assert wk.fit(wk.Normal(wk.Param(prior=wk.Uniform(0, 1))), Y).params["mu"] == 1


@pytest.mark.parametrize("scale", [0.01, 0.1])
def test_a_laplace_prior_thresholds(scale):
    fit = wk.fit(wk.Normal(wk.Param(prior=wk.Laplace(0, scale)), 2), Y)
    assert fit.params["mu"] == pytest.approx(max(0, Y.mean() - 4 / 50 / scale), abs=1e-12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wk.Param(bounds=(2, 1)), "lower < upper"),
        (lambda: wk.Param(choices=[]), "choices must be"),
        (lambda: wk.Param(choices=range(10**12)), "choices must be"),
        (lambda: wk.Param(prior=wk.Normal), "a number in every slot"),
        (lambda: wk.Param(prior=stats.norm()), "wilks distribution"),
        (lambda: wk.Normal(sigma=wk.Param(bounds=(-2, -1))), "no room"),
        (lambda: wk.Normal(sigma=wk.Param(choices=[1, -1])), "each choice of sigma"),
        (lambda: wk.fit(wk.Normal(wk.Param(start=5, bounds=(0, 1))), Y), "outside its bounds"),
    ],
)
def test_impossible_settings_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
