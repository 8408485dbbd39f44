"""The choice of instruction set, and proof by emulation that no build borrows code from a newer one."""

import platform
import shutil

import numpy as np
import pytest
from kernel_cases import REDUCTIONS, calls_of_every_kernel
from kernel_runner import INSTRUCTION_SETS, run_child, run_kernels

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
@pytest.mark.unsanitized
def test_unsupported_set_fails_the_import():
    with pytest.raises(RuntimeError, match=r"ImportError: WILKS_ISA=avx2 is not .* choose from baseline\n"):
        run_kernels(ASK, "avx2", emulator=[QEMU, "-cpu", "Nehalem"])


@needs_qemu
@pytest.mark.parametrize(("processor", "name"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
@pytest.mark.unsanitized
def test_older_processor_chooses_its_set_and_gives_the_same_bits(processor, name):
    if name not in INSTRUCTION_SETS:
        pytest.skip(f"this machine has no {name} to compare with")
    emulated = run_kernels(every_call(), emulator=[QEMU, "-cpu", processor])
    native = run_kernels(every_call(), name)
    assert emulated["set"] == name
    for kernel in ("sin", "cos", "tan"):  # huge angles go to the C library, which has a dispatch of its own
        np.testing.assert_allclose(emulated.pop(kernel), native.pop(kernel), rtol=5e-16)
    np.testing.assert_equal(emulated, native)


FITS = """
import pickle, sys
import numpy as np
import wilks as wk

@wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
def Kumaraswamy(y, a, b):
    return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-y**a)

y = pickle.load(sys.stdin.buffer)
fits = [wk.fit(model, y) for model in (wk.Normal, wk.Beta, wk.Weibull, wk.StudentT, wk.GEV, Kumaraswamy)]
fits.append(wk.fit(wk.Gamma, wk.Censored.above(y[:300], 0.4)))
results = [[*fit.params.values(), *fit.se.values(), fit.loglik, fit.dist.ppf(0.3)] for fit in fits]
pickle.dump((wk._core.instruction_set(), np.concatenate(results)), sys.stdout.buffer)
"""


def run_fits(instruction_set="", emulator=()):
    y = np.random.default_rng(0).beta(2, 9, 8000).astype("f4")
    return run_child(FITS, y, instruction_set, emulator)


@pytest.mark.parametrize("name", INSTRUCTION_SETS[1:])
def test_fits_agree_between_sets(name):
    np.testing.assert_allclose(run_fits(name)[1], run_fits("baseline")[1], rtol=1e-10)


@needs_qemu
@pytest.mark.parametrize(("processor", "name"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
@pytest.mark.unsanitized
def test_older_processor_runs_whole_fits(processor, name):
    chosen, results = run_fits(emulator=[QEMU, "-cpu", processor])
    assert chosen == name
    np.testing.assert_allclose(results, run_fits()[1], rtol=1e-10)
