"""Fits as JSON data."""

import json

import numpy as np
import pytest
from family_table import TABLE
from numpy.testing import assert_allclose, assert_array_equal
from saved_cases import CASES, DATA, MATRIX, NEW, ROWS, X, Y, answers, case, regression, sample

import wilks as wk
from wilks.saving._laws import read_law, write_law
from wilks.saving._plain import Node, as_json


def through_json(fit):
    """As a database may hand it back: with its keys sorted, and 1.0 as 1."""
    text = json.dumps(fit.to_dict(), allow_nan=False, sort_keys=True)
    return json.loads(text, parse_float=lambda one: int(x) if (x := float(one)).is_integer() else x)


def words(fit):
    """The summary without its table and the note on its intervals."""
    title, _, notes = fit.summary().split("\n\n")
    return title, notes.partition("Errors from")[0], fit.cov_kind


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_fit_gives_the_same_answers(name):
    fit, arguments = case(name)
    loaded = wk.from_dict(through_json(fit))
    assert_allclose(answers(loaded, arguments), answers(fit, arguments), rtol=1e-12)
    assert loaded.to_frame().equals(fit.to_frame(method="wald"))
    assert words(loaded) == words(fit)
    assert list(loaded.params) == list(fit.params)
    assert_array_equal(answers(wk.from_dict(loaded.to_dict()), arguments), answers(loaded, arguments))


@pytest.mark.parametrize("name", CASES)
def test_the_samples_of_version_1_still_load(name):
    stored = json.loads(sample(name, "json").read_text())
    found = answers(wk.from_dict(stored["saved"]), case(name)[1])
    assert_allclose(found, np.array(stored["answers"], float), rtol=1e-9)


@pytest.mark.parametrize("name", ["matrix", "trials", "gaps", "curve", "formula", "multivariate", "maximize"])
def test_no_training_value_is_saved(name):
    values = list(leaves(case(name)[0].to_dict()))
    assert {type(value) for value in values} <= {str, int, float, bool, type(None)}
    assert not set(values) & {*X, *Y, *DATA["time (h)"]}


def test_the_size_does_not_grow_with_the_rows():
    def size(copies):
        trials, matrix = np.tile(DATA["n"], copies), np.tile(MATRIX, (copies, 1))
        model = wk.Binomial(wk.Linear(matrix, offset=list(matrix[:, 1])), trials=trials)
        return len(list(leaves(wk.fit(model, np.tile(DATA["hits"], copies)).to_dict() | {"history": []})))

    assert size(1) == size(20)


@pytest.mark.parametrize("name", TABLE)
def test_every_limit_is_saved_by_name(name):
    family = getattr(wk, name)
    laws = [family.formula_law] + ([] if "loc" in family.formula_law.domains else [wk.Shifted(family).law])
    for law in laws:
        laws += [limit.law for limit in law.limits()]
        saved = as_json(write_law(law, is_pickle=False))
        assert "own" not in leaves(saved)
        assert read_law(Node(saved, "law", is_pickle=False)) == law


@pytest.mark.parametrize(
    "formula",
    [
        "0 + g:x + C(g):C(dose)",
        "C(g, contr.sum) + C(n > 6) + standardize(x)",
        "cr(x, df=4, constraints='center') + poly(n, 2, raw=True)",
        "np.where(g == 'a', x, 0) + np.clip(x, 1.5, None) + Q('time (h)') + np.sin(2 * np.pi * x)",
        "C(g, levels=['c', 'b', 'a']) + C(n // 2) + 2.5:x + I(n ** 9 / 10 ** 7)",
    ],
)
def test_formulas_predict_as_before(formula):
    fit = regression(formula)
    assert_array_equal(wk.from_dict(through_json(fit)).predict(NEW).mean(), fit.predict(NEW).mean())


def test_dates_as_levels():
    data = DATA.assign(day=np.resize(np.array(["2020-01-01", "2020-02-01"], "M8[D]"), ROWS))
    fit = wk.fit(wk.Normal(wk.Linear("C(day)")), "y", data=data)
    assert_array_equal(wk.from_dict(through_json(fit)).predict(data).mean(), fit.dist.mean())


def doubled(x):
    return 2 * x


@pytest.mark.parametrize(
    "formula", ["doubled(x)", "I(x - x.mean())", "I(x * Y)", "np.cumsum(x)", "x.clip(2)"]
)
def test_other_terms_are_refused_on_saving(formula):
    fit = wk.fit(wk.Normal(wk.Linear(formula)), "y", data=DATA)
    with pytest.raises(ValueError, match=r"cannot be saved as a dict.*none of the transforms"):
        fit.to_dict()


