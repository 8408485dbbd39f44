"""A trend that is added to the data is added to the estimate, and changes nothing else."""

import numpy as np
import pytest
from scipy import optimize, stats

import wilks as wk

X = np.linspace(-1, 1, 20)


def outcome(model, y, x=X):
    try:
        return wk.fit(model, y, data={"x": x}).loglik
    except wk.EstimationError:
        return np.nan


@pytest.mark.parametrize("slope", [3, 1e4])
@pytest.mark.parametrize(
    ("truth", "slot", "samples"),
    [
        (wk.GEV(0, 1, 0.1), "loc", 450),
        (wk.StudentT(2, 0, 1), "loc", 30),
        (wk.Cauchy(0, 1), "loc", 30),
        (wk.Gumbel(0, 1), "loc", 10),
        (wk.SkewNormal(0, 1, 3), "loc", 40),
        (wk.ExGaussian(0, 1, 2), "mu", 40),
    ],
)
def test_a_slope_in_a_location(truth, slot, samples, slope):
    model = type(truth)(**{slot: wk.Linear(np.column_stack([np.ones(20), X]))})
    noises = [truth.rvs(20, rng=seed) for seed in range(samples)]
    level = np.array([outcome(model, noise) for noise in noises])
    assert np.isfinite(level).mean() > 0.5
    np.testing.assert_allclose([outcome(model, noise + slope * X) for noise in noises], level, atol=1e-6)


@pytest.mark.parametrize("truth", [wk.GenGamma(2, 2, 1), wk.Burr12(2, 2, 1)])
def test_a_slope_in_the_log_of_a_scale(truth):
    model, x = type(truth)(scale=wk.Linear("x")), np.linspace(-1, 1, 100)
    noises = [truth.rvs(100, rng=seed) for seed in range(15)]
    level = np.array([outcome(model, noise, x) for noise in noises])
    assert np.isfinite(level).mean() > 0.5
    np.testing.assert_allclose(
        [outcome(model, noise * np.exp(8 * x), x) for noise in noises], level, atol=1e-6
    )


@pytest.mark.parametrize(
    ("seed", "near"),
    [(419, [-0.35, 0.83, 0.71, 0.58]), (533, [0.63, -0.55, 0.86, -0.41]), (638, [-0.12, 0.45, 1.01, 0.64])],
)
def test_the_best_of_several_maxima_of_a_short_series(seed, near):
    y = wk.GEV(0, 1, 0.1).rvs(20, rng=seed)
    best = optimize.minimize(
        lambda p: -stats.genextreme.logpdf(y, -p[3], p[0] + p[1] * X, p[2]).sum(), near, method="Nelder-Mead"
    )
    assert outcome(wk.GEV(loc=wk.Linear("x")), y) == pytest.approx(-best.fun, abs=1e-5)


@pytest.mark.parametrize("family", [wk.Cauchy, wk.StudentT])
def test_a_strong_trend_beside_little_noise_and_a_wild_value(family):
    x = np.linspace(0, 1, 200)
    y = 1e3 * x + 1e-4 * np.random.default_rng(0).standard_cauchy(200)
    y[-1] = 1e9
    fit = wk.fit(family(loc=wk.Linear("x")), y, data={"x": x})
    assert fit.params["loc:x"] == pytest.approx(1e3, abs=2e-4)
    assert fit.loglik >= stats.cauchy.logpdf(y, 1e3 * x, 1e-4).sum()
