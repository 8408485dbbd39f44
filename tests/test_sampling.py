"""Random values against scipy's distribution functions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import zeta

import wilks as wk

DRAWS = 100_000


def pvalue(y, peer):
    """Of Pearson's test, in about 50 cells of equal probability."""
    cuts = np.unique(peer.ppf(np.linspace(0, 1, 51)[1:-1]))
    shares = np.diff(peer.cdf(cuts), prepend=0, append=1)
    counts = np.bincount(np.searchsorted(cuts, y), minlength=len(shares))
    assert not counts[shares == 0].any()
    return stats.chisquare(counts[shares > 0], len(y) * shares[shares > 0]).pvalue


@pytest.mark.parametrize(
    "dist",
    [
        *(wk.Gamma(shape, 2) for shape in (0.02, 0.7, 1, 30, 1e12)),
        *(wk.Beta(a, b) for a, b in ((0.2, 0.3), (2, 500), (1e6, 1e6))),
        *(wk.StudentT(df, 1, 2) for df in (0.3, 4, 1e9)),
        *(wk.Poisson(mu) for mu in (0.05, 9.9, 10, 47.3, 255, 300, 1e9)),
        *(wk.Binomial(p, trials=n) for p, n in ((0.3, 1), (0.5, 19), (0.5, 20), (0.93, 400), (3e-9, 10**9))),
        *(wk.VonMises(1, kappa) for kappa in (1e-3, 2, 1e5)),
        *(wk.InverseGaussian(2, shape) for shape in (0.01, 500)),
        wk.NegativeBinomial(20, 0.4),
        wk.Geometric(0.01),
        wk.GenNormal(0, 1, 50),
        wk.DiscreteUniform(7),
    ],
    ids=repr,
)
def test_every_regime_of_a_sampler(dist):
    assert pvalue(dist.rvs(DRAWS, rng=1), dist.to_scipy()) > 1e-4


@pytest.mark.parametrize("shape", [0.1, 1, 4])
def test_gamma_rejects_the_right_draws(shape):
    assert pvalue(wk.Gamma(shape, 1).rvs(3_000_000, rng=1), stats.gamma(shape)) > 1e-4


@pytest.mark.parametrize("a", [1.02, 1.5, 4])
def test_zipf_has_its_whole_tail(a):
    y = wk.Zipf(a).rvs(DRAWS, rng=2)
    for k in (1, 2, 10, 1e6, 1e30):
        assert stats.binomtest(int((y > k).sum()), DRAWS, zeta(a, k + 1) / zeta(a)).pvalue > 1e-4


@pytest.mark.parametrize(
    ("lower", "upper"), [(-1, None), (None, -2), (-1, 2), (5, 6), (-9, -8), (50, None), (1, 1 + 1e-8)]
)
def test_windows(lower, upper):
    y = wk.Truncated(wk.Normal(0, 1), lower, upper).rvs(5000, rng=3)
    peer = stats.truncnorm(-np.inf if lower is None else lower, np.inf if upper is None else upper)
    assert pvalue(y, peer) > 1e-4


@pytest.mark.parametrize(("lower", "upper"), [(0, None), (1.5, 4), (None, 1), (300, None)])
def test_windows_of_counts(lower, upper):
    y = wk.Truncated(wk.Poisson(2), lower, upper).rvs(5000, rng=4)
    k = np.arange(400)
    k = k[(k > (-1 if lower is None else lower)) & (k <= (upper or 400))]
    logs = stats.poisson.logpmf(k, 2)
    shares = np.exp(logs - logs.max())
    assert np.isin(y, k).all()
    assert stats.binomtest(int((y == k[0]).sum()), len(y), shares[0] / shares.sum()).pvalue > 1e-4


@pytest.mark.parametrize(
    "dist",
    [
        *map(wk.Poisson, (0.05, 9.9, 10, 47.3)),
        *(wk.Binomial(p, trials=n) for p, n in ((0.5, 19), (0.5, 20), (0.93, 400))),
    ],
    ids=repr,
)
def test_counts_that_share_no_table(dist):
    name, value = next(iter(dist.params.items()))
    wobbling = type(dist)(**dist.params | {name: value * (1 + 1e-12 * (np.arange(DRAWS) % 2))})
    assert pvalue(wobbling.rvs(rng=1), dist.to_scipy()) > 1e-4


