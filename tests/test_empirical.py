import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.emplike.descriptive import DescStat

import wilks as wk

pytestmark = pytest.mark.filterwarnings("ignore:DescStat:FutureWarning")

RNG = np.random.default_rng(6)
Y = RNG.gamma(2, 1.5, 40)
ROWS = RNG.normal(size=(30, 3)) @ [[1, 0.5, 0], [0, 1, 0.3], [0, 0, 2]]
COUNTS = RNG.poisson(3, 40).astype(float)
ZERO = (np.inf, 0)


def moments(y, *, mu, var):
    return [y - mu, (y - mu) ** 2 - var]


def poisson(y, *, mu):
    return [y - mu, (y - mu) ** 2 - mu]


def primal(g):
    """The weights that maximise their product, found directly under the constraints."""
    g = np.column_stack(g)
    n = len(g)
    matrix = np.vstack([np.ones(n), g.T]) / n
    target = np.eye(len(matrix))[0]
    found = optimize.minimize(
        lambda w: -np.log(w).sum(),
        np.ones(n),
        jac=lambda w: -1 / w,
        method="SLSQP",
        bounds=[(1e-6, n)] * n,
        constraints={"type": "eq", "fun": lambda w: matrix @ w - target, "jac": lambda w: matrix},
        options={"ftol": 1e-13, "maxiter": 500},
    )
    return 2 * found.fun, found.x / n


def verdict(test):
    return test.statistic, test.pvalue


def test_mean_agrees_with_statsmodels():
    ours, theirs = wk.empirical_likelihood(Y), DescStat(Y)
    assert ours.estimate == pytest.approx(Y.mean(), rel=1e-14)
    assert ours.se == pytest.approx(Y.std() / len(Y) ** 0.5)
    np.testing.assert_allclose(ours.weights, 1 / len(Y), rtol=1e-12)
    for value in (1.5, 2.8, 3.3, 4):
        assert verdict(ours.test(value)) == pytest.approx(tuple(theirs.test_mean(value))[:2], rel=1e-7)
    assert ours.confint() == pytest.approx(theirs.ci_mean(), rel=1e-7)
    assert ours.confint(level=0.5) == pytest.approx(theirs.ci_mean(sig=0.5), rel=1e-7)


def test_vector_mean():
    ours, value = wk.empirical_likelihood(ROWS), np.array([0.2, -0.1, 0.4])
    statistic, weights = primal((ROWS - value).T)
    np.testing.assert_allclose(ours.estimate, ROWS.mean(axis=0), rtol=1e-12)
    assert ours.test(value) == pytest.approx((statistic, 3, stats.chi2.sf(statistic, 3)), rel=1e-8)
    assert ours.test(value).statistic == pytest.approx(DescStat(ROWS).mv_test_mean(value)[0], rel=1e-7)
    np.testing.assert_allclose(ours.weights_at(value), weights, rtol=1e-5)
    np.testing.assert_allclose(ours.confint()[2], DescStat(ROWS[:, 2]).ci_mean(), rtol=1e-6)
    assert ours.test({2: 0.4, 0: 0.2}).statistic == pytest.approx(primal((ROWS - value).T[::2])[0], rel=1e-8)


def test_profiling_a_mean_out_leaves_the_others_alone():
    both = wk.empirical_likelihood(ROWS[:, :2], lambda x, y, *, a, b: [x - a, y - b])
    alone = wk.empirical_likelihood(ROWS[:, 1])
    assert both.confint("b") == pytest.approx(alone.confint(), rel=1e-9)
    far = ROWS[:, 1].max() - 1e-3
    assert both.test({"b": far}).statistic == pytest.approx(alone.test(far).statistic, rel=1e-8)


def test_variance_with_the_mean_profiled_out():
    ours, theirs = wk.empirical_likelihood(Y, moments), DescStat(Y)
    assert ours.estimate == pytest.approx({"mu": Y.mean(), "var": Y.var()}, rel=1e-12)
    for value in (1, 2, 3):
        assert ours.test({"var": value}).statistic == pytest.approx(theirs.test_var(value)[0], rel=1e-6)
    assert ours.confint("var") == pytest.approx(theirs.ci_var(), rel=1e-6)
    assert ours.test([3, 4]).statistic == pytest.approx(primal(moments(Y, mu=3, var=4))[0], rel=1e-8)


