"""The matrix kernels of every instruction set against NumPy, on whole numbers so that both are exact."""

import itertools

import numpy as np
import pytest
from kernel_runner import INSTRUCTION_SETS, run_kernels

from wilks import _core

ROWS = (0, 1, 7, 8, 9, 41, 255, 256)
COLUMNS = (1, 2, 3, 4, 5, 7, 8, 11, 20)


def whole_numbers(*shape):
    return np.random.default_rng(shape).integers(-99, 99, size=shape).astype(float)


def cases():
    for n, p in itertools.product(ROWS, COLUMNS):
        a, w = whole_numbers(n, p), whole_numbers(n, 1) + 1
        for dtype, order in itertools.product((np.float64, np.float32), "CF"):
            yield ("pack_kernel", a.astype(dtype, order), np.arange(p)), a - np.arange(p)
            yield ("pack_kernel", a.astype(dtype, order), None), a
        yield ("cross_product_kernel", a, None, None), 1 + np.tril(a.T @ a)
        yield ("cross_product_kernel", a, None, w), 1 + np.tril(a.T @ (w * a))
        for q in (1, 2, 7, 13):
            b, m = whole_numbers(n, q)[::-1], whole_numbers(p, q)
            yield ("cross_product_kernel", a, b, None), 1 + a.T @ b
            yield ("cross_product_kernel", a, b, w), 1 + a.T @ (w * b)
            for shape, factor in (("full", m), ("upper", np.triu(m)), ("lower", np.tril(m))):
                yield ("multiply_kernel", a, factor, shape), a @ factor


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
def test_kernels_are_exact_on_whole_numbers(name):
    calls, expected = zip(*cases(), strict=True)
    results = run_kernels(dict(enumerate(calls)), name)
    assert [k for k, wanted in enumerate(expected) if not np.array_equal(results[k], wanted)] == []


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pack_reads_any_strides(dtype):
    a = whole_numbers(90, 30).astype(dtype)
    unaligned = np.frombuffer(b"\0" + a.tobytes(), dtype, offset=1).reshape(a.shape)
    for view in (a[::-1], a[:, ::-1], a[::2, 3:], a[:, ::3], a.T, np.broadcast_to(a[0], a.shape), unaligned):
        np.testing.assert_array_equal(_core.pack_kernel(view, None), view)


def test_a_product_has_the_same_bits_at_any_alignment():
    column = np.random.default_rng(0).normal(size=(203, 1))
    copies = np.tile(column, 11)
    assert np.ptp(_core.cross_product_kernel(copies, copies, column)) == 0
