"""The same bits however the work is shared out, from threads and forks, and in flat memory."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wilks as wk

ROWS = 150_001  # many chunks, a remainder, and a subsample
Y = np.random.default_rng(0).beta(2, 5, ROWS)
WEIGHTS = np.random.default_rng(1).integers(0, 3, ROWS) / 3


@wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
def Kumaraswamy(y, a, b):
    return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))


MODELS = [wk.Normal, wk.Beta, wk.Weibull, wk.StudentT, wk.GEV, Kumaraswamy]


def bits(model, y, **options):
    fit = wk.fit(model, y, **options)
    return np.r_[list(fit.params.values()), fit.cov().ravel(), fit.loglik, fit.iterations].tobytes()


def run_script(script):
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert child.returncode == 0, child.stderr
    return child.stdout


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("model", MODELS)
def test_same_bits_at_any_thread_count(model, weights):
    assert len({bits(model, Y, weights=weights, threads=threads) for threads in (1, 2, 3, 16, None)}) == 1


@pytest.mark.parametrize("model", MODELS)
def test_same_bits_at_any_alignment(model):
    shifted = (np.frombuffer(bytes(offset) + Y.tobytes(), offset=offset) for offset in (0, 3, 8, 24, 32))
    assert len({bits(model, y) for y in shifted}) == 1


def test_likelihood_has_the_same_bits_at_any_thread_count():
    results = set()
    for threads in (1, 2, 7):
        likelihood = wk.likelihood(wk.StudentT, Y, threads=threads)
        methods = likelihood.gradient, likelihood.hessian, likelihood.scores
        results.add(b"".join(method([4, 0.3, 0.2]).tobytes() for method in methods))
    assert len(results) == 1


def test_concurrent_fits():
    jobs = [(model, Y[: 20_000 + 997 * k]) for k, model in enumerate(4 * MODELS)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: bits(*job, threads=3), jobs))
    assert together == [bits(*job, threads=1) for job in jobs]


def test_concurrent_calls_of_one_likelihood_and_one_distribution():
    likelihood, points = wk.likelihood(wk.Weibull, Y), np.linspace([1, 0.2], [3, 0.5], 40)

    def call(point):
        return likelihood.hessian(point).tobytes(), Kumaraswamy(*point).cdf(Y[:5]).tobytes()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(call, points)) == list(map(call, points))


def test_python_runs_during_a_fit():
    script = """
import sys, threading, numpy as np, wilks as wk
y = np.random.default_rng(0).weibull(2, 2_000_000)
wk.fit(wk.Weibull, y)
sys.setswitchinterval(100)  # from here on, only a released lock lets another thread in
done = []
threading.Thread(target=lambda: done.extend([wk.fit(wk.Weibull, y, threads=1) for _ in range(20)])).start()
print(len(done))
"""
    assert run_script(script) == "0\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.unsanitized  # a fork can leave the address sanitizer's own allocator locked in the child
def test_forked_child_can_fit_while_the_parent_is_busy():
    script = """
import os, signal, threading, numpy as np, wilks as wk
y = np.random.default_rng(0).weibull(2, 200_000)
fit = lambda: wk.fit(wk.Weibull, y, threads=4).loglik
expected = fit()
busy = threading.Thread(target=lambda: [fit() for _ in range(100)])
busy.start()
for _ in range(10):
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(fit() != expected)
    print(os.waitpid(child, 0)[1], end="")
busy.join()
"""
    assert run_script(script) == "0" * 10


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
@pytest.mark.unsanitized
def test_extra_memory_is_flat_in_the_rows():
    # 10^8 rows of one byte each.
    script = """
import re, numpy as np, wilks as wk
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
y = np.tile(np.random.default_rng(0).integers(1, 100, 1000, "u1"), 100_000)
before = peak()
wk.fit(wk.Gumbel, y, weights=y, nan_policy="omit")
print((peak() - before) // 1024)
"""
    assert int(run_script(script)) < 64
