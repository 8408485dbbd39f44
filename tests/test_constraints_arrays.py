"""Constraints on estimates that are arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import wilks as wk

RNG = np.random.default_rng(6)
X = RNG.normal(size=(200, 3)) @ RNG.normal(size=(3, 3)) + [1, 2, 3]
N, MEAN, SCATTER = len(X), X.mean(axis=0), np.cov(X.T, bias=True)


def test_equal_means():
    fit = wk.fit(wk.MultivariateNormal, X, constraints=[wk.Equal(lambda mean: np.diff(mean))])
    weights = np.linalg.solve(SCATTER, np.ones(3))
    gap = MEAN - weights @ MEAN / weights.sum()
    cov = SCATTER + np.outer(gap, gap)
    assert_allclose(fit.params["mean"], MEAN - gap, rtol=1e-12)
    assert_allclose(fit.params["cov"], cov, rtol=1e-11)
    assert_allclose(np.diff(np.eye(3)) @ fit.multipliers, N * np.linalg.solve(cov, gap), rtol=1e-9)
    assert fit.parameter_count == 7


def test_diagonal_covariance():
    above = np.triu_indices(3, 1)
    fit = wk.fit(wk.MultivariateNormal, X, constraints=[wk.Equal(lambda cov: cov[above])])
    variances = np.diag(SCATTER)
    assert_allclose(fit.params["cov"], np.diag(variances), rtol=1e-12, atol=1e-14)
    assert_allclose(fit.se["cov"], np.where(np.eye(3), variances * np.sqrt(2 / N), np.nan), rtol=1e-7)
    assert_allclose(fit.multipliers, (N * SCATTER / np.outer(variances, variances))[above], rtol=1e-9)


def test_mirrored_entries_are_redundant():
    with pytest.raises(wk.EstimationError, match="are redundant"):
        wk.fit(wk.MultivariateNormal, X, constraints=[wk.Equal(lambda cov: [cov[0, 1], cov[1, 0]])])


@pytest.mark.filterwarnings("ignore:delta_grad")
def test_dirichlet_against_trust_constr():
    shares = np.random.default_rng(7).dirichlet([1, 2, 3], 100)
    fit = wk.fit(wk.Dirichlet, shares, constraints=[wk.Equal(lambda alpha: alpha @ alpha - 30)])
    peer = optimize.minimize(
        lambda alpha: -stats.dirichlet.logpdf(shares.T, alpha).mean(),
        np.full(3, np.sqrt(10)),
        method="trust-constr",
        jac="3-point",
        constraints=optimize.NonlinearConstraint(lambda alpha: alpha @ alpha, 30, 30),
    )
    assert_allclose(fit.params["alpha"], peer.x, rtol=1e-6)
    assert_allclose(fit.multipliers, len(shares) * peer.v[0], rtol=1e-5)


@pytest.mark.parametrize("counts", [[10, 20, 30, 40], [0, 20, 30, 50]])
def test_independence_in_a_table(counts):
    fit = wk.fit(wk.Multinomial, [counts], constraints=[wk.Equal(lambda p: p[0] * p[3] - p[1] * p[2])])
    table = np.reshape(counts, (2, 2)) / 100
    row, column = table.sum(axis=1), table.sum(axis=0)
    assert_allclose(fit.params["p"], np.outer(row, column).ravel(), rtol=1e-12)
    variance = (column[0] ** 2 * row.prod() + row[0] ** 2 * column.prod()) / 100
    assert fit.se["p"][0] == pytest.approx(np.sqrt(variance), rel=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_ordered_cells_are_the_isotonic_regression(seed):
    counts = np.random.default_rng(seed).poisson(np.linspace(0.5, 9, 8))
    # The max-min formula.
    expected = [
        max(min(counts[i : j + 1].mean() for j in range(k, 8)) for i in range(k + 1)) for k in range(8)
    ]
    fit = wk.fit(wk.Multinomial, [counts], constraints=[wk.AtLeast(lambda p: np.diff(p))])
    assert_allclose(fit.params["p"], expected / counts.sum(), rtol=1e-9, atol=1e-12)


def test_what_the_model_meets_anyway_is_redundant():
    with pytest.raises(wk.EstimationError, match="is redundant"):
        wk.fit(wk.MultivariateNormal, X, constraints=[wk.Equal(lambda cov: cov[0, 1] - cov[1, 0])])


@pytest.mark.parametrize("method", ["auto", "scoring", "bhhh", "bfgs"])
@pytest.mark.parametrize("counts", [[10, 20, 30], [3, 0, 5], [2e9, 5e6, 1, 7]])
def test_the_multinomial_takes_the_textbook_constraint(counts, method):
    fit = wk.fit(wk.Multinomial, counts, constraints=[wk.Equal(lambda p: p.sum() - 1)], method=method)
    plain, n = wk.fit(wk.Multinomial, counts), sum(counts)
    assert_allclose(fit.params["p"], np.divide(counts, n), rtol=1e-9)
    assert_allclose(fit.multipliers, [n], rtol=1e-9)
    assert_allclose(fit.se["p"], plain.se["p"], rtol=1e-4)
    assert (fit.status, fit.parameter_count) == (plain.status, len(counts) - 1)
    assert fit.loglik == pytest.approx(plain.loglik, abs=1e-5)


def test_the_textbook_constraint_beside_another():
    counts, whole = np.array([30, 50, 20]), wk.Equal(lambda p: 1 - sum(p))
    fit = wk.fit(wk.Multinomial, counts, constraints=[wk.Equal(lambda p: p[0] - 0.5), whole])
    assert_allclose(fit.params["p"], [0.5, 25 / 70, 10 / 70], rtol=1e-12)
    assert_allclose(fit.multipliers @ [[1, 0, 0], [-1, -1, -1]], counts / fit.params["p"], rtol=1e-9)
    assert fit.parameter_count == 1
    with pytest.raises(wk.EstimationError, match="are redundant"):
        wk.fit(wk.Multinomial, counts, constraints=[whole, whole])


@pytest.mark.parametrize("h", [lambda p: p[0], lambda p: p[0] * p[3] - p[1] * p[2]])
def test_an_equality_counts_also_where_empty_cells_meet_it(h):
    fit = wk.fit(wk.Multinomial, [0, 0, 5, 9], constraints=[wk.Equal(h)])
    assert (fit.status, fit.parameter_count) == ("boundary", 2)


def never_together(seed, correlation=0.0):
    """Rows whose likelihood does not depend on cov[0, 2]."""
    cov = np.full((3, 3), correlation) + (1 - correlation) * np.eye(3)
    rows = np.random.default_rng(seed).normal(size=(300, 3)) @ np.linalg.cholesky(cov).T
    rows[:150, 0] = rows[150:, 2] = np.nan
    return rows


def fit_with_gaps(rows, h):
    return wk.fit(wk.MultivariateNormal, rows, nan_policy="marginalize", constraints=[wk.Equal(h)])


@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_a_curved_ridge_is_a_maximum_only_if_a_constraint_closes_it(seed):
    rows = never_together(seed)
    with pytest.raises(wk.EstimationError, match="unidentified"):
        fit_with_gaps(rows, lambda cov: cov[0, 1])
    # The likelihood factors into that of column 1 and two regressions on it.
    loglik = stats.norm.logpdf(rows[:, 1], *stats.norm.fit(rows[:, 1])).sum()
    for x, y in (rows[150:, [1, 0]].T, rows[:150, [1, 2]].T):
        residuals = y - np.polyval(np.polyfit(x, y, 1), x)
        loglik += stats.norm.logpdf(residuals, 0, residuals.std()).sum()
    assert fit_with_gaps(rows, lambda cov: cov[0, 2] - cov[0, 1]).loglik == pytest.approx(loglik, rel=1e-12)


def test_a_constraint_that_makes_the_covariance_singular():
    with pytest.raises(wk.EstimationError, match="becomes singular"):
        fit_with_gaps(never_together(0, correlation=0.9), lambda cov: cov[0, 2])


@pytest.mark.parametrize("method", ["auto", "newton", "lbfgs"])
@pytest.mark.parametrize(
    "counts", [[10, 20, 30, 40], [3, 0, 5, 1], [0, 10, 3, 6], [20, 0, 0, 5], [2e6, 5e6, 1e4, 7]]
)
def test_multinomial_cells_by_a_lagrange_constraint(counts, method):
    n = sum(counts)
    fit = wk.maximize(
        lambda p: special.xlogy(counts, p).sum(),
        {"p": np.full(4, 0.5)},
        bounds={"p": (0, None)},
        constraints=[wk.Equal(lambda p: p.sum() - 1)],
        method=method,
    )
    p = np.divide(counts, n)
    assert fit.status == ("converged" if all(counts) else "boundary")
    assert_allclose(fit.params["p"], p, rtol=1e-6)
    assert fit.params["p"].sum() == pytest.approx(1, rel=1e-15, abs=0)
    assert_allclose(fit.multipliers, [n], rtol=1e-7)
    assert_allclose(fit.se["p"], np.where(p > 0, np.sqrt(p * (1 - p) / n), np.nan), rtol=1e-4)
    assert fit.parameter_count == np.count_nonzero(counts) - 1


@pytest.mark.parametrize("with_gradient", [False, True])
def test_leading_eigenvector_on_the_sphere(with_gradient):
    fit = wk.maximize(
        lambda v: v @ SCATTER @ v,
        {"v": np.ones(3)},
        gradient=(lambda v: {"v": 2 * SCATTER @ v}) if with_gradient else None,
        constraints=[wk.Equal(lambda v: v @ v - 1)],
    )
    eigenvalues, eigenvectors = np.linalg.eigh(SCATTER)
    assert_allclose(abs(fit.params["v"]), abs(eigenvectors[:, -1]), rtol=1e-8)
    assert_allclose(fit.multipliers, eigenvalues[-1:], rtol=1e-8)


def test_hock_schittkowski_71():
    def cost(x):
        return x[0] * x[3] * x[:3].sum() + x[2]

    start, equal, at_least = np.array([1.0, 5, 5, 1]), lambda x: x @ x - 40, lambda x: np.prod(x) - 25
    fit = wk.maximize(
        lambda x: -cost(x),
        {"x": start},
        bounds={"x": (1, 5)},
        constraints=[wk.Equal(equal), wk.AtLeast(at_least)],
    )
    constraints = [{"type": "eq", "fun": equal}, {"type": "ineq", "fun": at_least}]
    peer = optimize.minimize(
        cost, start, method="SLSQP", bounds=[(1, 5)] * 4, constraints=constraints, tol=1e-13
    )
    assert_allclose(fit.params["x"], peer.x, rtol=1e-6)
    assert (fit.status, fit.parameter_count) == ("boundary", 1)


@pytest.mark.parametrize("method", ["auto", "newton", "lbfgs"])
def test_a_step_is_judged_on_the_bound_that_it_reaches(method):
    """A bit short of zero, the log-likelihood of a rare cell is still finite."""
    rng = np.random.default_rng(0)
    for _ in range(12):
        counts = np.round([2e6, 5e6, 1e4, 7] * rng.uniform(0.5, 2, 4))
        fit = wk.maximize(
            lambda p, counts=counts: special.xlogy(counts, p).sum(),
            {"p": np.full(4, 0.5)},
            bounds={"p": (0, None)},
            constraints=[wk.Equal(lambda p: p.sum() - 1)],
            method=method,
        )
        shares = counts / counts.sum()
        errors = np.sqrt(shares * (1 - shares) / counts.sum())
        assert (np.abs(fit.params["p"] - shares) < 1e-3 * errors).all()