def test_more_equations_than_parameters():
    ours = wk.empirical_likelihood(COUNTS, poisson)
    best = optimize.minimize_scalar(lambda mu: primal(poisson(COUNTS, mu=mu))[0], bounds=(2.4, 3.6))
    assert ours.estimate["mu"] == pytest.approx(best.x, abs=2e-5)
    assert ours.overidentification()[:2] == pytest.approx((best.fun, 1), abs=1e-7)
    np.testing.assert_allclose(ours.weights, primal(poisson(COUNTS, **ours.estimate))[1], rtol=1e-5)
    for end in ours.confint("mu"):
        assert primal(poisson(COUNTS, mu=end))[0] - best.fun == pytest.approx(stats.chi2.ppf(0.95, 1))
    assert "all equations hold" in repr(ours)


def test_regression_on_a_table():
    frame = pd.DataFrame({"note": "text", "y": ROWS[:, 1], "year": 2000 + ROWS[:, 0]})

    def line(year, y, *, level, slope):
        return [y - level - slope * year, year * (y - level - slope * year)]

    ours = wk.empirical_likelihood(frame, line)
    assert list(ours.estimate.values()) == pytest.approx(np.polyfit(frame.year, frame.y, 1)[::-1], rel=1e-8)
    for end in ours.confint("slope"):
        best = optimize.minimize_scalar(
            lambda level, end=end: primal(line(*ROWS.T[:2], level=level, slope=end))[0], bounds=(-0.6, 0.6)
        )
        assert best.fun == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-6)


def test_a_profile_with_two_branches():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 10, 12)
    rng.random(12), rng.poisson(np.exp(x / 20))

    def correlation(x, y, *, mx, my, sx, sy, rho):
        dx, dy = x - mx, y - my
        return dx, dy, dx**2 - sx**2, dy**2 - sy**2, dx * dy - rho * sx * sy

    ours = wk.empirical_likelihood({"x": x, "y": x + rng.normal(0, 9, 12)}, correlation)
    for end in ours.confint("rho"):
        assert ours.test({"rho": end}).pvalue == pytest.approx(0.05)


def test_a_weak_instrument_has_no_bounds():
    z, x, y = np.random.default_rng(1).normal(size=(3, 50))
    ours = wk.empirical_likelihood({"x": x, "y": y, "z": z}, lambda x, y, z, *, b: z * (y - b * x))
    assert DescStat(z * x).test_mean(0)[1] > 0.05  # the limit as b grows
    assert np.isinf(ours.confint("b")).any()


def test_the_hull_of_a_mean():
    ours = wk.empirical_likelihood(Y)
    for value in (Y.min(), Y.max(), -1, 1e300, np.inf):
        assert verdict(ours.test(value)) == ZERO
    with pytest.raises(ValueError, match="convex hull"):
        ours.weights_at(Y.max())


@pytest.mark.parametrize("share", [1e-200, 1e-20, 1e-3, 0.9, 1 - 2**-52])
def test_two_values_give_the_binomial_ratio(share):
    y = np.repeat([0.0, 1.0], [7, 3])
    expected = 2 * (3 * np.log(0.3 / share) + 7 * np.log(0.7 / (1 - share)))
    assert wk.empirical_likelihood(y).test(share).statistic == pytest.approx(expected, rel=1e-11)


def test_the_hull_in_a_plane():
    corners = np.array([[0, 0], [4, 1], [1, 3]])
    ours = wk.empirical_likelihood(corners)
    for shares in ([0.5, 0.5, 0], [0, 0.3, 0.7], [1, 0, 0], [0.6, 0.6, -0.2], [-1e-9, 0.5, 0.5 + 1e-9]):
        assert verdict(ours.test(shares @ corners)) == ZERO
    for shares in ([0.2, 0.3, 0.5], [1e-9, 0.5, 0.5 - 1e-9]):
        expected = -2 * np.log(3 * np.array(shares)).sum()
        assert ours.test(shares @ corners).statistic == pytest.approx(expected, rel=1e-6)


def test_the_hull_agrees_with_linear_programming():
    ours = wk.empirical_likelihood(ROWS)
    for value in np.random.default_rng(0).normal(size=(40, 3)) * 1.2:
        inside = optimize.linprog(np.zeros(30), A_eq=[*ROWS.T, np.ones(30)], b_eq=[*value, 1]).success
        assert np.isfinite(ours.test(value).statistic) == inside


