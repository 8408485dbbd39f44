"""Formulas, predictions and residuals."""

import pickle
import sys

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from test_regression import values

import wilks as wk


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "x": rng.normal(size=rows),
        "t": rng.uniform(1, 2, rows),
        "g": rng.choice(["b", "c", "a"], rows),
        "k": rng.integers(0, 4, rows),
        "odd name": rng.normal(size=rows),
    }
    return pd.DataFrame(columns).assign(y=lambda d: rng.normal(d.x + d.k), n=lambda d: rng.poisson(3 * d.t))


@pytest.mark.parametrize(
    "formula",
    [
        "1",
        "x * g + C(k)",
        "0 + g + x:g",
        "g:C(k)",
        "np.log(t) + I(x**2) + `odd name` + x:t",
        "scale(x) + bs(t, df=4) + poly(`odd name`, 2)",
        "C(g, contr.treatment('b')) + C(k, contr.sum)",
        "C(g, levels=['c', 'b', 'a']) + C(k, contr.poly) + C(x > 0)",
        "2:x + Q('odd name')",
    ],
)
def test_columns_and_predictions_are_those_of_formulaic(formula):
    data = table()
    design = formulaic.model_matrix(formula, data)
    expected = np.linalg.lstsq(design.to_numpy(float), data.y)[0]
    fit = wk.fit(wk.Normal(wk.Linear(formula)), "y", data=data)
    assert list(fit.params) == [*(f"mu:{name}" for name in design.columns), "sigma"]
    np.testing.assert_allclose(values(fit.params)[:-1], expected, atol=1e-9)
    fitted = design.to_numpy(float) @ expected
    np.testing.assert_allclose(fit.dist.mean(), fitted, atol=1e-9)
    few = (data.g == "c").to_numpy()
    np.testing.assert_allclose(fit.predict(data[few]).mean(), fitted[few], atol=1e-9)


def test_large_factors_and_their_interactions():
    data = table(5000).assign(h=np.arange(5000) % 210)
    design = formulaic.model_matrix("g + C(h) * x", data)
    fit = wk.fit(wk.Normal(wk.Linear("g + C(h) * x")), "y", data=data)
    assert list(fit.params)[:-1] == [f"mu:{name}" for name in design.columns]
    fitted = design.to_numpy(float) @ values(fit.params)[:-1]
    np.testing.assert_allclose(design.to_numpy(float).T @ (data.y - fitted), 0, atol=1e-7)
    np.testing.assert_allclose(fit.predict(data[:7]).mean(), fitted[:7])


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda data: data.to_dict("list"),
        lambda data: {name: column.to_numpy(str if name == "g" else None) for name, column in data.items()},
        lambda data: data.convert_dtypes(),
        lambda data: data.astype({"g": pd.CategoricalDtype(["a", "unused", "b", "c"])}),
        lambda data: pl.from_pandas(data).cast({"g": pl.Categorical}),
    ],
)
def test_kinds_of_tables(convert):
    data, model = table(), wk.Normal(wk.Linear("x + g + C(k)"))
    fit, expected = wk.fit(model, "y", data=convert(data)), wk.fit(model, "y", data=data)
    assert fit.params == pytest.approx(expected.params)
    np.testing.assert_allclose(expected.predict(convert(data)).mean(), expected.dist.mean())


def test_ordered_levels_keep_their_order():
    data = pl.from_pandas(table()).cast({"g": pl.Enum(["c", "a", "b"])})
    fit = wk.fit(wk.Normal(wk.Linear("g")), "y", data=data)
    assert list(fit.params) == ["mu:Intercept", "mu:g[T.a]", "mu:g[T.b]", "sigma"]


def test_expressions_see_the_callers_names_but_bare_names_are_columns():
    data, cut, stray = table(), 0.5, np.ones(400)  # noqa: F841
    fit = wk.fit(wk.Normal(wk.Linear("I(x > cut)")), "y", data=data)
    assert fit.params["mu:Intercept"] == pytest.approx(data.y[data.x <= 0.5].mean())
    with pytest.raises(wk.DataError, match="no column 'stray'"):
        wk.fit(wk.Normal(wk.Linear("stray")), "y", data=data)


