"""Every form of input gives the same fit, bad data are named, and the caller's arrays stay as they are."""

import array
import tracemalloc
from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import wilks as wk

NAN, INF = np.nan, np.inf
# Whole numbers that every type holds exactly, in several blocks and a remainder.
Y = np.random.default_rng(0).integers(1, 100, 1301).astype(float)
MISSING = np.arange(len(Y)) % 7 == 3
WITH_NONE = [None if missing else int(y) for y, missing in zip(Y, MISSING, strict=True)]


def read_only(y):
    return np.frombuffer(y.tobytes())


def unaligned(y):
    return np.frombuffer(b"\0" + y.tobytes(), offset=1)


DTYPES = "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 g >f8 >f4 >i4 >u2 O".split()  # noqa: SIM905
FORMS = {
    **{dtype: lambda y, dtype=dtype: y.astype(dtype) for dtype in DTYPES},
    "list": np.ndarray.tolist,
    "list of lists": lambda y: y[:, None].tolist(),
    "tuple of scalars": tuple,
    "deque": deque,
    "array module": lambda y: array.array("d", y),
    "memoryview": memoryview,
    "decimals": lambda y: [Decimal(value) for value in y],
    "fractions": lambda y: [Fraction(value) for value in y],
    "strided": lambda y: np.repeat(y, 3)[::3],
    "strided f4": lambda y: np.repeat(y, 2).astype("f4")[::2],
    "backwards": lambda y: y[::-1].copy()[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "record field": lambda y: np.rec.fromarrays([y.astype("i1"), y]).f1,
    "column": lambda y: y[:, None],
    "masked, no mask": np.ma.array,
    "masked, empty mask": lambda y: np.ma.array(y, mask=False),
    "pandas": lambda y: pd.Series(y, index=np.arange(len(y))[::-1]),
    **{
        f"pandas {dtype}": lambda y, dtype=dtype: pd.Series(y).astype(dtype)
        for dtype in ("Int64", "UInt8", "Float32", "object", "category", "Sparse", "double[pyarrow]")
    },
    "pandas index": pd.Index,
    "pandas frame": pd.DataFrame,
    "polars": pl.Series,
    "polars Int16": lambda y: pl.Series(y).cast(pl.Int16),
    "polars Decimal": lambda y: pl.Series(y).cast(pl.Decimal(9, 2)),
    "polars frame": lambda y: pl.DataFrame({"y": y}),
    "arrow": pa.array,
    "arrow chunks": lambda y: pa.chunked_array([y[:100], y[100:]]),
    "arrow dictionary": lambda y: pa.array(y).dictionary_encode(),
    "arrow table": lambda y: pa.table({"y": y}),
}
FORMS_WITH_MISSING = {
    "NaN": np.where(MISSING, NAN, Y),
    "None": WITH_NONE,
    "masked": np.ma.array(np.where(MISSING, -999, Y), mask=MISSING),
    "masked integers": np.ma.array(Y.astype(">i2"), mask=MISSING),
    "masked column": np.ma.array(Y, mask=MISSING)[:, None],
    "masked text": np.ma.masked_equal(np.array([y or "n/a" for y in WITH_NONE], object), "n/a"),
    "list of masked": list(np.ma.array(Y, mask=MISSING)),
    "pandas Int64": pd.Series(WITH_NONE, dtype="Int64"),
    "pandas object": pd.Series(WITH_NONE, dtype="Int64").astype(object),
    "pandas category": pd.Series(WITH_NONE, dtype="category"),
    "pandas arrow": pd.Series(WITH_NONE, dtype="int32[pyarrow]"),
    "polars": pl.Series(WITH_NONE),
    "arrow": pa.array(WITH_NONE),
    "arrow chunks": pa.chunked_array([WITH_NONE[:2], WITH_NONE[2:]]),
    "arrow dictionary": pa.array(WITH_NONE).dictionary_encode(),
    "arrow dictionary chunks": pa.chunked_array([WITH_NONE]).dictionary_encode(),
    "arrow dictionary table": pa.table({"y": pa.array(WITH_NONE).dictionary_encode()}),
}
TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "records": lambda columns: np.rec.fromarrays(list(columns.values()), names=list(columns)),
}


def outcome(fit):
    return fit.params, fit.se, fit.loglik, fit.nobs


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_bits(form):
    given = FORMS[form](Y)
    assert outcome(wk.fit(wk.Weibull, given)) == outcome(wk.fit(wk.Weibull, Y))
    assert outcome(wk.fit(wk.Gamma, Y, weights=given)) == outcome(wk.fit(wk.Gamma, Y, weights=Y))


