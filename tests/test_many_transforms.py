"""A value that a transform cannot learn from costs only its own group."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_cases import on_this_thread  # noqa: F401

import wilks as wk

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"y": RNG.normal(size=120), "x": RNG.uniform(1, 2, 120), "k": np.arange(120) % 3})
TERMS = ["center(x)", "scale(x)", "standardize(x)", "poly(x, 2)", "bs(x, df=4)", "bs(x, df=2, degree=0)"]
CASES = [*((term, np.inf) for term in TERMS), ("center(np.log(x))", 0), ("scale(center(np.sqrt(x)))", -1)]


def spoilt(value):
    return TABLE.assign(x=TABLE.x.mask(TABLE.index == 7, value))


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize(("term", "value"), CASES)
def test_the_other_groups_are_as_without_that_row(term, value, is_lazy):
    model = wk.Normal(wk.Linear(term))
    data = dd.from_pandas(spoilt(value), npartitions=3) if is_lazy else spoilt(value)
    fits = wk.fit_many(model, "y", by="k", data=data, on_failure="ignore")
    assert fits.status.tolist() == ["converged", "invalid", "converged"]
    expected = wk.fit_many(model, "y", by="k", data=TABLE.drop(7))
    for name, values in expected.params.items():
        np.testing.assert_allclose(fits.params[name][::2], values[::2], rtol=1e-8)
    with pytest.raises(wk.DataError, match="must be finite"):
        fits[1]


@pytest.mark.parametrize(("term", "value"), [*CASES, ("0 + cr(x, df=3)", -np.inf)])
def test_one_fit_names_that_row(term, value):
    with pytest.raises(wk.DataError, match="in row 7"):
        wk.fit(wk.Normal(wk.Linear(term)), "y", data=spoilt(value))


GRID, TIME = RNG.normal(size=(30, 4)), np.arange(30.0)


def in_memory_and_by_chunks(formula, **data):
    options = {"axis": 0, "data": data, "nan_policy": "omit"}
    model = wk.Normal(wk.Linear(formula))
    return [wk.fit_many(model, y, **options).to_frame() for y in (GRID, da.from_array(GRID, (-1, 2)))]


def test_a_shared_covariate_keeps_its_mask_on_dask():
    expected, found = in_memory_and_by_chunks("t", t=np.ma.masked_greater(TIME, 25)[:, None])
    pd.testing.assert_frame_equal(found, expected)
    assert (found.nobs == 26).all()


def test_a_chunk_may_lack_a_level():
    u = RNG.normal(size=GRID.shape)
    u[:10, :2] = np.nan
    expected, found = in_memory_and_by_chunks("u + era", u=u, era=np.repeat(["a", "b", "c"], 10))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("term", ["center(t)", "scale(t)", "poly(t, 2)"])
def test_no_transform_learns_from_a_chunk(term):
    u = np.where(GRID > 1, np.nan, GRID[::-1])
    u[:, 3] = GRID[::-1, 3]
    expected, found = in_memory_and_by_chunks(f"u + {term}", u=u, t=TIME)
    pd.testing.assert_frame_equal(found, expected)
    alone = wk.fit(wk.Normal(wk.Linear(f"u + {term}")), GRID[:, 3], data={"u": u[:, 3], "t": TIME})
    assert dict(found.loc[3, list(alone.params)]) == pytest.approx(alone.params)
    with pytest.raises(wk.DataError, match="in each chunk"):
        in_memory_and_by_chunks("I(u * center(t))", u=u, t=TIME)
