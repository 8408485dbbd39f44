"""Models, fits, errors and families survive pickling and copying."""

import copy
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from family_table import TABLE
from numpy.testing import assert_allclose, assert_array_equal
from saved_cases import CASES, DATA, MATRIX, NEW, X, Y, answers, case, kumaraswamy, sample
from scipy import stats

import wilks as wk


@wk.family(start=wk.real, rate=wk.positive, support=lambda start: (start, np.inf))
def Waiting(y, start, rate):
    return np.log(rate) - rate * (y - start)


def restored(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("name", TABLE)
def test_every_family_comes_back_as_itself(name):
    dist = getattr(wk, name)(*TABLE[name].points[0])
    for twin in (restored(dist), copy.deepcopy(dist)):
        assert (type(twin), twin.law, twin.params) == (type(dist), dist.law, dist.params)


def test_compositions_of_a_users_family():
    dist = wk.ZeroInflated(wk.Mixture([Waiting(1, 2), wk.Shifted(wk.Gamma(2, 1), 1)], [0.25, 0.75]), 0.5)
    expected = 0.5 + 0.125 * stats.expon.cdf(2, 1, 0.5) + 0.375 * stats.gamma.cdf(2, 2, 1)
    assert restored(dist).cdf(2) == pytest.approx(expected)


def test_a_model_with_free_slots_fits_as_before():
    model = wk.Shifted(wk.Weibull(shape=wk.Param(prior=wk.Gamma(2, 1))))
    y = 3 + np.random.default_rng(0).weibull(2, 200)
    assert wk.fit(restored(model), y).params == wk.fit(model, y).params


def test_a_distribution_at_a_limit():
    y = np.linspace(0, 1, 50)
    dist = restored(wk.fit(wk.StudentT, y).dist)
    assert dist.cdf(0.7) == pytest.approx(stats.norm.cdf(0.7, y.mean(), y.std()))


def test_a_local_family_goes_whole_through_cloudpickle():
    cloudpickle = pytest.importorskip("cloudpickle")

    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Local(y, rate):
        return np.log(rate) - rate * y

    assert pickle.loads(cloudpickle.dumps(Local(2))).cdf(1) == pytest.approx(stats.expon.cdf(2))


@pytest.mark.parametrize("name", CASES)
def test_a_fit_keeps_its_answers_and_its_inference(name):
    fit, arguments = case(name)
    twin = restored(restored(fit))
    assert_allclose(answers(twin, arguments), answers(fit, arguments), rtol=1e-13)
    assert twin.summary() == fit.summary()
    assert_allclose(twin.cov("opg"), fit.cov("opg"), rtol=1e-9)
    assert_allclose(answers(wk.from_dict(twin.to_dict()), arguments), answers(fit, arguments), rtol=1e-12)


@pytest.mark.parametrize("name", CASES)
def test_the_samples_of_version_1_still_open(name):
    fit, arguments = case(name)
    pytest.importorskip("numpy._core.numeric", reason="the stored arrays are those of NumPy 2")
    stored = pickle.loads(sample(name, "pickle").read_bytes())
    assert_allclose(answers(stored, arguments), answers(fit, arguments), rtol=1e-5, atol=1e-7)
    assert_allclose(stored.cov("opg"), fit.cov("opg"), rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_names_nothing_private(name):
    class Watchful(pickle.Unpickler):
        def find_class(self, module, attribute):
            assert not module.startswith(("wilks", "formulaic")) or module == "wilks.saving.pickles"
            return super().find_class(module, attribute)

    Watchful(io.BytesIO(pickle.dumps(case(name)[0]))).load()


def test_a_fit_from_a_dict_pickles():
    fit, arguments = case("splines")
    assert_array_equal(answers(restored(wk.from_dict(fit.to_dict())), arguments), answers(fit, arguments))


def test_a_family_is_itself_where_it_exists():
    local = kumaraswamy()
    assert (restored(Waiting), restored(wk.Gamma), restored(wk.Family)) == (Waiting, wk.Gamma, wk.Family)
    assert restored(local)(2, 3).cdf(0.5) == pytest.approx(1 - 0.75**3)


def test_what_a_script_defines_opens_in_a_fresh_process():
    write = """
import pickle, sys, numpy as np, wilks as wk
@wk.family(rate=wk.positive, support=(0, np.inf))
def Own(y, rate):
    return np.log(rate) - rate * y
@Own.define
def closed_form(y):
    return {"rate": 1 / y.mean()}
y = np.array([1.0, 2.0, 6.0])
function = wk.maximize(lambda rate: np.log(rate) - rate * y, {"rate": 1.0})
sys.stdout.buffer.write(pickle.dumps((Own, wk.Shifted(Own, 1), wk.fit(Own, y), function)))
"""
    saved = subprocess.run([sys.executable, "-c", write], capture_output=True, check=True).stdout
    family, model, fit, function = pickle.loads(saved)
    assert wk.fit(family, [2.0, 6.0]).params == {"rate": 0.25}
    assert wk.fit(model, [2.0, 6.0]).params["rate"] == pytest.approx(1 / 3)
    assert fit.bias()["rate"] == pytest.approx(1 / 9)
    assert function.cov("opg")[0, 0] == pytest.approx(1 / 14)


def test_a_function_that_cannot_come_along_leaves_the_rest(monkeypatch):
    monkeypatch.setitem(sys.modules, "cloudpickle", None)
    fit = wk.maximize(lambda rate: np.log(rate) - rate * Y, {"rate": 1.0})
    assert restored(fit).se == fit.se
    with pytest.raises(ValueError, match="define it in a module"):
        restored(fit).cov("opg")


def test_constraints_are_those_of_the_fit_whatever_they_captured_since():
    fits = []
    for ratio in (2, 3):
        fits.append(wk.fit(wk.Normal, Y, constraints=[wk.Equal(lambda mu, sigma: mu - ratio * sigma)]))  # noqa: B023
    covariance = restored(fits[0]).cov("sandwich")
    assert covariance[0, 0] == pytest.approx(4 * covariance[1, 1])


def doubled(x):
    return 2 * x


def test_a_formula_may_call_a_users_function_and_a_module():
    model = wk.Normal(wk.Linear("doubled(x) + stats.norm.cdf(n - 6)"))
    fit = wk.fit(restored(model), "y", data=DATA)
    assert_array_equal(restored(fit).predict(NEW).mean(), fit.predict(NEW).mean())


def test_columns_that_the_fit_did_not_read_stay_behind():
    fit = wk.fit(wk.Normal(wk.Linear("x")), "y", data=DATA.assign(patient="a private name"))
    assert b"private" not in pickle.dumps(fit)


@pytest.mark.parametrize("model", [wk.Gamma, wk.MultivariateNormal])
def test_data_that_changed_before_the_pickle_do_not_change_the_fit(model):
    y = np.column_stack([X, Y]) if model is wk.MultivariateNormal else Y.copy()
    fit = wk.fit(model, y)
    y *= 2
    assert restored(fit).loglik == fit.loglik
    with pytest.raises(ValueError, match="changed"):
        restored(fit).cov("opg")


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (wk.Normal, [1.0, 1.0]),
        (wk.Bernoulli(wk.Linear(MATRIX)), X > 2),
        (wk.Normal(wk.Linear(np.column_stack([X, X]))), Y),
        (wk.MultivariateNormal, np.column_stack([X, X])),
    ],
)
def test_an_estimation_error(model, y):
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(model, y)
    error = restored(caught.value)
    assert (str(error), error.status) == (str(caught.value), caught.value.status)
    assert error.fit.summary() == caught.value.fit.summary()


def test_the_fit_of_a_group():
    fit = wk.fit_many(wk.Poisson(wk.Linear("x", offset=np.log(X))), "hits", by="g", data=DATA)[1]
    assert_allclose(restored(fit).cov("sandwich"), fit.cov("sandwich"))


def test_a_comparison():
    table = wk.compare(Y, [wk.Gamma, wk.Normal])
    assert repr(restored(table)) == repr(table)


def test_a_clustered_fit_still_resamples_its_clusters():
    fit = wk.fit(wk.Gamma, "y", data=DATA).with_cov(cluster=np.arange(len(Y)) // 5)
    assert restored(fit).bootstrap(20, rng=0).se == fit.bootstrap(20, rng=0).se


def test_many_fits():
    fits = wk.fit_many(wk.Gamma, "y", by="g", data=DATA, constraints=[wk.AtLeast(lambda shape: shape - 9)])
    assert restored(fits)[1].summary() == fits[1].summary()
