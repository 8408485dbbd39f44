"""Fits of Dask collections against the same fits in memory, on Dask's local schedulers."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask_cases import FRAME, LAZY, ROWS, assert_same, both, lazy, message_of, on_this_thread, refuse  # noqa: F401
from scipy import sparse

import wilks as wk


@wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
def Kumaraswamy(y, a, b):
    return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))


@pytest.mark.parametrize(
    ("model", "column", "most_rounds"),
    [
        (wk.Normal, "t", 4),
        (wk.Gamma, "life", 4),
        (wk.Weibull, "life", 7),
        (wk.StudentT, "t", 8),
        (wk.GEV, "t", 10),
        (wk.Laplace, "t", 8),
        (wk.Uniform, "t", 5),
        (wk.NegativeBinomial, "count", 20),
        (wk.ZeroInflated(wk.Poisson), "count", 20),
        (wk.Mixture([wk.Normal, wk.Normal]), "life", 16),
        (Kumaraswamy, "share", 8),
    ],
)
def test_families(model, column, most_rounds):
    fit = wk.fit(model, lazy(FRAME[column]))
    assert_same(fit, wk.fit(model, FRAME[column]))
    assert fit.rounds <= most_rounds


@pytest.mark.parametrize(
    ("y", "options"),
    [
        ("life", {"weights": "w"}),
        ("holes", {"nan_policy": "omit"}),
        ("holes", {"nan_policy": "omit", "weights": "w"}),
        (wk.Censored.right("life", observed="died"), {}),
        (wk.Censored.below("life", 0.2), {}),
        (
            wk.Censored(0, "life"),
            {
                "truncation": (None, 50),
                "constraints": [wk.Equal(lambda shape: shape - 2), wk.Equal(lambda scale: scale - 1)],
            },
        ),
        ("life", {"truncation": (1e-9, 50)}),
        ("life", {"constraints": [wk.AtLeast(lambda shape, scale: shape - 2 * scale)]}),
        ("life", {"method": "scoring"}),
    ],
)
def test_options(y, options):
    both(wk.Weibull, y, **options)


def test_a_kind_of_interval_in_one_partition_alone():
    lower = FRAME["life"].to_numpy()
    upper = np.where(np.arange(ROWS) == ROWS - 1, lower + 1, lower)
    fit = wk.fit(wk.Gamma, wk.Censored(lazy(lower), lazy(upper)))
    assert_same(fit, wk.fit(wk.Gamma, wk.Censored(lower, upper)))


@pytest.mark.parametrize("chunks", [5_000, 150_000])
@pytest.mark.parametrize("order", [np.sort, np.round, np.asarray])
def test_the_median_is_exact(order, chunks):
    y = order(np.random.default_rng(1).laplace(size=300_000))
    fit = wk.fit(wk.Laplace, da.from_array(y, chunks))
    assert fit.params["loc"] == np.median(y)
    assert fit.rounds <= 10


def test_a_search_over_kinks():
    y = np.random.default_rng(2).laplace(size=400)
    fit, expected = (wk.fit(wk.Laplace, wk.Censored.below(one, -1)) for one in (da.from_array(y, 200), y))
    assert fit.loglik == pytest.approx(expected.loglik, rel=1e-12)


def test_forms_of_the_data():
    life, w = FRAME["life"], FRAME["w"]
    expected = wk.fit(wk.Gamma, life, weights=w)
    for y, weights, data in [
        (LAZY["life"], LAZY["w"], None),
        (lazy(life), da.from_array(w.to_numpy(), 4_000), None),
        (lazy(life)[:, None], w.to_numpy(), None),
        (life, LAZY["w"], None),
        ("life", "w", {"life": lazy(life), "w": list(w)}),
        ("life", "w", xr.Dataset({"life": ("row", life), "w": ("row", w)}).chunk(row=9_000)),
    ]:
        assert_same(wk.fit(wk.Gamma, y, weights=weights, data=data), expected)
    assert wk.fit(wk.Gamma, xr.DataArray(life.to_numpy())).rounds == 0


def test_unknown_sizes_and_empty_partitions():
    assert_same(
        wk.fit(wk.Weibull, lazy(FRAME["life"])[lazy(FRAME["u"] > 6)]),
        wk.fit(wk.Weibull, FRAME["life"][FRAME["u"] > 6]),
    )
    both(wk.Poisson(wk.Linear("x + g")), "count", FRAME[FRAME["u"] > 6], LAZY[LAZY["u"] > 6])
    assert "is empty" in message_of(wk.Normal, LAZY["t"][LAZY["u"] > 10])


def test_slots_with_columns():
    trials = FRAME["count"] + FRAME["w"] + 1
    fit = wk.fit(wk.Binomial(trials=lazy(trials)), lazy(FRAME["count"]))
    assert_same(fit, wk.fit(wk.Binomial(trials=trials), FRAME["count"]))
    assert fit.predict(trials=[10]).mean() == pytest.approx(10 * fit.params["p"])
    both(wk.Normal(lambda x, *, a=1, b=0: a * np.exp(b * x)), "life")


@pytest.mark.parametrize(
    "formula",
    [
        "x * g",
        "C(g, contr.treatment('z')) + np.log(u)",
        "C(many) + x",
        "0 + C(many) + u",
        "x:C(many) + C(w)",
        "center(u) + scale(x) + standardize(center(t) ** 2)",
        "poly(u, 3) + poly(x, 2, raw=True)",
        "bs(u, df=6)",
        "0 + cr(u, knots=[3, 6])",
        "C(center(u) > 0)",
    ],
)
def test_formulas(formula):
    model = wk.Poisson(wk.Linear(formula))
    fit, expected = wk.fit(model, "count", data=LAZY), wk.fit(model, "count", data=FRAME)
    assert_same(fit, expected)
    np.testing.assert_allclose(
        fit.predict(FRAME[::999]).mean(), expected.predict(FRAME[::999]).mean(), rtol=1e-10
    )


def test_missing_covariates_and_categories():
    both(wk.Poisson(wk.Linear("scale(holes) + g", exposure="u")), "count", nan_policy="omit", weights="w")
    unknown = LAZY.assign(g=LAZY["g"].where(LAZY["w"] > 0).astype("category"))
    both(wk.Poisson(wk.Linear("g")), "count", unknown.compute(), unknown, nan_policy="omit")


def test_two_predictors_and_a_prior():
    model = wk.Weibull(wk.Linear("u", prior=wk.Normal(0, 0.1)), wk.Linear("x + g"))
    assert both(model, wk.Censored.right("life", observed="died")).rounds <= 16


def test_matrices():
    matrix = np.column_stack([np.ones(ROWS), FRAME["x"], 2000 + FRAME["u"], FRAME["holes"]])
    y, columns = FRAME["count"], ["x", "u"]
    for design, plain in [
        (lazy(matrix), matrix),
        (matrix, matrix),
        (sparse.csr_array(matrix), matrix),
        (LAZY[columns], FRAME[columns]),
        ({name: LAZY[name] for name in columns}, FRAME[columns]),
    ]:
        fit = wk.fit(wk.Poisson(wk.Linear(design)), lazy(y), nan_policy="omit")
        assert_same(fit, wk.fit(wk.Poisson(wk.Linear(plain)), y, nan_policy="omit"))


def spoilt(column, value, dtype=float):
    frame = FRAME.astype({column: dtype})
    frame.loc[[20_123, 29_000], column] = value
    with dask.config.set({"dataframe.convert-string": False}):
        return frame, dd.from_pandas(frame, npartitions=4)


@pytest.mark.parametrize(
    ("model", "y", "options", "change"),
    [
        (wk.Gamma, "life", {}, ("life", -1.5)),
        (wk.Gamma, "life", {}, ("life", np.nan)),
        (wk.Gamma, "life", {}, ("life", "long", object)),
        (wk.Gamma, "life", {"weights": "w"}, ("w", -2, int)),
        (wk.Gamma, wk.Censored("life", "u"), {}, ("u", np.nan)),
        (wk.Poisson(wk.Linear("x")), "count", {}, ("x", np.nan)),
        (wk.Poisson(wk.Linear("np.log(u)")), "count", {}, ("u", 0)),
        (wk.Poisson(wk.Linear("C(g, levels=list('akmz'))")), "count", {}, ("g", "new", object)),
    ],
)
def test_errors_name_the_row_among_all(model, y, options, change):
    frame, collection = spoilt(*change)
    message = message_of(model, y, data=collection, **options)
    assert "row 20123" in message and message == message_of(model, y, data=frame, **options)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (wk.Poisson(wk.Linear("x + I(2 * x)")), "count"),
        (wk.Poisson(wk.Linear("C(many) + I(many == 3)")), "count"),
        (wk.Bernoulli(wk.Linear("C(died)")), "died"),
    ],
)
def test_verdicts(model, y):
    messages = (message_of(model, y, data=data, kind=wk.EstimationError) for data in (LAZY, FRAME))
    assert len(set(messages)) == 1


def test_refusals():
    def regression(formula):
        return message_of(wk.Poisson(wk.Linear(formula)), "count", data=LAZY)

    assert "depends on more than its own row" in regression("I(x - x.mean())")
    assert "give it knots=" in regression("cr(u, df=4)")
    assert "no column 'nothing'" in regression("nothing")
    assert "has 5 rows" in message_of(wk.Normal, lazy(FRAME["t"]), weights=np.ones(5))
    assert "shape (30000, 2)" in message_of(wk.Normal, lazy(FRAME[["t", "x"]]))
    assert "different indexes" in message_of(wk.Normal, LAZY["t"], weights=FRAME["w"][::-1])
    assert "no rows left" in message_of(wk.Normal, lazy(np.full(ROWS, np.nan)), nan_policy="omit")
    shrinking = iter(range(100, 0, -1))
    unsteady = dd.from_map(lambda _: pd.Series(np.arange(next(shrinking))), [0], meta=(None, int))
    assert "the same each time" in message_of(wk.Normal, unsteady)


def test_nothing_collects_or_computes_unasked():
    fit = wk.fit(wk.Poisson(wk.Linear(LAZY[["x", "u"]], exposure=LAZY["u"])), LAZY["count"])
    plain = wk.fit(wk.Weibull, LAZY["holes"], weights=LAZY["w"], nan_policy="omit")
    with dask.config.set(scheduler=refuse):
        assert "Dask values" in str(fit) and "omitted" in str(plain)
        assert plain.dist.mean() > 0
        for call in (lambda: fit.dist, fit.residuals, plain.residuals):
            with pytest.raises(ValueError, match="Dask's workers"):
                call()
        for call in (lambda: wk.compare(LAZY["t"]), lambda: plain.dist.pdf(lazy(FRAME["t"]))):
            with pytest.raises(wk.DataError, match="would have to collect"):
                call()


def test_a_likelihood():
    ours, plain = (
        wk.likelihood(wk.Weibull(scale=wk.Linear("x")), "life", data=data) for data in (LAZY, FRAME)
    )
    for method in ("value", "gradient", "hessian"):
        np.testing.assert_allclose(
            *(getattr(one, method)([1.5, 0.1, 0.2]) for one in (ours, plain)), rtol=1e-11
        )
    with pytest.raises(ValueError, match="Dask's workers"):
        ours.scores([1.5, 0.1, 0.2])


def test_the_bits_do_not_depend_on_the_scheduler():
    y = da.from_array(FRAME["t"].to_numpy(), 700)
    fit = wk.fit(wk.StudentT, y)
    with dask.config.set(scheduler="threads"):
        assert wk.fit(wk.StudentT, y).params == fit.params


def test_what_has_no_rows():
    for number in (lazy(FRAME["t"]).mean(), LAZY["t"].mean(), dask.delayed(5.0)):
        assert "call .compute() on anything else" in message_of(wk.Normal(number), LAZY["t"])


def test_inference_runs_on_the_workers():
    model = wk.Weibull(scale=wk.Linear("x"))
    ours, plain = (wk.fit(model, "life", weights="w", data=data) for data in (LAZY, FRAME))
    for infer in (
        lambda fit: fit.confint("shape"),
        lambda fit: fit.derive(lambda dist: dist.median(), at={"x": 1.0}).confint(),
        lambda fit: [fit.test({"scale:x": 0.3}, kind=kind).statistic for kind in ("lr", "score")],
        lambda fit: fit.cov("sandwich"),
        lambda fit: fit.cov("expected"),
    ):
        np.testing.assert_allclose(infer(ours), infer(plain), rtol=1e-6, atol=1e-18)  # one entry is zero
    with pytest.raises(ValueError, match="Dask's workers"):
        ours.cov(cluster="many")


def test_two_fits_are_compared_by_sums():
    def fits(data):
        return [wk.fit(wk.Poisson(wk.Linear(formula)), "count", data=data) for formula in ("x", "x + g")]

    (small, large), plain = fits(LAZY), fits(FRAME)
    expected = pytest.approx(wk.lr_test(*plain).statistic, abs=1e-8)
    assert wk.lr_test(small, large).statistic == expected
    assert wk.lr_test(plain[0], large).statistic == expected
    with pytest.raises(ValueError, match="their values differ"):
        wk.lr_test(wk.fit(wk.Poisson, LAZY["w"]), large)


def test_a_pickle_holds_no_rows_and_predicts_on_partitions():
    fit = wk.fit(wk.Poisson(wk.Linear("scale(x) + g", offset=0.0)), "count", data=LAZY)
    given = wk.fit(wk.Poisson(wk.Linear(LAZY[["x", "u"]], exposure=LAZY["u"])), LAZY["count"])
    with dask.config.set(scheduler=refuse):
        for one in (fit, given):
            assert len(stored := pickle.dumps(one)) < 20_000
            assert pickle.loads(stored).params == one.params
    means = LAZY.map_partitions(
        lambda rows: pd.Series(fit.predict(rows).mean(), rows.index), meta=(None, float)
    )
    assert means.sum().compute() == pytest.approx(FRAME["count"].sum())