@pytest.mark.parametrize("form", [np.array, list, pd.Series, pl.Series, pa.array, pd.array])
def test_booleans(form):
    assert wk.fit(wk.Bernoulli, form([True, False, False, False])).params == {"p": 0.25}


@pytest.mark.parametrize("form", [list, pl.Series, pa.array, pd.array])
def test_booleans_with_a_gap(form):
    assert wk.fit(wk.Bernoulli, form([True, None, False]), nan_policy="omit").params == {"p": 0.5}


def test_range_and_one_repeated_weight():
    fit = wk.fit(wk.Poisson, range(9), weights=np.broadcast_to(2.0, 9))
    assert (fit.params["mu"], fit.nobs) == (4, 18)


@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize("form", FORMS_WITH_MISSING)
def test_missing_values(form):
    given = FORMS_WITH_MISSING[form]
    with pytest.raises(wk.DataError, match=r"y has nan in row 3: it is missing; nan_policy='omit'"):
        wk.fit(wk.Normal, given)
    fit, present = wk.fit(wk.Normal, given, nan_policy="omit"), Y[~MISSING]
    assert fit.params == pytest.approx({"mu": present.mean(), "sigma": present.std()}, rel=1e-14)
    assert f"1,115 observations ({MISSING.sum()} rows with missing values omitted)" in fit.summary()


def test_omitting_drops_whole_rows():
    y, trials, weights = [1, NAN, 2, 9, 3, 4], [4, 4, NAN, 5, 6, 8], [1, 1, 1, NAN, 2, 1]
    fit = wk.fit(wk.Binomial(trials=trials), y, weights=weights, nan_policy="omit")
    assert fit.params["p"] == pytest.approx((1 + 2 * 3 + 4) / (4 + 2 * 6 + 8))
    assert "4 observations (3 rows with missing values omitted)" in fit.summary()


