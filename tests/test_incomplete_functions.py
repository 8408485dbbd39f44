"""The jets of the incomplete gamma and beta functions and of the Hurwitz zeta function."""

import functools
import itertools
import math

import incomplete_reference as reference
import numpy as np
import pytest
from kernel_runner import INSTRUCTION_SETS, run_kernels
from scipy import special

from wilks import _core

INF, NAN, EPS = np.inf, np.nan, np.finfo(float).eps
EITHER_SIDE = (1 - 1e-9, 1 + 1e-9)


def gamma_points(rng, count):
    points = []
    # Whole numbers end the fractions' values early. The methods change at shapes 1 and 100.
    for a in [1e-6, 0.124, 0.126, 0.5, 1 - 1e-9, 1, 2, 3, 7.3, 99.9, 100, 1e4, 1e12]:
        places = [(a + 1.5) * side for side in EITHER_SIDE] + [a + 460 + 30 * a**0.5, a + 1e5 + 450 * a**0.5]
        if a >= 100:
            places += [a + z * side * a**0.5 for z in (-3, 3) for side in EITHER_SIDE]
        points += [(a, math.log(x)) for x in places] + [(a, math.log(a / 3)), (a, -1e5 / a)]
    for a in 10 ** rng.uniform(-6, 15, count // 2):
        points.append((a, math.log(a + 1) + rng.normal() * 10 ** rng.uniform(0, 1.2) / (a + 9) ** 0.5))
    points += [
        (a, math.log(rng.gamma(a + 1) * rng.uniform(0.3, 2))) for a in 10 ** rng.uniform(-2, 3, count // 2)
    ]
    return [*points, (1e-30, 0), (2.5, 30), (1e18, 41)]


def beta_points(rng, count):
    points = []
    pairs = [(1e-6, 1e-6), (1e-6, 1e12), (0.1, 0.81), (0.1, 0.79), (0.5, 0.5), (1, 1), (1 - 1e-9, 2), (3, 2)]
    for a, b in [*pairs, (4, 1e-6), (5e8, 0.5), (1e12, 3), (99.9, 1e6), (100, 100), (100, 1e9), (1e12, 1e12)]:
        split, spread = math.log((a + 1.5) / (b + 1.5)), (1 / (a + 1) + 1 / (b + 1)) ** 0.5
        places = [split + step * spread for step in (-1e-6, 1e-6, -8, 8)] + [-1e5 / a - 1, 460 / b + 1]
        if min(a, b) >= 100:
            reach = 3 * (a * b / (a + b)) ** 0.5
            places += [
                math.log((a + g * side) / (b - g * side)) for g in (-reach, reach) for side in EITHER_SIDE
            ]
        points += [(a, b, t) for t in places]
    for a, b in 10 ** np.r_[rng.uniform(-6, 14, (count // 2, 2)), rng.uniform(-1, 3, (count // 2, 2))]:
        spread = (1 / (a + 1) + 1 / (b + 1)) ** 0.5 * 10 ** rng.uniform(0, 1.2)
        points.append((a, b, math.log((a + 1) / (b + 1)) + rng.normal() * spread))
    return [*points, (5e8, 0.5, 0), (1e18, 0.5, 40)]


def zeta_points(rng, count):
    points = [
        *itertools.product([1 + 1e-9, 1.5, 2, 5], [1, 2, 9.5, 300, 1e15]),
        (300, 1),
        (30, 9.5),
        (60, 30),
    ]
    return points + list(
        zip(1 + 10 ** rng.uniform(-3, 1.5, count), 10 ** rng.uniform(0, 2, count), strict=True)
    )


def gamma_truth(side, a, t):
    return {(i, k): value for (i, j, k), value in reference.gamma_tails(a, t)[side].items() if j == 0}


def mirrored_beta_truth(a, b, t):
    return {(j, i, k): value * (-1) ** k for (i, j, k), value in reference.beta_tails(b, a, -t)[1].items()}


GAMMA, BETA, ZETA = (
    make(np.random.default_rng(1), count)
    for make, count in [(gamma_points, 160), (beta_points, 120), (zeta_points, 40)]
)
# The jet, its points and its true partials.
CASES = {
    "gamma lower": ("log_gamma_lower", GAMMA, functools.partial(gamma_truth, 0)),
    "gamma upper": ("log_gamma_upper", GAMMA, functools.partial(gamma_truth, 1)),
    "beta": ("log_beta_lower", BETA, lambda *point: reference.beta_tails(*point)[0]),
    "beta mirrored": ("log_beta_lower", [(b, a, -t) for a, b, t in BETA], mirrored_beta_truth),
    "zeta": ("log_zeta", ZETA, reference.zeta),
}


def columns(points):
    return list(np.array(points, dtype=float).T.copy())


def allowances(name, point, truth):
    """The error that each partial may have.

    An argument's step is the distance over which the function changes by its own size, and at most the
    argument itself (1 for t). The steps give the natural size of a derivative and the effect of rounding.
    """
    size = abs(truth[(0,) * len(point)])
    slopes = [abs(truth[tuple(unit)]) for unit in np.eye(len(point), dtype=int)]
    limits = [*point[:-1], point[-1] if name == "log_zeta" else 1]
    steps = [min(limit, size / slope) for limit, slope in zip(limits, slopes, strict=True)]
    rounding = (
        2 * EPS * sum(max(abs(x), limit) / step for x, limit, step in zip(point, limits, steps, strict=True))
    )
    return {
        orders: 1e-290
        + ((1e-10 if any(orders) else 1e-13) + rounding)
        * (abs(value) + size / math.prod(step**order for step, order in zip(steps, orders, strict=True)))
        for orders, value in truth.items()
    }


@functools.cache
def results(instruction_set):
    calls = {
        (case, order): ("jet_kernel", name, columns(points), order)
        for case, (name, points, _) in CASES.items()
        for order in range(4)
    }
    return run_kernels(calls, instruction_set)


@functools.cache
def expectations(case):
    """{orders: (true values, allowances)}"""
    name, points, truth = CASES[case]
    truths = [truth(*point) for point in points]
    allowed = [allowances(name, *pair) for pair in zip(points, truths, strict=True)]
    return {
        key: np.array([[row[key] for row in rows] for rows in (truths, allowed)], float) for key in truths[0]
    }


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("case", CASES)
def test_every_partial_matches_mpmath(case, instruction_set):
    points = np.array(CASES[case][1])
    for order in range(4):
        for orders, got in results(instruction_set)[case, order].items():
            expected, allowed = expectations(case)[orders]
            wrong = ~(np.abs(got - expected) <= allowed)
            assert not wrong.any(), f"partial {orders} of order {order} at {points[wrong]}"


def test_the_reference_matches_mpmaths_own_functions():
    mp = reference.mp

    def log_upper(a, t):
        return mp.log(mp.gammainc(a, mp.exp(t), regularized=True))

    def log_lower(a, b, t):
        return mp.log(mp.betainc(a, b, 0, 1 / (1 + mp.exp(-t)), regularized=True))

    for orders, value in gamma_truth(1, 2.5, 0.5).items():
        assert mp.almosteq(value, mp.diff(log_upper, (2.5, 0.5), orders), 1e-25)
    for orders, value in reference.beta_tails(0.25, 3.5, -2)[0].items():
        assert mp.almosteq(value, mp.diff(log_lower, (0.25, 3.5, -2), orders), 1e-25)


@pytest.mark.parametrize(
    ("case", "point"),
    [
        ("gamma lower", (0.3, -40)),
        ("gamma lower", (6, -40)),
        ("gamma lower", (1e12, 26)),
        ("gamma upper", (0.3, 25)),
        ("gamma upper", (1e12, 29)),
        ("beta", (0.3, 2, -40)),
        ("beta", (6, 0.5, -40)),
        ("beta", (5e8, 0.5, 2)),
        ("beta", (1e12, 3e11, -1)),
    ],
)
def test_far_tails_keep_the_relative_accuracy_of_their_curvature(case, point):
    name, _, truth = CASES[case]
    got = _core.jet_kernel(name, list(point), 3)
    for order in (1, 2, 3):
        orders = (0,) * (len(point) - 1) + (order,)
        assert got[orders][0] == pytest.approx(float(truth(*point)[orders]), rel=1e-13, abs=0)


def test_values_match_scipy_on_many_rows():
    rng = np.random.default_rng(2)
    a, b = 10 ** rng.uniform(-1, 4, (2, 20000))
    x, y = rng.gamma(a + 0.5), rng.gamma(b + 0.5)
    beta = np.where(x < y, special.betainc(a, b, x / (x + y)), special.betaincc(b, a, y / (x + y)))
    for name, arguments, expected in [
        ("log_gamma_lower", [a, np.log(x)], special.gammainc(a, x)),
        ("log_gamma_upper", [a, np.log(x)], special.gammaincc(a, x)),
        ("log_beta_lower", [a, b, np.log(x / y)], beta),
    ]:
        (got,) = _core.jet_kernel(name, arguments, 0).values()
        np.testing.assert_allclose(np.exp(got), expected, rtol=1e-10)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_a_rows_bits_depend_on_nothing_else(instruction_set):
    """Not on its neighbours, on idle rows between them, or on which arguments are single numbers."""
    rng = np.random.default_rng(3)
    calls, picks = {}, {}
    for case, (name, points, _) in CASES.items():
        rows = rng.integers(len(points), size=1301)
        *shapes, last = columns(np.array(points)[rows])
        idle = rng.random(len(rows)) < 0.6
        calls[case, "mixed"] = [*shapes, np.where(idle, rng.choice([NAN, INF], len(rows)), last)]
        picks[case, "mixed"] = ~idle, rows[~idle]
        for row, scalars in itertools.product(rows[:25], range(1, 2 ** len(points[0]))):
            calls[case, row, scalars] = [
                x if scalars >> k & 1 else np.full(19, x) for k, x in enumerate(points[row])
            ]
            picks[case, row, scalars] = slice(None), row
        calls |= {
            key: ("jet_kernel", name, arguments, 3) for key, arguments in calls.items() if key[0] == case
        }
    for key, jet in run_kernels(calls, instruction_set).items():
        here, there = picks[key]
        for orders, got in jet.items():
            assert np.all(got[here] == results(instruction_set)[key[0], 3][orders][there]), (key, orders)


def test_zeta_at_a_huge_exponent_is_its_first_term():
    jet = _core.jet_kernel("log_zeta", [1e200, 2], 1)
    got = [jet[orders][0] for orders in [(0, 0), (1, 0), (0, 1)]]
    assert got == pytest.approx([-1e200 * math.log(2), -math.log(2), -5e199], rel=1e-15)


def test_zeta_at_a_huge_offset_is_its_integral():
    excess, q = 2.0**-40, 1e305
    jet = _core.jet_kernel("log_zeta", [1 + excess, q], 3)
    expected = [
        -excess * math.log(q) - math.log(excess),
        -math.log(q) - 1 / excess,
        excess**-2,
        -2 / excess**3,
    ]
    assert [jet[order, 0][0] for order in range(4)] == pytest.approx(expected, rel=1e-13)


# The arguments and the value. Derivatives are 0 at a limit, and NaN with the value.
BAD_SHAPES = [0, -1, INF, NAN]
EDGES = {
    "log_gamma_lower": [((2, -INF), -INF), ((2, INF), 0), ((2, 710), 0), ((2, NAN), NAN)]
    + [((a, t), NAN) for a in BAD_SHAPES for t in (0, INF)],
    "log_gamma_upper": [((2, -INF), 0), ((2, INF), -INF), ((2, 710), -INF), ((2, -1e308), 0), ((0, 0), NAN)],
    "log_beta_lower": [((2, 3, -INF), -INF), ((2, 3, INF), 0), ((2, 0.5, 1e308), 0), ((2, 3, NAN), NAN)]
    + [(point, NAN) for a in BAD_SHAPES for point in [(a, 2, 0), (2, a, 0), (a, 2, INF)]],
    "log_zeta": [((2, INF), -INF)]
    + [(point, NAN) for point in [(1, 1), (2, 0.5), (2, -INF), (INF, 1), (NAN, 1), (2, NAN)]],
}


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_limits_and_invalid_arguments(instruction_set):
    calls = {
        name: ("jet_kernel", name, columns([point for point, _ in rows]), 3) for name, rows in EDGES.items()
    }
    for name, jet in run_kernels(calls, instruction_set).items():
        values = np.array([value for _, value in EDGES[name]])
        for orders, got in jet.items():
            expected = np.where(np.isnan(values), NAN, 0) if any(orders) else values
            np.testing.assert_array_equal(got, expected, err_msg=f"{name} {orders}")


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_extreme_arguments_give_finite_jets_of_tails_that_add_to_one(instruction_set):
    shapes = [1e-60, 1e-12, 0.5, 1, 40, 1e9, 1e17, 1e40, 1e150, 1e290]
    places = np.r_[-1e10, -800, -40, -1, 0, 1e-9, 1, 40, 700, np.log(shapes)]
    a, t = columns(list(itertools.product(shapes, places)))
    p, q, s = columns(list(itertools.product(shapes, shapes[:-1], np.r_[places, -places])))
    calls = {
        "P": ("jet_kernel", "log_gamma_lower", [a, t], 3),
        "Q": ("jet_kernel", "log_gamma_upper", [a, t], 3),
        "I": ("jet_kernel", "log_beta_lower", [p, q, s], 3),
        "1 - I": ("jet_kernel", "log_beta_lower", [q, p, -s], 3),
    }
    jets = run_kernels(calls, instruction_set)
    for key, jet in jets.items():
        for orders, got in jet.items():
            assert np.isfinite(got).all(), (key, orders, np.transpose(calls[key][2])[~np.isfinite(got)])
    np.testing.assert_allclose(np.logaddexp(jets["P"][0, 0], jets["Q"][0, 0]), 0, atol=1e-13)
    np.testing.assert_allclose(np.logaddexp(jets["I"][0, 0, 0], jets["1 - I"][0, 0, 0]), 0, atol=1e-13)