@pytest.mark.parametrize(
    "term", ["open(PATH, 'w')", "np.save(PATH, x)", "x.to_csv(PATH)", "C(g, levels=[open(PATH, 'w')])"]
)
def test_other_terms_are_refused_on_loading_and_never_run(term, tmp_path):
    saved = regression("np.log(x) + g").to_dict() | {"checksum": None}
    formula = saved["model"]["slots"]["scale"]["formula"]
    text = term.replace("PATH", repr(str(tmp_path / "made")))
    formula["text"] = text  # only shown
    wk.from_dict(saved).predict(NEW)
    formula["factors"][1]["text"] = text
    with pytest.raises(ValueError, match="none of the transforms"):
        wk.from_dict(saved)
    assert not list(tmp_path.iterdir())


def test_a_transform_of_several_columns_stands_alone():
    with pytest.raises(ValueError, match=r"poly\(\) inside another expression"):
        regression("scale(poly(x, 2))").to_dict()


def test_loading_and_predicting_do_not_use_formulaics_eval(monkeypatch):
    saved = case("splines")[0].to_dict()
    monkeypatch.delattr("formulaic.materializers.base.stateful_eval")
    assert np.isfinite(wk.from_dict(saved).predict(NEW).mean()).all()


@pytest.mark.parametrize("name", ["plain", "matrix", "multinomial", "maximize"])
def test_what_needs_the_data_says_so(name):
    loaded = wk.from_dict(case(name)[0].to_dict())
    first = next(iter(loaded.params))
    calls = [loaded.confint, loaded.bootstrap, loaded.goodness_of_fit, loaded.plot, loaded.bias]
    calls += [lambda: loaded.cov("opg"), lambda: loaded.test({first: 0.5}, kind="lr")]
    if name == "matrix":
        calls += [lambda: loaded.dist, loaded.predict, loaded.residuals, lambda: loaded.profile(first)]
    for call in calls:
        with pytest.raises(ValueError, match="needs the data"):
            call()


def test_a_prediction_asks_for_what_was_an_array():
    with pytest.raises(wk.DataError, match="pass its new values as exposure="):
        wk.from_dict(case("matrix")[0].to_dict()).predict(MATRIX)


@pytest.mark.parametrize(
    "name",
    ["plain", "sandwich", "constrained", "formula", "curve", "mixture", "composed", "box cox", "own family"],
)
def test_derive_needs_no_data(name):
    fit, arguments = case(name)
    loaded = wk.from_dict(through_json(fit))
    ours, theirs = (
        one.derive(lambda dist: dist.ppf(0.9), at=None if arguments is None else NEW) for one in (loaded, fit)
    )
    assert_allclose(ours.confint(method="wald"), theirs.confint(method="wald"), rtol=1e-7)


@pytest.mark.parametrize(
    "make",
    [
        lambda: wk.fit(wk.VonMises, 3.1 + (Y - 3) / 3),
        lambda: wk.fit(wk.StudentT, X),
        lambda: wk.fit(wk.Mixture(3 * [wk.Normal]), np.r_[Y + 9, Y[:30], X - 9]),
    ],
)
def test_derive_where_the_estimates_are_not_the_parameters(make):
    fit = make()
    ours, theirs = (
        one.derive(lambda dist: dist.cdf(fit.dist.ppf(0.3))) for one in (wk.from_dict(fit.to_dict()), fit)
    )
    assert (ours.value, ours.se) == pytest.approx((0.3, theirs.se), rel=1e-6)


def test_a_search_without_a_maximum_is_not_saved():
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(wk.Normal, [1.0, 1.0])
    with pytest.raises(ValueError, match="only a maximum"):
        caught.value.fit.to_dict()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2.*upgrade wilks"),
        ({"format": "other"}, "no saved fit"),
        ({"loglik": "high"}, r"damaged: dict\['loglik'\] must be a number, not 'high'"),
        ({"correlation": [1.0]}, "must be a list of 3 numbers"),
        ({"values": {"shape": -1.0, "scale": 1.0}}, "must be from 0"),
        ({"model": {}}, "lacks 'law'"),
    ],
)
def test_a_damaged_or_newer_dict_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        wk.from_dict(case("plain")[0].to_dict() | change)


def test_a_mixture_that_names_an_unknown_slot_is_refused():
    saved = case("mixture")[0].to_dict()
    saved["model"]["law"]["components"][1]["free"] = ["other"]
    with pytest.raises(ValueError, match="the same slots"):
        wk.from_dict(saved)


def test_a_curve_with_a_nameless_argument_is_refused():
    saved = case("curve")[0].to_dict()
    saved["model"]["slots"]["mu"]["columns"] = [""]
    with pytest.raises(ValueError, match="must be names"):
        wk.from_dict(saved)


def test_size_and_nesting_have_limits():
    saved, shared, cycle = case("plain")[0].to_dict(), [0.0] * 5000, []
    cycle.append(cycle)
    for extra, message in ((cycle, "nested more than 64"), ([shared] * 5000, "more than 20,000,000 values")):
        with pytest.raises(ValueError, match=message):
            wk.from_dict(saved | {"history": extra})
