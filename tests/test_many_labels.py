"""Labels and keys keep each value with its own group."""

import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import wilks as wk

RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(RNG.gamma(3, size=(20, 3)), np.arange(2000, 2020), list("abc"))
TREND = pd.Series(np.arange(1.0, 21), WIDE.index)
CUBE = xr.DataArray(RNG.gamma(3, size=(4, 4, 4)), {"a": [1, 2, 3, 4], "b": [5, 6, 7, 8]}, ["t", "a", "b"])
Y = RNG.gamma(3, size=60)


def misaligned(order):
    """Calls whose other columns have the rows of WIDE, or its columns, in this order."""
    trend, columns = TREND[order], WIDE[WIDE.columns[order]]
    return [
        (wk.Normal, WIDE, {"weights": trend}),
        (wk.Normal, WIDE, {"weights": WIDE[order]}),
        (wk.Normal, WIDE, {"weights": columns}),
        (wk.Normal, WIDE, {"truncation": (-trend, None)}),
        (wk.Normal, wk.Censored.right(WIDE, columns > 1), {}),
        (wk.Normal(sigma=trend), WIDE, {}),
        (wk.Normal(wk.Linear("x")), WIDE, {"data": trend.to_frame("x")}),
        (wk.Normal(wk.Linear(trend.to_frame("x"))), WIDE, {}),
        (wk.Normal(wk.Linear("1", offset=trend)), WIDE.to_numpy(), {"weights": TREND}),
    ]


@pytest.mark.parametrize("case", range(len(misaligned(slice(None)))))
def test_pandas_labels_must_agree_along_each_dimension(case):
    model, y, options = misaligned(slice(None))[case]
    assert wk.fit_many(model, y, axis=0, **options).ok.all()
    model, y, options = misaligned(slice(None, None, -1))[case]
    with pytest.raises(wk.DataError, match="different indexes"):
        wk.fit_many(model, y, axis=0, **options)


def test_the_index_of_a_frame_is_not_spelt_out():
    frame = pd.DataFrame(np.resize(Y, (1_000_000, 2)), copy=False)
    wk.fit_many(wk.Normal, frame[:9], axis=0)
    tracemalloc.start()
    wk.fit_many(wk.Normal, frame, axis=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(frame)


def test_a_vector_goes_with_the_columns_of_a_frame_that_is_fitted_by_rows():
    assert wk.fit_many(wk.Normal, WIDE.T, weights=TREND).ok.all()
    with pytest.raises(wk.DataError, match="different indexes"):
        wk.fit_many(wk.Normal, WIDE.T, weights=TREND[::-1])


@pytest.mark.parametrize("y", [CUBE, CUBE.chunk(a=3)], ids=["memory", "dask"])
@pytest.mark.parametrize("mu", [CUBE.a, CUBE.b, CUBE[0].T, CUBE.T / 2], ids=lambda one: "".join(one.dims))
def test_an_xarray_in_a_slot_is_matched_by_its_dimensions(y, mu):
    expected = np.sqrt(((CUBE - mu) ** 2).mean("t"))
    for model in (wk.Normal(mu=mu), pickle.loads(pickle.dumps(wk.Normal(mu=mu)))):
        np.testing.assert_allclose(wk.fit_many(model, y, axis="t").params["sigma"], expected)


def test_an_xarray_in_a_slot_needs_the_same_labels():
    with pytest.raises(wk.DataError, match="different labels along 'a'"):
        wk.fit_many(wk.Normal(mu=CUBE.a[::-1]), CUBE, axis="t")


def two_modes(*shape):
    """With a maximum of a narrow Cauchy's likelihood near each of -5 and 5."""
    return np.resize([-5.0, 5], (*shape, 20)) + RNG.normal(0, 0.01, (*shape, 20))


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_start_is_matched_by_its_labels(is_lazy):
    y = xr.DataArray(two_modes(3, 3), {"a": [1, 2, 3], "b": [4, 5, 6]}, ["a", "b", "t"])
    modes = xr.where(y.a + 3 < y.b, 5.0, -5.0).transpose("a", "b")
    start = modes.T[:, ::-1]
    y, start = (y.chunk(a=2), start.chunk(a=2)) if is_lazy else (y, start)
    options = {"axis": "t", "method": "newton"}
    fits = wk.fit_many(wk.Cauchy(scale=0.5), y, start={"loc": start}, **options)
    np.testing.assert_allclose(fits.params["loc"], modes, atol=0.1)
    again = wk.fit_many(wk.Cauchy(scale=0.5), y.transpose("b", "a", "t")[::-1], start=fits, **options)
    np.testing.assert_allclose(again.params["loc"], modes.T[::-1], atol=0.1)


def test_earlier_fits_are_matched_by_the_names_of_their_keys():
    table = {"y": two_modes(4).ravel(), "j": np.repeat([0, 0, 1, 1], 20), "k": np.repeat([0, 1, 0, 1], 20)}
    options = {"data": table, "method": "newton"}
    earlier = wk.fit_many(wk.Cauchy(scale=0.5), "y", by=["j", "k"], start={"loc": [5, 5, -5, -5]}, **options)
    fits = wk.fit_many(wk.Cauchy(scale=0.5), "y", by=["k", "j"], start=earlier, **options)
    np.testing.assert_allclose(fits.params["loc"], [5, -5, 5, -5], atol=0.1)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.array, lambda one: pa.array(one).dictionary_encode()])
