"""Maps, unary jets and reductions against mpmath and NumPy, on every instruction set of this machine."""

import math
from functools import cache

import mpmath as mp
import numpy as np
import pytest
from kernel_cases import (
    EDGES,
    EXACT_MAPS,
    JETS,
    MAPS,
    REDUCTIONS,
    calls_of_every_kernel,
    grid,
    map_operands,
)
from kernel_runner import INSTRUCTION_SETS, run_kernels
from numpy.testing import assert_allclose, assert_array_equal

from wilks import _core

ALL_MAPS = [*EXACT_MAPS, *MAPS]
LENGTHS = [*range(1, 70), 255, 256, 1001]
COLUMNS = np.random.default_rng(1).normal(size=(3, max(LENGTHS)))
WEIGHTS = np.abs(COLUMNS[2])
# Products that keep small terms, that cancel, that overflow and that underflow.
LOGARITHMS = {
    ("log", "near 1"): 1 + 1e-12 * COLUMNS[0],
    ("log", "below 1"): np.full(max(LENGTHS), 0.75),
    ("log", "ordinary"): np.exp(COLUMNS[0]),
    ("log", "wide"): np.exp(np.clip(400 * COLUMNS[0], -744, 709)),
    ("log1p", "tiny"): 1e-200 * COLUMNS[0],
    ("log1p", "small"): 0.05 * COLUMNS[0],
    ("log1p", "negative"): np.full(max(LENGTHS), -0.25),
    ("log1p", "ordinary"): COLUMNS[0] ** 2,
    ("log1p", "both signs"): np.expm1(8 * COLUMNS[0]),
    ("log1p", "huge"): np.exp(np.minimum(400 * WEIGHTS, 709)),
}
SPOILERS = {"log": [0.0, -1.0, np.inf, np.nan], "log1p": [-1.0, -2.0, np.inf, np.nan]}


@cache
def mixed_rows(name):
    """Ordinary and exceptional rows in random order, so that each meets all kinds of neighbours."""
    operands = [JETS[name].points] if name in JETS else map_operands(name)
    rng = np.random.default_rng(2)
    rows = np.c_[rng.permutation(operands, axis=1)[:, :150], rng.choice(EDGES, (len(operands), 53))]
    return rng.permutation(rows, axis=1)


def scalar_variants(name):
    """For each mix of arrays and numbers: its operands, and the same as arrays."""
    rows = mixed_rows(name)
    for scalars in range(1, 2 ** len(rows) - 1):
        for row in range(12):
            operands = [column[row] if scalars >> k & 1 else column for k, column in enumerate(rows)]
            yield (scalars, row), operands, [np.full(rows.shape[1], operand) for operand in operands]


def independence_calls():
    calls = {}
    for name in [*ALL_MAPS, *JETS]:
        function, order = ("jet_kernel", [4]) if name in JETS else ("map_kernel", [])
        calls[name, "mixed"] = (function, name, list(mixed_rows(name)), *order)
        for index, row in enumerate(mixed_rows(name).T):
            calls[name, "alone", index] = (function, name, row.tolist(), *order)
        for key, operands, arrays in scalar_variants(name):
            calls[name, "numbers", key] = (function, name, operands)
            calls[name, "arrays", key] = (function, name, arrays)
    return calls


def logarithm_calls():
    calls = {}
    for (name, case), x in LOGARITHMS.items():
        for n in LENGTHS:
            calls[name, case, "sum", n] = ("reduce_kernel", f"{name}_sum", [x[:n]])
            calls[name, case, "dot", n] = ("reduce_kernel", f"{name}_dot", [WEIGHTS[:n], x[:n]])
    for name, spoilers in SPOILERS.items():
        for row in range(75):
            for k, spoiler in enumerate(spoilers):
                x = np.where(np.arange(75) == row, spoiler, WEIGHTS[:75])
                calls[name, "spoilt", "sum", row, k] = ("reduce_kernel", f"{name}_sum", [x])
                calls[name, "spoilt", "dot", row, k] = ("reduce_kernel", f"{name}_dot", [WEIGHTS[:75], x])
    return calls


