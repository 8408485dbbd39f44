"""Calls that a new user tries first either work, or say what to write instead."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

import wilks as wk

rng = np.random.default_rng(0)
DATA = {"x": rng.normal(size=80), "z": rng.normal(size=80), "limit": np.r_[np.nan, np.full(79, 9.0)]}
DATA["y"] = 2 * DATA["x"] + DATA["z"] + rng.normal(size=80)
DATA["day"] = np.datetime64("2020-01-01") + np.arange(80)


def regression(formula="x + z", **options):
    return wk.fit(wk.Normal(mu=wk.Linear(formula)), "y", data=DATA, **options)


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_a_ratio_of_coefficients_as_a_constraint(method):
    ratio = [wk.Equal(lambda params: params["mu:x"] / params["mu:z"] - 3)]
    line = stats.linregress(3 * DATA["x"] + DATA["z"], DATA["y"])
    assert regression(constraints=ratio, method=method).params["mu:z"] == pytest.approx(line.slope)
    fits = wk.fit_many(wk.Normal(mu=wk.Linear("x + z")), [DATA["y"]] * 2, data=DATA, constraints=ratio)
    assert_allclose(fits.params["mu:z"], line.slope)


def test_distributions_take_arrays_of_traced_values():
    fit, x = regression("x"), np.array([0.1, 0.4])
    slope, error = fit.params["mu:x"], fit.se["mu:x"]
    density = fit.derive(lambda params: wk.Gamma(2, 1).pdf(x * params["mu:x"]))
    assert_allclose(density.value, stats.gamma(2).pdf(x * slope))
    tail = fit.derive(lambda params: wk.Normal(0, 1).cdf(np.c_[x] @ np.array([params["mu:x"]])))
    assert_allclose(tail.se, stats.norm.pdf(x * slope) * x * error)


def test_expect_takes_a_value_for_each_row():
    scales, limits = np.array([1.0, 2, 5]), pl.Series([0.5, 3, np.inf])
    assert_allclose(
        wk.Exponential(scales).expect(np.minimum, limits), -scales * np.expm1(-limits.to_numpy() / scales)
    )
    fit = wk.fit(wk.Exponential, scales)
    limited = fit.derive(lambda dist: dist.expect(np.minimum, limits))
    assert_allclose(limited.value, -scales.mean() * np.expm1(-limits.to_numpy() / scales.mean()))


def test_a_part_of_a_date_as_a_covariate():
    fit, line = regression("I(day.dt.dayofyear)"), stats.linregress(np.arange(1, 81), DATA["y"])
    at = {"day": pd.Timestamp("2021-01-10")}
    assert fit.predict(at).mean() == pytest.approx([line.intercept + 10 * line.slope])
    assert fit.derive(lambda dist: dist.mean(), at=at).value == pytest.approx(
        line.intercept + 10 * line.slope
    )
    grid = xr.DataArray([DATA["y"]], {"day": DATA["day"]}, ["cell", "day"])
    with pytest.raises(wk.DataError, match=r"I\(day\.dt\.year\)"):
        wk.fit_many(wk.Normal(mu=wk.Linear("day.dt.year")), grid)


def test_lifetimes_in_whole_days_are_no_counts():
    days = np.ceil(900 * np.random.default_rng(0).weibull(2, 60))
    table = wk.compare(wk.Censored.right(np.minimum(days, 1200), days < 1200))
    assert not table.discrete and "Weibull" in table


def test_a_likelihood_ratio_says_that_it_ignores_the_sandwich():
    robust = regression().with_cov("sandwich")
    results = [robust.test({"mu:z": 1}, kind=kind) for kind in ("lr", "score")]
    for result in (*results, wk.lr_test(regression("x"), robust)):
        assert "ignores the sandwich" in repr(result)


def test_the_warning_of_many_fits_names_the_broken_rule():
    with pytest.warns(wk.FailureWarning, match="nan_policy='omit'"):
        wk.fit_many(wk.Normal, [[1, 2, np.nan], [1, 2, 4]])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: wk.fit(wk.Normal(mu="x + z"), "y", data=DATA), r"wk\.Linear\('x \+ z'\)"),
        (lambda: regression("body mass"), r"`mass`\. A name with spaces goes in backticks\.$"),
        (lambda: regression("x + offset(z)"), "offset= or an exposure="),
        (lambda: regression("day"), r"\.dt\.year"),
        (lambda: wk.fit(wk.Normal, wk.Censored.above("y", "limit"), data=DATA), "write inf where"),
        (lambda: regression(truncation=(-DATA["limit"], None)), "write -inf where"),
        (lambda: regression().derive(lambda d: d.mean()), "or dist"),
        (lambda: regression().derive(lambda sigma: stats.norm.pdf(sigma)), r"scipy\.stats"),
        (lambda: wk.from_dict(regression().to_dict()).confint(), "method='wald'"),
        (lambda: wk.Normal([0, 1], 1).rvs(3), r"size=\(3, 2\)"),
        (lambda: wk.Normal(0, 1).expect(lambda y: np.minimum(y, pl.Series([1, 2]))), "to expect"),
    ],
)
def test_a_message_says_what_to_write(call, advice):
    with pytest.raises((ValueError, TypeError, wk.TraceError), match=advice):
        call()
