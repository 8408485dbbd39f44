"""Times by instruction set and threads, and passes beside memory: ``python benchmarks/hardware.py``."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from timeit import repeat

import numpy as np

import wilks as wk

SETTINGS = {
    "default": {},
    "one thread": {"WILKS_NUM_THREADS": "1"},
    "AVX2": {"WILKS_ISA": "avx2"},
    "AVX2, one thread": {"WILKS_ISA": "avx2", "WILKS_NUM_THREADS": "1"},
}


def seconds(call):
    call()
    return median(repeat(call, number=1, repeat=7))


def logistic_problem(rng, rows):
    x = rng.normal(size=(rows, 21))
    x[:, 0] = 1
    return wk.Bernoulli(wk.Linear(x)), rng.random(rows) < 1 / (1 + np.exp(-x[:, 1])), x.nbytes


def times_of_fits(rng):
    times = {}
    for truth in (
        wk.Normal(3, 2),
        wk.Gamma(2.5, 3),
        wk.Weibull(1.7, 3),
        wk.StudentT(4, 3, 2),
        wk.GEV(3, 2, 0.1),
    ):
        family, y = type(truth), truth.rvs(10**6, rng=rng)
        times[f"{family.__name__}, 10⁶"] = seconds(lambda family=family, y=y: wk.fit(family, y).se)
    model, y, _ = logistic_problem(rng, 10**6)
    times["Logistic regression, 10⁶ by 21"] = seconds(lambda: wk.fit(model, y).se)
    fit = wk.fit(wk.StudentT, wk.StudentT(5, 3, 2).rvs(10**5, rng=rng))
    times["Three intervals of a t, 10⁵"] = seconds(fit.confint)
    groups = rng.weibull(1.7, (10**5, 50))
    times["10⁵ Weibull fits of 50 rows"] = seconds(lambda: wk.fit_many(wk.Weibull, groups))
    return times


def print_settings():
    columns = [
        json.loads(subprocess.check_output([sys.executable, __file__, "--child"], env=os.environ | variables))
        for variables in SETTINGS.values()
    ]
    print("| ms |", " | ".join(SETTINGS), "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{1e3 * column[name]:.3g}" for column in columns), "|")


def print_passes(rng):
    """The data are far larger than the caches. The bandwidth is that of NumPy's `max` on every processor."""
    y, threads = rng.weibull(1.7, 5 * 10**7), len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(threads) as pool:
        bandwidth = y.nbytes / seconds(lambda: list(pool.map(np.max, np.array_split(y, threads))))
    print(f"\nMemory gives {bandwidth / 1e9:.0f} GB/s.")
    weibull, student = wk.likelihood(wk.Weibull, y), wk.likelihood(wk.StudentT, y)
    model, outcomes, design_bytes = logistic_problem(rng, 3 * 10**6)
    regression = wk.likelihood(model, outcomes)
    passes = {
        "Exponential, the whole fit": (lambda: wk.fit(wk.Exponential, y), y.nbytes),
        "Weibull": (lambda: weibull.hessian([1.7, 1]), y.nbytes),
        "StudentT": (lambda: student.hessian([5, 1, 1]), y.nbytes),
        "Logistic regression, 21 columns": (lambda: regression.hessian(np.full(21, 0.1)), design_bytes),
    }
    for name, (call, size) in passes.items():
        rate = size / seconds(call)
        print(f"| {name} | {rate / 1e9:.1f} GB/s | {rate / bandwidth:.0%} |")


if __name__ == "__main__":
    if "--child" in sys.argv:
        print(json.dumps(times_of_fits(np.random.default_rng())))
    else:
        print_settings()
        print_passes(np.random.default_rng())
