"""The multivariate t, the Dirichlet and the multinomial."""

import mpmath as mp
import numpy as np
import pytest
from multivariate_reference import errors_at_maximum, normal_rows, symmetric, t_rows, triangle
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import wilks as wk

LIGHT_TAILS = np.random.default_rng(0).uniform(size=(200, 2))


@pytest.mark.parametrize("fixed", [{}, {"df": 3.0}, {"loc": np.array([0.1, 1])}, {"shape": np.eye(2)}])
def test_t_estimate_is_the_maximum_with_the_observed_information(fixed):
    y = t_rows(600, 2, 4)
    result = wk.fit(wk.MultivariateT(**fixed), y)

    def flat(named):
        return np.hstack([triangle(value) if np.ndim(value) == 2 else value for value in named.values()])

    def loglik(p):
        numbers, values = list(p), dict(fixed)
        for name in result.params:
            taken = [numbers.pop(0) for _ in range({"df": 1, "loc": 2, "shape": 3}[name])]
            values[name] = symmetric(taken, 2) if name == "shape" else np.squeeze(taken)[()]
        return stats.multivariate_t.logpdf(y, **values).sum()

    point = flat(result.params)
    assert result.loglik == pytest.approx(loglik(point), rel=1e-13)
    assert_allclose(flat(result.se), errors_at_maximum(loglik, point), rtol=1e-5)
    assert result.parameter_count == len(point)


@pytest.mark.parametrize("df", [0.3, 1, 30])
def test_t_in_one_dimension_is_students(df):
    y = t_rows(5000, 1, df)
    ours, theirs = wk.fit(wk.MultivariateT, y), wk.fit(wk.StudentT, y)
    assert ours.loglik == pytest.approx(theirs.loglik, abs=1e-8)
    assert ours.params["df"] == pytest.approx(theirs.params["df"], rel=1e-6)


def test_t_survives_outliers_that_make_the_covariance_singular():
    y = t_rows(1000, 3, 1)
    y[0] = 1e30
    result = wk.fit(wk.MultivariateT, y)
    truth = stats.multivariate_t(np.zeros(3), np.cov(normal_rows(1000, 3).T), 1)
    assert result.status == "converged"
    assert result.loglik > truth.logpdf(y).sum()


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize("centre", [None, 0.5])
def test_t_tends_to_the_normal(method, centre):
    result = wk.fit(wk.MultivariateT(loc=centre), LIGHT_TAILS, method=method)
    normal = wk.fit(wk.MultivariateNormal(mean=centre), LIGHT_TAILS)
    assert (result.status, result.params["df"]) == ("boundary", np.inf)
    assert np.isnan(result.se["df"])
    assert result.loglik == pytest.approx(normal.loglik, rel=1e-13)
    assert_allclose(result.se["shape"], normal.se["cov"], rtol=1e-6)
    assert isinstance(result.dist, wk.MultivariateNormal)


def test_t_with_bounded_or_infinite_df():
    bounded = wk.fit(wk.MultivariateT(df=wk.Param(bounds=(2, 20))), LIGHT_TAILS)
    assert (bounded.status, bounded.params["df"]) == ("boundary", 20)
    assert bounded.loglik == pytest.approx(wk.fit(wk.MultivariateT(df=20), LIGHT_TAILS).loglik, rel=1e-12)
    assert_allclose(
        wk.fit(wk.MultivariateT(df=np.inf), LIGHT_TAILS).params["shape"], np.cov(LIGHT_TAILS.T, ddof=0)
    )


def test_t_has_no_estimate_on_a_plane_or_with_most_rows_tied():
    y = t_rows(200, 3, 4)
    with pytest.raises(wk.EstimationError, match=r"unbounded.*column 0 and column 2"):
        wk.fit(wk.MultivariateT, y[:, [0, 1, 0]])
    y[:150] = 1
    for model in (wk.MultivariateT, wk.MultivariateT(df=2)):
        with pytest.raises(wk.EstimationError, match="unbounded"):
            wk.fit(model, y)


@pytest.mark.parametrize("alpha", [[2, 5, 1], [0.02, 0.05], [0.03, 300, 1, 1], np.linspace(1, 9, 40)])
def test_dirichlet_solves_its_equations(alpha):
    gammas = np.random.default_rng(0).gamma(alpha, size=(400, len(alpha)))
    y = gammas / gammas.sum(axis=1, keepdims=True)
    result = wk.fit(wk.Dirichlet, y)
    found = result.params["alpha"]
    assert_allclose(special.psi(found) - special.psi(found.sum()), np.log(y).mean(axis=0), atol=1e-10)
    information = 400 * (np.diag(special.polygamma(1, found)) - special.polygamma(1, found.sum()))
    assert_allclose(result.cov(), np.linalg.inv(information), rtol=1e-6)
    assert result.loglik == pytest.approx(stats.dirichlet.logpdf(y.T, found).sum(), rel=1e-11)


def test_dirichlet_keeps_its_digits_at_large_alpha():
    y = np.random.default_rng(0).dirichlet([2e8, 5e8, 1e8], 30)
    result = wk.fit(wk.Dirichlet, y)
    with mp.workdps(50):
        alpha = [mp.mpf(a) for a in result.params["alpha"]]
        powers = sum((a - 1) * mp.log(s / mp.fsum(row)) for row in y for a, s in zip(alpha, row, strict=True))
        expected = float(30 * (mp.loggamma(sum(alpha)) - sum(map(mp.loggamma, alpha))) + powers)
    assert result.loglik == pytest.approx(expected, abs=1e-8)
    assert result.dist.logpdf(y).sum() == pytest.approx(expected, abs=1e-8)


