"""Moments and tails of compositions whose mass lies in several places."""

import numpy as np
import pytest
from scipy import integrate, stats

import wilks as wk


def test_a_window_keeps_every_narrow_component():
    parts = [wk.Normal(0, 1), wk.Normal(37, 0.001), wk.Normal(100, 0.01), wk.Normal(-500, 1)]
    mixture = wk.Mixture(parts, [0.4, 0.2, 0.2, 0.2])
    half_mean = stats.halfnorm.mean()
    mean, square = (half_mean + 137) / 3, (1 + 37**2 + 1e-6 + 1e4 + 1e-4) / 3
    for dist, shift in (
        (wk.Truncated(mixture, 0), 0),
        (wk.Truncated(wk.Truncated(mixture, -9), 0, 1e3), 0),
        (wk.Truncated(wk.Shifted(mixture, 5), 5), 5),
    ):
        assert (dist.mean(), dist.var()) == pytest.approx((mean + shift, square - mean**2))


@pytest.mark.parametrize(
    ("dist", "mean"),
    [
        (wk.Truncated(wk.Mixture([wk.Poisson(2), wk.Poisson(1e5)], [0.5, 0.5]), -1), 50001),
        (wk.Truncated(wk.ZeroInflated(wk.Poisson(1e5), 0.5), upper=1e6), 50000),
        (wk.Truncated(wk.ZeroInflated(wk.Poisson(2), 0.5), 0), 2 / -np.expm1(-2)),
        (wk.Truncated(wk.ZeroInflated(wk.Poisson(2), 0.5), -1, 1.5), 2 / (np.exp(2) + 3)),
        (wk.Truncated(wk.Mixture([wk.Uniform(0, 1), wk.Uniform(5, 7)], [0.5, 0.5]), 2, 6), 5.5),
    ],
)
def test_means_in_a_window(dist, mean):
    assert dist.mean() == pytest.approx(mean)


def test_a_part_without_a_share_does_not_count():
    dist = wk.Mixture([wk.Normal(3, 2), wk.Cauchy(0, 1)], [1, 0])
    assert (dist.mean(), dist.std()) == pytest.approx((3, 2))
    zeros = wk.ZeroInflated(wk.Pareto(0.5, 1), 1)
    assert (zeros.mean(), zeros.std()) == (0, 0)


def test_a_mixture_on_a_circle_needs_a_turn_for_its_tails():
    mixture = wk.Mixture([wk.VonMises(3, 2), wk.VonMises(0, 2)], [0.5, 0.5])
    with pytest.raises(TypeError, match="choose a turn"):
        mixture.cdf(0)
    with pytest.raises(TypeError, match="both ends"):
        wk.Truncated(mixture, 0)
    turn = wk.Truncated(mixture, -np.pi, np.pi)

    def density(y):
        return stats.vonmises.pdf(y, 2, [3, 0]).mean()

    share = integrate.quad(density, -np.pi, -1)[0]
    assert (turn.cdf(-1), turn.ppf(share)) == pytest.approx((share, -1))
    assert turn.mean() == pytest.approx(integrate.quad(lambda y: y * density(y), -np.pi, np.pi)[0])
