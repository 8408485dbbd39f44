"""Multivariate models and functions on many samples: the bootstrap and fit_many."""

import threading

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(17)
ROWS = RNG.normal(size=(200, 2)) @ [[1, 0.6], [0, 2]] + [5, -3]
HEAVY = RNG.normal(size=(200, 2)) / np.sqrt(RNG.chisquare(5, (200, 1)) / 5)
SHARES = RNG.dirichlet([2, 0.5, 4], 200)
COUNTS = RNG.multinomial(12, [0.34, 0.33, 0.33], 200)
GAPS = np.where(RNG.random(ROWS.shape) < [0.05, 0.5], np.nan, ROWS)

CASES = {
    "normal": (wk.MultivariateNormal, ROWS, {}),
    "incomplete": (wk.MultivariateNormal, GAPS, {"nan_policy": "marginalize"}),
    "omitted": (wk.MultivariateNormal, GAPS, {"nan_policy": "omit"}),
    "weighted": (wk.MultivariateNormal, ROWS, {"weights": np.arange(200) % 4}),
    "tied": (wk.MultivariateNormal, ROWS, {"constraints": [wk.Equal(lambda mean: mean.sum() - 2)]}),
    "t": (wk.MultivariateT(df=5), HEAVY, {}),
    "dirichlet": (wk.Dirichlet, SHARES, {}),
    "multinomial": (wk.Multinomial, COUNTS, {}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("kind", "covariance"), [("parametric", "expected"), ("rows", "sandwich")])
def test_the_bootstrap_finds_the_errors_of_theory(case, kind, covariance):
    model, y, options = CASES[case]
    fit = wk.fit(model, y, **options)
    found = fit.bootstrap(1000, kind=kind, rng=1)
    assert found.failed == 0
    for name, error in fit.with_cov(covariance).se.items():
        assert found.se[name] == pytest.approx(error, rel=0.13)
        assert np.all(np.abs(found.bias[name]) < 0.35 * error)
    assert np.array_equal(found.values[:20], fit.bootstrap(20, kind=kind, rng=1, threads=1).values)


def test_a_variance_gets_its_exact_interval_from_bca():
    y = ROWS[:25]
    exact = 25 * y[:, 0].var() / stats.chi2.ppf([0.95, 0.05], 24)
    low, high = wk.fit(wk.MultivariateNormal, y).bootstrap(20_000, rng=2).confint("cov", 0.9)
    assert (low[0, 0], high[0, 0]) == pytest.approx(exact, rel=0.06)


def test_clusters_and_functions():
    y, labels, threads = np.repeat(ROWS[:50], 4, axis=0), np.arange(200) // 4, set()

    def f(mean):
        threads.add(threading.get_ident())
        return -0.5 * ((y - mean) ** 2).sum(axis=1)

    for fit in (wk.maximize(f, {"mean": [0.0, 0.0]}), wk.fit(wk.MultivariateNormal(cov=1), y)):
        for cluster, count in ((None, 200), (labels, 50)):
            found = fit.bootstrap(300, kind="rows", cluster=cluster, rng=3, threads=2)
            assert found.se["mean"] == pytest.approx(y.std(axis=0) / np.sqrt(count), rel=0.15)
    assert threads == {threading.get_ident()}
    with pytest.raises(ValueError, match="term for each observation"):
        wk.maximize(lambda mean: f(mean).sum(), {"mean": [0.0, 0.0]}).bootstrap(10)


@pytest.mark.parametrize(
    "null",
    [
        {"mean": [5, -2]},
        wk.Equal(lambda mean: mean - np.array([5, -2])),
        wk.Equal(lambda mean: [mean.sum() - 3, mean[0] - 5]),
    ],
)
def test_the_bootstrap_test_is_hotellings(null):
    y = ROWS[:8]
    gap = y.mean(axis=0) - [5, -2]
    exact = stats.f.sf(8 * gap @ np.linalg.solve(np.cov(y.T), gap) * 6 / 14, 2, 6)
    result = wk.fit(wk.MultivariateNormal, y).test(null, kind="bootstrap", n=2000, rng=4)
    assert result.failed == 0
    assert abs(result.pvalue - exact) < 4 * np.sqrt(exact * (1 - exact) / 2000)


def test_the_bootstrap_test_of_few_counts_is_the_exact_one():
    p, table = [0.2, 0.3, 0.5], np.array([(a, b, 7 - a - b) for a in range(8) for b in range(8 - a)])
    ratios = stats.power_divergence(table, 7 * np.array(p), axis=1, lambda_=0).statistic
    result = wk.fit(wk.Multinomial, [3, 3, 1]).test({"p": p}, kind="bootstrap", n=20_000, rng=5)
    exact = stats.multinomial(7, p).pmf(table)[ratios >= result.statistic - 1e-9].sum()
    assert result.pvalue == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("case", [*CASES, "free df"])
def test_each_group_is_its_own_fit(case):
    model, y, options = CASES.get(case, (wk.MultivariateT, HEAVY, {}))
    keys = np.arange(200) * 7 % 11 % 3
    fits = wk.fit_many(model, y, by=keys, **options)
    warm = wk.fit_many(model, y, by=keys, start=fits, **options)
    for k in range(3):
        own = {name: value[keys == k] if name == "weights" else value for name, value in options.items()}
        fit = wk.fit(model, y[keys == k], **own)
        assert (fits.status[k], fits.nobs[k]) == (fit.status, fit.nobs)
        assert fits[k].loglik == pytest.approx(fit.loglik)
        for name in fit.params:
            assert fits.params[name][k] == pytest.approx(fit.params[name])
            assert warm.params[name][k] == pytest.approx(fit.params[name], rel=1e-5)
            assert fits.se[name][k] == pytest.approx(fit.se[name])


def test_grids_tables_and_labels():
    cube = ROWS.reshape(4, 50, 2)
    means = cube.mean(axis=1)
    labelled = xr.DataArray(cube, {"site": list("abcd"), "kind": ["u", "v"]}, ["site", "time", "kind"])
    frame = pd.DataFrame({"u": ROWS[:, 0], "v": ROWS[:, 1], "site": np.arange(200) // 50})
    for y, options in [
        (cube, {}),
        (cube.transpose(1, 0, 2), {"axis": 0}),
        (cube.transpose(1, 0, 2), {"axis": -3}),
        (labelled, {"axis": "time"}),
        (["u", "v"], {"data": {"u": cube[..., 0], "v": cube[..., 1]}}),
        (["u", "v"], {"data": frame, "by": "site"}),
    ]:
        fits = wk.fit_many(wk.MultivariateNormal, y, **options)
        assert np.asarray(fits.params["mean"]) == pytest.approx(means)
    assert fits.to_frame()["mean[1]"].to_numpy() == pytest.approx(means[:, 1])
    with pytest.raises(wk.DataError, match="last axis"):
        wk.fit_many(wk.MultivariateNormal, cube, axis=-1)


def test_intervals_and_functions_of_each_group():
    fits = wk.fit_many(wk.MultivariateNormal, ROWS.reshape(4, 50, 2))

    def correlation(cov):
        return cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])

    derived, own = fits.derive(correlation), fits[2].derive(correlation)
    assert (derived.value[2], derived.se[2]) == pytest.approx((own.value, own.se))
    assert [end[2] for end in derived.confint()] == pytest.approx(own.confint())
    assert np.array(fits.confint("mean"))[:, 2] == pytest.approx(np.array(fits[2].confint("mean")))


def test_a_bad_group_costs_only_itself():
    cube, weights = ROWS.reshape(5, 40, 2).copy(), np.ones((5, 40))
    cube[1, 3, 0], cube[2, :, 1], weights[3, 0], weights[4] = np.nan, 7, -1, 0
    with pytest.warns(wk.FailureWarning, match="3 of 5"):
        fits = wk.fit_many(wk.MultivariateNormal, cube, weights=weights)
    assert list(fits.status) == ["converged", "invalid", "unbounded", "invalid", "empty"]
    with pytest.raises(wk.DataError, match="column 0 has nan in row 3"):
        fits[1]
    counts = COUNTS.reshape(2, 100, 3).copy()
    counts[1, 5, 0] += 1
    assert list(wk.fit_many(wk.Multinomial(trials=12), counts, on_failure="ignore").status) == [
        "converged",
        "invalid",
    ]
