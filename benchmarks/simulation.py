"""Whether the estimates, intervals and tests behave as theory says, by seeded simulation.

    python benchmarks/simulation.py [--scale 1] [--seed 0] [--only coverage ...]

It prints the tables of docs/simulation.md. Each figure has its Monte Carlo standard error. A replicate that
raises is counted as failed, and its message goes to the standard error stream.
"""

import argparse
import sys
import zlib
from collections import Counter

import numpy as np
from scipy import special, stats

import wilks as wk


class Study:
    def __init__(self, seed, scale):
        self.seed, self.scale = seed, scale

    def repeat(self, title, count, replicate):
        """A row of numbers for each replicate that succeeds, and a cell that counts the others."""
        rng = np.random.default_rng([self.seed, zlib.crc32(title.encode())])
        count, rows, failures = max(20, round(count * self.scale)), [], Counter()
        for _ in range(count):
            try:
                rows.append(replicate(rng))
            except (wk.EstimationError, ValueError) as error:
                failures[f"{type(error).__name__}: {str(error)[:70]}"] += 1
        for message, times in failures.most_common(3):
            print(f"{title}, {times} times: {message}", file=sys.stderr)
        return np.array(rows, float), f"{failures.total()} of {count:,}"


def mean(values, digits=3):
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1) / np.sqrt(len(values)):.{digits}f}"


def percent(hits):
    return mean(100 * hits, 1)


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def efficiency(study):
    """The bounds are the textbook's, so that they do not come from the code under test."""
    yield "Estimate", "n", "√n · RMS error", "variance / bound", "`expected` / bound", "failed"
    gamma_bound = 3 / (3 * special.polygamma(1, 3) - 1)
    for title, family, name, truth, bound, draw in [
        ("Weibull shape 2", wk.Weibull, "shape", 2, 24 / np.pi**2, lambda rng, n: rng.weibull(2, n)),
        ("Gamma shape 3", wk.Gamma, "shape", 3, gamma_bound, lambda rng, n: rng.gamma(3, 1, n)),
        ("Cauchy loc 0", wk.Cauchy, "loc", 0, 2, lambda rng, n: rng.standard_cauchy(n)),
    ]:
        for n in (30, 300, 3000):

            def replicate(rng, family=family, name=name, draw=draw, n=n):
                fit = wk.fit(family, draw(rng, n), threads=1)
                return fit.params[name], fit.with_cov("expected").se[name] ** 2

            rows, failed = study.repeat(f"{title} {n}", 4000, replicate)
            estimates, variances = rows.T
            squares = n * (estimates - truth) ** 2
            root = np.sqrt(squares.mean())
            # The root, linearised about its mean, has the error that the delta method gives.
            error = mean((squares / root + root) / 2, 2)
            spread = mean(n * (estimates - estimates.mean()) ** 2 / bound, 2)
            yield title, f"{n:,}", error, spread, mean(n * variances / bound), failed


def coverage(study):
    yield "Problem", "profile covers", "too low, too high", "Wald covers", "too low, too high", "failed"

    def censored(rng):
        life = rng.weibull(1.5, 40)
        return wk.fit(wk.Weibull, wk.Censored.right(np.minimum(life, 0.6), observed=life < 0.6))

    def parameter(fit_of, name):
        def intervals(rng):
            fit = fit_of(rng)
            return fit.confint(name), fit.confint(name, method="wald")

        return intervals

    def flood(rng):
        level = wk.fit(wk.GEV, maxima.rvs(60, rng)).derive(lambda dist: dist.ppf(0.99))
        return level.confint(), level.confint(method="wald")

    maxima = stats.genextreme(-0.1)
    for title, count, truth, intervals in [
        (
            "Exponential scale, n = 10",
            10_000,
            1,
            parameter(lambda rng: wk.fit(wk.Exponential, rng.exponential(1, 10)), "scale"),
        ),
        (
            "Gamma scale, n = 25",
            10_000,
            1,
            parameter(lambda rng: wk.fit(wk.Gamma, rng.gamma(2, 1, 25)), "scale"),
        ),
        ("Weibull scale, n = 40, 63% censored", 10_000, 1, parameter(censored, "scale")),
        ("GEV 100-year level, n = 60", 2000, maxima.ppf(0.99), flood),
    ]:
        rows, failed = study.repeat(title, count, intervals)
        cells = []
        for low, high in rows.transpose(1, 2, 0):
            misses = f"{100 * (high < truth).mean():.1f}, {100 * (low > truth).mean():.1f}"
            cells += [percent((low <= truth) & (truth <= high)), misses]
        yield title, *cells, failed