@pytest.fixture(scope="module", params=INSTRUCTION_SETS)
def results(request):
    calls = calls_of_every_kernel() | independence_calls() | logarithm_calls()
    for name, case in MAPS.items():
        calls[name, "edges"] = ("map_kernel", name, grid(EDGES, len(case.operands)))
    for name, jet in JETS.items():
        calls[name, "edges"] = ("jet_kernel", name, [np.array([*jet.edges, np.nan])], 4)
        for order in range(4):
            calls[name, "order", order] = ("jet_kernel", name, list(mixed_rows(name)), order)
    for name, arity in REDUCTIONS.items():
        for n in LENGTHS:
            calls[name, n] = ("reduce_kernel", name, list(COLUMNS[:arity, :n]))
            calls[name, n, "one sign"] = ("reduce_kernel", name, [np.full(n, -2.0 if name == "max" else 2.0)])
    for name in ALL_MAPS:
        for n in LENGTHS[:-3]:
            calls[name, "first", n] = ("map_kernel", name, list(mixed_rows(name)[:, :n]))
    return run_kernels(calls, request.param)


def as_double_doubles(numbers):
    """The nearest doubles, and what they miss by in units of their last place."""
    nearest = np.array([float(number) for number in numbers])
    misses = [
        float((number - value) / math.ulp(value)) if math.isfinite(value) else 0
        for number, value in zip(numbers, nearest.tolist(), strict=True)
    ]
    return nearest, np.array(misses)


@cache
def true_map(name):
    case = MAPS[name]
    with mp.workprec(200):
        return as_double_doubles([case.truth(*map(mp.mpf, row)) for row in zip(*case.operands, strict=True)])


@cache
def true_jet(name):
    rows = [JETS[name].derivatives(mp.mpf(x)) for x in JETS[name].points]
    return [as_double_doubles(column) for column in zip(*rows, strict=True)]


def ulp_errors(got, truth, least_size=0.0):
    nearest, misses = truth
    with np.errstate(all="ignore"):
        unit = np.vectorize(math.ulp)(nearest)
        errors = np.abs((got - nearest) / unit - misses) * np.minimum(1, unit / np.spacing(least_size))
    return np.where(np.isfinite(nearest) & np.isfinite(got), errors, np.where(got == nearest, 0, np.inf))


def assert_within(errors, limit, operands):
    worst = np.argmax(errors)
    assert errors[worst] <= limit, (
        f"{errors[worst]:.1f} ulp at {[float(column[worst]) for column in operands]}"
    )


def assert_same_bits(got, want):
    assert_array_equal(got, want)
    assert_array_equal(np.signbit(got)[want == 0], np.signbit(want)[want == 0])


@pytest.mark.parametrize("name", EXACT_MAPS)
def test_exact_map_equals_numpy(results, name):
    with np.errstate(all="ignore"):
        want = EXACT_MAPS[name][1](*map_operands(name)).astype(float)
    # NumPy leaves the choice between two zeros to the processor.
    (assert_array_equal if name in ("minimum", "maximum") else assert_same_bits)(results[name], want)


@pytest.mark.parametrize("name", MAPS)
def test_map_is_accurate(results, name):
    case = MAPS[name]
    errors = ulp_errors(results[name], true_map(name)) / case.growth(*case.operands)
    assert_within(errors, case.ulps, case.operands)


@pytest.mark.parametrize("name", [name for name, case in MAPS.items() if case.at_edges])
def test_map_at_edges(results, name):
    operands = grid(EDGES, len(MAPS[name].operands))
    got = results[name, "edges"]
    with np.errstate(all="ignore"):
        want = MAPS[name].at_edges(*operands)
    special = ~np.isfinite(want) | np.any([(x == 0) | ~np.isfinite(x) for x in operands], axis=0)
    assert_allclose(got[special], want[special], rtol=5e-16, atol=5e-324)
    assert not np.isnan(got[~special]).any()
    if MAPS[name].at_edges is getattr(np, name, None):
        assert_array_equal(np.signbit(got)[~np.isnan(want)], np.signbit(want)[~np.isnan(want)])


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize("name", JETS)
def test_jet_is_accurate(results, name, order):
    jet = JETS[name]
    low, high, size = jet.crossings.get(order, (0, 0, 0))
    # A factor of a result near the end of the range may be subnormal.
    least_size = np.where((low < jet.points) & (jet.points < high), size, 1e-303)
    errors = ulp_errors(results[name][order,], true_jet(name)[order], least_size)
    assert_within(errors, jet.ulps[order], [jet.points])


@pytest.mark.parametrize("name", JETS)
def test_jet_at_edges(results, name):
    got = np.transpose(list(results[name, "edges"].values()))
    assert_allclose(got, [*JETS[name].edges.values(), [np.nan] * 5], rtol=1e-15)