def test_the_hull_with_a_nuisance():
    ours, widest = wk.empirical_likelihood(Y, moments), np.ptp(Y) ** 2 / 4
    for null in ({"mu": Y.max()}, {"var": -1}, {"var": 1.01 * widest}):
        assert verdict(ours.test(null)) == ZERO
    assert 100 < ours.test({"var": 0.99 * widest}).statistic < np.inf


@pytest.mark.parametrize(("offset", "unit"), [(2.0**40, 1), (-1e9, 1), (0, 1e-100), (0, 1e100)])
def test_offsets_and_units(offset, unit):
    y = np.round(Y * 64) / 64
    for equations, name in ((None, "mean"), (lambda y, *, mu, sd: moments(y, mu=mu, var=sd**2), "mu")):
        plain, moved = (wk.empirical_likelihood(data, equations) for data in (y, offset + unit * y))
        assert moved.test({name: offset + unit * 2.5}) == pytest.approx(plain.test({name: 2.5}), rel=1e-6)
        expected = offset + unit * np.array(plain.confint(name))
        np.testing.assert_allclose(moved.confint(name), expected, rtol=1e-9 if offset == 0 else 5e-16)
    assert moved.confint("sd") == pytest.approx(unit * np.array(plain.confint("sd")), rel=1e-6, abs=0)


def test_columns_of_extreme_units():
    units, value = np.array([1e-250, 1, 1e250]), np.array([0.2, -0.1, 0.4])
    expected = wk.empirical_likelihood(ROWS).test(value)
    assert wk.empirical_likelihood(ROWS * units).test(value * units) == pytest.approx(expected)


def test_threads_and_later_changes_leave_the_bits_alone():
    y = np.random.default_rng(0).exponential(size=30_000)
    one, two = (wk.empirical_likelihood(y, moments, threads=count) for count in (1, 2))
    expected = one.confint()
    y[:] = 0
    assert two.confint() == expected


