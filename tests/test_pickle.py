"""Models and distributions survive pickling and copying."""

import copy
import pickle

import numpy as np
import pytest
from family_table import TABLE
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
