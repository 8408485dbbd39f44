from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

import wilks as wk

RNG = np.random.default_rng(11)
LIVES = 10 * RNG.weibull(1.7, 60)
X = RNG.normal(size=80)
EDGES = np.array([0, 3, 6, 9, 12, 18, np.inf])


def by_integration(before, through):
    """The statistics of transforms that are spread evenly over their ranges."""

    def gap(u):
        return np.clip((u - before) / np.maximum(through - before, 1e-300), 0, 1).mean() - u

    knots = np.unique([0, *before, *through, 1])
    pieces = list(pairwise(knots))
    ad = sum(integrate.quad(lambda u: gap(u) ** 2 / (u * (1 - u)), *piece)[0] for piece in pieces)
    cvm = sum(integrate.quad(lambda u: gap(u) ** 2, *piece)[0] for piece in pieces)
    return max(abs(gap(u + side)) for u in knots for side in (0, 1e-13)), len(before) * ad, len(before) * cvm


@pytest.mark.parametrize("statistic", ["ks", "ad", "cvm"])
def test_against_scipy(statistic):
    ours = wk.fit(wk.Normal, LIVES).goodness_of_fit(20_000, rng=0)
    fixed = wk.fit(wk.Normal(9, 5), LIVES).goodness_of_fit(20_000, rng=0)
    peer = stats.goodness_of_fit(
        stats.norm, LIVES, known_params={"loc": 9, "scale": 5}, statistic=statistic, rng=0
    )
    assert getattr(fixed.statistics, statistic) == pytest.approx(peer.statistic, rel=1e-12)
    assert getattr(fixed.pvalues, statistic) == pytest.approx(peer.pvalue, abs=0.02)

    # scipy's own shortcut for the normal divides by n - 1, so that the log-normal stands in for it.
    known = {"loc": 0}
    peer = stats.goodness_of_fit(
        stats.lognorm, np.exp(LIVES), known_params=known, statistic=statistic, n_mc_samples=1500, rng=0
    )
    assert getattr(ours.statistics, statistic) == pytest.approx(peer.statistic, rel=1e-9)
    assert stats.ks_2samp(getattr(ours.null_distribution, statistic), peer.null_distribution).pvalue > 1e-3


def test_statistics_of_counts_and_censored_rows():
    k = np.random.default_rng(0).poisson(np.exp(1 + 0.3 * X[:25]))
    fit = wk.fit(wk.Poisson(wk.Linear("x")), k, data={"x": X[:25]})
    mu = fit.dist.params["mu"]
    reference = by_integration(stats.poisson.cdf(k - 1, mu), stats.poisson.cdf(k, mu))
    np.testing.assert_allclose(fit.goodness_of_fit(2).statistics, reference, rtol=1e-7)

    fit = wk.fit(wk.Weibull, wk.Censored.above(LIVES, 12))
    before = fit.dist.to_scipy().cdf(np.minimum(LIVES, 12))
    reference = by_integration(before, np.where(LIVES < 12, before, 1))
    np.testing.assert_allclose(fit.goodness_of_fit(2).statistics, reference, rtol=1e-7)


def test_far_tails_are_taken_in_logs():
    y = np.sort(np.append(X, [-60, 50, 70]))
    order = 2 * np.arange(1, len(y) + 1) - 1
    reference = -len(y) - np.mean(order * (stats.norm.logcdf(y) + stats.norm.logsf(y[::-1])))
    assert wk.fit(wk.Normal(0, 1), y).goodness_of_fit(2).statistics.ad == pytest.approx(reference, rel=1e-12)
    result = wk.fit(wk.Poisson(2), [*wk.Poisson(2).rvs(50, rng=0), 400]).goodness_of_fit(rng=0)
    assert np.isfinite(result.statistic)
    assert result.pvalue == 1 / 1000


def right_censored(rng):
    life, end = rng.weibull(1.5, 50), rng.exponential(2, 50)
    return wk.fit(wk.Weibull, wk.Censored.right(np.minimum(life, end), observed=life <= end))


def truncated(rng):
    entry = rng.uniform(0, 1, 40)
    return wk.fit(wk.Exponential, entry + rng.exponential(size=40), truncation=(entry, None))


