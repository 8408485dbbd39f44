"""Many fits, and the fit of a group, survive pickling."""

import pickle

import numpy as np
import pytest
import xarray as xr
from test_many_regression import YEAR, clinics, maxima

import wilks as wk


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


@pytest.mark.parametrize("make", [on_a_grid, masked_and_warm, by_keys, with_a_curve])
def test_fits_come_back_with_their_inference(make):
    fits = make()
    twin, name = restored(fits), list(fits.params)[-1]
    assert twin.to_frame().equals(fits.to_frame()) and repr(twin) == repr(fits)
    assert twin[2].params == restored(fits[2]).params == fits[2].params
    np.testing.assert_array_equal(twin.confint(name), fits.confint(name))


def test_a_pickle_holds_only_the_columns_that_were_read():
    assert b"not for the pickle" not in pickle.dumps(by_keys())


def test_the_saved_fit_of_a_group_that_lacks_a_level_predicts():
    fit, new = by_keys()[2], {"arm": ["b", "c"], "age": [40, 60], "shift": [0, 0]}
    for twin in (restored(fit), wk.from_dict(fit.to_dict())):
        np.testing.assert_allclose(twin.predict(new).mean(), fit.predict(new).mean())
