"""The results of inference pickle with a version, or say why they do not."""

import copy
import inspect
import io
import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved_cases import Y, sample

import wilks as wk


@cache
def results():
    fit = wk.fit(wk.Gamma, Y)
    return {
        "bootstrap": fit.bootstrap(50, rng=0),
        "comparison": wk.compare(Y, [wk.Gamma, wk.Normal, wk.Beta]),
        "goodness": fit.goodness_of_fit(19, rng=0),
        "test": fit.test({"shape": 5}),
        "interval": fit.confint("shape"),
        "profile": fit.profile("shape", points=5),
        "region": fit.region("shape", "scale", points=8),
    }


NUMBERS = {
    "bootstrap": lambda one: [*one.confint("shape"), *one.se.values(), one.failed],
    "comparison": lambda one: [*one.weights.values(), one.statistics["Gamma"].ks, len(one.failures)],
    "goodness": lambda one: [one.pvalue, one.statistics.ks, *one.null_distribution.ad],
    "test": lambda one: [one.statistic, one.df, one.pvalue],
    "interval": lambda one: [one.low, one.high, *one.is_open],
    "profile": lambda one: [*one.deviance, one.interval.low],
    "region": lambda one: [*one.x, *one.y, one.is_open],
}


class Watchful(pickle.Unpickler):
    def find_class(self, module, attribute):
        assert not module.startswith("wilks") or module == "wilks.saving.pickles"
        return super().find_class(module, attribute)


@pytest.mark.parametrize("name", NUMBERS)
def test_a_result_comes_back_and_names_nothing_private(name):
    result = results()[name]
    for twin in (Watchful(io.BytesIO(pickle.dumps(result))).load(), copy.copy(result), copy.deepcopy(result)):
        assert (type(twin), repr(twin)) == (type(result), repr(result))
        assert_array_equal(NUMBERS[name](twin), NUMBERS[name](result))


@pytest.mark.parametrize("name", NUMBERS)
def test_the_samples_of_version_1_still_open(name):
    pytest.importorskip("numpy._core.numeric", reason="the stored arrays are those of NumPy 2")
    result, numbers = pickle.loads(sample("results", "pickle").read_bytes())[name]
    assert_allclose(NUMBERS[name](result), numbers, rtol=1e-9)


def test_a_newer_result_is_refused():
    load, (state,) = results()["test"].__reduce__()
    with pytest.raises(ValueError, match="upgrade wilks"):
        load(state | {"version": 2})


@pytest.mark.parametrize(
    "make",
    [
        lambda: wk.likelihood(wk.Gamma, Y),
        lambda: wk.likelihood(wk.MultivariateNormal, np.column_stack([Y, Y**2])),
        lambda: wk.fit(wk.Gamma, Y).derive(lambda shape: 2 * shape),
    ],
)
def test_what_holds_compiled_code_says_what_to_store_instead(make):
    with pytest.raises(TypeError, match=r"cannot be pickled: .*pickle the"):
        pickle.dumps(make())
    assert type(copy.copy(make())) is type(make())


def test_a_family_brings_its_variate():
    pytest.importorskip("cloudpickle")

    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Own(y, rate):
        return np.log(rate) - rate * y

    @Own.define
    def variate(rng, rate):
        return rng.gamma(1) / rate

    saved = pickle.dumps(Own(2))
    Own.__qualname__ = "Other"  # as in a process that lacks it
    assert_array_equal(pickle.loads(saved).rvs(5, rng=0), Own(2).rvs(5, rng=0))


@pytest.mark.parametrize("name", NUMBERS)
def test_every_argument_of_a_result_is_saved(name):
    result = results()[name]
    _, (state,) = result.__reduce__()
    assert state["arguments"].keys() == inspect.signature(type(result)).parameters.keys()
