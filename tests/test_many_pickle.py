"""Many fits, and the fit of a group, survive pickling."""

import pickle
import pickletools
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from test_many_regression import YEAR, clinics, maxima

import wilks as wk

SAMPLES = Path(__file__).parent / "saved_many"


def restored(thing):
    return pickle.loads(pickle.dumps(thing))


def on_a_grid():
    y = xr.DataArray(maxima(3, 2), {"year": YEAR, "lat": [1, 2, 3]}, ["year", "lat", "lon"])
    constraints = [wk.AtLeast(lambda shape: shape - 0.05)]
    return wk.fit_many(wk.GEV(loc=wk.Linear("year")), y, axis="year", constraints=constraints)


def masked_and_warm():
    y = np.ma.masked_greater(maxima(4), 108)
    options = {"axis": 0, "nan_policy": "omit", "weights": YEAR % 3}
    return wk.fit_many(wk.Gumbel, y, start=wk.fit_many(wk.Gumbel, y + 0.1, **options), **options)


def by_keys():
    frame = clinics().assign(died=lambda rows: rows.y < 5, private="not for the pickle", shift=0.1)
    model = wk.Weibull(scale=wk.Linear("arm + center(age)", offset="shift"))
    return wk.fit_many(model, wk.Censored.right("y", "died"), by="site", data=frame, nan_policy="omit")


def with_a_curve():
    model = wk.Normal(mu=lambda year, *, a=1, b=0: a + b * year)
    return wk.fit_many(model, maxima(3), axis=0, data={"year": YEAR})


def from_polars():
    frame = pl.from_pandas(clinics()).with_columns(pl.col("arm").cast(pl.Enum(["c", "b", "a"])))
    model = wk.Gamma(scale=wk.Linear("arm", offset=frame["age"] / 100))
    return wk.fit_many(model, frame["y"], by=frame["site"], data=frame, nan_policy="omit")


def from_arrow():
    table = pa.table(dict(zip("abc", maxima(3).T, strict=True)))
    design = pa.table({"one": np.ones(40), "year": YEAR})
    return wk.fit_many(wk.Normal(mu=wk.Linear(design)), table, axis=0, truncation=(0, None))


def with_labels_of_all_kinds():
    coords = {"year": YEAR, "lat": ("lat", [3, 1], {"units": "degrees"}), "lon": ["x", "y"], "run": 7}
    y = xr.DataArray(maxima(2, 2), coords, ["year", "lat", "lon"]).stack(cell=["lat", "lon"])
    y = y.assign_coords(height=("cell", [1.0, 2, 3, 4]))
    return wk.fit_many(wk.Gumbel(scale=y.height), wk.Censored.above(y, y.T * 0 + 105), axis="year")


def multivariate():
    y = np.random.default_rng(0).normal(size=(3, 30, 2))
    options = {"weights": np.arange(30) % 3, "constraints": [wk.Equal(lambda mean: mean[0] - mean[1])]}
    earlier = wk.fit_many(wk.MultivariateNormal, y, **options)
    return wk.fit_many(wk.MultivariateNormal, y, start=earlier, **options)


def without_rows():
    table = dd.from_pandas(clinics().dropna(), npartitions=2)
    return wk.fit_many(wk.LogNormal, "y", by="site", data=table)


WITH_ROWS = [
    on_a_grid,
    masked_and_warm,
    by_keys,
    with_a_curve,
    from_polars,
    from_arrow,
    with_labels_of_all_kinds,
    multivariate,
]


def sample(make):
    return SAMPLES / f"{make.__name__.replace('_', '-')}.pickle"


def answers(fits, make):
    method = "profile" if make in WITH_ROWS else "wald"
    ends = fits.confint(next(iter(fits.params)), method=method)
    return [np.asarray(one) for one in (*fits.params.values(), *fits.se.values(), fits.loglik, *ends)]


