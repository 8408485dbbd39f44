"""Seeded fits of every family across sizes, parameters, units, offsets and censoring.

    python benchmarks/sweep.py [--fits 50000] [--scipy-share 0.02] [--only Weibull ...] [--show NUMBER]

A fit is wrong if it is returned with a log-likelihood below that of the true parameters or of scipy's answer.
"""

import argparse
import time
import warnings
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from scipy import stats

import wilks as wk


class Draw:
    """Parameter values for one case, all in one unit and about one offset."""

    def __init__(self, rng):
        self.rng = rng
        self.scale = self.log(*rng.choice([(0.1, 10), (1e-9, 1e9), (1e-100, 1e100)], p=[0.5, 0.4, 0.1]))
        self.loc = self.scale * rng.normal() * rng.choice([0, 3, 1e3, 1e8], p=[0.1, 0.6, 0.2, 0.1])

    def log(self, low, high):
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def flat(self, low, high):
        return self.rng.uniform(low, high)

    def signed(self, low, high):
        return self.log(low, high) * self.rng.choice([-1, 1])


TRUTHS = {
    "Normal": lambda d: (d.loc, d.scale),
    "LogNormal": lambda d: (np.log(d.scale), d.log(1e-3, 10)),
    "Exponential": lambda d: (d.scale,),
    "Rayleigh": lambda d: (d.scale,),
    "Gamma": lambda d: (d.log(0.05, 1e6), d.scale),
    "Weibull": lambda d: (d.log(0.1, 300), d.scale),
    "InverseGamma": lambda d: (d.log(0.1, 1e5), d.scale),
    "LogLogistic": lambda d: (d.log(0.1, 300), d.scale),
    "Pareto": lambda d: (d.log(0.1, 100), d.scale),
    "Lomax": lambda d: (d.log(0.2, 100), d.scale),
    "Gompertz": lambda d: (d.log(1e-6, 30), d.scale),
    "BirnbaumSaunders": lambda d: (d.log(0.01, 20), d.scale),
    "Cauchy": lambda d: (d.loc, d.scale),
    "Logistic": lambda d: (d.loc, d.scale),
    "Laplace": lambda d: (d.loc, d.scale),
    "Gumbel": lambda d: (d.loc, d.scale),
    "StudentT": lambda d: (d.log(0.4, 200), d.loc, d.scale),
    "Beta": lambda d: (d.log(0.1, 1e4), d.log(0.4, 1e4)),
    "Uniform": lambda d: (d.loc, d.loc + d.scale),
    "GEV": lambda d: (d.loc, d.scale, d.flat(-0.8, 1.5)),
    "GenPareto": lambda d: (d.scale, d.flat(-0.8, 2)),
    "SkewNormal": lambda d: (d.loc, d.scale, d.signed(0.1, 30)),
    "GenNormal": lambda d: (d.loc, d.scale, d.log(0.5, 15)),
    "InverseGaussian": lambda d: (d.scale, d.scale * d.log(0.01, 1e4)),
    "Rice": lambda d: (d.scale * d.log(0.1, 1e3), d.scale),
    "Nakagami": lambda d: (d.log(0.2, 1e4), d.scale**2),
    "VonMises": lambda d: (d.flat(-np.pi, np.pi), d.log(0.05, 1e5)),
    "ExGaussian": lambda d: (d.loc, d.scale, d.scale * d.log(0.05, 50)),
    "Burr12": lambda d: (d.log(0.3, 30), d.log(0.2, 20), d.scale),
    "GenGamma": lambda d: (d.log(0.2, 50), d.signed(0.3, 10), d.scale),
    "JohnsonSU": lambda d: (d.flat(-3, 3), d.log(0.4, 5), d.loc, d.scale),
    "Bernoulli": lambda d: (d.flat(0.005, 0.995),),
    "Binomial": lambda d: (d.log(1e-3, 0.999), round(d.log(1, 1e6))),
    "BetaBinomial": lambda d: (d.log(0.1, 200), d.log(0.1, 200), round(d.log(3, 300))),
    "Poisson": lambda d: (d.log(0.01, 1e9),),
    "NegativeBinomial": lambda d: (d.log(0.1, 1e5), d.log(0.05, 1e3)),
    "Geometric": lambda d: (d.log(1e-6, 0.99),),
    "Zipf": lambda d: (1 + d.log(0.4, 5),),
    "DiscreteUniform": lambda d: (round(d.log(1, 1e6)),),
    "Shifted Weibull": lambda d: (d.log(0.7, 8), d.scale, d.loc),
    "Shifted Gamma": lambda d: (d.log(0.7, 30), d.scale, d.loc),
    "Shifted LogNormal": lambda d: (np.log(d.scale), d.log(0.1, 2), d.loc),
}
SCHEMES = {"exact": 0.5, "right": 0.17, "left": 0.08, "binned": 0.12, "mixed": 0.13}
SIZES = {(10, 100): 0.55, (100, 1000): 0.33, (1000, 10_000): 0.1, (10_000, 100_000): 0.02}


class Case(NamedTuple):
    name: str
    scheme: str
    rows: int
    model: wk.Model
    truth: wk.Model
    y: object
    weights: object


