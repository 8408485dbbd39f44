"""Many small fits, with standard errors and verdicts.

A loop around scipy takes minutes, so it runs on a sample of the groups and its time is scaled up.
"""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import wilks as wk

SAMPLE = 100


def scipy_loop(race, dist, y, ratio, **fixed):
    return race.peer(
        f"scipy, scaled from {SAMPLE}",
        lambda: [dist.fit(rows, **fixed) for rows in y[:SAMPLE]],
        ratio=ratio,
        loglik=lambda found: sum(dist.logpdf(rows, *one).sum() for rows, one in zip(y, found, strict=False)),
        warm_up=False,
        share=min(1, SAMPLE / len(y)),
    )


def of_sample(fits):
    return fits.loglik[:SAMPLE].sum()


def fit_many(*args, **options):
    fits = wk.fit_many(*args, **options, on_failure="ignore")
    assert "failed" not in fits.counts()
    return fits


def newton_under_jax(y):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def loglik(x, logs):
        z = jnp.exp(x[0]) * (logs - x[1])
        return jnp.sum(x[0] + z - logs - jnp.exp(z))

    def one(rows):
        logs = jnp.log(rows)
        shape = 1.28 / logs.std()
        x = jnp.array([jnp.log(shape), logs.mean() + np.euler_gamma / shape])
        for _ in range(6):
            x -= jnp.linalg.solve(jax.hessian(loglik)(x, logs), jax.grad(loglik)(x, logs))
        return x

    compiled, held = jax.jit(jax.vmap(one)), jnp.asarray(y)
    return lambda: np.exp(compiled(held).block_until_ready())


def test_weibull_fits_of_50_rows(race, rows, rng):
    y = 3 * rng.weibull(1.7, (rows(10**5), 50))

    def loglik(found):
        return stats.weibull_min.logpdf(y[:SAMPLE], found[:SAMPLE, :1], 0, found[:SAMPLE, 1:]).sum()

    race(
        lambda: fit_many(wk.Weibull, y),
        scipy_loop(race, stats.weibull_min, y, 1000, floc=0),
        race.peer("jax, six Newton steps", newton_under_jax(y), ratio=3, loglik=loglik),
        loglik=of_sample,
    )


@pytest.mark.parametrize("shape", [-0.4, 0, 0.3])
def test_gev_fits_of_50_rows(race, rows, rng, shape):
    y = stats.genextreme.rvs(-shape, 10, 2, (rows(10**5), 50), random_state=rng)
    race(lambda: fit_many(wk.GEV, y), scipy_loop(race, stats.genextreme, y, 2000), loglik=of_sample)


@pytest.mark.parametrize(("keys", "mean_rows"), [("numbers", 10), ("numbers", 25), ("text", 25)])
def test_ragged_log_normal_groups(race, rows, rng, keys, mean_rows):
    count = rows(2 * 10**5)
    key = rng.permutation(np.repeat(np.arange(count), rng.integers(2, 2 * mean_rows - 1, count)))
    table = pl.DataFrame({"key": key, "y": rng.lognormal(size=len(key))})
    if keys == "text":
        table = table.with_columns(key=pl.format("host-{}", "key"))
    logs = pl.col("y").log()

    def loglik(found):
        joined = table.join(found, on="key")
        return stats.lognorm.logpdf(joined["y"], joined["sigma"], 0, np.exp(joined["mu"])).sum()

    race(
        lambda: fit_many(wk.LogNormal, "y", by="key", data=table),
        race.peer(
            "polars group_by",
            lambda: table.group_by("key").agg(mu=logs.mean(), sigma=logs.std(ddof=0)),
            ratio=1,
            loglik=loglik,
        ),
        loglik=lambda fits: fits.loglik.sum(),
    )
