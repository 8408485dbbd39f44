"""`fit_many` on Dask collections against the same call in memory."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask_cases import FRAME, LAZY, on_this_thread, refuse  # noqa: F401

import wilks as wk

_rng = np.random.default_rng(3)
YEARS = np.arange(1980.0, 2020)
GRID = _rng.gumbel(10 + 0.05 * (YEARS - 2000)[:, None, None], 2, (40, 7, 5))
HEAT = _rng.normal(size=GRID.shape)
CHUNKED = da.from_array(GRID, (15, 3, 4))


def assert_same(fits, expected):
    assert list(fits.params) == list(expected.params)
    np.testing.assert_array_equal(fits.status, expected.status)
    pairs = [(fits.loglik, expected.loglik), (fits.nobs, expected.nobs), (fits.ok, expected.ok)]
    for name in expected.params:
        pairs += [(fits.params[name], expected.params[name]), (fits.se[name], expected.se[name])]
    for ours, plain in zip(
        dask.compute(*(ours for ours, _ in pairs)), (one for _, one in pairs), strict=True
    ):
        np.testing.assert_allclose(ours, plain, rtol=1e-7, atol=1e-10)


def test_nothing_runs_until_it_is_asked_for():
    with dask.config.set(scheduler=refuse):
        fits = wk.fit_many(wk.GEV, CHUNKED, axis=0)
        assert isinstance(fits.params["shape"], da.Array) and "35 lazy fits" in repr(fits)
        assert (fits.shape, len(fits), fits.status.shape) == ((7, 5), 35, (7, 5))
        with pytest.raises(ValueError, match="method must be"):
            wk.fit_many(wk.GEV, CHUNKED, method="guess")
    expected = wk.fit_many(wk.GEV, GRID, axis=0)
    assert_same(fits, expected)
    assert_same(computed := fits.compute(), expected)
    assert isinstance(computed.loglik, np.ndarray)
    pd.testing.assert_frame_equal(fits.to_frame(), expected.to_frame())
    assert fits[4, 3].params == computed[4, 3].params == expected[4, 3].params


def test_one_group_computes_one_chunk():
    seen = []
    watched = da.from_array(GRID, (40, 3, 4)).map_blocks(
        lambda one: seen.append(one.shape) or one, meta=GRID[:0]
    )
    wk.fit_many(wk.Gumbel, watched, axis=0).loglik[6, 4].compute()
    assert seen == [(40, 1, 1)]


@pytest.mark.parametrize("lazy", [lambda values: da.from_array(values, 4), np.asarray])
def test_other_columns(lazy):
    def fits(y, given):
        weights, limit = given(np.arange(40) % 3), given(np.linspace(8, 9, 7)[None, :, None])
        model = wk.Gumbel(wk.Linear("scale(year) + heat + era"), wk.Linear(given(np.ones((40, 1)))))
        data = {"year": given(YEARS), "heat": given(HEAT), "era": np.where(YEARS < 2000, "old", "new")}
        return wk.fit_many(model, wk.Censored.below(y, limit), axis=0, data=data, weights=weights)

    assert_same(fits(CHUNKED, lazy), fits(GRID, np.asarray))


def test_other_axes_and_composed_models():
    model = wk.Mixture([wk.Normal(sigma=1), wk.Normal(sigma=1)])
    for axis, lazy, plain in [(None, CHUNKED.T, GRID.T), (0, CHUNKED[:, 0, 0], GRID[:, 0, 0])]:
        assert_same(wk.fit_many(model, lazy, axis=axis), wk.fit_many(model, plain, axis=axis))


def test_an_xarray_keeps_its_labels():
    plain = xr.DataArray(GRID, {"year": YEARS, "lat": np.arange(7) * 10}, ("year", "lat", "lon"))
    model = wk.Gumbel(wk.Linear("year"))
    fits, expected = (wk.fit_many(model, one, axis="year") for one in (plain.chunk(lat=2), plain))
    assert fits.params["loc:year"].chunks is not None
    xr.testing.assert_allclose(fits.params["loc:year"].compute(), expected.params["loc:year"])
    xr.testing.assert_allclose(fits.compute().loglik, expected.loglik)


@pytest.mark.parametrize("policy", ["omit", "raise"])
def test_a_chunk_without_values(policy):
    sea = np.where(np.arange(7)[:, None] < 3, np.nan, 1)
    options = {"axis": 0, "nan_policy": policy, "on_failure": "ignore"}
    fits, expected = (
        wk.fit_many(wk.Gumbel(wk.Linear("heat")), y * sea, data={"heat": HEAT * sea}, **options)
        for y in (CHUNKED.rechunk((40, 3, 5)), GRID)
    )
    assert_same(fits, expected)


def test_failures_and_refusals():
    spoilt = da.from_array(np.where(np.arange(7)[:, None] == 4, -1, GRID), (40, 3, 5))
    with pytest.warns(wk.FailureWarning, match="5 of 35 groups"):
        wk.fit_many(wk.Gamma, spoilt, axis=0).compute()
    with pytest.raises(wk.DataError, match=r"chunk that begins at \(3, 0\), group index \(1, 0\)"):
        wk.fit_many(wk.Gamma, spoilt, axis=0, on_failure="raise").loglik.compute()
    for formula in ("scale(heat)", "C(heat > 0)", "I(heat - heat.mean())"):
        with pytest.raises(wk.DataError, match="chunk"):
            wk.fit_many(wk.Gumbel(wk.Linear(formula)), CHUNKED, axis=0, data={"heat": HEAT})
    with pytest.raises(wk.DataError, match="one Dask data frame"):
        wk.fit_many(wk.Gamma, FRAME["life"], by=LAZY["g"])
    with pytest.raises(wk.DataError, match="a formula"):
        wk.fit_many(wk.Gamma(scale=wk.Linear({"x": "life"})), "life", by="g", data=LAZY)


def test_warm_starts():
    expected = wk.fit_many(wk.Gumbel, GRID, axis=0)
    for start in (
        expected,
        wk.fit_many(wk.Gumbel, CHUNKED, axis=0),
        {"loc": 10, "scale": np.full((7, 5), 2)},
    ):
        assert_same(wk.fit_many(wk.Gumbel, CHUNKED, axis=0, start=start), expected)
    keyed = wk.fit_many(wk.Weibull, "life", by="many", data=FRAME)
    assert_same(wk.fit_many(wk.Weibull, "life", by="many", data=LAZY, start=keyed), keyed)


@pytest.mark.parametrize(
    ("model", "y", "by"),
    [
        (wk.Weibull, wk.Censored.right("life", "died"), "many"),
        (wk.LogNormal, "holes", ["g", "died"]),
        (wk.LogNormal(wk.Linear("scale(x) + g")), "holes", "g"),
        (wk.LogNormal(wk.Linear("scale(x) + C(w)")), "holes", "many"),
    ],
)
def test_keys(model, y, by):
    fits, expected = (wk.fit_many(model, y, by=by, data=data, nan_policy="omit") for data in (LAZY, FRAME))
    assert_same(fits, expected)
    assert fits.keys.tolist() == expected.keys.tolist()
    group = int(expected.ok.argmax())
    assert fits[group].params == pytest.approx(expected[group].params)


def test_a_null_key():
    frame = FRAME.assign(key=FRAME["many"].where(FRAME["w"] > 0))
    fits = wk.fit_many(wk.Gamma, "life", by="key", data=dd.from_pandas(frame, npartitions=3))
    assert_same(fits, wk.fit_many(wk.Gamma, "life", by="key", data=frame))
    assert np.isnan(fits.keys[-1]) and fits[-1].nobs == (FRAME["w"] == 0).sum()


def test_inference():
    plain = xr.DataArray(GRID, {"year": YEARS}, ("year", "lat", "lon"))
    model = wk.Gumbel(wk.Linear("year"))
    with dask.config.set(scheduler=refuse):
        lazy = wk.fit_many(model, plain.chunk(lat=3), axis="year")
        assert lazy.confint("scale").low.chunks is not None
    keyed = (
        wk.fit_many(wk.Gumbel(wk.Linear("x")), "holes", by="g", data=one, nan_policy="omit")
        for one in (LAZY, FRAME)
    )
    expected = wk.fit_many(model, plain, axis="year")
    for pair, at in [
        ((lazy, expected), {"year": [1990, 2030]}),
        ((lazy.compute(), expected), {"year": 2000}),
        (tuple(keyed), {"x": [0, 1]}),
    ]:
        levels = [fits.derive(lambda dist: dist.isf(0.01), at=at) for fits in pair]
        np.testing.assert_allclose(*(one.se for one in levels), rtol=1e-6)
        for ours, theirs in ([one.confint() for one in levels], [fits.confint()["scale"] for fits in pair]):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6)
            np.testing.assert_array_equal(ours.reach, theirs.reach)
            assert getattr(ours.low, "dims", ())[:2] == getattr(theirs.low, "dims", ())[:2]


def test_a_multivariate_family_collects_nothing():
    with dask.config.set(scheduler=refuse), pytest.raises(wk.DataError, match="would have to collect"):
        wk.fit_many(wk.MultivariateNormal, FRAME[["x", "t"]], by=LAZY["g"])
