"""Verdicts at the edges of the built-in families, and what is special to one of them."""

from math import inf, nan, pi

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import assert_is_maximum
from scipy import stats

import wilks as wk


def grid(frozen, rows=40):
    """A sample that is as typical as can be."""
    return frozen.ppf((np.arange(rows) + 0.5) / rows)


def best(family, y, **fixed):
    return family(*family.fit(y, **fixed))


FLAT, BELL, DECAY = grid(stats.uniform(1, 3)), grid(stats.norm(5, 1)), grid(stats.expon(1, 2))
STEEP, COUNTS = grid(stats.gamma(0.7), 25), np.array([3, 4, 4, 5, 3, 4, 5, 2])
POWERS = np.exp(STEEP)
HEAVY_LOGS = np.exp(grid(stats.norm(0, 0.5)))

LIMITS = [
    (wk.StudentT, FLAT, {"df": inf}, best(stats.norm, FLAT)),
    (wk.NegativeBinomial, COUNTS, {"theta": inf, "mu": 3.75}, stats.poisson(3.75)),
    (wk.BetaBinomial(trials=10), COUNTS, {"a": inf, "b": inf}, stats.binom(10, 0.375)),
    (wk.SkewNormal, DECAY, {"shape": inf, "loc": DECAY.min()}, best(stats.halfnorm, DECAY)),
    (
        wk.SkewNormal,
        -DECAY,
        {"shape": -inf},
        stats.truncnorm(-inf, 0, -DECAY.min(), np.sqrt(np.mean((DECAY - DECAY.min()) ** 2))),
    ),
    (wk.SkewNormal, BELL, {"shape": 0}, best(stats.norm, BELL)),
    (wk.Lomax, FLAT, {"shape": inf, "scale": inf}, stats.expon(0, FLAT.mean())),
    (wk.Gompertz, STEEP, {"shape": inf, "scale": inf}, stats.expon(0, STEEP.mean())),
    (wk.GenNormal, FLAT, {"shape": inf, "loc": 2.5}, stats.uniform(FLAT.min(), np.ptp(FLAT) + 1e-15)),
    (wk.Rice, STEEP, {"nu": 0}, best(stats.rayleigh, STEEP, floc=0)),
    (wk.ExGaussian, -DECAY, {"tau": 0}, best(stats.norm, -DECAY)),
    (wk.ExGaussian, STEEP, {"sigma": 0, "mu": STEEP.min()}, best(stats.expon, STEEP)),
    (wk.Burr12(c=2), FLAT, {"d": inf, "scale": inf}, stats.weibull_min(2, 0, np.sqrt(np.mean(FLAT**2)))),
    (wk.Burr12, POWERS, {"c": inf, "d": 0}, best(stats.pareto, POWERS, floc=0)),
    (wk.GenGamma, POWERS, {"a": 0, "c": -inf}, best(stats.pareto, POWERS, floc=0)),
    (wk.GenGamma, 1 / POWERS, {"a": 0, "c": inf}, best(stats.powerlaw, 1 / POWERS, floc=0)),
    (wk.GenGamma, HEAVY_LOGS, {"a": inf, "c": 0, "scale": nan}, best(stats.lognorm, HEAVY_LOGS, floc=0)),
    (wk.JohnsonSU, FLAT, {"b": inf, "scale": inf}, best(stats.norm, FLAT)),
    (wk.JohnsonSU(a=0), FLAT, {"b": inf, "loc": 2.5}, best(stats.norm, FLAT)),
    (wk.Poisson, [0, 0, 0], {"mu": 0}, stats.poisson(0)),
    (wk.Geometric, [1, 1, 1], {"p": 1}, stats.rv_discrete(values=([1], [1]))),
]


@pytest.mark.parametrize(("model", "y", "edge", "limit"), LIMITS)
def test_limit_is_a_boundary_with_a_distribution(model, y, edge, limit):
    fit = wk.fit(model, y)
    assert fit.status == "boundary"
    assert_allclose([fit.params[name] for name in edge], list(edge.values()), rtol=1e-12)
    assert np.isnan(fit.se[next(iter(edge))])
    assert_allclose(
        fit.loglik, np.sum((limit.logpmf if fit.dist.law.discrete else limit.logpdf)(y)), atol=1e-9
    )
    assert_same_distribution(fit.dist, limit)


def assert_same_distribution(dist, frozen):
    shares = [0.03, 0.4, 0.9]
    y = frozen.ppf(shares)
    assert_allclose([dist.ppf(shares), dist.isf(shares)], [y, frozen.isf(shares)], rtol=1e-7)
    assert_allclose([dist.cdf(y), dist.sf(y)], [frozen.cdf(y), frozen.sf(y)], rtol=1e-7)
    assert_allclose([dist.mean(), dist.std()], [frozen.mean(), frozen.std()], rtol=1e-7)


@pytest.mark.parametrize("side", [1, -1])
def test_johnson_su_becomes_a_shifted_log_normal(side):
    y = grid(stats.gamma(6))
    fit, mirrored = wk.fit(wk.JohnsonSU, side * y), best(stats.lognorm, y)
    assert (fit.status, fit.params["a"], fit.params["scale"]) == ("boundary", -side * inf, 0)
    assert_allclose(fit.loglik, mirrored.logpdf(y).sum(), atol=1e-7)
    assert_allclose(side * fit.dist.ppf(0.5 + side * 0.4), mirrored.ppf(0.9), rtol=1e-5)
    assert_allclose(fit.dist.cdf(fit.dist.isf(0.2)), 0.8)
    assert_allclose([side * fit.dist.mean(), fit.dist.std()], [mirrored.mean(), mirrored.std()], rtol=1e-5)


