import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import wilks as wk


@wk.family(rate=wk.positive, support=(0, np.inf))
def Waiting(y, rate):
    return np.log(rate) - rate * y


def by_quadrature(p, q, lower, upper):
    def term(y):
        return p.pdf(y) and p.pdf(y) * (p.logpdf(y) - q.logpdf(y))

    return integrate.quad(term, lower, upper, epsabs=1e-13, limit=300)[0]


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (wk.Gamma(2.5, 2), wk.Weibull(1.4, 5)),
        (wk.Gamma(0.5, 2), wk.LogNormal(0, 2)),
        (wk.Beta(2, 3), wk.Normal(0, 1)),
        (wk.Normal(0, 1), wk.StudentT(3, 1, 2)),
        (wk.Laplace(0.3, 1), wk.Logistic(0, 1)),
        (wk.Uniform(0.2, 0.7), wk.Uniform(0, 3)),
        (wk.Pareto(3, 2), wk.Exponential(3)),
    ],
    ids=repr,
)
def test_continuous(p, q):
    expected = by_quadrature(p.to_scipy(), q.to_scipy(), *p.support())
    assert wk.kl_divergence(p, q) == pytest.approx(expected, rel=1e-8)
    assert wk.cross_entropy(p, q) == pytest.approx(expected + p.to_scipy().entropy(), rel=1e-8)
    assert wk.kl_divergence(p, p) == 0


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (wk.Poisson(4), wk.NegativeBinomial(5, 2)),
        (wk.Binomial(0.3, trials=12), wk.Poisson(3)),
        (wk.Geometric(0.4), wk.Zipf(2)),
        (wk.Bernoulli(0), wk.Bernoulli(0.25)),
        (wk.Poisson(0), wk.Bernoulli(0.25)),
    ],
    ids=repr,
)
def test_discrete(p, q):
    first, second = (dist.to_scipy().pmf(np.arange(100)) for dist in (p, q))
    assert wk.kl_divergence(p, q) == pytest.approx(special.rel_entr(first, second).sum(), rel=1e-10)
    assert wk.cross_entropy(p, q) == pytest.approx(-special.xlogy(first, second).sum(), rel=1e-10)


@pytest.mark.parametrize("gap", [1e-8, 1e-6, 1e-3, 1, 30, 1e4])
def test_close_and_far(gap):
    close = {"rel": 1e-9 + 3e-15 / gap, "abs": 0}
    assert wk.kl_divergence(wk.Normal(0, 1), wk.Normal(gap, 1)) == pytest.approx(gap**2 / 2, **close)
    with mp.workdps(50):
        ratio = mp.mpf(1 + gap)
        expected = float(ratio - 1 - mp.log(ratio))
    assert wk.kl_divergence(wk.Exponential(1 + gap), Waiting(1)) == pytest.approx(expected, **close)
    assert wk.kl_divergence(wk.Poisson(1), wk.Poisson(1 + gap)) == pytest.approx(expected, **close)
    p, q = wk.MultivariateNormal([0, gap], [1 + gap, 1]), wk.MultivariateNormal([0, 0], 1)
    assert wk.kl_divergence(p, q) == pytest.approx((expected + gap**2) / 2, **close)
    p, q = wk.Dirichlet([1, 1]), wk.Dirichlet([1 + gap, 1])
    assert wk.kl_divergence(p, q) == pytest.approx(expected, **close)


def test_differences_near_rounding():
    gaps = 10.0 ** -np.arange(11, 18)
    np.testing.assert_allclose(wk.kl_divergence(wk.Normal(0, 1), wk.Normal(gaps, 1)), gaps**2 / 2, atol=1e-26)


def test_wide_counts():
    with mp.workdps(40):
        expected = float(1000 - 1e6 * mp.log(mp.mpf(1001) / 1000))
    p, q = wk.Poisson(1e6), wk.Poisson(1.001e6)
    assert wk.kl_divergence(p, q) == pytest.approx(expected, rel=1e-8)
    assert wk.kl_divergence(p, wk.ZeroInflated(q, 0.5)) == pytest.approx(expected + np.log(2), rel=1e-8)
    assert wk.cross_entropy(p, q) - wk.cross_entropy(p, p) == pytest.approx(expected, rel=1e-7)
    assert wk.kl_divergence(wk.DiscreteUniform(1e5), wk.DiscreteUniform(3e5)) == pytest.approx(
        np.log(3), rel=1e-9
    )


def test_offsets_units_and_arrays():
    for offset, unit in ((1e6, 1), (0, 1e-150), (0, 1e150)):
        p, q = wk.Normal(offset, unit), wk.Normal(offset + unit * np.arange(3), 2 * unit)
        np.testing.assert_allclose(wk.kl_divergence(p, q), np.log(2) + (np.arange(3) ** 2 - 3) / 8, rtol=1e-8)