def histogram(rng):
    counts = np.histogram(10 * rng.weibull(1.7, 500), EDGES)[0]
    return wk.fit(wk.Weibull, wk.Censored(EDGES[:-1], EDGES[1:]), weights=counts)


NULLS = {
    "gamma": lambda rng: wk.fit(wk.Gamma, rng.gamma(3, size=30)),
    "counts": lambda rng: wk.fit(wk.Poisson, rng.poisson(3, 2000)),
    "regression": lambda rng: wk.fit(wk.Poisson(wk.Linear(X[:40, None])), rng.poisson(np.exp(X[:40]))),
    "tobit": lambda rng: wk.fit(wk.Normal, wk.Censored.below(rng.normal(size=40), -0.5)),
    "uniform": lambda rng: wk.fit(wk.Uniform, rng.uniform(size=30)),
    "right": right_censored,
    "truncated": truncated,
    "histogram": histogram,
}


@pytest.mark.parametrize("case", NULLS)
def test_pvalues_are_uniform_under_the_null(case):
    rng = np.random.default_rng(0)
    pvalues = [NULLS[case](rng).goodness_of_fit(19, rng=rng, threads=1).pvalue for _ in range(200)]
    assert stats.chisquare(np.bincount((np.round(20 * np.array(pvalues)).astype(int) - 1) // 4)).pvalue > 1e-3


@pytest.mark.parametrize("case", NULLS)
def test_threads_do_not_matter(case):
    fit = NULLS[case](np.random.default_rng(1))
    one, three = (fit.goodness_of_fit(100, rng=0, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.null_distribution, three.null_distribution)


def test_rounded_data_are_simulated_on_their_whole_grid():
    # The same rows, with and without the empty bins.
    y, grid = np.round(4 * X), np.arange(-40.0, 41)
    alone = wk.fit(wk.Normal, wk.Censored(y - 0.5, y + 0.5))
    counts = (y[:, None] == grid).sum(axis=0)
    listed = wk.fit(wk.Normal, wk.Censored(grid - 0.5, grid + 0.5), weights=counts)
    one, other = (
        fit.goodness_of_fit(20_000, rng=k).null_distribution.ad for k, fit in enumerate((alone, listed))
    )
    assert stats.ks_2samp(one, other).pvalue > 1e-3


def test_wrong_families_are_rejected():
    rng = np.random.default_rng(2)
    life, end, x = rng.lognormal(size=600), rng.exponential(5, 600), rng.normal(size=600)
    for fit in (
        wk.fit(wk.Weibull, stats.CensoredData.right_censored(np.minimum(life, end), life > end)),
        wk.fit(
            wk.Poisson(wk.Linear("x")),
            rng.poisson(np.exp(1 + x / 2) * rng.gamma(3, 1 / 3, 600)),
            data={"x": x},
        ),
        wk.fit(wk.ZeroInflated(wk.Exponential), life**2 * (x > 0)),
        wk.fit(wk.StudentT, rng.uniform(size=600)),
    ):
        result = fit.goodness_of_fit(99, rng=0)
        assert result.pvalues == (0.01, 0.01, 0.01)
        assert "Anderson-Darling" in repr(result)


def test_a_saturated_model_always_fits():
    assert wk.fit(wk.Bernoulli, X > 0).goodness_of_fit(rng=0).pvalues == (1, 1, 1)


def test_what_cannot_be_simulated_says_why():
    for fit, reason in (
        (wk.fit(wk.Weibull, wk.Censored(0.9 * LIVES, LIVES)), "not the bins"),
        (wk.fit(wk.Weibull, LIVES, weights=LIVES), "not whole numbers"),
        (wk.fit(wk.MultivariateNormal, X.reshape(-1, 2)), "one response"),
    ):
        with pytest.raises(ValueError, match=reason):
            fit.goodness_of_fit()


def test_many_rows_are_sorted_in_parts():
    y = np.random.default_rng(0).standard_t(8, 50_000).round(3)
    ours = wk.fit(wk.Normal(0, 1), y).goodness_of_fit(2).statistics
    assert ours.ks == pytest.approx(stats.kstest(y, "norm").statistic, rel=1e-10)
    assert ours.cvm == pytest.approx(stats.cramervonmises(y, "norm").statistic, rel=1e-10)