def test_beta_binomial_whose_trials_always_agree():
    fit = wk.fit(wk.BetaBinomial(trials=5), [0, 5, 5, 5])
    assert (fit.status, fit.params) == ("boundary", {"a": 0, "b": 0})
    assert_allclose(fit.loglik, np.log(0.25 * 0.75**3))
    assert_allclose(fit.dist.pmf([0, 2, 5]), [0.25, 0, 0.75])


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (wk.GenPareto, grid(stats.genpareto(-1.5))),
        (wk.GEV, grid(stats.genextreme(1.5))),
        (wk.Cauchy, [1, 1, 1, 1, 2, 5]),
        (wk.Shifted(wk.Weibull), grid(stats.weibull_min(0.6, 10))),
    ],
)
def test_singularity_without_a_regular_maximum(model, y):
    with pytest.raises(wk.EstimationError) as raised:
        wk.fit(model, y)
    assert raised.value.status == "unbounded"


def test_binned_excesses_have_a_maximum_below_shape_minus_one():
    edges = np.array([0, 0.2, 0.4, 0.5, 0.6, 1.5])
    counts = 1000 * np.diff(stats.genpareto.cdf(edges, -1.5))
    fit = wk.fit(wk.GenPareto, wk.Censored(edges[:-1], edges[1:]), weights=counts)
    assert_allclose(list(fit.params.values()), [1, -1.5], rtol=1e-7)


def test_three_parameter_weibull_has_its_regular_maximum():
    y = grid(stats.weibull_min(2.5, 10, 3))
    fit = wk.fit(wk.Shifted(wk.Weibull), y)
    assert fit.status == "converged"
    assert_is_maximum(fit, lambda shape, scale, loc: stats.weibull_min.logpdf(y, shape, loc, scale).sum())


def test_cauchy_finds_the_best_of_several_roots():
    y, locs = np.array([-30, -29.5, -29.2, 0, 14, 15.5, 40]), np.linspace(-40, 50, 9001)
    logliks = stats.cauchy.logpdf(y[:, None], locs).sum(axis=0)
    assert wk.fit(wk.Cauchy(scale=1), y).params["loc"] == pytest.approx(locs[logliks.argmax()], abs=0.01)


@pytest.mark.parametrize(
    ("family", "exact"),
    [
        (wk.Uniform, {"low": 2, "high": 11}),
        (wk.Pareto, {"scale": 2}),
        (wk.Laplace, {"loc": 5}),
        (wk.DiscreteUniform, {"high": 11}),
    ],
)
def test_exact_maxima_have_no_standard_error(family, exact):
    fit = wk.fit(family, [7, 2, 11, 5, 3])
    assert fit.status == "converged"
    assert {name: fit.params[name] for name, error in fit.se.items() if np.isnan(error)} == exact


def test_generalised_gamma_near_the_log_normal():
    y = grid(stats.gengamma(300, -0.5), 200)
    fit = wk.fit(wk.GenGamma, y)
    assert fit.status == "converged" and fit.params["c"] < 0
    assert fit.loglik >= stats.gengamma.logpdf(y, 300, -0.5).sum()


def test_angles_on_any_branch():
    rng = np.random.default_rng(0)
    y = rng.vonmises(3.1, 4, 300)
    kappa, mu, _ = stats.vonmises.fit(y, fscale=1)
    turns = 2 * pi * rng.integers(-3, 4, len(y))
    fit = wk.fit(wk.VonMises, y + turns, start={"mu": 9})
    assert_allclose(list(fit.params.values()), [mu, kappa], rtol=1e-8)
    assert_allclose(fit.dist.cdf(y + turns), stats.vonmises.cdf(y, kappa, mu) % 1, atol=1e-8)


def test_sectors_of_a_wind_rose():
    edges, counts = np.linspace(0, 2 * pi, 9), np.array([30, 41, 22, 9, 4, 3, 6, 15])
    fit = wk.fit(wk.VonMises, wk.Censored(edges[:-1], edges[1:]), weights=counts)
    assert_is_maximum(fit, lambda mu, kappa: counts @ np.log(np.diff(stats.vonmises.cdf(edges, kappa, mu))))


@pytest.mark.parametrize("power", [0.02, 1, 199, 201, 4e3, 1.1e4, 1e6, 1e9])
@pytest.mark.parametrize(
    ("dist", "moment"),
    [
        (lambda c: wk.Weibull(c, 3), lambda h: mpmath.gamma(1 + h)),
        (lambda c: wk.GenGamma(2, c, 3), lambda h: mpmath.gamma(2 + h)),
        (lambda c: wk.Burr12(c, 150, 3), lambda h: 150 * mpmath.beta(150 - h, 1 + h)),
    ],
)
def test_the_deviation_of_any_power_of_a_variable(dist, moment, power):
    with mpmath.workdps(50):
        first, second = (moment(mpmath.mpf(order) / power) for order in (1, 2))
        expected = float(3 * mpmath.sqrt(second - first**2))
    assert_allclose(dist(power).std(), expected, rtol=2e-8)