def test_composed():
    mixture = wk.Mixture([wk.Normal(0, 1), wk.Normal(5, 0.5)])
    p, q = wk.fit(mixture, [0.0, 0.5, 5.0]).dist, wk.Normal(2, 3)
    assert wk.kl_divergence(p, q) == pytest.approx(by_quadrature(p, q, -12, 12), rel=1e-8)
    assert wk.kl_divergence(q, p) == pytest.approx(by_quadrature(q, p, -40, 40), rel=1e-8)
    half = wk.Truncated(wk.Normal(0, 1), lower=0)
    assert wk.kl_divergence(half, wk.Normal(0, 1)) == pytest.approx(np.log(2), rel=1e-9)
    logs = wk.Transformed(wk.Normal(0, 1), np.log)
    assert wk.kl_divergence(logs, wk.LogNormal(1, 1)) == pytest.approx(0.5, rel=1e-9)


@pytest.mark.parametrize("inner", [wk.Exponential(1), wk.Normal(0, 1)], ids=repr)
def test_atoms(inner):
    p, q = wk.ZeroInflated(inner, 0.2), wk.ZeroInflated(inner, 0.5)
    assert wk.kl_divergence(p, q) == pytest.approx(stats.entropy([0.2, 0.8], [0.5, 0.5]), rel=1e-9)
    assert wk.kl_divergence(inner, q) == pytest.approx(np.log(2), rel=1e-9)
    assert wk.cross_entropy(inner, q) == pytest.approx(np.log(2) + inner.to_scipy().entropy(), rel=1e-9)
    assert wk.kl_divergence(p, inner) == wk.cross_entropy(p, inner) == np.inf


def test_circles():
    resultant = special.i1(2) / special.i0(2)
    p = wk.VonMises(3, 2)
    assert wk.kl_divergence(p, wk.VonMises(-3, 2)) == pytest.approx(2 * resultant * (1 - np.cos(6)))
    assert wk.kl_divergence(p, wk.Uniform(-np.pi, np.pi)) == pytest.approx(
        2 * resultant - np.log(special.i0(2))
    )
    with pytest.raises(ValueError, match="one turn"):
        wk.kl_divergence(p, wk.Normal(0, 1))


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (wk.Normal(100, 1), wk.Gamma(2, 50)),
        (wk.Gumbel(387, 0.27), wk.Rayleigh(400)),
        (wk.GenNormal(1140, 5.88, 201), wk.Exponential(1000)),
        (wk.Gompertz(1, 1e-3), wk.Beta(2, 2)),
        (wk.Uniform(0, 1 + 1e-12), wk.Uniform(0, 1)),
        (wk.Poisson(0.01), wk.Binomial(0.01, trials=500)),
        (wk.Poisson(2), wk.Geometric(0.5)),
        (wk.Bernoulli(0.5), wk.Bernoulli(0)),
        (wk.Cauchy(0, 1), wk.Normal(0, 1)),
        (wk.StudentT(2, 0, 1), wk.Normal(0, 1)),
        (wk.Laplace(0, 2), wk.Gumbel(0, 1)),
        (wk.Uniform(0, 3), wk.fit(wk.Mixture([wk.Uniform(0, 1), wk.Uniform(2, 3)]), [0.5, 2.5]).dist),
        (wk.MultivariateT(2, [0, 0], 1), wk.MultivariateNormal([0, 0], 1)),
        (wk.Multinomial([0.5, 0.5]), wk.Multinomial([1, 0])),
        (wk.Multinomial([0.5, 0.5], trials=2), wk.Multinomial([0.5, 0.5], trials=3)),
    ],
    ids=repr,
)
def test_infinite(p, q):
    assert wk.kl_divergence(p, q) == wk.cross_entropy(p, q) == np.inf


@pytest.mark.parametrize(("df", "other"), [(0.7, 3), (5, 1), (1e7, 4), (5, 1e7), (np.inf, 4), (5, np.inf)])
def test_a_t_in_one_column(df, other):
    def both(df, loc, scale):
        if df == np.inf:
            return wk.MultivariateNormal([loc], scale**2), wk.Normal(loc, scale)
        return wk.MultivariateT(df, [loc], scale**2), wk.StudentT(df, loc, scale)

    rows, numbers = zip(both(df, 1, 2), both(other, -0.5, 0.7), strict=True)
    assert wk.kl_divergence(*rows) == pytest.approx(wk.kl_divergence(*numbers), rel=1e-8)


