"""Tails, quantiles and moments of families that give only a log-density."""

import numpy as np
import pytest
from scipy import special, stats

import wilks as wk

INF, NAN = np.inf, np.nan
SHARES = np.array([1e-20, 1e-5, 0.02, 0.5, 0.93])


def close(actual, expected, rtol=1e-11):
    np.testing.assert_allclose(actual, expected, rtol=rtol)


def log_normal_density(y, loc, scale):
    return -(((y - loc) / scale) ** 2) / 2 - np.log(scale) - np.log(2 * np.pi) / 2


Normal = wk.family(loc=wk.real, scale=wk.positive)(log_normal_density)


@wk.family(a=wk.positive, loc=wk.real, scale=wk.positive, support=lambda loc: (loc, INF))
def Gamma(y, a, loc, scale):
    z = (y - loc) / scale
    return (a - 1) * np.log(z) - z - special.gammaln(a) - np.log(scale)


@wk.family(
    a=wk.positive,
    b=wk.positive,
    low=wk.real,
    width=wk.positive,
    support=lambda low, width: (low, low + width),
)
def Beta(y, a, b, low, width):
    z = (y - low) / width
    return (a - 1) * np.log(z) + (b - 1) * np.log1p(-z) - special.betaln(a, b) - np.log(width)


@wk.family(df=wk.positive, loc=wk.real, scale=wk.positive)
def Student(y, df, loc, scale):
    constant = special.betaln(0.5, df / 2) + np.log(df) / 2 + np.log(scale)
    return -(df + 1) / 2 * np.log1p(((y - loc) / scale) ** 2 / df) - constant


@wk.family(sigma=wk.positive, support=(0, INF))
def LogNormal(y, sigma):
    return log_normal_density(np.log(y), 0, sigma) - np.log(y)


@wk.family(shape=wk.positive, support=(0, INF))
def Weibull(y, shape):
    return np.log(shape) + (shape - 1) * np.log(y) - y**shape


@wk.family(shape=wk.positive, support=(1, INF))
def Pareto(y, shape):
    return np.log(shape) - (shape + 1) * np.log(y)


@wk.family(loc=wk.real)
def Laplace(y, loc):
    return -abs(y - loc) - np.log(2)


@wk.family(mu=wk.positive, support=(0, INF), discrete=True)
def Poisson(y, mu):
    return -wk.special.deviance(y, mu) - wk.special.log_factorial_rest(y)


@wk.family(p=wk.unit, support=(1, INF), discrete=True)
def Geometric(y, p):
    return np.log(p) + (y - 1) * np.log1p(-p)


@wk.family(s=wk.interval(1, INF), support=(1, INF), discrete=True)
def Zipf(y, s):
    return -s * np.log(y) - np.log(special.zeta(s))


@wk.family(a=wk.positive, discrete=True)
def TwoSided(y, a):
    return np.log(np.tanh(a / 2)) - a * abs(y)


CONTINUOUS = [
    *((Normal(*p), stats.norm(*p)) for p in [(0.5, 1), (100, 15), (3e150, 1e150), (1e-150, 1e-150)]),
    *((Gamma(a, 0, s), stats.gamma(a, 0, s)) for a, s in [(0.3, 1), (1, 1e150), (3, 1e-150), (50, 1)]),
    *((Beta(a, b, 0, 1), stats.beta(a, b)) for a, b in [(0.3, 0.4), (2, 3), (1, 1), (0.5, 200)]),
    *((Student(df, 1, 2), stats.t(df, 1, 2)) for df in (2.5, 4.1, 30)),
    *((LogNormal(sigma), stats.lognorm(sigma)) for sigma in (0.01, 1, 5)),
    (Weibull(0.1), stats.weibull_min(0.1)),
    (Pareto(3), stats.pareto(3)),
    (Laplace(17.1), stats.laplace(17.1)),
]
DISCRETE = [
    *((Poisson(mu), stats.poisson(mu)) for mu in (0.01, 4, 1e3)),
    *((Geometric(p), stats.geom(p)) for p in (0.87, 1e-9)),
    (Zipf(4.5), stats.zipf(4.5)),
    (TwoSided(0.3), stats.dlaplace(0.3)),
]


def ids(cases):
    return [repr(ours) for ours, _ in cases]


@pytest.mark.parametrize(("ours", "theirs"), CONTINUOUS, ids=ids(CONTINUOUS))
def test_continuous(ours, theirs):
    y = theirs.ppf([1e-3, 0.02, 0.5, 0.93, 0.99])
    close(ours.cdf(y), theirs.cdf(y))
    close(ours.sf(y), theirs.sf(y))
    close(ours.ppf(SHARES), theirs.ppf(SHARES))
    close(ours.isf(SHARES), theirs.isf(SHARES))
    close([ours.mean(), ours.std()], [theirs.mean(), theirs.std()])


@pytest.mark.parametrize(("ours", "theirs"), DISCRETE, ids=ids(DISCRETE))
def test_discrete(ours, theirs):
    shares = [1e-5, 0.02, 0.5, 0.93, 0.9999]
    y = theirs.ppf(shares)
    assert ours.ppf(shares).tolist() == y.tolist()
    assert ours.isf(1 - np.array(shares)).tolist() == y.tolist()
    assert ours.ppf(ours.cdf(y)).tolist() == y.tolist()
    close(ours.cdf(y + 0.5), theirs.cdf(y))
    close(ours.sf(y), theirs.sf(y), rtol=1e-10)  # scipy subtracts some of these from one
    assert (ours.mean(), ours.std()) == pytest.approx((theirs.mean(), theirs.std()), rel=1e-11)


