"""Draws of a transformed law whose inner one has mass that no value maps to."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk
from wilks._sampling import sampler_of


@wk.family(mu=wk.real, sigma=wk.positive)
def Bell(y, mu, sigma):
    return -0.5 * ((y - mu) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def box_cox(y, *, lam):
    return (y**lam - 1) / lam


@pytest.mark.parametrize("shift", [0, 3])
@pytest.mark.parametrize(
    ("lam", "low", "high"), [(0.5, -2, np.inf), (-0.5, -np.inf, 2), (0, -np.inf, np.inf)]
)
def test_a_large_sample_stays_inside(lam, low, high, shift):
    dist = wk.Transformed(Bell(0, 1), box_cox, lam=lam)
    y = (wk.Shifted(dist, loc=shift) if shift else dist).rvs(10_000, rng=0) - shift
    assert y.min() > 0 and y.max() < 1e300
    assert stats.kstest(stats.boxcox(y, lam), stats.truncnorm(low, high).cdf).pvalue > 1e-3


def test_so_does_one_in_a_window():
    dist = wk.Transformed(wk.Normal(0, 1), box_cox, lam=1, support=(0, np.inf))
    sampler, columns, settings = sampler_of(dist.law, dist.params, (10_000,), (None, 1.5))
    y = sampler.draw(columns, settings, 10_000, 0)
    assert y.min() > 0
    assert stats.kstest(y - 1, stats.truncnorm(-1, 0.5).cdf).pvalue > 1e-3


@pytest.mark.parametrize("lam", [0, 1e-14])
def test_the_power_zero_is_the_logarithm(lam):
    dist, y = wk.Transformed(wk.Normal(0, 1), box_cox, lam=lam), np.array([0.1, 1, 7])
    assert dist.pdf(y) == pytest.approx(stats.lognorm.pdf(y, 1))
    assert dist.cdf(y) == pytest.approx(stats.lognorm.cdf(y, 1))
    assert dist.ppf(0.3) == pytest.approx(stats.lognorm.ppf(0.3, 1))
