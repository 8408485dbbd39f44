"""Empirical likelihood, and the classifier."""

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from statsmodels.emplike.descriptive import DescStat

import wilks as wk


@pytest.mark.filterwarnings("ignore:DescStat:FutureWarning")
@pytest.mark.parametrize("size", [10**3, 10**5])
def test_empirical_interval(race, rows, size):
    """In place of a log-likelihood stands how near the ends come to the chi-square's quantile."""
    y = np.random.default_rng(0).gamma(2, 1.5, max(50, rows(size)))
    judge = wk.empirical_likelihood(y)

    def accuracy(interval):
        return -round(max(abs(judge.test(end).statistic - stats.chi2.ppf(0.95, 1)) for end in interval), 8)

    interval = race(
        lambda: wk.empirical_likelihood(y).confint(),
        race.peer("statsmodels", lambda: DescStat(y).ci_mean(), ratio=10, loglik=accuracy),
        loglik=accuracy,
    )
    assert interval == pytest.approx(DescStat(y).ci_mean(), rel=1e-5)


@pytest.mark.parametrize(
    ("model", "peer"),
    [(wk.Normal, GaussianNB(var_smoothing=0)), (wk.MultivariateNormal, QuadraticDiscriminantAnalysis())],
    ids=["naive", "quadratic"],
)
def test_classifier(race, rows, model, peer):
    """A fit and the posteriors of its rows, judged by the mean log-posterior of their labels."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, max(300, rows(10**6)))
    x = rng.normal(size=(len(labels), 20)) * (1 + labels[:, None] / 10) + labels[:, None] / 5

    def score(posteriors):
        return round(np.log(posteriors[np.arange(len(labels)), labels]).mean(), 3)

    race(
        lambda: wk.BayesClassifier(model).fit(x, labels).predict_proba(x),
        race.peer("scikit-learn", lambda: peer.fit(x, labels).predict_proba(x), ratio=1, loglik=score),
        loglik=score,
    )
