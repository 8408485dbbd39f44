"""Data beyond memory, and beyond one process. Run with ``-s`` to see the figures.

At full size it writes a file of 4 GB under pytest's temporary folder, and removes it.
"""

import numpy as np
import pytest
from measure import timed, timed_with_peak

import wilks as wk

MOST_MEGABYTES = 64
PIECE = 1 << 22

POSITIVE = """Normal LogNormal Exponential Rayleigh Gamma Weibull InverseGamma LogLogistic Pareto Lomax
Gompertz BirnbaumSaunders Cauchy Logistic Laplace Gumbel StudentT Uniform GEV GenPareto SkewNormal GenNormal
InverseGaussian Rice Nakagami ExGaussian Burr12 GenGamma JohnsonSU""".split()  # noqa: SIM905
COMPOSED = {"Mixture": wk.Mixture([wk.Normal, wk.Normal]), "Shifted": wk.Shifted(wk.Gamma)}


@pytest.fixture(scope="module")
def mapped(tmp_path_factory, request):
    """A billion gamma variates as float32, in the page cache."""
    rows = round(10**9 * request.config.getoption("scale"))
    path = tmp_path_factory.mktemp("large") / "rows"
    try:
        y, rng = np.memmap(path, np.float32, "w+", shape=rows), np.random.default_rng(0)
        for first in range(0, rows, PIECE):
            rng.standard_gamma(3, dtype=np.float32, out=y[first : first + PIECE])
        yield y
    finally:
        path.unlink()


def check_memory(case, model, y, **options):
    def fit_and_print():
        fit = wk.fit(model, y, **options)
        return fit, str(fit)

    seconds, (fit, _), peak = timed_with_peak(fit_and_print)
    print(f"\n{case}: {fit.nobs:,.0f} observations, {seconds:.2f} s, {peak:.1f} MB extra, {fit.status}")
    assert peak < MOST_MEGABYTES


@pytest.mark.parametrize("name", [*POSITIVE, *COMPOSED])
def test_memory_of_families(mapped, rows, name):
    check_memory(name, COMPOSED.get(name) or getattr(wk, name), mapped[: rows(2 * 10**8)])


@pytest.mark.parametrize(
    ("family", "convert"),
    [
        (wk.Weibull, lambda y: y.astype(">f4")),
        (wk.Weibull, lambda y: y.astype(np.float16)),
        (wk.Bernoulli, lambda y: y > 2),
        (wk.NegativeBinomial, lambda y: y.astype(np.uint8)),
        (wk.Beta, lambda y: y / (1 + y)),
        (wk.VonMises, lambda y: y / 10),
    ],
)
def test_memory_of_formats(mapped, rows, family, convert):
    y = convert(mapped[: rows(2 * 10**8)])
    check_memory(f"{family.__name__} of {y.dtype}", family, y)


@pytest.mark.parametrize("family", [wk.Weibull, wk.Laplace])
def test_memory_of_options(mapped, rows, family):
    y = np.array(mapped[: rows(2 * 10**8)])
    y[::17] = np.nan
    weights = np.resize(np.uint8([0, 1, 2]), len(y))
    response = wk.Censored.right(y, weights > 1) if family is wk.Weibull else y
    check_memory(f"{family.__name__} with options", family, response, weights=weights, nan_policy="omit")


@pytest.mark.parametrize("family", [wk.Gamma, wk.Weibull, wk.Laplace])
def test_time_is_linear(mapped, rows, family):
    each = {}
    for size in (rows(10**power) for power in range(6, 10)):
        repeats = 5 if size <= 10**7 else 2
        each[size] = min(timed(lambda n=size: wk.fit(family, mapped[:n]))[0] for _ in range(repeats)) / size
    print(
        f"\n{family.__name__}, ns a row:", {f"{size:.0e}": round(1e9 * one, 2) for size, one in each.items()}
    )
    # The smallest size stays in the processor's cache.
    assert each[len(mapped)] < 2.5 * min(each.values())


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("case", ["Gamma", "Weibull", "StudentT", "Laplace", "regression"])
def test_dask(client, rows, case):
    import dask.array as da
    from distributed import wait

    rng, size = da.random.default_rng(0), rows(10**7 if case == "regression" else 10**8)
    chunk = -(-size // 16)
    if case == "regression":
        matrix = rng.normal(size=(size, 10), chunks=(chunk, 10))
        arrays = [rng.random(size, chunks=chunk) * (1 + np.exp(-matrix[:, 0])) < 1, matrix]
    else:
        arrays = [rng.gamma(3, size=size, chunks=chunk)]
    wait(arrays := client.persist(arrays))

    def fit(y, matrix=None):
        return wk.fit(getattr(wk, case) if matrix is None else wk.Bernoulli(wk.Linear(matrix)), y)

    fit(*arrays)  # the workers import wilks
    seconds, ours = timed(lambda: fit(*arrays))
    collected = [array.compute() for array in arrays]
    plain_seconds, plain = timed(lambda: fit(*collected))
    gap = max(abs(ours.params[name] - value) / max(abs(value), 1) for name, value in plain.params.items())
    print(
        f"\n{case}: {size:,} rows in 16 chunks, {ours.rounds} rounds, {seconds:.2f} s; "
        f"in memory {plain_seconds:.2f} s; estimates differ by {gap:.0e}"
    )
    assert gap < 1e-10
