"""What every built-in family must do. The references are scipy and the textbook densities in mpmath."""

from itertools import combinations, combinations_with_replacement, pairwise, takewhile

import mpmath as mp
import numpy as np
import pytest
from family_table import TABLE
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import wilks as wk

NAMES = wk.families.__all__
SHARES = np.array([0.0013, 0.047, 0.31, 0.503, 0.77, 0.991])


def every(condition=lambda name: True):
    return pytest.mark.parametrize("name", [name for name in NAMES if condition(name)])


def law(name):
    return getattr(wk, name).formula_law


def at(name, point):
    return getattr(wk, name)(*point)


def usual(name):
    return at(name, TABLE[name].points[0])


def model(dist, fixed=()):
    """The family of `dist`, with the slots that must be given, and those in `fixed`, as they are there."""
    domains = dist.law.domains
    return type(dist)(
        **{key: value for key, value in dist.params.items() if domains[key].known or key in fixed}
    )


def estimable(dist):
    return [key for key, domain in dist.law.domains.items() if not domain.known]


def scipy_logpdf(name, point, y):
    frozen = TABLE[name].scipy(*point)
    return frozen.logpmf(y) if law(name).discrete else frozen.logpdf(y)


def test_table_has_every_family_and_no_other():
    assert sorted(TABLE) == sorted(NAMES)


@every()
def test_distribution_against_scipy(name):
    for point in TABLE[name].points:
        dist, frozen = at(name, point), TABLE[name].scipy(*point)
        y = dist.ppf(SHARES)
        assert_allclose(dist.logpdf(y), scipy_logpdf(name, point, y), rtol=1e-10, atol=1e-12)
        assert_allclose(dist.cdf(y), frozen.cdf(y), rtol=1e-8)
        assert_allclose(dist.sf(y), frozen.sf(y), rtol=1e-8, atol=1e-14)
        assert_allclose(dist.to_scipy().cdf(y), frozen.cdf(y), rtol=1e-12)
        if law(name).discrete:
            assert_array_equal(y, frozen.ppf(SHARES))
            assert_array_equal(dist.isf(SHARES), frozen.isf(SHARES))
        else:
            assert_allclose(frozen.cdf(y), SHARES, rtol=1e-8)
            assert_allclose(frozen.sf(dist.isf(SHARES)), SHARES, rtol=1e-8)
        for ours, theirs in ((dist.mean(), frozen.mean()), (dist.std(), frozen.std())):
            assert ours == pytest.approx(theirs, rel=1e-7) if np.isfinite(theirs) else not np.isfinite(ours)
        low, high = dist.ppf([0, 1])
        assert_array_equal(dist.cdf([-np.inf, low, high, np.inf]), [0, 0, 1, 1])


@every()
def test_random_values_follow_the_distribution(name):
    for point in TABLE[name].points:
        dist = at(name, point)
        y, cuts = dist.rvs(4000, rng=0), dist.ppf(SHARES)
        for cut, share in zip(cuts, TABLE[name].scipy(*point).cdf(cuts), strict=True):
            assert stats.binomtest(int(np.sum(y <= cut)), len(y), share).pvalue > 1e-5


def reference_mass(name, dist, y, outward):
    """The mass beyond `y`, far in a tail, over ever longer pieces until they add nothing."""
    point, end = [mp.mpf(value) for value in dist.params.values()], dist.ppf((1 + outward) / 2)
    origin = mp.mpf(y) + (outward > 0 and law(name).discrete)
    height = TABLE[name].density(origin, *point)

    def relative(distance):
        return TABLE[name].density(origin + outward * distance, *point) / height

    room = abs(end + (outward < 0 and law(name).discrete) - origin)
    if law(name).discrete:
        terms = min(room + 1, 1000)
        mass = mp.fsum(relative(k) for k in range(int(terms)))
        return height * (mass + (mp.sumem(relative, [terms, mp.inf]) if room == mp.inf else 0))
    # Any length will do as the unit; in this one the integrand is of order 1.
    unit = mp.exp(float(dist.logsf(y) if outward > 0 else dist.logcdf(y))) / height
    if room < 10 * unit:
        return height * room * mp.quad(lambda u: relative(room * u), [0, 1])

    def stretched(u):
        return relative(unit * mp.expm1(u)) * mp.exp(u) if unit * mp.expm1(u) < room else 0

    pieces = takewhile(lambda piece: stretched(piece[0]) > 1e-15, pairwise([0, 2, 3, 4, 6, 12, 24, 48]))
    return (
        height
        * unit
        * sum(mp.quad(stretched, piece, method="gauss-legendre", maxdegree=3) for piece in pieces)
    )