@pytest.mark.parametrize("z", [30, 450, 1e4, 1e20, 1e100])
def test_far_tails(z):
    close([Normal(0, 1).logsf(z), Normal(0, 1).logcdf(-z)], special.log_ndtr(-z))


def test_far_quantiles():
    shares = np.array([1e-100, 1e-300])
    close(Normal(0, 1).ppf(shares), special.ndtri(shares))
    close(Student(1, 0, 1).isf(1e-100), 1e100 / np.pi)
    close(Gamma(1e4, 0, 1).isf(shares), special.gammainccinv(1e4, shares))


def test_poles_at_and_near_an_end():
    close(Gamma(0.05, 0, 1).cdf(1e-300), special.gammainc(0.05, 1e-300))
    close(Weibull(0.1).logsf(1e-60), -1e-6)
    close(Gamma(0.3, 3, 1).expect(lambda y: np.log(y - 3)), special.digamma(0.3))
    close(Beta(0.3, 0.4, 2, 4).mean(), 2 + 4 * 0.3 / 0.7)
    gaps = 2.0 ** -np.arange(30, 49, 3)
    close(Beta(0.3, 0.4, 0, 1).sf(1 - gaps), special.betainc(0.4, 0.3, gaps))


def test_pole_that_the_formula_blurs():
    # 1 - z is mostly rounding beside the upper end, so only the six digits that are promised can be expected.
    close(Beta(0.3, 0.4, 2, 3).mean(), 2 + 3 * 0.3 / 0.7, rtol=1e-6)


def test_quantiles_of_a_mass_that_crowds_into_the_last_doubles():
    shares = np.linspace(0.01, 0.99, 50)
    close(Beta(0.05, 0.05, 0, 1).ppf(shares), stats.beta.ppf(shares, 0.05, 0.05))


@pytest.mark.parametrize("shape", [0.06, 0.08, 0.1, 0.12, 0.15])
def test_tail_that_only_resembles_a_power_law(shape):
    close(Weibull(shape).expect(np.square), special.gamma(1 + 2 / shape))


@pytest.mark.parametrize("loc", [1e9, -1e9, 1e12])
def test_far_from_zero(loc):
    close(Normal(loc, 1).cdf(loc + 1.25), special.ndtr(1.25))
    close(Normal(loc, 1).expect(lambda y: (y - loc) ** 2), 1)
    close(Normal(loc, 1).ppf(0.9), loc + special.ndtri(0.9), rtol=3e-16)


def test_moments_that_do_not_exist():
    np.testing.assert_equal([Student(df, 0, 1).mean() for df in (0.05, 1)], [NAN, NAN])
    assert Student(2, 0, 1).var() == Pareto(1).mean() == Pareto(1).std() == Zipf(2).mean() == INF
    assert Gamma(1, 0, 1).expect(lambda y: 1 / y) == INF


def test_moments_that_barely_exist():
    close(Student(2.05, 0, 1).var(), 41)
    close(LogNormal(5).expect(lambda y: y**4), np.exp(200))
    close(Zipf(2.5).mean(), special.zeta(1.5) / special.zeta(2.5))


def test_expectations():
    expect = Normal(0, 1).expect
    close(expect(lambda y: np.exp(10 * y)), np.exp(50))
    close(expect(lambda y: y > 10), special.ndtr(-10))
    close(expect(lambda y: abs(y - 0.3)), 2 * stats.norm.pdf(0.3) + 0.3 * special.erf(0.3 / 2**0.5))
    assert expect(lambda y: np.cos(20 * y)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(("low", "high"), [(3, 4), (100, 101), (1e-5, 2e-5)])
def test_support_that_is_not_declared(low, high):
    box = wk.family(a=wk.real, b=wk.real)(lambda y, a, b: np.where((a <= y) & (y <= b), -np.log(b - a), NAN))(
        low, high
    )
    close([box.mean(), box.cdf(0.75 * low + 0.25 * high)], [(low + high) / 2, 0.25])


@pytest.mark.parametrize(("loc", "scale"), [(10, 1), (1000, 1), (1e6, 1), (0, 1e-9), (0, 1e-40), (1.3, 0.01)])
def test_second_mode_is_found(loc, scale):
    @wk.family(loc=wk.real, scale=wk.positive)
    def Pair(y, loc, scale):
        return np.logaddexp(log_normal_density(y, 0, 1), log_normal_density(y, loc, scale)) - np.log(2)

    close(Pair(loc, scale).var(), (1 + scale**2) / 2 + loc**2 / 4)


@pytest.mark.parametrize("mu", [1e-9, 1e6, 1e12])
def test_sums_of_any_width(mu):
    close([Poisson(mu).mean(), Poisson(mu).var()], mu, rtol=1e-9)


def test_edges_and_bad_arguments():
    np.testing.assert_equal(Pareto(3).cdf([-INF, 0, 1, INF, NAN]), [0, 0, 0, 1, NAN])
    np.testing.assert_equal(Pareto(3).ppf([0, 1, -0.1, 1.1, NAN]), [1, INF, NAN, NAN, NAN])


def test_parameters_broadcast():
    shapes, y = np.array([[0.5], [2], [7]]), np.array([0.3, 1.1])
    close(Weibull(shapes).cdf(y), stats.weibull_min.cdf(y, shapes))


def test_random_values():
    assert stats.kstest(Weibull(2).rvs(300, rng=0), stats.weibull_min(2).cdf).pvalue > 0.01
