"""What all multivariate families share: their input and their distributions."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from multivariate_cases import ALPHA, CASES, COV, MEAN, P, every_case, every_family, problem
from multivariate_reference import normal_rows, t_rows
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import stats

import wilks as wk


def outcome(fit):
    return fit.params, fit.se, fit.loglik, fit.nobs


def assert_same_fit(a, b):
    assert (a.loglik, a.nobs) == pytest.approx((b.loglik, b.nobs), rel=1e-12)
    for name in b.params:
        assert_allclose(a.params[name], b.params[name], rtol=1e-7)
        assert_allclose(a.se[name], b.se[name], rtol=1e-5)


@every_family
def test_distribution(name):
    dist, point, terms = CASES[name]
    y = dist.rvs(100_000, rng=0)
    assert_allclose(dist.logpdf(y[:50]), terms(y[:50], point), rtol=1e-12)
    assert_allclose(dist.pdf(y[:6].reshape(2, 3, 3)), np.exp(terms(y[:6], point)).reshape(2, 3), rtol=1e-12)
    frozen = dist.to_scipy()
    assert dist.logpdf(y[0]) == pytest.approx(
        (frozen.logpmf if name == "multinomial" else frozen.logpdf)(y[0])
    )
    assert np.all(np.abs(dist.mean() - y.mean(axis=0)) < 0.015 * dist.std())
    assert np.all(np.abs(dist.cov() - np.cov(y.T)) < 0.03 * np.outer(dist.std(), dist.std()))
    assert (dist.rvs().shape, dist.rvs((4, 2)).shape) == ((3,), (4, 2, 3))
    assert_equal(dist.logpdf([[np.inf, 0, 0], [np.nan, 0, 0]]), [-np.inf, np.nan])
    assert_equal(pickle.loads(pickle.dumps(dist)).params, dist.params)
    assert wk.fit(dist, y[:50]).loglik == pytest.approx(terms(y[:50], point).sum(), rel=1e-12)


def test_edges_of_the_supports():
    assert wk.Dirichlet([1, 2, 3]).pdf([0, 0.5, 0.5]) == pytest.approx(7.5)
    assert_array_equal(wk.Dirichlet([2, 2]).pdf([[0, 1], [0.3, 0.3], [-1, 2]]), 0)
    assert_allclose(
        wk.Multinomial([0.5, 0.5, 0]).pmf([[1, 1, 0], [0, 0, 0], [1, 0, 1], [0.5, 1, 0]]), [0.5, 1, 0, 0]
    )
    assert wk.Multinomial(P, trials=3).pmf([1, 1, 0]) == 0
    assert np.isnan(wk.MultivariateT(1, MEAN, COV).mean()).all()
    assert np.isposinf(wk.MultivariateT(2, MEAN, COV).var()).all()


@every_case
def test_fitted_distribution(name):
    family, y, options = problem(name)
    fit = wk.fit(family, y, **options)
    assert_equal(fit.dist.params, fit.params)
    assert wk.fit(fit.dist, y, **options).loglik == pytest.approx(fit.loglik, rel=1e-13)


@every_case
def test_layout_and_threads_change_no_bit(name):
    family, y, options = problem(name, 30_000)
    expected = outcome(wk.fit(family, y, threads=1, **options))
    columns = {key: y[:, j].copy() for j, key in enumerate("abc")}
    tables = [columns, pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)]
    for source in (np.asfortranarray(y), np.repeat(y, 2, axis=1)[:, ::2], y[::-1].copy()[::-1], *tables):
        assert_equal(outcome(wk.fit(family, source, threads=3, **options)), expected)
    for table in tables:
        assert_equal(outcome(wk.fit(family, ["a", "b", "c"], data=table, **options)), expected)


def test_floats_and_integers_are_read_exactly():
    y = (100 * normal_rows(600, 12)).round()
    frame = pd.DataFrame(y).astype({0: np.float32, 1: np.float32, 2: np.int16, 5: "Int64"})
    for source in (y.astype(np.float32), y.astype(int), y.tolist(), frame):
        assert_equal(*(outcome(wk.fit(wk.MultivariateNormal, rows)) for rows in (source, y)))


@every_case
def test_weights_are_frequencies(name):
    family, y, options = problem(name)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weights[:300] = 0
    repeated = np.repeat(y, weights, axis=0)
    spoilt = np.where(weights[:, None] > 0, y, np.inf)
    assert_same_fit(wk.fit(family, spoilt, weights=weights, **options), wk.fit(family, repeated, **options))


@every_family
def test_missing_values_raise_or_drop_their_rows(name):
    family, y, _ = problem(name)
    gaps, weights = y.astype(float), np.ones(len(y))
    gaps[400, 1] = gaps[600, 0] = weights[3] = np.nan
    with pytest.raises(wk.DataError, match="column 1 has nan in row 400: a value is missing"):
        wk.fit(family, gaps)
    fit = wk.fit(family, gaps, weights=weights, nan_policy="omit")
    assert_same_fit(fit, wk.fit(family, np.delete(y, [3, 400, 600], axis=0)))
    assert "3 rows with missing values omitted" in fit.summary()


@every_case
def test_bad_values(name):
    family, y, options = problem(name)
    frame = pd.DataFrame(y.astype(float), columns=["a", "b", "c"])
    with pytest.raises(wk.DataError, match="weights has -1 in row 2: weights must be finite and >= 0"):
        wk.fit(family, frame, weights=1 - np.arange(len(y)), **options)
    with pytest.raises(wk.DataError, match="nothing to fit"):
        wk.fit(family, frame, weights=np.zeros(len(y)), **options)
    frame.loc[300, "c"] = -np.inf
    with pytest.raises(wk.DataError, match="column 'c' has -inf in row 300: values must be finite"):
        wk.fit(family, frame, **options)


@pytest.mark.parametrize("name", ["normal", "gaps", "t"])
def test_units_and_offsets_do_not_matter(name):
    family, y, options = problem(name)
    y = np.round(y * 2**20) / 2**20  # so that the offset is added exactly
    units, offsets = 2.0 ** np.array([-300, 0, 300]), np.array([0, 2.0**30, 0])
    plain, moved = wk.fit(family, y, **options), wk.fit(family, y * units + offsets, **options)
    *_, centre, scatter = plain.params
    assert_allclose(moved.params[centre], plain.params[centre] * units + offsets, rtol=1e-9)
    assert_allclose(moved.params[scatter], plain.params[scatter] * np.outer(units, units), rtol=1e-9)
    assert_allclose(moved.se[scatter], plain.se[scatter] * np.outer(units, units), rtol=1e-6)
    shift = np.log(units) @ np.count_nonzero(~np.isnan(y), axis=0)
    assert moved.loglik == pytest.approx(plain.loglik - shift, abs=1e-8)
    for unit in (1e-200, 1e-155, 1e200):
        with pytest.raises(wk.DataError, match="beyond the range of doubles"):
            wk.fit(family, y * unit, **options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda y: wk.MultivariateNormal(cov=[[1, 2], [2, 1]]), ValueError, "positive definite"),
        (lambda y: wk.MultivariateNormal(cov=[[1, 0.5], [0, 1]]), ValueError, "symmetric"),
        (lambda y: wk.MultivariateNormal([0, 0], COV), ValueError, "differ in their number of columns"),
        (lambda y: wk.MultivariateNormal([0, np.nan]), ValueError, "mean must be finite"),
        (lambda y: wk.MultivariateNormal(wk.Param(bounds=(0, 1))), ValueError, "constraints="),
        (lambda y: wk.MultivariateNormal("x"), TypeError, "mean must be None, a Param or numbers"),
        (lambda y: wk.MultivariateNormal(MEAN).rvs(), TypeError, "cov has no value"),
        (lambda y: wk.MultivariateT(df=0), ValueError, "df must be > 0"),
        (lambda y: wk.Multinomial([0.5, 0.6]), ValueError, "sums to 1"),
        (lambda y: wk.Dirichlet(ALPHA).pdf([0.5, 0.5]), ValueError, "must have 3 values"),
        (lambda y: wk.fit(wk.MultivariateNormal([0, 0]), y), ValueError, "does not fit 3 columns"),
        (lambda y: wk.fit(wk.MultivariateNormal, y, start={"mu": 0}), ValueError, "start has 'mu'"),
        (lambda y: wk.fit(wk.MultivariateT, y, nan_policy="marginalize"), ValueError, "for MultivariateT"),
        (lambda y: wk.fit(wk.MultivariateNormal, y[:, 0]), wk.DataError, r"y\[:, None\]"),
        (lambda y: wk.fit(wk.MultivariateNormal, y[:0]), wk.DataError, "empty"),
        (lambda y: wk.fit(wk.MultivariateNormal, y[:, :0]), wk.DataError, "no columns"),
        (lambda y: wk.fit(wk.MultivariateNormal, y, weights=[1, 2]), wk.DataError, "weights has 2 rows"),
        (lambda y: wk.fit(wk.MultivariateNormal, ["a"], data={"b": y}), wk.DataError, "no column 'a'"),
        (lambda y: wk.fit(wk.Dirichlet, pd.DataFrame({"a": ["x"]})), wk.DataError, "column 'a' has 'x'"),
    ],
)
def test_misuse(call, error, message):
    with pytest.raises(error, match=message):
        call(t_rows(20, 3, 5))


@every_case
@pytest.mark.parametrize("method", ["newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"])
def test_named_methods_reach_the_same_maximum(name, method):
    family, y, options = problem(name, 300)
    named, automatic = wk.fit(family, y, method=method, **options), wk.fit(family, y, **options)
    assert named.history[0].loglik < automatic.loglik - 0.1
    assert named.estimate.newton_steps == (named.iterations if method == "newton" else 0)
    assert_same_fit(named, automatic)


@pytest.mark.parametrize("dtype", ["f4", ">f4", "f2", ">f2"])
def test_the_rounding_of_short_numbers_is_allowed_for(dtype):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([3, 4, 5], 200)
    expected = wk.fit(wk.Dirichlet, shares).params["alpha"]
    fit = wk.fit(wk.Dirichlet, shares.astype(dtype))
    np.testing.assert_allclose(fit.params["alpha"], expected, rtol=0.02)
    densities = stats.dirichlet(fit.params["alpha"]).logpdf(shares.T)
    np.testing.assert_allclose(fit.dist.logpdf(shares.astype(dtype)), densities, atol=0.01)
    offset = 10 if dtype.endswith("2") else 1000
    x = rng.normal(offset, 1, (200, 2))
    with pytest.raises(wk.EstimationError, match="collinear"):
        wk.fit(wk.MultivariateNormal, np.c_[x, x.sum(axis=1)].astype(dtype))
