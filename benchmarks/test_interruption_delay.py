"""How long Ctrl-C can go unheard. Run with ``-s`` to see the figures."""

import signal
import time

import numpy as np
import pytest

import wilks as wk


def longest_deafness(call):
    """The most processor time of this thread that passes without a signal being handled."""
    times = [time.thread_time()]
    previous = signal.signal(signal.SIGPROF, lambda *_: times.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    try:
        call()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    return np.diff([*times, time.thread_time()]).max()


@wk.family(a=wk.real, b=wk.real)
def Wide(y, a, b):
    return sum(np.cos(k * y + a * np.sin(b + k * y)) for k in range(2000)) / 1e6 - (y - a) ** 2 - b**2


CALLS = {
    "rows": lambda y: wk.fit(wk.JohnsonSU, y),
    "groups": lambda y: wk.fit_many(wk.GEV, y.reshape(-1, 50), on_failure="ignore"),
    "replicates": lambda y: wk.fit(wk.StudentT, y[:1000]).bootstrap(5000, rng=0),
    "compiling": lambda y: wk.fit(Wide, y[:5]),
    "sorting": lambda y: wk.compare(y, [wk.Normal], threads=1).statistics,
}


@pytest.mark.parametrize("name", CALLS)
def test_delay(rng, name):
    y = rng.standard_t(5, 4_000_000)
    delay = longest_deafness(lambda: CALLS[name](y))
    print(f"\n{name}: {1e3 * delay:.0f} ms")
    assert delay < 0.2
