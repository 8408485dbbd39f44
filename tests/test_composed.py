import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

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


@pytest.mark.parametrize(
    "family",
    [wk.LogLogistic, wk.InverseGamma, wk.InverseGaussian, wk.BirnbaumSaunders, wk.Nakagami],
)
def test_every_threshold_limit_is_the_supremum(family):
    y = 20 - stats.expon.rvs(size=150, random_state=3)
    peer = stats.logistic if family is wk.LogLogistic else stats.norm
    fit = wk.fit(wk.Shifted(family), y)
    assert (fit.status, fit.params["loc"]) == ("boundary", -np.inf)
    assert_allclose(fit.loglik, peer.logpdf(y, *peer.fit(y)).sum(), rtol=1e-10)


def test_shifted_with_censoring():
    life = stats.weibull_min(2.2, 5, 3).rvs(200, random_state=5)
    fit = wk.fit(wk.Shifted(wk.Weibull), wk.Censored.above(life, 9))

    def terms(y, shape, scale, loc):
        peer = stats.weibull_min(shape, loc, scale)
        return np.where(y < 9, peer.logpdf(y), peer.logsf(9))

    assert_allclose(list(fit.params.values()), polished(terms, life, (2.2, 3, 5))[0], rtol=1e-5)


def test_equal_models_share_their_trace():
    y = 1 + stats.gamma(3).rvs(50, random_state=6)
    first, second = (wk.fit(wk.ZeroInflated(wk.Shifted(wk.Gamma)), y) for _ in range(2))
    assert first.source.problem.blueprint is second.source.problem.blueprint


@pytest.mark.parametrize(
    ("dist", "peer"),
    [
        (wk.Shifted(wk.Gamma(2.5, 3), loc=-4), stats.gamma(2.5, -4, 3)),
        (wk.Shifted(wk.Poisson(3), loc=2), stats.poisson(3, loc=2)),
        (wk.Truncated(wk.Normal(1, 2), -1, 4), stats.truncnorm(-1, 1.5, 1, 2)),
        (wk.Truncated(wk.Normal(0, 1), lower=8), stats.truncnorm(8, np.inf)),
        (wk.Truncated(wk.Exponential(2), upper=3), stats.truncexpon(1.5, 0, 2)),
        (wk.Truncated(wk.Geometric(0.3), 2), stats.geom(0.3, loc=2)),
        (wk.Shifted(wk.Truncated(wk.Exponential(2), upper=3), 5), stats.truncexpon(1.5, 5, 2)),
        (wk.Transformed(wk.Normal(1, 0.5), np.log), stats.lognorm(0.5, 0, np.e)),
        (wk.Transformed(wk.Gamma(6, 0.5), lambda y: 1 / y), stats.invgamma(6, 0, 2)),
        (wk.Transformed(wk.Weibull(2, 3), lambda y: 4 - y), stats.weibull_max(2, 4, 3)),
        (wk.Transformed(wk.Normal(0, 1), lambda y, *, b: b * np.arcsinh(y), b=-2), stats.johnsonsu(0, 2)),
        (wk.Transformed(wk.Normal(-1, 0.5), special.logit), stats.johnsonsb(2, 2)),
        (wk.ZeroInflated(wk.Bernoulli(0.5), 0.4), stats.bernoulli(0.3)),
    ],
    ids=lambda value: repr(value) if isinstance(value, wk.Model) else "",
)
def test_distributions_agree_with_scipy(dist, peer):
    shares = np.array([1e-4, 0.03, 0.4, 0.77, 0.999])
    y = np.r_[peer.ppf(shares), -50, 0, 90]
    for method in ("cdf", "sf", "pmf" if dist.law.discrete else "pdf"):
        assert_allclose(getattr(dist, method)(y), getattr(peer, method)(y), rtol=1e-9, atol=1e-16)
    assert_allclose([dist.ppf(shares), dist.isf(shares)], [peer.ppf(shares), peer.isf(shares)], rtol=1e-9)
    assert_allclose([dist.mean(), dist.std()], [peer.mean(), peer.std()], rtol=1e-7, atol=1e-12)
    assert dist.support() == peer.support()
    assert abs(dist.rvs(2000, rng=0).mean() - peer.mean()) < 4 * peer.std() / np.sqrt(2000)


def test_zero_inflated_poisson_solves_its_equations():
    rng = np.random.default_rng(7)
    y = rng.poisson(2.5, 400) * (rng.random(400) < 0.7)
    mu = optimize.brentq(lambda mu: mu / -np.expm1(-mu) - y[y > 0].mean(), 0.1, 10, xtol=1e-14)
    fit = wk.fit(wk.ZeroInflated(wk.Poisson), y)
    assert_allclose(list(fit.params.values()), [mu, 1 - y.mean() / mu], rtol=1e-9)
    hurdle = wk.fit(wk.ZeroInflated(wk.Truncated(wk.Poisson, 0)), y)
    assert_allclose(list(hurdle.params.values()), [mu, np.mean(y == 0)], rtol=1e-9)