def test_each_row_has_its_own_parameters():
    mu = np.random.default_rng(0).choice([0.5, 30, 30, 2000], DRAWS)
    y = wk.Poisson(mu).rvs(rng=5)
    for value in np.unique(mu):
        assert pvalue(y[mu == value], stats.poisson(value)) > 1e-4


def test_shapes_types_and_seeds():
    dist = wk.Gamma(np.array([1.0, 2, 3]), 1)
    assert (dist.rvs().shape, dist.rvs((4, 3)).shape, wk.Normal(0, 1).rvs(0).shape) == ((3,), (4, 3), (0,))
    assert isinstance(wk.Poisson(3).rvs(), np.int64)
    with pytest.raises(ValueError, match="does not match"):
        dist.rvs(1)
    generator = np.random.default_rng(0)
    assert np.array_equal(dist.rvs(rng=generator), dist.rvs(rng=0))
    assert not np.array_equal(dist.rvs(rng=generator), dist.rvs(rng=0))
    assert len(np.unique(wk.Normal(0, 1).rvs(DRAWS, rng=0))) == DRAWS


def test_a_users_ways_to_draw():
    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Erlang(y, rate):
        return 2 * np.log(rate) + np.log(y) - rate * y

    peer = stats.gamma(2, 0, 1 / 3)
    assert pvalue(Erlang(3).rvs(3000, rng=0), peer) > 1e-4

    @Erlang.define
    def variate(rng, rate):
        return (rng.exponential() + rng.exponential()) / rate

    assert pvalue(Erlang(3).rvs(DRAWS, rng=0), peer) > 1e-4

    @Erlang.define
    def draw(rng, size, rate):
        return rng.gamma(2, 1 / rate, size)

    assert np.array_equal(Erlang(3).rvs(5, rng=0), np.random.default_rng(0).gamma(2, 1 / 3, 5))


@pytest.mark.parametrize("window", [(None, None), (0.5, None), (-1, 2)])
def test_a_table_of_quantiles_gives_the_values_that_are_solved_for(window):
    @wk.family(rate=wk.positive)
    def Peak(y, rate):
        return np.log(rate / 2) - rate * abs(y - 0.3)

    peer = stats.laplace(0.3, 1 / 1.5)
    dist = wk.Truncated(Peak(1.5), *window) if window[0] else Peak(1.5)
    ends = peer.cdf([-np.inf if window[0] is None else window[0], np.inf if window[1] is None else window[1]])
    shares = (peer.cdf(dist.rvs(4000, rng=0)) - ends[0]) / (ends[1] - ends[0])
    # The uniform counts the same random shares from above.
    np.testing.assert_allclose(1 - shares, wk.Uniform(0, 1).rvs(4000, rng=0), atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    "dist",
    [wk.Geometric(0.3), wk.Geometric(1e-9), wk.DiscreteUniform(49), wk.DiscreteUniform(10**9)],
    ids=repr,
)
def test_the_quantile_of_a_count_undoes_its_tails(dist):
    k = np.unique([1, 2, 3, *dist.rvs(3000, rng=0)])
    assert np.array_equal(dist.ppf(dist.cdf(k)), k)
    assert np.array_equal(dist.isf(dist.sf(k)), k)


def test_scipy_can_draw_from_converted_counts():
    for dist in (wk.Binomial(0.3, trials=10), wk.BetaBinomial(2, 3, trials=np.array([4, 10]))):
        assert np.all(dist.to_scipy().rvs(random_state=0) <= 10)


@pytest.mark.parametrize("power", [-0.5, 0.5])
def test_a_transformed_value_stays_in_the_range_of_the_transformation(power):
    y = wk.Transformed(wk.Normal(0, 2), lambda y, *, lam: (y**lam - 1) / lam, lam=power).rvs(5000, rng=0)
    peer = stats.truncnorm(-1, np.inf, 0, 2) if power > 0 else stats.truncnorm(-np.inf, 1, 0, 2)
    assert pvalue((y**power - 1) / power, peer) > 1e-4