@every()
@pytest.mark.parametrize("outward", [-1, 1], ids=["lower", "upper"])
def test_far_tail_against_mpmath(name, outward):
    dist = usual(name)
    quantile, tail, rest = (
        (dist.isf, dist.logsf, dist.logcdf) if outward > 0 else (dist.ppf, dist.logcdf, dist.logsf)
    )
    end = quantile(0)
    if law(name).discrete:
        y = end - outward if np.isfinite(end) else quantile(1e-15)
    elif np.isfinite(end) and end != 0:  # doubles come only so near it
        y = quantile(1e-6)
    else:
        y = quantile(1e-100)
        assert tail(y) == pytest.approx(np.log(1e-100), rel=1e-12)
    with mp.workdps(25):
        mass = reference_mass(name, dist, y, outward)
        assert_allclose(tail(y), float(mp.log(mass)), rtol=1e-10)
        assert_allclose(rest(y), float(mp.log1p(-mass)), rtol=1e-9)


@every()
@pytest.mark.parametrize("extreme", [False, True], ids=["usual", "extreme"])
def test_likelihood_and_its_derivatives_against_mpmath(name, extreme):
    dist = at(name, TABLE[name].extreme) if extreme else usual(name)
    y, free = dist.ppf(SHARES[1:-1]), estimable(dist)
    likelihood, point = wk.likelihood(model(dist), y), np.array([dist.params[key] for key in free])
    known = [mp.mpf(value) for key, value in dist.params.items() if key not in free]

    def total(*values):
        return mp.fsum(mp.log(TABLE[name].density(mp.mpf(row), *values, *known)) for row in y)

    def derivative(*indices):
        orders = [indices.count(k) for k in range(len(free))]
        return float(mp.diff(total, [mp.mpf(value) for value in point], orders))

    with mp.workdps(35):
        assert_allclose(likelihood.value(point), derivative(), rtol=1e-10, atol=1e-10)
        gradient = np.array([derivative(k) for k in range(len(free))])
        hessian = np.zeros((len(free), len(free)))
        for i, j in combinations_with_replacement(range(len(free)), 2):
            hessian[i, j] = hessian[j, i] = derivative(i, j)
    # In units of the curvature, or of the parameter's own size where the likelihood is flatter than that.
    units = np.maximum(np.sqrt(np.abs(np.diag(hessian))), 1e-3 / np.maximum(np.abs(point), 1))
    assert_allclose(likelihood.gradient(point) / units, gradient / units, rtol=1e-8, atol=1e-8)
    areas = np.outer(units, units)
    assert_allclose(likelihood.hessian(point) / areas, hessian / areas, rtol=1e-7, atol=1e-7)


def assert_recovers(fit, dist, true_loglik):
    """By Wilks's theorem, in which a parameter at an end of the support has two degrees of freedom."""
    assert fit.status == "converged"
    assert -1e-9 <= 2 * (fit.loglik - true_loglik) < stats.chi2.isf(1e-5, 2 * len(fit.params))
    for key, estimate in fit.params.items():
        error = fit.se[key]
        margin = 5 * error if np.isfinite(error) else 0.1 * (dist.ppf(0.9) - dist.ppf(0.1))
        assert abs(estimate - dist.params[key]) < margin


@every()
def test_recovery_with_each_set_of_fixed_slots(name):
    dist = usual(name)
    y, free = dist.rvs(3000, rng=1), estimable(dist)
    for fixed in (chosen for count in range(len(free)) for chosen in combinations(free, count)):
        fit = wk.fit(model(dist, fixed), y)
        assert list(fit.params) == [key for key in free if key not in fixed]
        assert_recovers(fit, dist, scipy_logpdf(name, dist.params.values(), y).sum())
        estimate = np.array(list(fit.params.values()))
        likelihood, smooth = wk.likelihood(model(dist, fixed), y), np.isfinite(list(fit.se.values()))
        assert_allclose(fit.loglik, fit.dist.logpdf(y).sum(), rtol=1e-11)
        assert_allclose((likelihood.gradient(estimate) * list(fit.se.values()))[smooth], 0, atol=1e-5)


