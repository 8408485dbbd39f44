"""The multivariate normal, complete and with missing values."""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import stats

import wilks as wk

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from multivariate_reference import em_steps, marginal_terms, normal_rows, with_gaps


def test_normal_20_columns(race, rows):
    y = normal_rows(rows(10**6), 20)
    race(
        lambda: wk.fit(wk.MultivariateNormal, y),
        race.peer(
            "scipy",
            lambda: stats.multivariate_normal.fit(y),
            ratio=2,
            loglik=lambda params: stats.multivariate_normal.logpdf(y, *params).sum(),
        ),
    )


def test_normal_with_missing_values(race, rows):
    y = with_gaps(normal_rows(rows(10**5), 10), 0.1)

    def fit():
        return wk.fit(wk.MultivariateNormal, y, nan_policy="marginalize")

    def loglik(params):
        return marginal_terms(y, *params).sum()

    # EM is told when to stop, so that it pays nothing for a stopping rule.
    highest = fit().loglik
    steps = np.argmax([loglik(params) > highest - 1e-6 for params in islice(em_steps(y), 20)])
    race(fit, race.peer("NumPy EM", lambda: next(islice(em_steps(y), steps, None)), ratio=20, loglik=loglik))