@pytest.mark.parametrize("family", [wk.Poisson, wk.NegativeBinomial])
def test_too_few_zeros_are_a_boundary(family):
    y = np.random.default_rng(8).binomial(4, 0.5, 300)
    fit = wk.fit(wk.ZeroInflated(family), y)
    assert (fit.status, fit.params["zero_prob"]) == ("boundary", 0)
    assert_allclose(fit.loglik, stats.poisson(y.mean()).logpmf(y).sum(), rtol=1e-12)


def test_zeros_beside_a_density():
    amounts = stats.gamma(2, 0, 3).rvs(150, random_state=9)
    fit = wk.fit(wk.ZeroInflated(wk.Gamma), np.r_[np.zeros(50), amounts])
    shape, _, scale = stats.gamma.fit(amounts, floc=0)
    peer, dist = stats.gamma(shape, 0, scale), fit.dist
    assert_allclose(list(fit.params.values()), [shape, scale, 0.25], rtol=1e-9)
    assert_allclose(fit.se["zero_prob"], np.sqrt(0.25 * 0.75 / 200), rtol=1e-7)
    assert_allclose(dist.cdf([-1, 0, 2]), [0, 0.25, 0.25 + 0.75 * peer.cdf(2)])
    assert_allclose(dist.ppf([0.1, 0.625]), [0, peer.median()])
    assert_allclose(dist.isf([0.9, 0.375]), [0, peer.median()])
    assert_allclose(dist.var(), 0.75 * peer.moment(2) - (0.75 * peer.mean()) ** 2)
    assert_allclose(dist.expect(lambda y: np.exp(-y)), 0.25 + 0.75 * (1 + scale) ** -shape)


def test_zeros_inside_the_support():
    dist = wk.ZeroInflated(wk.Normal(0, 1), 0.5)
    assert_allclose(dist.ppf([0.1, 0.3, 0.7, 0.9]), [stats.norm.ppf(0.2), 0, 0, stats.norm.ppf(0.8)])
    assert_allclose(dist.logcdf(9), -0.5 * stats.norm.sf(9), rtol=1e-12)


def test_zero_inflated_counts_with_censoring():
    rng = np.random.default_rng(10)
    y = rng.poisson(3, 300) * (rng.random(300) < 0.7)
    fit = wk.fit(wk.ZeroInflated(wk.Poisson), wk.Censored.above(y, 4))

    def terms(y, mu, zeros):
        own = np.where(y < 4, stats.poisson.pmf(y, mu), stats.poisson.sf(3, mu))
        return np.log(zeros * (y == 0) + (1 - zeros) * own)

    assert_allclose(list(fit.params.values()), polished(terms, y, (3, 0.3))[0], rtol=1e-6)


def test_truncated_fit():
    y = stats.truncnorm(-1, 1.5, 1, 2).rvs(500, random_state=11)
    fit = wk.fit(wk.Truncated(wk.Normal, -1, 4), y)
    params, loglik = polished(
        lambda y, m, s: stats.truncnorm.logpdf(y, (-1 - m) / s, (4 - m) / s, m, s), y, (1, 2)
    )
    assert_allclose(list(fit.params.values()), params, rtol=1e-5)
    assert_allclose(fit.loglik, loglik, rtol=1e-12)
    assert fit.dist.support() == (-1, 4)
    with pytest.raises(wk.DataError, match="row 500"):
        wk.fit(wk.Truncated(wk.Normal, -1, 4), np.r_[y, 4.5])


def test_log_gives_the_log_normal():
    y = stats.lognorm(0.6, 0, 5).rvs(80, random_state=12)
    fit = wk.fit(wk.Transformed(wk.Normal, np.log), y)
    mu, sigma = np.log(y).mean(), np.log(y).std()
    assert_allclose(list(fit.params.values()), [mu, sigma], rtol=1e-13)
    assert_allclose(fit.loglik, stats.lognorm(sigma, 0, np.exp(mu)).logpdf(y).sum(), rtol=1e-13)


BOX_COX = [lambda y, *, lam: (y**lam - 1) / lam, lambda y, *, lam=0: special.boxcox(y, lam)]


@pytest.mark.parametrize("g", BOX_COX)
@pytest.mark.parametrize(("power", "unit"), [(-1, 1), (0, 1e-3), (0.5, 1e4), (2, 100)])
def test_box_cox_finds_its_power(g, power, unit):
    y = unit * special.inv_boxcox(stats.norm(0, 0.15).rvs(300, random_state=13), power)
    fit = wk.fit(wk.Transformed(wk.Normal, g), y)
    assert_allclose(fit.params["lam"], stats.boxcox(y)[1], atol=1e-5)


