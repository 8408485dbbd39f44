"""What follows from a finished fit, and the entry points that need none."""

import numpy as np
import peers
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.naive_bayes import GaussianNB
from statsmodels.emplike.descriptive import DescStat
from statsmodels.stats import sandwich_covariance

import wilks as wk

REPLICATES = 19


@pytest.mark.parametrize("entry", ["confint", "profile", "region"])
def test_profiles(race, rng, near, n, entry):
    y = near(wk.StudentT, 4, 3, 2).rvs(n, rng=rng)
    fit, search = wk.fit(wk.StudentT, y), peers.minuit_student(y)
    places = fit.params["loc"] + fit.se["loc"] * np.linspace(-2, 2, 10)
    ours, theirs = {
        "confint": (lambda: fit.confint(["loc", "scale"]), lambda: search.minos("loc", "scale", cl=0.95)),
        "profile": (lambda: fit.profile("loc", places), lambda: search.mnprofile("loc", grid=places)),
        "region": (
            lambda: fit.region("loc", "scale", points=12),
            lambda: search.mncontour("loc", "scale", cl=0.95, size=12),
        ),
    }[entry]
    race(ours, race.peer("iminuit, numba", theirs, 2, warm_up=n < 10**6))


@pytest.mark.parametrize(
    "entry", ["sandwich", "clustered", "lr", "lr_test", "score", "wald", "derive", "bias"]
)
def test_of_a_regression(race, rng, n, entry):
    x, eta = peers.covariates(rng, n, 5)
    x, y, groups = sm.add_constant(x), rng.poisson(np.exp(eta)), rng.integers(0, n // 10, n)
    kept, null = np.ascontiguousarray(x[:, :4]), {"mu:x4": 0, "mu:x5": 0}
    fit, small = (wk.fit(wk.Poisson(wk.Linear(design)), y) for design in (x, kept))
    large = sm.Poisson(y, x).fit(disp=0)

    def restricted():
        return sm.Poisson(y, kept).fit(large.params[:4], disp=0)

    def bias_by_formula():
        covariance, mu = large.cov_params(), large.predict()
        return -0.5 * covariance @ (mu * np.einsum("ij,ij->i", x @ covariance, x) @ x)

    least_squares = [sm.OLS(y, design).fit() for design in (x, kept)]  # its only test of two fits
    ours, theirs = {
        "sandwich": (lambda: fit.with_cov("sandwich"), lambda: sandwich_covariance.cov_white_simple(large)),
        "clustered": (
            lambda: fit.with_cov("sandwich", cluster=groups),
            lambda: sandwich_covariance.cov_cluster(large, groups),
        ),
        "lr": (lambda: fit.test(null), lambda: stats.chi2.sf(2 * (large.llf - restricted().llf), 2)),
        "lr_test": (
            lambda: wk.lr_test(small, fit),
            lambda: least_squares[0].compare_lr_test(least_squares[1]),
        ),
        "score": (lambda: fit.test(null, kind="score"), lambda: restricted().score_test(x[:, 4:])),
        "wald": (lambda: fit.test(null, kind="wald"), lambda: large.wald_test(np.eye(6)[4:], scalar=True)),
        "derive": (
            lambda: fit.derive(lambda params: params["mu:x1"] / params["mu:x2"]),
            lambda: large._get_wald_nonlinear(lambda b: b[1:2] / b[2:3]).se_vectorized(),
        ),
        "bias": (fit.bias, bias_by_formula),
    }[entry]
    race(ours, race.peer("NumPy" if entry == "bias" else "statsmodels", theirs, 2))


def test_bootstrap(race, rng, near, n):
    y = near(wk.Gumbel, 3, 2).rvs(n, rng=rng)
    fit = wk.fit(wk.Gumbel, y)

    def loop():
        return [stats.gumbel_r.fit(rng.gumbel(*fit.params.values(), n)) for _ in range(REPLICATES)]

    race(lambda: fit.bootstrap(REPLICATES, rng=rng), race.peer("scipy loop", loop, 2, warm_up=False))


def test_goodness_of_fit(race, rng, near, n):
    y = near(wk.Gumbel, 3, 2).rvs(n, rng=rng)
    race(
        lambda: wk.fit(wk.Gumbel, y).goodness_of_fit(REPLICATES, rng=rng),
        race.peer(
            "scipy",
            lambda: stats.goodness_of_fit(stats.gumbel_r, y, n_mc_samples=REPLICATES, rng=rng),
            2,
            warm_up=False,
        ),
    )


@pytest.mark.filterwarnings("ignore:DescStat:FutureWarning")
def test_empirical_likelihood(race, rng, near, n):
    y = near(wk.Gamma, 2, 1.5).rvs(n, rng=rng)
    race(
        lambda: wk.empirical_likelihood(y).confint(),
        race.peer("statsmodels", lambda: DescStat(y).ci_mean(), 2),
    )


def test_cross_entropy(race, rng, near, n):
    ours = near(wk.Gamma, 2, 1.5)
    y, theirs = ours.rvs(n, rng=rng), ours.to_scipy()
    race(lambda: wk.cross_entropy(y, ours), race.peer("scipy", lambda: -theirs.logpdf(y).mean(), 2))


def test_kl_divergence(race, near):
    p, q = near(wk.Gamma, 2, 1.5), near(wk.Weibull, 1.5, 3)
    first, second = p.to_scipy(), q.to_scipy()
    theirs = race.peer("scipy", lambda: first.expect(lambda y: first.logpdf(y) - second.logpdf(y)), 2)
    race(lambda: wk.kl_divergence(p, q), theirs)


def test_classifier(race, rng, n):
    labels = rng.integers(0, 3, n)
    x = rng.normal(size=(n, 5)) + special.expit(labels)[:, None]
    race(
        lambda: wk.BayesClassifier(wk.Normal).fit(x, labels).predict_proba(x),
        race.peer("scikit-learn", lambda: GaussianNB().fit(x, labels).predict_proba(x), 2),
    )