def censor(y, others, scheme, rng):
    """The limits come from other draws of the distribution, so that they say nothing about a row."""
    if scheme == "exact":
        return y, None
    if scheme == "right":
        end = (
            np.maximum(others[0], others[1])
            if rng.random() < 0.6
            else np.quantile(others, rng.uniform(0.4, 0.95))
        )
        return wk.Censored.right(np.minimum(y, end), y <= end), None
    if scheme == "left":
        return wk.Censored.below(y, np.quantile(others, rng.uniform(0.05, 0.5), method="lower")), None
    if scheme == "binned":
        cuts = np.unique(np.quantile(others, np.linspace(0.03, 0.97, rng.integers(8, 30)), method="lower"))
        counts = np.bincount(np.searchsorted(cuts, y), minlength=len(cuts) + 1)
        return wk.Censored([-np.inf, *cuts], [*cuts, np.inf]), counts
    first, second = np.sort(others, axis=0)
    lower = np.select([y <= first, y <= second], [-np.inf, first], second)
    upper = np.select([y <= first, y <= second], [first, second], np.inf)
    exact = rng.random(len(y)) < 0.6
    return wk.Censored(np.where(exact, y, lower), np.where(exact, y, upper)), None


def make_case(number, most_rows=100_000):
    rng = np.random.default_rng([2024, number])
    name = list(TRUTHS)[number % len(TRUTHS)]
    family, values = getattr(wk, name.split()[-1]), TRUTHS[name](Draw(rng))
    if name.startswith("Shifted"):
        model, truth = wk.Shifted(family), wk.Shifted(family(*values[:-1]), loc=values[-1])
    else:
        truth = family(*values)
        model = family(trials=truth.params["trials"]) if "trials" in truth.params else family()
    low, high = list(SIZES)[rng.choice(len(SIZES), p=list(SIZES.values()))]
    rows = min(most_rows, round(np.exp(rng.uniform(np.log(low), np.log(high)))))
    scheme = str(rng.choice(list(SCHEMES), p=list(SCHEMES.values())))
    draws = truth.rvs((1 if scheme == "exact" else 3, rows), rng=rng).astype(float)
    if name == "VonMises" and scheme != "exact":  # a circle has no open ends, so angles are rounded instead
        width = min(0.5, float(truth.std()))
        lower = np.floor(draws[0] / width) * width
        lower, counts = np.unique(lower, return_counts=True)
        return Case(name, "binned", rows, model, truth, wk.Censored(lower, lower + width), counts)
    return Case(name, scheme, rows, model, truth, *censor(draws[0], draws[1:], scheme, rng))


def scipy_loglik(case):
    """That of scipy's answer, if it has a regular one. A threshold or a peak on one observation is not."""
    frozen = case.truth.to_scipy()
    if case.truth.law.discrete or case.scheme != "exact" or case.rows > 1000 or case.name == "VonMises":
        return -np.inf
    has_location = case.name.startswith("Shifted") or case.truth.support()[0] not in (
        0,
        case.truth.params.get("scale"),
    )
    fixed = {} if has_location or case.name == "GEV" else {"floc": 0}
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            answer = frozen.dist.fit(case.y, **fixed, **({"fscale": 1} if case.name == "Beta" else {}))
        except (stats.FitError, ValueError, ArithmeticError):
            return -np.inf
        found = frozen.dist(*answer)
        terms, ends = found.logpdf(case.y), np.array(found.support())
        gap = np.abs(ends - [case.y.min(), case.y.max()]).min()
    spread = stats.iqr(case.y)
    on_singularity = case.model.law.singular and (gap < 1e-6 * spread or terms.max() > np.log(1e4 / spread))
    return -np.inf if on_singularity or not np.isfinite(terms.sum()) else terms.sum()


def outcome(case, with_scipy=False):
    """The status, or what is wrong with the fit."""
    try:
        fit = wk.fit(case.model, case.y, weights=case.weights)
    except wk.EstimationError as error:
        return error.status
    except wk.DataError:
        return "invalid"  # a draw has rounded onto an open end of the support
    likelihood = wk.likelihood(case.model, case.y, weights=case.weights)
    truth = likelihood.value([case.truth.params[name] for name in likelihood.names])
    slack = 1e-6 + 1e-9 * abs(fit.loglik)
    if not fit.loglik >= truth - slack:
        # Beside a singularity, a limit is only the highest of the regular candidates.
        return "local limit" if fit.status == "boundary" and case.model.law.singular else "below truth"
    return "below scipy" if with_scipy and scipy_loglik(case) > fit.loglik + 100 * slack else fit.status


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fits", type=int, default=50_000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--most-rows", type=int, default=100_000)
    parser.add_argument("--scipy-share", type=float, default=0.05)
    parser.add_argument("--only", nargs="+", default=list(TRUTHS))
    parser.add_argument("--show", type=int, help="print this case and its fit")
    options = parser.parse_args()
    if options.show is not None:
        case = make_case(options.show, options.most_rows)
        print(case.truth, case.scheme, case.rows, "scipy:", scipy_loglik(case))
        print(wk.fit(case.model, case.y, weights=case.weights))
        return 0

    counts, seconds, examples = defaultdict(Counter), Counter(), defaultdict(list)
    for number in range(options.first, options.first + options.fits):
        if list(TRUTHS)[number % len(TRUTHS)] not in options.only:
            continue
        began = time.perf_counter()
        case = make_case(number, options.most_rows)
        result = outcome(case, np.random.default_rng(number).random() < options.scipy_share)
        seconds[case.name] += time.perf_counter() - began
        counts[case.name][result] += 1
        examples[case.name, result].append(f"{number}:{case.scheme}:{case.rows}")
    for name, results in counts.items():
        print(f"{name:18} {seconds[name]:6.1f} s  {dict(results)}")
        for result in results.keys() - {"converged", "boundary"}:
            print(f"{'':28}{result}: {' '.join(examples[name, result][:6])}")
    total = sum(counts.values(), Counter())
    print(f"{total.total()} fits: {dict(total)}")
    return bool(total["below truth"] or total["below scipy"] or total["failed"] >= 0.001 * total.total())


if __name__ == "__main__":
    raise SystemExit(main())