@pytest.mark.parametrize("form", TABLES)
def test_columns_by_name(form):
    table = TABLES[form]({"hits": [1, 2, 3], "tries": [4, 5, 6], "count": [1, 1, 2], "note": ["a", "b", "c"]})
    fit = wk.fit(wk.Binomial(trials="tries"), "hits", weights="count", data=table)
    assert fit.params["p"] == pytest.approx(9 / 21)
    with pytest.raises(
        wk.DataError, match=r"no column 'Hits' for y; it has \['hits', 'tries', 'count', 'note'\]"
    ):
        wk.fit(wk.Poisson, "Hits", data=table)
    with pytest.raises(wk.DataError, match=r"column 'note' has 'a' in row 0: text"):
        wk.fit(wk.Poisson, "note", data=table)
    with pytest.raises(wk.DataError, match=r"column 'count' has 2 in row 2: Bernoulli needs values <= 1"):
        wk.fit(wk.Bernoulli, "count", data=table)


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (wk.Normal, [], {}, "y is empty"),
        (wk.Normal, np.empty((0, 1)), {}, "y is empty"),
        (wk.Normal, [NAN, NAN], {"nan_policy": "omit"}, "y has no rows left"),
        (wk.Normal, [1, 2], {"weights": [0, 0]}, "y has no rows left"),
        (wk.Normal, [1, 2, NAN], {}, "y has nan in row 2: it is missing"),
        (wk.Normal, [1, INF, -INF], {}, "y has inf in row 1: it must be finite"),
        (wk.Normal, [NAN, 1, -INF], {"nan_policy": "omit"}, "y has -inf in row 2: it must be finite"),
        (wk.Normal, [1, 10**400], {}, "y has a number beyond the range of doubles in row 1"),
        (wk.Normal, [1, 2, "3,5"], {}, "y has '3,5' in row 2: text must be converted"),
        (wk.Normal, np.array(["1", "2"]), {}, "y has '1' in row 0: text must be converted"),
        (wk.Normal, pd.Series([1.5, " "], name="mass"), {}, "column 'mass' has ' ' in row 1: text"),
        (wk.Normal, [1, 2j], {}, "y has 2j in row 1: complex numbers"),
        (wk.Normal, np.array([1j, 2]), {}, "y has 1j in row 0: complex numbers"),
        (wk.Normal, np.array([1, 2], "m8[D]"), {}, "y holds dates or durations"),
        (wk.Normal, [1.5, np.timedelta64(2, "ns"), None], {}, "in row 1: .* not timedelta64"),
        (wk.Normal, {1, 2}, {}, "pass a list, an array or a column .* not set"),
        (wk.Normal, 3.5, {}, "y is the single value 3.5"),
        (wk.Normal, None, {}, "y is the single value None"),
        (wk.Normal, "mass", {}, "pass its table as data="),
        (wk.Normal, "mass", {"data": [1, 2]}, "data must be a table or a dict of columns, not list"),
        (wk.Normal, "y", {"data": pl.LazyFrame({"y": [1, 2]})}, r"data\.collect\(\)"),
        (wk.Normal, np.ones((3, 2)), {}, r"y has shape \(3, 2\), but one value for each row"),
        (wk.Normal, [[1, 2], [3]], {}, "y is not an array of numbers"),
        (wk.Gamma, [1, 0, -1], {}, "y has 0 in row 1: Gamma needs values > 0"),
        (wk.Gamma, [1, -1, NAN], {}, "y has -1.0 in row 1: Gamma needs values > 0"),
        (wk.Gamma, pl.Series("mass", [1, -2]), {}, "column 'mass' has -2 in row 1: Gamma needs values > 0"),
        (wk.Exponential, [0, -1e-300], {}, "y has -1e-300 in row 1: Exponential needs values >= 0"),
        (wk.Beta, [0.5, 1], {}, "y has 1.0 in row 1: Beta needs values < 1"),
        (wk.Poisson, [1, 2.5], {}, "y has 2.5 in row 1: Poisson needs whole numbers"),
        (wk.Binomial(trials=3), [1, 4], {}, "y has 4 in row 1: it is above the support of Binomial"),
        (wk.Binomial(trials=[3, 2.5]), [1, 2], {}, "trials has 2.5 in row 1: trials must be a whole number"),
        (wk.Binomial(trials=[3]), [1, 2], {}, "trials has 1 rows, but y has 2"),
        (
            wk.Normal,
            [1, 2],
            {"weights": [1, -1]},
            "weights has -1 in row 1: a weight must be finite and >= 0",
        ),
        (wk.Normal, [1, 2], {"weights": [INF, 1]}, "weights has inf in row 0: a weight must be finite"),
        (wk.Normal, [1, 2], {"weights": [1, NAN]}, "weights has nan in row 1: it is missing"),
        (wk.Normal, [1, 2], {"weights": [1, 1, 1]}, "weights has 3 rows, but y has 2"),
    ],
)
def test_bad_data(model, y, options, message):
    with pytest.raises(wk.DataError, match=message):
        wk.fit(model, y, **options)


@pytest.mark.parametrize("bad", [NAN, INF, -1.0])
@pytest.mark.parametrize("row", [0, 300_017, 399_999])
def test_one_bad_row_among_many(row, bad):
    y = np.resize(Y, 400_000)
    y[row] = bad
    with pytest.raises(wk.DataError, match=f"y has {bad} in row {row}:"):
        wk.fit(wk.Weibull, y)


def test_data_error_is_a_value_error():
    assert issubclass(wk.DataError, ValueError)


@pytest.mark.parametrize(
    "form", [np.asarray, pd.Series, pl.Series, pa.array, np.ma.array, lambda y: y[:, None]]
)
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_floats_are_not_copied(dtype, form):
    y = np.resize(Y, 200_000).astype(dtype)
    given = form(y)
    wk.fit(wk.Gamma, given)
    tracemalloc.start()
    wk.fit(wk.Gamma, given)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < y.nbytes / 20


def test_sums_of_float32_are_in_double():
    y = np.random.default_rng(1).normal(1e4, 1, 200_000).astype("f4")
    assert tuple(wk.fit(wk.Normal, y).params.values()) == pytest.approx(
        stats.norm.fit(y.astype(float)), rel=1e-13
    )


@pytest.mark.parametrize("model", [wk.StudentT, wk.GEV, wk.Gamma])
def test_inputs_are_not_changed(model):
    y, weights = np.random.default_rng(2).gamma(5, size=10_000), np.arange(10_000) % 3.0
    y[::11] = NAN
    masked = np.ma.array(y, mask=y > 12)
    before = [part.tobytes() for part in (y, weights, masked.mask)]
    for given in (y, masked):
        wk.fit(model, given, weights=weights, nan_policy="omit")
    assert [part.tobytes() for part in (y, weights, masked.mask)] == before
