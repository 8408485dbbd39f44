"""The Cox-Snell bias, against closed forms, its definition in third derivatives, and simulation."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats

import wilks as wk

N = 80


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def flat(named):
    return np.hstack([np.ravel(value) for value in named.values()])


def by_definition(log_density, at, nodes, weights=None):
    """For one observation, from third derivatives by mpmath and a rule over the response."""
    size = len(at)
    information, cumulants = np.zeros((size, size)), np.zeros((size,) * 3)
    for y, weight in zip(nodes, np.ones(len(nodes)) if weights is None else weights, strict=True):

        def f(*p, y=y):
            return log_density(mp.mpf(float(y)), *p)

        first, second, third = (np.zeros((size,) * order) for order in (1, 2, 3))
        for out in first, second, third:
            for index in itertools.combinations_with_replacement(range(size), out.ndim):
                value = mp.diff(f, tuple(at), np.bincount(index, minlength=size).tolist())
                for same in itertools.permutations(index):
                    out[same] = value
        mass = weight * float(mp.exp(f(*at)))
        information -= mass * second
        cumulants += mass * (second[:, :, None] * first + third / 2)
    inverse = np.linalg.inv(information)
    return inverse @ np.einsum("rst,st->r", cumulants, inverse)


def legendre(low, high, count):
    nodes, weights = special.roots_legendre(count)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_normal(rng, offset, unit):
    fit = wk.fit(wk.Normal, offset + unit * rng.normal(size=N))
    sigma = fit.params["sigma"]
    assert_allclose(flat(fit.bias()) / sigma, [0, -3 / (4 * N)], atol=1e-8 if offset else 1e-12)
    assert_allclose(fit.bias_corrected()["sigma"], sigma * (1 + 3 / (4 * N)))


def test_exponential_scale_and_a_users_rate(rng):
    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Waiting(y, rate):
        return np.log(rate) - rate * y

    y = rng.exponential(3, N)
    assert_allclose(wk.fit(wk.Exponential, y).bias()["scale"], 0, atol=1e-12)
    assert_allclose(wk.fit(Waiting, y).bias()["rate"], 1 / y.mean() / N, rtol=1e-9)


@pytest.mark.parametrize("shape", [0.2, 3, 500])
def test_gamma(rng, shape):
    fit = wk.fit(wk.Gamma, rng.gamma(shape, 2, N))
    a, scale = fit.params.values()
    one, two = special.polygamma([1, 2], a)
    expected = np.array([a * (one - a * two) - 2, scale * (a * two + one)]) / (2 * N * (a * one - 1) ** 2)
    assert_allclose(flat(fit.bias()), expected, rtol=1e-7)


def test_truncated_by_definition(rng):
    y = stats.truncnorm.rvs(-1, 2, size=400, random_state=rng)

    def log_density(y, mu, sigma):
        return mp.log(mp.npdf(y, mu, sigma) / (mp.ncdf(2, mu, sigma) - mp.ncdf(-1, mu, sigma)))

    fit = wk.fit(wk.Normal, y, truncation=(-1, 2))
    expected = by_definition(log_density, flat(fit.params), *legendre(-1, 2, 20)) / len(y)
    assert_allclose(flat(fit.bias()), expected, rtol=1e-7)
    assert_allclose(flat(wk.fit(wk.Truncated(wk.Normal, -1, 2), y).bias()), expected, rtol=1e-7)


def test_zero_inflated_by_definition(rng):
    def log_density(y, mu, zero_prob):
        return mp.log(zero_prob * (y == 0) + (1 - zero_prob) * mu**y * mp.exp(-mu) / mp.factorial(y))

    fit = wk.fit(wk.ZeroInflated(wk.Poisson), rng.poisson(2, N) * (rng.random(N) < 0.7))
    assert_allclose(flat(fit.bias()), by_definition(log_density, flat(fit.params), range(25)) / N, rtol=1e-8)


def test_tobit_by_definition(rng):
    def log_density(y, mu, sigma):
        return mp.log(mp.npdf(y, mu, sigma) if y > 0 else mp.ncdf(0, mu, sigma))

    y = rng.normal(0.5, 1, N)
    fit, (nodes, weights) = wk.fit(wk.Normal, wk.Censored.below(y, 0)), legendre(0, 10, 40)
    expected = by_definition(log_density, flat(fit.params), [0, *nodes], [1, *weights]) / N
    assert_allclose(flat(fit.bias()), expected, rtol=1e-8)
    mirrored = wk.fit(wk.Normal(mu=wk.Linear(-np.ones((N, 1)))), wk.Censored.above(-y, np.zeros(N)))
    assert_allclose(flat(mirrored.bias()), expected, rtol=1e-6)


def test_truncated_counts_with_a_limit_by_definition(rng):
    def log_density(y, mu):
        mass = mu**y / mp.factorial(y) if y < 4 else mp.exp(mu) - 1 - mu - mu**2 / 2 - mu**3 / 6
        return mp.log(mass / mp.expm1(mu))

    fit = wk.fit(wk.Poisson, wk.Censored.above(1 + rng.poisson(2, N), 4), truncation=(0, None))
    assert_allclose(flat(fit.bias()), by_definition(log_density, flat(fit.params), [1, 2, 3, 4]) / N, 1e-8)


@pytest.mark.parametrize("family", [wk.Gamma, wk.Gumbel])
def test_zeros_beside_a_density_leave_the_bias_of_the_rest(rng, family):
    y = rng.gamma(3, 1, N) * (rng.random(N) < 0.7)
    whole, rest = wk.fit(wk.ZeroInflated(family), y), wk.fit(family, y[y > 0])
    assert_allclose(flat(whole.bias()), [*flat(rest.bias()), 0], rtol=1e-7, atol=1e-12)
    assert_allclose(whole.cov("expected")[:2, :2], rest.cov("expected"), rtol=1e-7)


def test_a_threshold_by_definition(rng):
    def log_density(y, mu, sigma, loc):
        return mp.log(mp.npdf(mp.log(y - loc), mu, sigma) / (y - loc))

    fit = wk.fit(wk.Shifted(wk.LogNormal), 5 + rng.lognormal(0, 0.5, N))
    mu, sigma, loc = fit.params.values()
    gaps = np.exp(mu + sigma * np.arange(-9, 9, 0.5))
    expected = by_definition(log_density, [mu, sigma, loc], loc + gaps, 0.5 * sigma * gaps) / N
    assert_allclose(flat(fit.bias()), expected, rtol=1e-6)


def test_mixture_by_definition(rng):
    def log_density(y, first, second, fraction):
        return mp.log(fraction * mp.npdf(y, first) + (1 - fraction) * mp.npdf(y, second))

    fit = wk.fit(wk.Mixture([wk.Normal(sigma=1)] * 2), rng.normal(3 * (rng.random(N) < 0.3)))
    names, bias, nodes = ["0.mu", "1.mu", "0.fraction"], fit.bias(), np.arange(-7, 10, 0.33)
    expected = by_definition(log_density, [fit.params[name] for name in names], nodes, [0.33] * len(nodes))
    assert_allclose([bias[name] for name in names], expected / N, rtol=1e-4)
    assert_allclose(bias["1.fraction"], -bias["0.fraction"])


@pytest.mark.parametrize("format", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("family", [wk.Bernoulli, wk.Poisson])
def test_glm_by_cordeiro_and_mccullagh(rng, family, format):
    x = np.c_[np.ones(600), 2 + rng.normal(size=(600, 11)) / 3]
    weights, y = rng.integers(0, 3, 600), rng.random(600) < special.expit(x[:, 1] - 2)
    fit = wk.fit(family(wk.Linear(format(x))), y, weights=weights)
    eta = x @ flat(fit.params)
    mean = special.expit(eta) if family is wk.Bernoulli else np.exp(eta)
    variance, skew = (mean * (1 - mean), 1 - 2 * mean) if family is wk.Bernoulli else (mean, 1)
    cov = np.linalg.inv(x.T * (weights * variance) @ x)
    leverages = np.einsum("ni,ij,nj->n", x, cov, x)
    assert_allclose(flat(fit.bias()), -cov @ x.T @ (weights * variance * skew * leverages) / 2, rtol=1e-7)


def test_linear_regression(rng):
    x = np.vander(2000 + rng.normal(size=N), 3)
    fit = wk.fit(wk.Normal(mu=wk.Linear(x)), rng.normal(size=N))
    assert_allclose(fit.bias()["sigma"], -fit.params["sigma"] * (3 / 2 + 1 / 4) / N, rtol=1e-8)
    assert_allclose(flat(fit.bias())[:3] / flat(fit.se)[:3], 0, atol=1e-9)


@pytest.mark.parametrize("levels", [3, 70])
@pytest.mark.parametrize("slots", [("shape",), ("scale",), ("shape", "scale")])
def test_predictors_in_any_slot_equal_the_same_model_as_dense_matrices_or_curves(rng, slots, levels):
    rows = 12 * levels
    data = {"x": rng.normal(size=rows), "g": np.arange(rows) % levels, "y": rng.gamma(3, 1, rows)}
    curves = {
        "shape": lambda x, g, *, a=1, b=0, c=0, d=0: np.exp(a + b * (g == 1) + c * (g == 2) + d * x),
        "scale": lambda x, g, *, e=0, f=0, h=0, k=0: np.exp(e + f * (g == 1) + h * (g == 2) + k * x),
    }
    matrix = np.c_[np.ones(rows), np.eye(levels)[data["g"], 1:], data["x"]]
    ours, theirs = (
        wk.fit(wk.Gamma(**fillings), "y", data=data)
        for fillings in (
            {slot: wk.Linear("C(g) + x") for slot in slots},
            {slot: curves[slot] if levels == 3 else wk.Linear(matrix) for slot in slots},
        )
    )
    assert_allclose(flat(ours.bias()), flat(theirs.bias()), rtol=1e-6, atol=1e-9)


def test_constraints_are_a_smaller_model(rng):
    y = rng.normal(2, 1.3, N)
    fit = wk.fit(wk.Normal, y, constraints=[wk.Equal(lambda mu, sigma: mu - sigma**3)])
    by_mu = wk.fit(wk.Normal(mu=lambda *, m=2: m, sigma=lambda *, m=2: m ** (1 / 3)), y)
    by_sigma = wk.fit(wk.Normal(mu=lambda *, s=1: s**3, sigma=lambda *, s=1: s), y)
    assert_allclose(flat(fit.bias()), [by_mu.bias()["m"], by_sigma.bias()["s"]], rtol=1e-6)
    fixed = wk.fit(wk.Gamma, abs(y), constraints=[wk.Equal(lambda scale: scale - 1)])
    assert_allclose(flat(fixed.bias()), [wk.fit(wk.Gamma(scale=1), abs(y)).bias()["shape"], 0], rtol=1e-6)


def test_the_same_bits_on_any_number_of_threads(rng):
    x, y = rng.normal(size=(20_000, 2)), rng.random(20_000) < 0.5
    one, many = (wk.fit(wk.Bernoulli(p=wk.Linear(x)), y, threads=threads) for threads in (1, 3))
    assert_array_equal(flat(one.bias()), flat(many.bias()))


def test_multivariate_normal_and_multinomial(rng):
    y = rng.normal(size=(N, 3))
    fit = wk.fit(wk.MultivariateNormal, y)
    assert_allclose(fit.bias()["cov"], -np.cov(y.T, ddof=0) / N)
    assert_array_equal(fit.bias_corrected()["mean"], fit.params["mean"])
    assert not wk.fit(wk.MultivariateNormal(mean=np.zeros(3)), y).bias()["cov"].any()
    assert not wk.fit(wk.Multinomial, [3, 4, 5]).bias()["p"].any()


@pytest.mark.parametrize("total", [1, 1e5])
def test_dirichlet_of_two_parts_is_a_beta(rng, total):
    y = rng.dirichlet([total, 2 * total], N)
    assert_allclose(flat(wk.fit(wk.Dirichlet, y).bias()), flat(wk.fit(wk.Beta, y[:, 0]).bias()), rtol=1e-5)


@pytest.mark.parametrize("df", [None, 0.7])
def test_multivariate_t_of_one_column_is_students(rng, df):
    y = rng.standard_t(3, 300)
    single = wk.fit(wk.StudentT(df=df), y)
    expected, error = single.bias(), single.with_cov("expected").se["scale"]
    expected["scale"] = 2 * single.params["scale"] * expected["scale"] + error**2
    assert_allclose(flat(wk.fit(wk.MultivariateT(df=df), y[:, None]).bias()), flat(expected), 1e-6, 1e-10)


def test_multivariate_t_by_definition(rng):
    def log_density(index, df, m0, m1, a, b, c):
        u, v, det = points[int(index)][0] - m0, points[int(index)][1] - m1, a * c - b * b
        q = (c * u * u - 2 * b * u * v + a * v * v) / det
        return -mp.log(2 * mp.pi * mp.sqrt(det)) - (df + 2) / 2 * mp.log(1 + q / df)

    fit = wk.fit(wk.MultivariateT, stats.multivariate_t([0, 0], [[1, 0.5], [0.5, 2]], 4).rvs(300, rng))
    df, loc, shape = fit.params.values()
    # A trapezoidal rule in the log of the radius, times one in the angle.
    radii, angles = np.exp(np.sinh(steps := np.arange(-2.5, 2.6, 0.3))), np.arange(7) * 2 * np.pi / 7
    root = np.linalg.cholesky(df * shape)
    points = [loc + root @ [r * np.cos(a), r * np.sin(a)] for r in radii for a in angles]
    weights = np.repeat(0.3 * np.cosh(steps) * radii**2, 7) * 2 * np.pi / 7 * np.linalg.det(root)
    distinct = [0, 1, 2, 3, 4, 6]
    expected = by_definition(log_density, flat(fit.params)[distinct], range(len(points)), weights) / 300
    assert_allclose(flat(fit.bias())[distinct], expected, rtol=2e-2, atol=1e-9)


def test_correction_cuts_the_bias_in_simulation(rng):
    fits = [wk.fit(wk.Weibull, y) for y in rng.weibull(2, (3000, 20))]
    raw = np.array([fit.params["shape"] for fit in fits])
    corrected = np.array([fit.bias_corrected()["shape"] for fit in fits])
    error = raw.std() / np.sqrt(len(fits))
    assert raw.mean() - 2 > 15 * error
    assert abs(corrected.mean() - 2) < 3 * error


def test_refusals_say_why(rng):
    y, matrix = rng.uniform(1, 2, N), rng.normal(size=(N, 2))
    gappy = np.r_[matrix, [[np.nan, 0]]]
    for fit, why in [
        (wk.fit(wk.Uniform, y), "range of the data"),
        (wk.fit(wk.Laplace, y), "kink"),
        (wk.fit(wk.Shifted(wk.Weibull(shape=1)), y), "end of the support"),
        (wk.fit(wk.Shifted(wk.Weibull(shape=2.5)), y), "not finite"),
        (wk.fit(wk.StudentT, y), "boundary"),
        (wk.fit(wk.Weibull, wk.Censored.right(y, observed=y < 1.8)), "censoring"),
        (wk.fit(wk.Normal(mu=wk.Param(prior=wk.Normal(0, 1))), y), "prior"),
        (wk.fit(wk.GenPareto, stats.genpareto.rvs(-0.42, size=3000, random_state=rng)), "not finite"),
        (wk.maximize(lambda mu: -((y - mu) ** 2), {"mu": 0}), "function"),
        (wk.fit(wk.MultivariateNormal, gappy, nan_policy="marginalize"), "missing"),
        (wk.fit(wk.MultivariateNormal, matrix, constraints=[wk.Equal(lambda cov: cov[0, 1])]), "constraints"),
    ]:
        with pytest.raises(ValueError, match=f"no Cox-Snell bias: .*{why}"):
            fit.bias()
