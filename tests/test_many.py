"""Many fits along an axis."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from family_table import TABLE
from many_checks import assert_like_fit
from scipy import stats

import wilks as wk
from wilks.many._starts import starts_from

QUIET = {"on_failure": "ignore"}


@wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
def Kumaraswamy(y, a, b):
    return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))


def lifetimes(*shape, seed=0):
    return 3 * np.random.default_rng(seed).weibull(1.7, shape)


def assert_same(fits, others):
    for own, other in zip(fits.results, others.results, strict=True):
        np.testing.assert_array_equal(own, other)


def test_against_scipy():
    y = lifetimes(5, 60)
    fits = wk.fit_many(wk.Weibull, y)
    for k, rows in enumerate(y):
        shape, _, scale = stats.weibull_min.fit(rows, floc=0)
        assert (fits.params["shape"][k], fits.params["scale"][k]) == pytest.approx((shape, scale), rel=1e-3)
        found = stats.weibull_min(fits.params["shape"][k], 0, fits.params["scale"][k])
        assert fits.loglik[k] == pytest.approx(found.logpdf(rows).sum())
        assert fits.loglik[k] >= stats.weibull_min.logpdf(rows, shape, 0, scale).sum() - 1e-10


@pytest.mark.parametrize("name", TABLE)
def test_every_family_has_the_bits_and_verdicts_of_fit(name):
    dist = getattr(wk, name)(*TABLE[name].points[0])
    model = type(dist)(**{slot: dist.params[slot] for slot in dist.params.keys() & {"trials"}})
    y = dist.rvs((12, 15), rng=1).astype(float)
    y[3], y[7, 2] = y[3, 0], np.nan
    assert_like_fit(wk.fit_many(model, y, **QUIET), lambda k: wk.fit(model, y[k]))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Kumaraswamy, {}),
        (wk.Shifted(wk.Gamma), {}),
        (wk.Mixture([wk.Normal, wk.Normal]), {}),
        (wk.Weibull(shape=wk.Param(prior=wk.Gamma(2, 1), start=1)), {}),
        (wk.Gamma(shape=wk.Param(bounds=(1, 3))), {}),
        (wk.Gamma(shape=wk.Param(choices=[1, 2, 3, 4])), {}),
        (wk.Gamma, {"method": "bfgs", "start": {"shape": 2}}),
        (wk.Gamma, {"method": "scoring"}),
        (wk.Normal, {"truncation": (0, 1)}),
        (wk.Gamma, {"constraints": [wk.AtLeast(lambda shape, scale: shape * scale - 0.4)]}),
        (wk.StudentT, {"constraints": [wk.Equal(lambda loc: loc - 0.4)]}),
    ],
    ids=repr,
)
def test_models_and_options(model, options):
    y = np.random.default_rng(2).beta(2, 3, (10, 40))
    assert_like_fit(wk.fit_many(model, y, **options, **QUIET), lambda k: wk.fit(model, y[k], **options))


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_any_axis_and_strides(axis):
    y = lifetimes(8, 6, 10)[::-2, :, ::2]
    fits = wk.fit_many(wk.Gamma, y, axis=axis)
    lines = np.moveaxis(y, axis, -1)
    assert fits.params["shape"].shape == fits.status.shape == lines.shape[:2]
    assert_like_fit(fits, lambda i, j: wk.fit(wk.Gamma, lines[i, j]))


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", ">f8", "g", "i1", ">i2", "u4", "i8", "O"])
@pytest.mark.parametrize("rows", [20, 700])
def test_any_type(dtype, rows):
    y = (1 + 5 * lifetimes(rows, 4)).astype(dtype)
    assert_same(wk.fit_many(wk.Weibull, y, axis=0), wk.fit_many(wk.Weibull, y.astype(float).T.copy()))


@pytest.mark.unsanitized
@pytest.mark.parametrize("dtype", ["f8", ">f4", "i2"])
def test_a_masked_array_is_not_copied(dtype):
    y = np.ma.masked_greater((1 + lifetimes(2000, 20, 20)).astype(dtype), 7)
    wk.fit_many(wk.LogNormal, y[:, 0], axis=0, nan_policy="omit")
    tracemalloc.start()
    wk.fit_many(wk.LogNormal, y, axis=0, nan_policy="omit")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.size / 4


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
def test_masks_are_missing_values(nan_policy):
    y = np.ma.masked_greater(lifetimes(20, 6), 6)
    y[:, 2] = np.ma.masked
    fits = wk.fit_many(wk.Weibull, y, axis=0, nan_policy=nan_policy, **QUIET)
    assert fits.status[2] == {"raise": "invalid", "omit": "empty"}[nan_policy]
    assert_like_fit(fits, lambda k: wk.fit(wk.Weibull, y[:, k], nan_policy=nan_policy))


def test_other_columns_broadcast():
    rng = np.random.default_rng(3)
    time, entry = 1 + lifetimes(30, 5), rng.uniform(0, 1, (1, 5))
    died, counts = rng.random((30, 5)) < 0.7, rng.integers(0, 4, 30)
    y = wk.Censored.right(time, observed=died)
    fits = wk.fit_many(wk.Weibull, y, axis=0, weights=counts, truncation=(entry, None))

    def one(k):
        y = wk.Censored.right(time[:, k], observed=died[:, k])
        return wk.fit(wk.Weibull, y, weights=counts, truncation=(entry[0, k], None))

    assert_like_fit(fits, one, 1e-9)


def test_a_fixed_slot_for_each_group():
    trials = np.array([[5], [9], [30]])
    y = np.random.default_rng(0).binomial(trials, 0.4, (3, 25))
    fits = wk.fit_many(wk.Binomial(trials=trials), y)
    np.testing.assert_allclose(fits.params["p"], (y / trials).mean(axis=1))
    np.testing.assert_allclose(fits[1].dist.mean(), y[1].mean())


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
def test_a_missing_end_costs_its_group(nan_policy):
    lower = np.floor(lifetimes(4, 30))
    upper = lower + 1
    upper[1, 3], upper[2, :5], lower[3] = np.nan, np.inf, upper[3]
    fits = wk.fit_many(wk.Gamma, wk.Censored(lower, upper), nan_policy=nan_policy, **QUIET)
    assert fits.status[1] == "invalid"
    assert_like_fit(fits, lambda k: wk.fit(wk.Gamma, wk.Censored(lower[k], upper[k])), 1e-7)


def test_on_failure():
    y = lifetimes(5, 10)
    y[1, 4], y[2], y[3] = -1, 2, np.nan
    with pytest.warns(wk.FailureWarning, match=r"2 of 5 groups .*1 unbounded, 1 invalid.* index 1") as caught:
        fits = wk.fit_many(wk.Weibull, y, nan_policy="omit")
    assert len(caught) == 1 and caught[0].filename == __file__
    assert fits.status.tolist() == ["converged", "invalid", "unbounded", "empty", "converged"]
    assert fits.ok.tolist() == [True, False, False, False, True]
    with pytest.raises(wk.DataError, match=r"index 1: y has -1\.0 in row 4"):
        wk.fit_many(wk.Weibull, y, on_failure="raise")
    with pytest.raises(wk.EstimationError, match="constant"):
        wk.fit_many(wk.Weibull, y[2:], on_failure="raise")
    with warnings.catch_warnings(action="error"):
        wk.fit_many(wk.Weibull, y[3:], nan_policy="omit")
        wk.fit_many(wk.Weibull, y[3:], nan_policy="omit", on_failure="raise")


@pytest.mark.parametrize("family", [wk.GEV, wk.StudentT, wk.Shifted(wk.Weibull)], ids=repr)
def test_neither_threads_nor_neighbours_change_a_bit(family):
    y = lifetimes(400, 12)
    alone = wk.fit_many(family, y, threads=1, **QUIET)
    assert_same(alone, wk.fit_many(family, y, threads=3, **QUIET))
    backwards = wk.fit_many(family, y[::-1], threads=2, **QUIET)
    for own, other in zip(alone.results, backwards.results, strict=True):
        np.testing.assert_array_equal(own, other[..., ::-1])


@pytest.mark.parametrize("shape", [-0.4, 0, 0.3])
@pytest.mark.parametrize("rows", [20, 50])
def test_no_extreme_value_fit_fails(shape, rows):
    y = wk.GEV(10, 2, shape).rvs((2000, rows), rng=rows)
    assert "failed" not in wk.fit_many(wk.GEV, y, **QUIET).counts()


def grid():
    coords = {"lat": [10.0, 20, 30], "time": np.arange(25), "lon": ["a", "b"], "area": ("lat", [3, 2, 1])}
    return xr.DataArray(lifetimes(3, 25, 2), coords, ["lat", "time", "lon"])


def test_an_xarray_keeps_its_labels():
    y = grid()
    weights = xr.DataArray(np.arange(50).reshape(2, 25) % 3, dims=["lon", "time"])
    fits = wk.fit_many(wk.Weibull, y, axis="time", weights=weights)
    for result in (fits.params["shape"], fits.se["scale"], fits.loglik, fits.status, fits.nobs):
        assert result.dims == ("lat", "lon") and result.coords.equals(y.isel(time=0, drop=True).coords)
    assert_like_fit(fits, lambda i, j: wk.fit(wk.Weibull, y[i, :, j], weights=weights[j]))
    assert fits.to_frame().loc[(20, "b"), "shape"] == fits.params["shape"].sel(lat=20, lon="b")
    assert fits.keys[1, 1].tolist() == (20, "b")
    named = wk.fit_many(wk.Weibull, "y", axis="time", weights="w", data=xr.Dataset({"y": y, "w": weights}))
    assert_same(fits, named)


def test_the_columns_of_a_frame():
    frame = pd.DataFrame(lifetimes(20, 3), columns=["z", "a", "m"])
    fits = wk.fit_many(wk.Gamma, frame, axis=0)
    assert fits.keys.tolist() == fits.to_frame().index.tolist() == ["z", "a", "m"]
    assert wk.fit_many(wk.Gamma, pl.from_pandas(frame), axis=0).keys.tolist() == ["z", "a", "m"]
    assert_like_fit(fits, lambda k: wk.fit(wk.Gamma, frame.iloc[:, k]))


def test_one_group_and_none():
    y = lifetimes(30)
    assert_like_fit(wk.fit_many(wk.Gamma, y.tolist()), lambda: wk.fit(wk.Gamma, y))
    none = wk.fit_many(wk.Gamma, np.empty((0, 5)))
    assert none.params["shape"].shape == (0,) and none.to_frame().empty and "0 fits" in repr(none)


def test_the_table_and_the_text():
    fits = wk.fit_many(wk.Weibull, lifetimes(1000, 3, 20))
    frame = fits.to_frame()
    assert list(frame) == ["shape", "scale", "shape_se", "scale_se", "loglik", "nobs", "status"]
    assert frame.loc[(7, 2), "scale_se"] == fits.se["scale"][7, 2] == fits[23].se["scale"]
    assert repr(fits).startswith("Weibull: 3,000 fits (1000 x 3)\n3,000 converged") and len(repr(fits)) < 300


@pytest.mark.parametrize("model", [wk.Weibull, wk.GEV, wk.Mixture([wk.Normal, wk.Normal])], ids=repr)
def test_warm_starts(model):
    y = lifetimes(30, 60) + 20 * (np.arange(60) % 2)
    cold = wk.fit_many(model, y, **QUIET)
    for earlier in (y[:, :-2], 1e3 * y[::-1] + 5):
        warm = wk.fit_many(model, y, start=wk.fit_many(model, earlier, **QUIET), **QUIET)
        np.testing.assert_array_equal(warm.status[cold.ok], cold.status[cold.ok])
        assert (warm.loglik[cold.ok] > cold.loglik[cold.ok] - 1e-8).all()
        first = int(warm.ok.argmax())
        assert warm[first].loglik == pytest.approx(warm.loglik[first])


def test_starts_for_each_group_may_be_absurd():
    y = lifetimes(6, 30)
    start = {"shape": [np.nan, -1, 0, 1e300, np.inf, 2], "scale": 3}
    np.testing.assert_allclose(
        wk.fit_many(wk.Weibull, y, start=start).loglik, wk.fit_many(wk.Weibull, y).loglik
    )


def test_warm_starts_are_matched_by_label():
    y = grid()
    earlier = wk.fit_many(wk.Weibull, y.isel(lat=[2, 0]).transpose("lon", "time", "lat"), axis="time")
    fits = wk.fit_many(wk.Weibull, y, axis="time", start=earlier)
    expected = earlier.params["shape"].reindex(lat=y.lat).transpose("lat", "lon")
    np.testing.assert_array_equal(starts_from(earlier, fits.batch.groups)["shape"], expected.values.ravel())


def test_progress_counts_the_groups():
    counts = []
    wk.fit_many(wk.Weibull, lifetimes(500, 10), progress=lambda *pair: counts.append(pair))
    assert counts[-1] == (500, 500)


def test_changed_data_are_noticed():
    y = lifetimes(3, 20)
    fits = wk.fit_many(wk.Weibull, y)
    y *= 2
    with pytest.raises(wk.DataError, match="changed"):
        fits[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": 2}, "out of bounds"),
        ({"axis": "time"}, "xarray"),
        ({"axis": 0, "by": [1, 2, 3]}, "not both"),
        ({"weights": np.ones(3)}, "along the axis"),
        ({"on_failure": "skip"}, "on_failure"),
        ({"start": {"shape": [1, 2]}}, "the groups have"),
        ({"start": {"form": 1}}, "free parameters"),
        ({"start": {"form": [1, 2, 3]}}, "free parameters"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        wk.fit_many(wk.Weibull, lifetimes(3, 8), **options)


def test_what_no_group_can_do_is_an_error():
    y = wk.Censored.right(lifetimes(3, 20), observed=np.arange(20) % 2)
    with pytest.raises(ValueError, match="expected information"):
        wk.fit_many(wk.Weibull, y, method="scoring", **QUIET)