@pytest.mark.parametrize("g", BOX_COX)
def test_box_cox_at_power_zero(g):
    logs = stats.norm.rvs(size=100, random_state=14)
    y = np.exp(np.r_[logs, -logs])
    fit = wk.fit(wk.Transformed(wk.Normal, g), y)
    curvature = 2 * (stats.boxcox_llf(0, y) - stats.boxcox_llf(1e-3, y)) / 1e-6
    assert abs(fit.params["lam"]) < 1e-9
    assert_allclose(fit.se["lam"], curvature**-0.5, rtol=1e-5)


@pytest.mark.parametrize(("power", "unit"), [(2, 1e-7), (-2, 1e7)])
def test_box_cox_beyond_rounding_says_what_to_do(power, unit):
    y = unit * special.inv_boxcox(stats.norm(0, 0.12).rvs(300, random_state=13), power)
    model = wk.Transformed(wk.Normal, BOX_COX[0])
    with pytest.raises(wk.EstimationError, match="Divide y by its median"):
        wk.fit(model, y)
    assert_allclose(wk.fit(model, y / np.median(y)).params["lam"], stats.boxcox(y / unit)[1], atol=1e-5)


def test_an_argument_can_be_fixed_bounded_or_a_threshold():
    y = stats.lognorm(0.6, 3, 5).rvs(200, random_state=15)
    assert_allclose(wk.fit(wk.Transformed(wk.Normal, BOX_COX[0], lam=1), y).params["mu"], y.mean() - 1)
    bounded = wk.fit(wk.Transformed(wk.Normal, BOX_COX[0], lam=wk.Param(bounds=(0.5, 2))), y)
    assert (bounded.status, bounded.params["lam"]) == ("boundary", 0.5)
    fit = wk.fit(wk.Transformed(wk.Normal, lambda y, *, c: np.log(y - c)), y)
    peer = polished(lambda y, mu, sigma, c: stats.lognorm.logpdf(y, sigma, c, np.exp(mu)), y, (1.6, 0.6, 3))
    assert_allclose(list(fit.params.values()), peer[0], rtol=1e-5)


@pytest.mark.parametrize("g", [np.log, lambda y: y**2, *BOX_COX])
def test_data_outside_the_range_of_g(g):
    with pytest.raises(wk.DataError, match=r"-2 in row 1.*needs values >"):
        wk.fit(wk.Transformed(wk.Normal, g), [1, -2, 3, 4])


def test_g_must_be_monotone():
    with pytest.raises(ValueError, match="turns near 3"):
        wk.Transformed(wk.Normal, lambda y: (y - 3) ** 2)
    with pytest.raises(wk.EstimationError):
        wk.fit(wk.Transformed(wk.Normal, lambda y: (y - 3) ** 2, support=(0, 9)), [1, 2, 4, 5.5])


def test_a_users_family_composes():
    @wk.family(shape=wk.positive, scale=wk.positive, support=(0, np.inf))
    def Life(y, shape, scale):
        return np.log(shape / y) + shape * np.log(y / scale) - (y / scale) ** shape

    y = stats.weibull_min(2, 100, 3).rvs(200, random_state=16)
    params, _ = polished(lambda y, c, scale, loc: stats.weibull_min.logpdf(y, c, loc, scale), y, (2, 3, 100))
    assert_allclose(list(wk.fit(wk.Shifted(Life), y).params.values()), params, rtol=1e-5)
    assert_allclose(wk.Truncated(Life(2, 1), 1, 2).ppf(0.3), stats.truncweibull_min(2, 1, 2).ppf(0.3))


def test_reprs():
    model = wk.ZeroInflated(wk.Shifted(wk.Truncated(wk.Weibull(shape=2), upper=9)), zero_prob=0.1)
    assert repr(model) == "ZeroInflated(Shifted(Truncated(Weibull(shape=2), upper=9)), zero_prob=0.1)"
    assert repr(wk.Transformed(wk.Normal, np.log)) == "Transformed(Normal, log)"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wk.Shifted(wk.Gumbel), "has already"),
        (lambda: wk.Shifted(wk.Poisson, loc=0.5), "whole number"),
        (lambda: wk.Shifted(wk.ZeroInflated(wk.Gamma)), "apply ZeroInflated last"),
        (lambda: wk.Truncated(wk.Normal, 2, 1), "lower < upper"),
        (lambda: wk.Transformed(wk.Poisson, np.log), "continuous"),
        (lambda: wk.Transformed(wk.Normal, special.boxcox), "more than y"),
        (lambda: wk.Transformed(wk.Normal, lambda y, lam: y**lam), "keyword-only"),
        (lambda: wk.Transformed(wk.Normal, np.log, lam=1), "no keyword-only argument 'lam'"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_mean_of_a_transformed_mixture_includes_a_narrow_component(sign):
    logs = wk.Mixture([wk.Normal(0, 1), wk.Normal(sign * 5, 0.001)], [0.5, 0.5])
    mean = wk.Transformed(logs, lambda y: sign * np.log(y)).mean()
    assert mean == pytest.approx((np.exp(0.5) + np.exp(5 + 0.001**2 / 2)) / 2, rel=1e-9)
