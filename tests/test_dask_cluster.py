"""Fits on worker processes, which listen on the loopback address alone."""

import os
import signal
from contextlib import contextmanager, suppress

import dask
import dask.array as da
import numpy as np
import pytest
from dask_cases import FRAME, LAZY, assert_same, both
from distributed import Client, LocalCluster, wait

import wilks as wk


@contextmanager
def cluster_of(workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": "CRITICAL"}
    # Even without a dashboard, the scheduler opens a port for HTTP, which must be a free one.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, **options)
    try:
        with Client(cluster) as client:
            yield client
    finally:
        with suppress(TimeoutError):  # after the death of a worker, older Dask can wait for ever
            cluster.close(timeout=15)


@pytest.fixture(scope="module")
def client():
    with cluster_of(2) as client:
        yield client


def test_a_family_and_a_transform_that_the_workers_cannot_import(client):
    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Waiting(y, rate):
        return np.log(rate) - rate * y

    def squashed(x):
        return np.tanh(x)

    both(Waiting(wk.Linear("squashed(x) + scale(u) + g")), "holes", nan_policy="omit")


def test_the_rows_do_not_come_to_the_client(client, monkeypatch):
    y = da.random.default_rng(0).weibull(2, 2_000_000, chunks=250_000).persist()
    received, get = [], client.get

    def counting(*args, **options):
        results = get(*args, **options)
        received.extend(map(len, results))
        return results

    with dask.config.set(scheduler=counting):
        fit = wk.fit(wk.Weibull, y)
    assert len(received) == fit.rounds and sum(received) < y.nbytes / 20
    assert_same(fit, wk.fit(wk.Weibull, y.compute()))


def test_a_shuffled_frame(client):
    fit = wk.fit(wk.Weibull, "life", weights="w", data=LAZY[["life", "w", "many"]].shuffle("many").persist())
    assert_same(fit, wk.fit(wk.Weibull, "life", weights="w", data=FRAME))


def test_many_fits(client):
    model = wk.Weibull(scale=wk.Linear("scale(x) + C(w)", exposure="u"))
    fits, expected = (wk.fit_many(model, "life", by="g", data=data) for data in (LAZY, FRAME))
    np.testing.assert_allclose(fits.params["scale:scale(x)"], expected.params["scale:scale(x)"], rtol=1e-9)
    counts, extra = (FRAME[name].to_numpy().reshape(30, -1) for name in ("count", "w"))
    lazy, plain = (
        wk.fit_many(wk.ZeroInflated(wk.Binomial(trials=counts + extra + 1)), y)
        for y in (da.from_array(counts, (7, -1)), counts)
    )
    np.testing.assert_allclose(lazy.params["p"], plain.params["p"], rtol=1e-9)


def test_killing_a_worker_between_rounds_changes_nothing(client):
    y = da.random.default_rng(1).standard_t(5, 200_000, chunks=20_000).persist()
    wait(y)
    expected = wk.fit(wk.StudentT, y)
    holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
    victim = client.run(os.getpid)[holder]
    rounds = iter(range(expected.rounds))

    def killing(*args, **options):
        if next(rounds) == 3:
            os.kill(victim, signal.SIGKILL)
        return client.get(*args, **options)

    with dask.config.set(scheduler=killing):
        fit = wk.fit(wk.StudentT, y)
    assert victim not in client.run(os.getpid).values()
    assert (fit.params, fit.se, fit.loglik) == (expected.params, expected.se, expected.loglik)


def fatal_once(folder, after):
    """Passes a block on, but kills its worker in the middle of the task that comes `after` so many."""

    def passed(block):
        for count in range(after + 1):
            try:
                (folder / str(count)).touch(exist_ok=False)
            except FileExistsError:
                continue
            if count == after:
                os.kill(os.getpid(), signal.SIGKILL)
            break
        return block

    return passed


def test_killing_workers_during_their_tasks_changes_nothing(tmp_path_factory):
    y = da.random.default_rng(1).standard_t(5, 200_000, chunks=20_000)
    first, second = map(tmp_path_factory.mktemp, ("fit", "many"))
    # A worker is left even if neither of the others is restarted.
    # Dask would try for 30 s to reach a dead one.
    with dask.config.set({"distributed.comm.timeouts.connect": "4s"}), cluster_of(3):
        expected = wk.fit(wk.StudentT, y)
        fit = wk.fit(wk.StudentT, y.map_blocks(fatal_once(first, 35), meta=y))
        table = LAZY.map_partitions(fatal_once(second, 2), meta=LAZY)
        fits, plain = (wk.fit_many(wk.Weibull, "life", by="many", data=data) for data in (table, FRAME))
    assert (first / "35").exists() and (second / "2").exists()
    assert (fit.params, fit.se, fit.loglik) == (expected.params, expected.se, expected.loglik)
    assert fits.keys.tolist() == plain.keys.tolist() and fits.nobs.tolist() == plain.nobs.tolist()
    np.testing.assert_allclose(fits.params["shape"], plain.params["shape"], rtol=1e-9)
