"""Saved regressions predict as they did, and keep none of their rows."""

import array
import datetime
import enum
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_cases import DATA, ROWS, X, Y, regression

import wilks as wk
from wilks.saving import _expressions


class Arm(str, enum.Enum):  # noqa: UP042  (this kind prints its name, and not its value)
    A, B = "a", "b"


class Grade(enum.IntEnum):
    LOW, HIGH = 1, 2


def alternating(values, dtype=None):
    return pd.Series([values[k % 2] for k in range(ROWS)], dtype=dtype)


TABLE = DATA.assign(
    small=(DATA["n"] * 15).astype(np.int8),
    large=DATA["n"] + 2**60,
    when=alternating(pd.to_datetime(["2020-01-01", "2020-07-01"]), "M8[ns]"),
    zoned=alternating(pd.to_datetime(["2020-01-01", "2020-07-01"]).tz_localize("Europe/Berlin")),
    month=alternating(pd.period_range("2020-01", periods=2, freq="M")),
    week=alternating(pd.period_range("2020-01-06", periods=2, freq="W")),
    wait=alternating(pd.to_timedelta([1.5, 2], "D")),
    clock=alternating([datetime.time(1), datetime.time(2, 30)]),
    arm=pd.Categorical.from_codes(np.arange(ROWS) % 2, pd.Index(list(Arm), dtype=object)),
    grade=alternating(list(Grade), object),
    mixed=alternating([1, "nan"]),
)
MARCH, STAMP, IS_RAW = np.datetime64("2020-03-01", "ns"), pd.Timestamp("2020-03-01"), True


def fitted(formula):
    return wk.fit(wk.Normal(wk.Linear(formula)), "y", data=TABLE)


@pytest.mark.parametrize(
    "formula",
    [
        *("C(zoned)", "month", "week", "C(wait)", "clock", "grade", "mixed"),
        *("I(when > MARCH)", "I(when > STAMP)", "I(large > 2**60 + 6)", "I(n & (1 + 2))"),
        *("I(Q('small') ** 2)", "center(Q('time (h)'))", "poly(x, 2, raw=IS_RAW)"),
    ],
)
def test_a_loaded_formula_gives_the_fitted_values(formula):
    fit = fitted(formula)
    for loaded in (wk.from_dict(json.loads(json.dumps(fit.to_dict()))), pickle.loads(pickle.dumps(fit))):
        assert_allclose(loaded.predict(TABLE[3:9]).mean(), fit.dist.mean()[3:9], rtol=1e-14)


def test_a_quoted_column_of_small_integers_does_not_wrap_around():
    slope = np.polyfit(TABLE["small"].astype(float) ** 2, Y, 1)[0]
    assert list(fitted("I(Q('small') ** 2)").params.values())[1] == pytest.approx(slope)


def test_a_level_that_would_print_otherwise_is_refused_on_saving():
    with pytest.raises(ValueError, match=r"cannot be saved.*turn it into text"):
        fitted("arm").to_dict()


def test_a_term_that_would_give_other_values_is_refused_on_saving(monkeypatch):
    monkeypatch.setitem(_expressions._ELEMENTWISE, "np.log", (np.log2, 1))
    with pytest.raises(ValueError, match=r"np.log\(x\) in the formula would not give the same values"):
        fitted("np.log(x)").to_dict()


def test_a_pickled_transform_never_learns_from_new_rows():
    load, (state,) = regression("center(x)").__reduce__()
    learnt = state["model"]["slots"]["scale"]["learnt"]
    learnt["transforms"] = {"center( x )": learnt["transforms"]["center(x)"]}
    with pytest.raises(wk.DataError, match="cannot find what center"):
        load(state).predict(DATA[:3])


def test_columns_with_odd_names_are_refused_in_words():
    with pytest.raises(ValueError, match="text or whole numbers as the names"):
        wk.fit(wk.Normal(wk.Linear(pd.DataFrame({1.5: X}))), Y).to_dict()


def arrow(values):
    return pytest.importorskip("pyarrow").array(values)


@pytest.mark.parametrize(
    "linear",
    [
        lambda: wk.Linear({"x": X}),
        lambda: wk.Linear({"x": list(X)}),
        lambda: wk.Linear(arrow(X)),
        lambda: wk.Linear("1", offset=arrow(X)),
        lambda: wk.Linear("1", link="log", exposure=array.array("d", X)),
    ],
)
def test_no_container_shows_its_rows_in_a_dict(linear):
    fit = wk.fit(wk.Normal(linear()), Y)
    text = json.dumps(fit.to_dict())
    assert not any(str(value)[:8] in text for value in X)
    assert_array_equal(wk.from_dict(json.loads(text)).cov(), fit.cov())
