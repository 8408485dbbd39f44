"""Many fits with predictors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from many_checks import assert_like_fit

import wilks as wk

QUIET = {"on_failure": "ignore"}
YEAR = np.arange(1980, 2020)


def maxima(*shape):
    return wk.GEV(0, 2, 0.1).rvs((40, *shape), rng=0) + 0.05 * YEAR.reshape(-1, *(1,) * len(shape))


def test_trends_are_least_squares():
    y = maxima(7)
    fits = wk.fit_many(wk.Normal(mu=wk.Linear("year")), y, axis=0, data={"year": YEAR})
    np.testing.assert_allclose([fits.params["mu:year"], fits.params["mu:Intercept"]], np.polyfit(YEAR, y, 1))


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
@pytest.mark.parametrize(
    "model",
    [
        wk.GEV(loc=wk.Linear("year")),
        wk.GEV(loc=wk.Linear("year + era", prior=wk.Normal(0, 1)), scale=wk.Linear("year")),
        wk.Gumbel(loc=wk.Linear(np.column_stack([np.ones(40), YEAR]).astype("f4"))),
        wk.StudentT(loc=wk.Linear("year", offset="shift")),
        wk.Normal(mu=lambda year, *, a=1, b=0.01: a * np.exp(b * (year - 2000))),
        wk.Laplace(loc=wk.Linear("year")),
    ],
    ids=repr,
)
def test_a_shared_design(model, nan_policy):
    y = maxima(8)
    y[5, 1], y[:, 3], y[:20, 4], y[:, 6] = np.nan, np.nan, np.nan, 1
    options = {"data": {"year": YEAR, "era": np.repeat(["a", "b"], 20), "shift": YEAR % 2}}
    options["nan_policy"] = nan_policy
    fits = wk.fit_many(model, y, axis=0, **options, **QUIET)
    assert_like_fit(fits, lambda k: wk.fit(model, y[:, k], **options), 1e-8)


def test_covariates_that_differ_between_cells():
    rng = np.random.default_rng(1)
    coords = {"year": YEAR, "lat": [1, 2, 3], "lon": [5, 6]}
    heat = xr.DataArray(rng.normal(size=(2, 40)), dims=["lon", "year"])
    heat[1, 7] = np.nan
    data = xr.Dataset({"y": (("lat", "year", "lon"), maxima(3, 2).swapaxes(0, 1)), "heat": heat}, coords)
    model = wk.Gumbel(loc=wk.Linear("year + heat"))
    fits = wk.fit_many(model, "y", axis="year", data=data, nan_policy="omit")

    def one(i, j):
        return wk.fit(model, data.y[i, :, j], data={"year": YEAR, "heat": heat[j].values}, nan_policy="omit")

    assert_like_fit(fits, one, 1e-8)
    trends = wk.fit_many(wk.Normal(mu=wk.Linear("year")), data.y, axis="year").params["mu:year"]
    np.testing.assert_allclose(trends, data.y.polyfit("year", 1).polyfit_coefficients.sel(degree=1))


def test_a_matrix_and_weights_for_each_group():
    rng = np.random.default_rng(2)
    x, weights = rng.normal(size=(5, 30, 2)), rng.integers(0, 3, (5, 30))
    y = rng.poisson(np.exp(x @ [0.5, -0.3]))
    x[2, :, 1], x[3, 4, 0], weights[3, 4], weights[4] = x[2, :, 0], np.inf, 1, 0
    fits = wk.fit_many(wk.Poisson(mu=wk.Linear(x)), y, weights=weights, **QUIET)
    assert fits.status.tolist() == ["converged", "converged", "unidentified", "invalid", "empty"]
    assert_like_fit(fits, lambda k: wk.fit(wk.Poisson(mu=wk.Linear(x[k])), y[k], weights=weights[k]), 1e-9)


def clinics(rows=400):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"site": rng.integers(0, 6, rows), "age": rng.normal(50, 9, rows)})
    frame["arm"], frame["sex"] = rng.choice([*"abc"], rows), rng.choice([*"fm"], rows)
    frame["y"] = rng.weibull(2, rows) * np.exp(0.01 * frame.age + (frame.arm == "c"))
    frame.loc[(frame.site == 1) & (frame.arm == "b"), "arm"] = "c"
    frame.loc[(frame.site == 2) & (frame.arm == "a"), "arm"] = "b"
    frame.loc[frame.site == 3, "arm"] = "c"
    frame.loc[(frame.site == 4) & (frame.arm == "c"), "sex"] = "f"
    frame.loc[(frame.site == 5) & (frame.arm == "c"), "age"] = np.nan
    return frame


@pytest.mark.parametrize("formula", ["age + arm", "0 + C(arm) + age", "age * arm", "age + arm * sex"])
@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
def test_levels_may_be_missing_from_a_group(formula, nan_policy):
    frame, model = clinics(), wk.Weibull(scale=wk.Linear(formula))
    fits = wk.fit_many(model, "y", by="site", data=frame, nan_policy=nan_policy, **QUIET)
    assert fits.ok[:4].all()
    assert_like_fit(
        fits, lambda k: wk.fit(model, "y", data=frame[frame.site == k], nan_policy=nan_policy), 1e-8
    )


def test_declared_levels_keep_their_meaning():
    model = wk.Weibull(scale=wk.Linear("C(arm, levels=['a', 'b', 'c'])"))
    fits = wk.fit_many(model, "y", by="site", data=pl.from_pandas(clinics()), **QUIET)
    assert fits.status[:4].tolist() == ["converged", "unidentified", "unidentified", "unidentified"]


def test_a_groups_fit_predicts_for_its_levels():
    frame, model = clinics(), wk.Weibull(scale=wk.Linear("age + arm"))
    fit = wk.fit_many(model, "y", by="site", data=frame, nan_policy="omit")[2]
    new = {"age": [40, 60], "arm": ["b", "c"]}
    expected = wk.fit(model, "y", data=frame[frame.site == 2]).predict(new).mean()
    np.testing.assert_allclose(fit.predict(new).mean(), expected)
    with pytest.raises(wk.DataError, match="level"):
        fit.predict({"age": [40], "arm": ["a"]})


def test_a_large_factor():
    rng = np.random.default_rng(4)
    site = rng.permutation(np.repeat([0, 1, 2], [3000, 60, 90]))
    ward = np.where(site == 0, rng.integers(0, 230, len(site)), 5 * site + rng.integers(0, 4, len(site)))
    frame = pd.DataFrame({"site": site, "ward": ward, "x": rng.normal(size=len(site))})
    frame["y"] = rng.normal(frame.x + ward % 3)
    model = wk.Normal(mu=wk.Linear("x + C(ward)"))
    fits = wk.fit_many(model, "y", by="site", data=frame)
    assert_like_fit(fits, lambda k: wk.fit(model, "y", data=frame[site == k]), 1e-7)


def test_starts_and_constraints_name_coefficients():
    y, model, data = maxima(4), wk.GEV(loc=wk.Linear("year")), {"year": YEAR}
    cold = wk.fit_many(model, y, axis=0, data=data)
    warm = wk.fit_many(model, y, axis=0, data=data, start=cold)
    np.testing.assert_allclose(warm.params["loc:year"], cold.params["loc:year"], rtol=1e-7)
    options = {"data": data, "start": {"loc:year": 0.06, "shape": 0.1}}
    options["constraints"] = [wk.AtLeast(lambda params: params["loc:year"] - 0.05)]
    fits = wk.fit_many(model, y, axis=0, **options)
    assert_like_fit(fits, lambda k: wk.fit(model, y[:, k], **options), 1e-8)


def test_constraints_follow_the_coefficients_that_a_group_has():
    frame, model = clinics(), wk.Weibull(scale=wk.Linear("arm + age"))
    options = {"constraints": [wk.Equal(lambda params: params["scale:age"] - 0.02)], "nan_policy": "omit"}
    fits = wk.fit_many(model, "y", by="site", data=frame, **options)
    assert_like_fit(fits, lambda k: wk.fit(model, "y", data=frame[frame.site == k], **options), 1e-7)
    options["constraints"] = [wk.Equal(lambda params: params["scale:arm[T.b]"])]
    fits = wk.fit_many(model, "y", by="site", data=frame, **options, **QUIET)
    assert fits.status[:4].tolist() == ["converged", "unidentified", "unidentified", "unidentified"]
    with pytest.raises(wk.DataError, match="lack a level"):
        fits[1]


def test_transforms_are_learnt_from_all_rows():
    frame = clinics().dropna()
    fits = wk.fit_many(wk.Normal(mu=wk.Linear("center(age)")), "y", by="site", data=frame)
    rows = frame[frame.site == 2]
    expected = np.polyfit(rows.age - frame.age.mean(), rows.y, 1)[1]
    assert [fits.params["mu:Intercept"][2], fits[2].params["mu:Intercept"]] == pytest.approx([expected] * 2)
    with pytest.raises(wk.DataError, match="more than its own row"):
        wk.fit_many(wk.Normal(mu=wk.Linear("I(age - age.mean())")), "y", by="site", data=frame)


def test_a_steep_trend_is_no_singularity():
    """The lower end of one row's support lies above other rows' observations."""
    y = wk.GEV(0, 1, 0.3).rvs((300, 40), rng=5) + 0.5 * YEAR
    fits = wk.fit_many(wk.GEV(loc=wk.Linear("year")), y, data={"year": YEAR})
    flat = wk.fit_many(wk.GEV(loc=wk.Linear("year")), y - 0.5 * YEAR, data={"year": YEAR})
    np.testing.assert_allclose(fits.params["loc:year"], flat.params["loc:year"] + 0.5, rtol=1e-6)
