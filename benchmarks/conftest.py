"""Races against peers: ``python -m pytest benchmarks``, with ``--scale 0.01`` for a quick look.

def test_weibull(race, rows):
    y = np.random.default_rng(0).weibull(2, rows(10**6))
    race(
        lambda: wk.fit(wk.Weibull, y),
        race.peer(
            "scipy",
            lambda: stats.weibull_min.fit(y, floc=0),
            ratio=100,
            loglik=lambda params: stats.weibull_min.logpdf(y, *params).sum(),
        ),
    )
"""

import secrets
import zlib
from collections.abc import Callable
from itertools import count
from statistics import median
from typing import NamedTuple

import numpy as np
import pytest
from measure import timed, timed_with_peak

SECONDS_EACH = 0.5
MAX_ROUNDS = 3000
TURNS = 5  # that each side takes, since a shared machine changes its speed from one second to the next
ROUNDING = 1e-11  # relative to the log-likelihood


class Peer(NamedTuple):
    name: str
    call: Callable
    ratio: float  # how many times as fast we are meant to be
    loglik: Callable | None = None  # from the result of `call`, if that is a fit; it is not timed
    warm_up: bool = True  # False spares a very slow peer, which compiles nothing, its untimed first call
    share: float = 1  # of the work that `call` does, if all of it would take too long; its time is scaled up


class Outcome(NamedTuple):
    case: str
    peer: Peer
    our_time: float
    peer_time: float
    loglik_lead: float | None
    our_memory: float
    peer_memory: float

    @property
    def ratio(self):
        return self.peer_time / self.our_time


OUTCOMES = pytest.StashKey[list[Outcome]]()


def rounds_for(seconds):
    return max(1, min(MAX_ROUNDS, int(SECONDS_EACH / seconds)))


class Rival:
    """A peer's first timed call, and its times since."""

    def __init__(self, peer):
        if peer.warm_up:
            peer.call()
        self.peer = peer
        self.spent, self.result, self.memory = timed_with_peak(peer.call)
        self.times = [self.spent]

    def run_to(self, share):
        """Until it has used this share of its rounds or its time."""
        while len(self.times) < share * MAX_ROUNDS and self.spent < share * SECONDS_EACH:
            self.times.append(timed(self.peer.call)[0])
            self.spent += self.times[-1]


class Race:
    """Times everyone by the median, which unlike the minimum does not favour whoever gets more rounds."""

    peer = Peer

    def __init__(self, benchmark, case, outcomes):
        self.benchmark, self.case, self.outcomes = benchmark, case, outcomes

    def __call__(self, ours, *peers, loglik=lambda fit: fit.loglik):
        """Races `ours` and returns its result. If that has standard errors, reading them is timed too."""

        def whole_call():
            result = ours()
            getattr(result, "se", None)
            return result

        whole_call()
        *_, our_memory = timed_with_peak(whole_call)
        estimate, _ = timed(whole_call)
        rivals, rounds, done = [Rival(peer) for peer in peers], max(3, rounds_for(estimate)), count()

        def take_turns():
            share = next(done) * TURNS // rounds / TURNS
            for rival in rivals:
                rival.run_to(share)

        result = self.benchmark.pedantic(whole_call, setup=take_turns, rounds=rounds)
        our_time = estimate if self.benchmark.disabled else self.benchmark.stats["median"]
        our_loglik = float(loglik(result)) if any(peer.loglik for peer in peers) else None
        worse_than = {}
        for rival in rivals:
            rival.run_to(1)
            peer, peer_time = rival.peer, median(rival.times) / rival.peer.share
            lead = peer.loglik and our_loglik - float(peer.loglik(rival.result))
            self.outcomes.append(
                Outcome(self.case, peer, our_time, peer_time, lead, our_memory, rival.memory)
            )
            self.benchmark.extra_info[peer.name] = {"median": peer_time, "loglik_lead": lead}
            if peer.loglik and not lead >= -ROUNDING * max(1, abs(our_loglik)):
                worse_than[peer.name] = lead
        assert not worse_than, f"our log-likelihood {our_loglik} is behind: {worse_than}"
        return result


@pytest.fixture
def race(benchmark, request):
    case = request.node.name.removeprefix("test_")
    return Race(benchmark, case, request.config.stash.setdefault(OUTCOMES, []))


@pytest.fixture
def rows(request):
    """Turns a benchmark's full size into the size to run."""
    return lambda full: max(1, round(full * request.config.getoption("scale")))


@pytest.fixture
def rng(request):
    """Fresh in each run, so that nothing is tuned to one sample, and the same whichever cases are chosen."""
    return np.random.default_rng([request.config.getoption("seed"), zlib.crc32(request.node.name.encode())])


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=secrets.randbelow(10**6), help="repeat the run of this seed")
    parser.addoption("--scale", type=float, default=1.0, help="multiply the benchmarks' sizes by this")


def pytest_terminal_summary(terminalreporter, config):
    outcomes = sorted(config.stash.get(OUTCOMES, []), key=lambda outcome: outcome.ratio / outcome.peer.ratio)
    if not outcomes:
        return
    table = [("case", "peer", "wilks ms", "peer ms", "ratio", "target", "loglik lead", "MB", "peer MB", "")]
    table += [
        (
            outcome.case,
            outcome.peer.name,
            f"{1e3 * outcome.our_time:,.3f}",
            f"{1e3 * outcome.peer_time:,.3f}",
            f"{outcome.ratio:,.1f}",
            f"{outcome.peer.ratio:,g}",
            "" if outcome.loglik_lead is None else f"{outcome.loglik_lead:+.1e}",
            f"{outcome.our_memory:,.0f}",
            f"{outcome.peer_memory:,.0f}",
            "MISSED" if outcome.ratio < outcome.peer.ratio else "",
        )
        for outcome in outcomes
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    scale, seed = config.getoption("scale"), config.getoption("seed")
    terminalreporter.section(f"races at scale {scale:g} with seed {seed}: medians, worst first")
    for row in table:
        cells = (
            f"{cell:{align}{width}}" for cell, align, width in zip(row, "<<>>>>>>><", widths, strict=True)
        )
        terminalreporter.write_line("  ".join(cells).rstrip())