def test_ellipses():
    shape, other = np.array([[2, 0.8], [0.8, 1]]), np.array([[1, -0.3], [-0.3, 3]])
    p, q = wk.MultivariateT(6, [1, 0], shape), wk.MultivariateT(3, [0, 2], other)
    assert wk.cross_entropy(p, p) == pytest.approx(p.to_scipy().entropy(), rel=1e-12)
    along = np.linspace(-7, 7, 281)
    points = np.stack(np.meshgrid(np.sinh(along), np.sinh(along)), axis=-1)
    areas = np.outer(np.cosh(along), np.cosh(along)) * 0.05**2
    for first in (p, wk.MultivariateNormal([1, 0], shape)):
        for second in (q, wk.MultivariateNormal([0, 2], other)):
            log_p, log_q = first.to_scipy().logpdf(points), second.to_scipy().logpdf(points)
            masses = areas * np.exp(log_p)
            assert wk.kl_divergence(first, second) == pytest.approx(
                (masses * (log_p - log_q)).sum(), rel=1e-8
            )
            assert wk.cross_entropy(first, second) == pytest.approx(-(masses * log_q).sum(), rel=1e-8)


def test_shares_and_counts():
    p, q = wk.Dirichlet([2, 3]), wk.Dirichlet([0.5, 3.5])
    expected = by_quadrature(stats.beta(2, 3), stats.beta(0.5, 3.5), 0, 1)
    assert wk.kl_divergence(p, q) == pytest.approx(expected, rel=1e-9)
    assert wk.cross_entropy(p, q) == pytest.approx(expected + stats.beta(2, 3).entropy(), rel=1e-9)
    p, q = wk.Multinomial([0.2, 0.3, 0.5], trials=7), wk.Multinomial([0.4, 0.4, 0.2])
    expected = 7 * stats.entropy([0.2, 0.3, 0.5], [0.4, 0.4, 0.2])
    assert wk.kl_divergence(p, q) == pytest.approx(expected)
    assert wk.cross_entropy(p, q) == pytest.approx(expected + p.to_scipy().entropy())


def test_the_estimate_minimises_the_cross_entropy():
    y = np.random.default_rng(0).lognormal(0, 0.6, 300)
    fit = wk.fit(wk.Gamma, y)
    found = optimize.minimize(
        lambda logs: wk.cross_entropy(y, wk.Gamma(*np.exp(logs))), [0, 0], method="Nelder-Mead", tol=1e-9
    )
    np.testing.assert_allclose(np.exp(found.x), list(fit.params.values()), rtol=1e-6)
    assert wk.cross_entropy(y, fit.dist) == pytest.approx(-fit.loglik / len(y), rel=1e-12)


def test_samples():
    q = wk.Poisson(2)
    assert wk.cross_entropy([1, 4, -1], q, weights=[2, 1, 0]) == pytest.approx(wk.cross_entropy([1, 1, 4], q))
    assert wk.cross_entropy([1, -1], q) == np.inf
    rows = np.random.default_rng(0).normal(size=(20, 2))
    expected = -stats.norm.logpdf(rows).sum() / 20
    assert wk.cross_entropy(rows, wk.MultivariateNormal([0, 0], 1)) == pytest.approx(expected)
    with pytest.raises(wk.DataError, match="row 1"):
        wk.cross_entropy([1, np.nan], q)


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        (wk.Poisson(2), wk.Normal(2, 1), "is discrete and Normal"),
        (wk.Normal(2, 1), wk.Poisson(2), "is discrete and Normal"),
        (wk.Normal(0), wk.Normal(0, 1), "sigma has no value"),
        (wk.Normal(0, 1), wk.Normal, "the class Normal"),
        (wk.fit(wk.Normal, [1, 2]), wk.Normal(0, 1), "fit.dist"),
        ([1, 2], wk.Normal(0, 1), "cross_entropy"),
        (wk.Normal(0, 1), wk.MultivariateNormal([0], 1), "multivariate"),
        (wk.Dirichlet([1, 1]), wk.MultivariateNormal([0, 0], 1), "different kinds"),
        (wk.Dirichlet([1, 1]), wk.Dirichlet([1, 1, 1]), "2 column"),
    ],
)
def test_what_cannot_be_compared(p, q, message):
    with pytest.raises((TypeError, ValueError), match=message):
        wk.kl_divergence(p, q)


NORMAL_ENTROPY = stats.norm.entropy()


