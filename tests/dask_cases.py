"""Data for the tests of Dask collections, and their comparison with fits in memory."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import wilks as wk

ROWS = 30_000
CHUNKS = (7_001, 0, 12_000, 1, 10_998)

_rng = np.random.default_rng(7)
_x = _rng.normal(size=ROWS)
_life = _rng.weibull(1.7, ROWS) * np.exp(0.3 * _x)
FRAME = pd.DataFrame(
    {
        "x": _x,
        "u": np.sort(_rng.uniform(1, 9, ROWS)),
        "life": _life,
        "died": _rng.random(ROWS) < 0.7,
        "t": 5 + _rng.standard_t(4, ROWS),
        "count": _rng.poisson(np.exp(0.5 + 0.2 * _x)),
        "w": _rng.integers(0, 4, ROWS),
        "share": _rng.beta(2, 3, ROWS),
        # No partition has every level, and the first level is in the last one.
        "g": np.repeat(["m", "z", "k", "a"], ROWS // 4),
        "many": np.sort(_rng.integers(0, 60, ROWS)),
        "holes": np.where((_rng.random(ROWS) < 0.05) | (np.arange(ROWS) < ROWS // 4), np.nan, _life),
    }
)
LAZY = dd.from_pandas(FRAME, npartitions=4)


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def refuse(*args, **options):
    raise AssertionError("a computation was started")


def lazy(values):
    values = np.asarray(values)
    return da.from_array(values, (CHUNKS, *[1] * (values.ndim - 1)))


def assert_same(fit, expected):
    assert fit.rounds > 0 and expected.rounds == 0
    assert (fit.status, list(fit.params)) == (expected.status, list(expected.params))
    assert fit.source.omitted_rows == expected.source.omitted_rows
    assert (fit.nobs, fit.loglik) == pytest.approx((expected.nobs, expected.loglik), rel=1e-12)
    for name, value in expected.params.items():
        np.testing.assert_allclose(fit.params[name], value, rtol=1e-10, atol=1e-11)
        np.testing.assert_allclose(fit.se[name], expected.se[name], rtol=1e-10)


def both(model, y, frame=FRAME, collection=LAZY, **options):
    fit = wk.fit(model, y, data=collection, **options)
    assert_same(fit, wk.fit(model, y, data=frame, **options))
    return fit


def message_of(*args, kind=wk.DataError, **options):
    with pytest.raises(kind) as caught:
        wk.fit(*args, **options)
    return str(caught.value)
