"""Ctrl-C and progress."""

import io
import signal
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import wilks as wk
from wilks import _progress

RNG = np.random.default_rng(0)
Y = RNG.weibull(2, 1000)
# Ten billion rows in no memory: no call on them ends by itself within a test.
ENDLESS = np.broadcast_to(1.5, 10**10)


@wk.family(a=wk.positive, b=wk.positive, support=(0, np.inf))
def Stretched(y, a, b):
    return np.log(a / b) + (a - 1) * np.log(y / b) - (y / b) ** a


def slow_fit(**options):
    """Each row takes an integral at each step."""
    y = np.random.default_rng(1).weibull(2, 300_000)
    return wk.fit(Stretched, wk.Censored(y, y + 1), method="gradient", **options)


@contextmanager
def interrupted(seconds):
    """Ctrl-C after so much processor time, which other processes do not stretch."""
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


LONG_CALLS = {
    "rows": lambda: wk.fit(wk.Weibull, ENDLESS, threads=1),
    "rows on threads": lambda: wk.fit(wk.Weibull, ENDLESS, threads=3),
    "integrals": lambda: slow_fit(threads=3),
    "quantiles": lambda: Stretched(2, 1).ppf(np.linspace(0.1, 0.9, 3_000_000)),
    "multivariate": lambda: wk.fit(wk.MultivariateNormal, np.broadcast_to([1.0, 2.0], (10**10, 2))),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_signal_stops_a_long_call_and_leaves_the_library_usable(name):
    before = wk.fit(wk.Weibull, Y).params
    with interrupted(0.3):
        LONG_CALLS[name]()
    assert wk.fit(wk.Weibull, Y).params == before


def test_a_function_gets_the_steps_and_a_last_call():
    calls = []
    fit = wk.fit(wk.Weibull, Y, method="bfgs", progress=lambda *counts: calls.append(counts))
    done, total = calls[-1]
    assert done == total >= fit.iterations - 1 > 1


def test_a_function_is_called_meanwhile_and_may_fit_and_raise():
    calls = []

    def watch(done, total):
        calls.append((total, wk.fit(wk.Weibull, Y).loglik))
        if len(calls) == 3:
            raise TimeoutError("enough")

    with pytest.raises(TimeoutError, match="enough"):
        wk.fit(wk.Weibull, ENDLESS, progress=watch)
    assert calls == 3 * [(None, wk.fit(wk.Weibull, Y).loglik)]


def test_work_that_python_drives_is_counted():
    calls = []
    with _progress.reporting(lambda *counts: calls.append(counts), "chunks", 5) as advance:
        advance(2)
        wk.fit(wk.Weibull, Y)
        advance(1)
    assert calls == [(2, 5), (3, 5), (5, 5)]


def test_true_shows_a_bar(capsys):
    wk.fit(wk.Weibull, Y, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("is_terminal", "has_tqdm", "progress", "shows"),
    [
        (True, True, None, True),
        (False, True, None, False),
        (True, False, None, False),
        (True, True, False, False),
    ],
)
def test_the_default_bar_needs_a_terminal_and_tqdm(monkeypatch, is_terminal, has_tqdm, progress, shows):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_progress, "_LONG_SECONDS", 1e-9)
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm", None)
    with interrupted(0.3):
        wk.fit(wk.Weibull, ENDLESS, progress=progress, threads=1)
    assert ("steps" in screen.getvalue()) == shows


def test_a_bad_option_is_refused():
    with pytest.raises(TypeError, match="progress must be"):
        wk.fit(wk.Weibull, Y, progress="yes")