@pytest.mark.parametrize(
    ("p", "q", "expected"),
    [
        (wk.Normal(0, 1), wk.Gumbel(0, 0.05), np.exp(200)),
        (wk.Normal(0, 1), wk.Gumbel(0, 1 / 37), np.exp(37**2 / 2)),
        (wk.Normal(0, 1), wk.Gumbel(-22.5, 1 / 45), 1013.5 - np.log(45) - NORMAL_ENTROPY),
        (wk.Normal(0, 1), wk.Normal(0, 1e-153), 5e305),
        (wk.LogNormal(0, 2), wk.Weibull(10, 1), np.exp(200)),
        (wk.Weibull(1, 1), wk.Weibull(120, 1), special.gamma(121)),
        (wk.Exponential(1), wk.Gompertz(1, 1.001), np.log(1.001) - 1 / 1.001 + 1001 - 2),
        (wk.Laplace(0, 1), wk.Gumbel(0, 1.01), 1 / (1 - 1.01**-2) + np.log(1.01 / 2) - 1),
        (wk.StudentT(2.01, 0, 1), wk.Normal(0, 1), 100 + NORMAL_ENTROPY - stats.t(2.01).entropy()),
        (wk.Exponential(1), wk.Gompertz(1, 1), np.inf),
        (wk.Laplace(0, 1), wk.Gumbel(0, 1), np.inf),
        (wk.Laplace(0, 1), wk.Gumbel(0, 0.99), np.inf),
        (wk.Gamma(0.4, 3), wk.InverseGamma(2.5, 1), np.inf),
        (wk.Pareto(30, 1), wk.Weibull(30, 1), np.inf),
        (
            wk.Gamma(1.01, 1),
            wk.InverseGamma(1, 1),
            100 + 2 * special.digamma(1.01) - stats.gamma(1.01).entropy(),
        ),
        (wk.StudentT(30, 0, 1), wk.GenNormal(0, 1, 30), np.inf),
    ],
    ids=str,
)
def test_means_that_rest_on_the_far_tail(p, q, expected):
    assert wk.kl_divergence(p, q) == pytest.approx(expected, rel=1e-9)
    assert wk.cross_entropy(p, q) == pytest.approx(expected + p.to_scipy().entropy(), rel=1e-9)


@pytest.mark.parametrize(
    ("p", "q", "index", "power"),
    [
        (lambda a: wk.Lomax(a, 1.92), wk.Logistic(1.46, 0.466), 0.781, 1),
        (lambda a: wk.Pareto(a, 0.603), wk.Weibull(0.591, 0.299), 0.333, 0.591),
        (lambda a: wk.LogLogistic(a, 0.699), wk.BirnbaumSaunders(0.753, 0.147), 0.492, 1),
        (lambda a: wk.GenGamma(a / 0.0767, 0.0767, 33.2), wk.BirnbaumSaunders(4.82, 0.0255), 0.66, 1),
        (lambda a: wk.Gamma(a, 1), wk.GenGamma(1, -20, 1), 19, 20),
        (lambda a: wk.Lomax(a, 1), wk.Weibull(30, 1e9), 29.999, 30),
        (lambda a: wk.StudentT(a, 0, 1), wk.Normal(0, 1e20), 1.9, 2),
        (lambda a: wk.Zipf(a + 1), wk.Poisson(3), 0.9, 1),
    ],
)
def test_a_moment_exists_only_below_the_index_of_a_tail(p, q, index, power):
    indexes = np.array([index, power, 1.5 * power])
    for function in (wk.kl_divergence, wk.cross_entropy):
        assert np.isinf(function(p(indexes), q)).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (wk.LogNormal(-8.6, 179), wk.LogLogistic(120, 2.33)),
        (wk.JohnsonSU(-68.7, 0.166, 0, 8.5), wk.StudentT(6.7, 0, 6.5)),
        (wk.Zipf(2.001), wk.Poisson(3)),
        (wk.Lomax(0.0093, 0.235), wk.LogNormal(-6, 9)),
    ],
    ids=repr,
)
def test_mass_beyond_the_doubles_does_not_pass_for_an_infinite_divergence(p, q):
    with pytest.raises(ArithmeticError, match="could not be found"):
        wk.kl_divergence(p, q)  # each is finite


def test_a_density_that_is_tiny_at_zero_has_no_tail_there():
    far = wk.Gumbel(1230, 34.5)
    assert wk.cross_entropy(far, far) == pytest.approx(far.to_scipy().entropy(), rel=1e-12)


def test_far_tails_broadcast():
    scales = np.array([1, 0.05, 0.3])
    expected = np.log(scales) + np.exp(0.5 / scales**2) - NORMAL_ENTROPY
    np.testing.assert_allclose(wk.kl_divergence(wk.Normal(0, 1), wk.Gumbel(0, scales)), expected, rtol=1e-10)


def test_far_tails_of_composed_distributions():
    p, q = wk.Exponential(1), wk.Gompertz(1, 1.001)
    inflated = [wk.ZeroInflated(dist, zero_prob=0.3) for dist in (p, q)]
    assert wk.kl_divergence(*inflated) == pytest.approx(0.7 * wk.kl_divergence(p, q), rel=1e-9)
    shifted = [wk.Shifted(dist, loc=50) for dist in (p, q)]
    assert wk.kl_divergence(*shifted) == pytest.approx(wk.kl_divergence(p, q), rel=1e-9)
