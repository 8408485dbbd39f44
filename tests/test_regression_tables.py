"""Columns of awkward types, names and indexes."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wilks as wk

_rng = np.random.default_rng(0)
FRAME = pd.DataFrame(_rng.uniform(1, 2, (60, 3)).round(1), columns=["x", "z", "y"]).assign(
    k=np.arange(60) % 3
)
SHUFFLED = FRAME.sample(frac=1, random_state=0)


def regress(design, data=FRAME, **options):
    return wk.fit(wk.Normal(wk.Linear(design, **options)), "y", data=data)


def assert_spans(fit, *columns):
    design = np.column_stack([np.ones(len(FRAME)), *columns])
    np.testing.assert_allclose(fit.dist.mean(), design @ np.linalg.lstsq(design, FRAME.y)[0], rtol=1e-7)


@pytest.mark.parametrize(("dtype", "origin", "step"), [("i1", 50, 1), ("f4", 1990, 1), ("i8", 10**9, 10**6)])
def test_expressions_are_computed_in_doubles(dtype, origin, step):
    t = np.arange(60)
    data = FRAME.assign(u=(origin + step * t).astype(dtype))
    assert_spans(regress("u + I(u**2) + I(u**3)", data), t, t**2, t**3)
    assert_spans(regress("np.log(u)", data), np.log(origin + step * t))


def test_integers_stay_whole_where_they_must():
    assert list(regress("C(k // 2) + I(k & 1)").params)[1:3] == ["mu:C(k // 2)[T.1]", "mu:I(k & 1)"]


def test_decimals_and_boxed_floats_are_numbers():
    decimals = [Decimal(str(x)) for x in FRAME.x]
    for data in (
        FRAME.assign(x=decimals),
        FRAME.astype({"x": object}),
        pl.DataFrame({"x": decimals, "y": FRAME.y}),
    ):
        assert_spans(regress("x", data), FRAME.x)


def test_any_label_keeps_its_column():
    data = FRAME.assign(g=FRAME.k.map({0: "A", 1: "__other__", 2: "{b}"}))
    assert_spans(regress("g", data), FRAME.k == 1, FRAME.k == 2)


def test_names_that_clash_are_refused():
    with pytest.raises(wk.DataError, match="two columns named 'Intercept'"):
        regress("Intercept + z", FRAME.assign(Intercept=FRAME.x))
    with pytest.raises(wk.DataError, match="print alike"):
        regress("g", FRAME.assign(g=FRAME.k.map({0: 0, 1: 1, 2: "1"})))
    with pytest.raises(wk.DataError, match="2 columns named 'x'"):
        regress("x", pd.concat([FRAME, FRAME.x], axis=1))


@pytest.mark.parametrize("names", [["x0", "x1"], [1, 2], ["mu", "b"]])
def test_tables_are_matched_by_name(names):
    design = FRAME[["x", "z"]].set_axis(names, axis=1)
    fit = regress(design)
    for new in (design[names[::-1]], dict(design)):
        np.testing.assert_allclose(fit.predict(new).mean(), fit.dist.mean())


def outside_the_table(other):
    return wk.fit(wk.Normal(wk.Linear("I(x * other)")), "y", data=FRAME)


@pytest.mark.parametrize(
    "use",
    [
        lambda z: wk.fit(wk.Normal(wk.Linear("x"), sigma=z), "y", data=FRAME),
        lambda z: wk.fit(wk.ZeroInflated(wk.Binomial(trials=(5 * z).round())), "k", data=FRAME),
        lambda z: regress({"x": FRAME.x, "z": z}),
        lambda z: regress("x + z").predict({"x": FRAME.x, "z": z}),
        lambda z: regress("x", offset=FRAME.z).predict(FRAME, offset=z),
        outside_the_table,
    ],
)
def test_indexes_must_agree(use):
    use(FRAME.z)
    with pytest.raises(wk.DataError, match="different indexes"):
        use(SHUFFLED.z)
