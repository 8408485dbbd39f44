"""Columns are read in place, whatever their length and format."""

import sys

import numpy as np
import pytest
from measure import timed_with_peak

import wilks as wk
from wilks import _core
from wilks._expr import Trace

FORMATS = [order + code for order in "<>" for code in ("f2", "f4", "f8", "i2", "i4", "i8", "u2", "u4", "u8")]


@pytest.mark.parametrize("dtype", [*FORMATS, "?", "g"])
def test_formats_give_the_bits_of_doubles(dtype):
    y = np.random.default_rng(0).gamma(3, 50, 1000).astype(dtype)[::-1]
    family = wk.Poisson if dtype == "?" else wk.Normal
    fit = wk.fit(family, y)
    assert np.shares_memory(fit.source.problem.arrays[0], y)
    assert fit.params == wk.fit(family, y.astype(float)).params


def test_every_half_precision_number():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    trace = Trace()
    identity = _core.Function(trace.graph, trace.apply("column", index=0).id, 1)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(identity([halves], []), halves.astype(float))


@pytest.mark.unsanitized
def test_more_rows_than_32_bits_count():
    rows = 2**31 + 1000
    fit = wk.fit(wk.Exponential, np.broadcast_to(np.uint8(3), rows))
    assert (fit.nobs, fit.params["scale"]) == (rows, 3)


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """Four million rows, which as doubles would take 32 MB."""
    path = tmp_path_factory.mktemp("large") / "rows"
    y = np.memmap(path, ">f4", "w+", shape=4_000_000)
    y[:] = np.random.default_rng(1).standard_gamma(3, len(y), np.float32)
    y[::17] = np.nan
    yield y
    path.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize(
    ("model", "is_censored"),
    [(wk.Laplace, False), (wk.StudentT, False), (wk.Weibull, True), (wk.Mixture([wk.Normal] * 2), False)],
)
@pytest.mark.unsanitized
def test_a_fit_copies_nothing(mapped, model, is_censored):
    weights = (np.arange(len(mapped)) % 3).astype(np.uint8)
    observed = weights > 1

    def fit(rows):
        y = wk.Censored.right(mapped[:rows], observed[:rows]) if is_censored else mapped[:rows]
        fit = wk.fit(model, y, weights=weights[:rows], nan_policy="omit")
        return str(fit), fit.dist.mean()

    fit(10_000)  # compiles the model
    assert timed_with_peak(lambda: fit(None))[2] < 16