@pytest.mark.parametrize("name", JETS)
def test_jet_gives_the_same_bits_at_every_order(results, name):
    for order in range(4):
        for k in range(order + 1):
            assert_same_bits(results[name, "order", order][k,], results[name, "mixed"][k,])


@pytest.mark.parametrize("name", [*ALL_MAPS, *JETS])
def test_row_does_not_depend_on_its_neighbours(results, name):
    def table(result):
        return np.array(list(result.values())) if name in JETS else result

    alone = [table(results[name, "alone", index]) for index in range(mixed_rows(name).shape[1])]
    assert_same_bits(np.concatenate(alone, axis=-1), table(results[name, "mixed"]))


@pytest.mark.parametrize("name", ALL_MAPS)
def test_map_covers_any_number_of_rows(results, name):
    for n in LENGTHS[:-3]:
        assert_array_equal(results[name, "first", n], results[name, "mixed"][:n])


@pytest.mark.parametrize("name", [name for name in ALL_MAPS if len(map_operands(name)) > 1])
def test_number_acts_like_an_array_of_it(results, name):
    for key, _, _ in scalar_variants(name):
        assert_same_bits(results[name, "numbers", key], results[name, "arrays", key])


@pytest.mark.parametrize("name", ["sum", "dot", "dot3"])
def test_sum_is_accurate(results, name):
    for n in LENGTHS:
        terms = COLUMNS[: REDUCTIONS[name], :n].prod(axis=0)
        assert abs(results[name, n] - math.fsum(terms)) <= 4e-16 * np.abs(terms).sum()


@pytest.mark.parametrize("kind", ["sum", "dot"])
@pytest.mark.parametrize(("name", "case"), LOGARITHMS)
def test_sum_of_logarithms_is_accurate(results, name, case, kind):
    weights = WEIGHTS if kind == "dot" else np.ones_like(WEIGHTS)
    with mp.workprec(200):
        terms = [getattr(mp, name)(x) * w for x, w in zip(LOGARITHMS[name, case], weights, strict=True)]
        for n in LENGTHS:
            error = abs(results[name, case, kind, n] - mp.fsum(terms[:n]))
            # Adding up equal terms rounds the same way each time.
            assert error <= (6e-16 + 1e-17 * n) * mp.fsum(terms[:n], absolute=True)


@pytest.mark.parametrize("kind", ["sum", "dot"])
@pytest.mark.parametrize("name", SPOILERS)
def test_sum_of_logarithms_shows_one_that_is_not_finite(results, name, kind):
    for row in range(75):
        got = [results[name, "spoilt", kind, row, k] for k in range(4)]
        assert_array_equal(got, [-np.inf, np.nan, np.inf, np.nan])


def test_extremes_are_exact(results):
    for n in LENGTHS:
        assert (results["min", n], results["max", n]) == (COLUMNS[0, :n].min(), COLUMNS[0, :n].max())
        assert (results["min", n, "one sign"], results["max", n, "one sign"]) == (2, -2)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction_ignores_alignment_and_padding(name):
    for n in LENGTHS:
        values = set()
        for offset in range(8):
            memory = np.full((REDUCTIONS[name], n + 16), -np.inf if name == "min" else np.inf)
            rows = memory[:, offset : offset + n]
            rows[:] = COLUMNS[: len(rows), :n]
            values.add(_core.reduce_kernel(name, list(rows)))
        assert len(values) == 1
        assert np.isfinite(values.pop())


@pytest.mark.parametrize("name", ["sum", "dot", "dot3"])
def test_sum_propagates_nan(name):
    for row in range(45):
        columns = np.ones((REDUCTIONS[name], 45))
        columns[-1, row] = np.nan
        assert np.isnan(_core.reduce_kernel(name, list(columns)))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("map_kernel", ("cbrt", [1.0]), "no map kernel named 'cbrt'"),
        ("jet_kernel", ("cbrt", [1.0], 1), "no jet kernel named 'cbrt'"),
        ("reduce_kernel", ("mean", [np.ones(2)]), "no reduction kernel named 'mean'"),
        ("map_kernel", ("add", [np.ones(2), np.ones(3)]), "one length"),
        ("map_kernel", ("add", []), "1 to 3 operands"),
        ("jet_kernel", ("gammaln", [1.0], 5), "order must be 0 to 4"),
        ("reduce_kernel", ("sum", [np.ones(0)]), "needs rows"),
    ],
)
def test_bad_call_is_refused(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(_core, function)(*arguments)
