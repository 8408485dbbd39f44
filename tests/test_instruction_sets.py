"""The choice of instruction set, and proof by emulation that no build borrows code from a newer one."""

import platform
import shutil

import numpy as np
import pytest
from kernel_cases import REDUCTIONS, calls_of_every_kernel
from kernel_runner import INSTRUCTION_SETS, run_kernels

ASK = {"set": ("instruction_set",)}
QEMU = shutil.which("qemu-x86_64")
needs_qemu = pytest.mark.skipif(not QEMU or platform.machine() != "x86_64", reason="needs x86-64 and qemu")


def every_call():
    columns = np.random.default_rng(0).normal(size=(3, 77))
    reductions = {name: ("reduce_kernel", name, list(columns[:arity])) for name, arity in REDUCTIONS.items()}
    return ASK | calls_of_every_kernel() | reductions


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
def test_set_can_be_forced(name):
    assert run_kernels(ASK, name) == {"set": name}


def test_unknown_set_fails_the_import():
    with pytest.raises(RuntimeError, match=r"ImportError: WILKS_ISA=avx3 is not .* choose from .*baseline"):
        run_kernels(ASK, "avx3")


@needs_qemu
def test_unsupported_set_fails_the_import():
    with pytest.raises(RuntimeError, match=r"ImportError: WILKS_ISA=avx2 is not .* choose from baseline\n"):
        run_kernels(ASK, "avx2", emulator=[QEMU, "-cpu", "Nehalem"])


@needs_qemu
@pytest.mark.parametrize(("processor", "name"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
def test_older_processor_chooses_its_set_and_gives_the_same_bits(processor, name):
    if name not in INSTRUCTION_SETS:
        pytest.skip(f"this machine has no {name} to compare with")
    emulated = run_kernels(every_call(), emulator=[QEMU, "-cpu", processor])
    native = run_kernels(every_call(), name)
    assert emulated["set"] == name
    for kernel in ("sin", "cos", "tan"):  # huge angles go to the C library, which has a dispatch of its own
        np.testing.assert_allclose(emulated.pop(kernel), native.pop(kernel), rtol=5e-16)
    np.testing.assert_equal(emulated, native)