def test_keys_keep_their_time_zone(convert):
    days = pd.Series(pd.to_datetime(["2020-01-02", None, "2020-01-01"] * 20)).dt.tz_localize("Asia/Tokyo")
    found, expected = (wk.fit_many(wk.Normal, Y, by=by).to_frame() for by in (convert(days), days))
    pd.testing.assert_frame_equal(found, expected)
    assert found.index[0].day == 1


@pytest.mark.parametrize(
    ("by", "sizes"),
    [
        (np.ma.masked_equal([1, np.nan, 2] * 20, 2), [20, 40]),
        (np.ma.masked_array(np.array(["a", None, "b"] * 20), [0, 0, 1] * 20), [20, 40]),
        (np.ma.masked_array(np.array(["2020", "NaT", "2021"] * 20, "M8[Y]"), [0, 0, 1] * 20), [20, 40]),
        (pa.array([1, np.nan, None] * 20).dictionary_encode(), [20, 40]),
        (pa.array([None] * 60), [60]),
        (pl.Series([2**100, None, None] * 20, dtype=pl.Int128), [20, 40]),
    ],
)
def test_all_kinds_of_null_make_one_group(by, sizes):
    assert wk.fit_many(wk.Normal, Y, by=by).nobs.tolist() == sizes


def test_keys_that_cannot_be_found_or_sorted():
    with pytest.raises(wk.DataError, match="no column 'hots'"):
        wk.fit_many(wk.Normal, "y", by=["hots"], data={"y": Y, "host": Y > 2})
    with pytest.raises(wk.DataError, match="cannot be sorted"):
        wk.fit_many(wk.Normal, Y, by=pa.array([{"a": 1}] * 60))


@pytest.mark.parametrize("model", [wk.Normal, wk.Uniform, wk.Normal(wk.Linear("x"))], ids=repr)
def test_a_change_of_the_data_that_leaves_the_loglik_is_noticed(model):
    y = Y.reshape(3, 20).copy()
    fits = wk.fit_many(model, y, data={"x": TREND})
    y += 8
    first = next(iter(fits.params))
    for call in (
        lambda: fits[1],
        lambda: fits.confint(first),
        lambda: fits.derive(lambda params: params[first]),
    ):
        with pytest.raises(wk.DataError, match="have changed"):
            call()


def test_lazy_fits_pickle_as_their_results():
    y = Y.reshape(3, 20)
    twin = pickle.loads(pickle.dumps(wk.fit_many(wk.Gamma, da.from_array(y, (2, -1)))))
    assert twin.to_frame().equals(wk.fit_many(wk.Gamma, y).to_frame())
