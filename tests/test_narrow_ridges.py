"""Maxima whose curvature the Hessian's rounding hides."""

import numpy as np
import pytest
from scipy import special, stats

import wilks as wk

BOX_COX = wk.Transformed(wk.Normal, lambda y, *, lam: special.boxcox(y, lam))


def sample(power, seed=1):
    return special.inv_boxcox(np.random.default_rng(seed).normal(0, 0.12, 500), power)


@pytest.mark.parametrize("smallness", [1e-5, 1e-6, 1e-7])
@pytest.mark.parametrize("power", [-1.8, -1, 1.5])
@pytest.mark.parametrize("seed", range(3))
def test_box_cox_in_any_unit(power, smallness, seed):
    y = sample(power, seed)
    transformed, lam = stats.boxcox(y)
    unit = smallness ** (1 / lam)
    fit = wk.fit(BOX_COX, unit * y)

    bend = np.diff([stats.boxcox_llf(lam + step, y) for step in (-0.01, 0, 0.01)], 2)[0] / 1e-4
    loglik = stats.norm.logpdf(transformed, *stats.norm.fit(transformed)).sum() + (lam - 1) * np.log(y).sum()
    assert fit.status == "converged"
    assert fit.params["lam"] == pytest.approx(lam, abs=1e-4)
    assert fit.se["lam"] == pytest.approx((-bend) ** -0.5, rel=1e-3)
    assert fit.loglik == pytest.approx(loglik - len(y) * np.log(unit), abs=1e-5)
    assert fit.dist.median() == pytest.approx(unit * special.inv_boxcox(transformed.mean(), lam), rel=1e-5)


def test_inference_is_right_or_withheld():
    y = sample(-1.5)
    _, lam, interval = stats.boxcox(y, alpha=0.05)
    fit = wk.fit(BOX_COX, 1e-6 ** (1 / lam) * y)
    assert tuple(fit.confint(["lam"])["lam"]) == pytest.approx(interval, abs=1e-4)
    ratio = 2 * (stats.boxcox_llf(lam, y) - stats.boxcox_llf(0, y))
    assert fit.test({"lam": 0}).statistic == pytest.approx(ratio, abs=1e-5)

    median = fit.derive(lambda dist: dist.median())
    assert np.isnan(median.se)
    with pytest.raises(wk.EstimationError, match="could not be verified"):
        median.confint()


@pytest.mark.parametrize(("first", "span"), [(2015, 5), (1.7e9, 3e6)])
def test_a_parabola_far_from_zero(first, span):
    t = np.linspace(0, 1, 100)
    y = 1 + t + t**2 + np.random.default_rng(0).normal(0, 0.1, 100)
    curve = wk.Normal(mu=lambda x, *, a, b, c: a + b * x + c * x**2)
    fit = wk.fit(curve, y, data={"x": first + span * t})

    coefficients, covariance = np.polyfit(t, y, 2, cov="unscaled")
    sigma = (y - np.polyval(coefficients, t)).std()
    assert fit.params["sigma"] == pytest.approx(sigma, rel=1e-6)
    assert fit.params["c"] * span**2 == pytest.approx(coefficients[0], rel=1e-5)
    assert fit.se["c"] * span**2 == pytest.approx(sigma * covariance[0, 0] ** 0.5, rel=1e-3)


@pytest.mark.parametrize(
    "curve",
    [
        lambda x, *, a, b, c: a + b * x + c * x / 3,
        lambda x, *, a, b, c: a + b * c * x,
        lambda x, *, a, b, c: a * np.exp(b + c * x),
    ],
)
def test_a_level_ridge_has_no_top(curve):
    x = np.linspace(0, 1, 50)
    for seed in range(20):
        y = 1 + x + np.random.default_rng(seed).normal(0, 0.1, 50)
        with pytest.raises(wk.EstimationError):
            wk.fit(wk.Normal(mu=curve), y, data={"x": x})
