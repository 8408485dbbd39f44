"""Censoring, truncation and histograms, against likelihoods written with scipy."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from oracle import assert_is_maximum
from scipy import stats

import wilks as wk


@wk.family(shape=wk.positive, scale=wk.positive, support=(0, np.inf))
def OwnWeibull(y, shape, scale):
    return np.log(shape / scale) + (shape - 1) * np.log(y / scale) - (y / scale) ** shape


def weibull(shape, scale):
    return stats.weibull_min(shape, 0, scale)


CONTINUOUS = [
    (wk.Normal, lambda mu, sigma: stats.norm(mu, sigma), (3, 2)),
    (wk.Weibull, weibull, (1.5, 40)),
    (OwnWeibull, weibull, (1.5, 40)),
    (wk.Gamma, lambda shape, scale: stats.gamma(shape, 0, scale), (1, 3)),
    (wk.Beta, lambda a, b: stats.beta(a, b), (2, 0.8)),
    (wk.StudentT, lambda df, loc, scale: stats.t(df, loc, scale), (2, 1, 2)),
    (wk.GEV, lambda loc, scale, shape: stats.genextreme(-shape, loc, scale), (10, 2, 0.2)),
]


def scipy_loglik(frozen, lower, upper, weights=1, after=-np.inf, through=np.inf):
    def loglik(**params):
        dist = frozen(**params)
        exact = dist.logpmf(lower) if hasattr(dist, "logpmf") else dist.logpdf(lower)
        mass = dist.cdf(np.minimum(upper, through)) - dist.cdf(np.maximum(lower, after))
        terms = np.where(lower == upper, exact, np.log(mass)) - np.log(dist.cdf(through) - dist.cdf(after))
        return np.sum(weights * terms)

    return loglik


def mixed_intervals(dist, rng, rows=240):
    """Exact, left, right and interval rows, from inspections that do not depend on the values."""
    y = dist.rvs(rows, random_state=rng).astype(float)
    first, second = np.sort(dist.ppf(rng.uniform(0.1, 0.9, (2, rows))), axis=0)
    lower = np.select([y <= first, y <= second], [-np.inf, first], second)
    upper = np.select([y <= first, y <= second], [first, second], np.inf)
    exact = rng.random(rows) < 0.4
    return np.where(exact, y, lower), np.where(exact, y, upper)


@pytest.mark.parametrize(("family", "frozen", "truth"), CONTINUOUS)
def test_any_mix_of_censoring_with_weights(family, frozen, truth):
    rng = np.random.default_rng(1)
    lower, upper = mixed_intervals(frozen(*truth), rng)
    weights = rng.integers(0, 4, len(lower))
    fit = wk.fit(family, wk.Censored(lower, upper), weights=weights)
    assert fit.status == "converged" and fit.nobs == weights.sum()
    assert_is_maximum(fit, scipy_loglik(frozen, lower, upper, weights))


@pytest.mark.parametrize(("family", "frozen", "truth"), CONTINUOUS)
@pytest.mark.parametrize("shares", [(0.2, 1), (0, 0.95), (0.05, 0.97)])
def test_truncation_by_numbers(family, frozen, truth, shares):
    dist = frozen(*truth)
    y = dist.ppf(np.random.default_rng(2).uniform(*shares, 1000))
    after, through = (dist.ppf(share) if 0 < share < 1 else None for share in shares)
    fit = wk.fit(family, y, truncation=(after, through))
    window = {"after": -np.inf if after is None else after, "through": np.inf if through is None else through}
    assert_is_maximum(fit, scipy_loglik(frozen, y, y, **window))


@pytest.mark.parametrize("family", [wk.Weibull, OwnWeibull])
def test_truncation_by_columns_narrows_censored_rows(family):
    rng = np.random.default_rng(3)
    lower, upper = mixed_intervals(weibull(1.5, 40), rng)
    after = rng.uniform(0, 0.9, len(lower)) * np.where(lower > 0, lower, upper)
    through = np.where(rng.random(len(lower)) < 0.5, np.inf, np.where(upper < np.inf, upper, lower) + 60)
    data = pd.DataFrame({"l": lower, "u": upper, "entry": after, "end": through})
    fit = wk.fit(family, wk.Censored("l", "u"), data=data, truncation=("entry", "end"))
    assert_is_maximum(fit, scipy_loglik(weibull, lower, upper, after=after, through=through))


def test_counts_censored_top_coded_and_truncated():
    y = np.random.default_rng(4).poisson(3, 300).astype(float)
    top_coded = wk.fit(wk.Poisson, wk.Censored.above(np.minimum(y, 5), 5))
    assert_is_maximum(
        top_coded, scipy_loglik(stats.poisson, np.where(y >= 5, 4, y), np.where(y >= 5, np.inf, y))
    )
    positive = y[y > 0]
    fit = wk.fit(wk.Poisson, positive, truncation=(0, None))
    mu = fit.params["mu"]
    assert mu / -np.expm1(-mu) == pytest.approx(positive.mean(), rel=1e-12)


def test_the_forms_of_censoring_agree():
    y = np.random.default_rng(5).normal(10, 2, 200)
    high = wk.fit(wk.Normal, wk.Censored(np.minimum(y, 11), np.where(y >= 11, np.inf, y)))
    for same in (
        wk.Censored.right(np.minimum(y, 11), observed=y < 11),
        wk.Censored.above(y, 11),
        wk.Censored.above(np.minimum(y, 11), np.full(200, 11)),
        stats.CensoredData.right_censored(np.minimum(y, 11), y >= 11),
    ):
        assert wk.fit(wk.Normal, same).params == pytest.approx(high.params, rel=1e-10)
    low = wk.fit(wk.Normal, wk.Censored.below(-y, -11))
    assert (-low.params["mu"], low.loglik) == pytest.approx((high.params["mu"], high.loglik), rel=1e-10)
    assert wk.fit(wk.Normal, wk.Censored(y, y)).params == wk.fit(wk.Normal, y).params


def test_censored_exponential_has_its_textbook_answer():
    rng = np.random.default_rng(6)
    life, end = rng.exponential(5, (2, 100_000))
    fit = wk.fit(wk.Exponential, wk.Censored.right(np.minimum(life, end), life <= end))
    scale = np.minimum(life, end).sum() / (life <= end).sum()
    assert fit.params["scale"] == pytest.approx(scale, rel=1e-12)
    assert fit.se["scale"] == pytest.approx(scale / np.sqrt((life <= end).sum()), rel=1e-6)


def test_rare_failures_are_not_lost_in_a_subsample():
    time = np.full(200_000, 100.0)
    time[[7, 90_001, 150_003]] = 20, 55, 80
    fit = wk.fit(wk.Weibull, wk.Censored.right(time, time < 100))
    grouped = wk.fit(
        wk.Weibull, wk.Censored.right([20, 55, 80, 100], [1, 1, 1, 0]), weights=[1, 1, 1, 199_997]
    )
    assert fit.params == pytest.approx(grouped.params, rel=1e-8)


@pytest.mark.parametrize(
    ("lower", "upper"), [(1, 1 + 1e-13), (0.5, 0.5001), (60, 61), (-61, -60), (-300, 300)]
)
def test_narrow_and_far_intervals_keep_their_digits(lower, upper):
    def exact(mu, sigma):
        low, high = (mpmath.mpf(lower) - mu) / sigma, (mpmath.mpf(upper) - mu) / sigma
        return mpmath.log(
            mpmath.ncdf(-low) - mpmath.ncdf(-high) if low > 0 else mpmath.ncdf(high) - mpmath.ncdf(low)
        )

    likelihood = wk.likelihood(wk.Normal, wk.Censored([lower], [upper]))
    point = (0.25, 1.5)
    with mpmath.workdps(60):
        got = [
            likelihood.value(point),
            *likelihood.gradient(point),
            *likelihood.hessian(point)[[0, 0, 1], [0, 1, 1]],
        ]
        orders = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
        want = [float(mpmath.diff(exact, point, order)) for order in orders]
    np.testing.assert_allclose(got, want, rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("family", [wk.Weibull, wk.Exponential, wk.Normal, wk.Gamma, wk.LogNormal])
@pytest.mark.parametrize(
    "y", [wk.Censored.right([3.0, 5, 9], [0, 0, 0]), wk.Censored([1.0, 2, 1.5], [4.0, 3, 5])]
)
def test_no_estimate_when_one_value_explains_every_row(family, y):
    if family is wk.Exponential and y.form == "interval":
        assert wk.fit(family, y).status == "converged"  # it cannot collapse
        return
    with pytest.raises(wk.EstimationError, match="One value would explain") as caught:
        wk.fit(family, y)
    assert caught.value.status == "unbounded"


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (wk.Censored([1, 2], [3, np.nan]), {"nan_policy": "omit"}, "upper has nan in row 1"),
        (wk.Censored([1, 4], [3, 2]), {}, "lower has 4 in row 1: the lower end is above"),
        (wk.Censored([1, np.inf], [3, np.inf]), {}, "row 1: it must be finite"),
        (wk.Censored([1, -4], [3, 0]), {}, "row 1: its interval is outside the support"),
        (wk.Censored([1, 2], [3]), {}, "upper has 1 rows"),
        (wk.Censored.right([1, 2], [1, 2]), {}, "observed has 2 in row 1"),
        (wk.Censored.right([1, -2], [1, 1]), {}, "time has -2 in row 1"),
        (wk.Censored.right([1, np.nan], [1, 0]), {}, "time has nan in row 1"),
        ([1, 2, 3], {"truncation": (1, None)}, "y has 1 in row 0: with truncation"),
        ([1, 2, 3], {"truncation": (None, [5, 5, 2])}, "y has 3 in row 2: with truncation"),
        ([1, 2, 3], {"truncation": ([0, np.nan, 0], None)}, "lower end of truncation has nan in row 1"),
        (wk.Censored([1, 2], [3, 4]), {"truncation": (3, None)}, "row 0: .* inside the window"),
        (stats.CensoredData([1, 2], right=[3]), {"weights": [1, 2, 3]}, "reorders its rows"),
    ],
)
def test_bad_rows_are_named(y, options, message):
    with pytest.raises(wk.DataError, match=message):
        wk.fit(wk.Weibull, y, **options)


def test_expected_information_allows_for_truncation_and_refuses_censoring():
    information = wk.likelihood(wk.Normal(sigma=1), [0.5, 1, 2], truncation=(0, None)).information([0.0])
    assert information[0, 0] == pytest.approx(3 * stats.halfnorm.var(), rel=1e-10)
    with pytest.raises(ValueError, match="censoring"):
        wk.likelihood(wk.Normal, wk.Censored.right([1, 2, 3], observed=[1, 1, 0])).information([0, 1])
