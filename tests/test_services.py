"""Life inside a service: threads, processes, quotas, idleness and memory."""

import multiprocessing
import os
import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from saved_cases import DATA, NEW, Y, kumaraswamy, regression
from test_threads import run_script

import wilks as wk
from wilks._threads import container_quota

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, affinity and /proc")


def test_threads_share_one_model_and_one_fit():
    model = wk.Weibull(scale=wk.Linear("center(x) + g"))
    calls = 4 * [
        lambda fit: wk.fit(model, "y", data=DATA).loglik,
        lambda fit: fit.predict(NEW).ppf(0.1).tolist(),
        lambda fit: fit.confint("shape"),
        lambda fit: fit.cov("expected").tolist(),
        lambda fit: fit.derive(lambda dist: dist.mean(), at=NEW).se.tolist(),
        lambda fit: fit.dist.mean().tolist(),
        lambda fit: pickle.loads(pickle.dumps(fit)).to_dict(),
    ]
    shared, own = (regression("center(x) + g") for _ in range(2))
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(lambda call: call(shared), calls))
    finally:
        sys.setswitchinterval(before)
    assert together == [call(own) for call in calls]


def test_a_spawned_process_fits_a_local_family_and_returns_its_errors():
    family = kumaraswamy()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        fit = pool.submit(wk.fit, family, DATA["share"].to_numpy()).result()
        with pytest.raises(wk.EstimationError, match="constant"):
            pool.submit(wk.fit, wk.Normal, [1.0, 1.0]).result()
    assert fit.confint("a") == pytest.approx(wk.fit(family, DATA["share"]).confint("a"), rel=1e-8)


@needs_linux
@pytest.mark.unsanitized  # a fork can leave the address sanitizer's own allocator locked in the child
def test_a_child_uses_what_another_thread_was_using_at_the_fork():
    script = """
import os, signal, threading, numpy as np, wilks as wk
y = np.random.default_rng(0).weibull(2, 300_000)
likelihood = wk.likelihood(wk.Weibull, y)
def work(k):
    own = wk.family(a=wk.positive, support=(0, np.inf))(lambda y, a: np.log(a) - a * y + k)
    density = wk.fit(own, y[:50]).dist.logpdf(1) - k
    return likelihood.value([2, 1]), density, likelihood.information([2, 1])[0, 0]
expected, stop = work(0), threading.Event()
def busy():
    for k in iter(lambda: np.random.rand(), None):
        if stop.is_set() or not work(k): break
threading.Thread(target=busy).start()
for _ in range(20):
    work(0)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(not np.allclose(work(0.5), expected))
    print(os.waitpid(child, 0)[1], end="")
stop.set()
"""
    assert run_script(script) == "0" * 20


def test_python_exits_cleanly_while_daemon_threads_fit():
    script = """
import threading, time, numpy as np, wilks as wk
def work(y, **options):
    while True: wk.fit(wk.Weibull, y, **options)
threading.Thread(target=work, args=[np.arange(1.0, 5000)], daemon=True).start()
endless = np.broadcast_to(1.5, 10**10)
options = {"progress": lambda *counts: time.sleep(0.01)}
threading.Thread(target=work, args=[endless], kwargs=options, daemon=True).start()
class Slow:
    def __del__(self, sleep=time.sleep): sleep(0.1)
slow = Slow()
time.sleep(0.1)
"""
    assert run_script(script) == ""


@needs_linux
@pytest.mark.parametrize(
    ("setting", "option", "expected"),
    [
        ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", None, 1),
        ("os.environ['WILKS_NUM_THREADS'] = '5'", None, 5),
        ("os.environ['WILKS_NUM_THREADS'] = '5'", 3, 3),
    ],
)
@pytest.mark.unsanitized
def test_the_threads_that_a_fit_starts(setting, option, expected):
    script = f"""
import os, numpy as np
os.environ.pop("WILKS_NUM_THREADS", None)
{setting}
import wilks as wk
before = len(os.listdir("/proc/self/task"))
wk.fit(wk.Weibull, np.arange(1.0, 200_000), threads={option})
print(1 + len(os.listdir("/proc/self/task")) - before)
"""
    assert int(run_script(script)) == expected


def test_a_bad_number_of_threads_is_refused(monkeypatch):
    monkeypatch.setenv("WILKS_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="WILKS_NUM_THREADS must be a whole number"):
        wk._threads.set_default_threads()


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/a", {"a/cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/1",
            {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "50000"},
            4,
        ),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_container_quotas(tmp_path, groups, files, expected):
    contents = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text and text + "\n")
    quota = container_quota(str(tmp_path))
    assert quota == expected if expected else quota > os.cpu_count()


@pytest.mark.unsanitized
def test_idle_threads_sleep():
    wk.fit(wk.Weibull, np.tile(Y, 3000), threads=4)
    time.sleep(0.3)  # NumPy's own threads spin for a while
    before = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - before < 0.01


@needs_linux
@pytest.mark.unsanitized
def test_memory_is_flat_over_calls_and_over_models():
    script = """
import gc, numpy as np, wilks as wk
gc.freeze()
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096
y = np.arange(1.0, 20)
def call(k):
    wk.fit(wk.Weibull, y).se
def model(k):
    if k % 50 == 0: gc.collect()  # a family is a class, which only the collector frees
    own = wk.family(a=wk.positive, support=(0, np.inf))(lambda y, a: np.log(a) - a * y + k)
    wk.fit(own, y).dist.logpdf(1)
for work, warm, count in ((call, 1000, 50_000), (model, 600, 900)):
    for k in range(warm + count):
        if k == warm: before = resident()
        work(k)
    print((resident() - before) / count)
"""
    a_call, a_model = map(float, run_script(script).split())
    assert a_call < 8  # bytes: less than any allocation
    assert a_model < 1000  # far less than one model takes