def test_forms_of_the_same_data():
    expected, table = wk.empirical_likelihood(Y).confint(), {"y": Y, "other": -Y}
    assert wk.empirical_likelihood(list(Y)).confint() == expected
    assert wk.empirical_likelihood(pd.Series(Y)).confint() == expected
    assert wk.empirical_likelihood("y", data=table).confint() == expected
    assert wk.empirical_likelihood([*Y, np.nan], nan_policy="omit").confint() == expected
    assert wk.empirical_likelihood(pd.DataFrame({"y": Y, "z": COUNTS})).confint("y") == expected
    named = wk.empirical_likelihood(["other", "y"], lambda y, other, *, m: y - m, data=table)
    assert named.confint("m") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "equations", "message"),
    [
        ([1, np.nan, 2], None, "row 1: a value is missing"),
        ([1, np.inf, 2], None, "must be finite"),
        ([], None, "empty"),
        ([0.1] * 3, None, "constant"),
        (ROWS @ [[1, 0, 1], [0, 1, 1], [0, 0, 0]], None, "column 2 is a linear function"),
        (Y, lambda y, mu: y - mu, r"after a \*"),
        (Y, lambda y, *, a, b: y - a - b, "at least one for each"),
        (Y, lambda y, *, a, b: [y - a - b, y**2 - (a + b) ** 2 - Y.var()], "do not determine a and b"),
        (Y, lambda y, *, q: (y <= q) - 0.5, "smoothly"),
        (Y, lambda y, *, mu: [y - mu, 2 * y - 2 * mu], "equation 1 is zero in every row, or a linear"),
        (Y, lambda y, *, mu: [y - mu, y], "no weights"),
        (Y, lambda y, *, mu: np.log(-y) - mu, "not finite"),
        ({"y": Y}, lambda x, *, mu: x - mu, "the columns are"),
    ],
)
def test_bad_input(y, equations, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wk.empirical_likelihood(y, equations)


def test_bad_questions():
    ours = wk.empirical_likelihood(Y, moments)
    for value in (3, [3, np.nan], {}, {"sigma": 1}):
        with pytest.raises(ValueError, match="'mu', 'var'"):
            ours.test(value)
    with pytest.raises(ValueError, match="level"):
        ours.confint(level=95)
    with pytest.raises(ValueError, match="left over"):
        ours.overidentification()


FREQUENCIES = np.random.default_rng(1).integers(0, 5, 40)


def answers(result, null):
    parts = (result.estimate, result.se, result.confint())
    numbers = [list(part.values()) if isinstance(part, dict) else part for part in parts]
    return np.concatenate([*numbers, result.test(null), result.nobs], axis=None)


CASES = [
    (Y, None, 3.4),
    (np.c_[Y, COUNTS], None, {1: 3.2}),
    (Y, moments, {"var": 6}),
    (COUNTS, poisson, 3.2),
]


@pytest.mark.parametrize(("y", "equations", "null"), CASES)
def test_weights_are_frequencies(y, equations, null):
    weighted = wk.empirical_likelihood(y, equations, weights=FREQUENCIES)
    repeated = wk.empirical_likelihood(np.repeat(y, FREQUENCIES, axis=0), equations)
    np.testing.assert_allclose(answers(weighted, null), answers(repeated, null), rtol=1e-6)
    rows = np.repeat(np.arange(40), FREQUENCIES)
    pooled = np.bincount(rows, repeated.weights_at(null), 40)
    np.testing.assert_allclose(weighted.weights_at(null), pooled, rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
@pytest.mark.parametrize("decades", [1, 9])
def test_fractional_weights(unit, decades):
    weights = unit * 10 ** np.random.default_rng(2).uniform(-decades, 0, 40)
    result = wk.empirical_likelihood(Y, weights=weights)
    assert result.estimate == pytest.approx(np.average(Y, weights=weights), rel=1e-9)
    for null in np.quantile(Y, [0.02, 0.3, 0.8, 0.99]):
        g = Y - null
        ends = -(1 - 1e-14) / g.max(), -(1 - 1e-14) / g.min()
        root = optimize.brentq(lambda t, g=g: weights @ (g / (1 + t * g)), *ends, xtol=1e-17)
        assert result.test(null).statistic == pytest.approx(2 * weights @ np.log1p(root * g), rel=1e-6)


def test_weights_from_a_table_with_gaps():
    frame = pd.DataFrame({"y": [1, 2, np.nan, 4, np.inf, 9, 5], "w": [2, 1, 1, 3, 0, np.nan, 2]})
    result = wk.empirical_likelihood("y", data=frame, weights="w", nan_policy="omit")
    np.testing.assert_allclose(result.weights, np.array([2, 1, 3, 0, 2]) / 8)
    assert (result.nobs, result.estimate) == (8, pytest.approx(26 / 8))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], ">= 0"),
        ([1, np.nan, 1], "missing"),
        ([0, 0, 0], "weight 0"),
        ([1, 1], "2 rows"),
        ([1, 1e-20, 1], "convex hull"),
        (pd.Series([1, 2, 3], [2, 1, 0]), "different indexes"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(wk.DataError, match=message):
        wk.empirical_likelihood(pd.Series([1.0, 2, 4]), weights=weights)


@pytest.mark.parametrize(("y", "equations", "null"), CASES)
@pytest.mark.parametrize("weights", [None, FREQUENCIES])
def test_pickles(y, equations, null, weights):
    result = wk.empirical_likelihood(y, equations, weights=weights)
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    np.testing.assert_allclose(answers(loaded, null), answers(result, null), rtol=1e-10)
    assert repr(loaded) == repr(result)


def test_a_pickle_keeps_the_root_and_what_the_equations_captured():
    factor = [2]
    result = wk.empirical_likelihood(np.c_[Y, COUNTS], lambda a, b, *, s=-1: factor[0] * a + b - s**2)
    factor[0] = 5
    assert pickle.loads(pickle.dumps(result)).estimate["s"] == pytest.approx(
        -(np.mean(2 * Y + COUNTS) ** 0.5)
    )


def test_printing_counts_its_work(monkeypatch):
    monkeypatch.setattr(wk.empirical._likelihood, "_MOST_WORK", 10_000)
    lines = repr(wk.empirical_likelihood(ROWS)).splitlines()
    assert [line.endswith(" -") for line in lines[3:6]] == [False, True, True]
    assert "confint()" in lines[-1]
