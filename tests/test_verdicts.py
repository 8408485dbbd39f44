"""Likelihoods on which a search is easily misjudged."""

import numpy as np
import pytest
from oracle import assert_is_maximum
from scipy import special, stats

import wilks as wk


def test_parameters_that_cancel_out_are_unidentified():
    y = np.random.default_rng(0).uniform(1.2, 2.9, 100)
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(wk.Truncated(wk.Uniform, 1.2, 2.9), y)
    assert caught.value.status == "unidentified"


def test_an_estimate_of_exactly_zero_has_an_effect():
    fit = wk.fit(wk.Logistic, [-2.0, -1, 1, 2])
    assert fit.status == "converged" and fit.params["loc"] == pytest.approx(0, abs=1e-12)


def test_a_curved_ridge_is_followed_to_its_top():
    y = stats.gengamma.rvs(8.7, 4.5, 0, 6.75, size=200, random_state=5)
    fit = wk.fit(wk.GenGamma, wk.Censored.above(y, 11.5), start={"a": 0.5, "c": 20}, method="newton")

    def loglik(a, c, scale):
        dist = stats.gengamma(a, c, 0, scale)
        return np.where(y < 11.5, dist.logpdf(y), dist.logsf(11.5)).sum()

    assert fit.status == "converged"
    assert_is_maximum(fit, loglik, errors=False)


def test_a_limit_is_not_returned_when_a_search_has_seen_better():
    y = 10 - np.random.default_rng(1).exponential(1, 200)
    special_case = stats.gumbel_l.logpdf(y, *stats.gumbel_l.fit(y)).sum()
    try:
        loglik = wk.fit(wk.Shifted(wk.GenGamma), y).loglik
    except wk.EstimationError as error:
        loglik = error.fit.loglik
    assert loglik >= special_case


@pytest.mark.parametrize("seed", range(4))
def test_limits_on_large_data_agree_with_a_search_on_all_rows(seed):
    y = np.random.default_rng(seed).normal(5, 2, 40_000)
    fit, on_all_rows = wk.fit(wk.StudentT, y), wk.fit(wk.StudentT, y, method="newton")
    assert fit.status == on_all_rows.status == ("converged" if stats.kurtosis(y) > 0 else "boundary")
    assert fit.loglik == pytest.approx(on_all_rows.loglik, abs=1e-6)


def test_scoring_works_where_a_limit_is_not_regular():
    y = stats.skewnorm.rvs(3, size=300, random_state=0)
    assert wk.fit(wk.SkewNormal, y, method="scoring").params == pytest.approx(wk.fit(wk.SkewNormal, y).params)


@wk.family(mu=wk.positive, theta=wk.positive, support=(0, np.inf), discrete=True)
def TextbookNegativeBinomial(y, mu, theta):
    choices = special.gammaln(y + theta) - special.gammaln(theta) - special.gammaln(y + 1)
    return choices + theta * np.log(theta / (theta + mu)) + y * np.log(mu / (theta + mu))


@pytest.mark.parametrize("seed", range(20))
def test_rounding_on_the_way_to_a_limit_is_no_maximum(seed):
    y = np.random.default_rng(seed).poisson(4, 200)
    fit = wk.fit(TextbookNegativeBinomial, y)
    if y.var() > y.mean():  # just then a maximum exists
        assert fit.status == "converged"
    else:
        assert fit.status == "boundary" and fit.params["theta"] == np.inf
        assert fit.loglik == pytest.approx(stats.poisson.logpmf(y, y.mean()).sum(), abs=1e-5)


@wk.family(p=wk.unit, support=(0, 1), discrete=True)
def TextbookBernoulli(y, p):
    return y * np.log(p) + (1 - y) * np.log(1 - p)


@wk.family(mu=wk.positive, support=(0, np.inf), discrete=True)
def TextbookPoisson(y, mu):
    return y * np.log(mu) - mu - wk.special.gammaln(y + 1)


