"""The multivariate normal: its closed forms, its searches and its verdicts."""

from itertools import islice

import mpmath as mp
import numpy as np
import pytest
from multivariate_cases import COV, MEAN
from multivariate_reference import (
    em_steps,
    errors_at_maximum,
    marginal_terms,
    normal_rows,
    symmetric,
    triangle,
    with_gaps,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import wilks as wk

Y = normal_rows(300, 3)
GAPS = with_gaps(Y, 0.25)


def fit(y, model=wk.MultivariateNormal, **options):
    return wk.fit(model, y, **({"nan_policy": "marginalize"} | options))


def verdict(y, status, match, **options):
    with pytest.raises(wk.EstimationError, match=match) as caught:
        fit(y, **options)
    assert caught.value.status == status
    assert status in caught.value.fit.summary()


@pytest.mark.parametrize(("n", "d"), [(2, 1), (9, 2), (257, 7), (3000, 21)])
def test_closed_form(n, d):
    y = normal_rows(n, d)
    mean, cov = y.mean(axis=0), np.atleast_2d(np.cov(y.T, bias=True))
    result = wk.fit(wk.MultivariateNormal, y)
    assert_allclose(result.params["mean"], mean, atol=1e-13)
    assert_allclose(result.params["cov"], cov, atol=1e-13)
    assert result.loglik == pytest.approx(stats.multivariate_normal.logpdf(y, mean, cov).sum(), rel=1e-12)
    assert_allclose(result.se["mean"] ** 2, np.diag(cov) / n)
    assert_allclose(result.se["cov"] ** 2, stats.wishart(n, cov / n).var())
    assert (result.status, result.iterations, result.nobs) == ("converged", 0, n)
    assert result.aic == pytest.approx(d * (d + 3) - 2 * result.loglik)


@pytest.mark.parametrize("y", [Y, GAPS], ids=["complete", "gaps"])
@pytest.mark.parametrize("fixed", [{}, {"mean": MEAN}, {"cov": COV}], ids=["free", "mean", "cov"])
def test_estimate_is_the_maximum_with_the_observed_information(y, fixed):
    def loglik(p):
        values = {"mean": p[:3], "cov": symmetric(p[-6:], 3) if len(p) > 3 else None} | fixed
        return marginal_terms(y, **values).sum()

    def flat(named):
        return np.concatenate([triangle(value) if value.ndim == 2 else value for value in named.values()])

    result = fit(y, wk.MultivariateNormal(**fixed))
    point = flat(result.params)
    assert result.loglik == pytest.approx(loglik(point), rel=1e-13)
    assert_allclose(flat(result.se), errors_at_maximum(loglik, point), rtol=1e-5)
    assert result.parameter_count == len(point)
    for matrix in (named["cov"] for named in (result.params, result.se) if "cov" in named):
        assert_array_equal(matrix, matrix.T)


@pytest.mark.parametrize("fixed", [{}, {"mean": MEAN}, {"cov": COV}])
def test_closed_covariance_of_the_estimates_is_the_inverse_information(fixed):
    closed, searched = (fit(Y, wk.MultivariateNormal(**fixed), method=m) for m in ("auto", "newton"))
    assert searched.iterations > 0
    assert_allclose(closed.cov(), searched.cov(), atol=1e-9)


def test_every_slot_fixed():
    for y in (Y, GAPS):
        result = fit(y, wk.MultivariateNormal(MEAN, COV))
        assert (result.params, result.status) == ({}, "converged")
        assert result.loglik == pytest.approx(marginal_terms(y, MEAN, COV).sum(), rel=1e-13)


@pytest.mark.parametrize(("n", "d", "share"), [(3000, 2, 0.3), (1500, 9, 0.1), (400, 6, 0.4)])
def test_missing_values_agree_with_em(n, d, share):
    y = with_gaps(normal_rows(n, d), share)
    mean, cov = next(islice(em_steps(y), 40 if d == 9 else 150, None))
    result = fit(y)
    assert_allclose(result.params["mean"], mean, atol=1e-9)
    assert_allclose(result.params["cov"], cov, atol=1e-9)
    assert result.nobs == n - np.isnan(y).all(axis=1).sum() == n - result.source.omitted_rows


def test_values_missing_by_another_column_have_andersons_closed_form():
    x, y = normal_rows(2000, 2).T
    seen = x < 0
    slope, intercept = np.polyfit(x[seen], y[seen], 1)
    residual = np.var(y[seen] - slope * x[seen])
    params = fit(np.column_stack([x, np.where(seen, y, np.nan)])).params
    assert_allclose(params["mean"], [x.mean(), intercept + slope * x.mean()], rtol=1e-10)
    assert_allclose(params["cov"], np.outer([1, slope], [1, slope]) * x.var() + np.diag([0, residual]))


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_nearly_collinear_columns_keep_their_log_likelihood(method):
    y = Y[:40].copy()
    y[:, 2] = y[:, 0] + 1e-5 * y[:, 2]
    with mp.workdps(50):
        centred = (mp.eye(40) - mp.ones(40) / 40) * mp.matrix(y.tolist())
        expected = -20 * (mp.log(mp.det(centred.T * centred / 40)) + 3 * mp.log(2 * mp.pi) + 3)
    assert fit(y, method=method).loglik == pytest.approx(float(expected), abs=1e-8)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_singular_samples_name_their_columns(gaps):
    y = normal_rows(500, 5)
    collinear = np.column_stack([y[:, :4], 3 * y[:, 0] - y[:, 2] / 1000 + 7])
    for sample in (collinear, collinear + 1e9, (collinear + 1e3).astype(np.float32)[:, [0, 1, 2, 3, 0]]):
        others = "column 0, column 2" if sample.dtype == float else "column 0"
        verdict(with_gaps(sample, gaps), "unbounded", f"{others} and column 4")
    constant = {"a": y[:, 0], "b": with_gaps(np.full(500, 0.1), gaps)}
    verdict(constant, "unbounded", "no spread in column 'b'")


def test_too_few_rows():
    verdict(Y[:3], "unbounded", "3 row.* column 0, column 1 and column 2")
    verdict(Y[:1], "unbounded", "1 row")
    assert fit(Y[:3], wk.MultivariateNormal(mean=0)).status == "converged"
    assert_array_equal(fit(Y[:1], wk.MultivariateNormal(cov=1)).params["mean"], Y[0])


def test_column_with_too_few_values_collapses():
    y = Y.copy()
    y[3:, 2] = np.nan
    verdict(y, "unbounded", "column 2")


def test_columns_never_seen_or_never_together():
    y = Y.copy()
    y[:150, 0] = y[150:, 2] = np.nan
    verdict(y, "unidentified", "both column 0 and column 2")
    assert fit(y, wk.MultivariateNormal(cov=COV)).status == "converged"
    y[:, 1] = np.nan
    verdict(y, "unidentified", "No row has a value in column 1")


def test_dimension_500_forms_nothing_of_the_size_of_its_hessian():
    y = normal_rows(1200, 500)
    result = wk.fit(wk.MultivariateNormal, y)
    assert_allclose(result.params["cov"], np.cov(y.T, bias=True), atol=1e-13)
    assert result.se["cov"].shape == (500, 500)
    assert result.parameter_count == 500 + 500 * 501 // 2
    assert "more in .params" in result.summary()
    with pytest.raises(MemoryError, match=r"250500 by 250500 and takes 502\.0 GB"):
        result.cov()
    with pytest.raises(MemoryError, match="Hessian is 125750 by 125750"):
        wk.fit(wk.MultivariateNormal, y, method="newton")
    with pytest.raises(MemoryError, match="Hessian"):
        fit(with_gaps(y, 0.001))


def test_search_begins_at_the_start():
    start = {"mean": MEAN + 100, "cov": COV * 1e-4}
    result = fit(Y, method="newton", start=start)
    for name, value in fit(Y).params.items():
        assert_allclose(result.history[0].params[name], start[name], atol=1e-12)
        assert_allclose(result.params[name], value, atol=1e-9)


def test_patterns_are_told_apart_by_late_columns():
    y = normal_rows(200, 60)
    y[::2, 59] = y[::3, 30] = y[::5, 0] = np.nan
    cov = np.eye(60) + 0.5
    expected = marginal_terms(y, np.zeros(60), cov).sum()
    assert fit(y, wk.MultivariateNormal(0, cov)).loglik == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    "y", [Y, GAPS, Y[:2], Y[:, [0, 1, 0]]], ids=["complete", "gaps", "short", "collinear"]
)
def test_columns_constrained_to_be_uncorrelated_are_fitted_one_by_one(y):
    result = fit(y, constraints=[wk.Equal(lambda cov: [cov[0, 1], cov[0, 2], cov[1, 2]])])
    assert_allclose(result.params["mean"], np.nanmean(y, axis=0), atol=1e-8)
    assert_allclose(result.params["cov"], np.diag(np.nanvar(y, axis=0)), atol=1e-8)
    assert result.parameter_count == 6


def test_constraint_supplies_a_covariance_that_the_data_lack():
    y = Y.copy()
    y[:150, 0] = y[150:, 2] = np.nan
    result = fit(y, constraints=[wk.Equal(lambda cov: cov[0, 2])])
    pairs = fit(y[:, :2]).loglik + fit(y[:, 1:]).loglik - fit(y[:, 1:2]).loglik
    assert result.loglik == pytest.approx(pairs, rel=1e-12)
    verdict(y, "unidentified", "both column 0 and column 2", constraints=[wk.Equal(lambda cov: cov[0, 1])])
