"""Ends of a support that parameters set, alone and inside compositions."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

PARETO = stats.pareto(3, 5.1, 2).rvs(300, random_state=1)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (wk.Pareto, [2, 0, 3]),
        (wk.Pareto, wk.Censored([2, -3, 3], [2, -1, np.inf])),
        (wk.Shifted(wk.Pareto, loc=1), [2, 1, 3]),
        (wk.Truncated(wk.Pareto, upper=9), [2, -1, 3]),
    ],
)
def test_a_value_that_no_end_can_reach_is_bad_data(model, y):
    with pytest.raises(wk.DataError, match=r"row 1: .*scale.* > 0"):
        wk.fit(model, y)


@pytest.mark.parametrize(
    "make",
    [
        lambda: wk.Uniform(2, 1),
        lambda: wk.Uniform(1, 1),
        lambda: wk.Uniform([0, 2], 1).cdf(0.5),
        lambda: wk.Truncated(wk.Gamma(2, 1), upper=-1),
        lambda: wk.Truncated(wk.Uniform(0, 1), 2, 3),
        lambda: wk.Truncated(wk.Poisson(2), 1.2, 1.8),
    ],
)
def test_an_empty_support_is_no_distribution(make):
    with pytest.raises(ValueError, match="no distribution"):
        make()


def test_one_whole_number_is_a_support():
    assert wk.Truncated(wk.Poisson(2), 1.2, 2).pmf(2) == pytest.approx(1)


def test_zeros_beside_a_density_may_be_censored_at_zero():
    y = np.r_[np.zeros(100), PARETO]
    fit = wk.fit(wk.ZeroInflated(wk.LogNormal), wk.Censored.below(y, 0))
    logs = np.log(PARETO)
    assert fit.params == pytest.approx({"mu": logs.mean(), "sigma": logs.std(), "zero_prob": 0.25})


@pytest.mark.parametrize("seed", range(6))
def test_a_truncated_normal_has_no_estimate_for_tails_beyond_the_exponential(seed):
    y = np.random.default_rng(seed).exponential(1, 200) ** 1.3
    assert y.std() > y.mean()
    with pytest.raises(wk.EstimationError, match="unbounded"):
        wk.fit(wk.Normal, y, truncation=(0, None))


def test_an_exponential_may_be_truncated_far_out():
    excess = np.random.default_rng(0).exponential(1, 100)
    for fit in (
        wk.fit(wk.Truncated(wk.Exponential, 1e5), 1e5 + excess),
        wk.fit(wk.Exponential, 1e5 + excess, truncation=(1e5, None)),
    ):
        assert fit.params["scale"] == pytest.approx(excess.mean())


@pytest.mark.parametrize("seed", range(6))
def test_nor_has_a_normal_whose_sample_is_truncated(seed):
    y = np.random.default_rng(seed).exponential(1, 200) ** 1.3
    with pytest.raises(wk.EstimationError, match="unbounded"):
        wk.fit(wk.Normal, y, truncation=(0, None))


@pytest.mark.parametrize("loc", [5.1, 0.1, -1000.3])
def test_a_shifted_end_meets_the_nearest_value(loc):
    shape, _, scale = stats.pareto.fit(PARETO - loc, floc=0)
    fit = wk.fit(wk.Shifted(wk.Pareto, loc=loc), PARETO)
    assert fit.params == pytest.approx({"shape": shape, "scale": scale})
    assert fit.dist.logpdf(PARETO).sum() == pytest.approx(fit.loglik)
    ends = {"low": PARETO.min() - loc, "high": PARETO.max() - loc}
    assert wk.fit(wk.Shifted(wk.Uniform, loc=loc), PARETO).params == pytest.approx(ends)


def test_a_shifted_whole_end():
    assert wk.fit(wk.Shifted(wk.DiscreteUniform, loc=2), [3, 9, 4]).params == {"high": 7}


@pytest.mark.parametrize("scale", [2, 0.1, 77.7])
def test_a_threshold_before_a_known_end(scale):
    fit = wk.fit(wk.Shifted(wk.Pareto(scale=scale)), PARETO)
    shape = 1 / np.log1p((PARETO - PARETO.min()) / scale).mean()
    assert fit.params == pytest.approx({"shape": shape, "loc": PARETO.min() - scale})


def test_an_end_inside_a_window_is_found():
    y = PARETO[PARETO > 8]
    shape, _, scale = stats.pareto.fit(y, floc=0)
    assert wk.fit(wk.Truncated(wk.Pareto, 8), y).params == pytest.approx({"shape": shape, "scale": scale})


@pytest.mark.parametrize(("family", "advice"), [(wk.Pareto, "Lomax"), (wk.Uniform, "Uniform alone")])
def test_two_parameters_for_one_end_get_advice(family, advice):
    with pytest.raises(wk.EstimationError, match=advice):
        wk.fit(wk.Shifted(family), PARETO)