@pytest.mark.parametrize(
    ("model", "value", "edge"),
    [
        (TextbookBernoulli, 0, {"p": 0}),
        (TextbookBernoulli, 1, {"p": 1}),
        (TextbookPoisson, 0, {"mu": 0}),
        (wk.Truncated(wk.Poisson, 0), 1, {"mu": 0}),
    ],
)
def test_a_certain_count_is_a_boundary_where_the_formula_is_undefined(model, value, edge):
    fit = wk.fit(model, np.full(20, value))
    assert (fit.status, fit.params) == ("boundary", edge)
    assert (fit.loglik, fit.dist.pmf(value)) == pytest.approx((0, 1), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_limit_between_two_signs_is_tried_from_both(seed):
    truth = stats.gengamma(3, -15, 0, 3)
    cuts = truth.ppf(np.linspace(0.05, 0.95, 15))
    counts = np.bincount(np.searchsorted(cuts, truth.rvs(150, random_state=seed)), minlength=16)
    fit = wk.fit(wk.GenGamma, wk.Censored([0, *cuts], [*cuts, np.inf]), weights=counts)
    assert fit.loglik >= counts @ np.log(np.diff(truth.cdf([0, *cuts, np.inf])))


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("offset", [0, 100, 1e5])
def test_a_semicircle_of_maxima_is_unidentified(offset, repeats):
    rng = np.random.default_rng(0)
    for _ in range(100):
        y = (offset + rng.normal(size=2)) * 10 ** rng.uniform(-3, 3)
        with pytest.raises(wk.EstimationError, match="The data do not determine loc and scale"):
            wk.fit(wk.Cauchy, np.repeat(y, repeats))


@wk.family(df=wk.positive, loc=wk.real, scale=wk.positive)
def TextbookT(y, df, loc, scale):
    peak = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - 0.5 * np.log(df * np.pi)
    return peak - np.log(scale) - (df + 1) / 2 * np.log(1 + ((y - loc) / scale) ** 2 / df)


def test_a_textbook_t_tends_to_the_normal_on_light_tails():
    for seed in range(120):
        y = np.random.default_rng(seed).uniform(size=100)
        fit = wk.fit(TextbookT, y)
        assert fit.status == "boundary" and fit.params["df"] == np.inf
        assert fit.loglik == pytest.approx(stats.norm.logpdf(y, y.mean(), y.std()).sum(), abs=1e-5)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_a_censored_generalised_normal_reaches_the_uniform(offset):
    at_limit = 0
    for seed in range(30):
        y = offset + np.random.default_rng(seed).uniform(size=25)
        end = offset + 0.7
        seen = (y < end).sum()
        width = (end - y.min()) * 25 / seen  # of the best uniform, which begins at the least value
        uniform = -seen * np.log(width) + (25 - seen) * np.log(1 - seen / 25)
        fit = wk.fit(wk.GenNormal, wk.Censored.above(y, end))
        assert fit.loglik >= uniform - 1e-6
        if fit.status == "boundary":
            at_limit += 1
            assert fit.params["shape"] == np.inf and fit.loglik == pytest.approx(uniform, abs=1e-6)
    assert at_limit > 15


@pytest.mark.parametrize("family", [wk.Cauchy, wk.StudentT])
def test_a_far_value_is_fitted_until_its_square_overflows(family):
    y = np.random.default_rng(0).standard_cauchy(50)
    assert wk.fit(family, [*y, 1e140]).status == "converged"
    for far in (1e200, -1e300):
        with pytest.raises(wk.EstimationError, match=r"failed\. .* overflows"):
            wk.fit(family, [*y, far])
        assert wk.fit(family, wk.Censored.above([*y, abs(far)], 1e100)).status == "converged"


@pytest.mark.parametrize("weight", [1e-12, 1 / 300, 1e9])
@pytest.mark.parametrize("family", [wk.StudentT, wk.Normal, wk.GEV])
def test_equal_weights_of_any_size_leave_the_estimate(family, weight):
    y = np.random.default_rng(0).standard_t(4, 300)
    assert wk.fit(family, y, weights=np.full(300, weight)).params == pytest.approx(wk.fit(family, y).params)


def test_a_maximum_just_inside_an_edge_is_reached():
    counts = np.arange(30)
    for share in np.geomspace(5e-6, 1e-4, 30):
        weights = 500 * ((1 - share) * stats.poisson.pmf(counts, 2) + share * (counts == 0))
        fit = wk.fit(wk.ZeroInflated(wk.Poisson), counts, weights=weights)
        assert fit.params == pytest.approx({"mu": 2, "zero_prob": share}, rel=1e-3)