def size(study):
    yield "Null", "likelihood ratio", "Wald", "score", "failed"
    x = np.c_[np.ones(300), np.random.default_rng(study.seed).normal(size=(300, 3))]
    logistic, chance = wk.Bernoulli(p=wk.Linear(x)), special.expit(x[:, 1] - 0.5)
    for title, fit_of, null in [
        ("Weibull shape = 1, n = 100", lambda rng: wk.fit(wk.Weibull, rng.weibull(1, 100)), {"shape": 1}),
        (
            "Gamma mean = 6, n = 200",
            lambda rng: wk.fit(wk.Gamma, rng.gamma(3, 2, 200)),
            wk.Equal(lambda shape, scale: shape * scale - 6),
        ),
        (
            "Two logistic slopes = 0, n = 300",
            lambda rng: wk.fit(logistic, rng.random(300) < chance),
            {"p:x2": 0, "p:x3": 0},
        ),
    ]:

        def replicate(rng, fit_of=fit_of, null=null):
            fit = fit_of(rng)
            return [fit.test(null, kind=kind).pvalue < 0.05 for kind in ("lr", "wald", "score")]

        rows, failed = study.repeat(title, 4000, replicate)
        yield title, *map(percent, rows.T), failed


def boundary(study):
    yield "Null", "estimate on the boundary", "mixture rejects", "plain χ² would", "failed"
    for title, model, null in [
        ("Zero-inflated Poisson, zero_prob = 0, n = 500", wk.ZeroInflated(wk.Poisson), {"zero_prob": 0}),
        ("Negative binomial, theta = ∞, n = 500", wk.NegativeBinomial, {"theta": np.inf}),
    ]:

        def replicate(rng, model=model, null=null):
            fit = wk.fit(model, rng.poisson(2, 500))
            test = fit.test(null)
            return fit.status == "boundary", test.pvalue < 0.05, special.chdtrc(1, test.statistic) < 0.05

        rows, failed = study.repeat(title, 4000, replicate)
        yield title, *map(percent, rows.T), failed


def bias(study):
    yield "Estimate", "bias", "mean of `bias()`", "bias when corrected", "failed"
    x = np.c_[np.ones(80), np.random.default_rng(study.seed).normal(size=(80, 2))]
    logistic, chance = wk.Bernoulli(p=wk.Linear(x)), special.expit(x[:, 1])

    def tobit(rng):
        return wk.fit(wk.Normal, wk.Censored.below(rng.normal(0.5, 1, 25), 0))

    for title, name, truth, fit_of in [
        ("Normal sigma 1, n = 10", "sigma", 1, lambda rng: wk.fit(wk.Normal, rng.normal(size=10))),
        ("Gamma shape 3, n = 20", "shape", 3, lambda rng: wk.fit(wk.Gamma, rng.gamma(3, 1, 20))),
        ("Weibull shape 2, n = 15", "shape", 2, lambda rng: wk.fit(wk.Weibull, rng.weibull(2, 15))),
        ("Tobit sigma 1, n = 25", "sigma", 1, tobit),
        ("Logistic slope 1, n = 80", "p:x1", 1, lambda rng: wk.fit(logistic, rng.random(80) < chance)),
    ]:

        def replicate(rng, fit_of=fit_of, name=name):
            fit = fit_of(rng)
            return fit.params[name], fit.bias_corrected()[name]

        rows, failed = study.repeat(title, 10_000, replicate)
        raw, corrected = rows.T
        yield title, mean(raw - truth), mean(raw - corrected), mean(corrected - truth), failed


def robustness(study):
    yield "Model and truth", "observed", "sandwich", "clustered", "failed"
    groups = np.arange(1000) // 10

    def counts(rng):
        x = rng.normal(size=1000)
        return x, wk.Poisson, rng.negative_binomial(1, 1 / (1 + np.exp(1 + 0.5 * x)))

    def fanned(rng):
        x = rng.normal(size=1000)
        return x, wk.Normal, 0.5 * x + x * rng.normal(size=1000)

    def dependent(rng):
        x = rng.normal(size=100)[groups]
        return x, wk.Normal, 0.5 * x + rng.normal(size=100)[groups] + rng.normal(size=1000)

    for title, draw in [
        ("Poisson regression of overdispersed counts", counts),
        ("Linear regression, spread growing with x", fanned),
        ("Linear regression, dependence within clusters", dependent),
    ]:

        def replicate(rng, draw=draw):
            x, family, y = draw(rng)
            fit = wk.fit(family(mu=wk.Linear(np.c_[np.ones(1000), x])), y)
            fits = fit, fit.with_cov("sandwich"), fit.with_cov("sandwich", cluster=groups)
            return [holds(one.confint("mu:x1", method="wald"), 0.5) for one in fits]

        rows, failed = study.repeat(title, 4000, replicate)
        yield title, *map(percent, rows.T), failed


TABLES = {table.__name__: table for table in (efficiency, coverage, size, boundary, bias, robustness)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="multiply the replicates by this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    arguments = parser.parse_args()
    for name in arguments.only:
        head, *rows = TABLES[name](Study(arguments.seed, arguments.scale))
        lines = ["| " + " | ".join(row) + " |" for row in (head, *rows)]
        print(name, "", lines[0], "|---" * len(head) + "|", *lines[1:], "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
