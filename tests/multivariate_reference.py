"""Samples, and plain NumPy and SciPy versions of what the multivariate families compute."""

import numpy as np
from scipy import stats


def normal_rows(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ (np.eye(d) + rng.normal(size=(d, d)) / (2 * d**0.5)) + np.arange(d)


def t_rows(n, d, df, seed=0):
    return normal_rows(n, d, seed) / np.sqrt(np.random.default_rng(seed + 1).chisquare(df, (n, 1)) / df)


def with_gaps(y, share, seed=0):
    return np.where(np.random.default_rng(seed).random(y.shape) < share, np.nan, y)


def triangle(matrix):
    """The lower triangle, column by column."""
    return matrix.T[np.triu_indices(len(matrix))]


def symmetric(numbers, d):
    upper = np.zeros((d, d))
    upper[np.triu_indices(d)] = numbers
    return upper + np.triu(upper, 1).T


def by_pattern(y):
    """For each pattern of missing values, the columns that are seen and the numbers of the rows."""
    seen = ~np.isnan(y)
    keys = seen @ (1 << np.arange(y.shape[1]))
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return [(seen[rows[0]], rows) for rows in groups if seen[rows[0]].any()]


def marginal_terms(y, mean, cov):
    terms = np.zeros(len(y))
    for seen, rows in by_pattern(y):
        terms[rows] = stats.multivariate_normal.logpdf(y[rows][:, seen], mean[seen], cov[np.ix_(seen, seen)])
    return terms


def em_steps(y):
    """The iterates of the EM algorithm for the normal, on each pattern's sums and products."""
    d = y.shape[1]
    groups = []
    for seen, rows in by_pattern(y):
        known = np.column_stack([np.ones(len(rows)), y[rows][:, seen]])
        groups.append((np.flatnonzero(seen), np.flatnonzero(~seen), known.T @ known))
    count = sum(products[0, 0] for *_, products in groups)
    mean, cov = np.nanmean(y, axis=0), np.diag(np.nanvar(y, axis=0))
    while True:
        first, second = np.zeros(d), np.zeros((d, d))
        for seen, unseen, products in groups:
            across = cov[seen]
            slopes = np.linalg.solve(across[:, seen], across)
            fill = np.vstack([mean - mean[seen] @ slopes, slopes])  # from (1, what is seen) to a whole row
            first += products[0] @ fill
            second += fill.T @ products @ fill
            if len(unseen):
                second += products[0, 0] * (cov - across.T @ slopes)
        mean = first / count
        cov = second / count - np.outer(mean, mean)
        cov = (cov + cov.T) / 2
        yield mean, cov


def slopes(function, point, step=1e-3):
    """Derivatives by each coordinate, along a last axis, from differences of fourth order."""

    def along(shift):
        near, far = (function(point + k * shift) - function(point - k * shift) for k in (1, 2))
        return (8 * near - far) / (12 * step)

    return np.stack([along(step * unit) for unit in np.eye(len(point))], axis=-1)


def errors_at_maximum(loglik, point, step=1e-3):
    """Standard errors from differences, after checking that the point is the maximum."""
    cov = np.linalg.inv(-slopes(lambda p: slopes(loglik, p, step), point, step))
    errors = np.sqrt(np.diag(cov))
    np.testing.assert_array_less(np.abs(cov @ slopes(loglik, point, step)), 1e-6 * errors)
    return errors
