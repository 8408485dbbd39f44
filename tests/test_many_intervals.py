"""Intervals and derived quantities of many fits."""

import numpy as np
import pytest
import xarray as xr
from scipy import optimize, stats
from test_many_regression import YEAR, clinics, maxima

import wilks as wk

QUIET = {"on_failure": "ignore"}


def assert_like_each_fit(fits, found, of_fit):
    for k in np.flatnonzero(fits.ok):
        expected = of_fit(fits[k])
        np.testing.assert_allclose([end[k] for end in found], expected, rtol=1e-6)
        np.testing.assert_array_equal([reach[k] for reach in found.reach], expected.reach)


def test_profile_intervals_of_an_exponential_scale():
    y = np.random.default_rng(0).exponential(2, (3, 4, 15))
    low, high = wk.fit_many(wk.Exponential, y).confint("scale", 0.9)

    def excess(ratio):
        return 2 * 15 * (np.log(ratio) + 1 / ratio - 1) - stats.chi2.ppf(0.9, 1)

    np.testing.assert_allclose(low, y.mean(-1) * optimize.brentq(excess, 0.1, 1), rtol=1e-7)
    np.testing.assert_allclose(high, y.mean(-1) * optimize.brentq(excess, 1, 10), rtol=1e-7)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("method", ["profile", "wald"])
@pytest.mark.parametrize("model", [wk.Weibull, wk.StudentT], ids=repr)
def test_intervals_are_those_of_each_fit(model, method, alternative):
    y = np.random.default_rng(1).gamma(4, size=(8, 30))
    y[2] = np.nan
    fits = wk.fit_many(model, y, **QUIET)
    for name, found in fits.confint(method=method, alternative=alternative).items():
        assert np.isnan([found.low[2], found.high[2]]).all()
        assert_like_each_fit(
            fits, found, lambda fit, n=name: fit.confint(n, 0.95, method, alternative=alternative)
        )


def test_a_map_of_return_levels():
    y = xr.DataArray(maxima(3, 2), {"lat": [1, 2, 3]}, ["year", "lat", "lon"])
    fits = wk.fit_many(wk.GEV, y, axis="year")
    levels = fits.derive(lambda dist: dist.isf([0.1, 0.01]))
    low, high = levels.confint()
    assert levels.value.dims[:2] == low.dims[:2] == ("lat", "lon") and low.lat.equals(y.lat)
    loc, scale, shape = (fits.params[name].values[..., None] for name in ("loc", "scale", "shape"))
    np.testing.assert_allclose(levels.value, stats.genextreme.isf([0.1, 0.01], -shape, loc, scale))
    one = wk.fit(wk.GEV, y[:, 2, 1]).derive(lambda dist: dist.isf([0.1, 0.01]))
    np.testing.assert_allclose([levels.se[2, 1], low[2, 1], high[2, 1]], [one.se, *one.confint()], rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "options", "at"),
    [
        (wk.GEV(loc=wk.Linear("year")), {"data": {"year": YEAR}}, {"year": 2030}),
        (wk.Gumbel, {"constraints": [wk.AtLeast(lambda scale: scale - 2.2)]}, None),
        (wk.StudentT, {}, None),
    ],
    ids=repr,
)
def test_quantiles_are_those_of_each_fit(model, options, at):
    fits = wk.fit_many(model, maxima(6), axis=0, **options)
    found = fits.derive(lambda dist: dist.ppf(0.9), at)
    each = [fit.derive(lambda dist: dist.ppf(0.9), at) for fit in fits]
    np.testing.assert_allclose([found.value, found.se], np.transpose([[one.value, one.se] for one in each]))
    np.testing.assert_allclose(found.confint(), np.transpose([one.confint() for one in each]), rtol=1e-6)


def test_a_level_that_a_group_lacks_has_no_value():
    frame = clinics()
    fits = wk.fit_many(
        wk.Weibull(scale=wk.Linear("age + arm")), "y", by="site", data=frame, nan_policy="omit"
    )
    means = fits.derive(lambda dist: dist.mean(), {"age": 50, "arm": ["a", "b", "c"]})
    low = means.confint().low
    for site, rows in frame.dropna().groupby("site"):
        has = np.isin(["a", "b", "c"], rows.arm)
        one = fits[site].derive(lambda dist: dist.mean(), {"age": 50, "arm": sorted(set(rows.arm))})
        np.testing.assert_allclose(
            [means.value[site, has], low[site, has]], [one.value, one.confint().low], 1e-6
        )
        assert np.isnan([means.value[site, ~has], means.se[site, ~has], low[site, ~has]]).all()
    name = "scale:arm[T.b]"
    np.testing.assert_array_equal(fits.derive(lambda params: params[name]).value, fits.params[name])
    np.testing.assert_array_equal(np.isnan(fits.confint(name).low), np.isnan(fits.params[name]))
    assert_like_each_fit(fits, fits.confint("shape"), lambda fit: fit.confint("shape"))


def test_neither_threads_nor_neighbours_change_an_end():
    y = wk.GEV(0, 1, 0.1).rvs((200, 20), rng=0)

    def ends(rows, threads):
        fits = wk.fit_many(wk.GEV, rows, threads=threads, **QUIET)
        return np.array(fits.derive(lambda dist: dist.isf(0.01)).confint())

    np.testing.assert_array_equal(ends(y, 1), ends(y[::-1], 3)[:, ::-1])


def test_mistakes():
    y = np.random.default_rng(0).poisson(4, (3, 20))
    fits = wk.fit_many(wk.Poisson, y)
    with pytest.raises(ValueError, match="not a free parameter"):
        fits.confint("rate")
    with pytest.raises(ValueError, match="one group"):
        fits.confint(method="bootstrap")
    with pytest.raises(ValueError, match="jumps"):
        fits.derive(lambda dist: dist.median()).confint()
    y[1] += 1
    with pytest.raises(wk.DataError, match="changed"):
        fits.confint()