@every(lambda name: name not in TABLE or TABLE[name].rescale)
@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_change_of_units(name, factor):
    y = usual(name).rvs(500, rng=2)
    plain, scaled = (wk.fit(getattr(wk, name), k * y) for k in (1, factor))
    assert scaled.status == plain.status == "converged"
    assert_allclose(
        list(scaled.params.values()), TABLE[name].rescale(factor, *plain.params.values()), rtol=1e-7
    )
    assert_allclose(scaled.loglik, plain.loglik - len(y) * np.log(factor), rtol=1e-13)
    assert_allclose(scaled.estimate.correlation, plain.estimate.correlation, atol=1e-6)
    assert_allclose(scaled.dist.logsf(factor * y[:5]), plain.dist.logsf(y[:5]), rtol=1e-6)
    assert_allclose(scaled.dist.ppf(SHARES), factor * plain.dist.ppf(SHARES), rtol=1e-6)
    assert_allclose(scaled.dist.std(), factor * plain.dist.std(), rtol=1e-6)


@every(lambda name: not law(name).discrete)
def test_constant_data_have_no_estimate_if_the_density_can_collapse(name):
    try:
        fit = wk.fit(getattr(wk, name), np.full(12, usual(name).ppf(0.6)))
    except wk.EstimationError as error:
        fit = error.fit
    assert fit.status in (["unbounded"] if TABLE[name].collapses else ["converged", "boundary"])


def inspected(dist, rows):
    """Exact, left, right and interval rows in a window of truncation, by quantiles of `dist`."""
    rng = np.random.default_rng(3)
    window = dist.ppf(0.03) - dist.law.discrete, dist.ppf(0.995)
    y = dist.rvs(rows, rng=rng).astype(float)
    y = y[(y > window[0]) & (y <= window[1])]
    first, second = dist.ppf([0.3, 0.8])
    lower = np.select([y <= first, y <= second], [-np.inf, first], second)
    upper = np.select([y <= first, y <= second], [first, second], np.inf)
    exact = rng.random(len(y)) < 0.6
    return np.where(exact, y, lower), np.where(exact, y, upper), window


@every()
@pytest.mark.parametrize("truncated", [False, True], ids=["whole", "truncated"])
def test_censored_likelihood_and_its_derivatives(name, truncated):
    dist = usual(name)
    lower, upper, window = inspected(dist, 40)
    after, through = window if truncated else (-np.inf, np.inf)
    likelihood = wk.likelihood(
        model(dist), wk.Censored(lower, upper), truncation=window if truncated else None
    )
    point = np.array([dist.params[key] for key in likelihood.names])

    ends = np.unique([*lower[lower < upper], *upper[lower < upper], after, through])
    cdf = dict(zip(ends, TABLE[name].scipy(*TABLE[name].points[0]).cdf(ends), strict=True))
    masses = [cdf[min(b, through)] - cdf[max(a, after)] for a, b in zip(lower, upper, strict=True) if a < b]
    exact = scipy_logpdf(name, TABLE[name].points[0], lower[lower == upper]).sum()
    expected = exact + np.log(masses).sum() - len(lower) * np.log(cdf[through] - cdf[after])
    assert_allclose(likelihood.value(point), expected, rtol=1e-9)

    for k, key in enumerate(likelihood.names):
        if dist.law.domains[key].whole:
            continue
        step = 1e-6 * np.eye(len(point))[k]
        for function, derivative in (
            (likelihood.value, likelihood.gradient),
            (likelihood.gradient, likelihood.hessian),
        ):
            difference = (function(point + step) - function(point - step)) / 2e-6
            assert_allclose(derivative(point)[k], difference, rtol=1e-6, atol=1e-6)


@every()
def test_recovery_from_censored_rows(name):
    dist = usual(name)
    y, limit = dist.rvs(1000, rng=4), dist.ppf(0.85)
    censored = wk.Censored.right(np.minimum(y, limit), observed=y <= limit)
    fit = wk.fit(model(dist), censored)
    terms = np.where(
        y <= limit,
        scipy_logpdf(name, dist.params.values(), y),
        TABLE[name].scipy(*TABLE[name].points[0]).logsf(limit),
    )
    assert_recovers(fit, dist, terms.sum())
