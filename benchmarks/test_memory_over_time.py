"""Resident memory stays flat over a million calls and ten thousand distinct models."""

import numpy as np
import pytest
from measure import megabytes

import wilks as wk

Y = np.random.default_rng(0).weibull(2, 50)


def one_call(k):
    return wk.fit(wk.Weibull, Y).se


def one_model(k):
    @wk.family(shape=wk.positive, scale=wk.positive, support=(0, np.inf))
    def Own(y, shape, scale):
        return np.log(shape / scale) + (shape - 1) * np.log(y / scale) - (y / scale) ** shape + k

    return wk.fit(Own, Y).dist.logpdf(1)


@pytest.mark.parametrize(("work", "count"), [(one_call, 10**6), (one_model, 10**4)], ids=["calls", "models"])
def test_memory_is_flat(work, count, rows):
    for k in range(-3000, 0):  # fills the caches, and the collector's oldest generation
        work(k)
    before = megabytes("VmRSS")
    for k in range(rows(count)):
        work(k)
    growth = megabytes("VmRSS") - before
    print(f"{rows(count):,} times {work.__name__}: {growth:+.2f} MB")
    assert growth < 4