@pytest.mark.parametrize("column", ["x", "t", "g", "y"])
def test_missing_values_raise_or_drop_their_whole_row(column):
    data = table()
    data.loc[5, "k"] = 9  # a level that goes with its row
    data.loc[[5, 17], column] = None
    model = wk.Normal(wk.Linear("scale(x) + g + C(k)"), wk.Linear("I(t > 1.5)"))
    with pytest.raises(wk.DataError, match=f"'{column}' has nan in row 5"):
        wk.fit(model, "y", data=data)
    fit, expected = wk.fit(model, "y", data=data, nan_policy="omit"), wk.fit(model, "y", data=data.dropna())
    assert fit.params == pytest.approx(expected.params)
    assert fit.nobs == 398 and "2 rows with missing" in fit.summary()
    np.testing.assert_allclose(fit.residuals(), expected.residuals())


def test_a_value_that_a_transform_cannot_take_is_never_dropped():
    with pytest.raises(wk.DataError, match=r"'np.log\(x\)' of the design of mu has nan in row 1"):
        wk.fit(wk.Normal(wk.Linear("np.log(x)")), "y", data=table(), nan_policy="omit")


def test_indexes_must_agree():
    data = table()
    shuffled = data.sample(frac=1, random_state=0)
    for model, y, options in [
        (wk.Normal(wk.Linear("x")), shuffled.y, {"data": data}),
        (wk.Normal(wk.Linear(data[["x", "t"]])), shuffled.y, {}),
        (wk.Normal(wk.Linear("x", offset=shuffled.t)), "y", {"data": data}),
        (wk.Normal(wk.Linear("x")), "y", {"data": {"x": data.x, "y": shuffled.y}}),
        (wk.Normal, data.y, {"weights": shuffled.t}),
    ]:
        with pytest.raises(wk.DataError, match="different indexes"):
            wk.fit(model, y, **options)
    assert wk.fit(wk.Normal(wk.Linear("x")), shuffled.y, data=shuffled).status == "converged"


def test_bad_formulas(monkeypatch):
    with pytest.raises(ValueError, match="right-hand side"):
        wk.Linear("y ~ x")
    with pytest.raises(ValueError, match="not a formula"):
        wk.Linear("x + (")
    with pytest.raises(wk.DataError, match="data="):
        wk.fit(wk.Normal(wk.Linear("x")), [1, 2, 4])
    monkeypatch.setitem(sys.modules, "formulaic", None)
    monkeypatch.delitem(sys.modules, "wilks.regression._formula")
    with pytest.raises(ImportError, match=r"formulaic.*\[formula\]"):
        wk.Linear("x")


def test_predictions_reread_exposures_and_refuse_what_they_cannot_know():
    data = table()
    model = wk.Poisson(pickle.loads(pickle.dumps(wk.Linear("g", exposure="t"))))
    fit = wk.fit(model, "n", data=data)
    rates = data.groupby("g").n.sum() / data.groupby("g").t.sum()
    predicted = fit.predict({"g": ["c", "a"], "t": [10, 20]})
    np.testing.assert_allclose(predicted.cdf(30), stats.poisson.cdf(30, [10 * rates.c, 20 * rates.a]))
    with pytest.raises(wk.DataError, match="'g' has the level 'd' in row 1"):
        fit.predict({"g": ["c", "d"], "t": [1, 1]})
    with pytest.raises(wk.DataError, match="'g' has nan in row 0"):
        fit.predict({"g": [None, "a"], "t": [1, 1]})
    with pytest.raises(wk.DataError, match="no column 't'"):
        fit.predict({"g": ["c"]})

    fit = wk.fit(wk.Poisson(wk.Linear("g", exposure=data.t)), "n", data=data)
    with pytest.raises(wk.DataError, match="pass its new values as exposure="):
        fit.predict(data)
    np.testing.assert_allclose(fit.predict({"g": ["b"]}, exposure=2).mean(), [2 * rates.b])


def test_new_columns_are_read_as_the_kind_that_they_were():
    data = table()
    fit = wk.fit(wk.Normal(wk.Linear("x + k")), "y", data=data.astype({"k": "category"}))
    np.testing.assert_allclose(fit.predict(data).mean(), fit.dist.mean())
    np.testing.assert_allclose(fit.predict({"x": [0], "k": 0}).mean(), [fit.params["mu:Intercept"]])
    assert fit.predict({"x": [], "k": []}).mean().shape == (0,)
    with pytest.raises(wk.DataError, match="'x' has 'low' in row 0"):
        fit.predict({"x": ["low"], "k": [0]})


