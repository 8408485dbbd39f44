"""Families with a rule of a few nodes, against the integrals that a truncated copy gets."""

import numpy as np
import pytest

import wilks as wk


def without_rule(dist):
    return wk.Truncated(dist, -1e300, None)


@pytest.mark.parametrize(
    "dist",
    [
        wk.Weibull(0.3, 1e-9),
        wk.Weibull(40, 7),
        wk.Gumbel(100, 3),
        wk.Exponential(1e8),
        wk.Rayleigh(2),
        wk.Logistic(-5, 0.1),
        wk.LogLogistic(0.8, 20),
        wk.LogNormal(3, 2),
    ],
    ids=str,
)
@pytest.mark.parametrize("has_predictors", [False, True])
def test_rules_agree_with_integrals(dist, has_predictors):
    y, design = dist.rvs(60, rng=0), np.c_[np.ones(60), np.linspace(-1, 1, 60)]
    model = type(dist)(**{name: wk.Linear(design) for name in dist.params if has_predictors})
    quick, slow = wk.fit(model, y), wk.fit(without_rule(model), y)
    errors = np.array(list(slow.se.values()))
    covariances = [fit.cov("expected") / np.outer(errors, errors) for fit in (quick, slow)]
    np.testing.assert_allclose(*covariances, atol=1e-7)
    np.testing.assert_allclose(*(list(fit.bias().values()) / errors for fit in (quick, slow)), atol=1e-7)


def test_the_weibull_shape_has_its_known_bias():
    fit = wk.fit(wk.Weibull, wk.Weibull(2, 3).rvs(50, rng=0))
    zeta_3 = 1.2020569031595942
    expected = 18 * (np.pi**2 - 2 * zeta_3) / np.pi**4 * fit.params["shape"] / 50
    assert fit.bias()["shape"] == pytest.approx(expected, rel=1e-12)


def test_a_window_far_below_a_gumbel_changes_nothing():
    y = wk.Gumbel(1000, 1).rvs(50, rng=0)
    assert wk.fit(wk.Gumbel, y, truncation=(0, None)).se == pytest.approx(wk.fit(wk.Gumbel, y).se)
