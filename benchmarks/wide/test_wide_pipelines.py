"""Many fits, stored fits and pictures. The size is that of all groups together."""

import json
import pickle

import numpy as np
import peers
import polars as pl
import statsmodels.api as sm
from matplotlib.figure import Figure
from scipy import stats

import wilks as wk


def test_many_along_an_axis(race, rng, near, n):
    y = near(wk.Weibull, 1.7, 3).rvs((n // 50, 50), rng=rng)
    sample = y[:20]

    def loglik(found):
        return -sum(stats.weibull_min.nnlf(one, rows) for one, rows in zip(found, sample, strict=True))

    def loop():
        return [stats.weibull_min.fit(rows, floc=0) for rows in sample]

    race(
        lambda: wk.fit_many(wk.Weibull, y),
        race.peer("scipy loop", loop, 2, loglik, share=len(sample) / len(y)),
        loglik=lambda fits: fits.loglik[:20].sum(),
    )


def test_many_by_keys(race, rng, near, n):
    table = pl.DataFrame({"key": rng.integers(0, n // 25, n), "y": near(wk.LogNormal, 1, 1).rvs(n, rng=rng)})
    logs = pl.col("y").log()
    race(
        lambda: wk.fit_many(wk.LogNormal, "y", by="key", data=table, on_failure="ignore"),
        race.peer("Polars", lambda: table.group_by("key").agg(mu=logs.mean(), sigma=logs.std(ddof=0)), 1),
    )


def test_save_and_load(race, rng, n):
    x, eta = peers.covariates(rng, n, 5)
    x, y = sm.add_constant(x), rng.poisson(np.exp(eta))
    ours, theirs = wk.fit(wk.Poisson(wk.Linear(x)), y), sm.Poisson(y, x).fit(disp=0)
    theirs.remove_data()
    race(
        lambda: wk.from_dict(json.loads(json.dumps(ours.to_dict()))),
        race.peer("statsmodels, pickled", lambda: pickle.loads(pickle.dumps(theirs)), 2),
    )


def test_residuals(race, rng, near, n):
    y = near(wk.Gamma, 2.5, 3).rvs(n, rng=rng)
    fit = wk.fit(wk.Gamma, y)
    law = fit.dist.to_scipy()
    race(fit.residuals, race.peer("scipy", lambda: stats.norm.ppf(law.cdf(y)), 2))


def test_plot(race, rng, near, n):
    """Both sides draw a density over a histogram and a Q-Q plot, and neither renders them."""
    y = near(wk.Gamma, 2.5, 3).rvs(n, rng=rng)
    fit = wk.fit(wk.Gamma, y)
    law = fit.dist.to_scipy()

    def by_hand():
        left, right = Figure().subplots(1, 2)
        _, edges, _ = left.hist(y, 50, density=True)
        left.plot(edges, law.pdf(edges))
        stats.probplot(y, dist=law, plot=right)

    race(lambda: fit.plot(ax=Figure().subplots(1, 2)), race.peer("scipy, matplotlib", by_hand, 2))