def test_predictions_from_matrices_and_curves():
    data = table()
    first, second = data[["x", "t"]].to_numpy(), data[["t"]].to_numpy()
    fit = wk.fit(wk.Normal(wk.Linear(first), wk.Linear(second)), data.y)
    a, b, c = values(fit.params)
    predicted = fit.predict({"mu": [[1, 2]], "sigma": [[3]]})
    np.testing.assert_allclose([predicted.mean(), predicted.std()], [[a + 2 * b], [np.exp(3 * c)]])
    with pytest.raises(wk.DataError, match="had 1 columns, but has 2"):
        fit.predict(first)

    fit = wk.fit(wk.Normal(wk.Linear(data[["x", "t"]])), data.y)
    np.testing.assert_allclose(fit.predict(data[["t", "g", "x"]]).mean(), fit.predict(first).mean())

    fit = wk.fit(wk.Normal(lambda x, *, a, b: a + b * x, "t"), "y", data=data)
    predicted = fit.predict({"x": [0, 1], "t": [2, 3]})
    np.testing.assert_allclose(predicted.mean(), np.cumsum(values(fit.params)))
    np.testing.assert_allclose(predicted.std(), [2, 3])


def test_residuals_of_a_normal_are_its_standardised_errors_however_far():
    data = table()
    data.loc[0, "y"] = 100
    fit = wk.fit(wk.Normal(wk.Linear("x"), 1), "y", data=data)
    np.testing.assert_allclose(fit.residuals(), data.y - fit.dist.mean(), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("kind", ["discrete", "censored", "truncated", "atom"])
def test_randomised_residuals_are_standard_normal(kind):
    rng = np.random.default_rng(1)
    x = rng.normal(size=5000)
    time, model, options = rng.weibull(2, 5000) * np.exp(x / 2), wk.Weibull(scale=wk.Linear("x")), {}
    if kind == "discrete":
        y, model = rng.poisson(np.exp(x / 2)), wk.Poisson(wk.Linear("x"))
    elif kind == "censored":
        y = wk.Censored.right(np.minimum(time, 1), time < 1)
    elif kind == "truncated":
        y, x, options = time[time > 0.7], x[time > 0.7], {"truncation": (0.7, None)}
    else:
        y, model = time * (rng.random(5000) < 0.6), wk.ZeroInflated(model)
    fit = wk.fit(model, y, data={"x": x}, **options)
    assert stats.kstest(fit.residuals(rng=0), "norm").pvalue > 0.05
    np.testing.assert_array_equal(fit.residuals(rng=0), fit.residuals(rng=0))


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "I(x / np.std(x))",
        "I(x > x.median())",
        "x.rank()",
        "np.cumsum(x)",
        "np.minimum(x, x.quantile(0.99))",
        "C(pd.qcut(x, 3))",
        "I(x - x.groupby(g).transform('mean'))",
        "C(np.floor(70 * t)):I(x - x.min())",
    ],
)
def test_terms_that_depend_on_other_rows_predict_nothing(term):
    data = table(20_000 if "floor" in term else 400)
    model = wk.Normal(wk.Linear(f"t + {term}"))
    fit = wk.fit(model, "y", data=data)
    assert len(fit.dist.mean()) == len(data)
    with pytest.raises(wk.DataError, match=r"more than its own row.*center\(x\) or scale\(x\)"):
        fit.predict(data[:50])


def test_omitted_rows_do_not_leak_into_a_mean():
    data = table().assign(y=lambda d: d.y.mask(d.x > 1))
    with pytest.raises(wk.DataError, match=r"I\(x - x.mean\(\)\) in the formula depends"):
        wk.fit(wk.Normal(wk.Linear("I(x - x.mean())")), "y", data=data, nan_policy="omit")
    fit = wk.fit(wk.Normal(wk.Linear("center(x)")), "y", data=data, nan_policy="omit")
    assert fit.params["mu:Intercept"] == pytest.approx(data.y.mean())


def test_a_dot_and_a_column_that_hides_a_function_are_explained():
    with pytest.raises(ValueError, match="name the columns"):
        wk.Linear(".")
    data = table().rename(columns={"x": "C", "t": "I"})
    for formula in ("C + C(k)", "I(I**2)"):
        with pytest.raises(wk.DataError, match="hides the function"):
            wk.fit(wk.Normal(wk.Linear(formula)), "y", data=data)
    for formula in ("C + I", "C(k) + I"):
        assert wk.fit(wk.Normal(wk.Linear(formula)), "y", data=data).status == "converged"
