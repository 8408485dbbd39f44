"""Many fits by the keys of a table."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from many_checks import assert_like_fit

import wilks as wk
from wilks.many._starts import starts_from

CODES = np.random.default_rng(0).integers(0, 4, 80)
Y = np.random.default_rng(1).lognormal(CODES, 0.5)
MEANS = [np.log(Y[code == CODES]).mean() for code in range(4)]

DAYS = [dt.date(1960, 5, 1), dt.date(2001, 1, 1), dt.date(2001, 1, 2), dt.date(2030, 1, 1)]
LEVELS = {
    "small": [-3, 0, 1, 7],
    "large": [-(2**62), 5, 2**60, 2**60 + 1],
    "float": [-2.5, 0.0, 1e-300, np.inf],
    "text": ["", "B", "a", "é"],
    "date": DAYS,
}


def chunked(items):
    return pa.chunked_array([pa.array(items)[:30], pa.array(items)[30:]])


COLUMNS = {
    "list": list,
    "objects": lambda items: np.array(items, object),
    "pandas": lambda items: pd.Series(pd.array(items)),
    "pandas objects": lambda items: pd.Series(items, dtype=object),
    "categorical": lambda items: pd.Categorical(items, sorted({*items} - {None}, reverse=True)),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunks": chunked,
    "dictionary": lambda items: chunked(items).dictionary_encode(),
}


def plain(keys):
    keys = keys.astype("M8[D]") if keys.dtype.kind == "M" else keys
    return [None if key != key else key for key in keys.tolist()]


@pytest.mark.parametrize("has_null", [False, True])
@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("kind", LEVELS)
def test_keys_of_any_type_are_sorted_with_null_last(kind, column, has_null):
    levels = [*LEVELS[kind][:3], None] if has_null else LEVELS[kind]
    fits = wk.fit_many(wk.LogNormal, Y, by=COLUMNS[column]([levels[code] for code in CODES]))
    assert plain(fits.keys) == levels
    np.testing.assert_allclose(fits.params["mu"], MEANS)


@pytest.mark.parametrize(
    "keys",
    [
        np.array(["a", "ab", "b", "c"])[CODES],
        np.array([b"a", b"ab", b"b", b"c"])[CODES],
        np.array([0, 1, 2, 2**64 - 1], "u8")[CODES],
        np.array([-128, 1, 2, 127], "i1")[CODES],
        np.array([1, 2, 3, 400], ">i4")[CODES],
        np.array([-1, 0, 2, np.nan], "f4")[CODES] * np.where(np.arange(80) % 2 & (CODES == 1), -1, 1),
        np.array([*DAYS[:3], "NaT"], "M8[s]")[CODES],
        np.ma.masked_equal(np.array([1, 2, 3, 0])[CODES], 0),
        pd.Series(pd.to_datetime([*DAYS[:3], None], utc=True)[CODES]),
        pd.Categorical.from_codes(CODES, ["low", "mid", "high", "top", "unused"], ordered=True),
        pl.Series(np.array(["low", "mid", "high", "top"])[CODES]).cast(
            pl.Enum(["low", "mid", "high", "top"])
        ),
        pl.Series([["a", "b", "c", None][code] for code in CODES]).cast(pl.Categorical),
        pd.Series(
            pa.array([[1.0, 2.0, 3.0, [None, np.nan][k % 2]][code] for k, code in enumerate(CODES)]),
            dtype="float64[pyarrow]",
        ),
        pa.array(np.array([*"abcd"])[CODES].tolist(), pa.string_view()),
        pa.DictionaryArray.from_arrays(CODES + 4 * (np.arange(80) % 2), ["a", "b", "c", None] * 2),
        [[-1, 0, 2**63, 2**63 + 1][code] for code in CODES],
        pd.DataFrame({"a": CODES // 2, "b": CODES % 2}),
        pl.DataFrame({"a": CODES // 2, "b": CODES % 2}).to_struct(),
    ],
    ids=lambda keys: str(getattr(keys, "dtype", type(keys).__name__))[:20],
)
def test_further_types_of_keys(keys):
    np.testing.assert_allclose(wk.fit_many(wk.LogNormal, Y, by=keys).params["mu"], MEANS)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_several_keys(table):
    columns = {"site": [["x", None][code // 2] for code in CODES], "day": CODES % 2 * 10**12, "y": Y}
    fits = wk.fit_many(wk.LogNormal, "y", by=["site", "day"], data=table(columns))
    assert fits.keys.tolist() == [("x", 0), ("x", 10**12), (None, 0), (None, 10**12)]
    np.testing.assert_allclose(fits.params["mu"], MEANS)
    assert fits.to_frame().reset_index().query("site == 'x' and day > 0")["mu"].item() == fits.params["mu"][1]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("spread", [1, 10**9 + 7, 0.37])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_many_rows_against_pandas(threads, spread, is_sorted):
    rng = np.random.default_rng(2)
    keys = rng.integers(-2000, 3000, 120_000) * spread
    frame = pd.DataFrame({"key": np.sort(keys) if is_sorted else keys, "y": rng.normal(size=len(keys))})
    fits = wk.fit_many(wk.Normal, "y", by="key", data=frame, threads=threads)
    groups = frame.groupby("key")["y"]
    np.testing.assert_array_equal(fits.keys, groups.mean().index)
    np.testing.assert_array_equal(fits.nobs, groups.size())
    np.testing.assert_allclose(fits.params["mu"], groups.mean(), atol=1e-14)
    np.testing.assert_allclose(fits.params["sigma"], groups.std(ddof=0))


@pytest.mark.parametrize("threads", [1, 3])
def test_one_huge_group_among_tiny_ones(threads):
    rng = np.random.default_rng(3)
    keys = rng.permutation(np.repeat(np.arange(6), [1, 2, 150_000, 5, 300, 9]))
    y, died = rng.weibull(2, len(keys)).astype("f4"), rng.random(len(keys)) < 0.8
    fits = wk.fit_many(wk.Weibull, wk.Censored.right(y, died), by=keys, threads=threads, on_failure="ignore")
    assert_like_fit(fits, lambda k: wk.fit(wk.Weibull, wk.Censored.right(y[keys == k], died[keys == k])))


def test_a_coordinate_as_the_key():
    fits = wk.fit_many(wk.LogNormal, xr.DataArray(Y, {"site": ("row", CODES)}, "row"), by="site")
    np.testing.assert_allclose(fits.params["mu"], MEANS)


def test_a_misspelt_name():
    with pytest.raises(wk.DataError, match="no column 'sight'"):
        wk.fit_many(wk.Normal, "y", by=["sight", "day"], data={"y": Y, "site": CODES, "day": CODES})


def test_warm_starts_are_matched_by_key():
    names = np.array(["d", "c", "b", None])[CODES]
    earlier = wk.fit_many(wk.Weibull, Y[CODES != 1], by=names[CODES != 1])
    fits = wk.fit_many(wk.Weibull, Y, by=names, start=earlier)
    np.testing.assert_array_equal(
        starts_from(earlier, fits.batch.groups)["scale"], np.insert(earlier.params["scale"], 1, np.nan)
    )
    assert_like_fit(fits, lambda k: wk.fit(wk.Weibull, Y[names == fits.keys[k]]), 1e-7)


@pytest.mark.parametrize(
    ("y", "by", "message"),
    [
        (Y, CODES[1:], "79 keys"),
        (Y, "site", "data="),
        (Y, [CODES, CODES[1:]], "one length"),
        (Y, CODES.reshape(40, 2), "one key for each row"),
        (Y, 3, "one key for each row"),
        (Y, ["a", 1] * 40, "one type"),
        ([], [], "empty"),
        (pd.Series(Y), pd.Series(CODES)[::-1], "different indexes"),
    ],
)
def test_mistakes(y, by, message):
    with pytest.raises(wk.DataError, match=message):
        wk.fit_many(wk.Normal, y, by=by)