def write_samples():
    """Only those that are missing: a sample stands for what users have stored, and is never renewed."""
    for make in [*WITH_ROWS, without_rows]:
        if not sample(make).exists():
            fits = make()
            sample(make).write_bytes(pickle.dumps((fits, answers(fits, make)), 5))


@pytest.mark.parametrize("make", [*WITH_ROWS, without_rows])
def test_the_samples_of_version_1_still_load(make):
    pytest.importorskip("numpy._core.numeric", reason="the stored arrays are those of NumPy 2")
    fits, expected = pickle.loads(sample(make).read_bytes())
    for found, stored in zip(answers(fits, make), expected, strict=True):
        np.testing.assert_allclose(found, stored, rtol=1e-6)
    assert fits.keys.tolist() == make().keys.tolist()


def with_arrow_text():
    frame = clinics().astype({"arm": "string[pyarrow]"})
    frame.index = frame.index.astype("string[pyarrow]")
    frame["ward"] = frame["arm"].sample(frac=1, random_state=0).astype("category").array
    model = wk.Gamma(scale=wk.Linear("arm + ward"))
    return wk.fit_many(model, "y", by="site", data=frame, nan_policy="omit")


def with_arrow_labels():
    columns = pd.Index(list("abc"), dtype="string[pyarrow]")
    return wk.fit_many(wk.Gumbel, pd.DataFrame(maxima(3), YEAR.astype(str), columns), axis=0)


@pytest.mark.parametrize("make", [with_arrow_text, with_arrow_labels])
def test_text_that_pandas_held_in_arrow_comes_back(make):
    fits = make()
    twin = restored(fits)
    assert twin.keys.tolist() == fits.keys.tolist()
    assert twin[1].params == fits[1].params


@pytest.mark.parametrize("make", [*WITH_ROWS, without_rows, with_arrow_text, with_arrow_labels])
def test_a_pickle_names_only_the_loaders_and_no_other_library_of_tables(make):
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(make())) if isinstance(text, str)}
    modules = {text for text in texts if text.startswith(("wilks.", "xarray", "polars", "pyarrow", "dask"))}
    assert modules <= {"wilks.saving.many", "wilks.saving.pickles"}


def test_a_newer_version_is_refused():
    load, (state,) = with_a_curve().__reduce__()
    with pytest.raises(ValueError, match="upgrade wilks"):
        load(state | {"version": 2})


def test_the_coordinates_come_back():
    fits = with_labels_of_all_kinds()
    xr.testing.assert_identical(restored(fits).params["loc"], fits.params["loc"])
    assert isinstance(fits.to_frame().index, pd.MultiIndex)


def test_fits_from_dask_keep_their_results_and_no_rows():
    fits = without_rows()
    twin = restored(restored(fits))
    assert twin.to_frame().equals(fits.to_frame())
    assert clinics().y.dropna().to_numpy()[0].tobytes() not in pickle.dumps(fits)
    for call in (lambda: twin[0], twin.confint, lambda: twin.derive(lambda mu: mu)):
        with pytest.raises(ValueError, match="stayed on Dask's workers"):
            call()


@pytest.mark.parametrize("make", WITH_ROWS)
def test_fits_come_back_with_their_inference(make):
    fits = make()
    twin, name = restored(restored(fits)), list(fits.params)[-1]
    assert twin.to_frame().equals(fits.to_frame()) and repr(twin) == repr(fits)
    for fit in (twin[2], restored(fits[2])):
        np.testing.assert_equal(dict(fit.params), dict(fits[2].params))
    np.testing.assert_array_equal(twin.confint(name), fits.confint(name))


def test_a_pickle_holds_only_the_columns_that_were_read():
    assert b"not for the pickle" not in pickle.dumps(by_keys())


def test_the_saved_fit_of_a_group_that_lacks_a_level_predicts():
    fit, new = by_keys()[2], {"arm": ["b", "c"], "age": [40, 60], "shift": [0, 0]}
    for twin in (restored(fit), wk.from_dict(fit.to_dict())):
        np.testing.assert_allclose(twin.predict(new).mean(), fit.predict(new).mean())