def test_dirichlet_rows_sum_to_one_within_their_rounding():
    y = np.random.default_rng(0).dirichlet([2, 5, 1], 300)
    expected = wk.fit(wk.Dirichlet, y).params["alpha"]
    assert_allclose(wk.fit(wk.Dirichlet, y.astype(np.float32)).params["alpha"], expected, rtol=1e-6)
    y[7, 1] += 1e-7
    with pytest.raises(wk.DataError, match=r"1\.000000\d* in row 7: each row must sum to 1"):
        wk.fit(wk.Dirichlet, y)
    y[5] = [0.5, 0.5, 0]
    with pytest.raises(wk.DataError, match=r"column 2 has 0\.0 in row 5: Dirichlet shares must be > 0"):
        wk.fit(wk.Dirichlet, y)


@pytest.mark.parametrize("count", [1, 1000])
def test_dirichlet_of_equal_rows_has_no_estimate(count):
    with pytest.raises(wk.EstimationError, match=r"unbounded.*all the same"):
        wk.fit(wk.Dirichlet, np.tile([0.1, 0.2, 0.7], (count, 1)))


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_multinomial_gives_the_shares_of_the_counts(method):
    rng = np.random.default_rng(0)
    y = rng.multinomial(rng.integers(1, 30, 500), [0.1, 0.5, 0.15, 0.25])
    p = y.sum(axis=0) / y.sum()
    result = wk.fit(wk.Multinomial, y, method=method)
    assert_allclose(result.params["p"], p, rtol=1e-12)
    assert_allclose(result.cov(), (np.diag(p) - np.outer(p, p)) / y.sum(), rtol=1e-6)
    assert result.loglik == pytest.approx(stats.multinomial.logpmf(y, y.sum(axis=1), p).sum(), rel=1e-12)
    assert (result.parameter_count, result.nobs, result.iterations > 0) == (3, 500, method == "newton")


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize("counts", [[3, 0, 5], [0, 0, 7], [0, 1, 2, 0, 1000]])
def test_empty_cells_are_on_the_boundary(counts, method):
    result = wk.fit(wk.Multinomial, counts, method=method)
    n = sum(counts)
    p = np.divide(counts, n)
    assert result.status == "boundary"
    assert_allclose(result.params["p"], p, rtol=1e-10)
    assert_allclose(result.se["p"], np.where(p % 1, np.sqrt(p * (1 - p) / n), np.nan), rtol=1e-6)
    assert result.loglik == pytest.approx(stats.multinomial.logpmf(counts, n, p), abs=1e-10)
    assert_allclose(result.dist.mean(), counts)


def test_multinomial_keeps_its_digits_at_large_counts():
    counts = [3 * 10**14, 10**14, 12345]
    with mp.workdps(50):
        n = mp.mpf(sum(counts))
        expected = mp.loggamma(n + 1) + sum(k * mp.log(k / n) - mp.loggamma(k + 1) for k in counts)
    assert wk.fit(wk.Multinomial, counts).loglik == pytest.approx(float(expected), rel=1e-13)


def test_multinomial_with_many_cells():
    counts = np.random.default_rng(0).poisson(30, 20_000)
    assert_array_equal(wk.fit(wk.Multinomial, counts).params["p"], counts / counts.sum())


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (wk.Multinomial, [[1, 2], [3, -1]], "column 1 has -1 in row 1: counts must be whole"),
        (wk.Multinomial, [[1, 2], [0.5, 1]], "column 0 has 0.5 in row 1: counts must be whole"),
        (wk.Multinomial([1, 0]), [[1, 0], [3, 2]], "column 1 has 2 in row 1: its probability is fixed at 0"),
        (wk.Multinomial(trials=3), [[1, 2], [3, 2]], "5.0 in row 1: each row must sum to trials=3"),
        (wk.Multinomial, [[1], [2]], "at least two categories"),
    ],
)
def test_bad_counts(model, y, message):
    with pytest.raises(wk.DataError, match=message):
        wk.fit(model, y)


def test_no_trials():
    with pytest.raises(wk.EstimationError, match=r"unidentified.*Every count is 0"):
        wk.fit(wk.Multinomial, [0, 0, 0])


def test_hardy_weinberg_proportions_by_a_constraint():
    result = wk.fit(wk.Multinomial, [30, 5, 0], constraints=[wk.Equal(lambda p: p[1] ** 2 - 4 * p[0] * p[2])])
    share = 65 / 70
    assert_allclose(result.params["p"], [share**2, 2 * share * (1 - share), (1 - share) ** 2])
    assert (result.status, result.parameter_count) == ("converged", 1)


def test_constraints_on_the_t_and_its_limit():
    capped = wk.fit(wk.MultivariateT, LIGHT_TAILS, constraints=[wk.AtLeast(lambda df: 30 - df)])
    assert capped.loglik == pytest.approx(wk.fit(wk.MultivariateT(df=30), LIGHT_TAILS).loglik, rel=1e-12)
    t = wk.fit(wk.MultivariateT, LIGHT_TAILS, constraints=[wk.Equal(lambda loc: loc - 0.5)])
    assert t.params["df"] == np.inf
    assert t.loglik == pytest.approx(wk.fit(wk.MultivariateNormal(mean=0.5), LIGHT_TAILS).loglik, rel=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_t_with_a_narrow_fixed_shape_finds_the_best_of_its_many_centres(seed):
    y = 10 * normal_rows(12, 2, seed)
    density = stats.multivariate_t([0, 0], 0.1, 1)
    at_rows = max(density.logpdf(y - row).sum() for row in y)
    assert wk.fit(wk.MultivariateT(df=1, shape=0.1), y).loglik > at_rows
