import pickle

import numpy as np
import pytest
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(7)
LIVES = 10 * RNG.weibull(1.7, 300)
X = RNG.normal(size=300)
COUNTS = RNG.poisson(np.exp(1 + 0.5 * X))
EDGES = np.array([0, 3, 6, 9, 12, 18, np.inf])
TABLE = {"y": LIVES, "x": X, "k": COUNTS}


@wk.family(rate=wk.positive, support=(0, np.inf))
def Erlang(y, rate):
    return 2 * np.log(rate) + np.log(y) - rate * y


def truncated():
    entry = np.random.default_rng(0).uniform(0, 8, len(LIVES))
    return wk.fit(wk.Weibull, LIVES[entry < LIVES], truncation=(entry[entry < LIVES], None))


def with_gaps():
    x, weights = np.where(np.arange(300) % 7, X, np.nan), np.arange(300) % 3
    return wk.fit(
        wk.Poisson(wk.Linear("x")), "k", data={"k": COUNTS, "x": x}, weights=weights, nan_policy="omit"
    )


def binned_regression():
    y = np.floor(3 + X + np.random.default_rng(1).normal(size=300))
    return wk.fit(wk.Normal(wk.Linear("x")), wk.Censored(y, y + 1), data=TABLE)


def bimodal():
    return wk.fit(wk.Mixture([wk.Normal, wk.Normal]), X + 6 * (np.arange(300) % 3 == 0))


FITS = {
    "plain": lambda: wk.fit(wk.Weibull, LIVES),
    "regression": lambda: wk.fit(wk.Poisson(wk.Linear("x")), "k", data=TABLE),
    "curve": lambda: wk.fit(wk.Poisson(lambda x, *, a, b: np.exp(a + b * x)), "k", data=TABLE),
    "weights and gaps": with_gaps,
    "truncated": truncated,
    "zero-truncated": lambda: wk.fit(
        wk.Poisson, (k := wk.Poisson(1).rvs(3000, rng=0))[k > 0], truncation=(0, None)
    ),
    "tobit": lambda: wk.fit(wk.Normal, wk.Censored.below(X, -0.3)),
    "limits": lambda: wk.fit(wk.Weibull, wk.Censored.above(LIVES, 10 + X)),
    "histogram": lambda: wk.fit(
        wk.Weibull, wk.Censored(EDGES[:-1], EDGES[1:]), weights=np.histogram(LIVES, EDGES)[0]
    ),
    "open class": lambda: wk.fit(
        wk.Poisson, wk.Censored(np.minimum(k := wk.Poisson(3).rvs(300, rng=0), 4), np.where(k > 4, np.inf, k))
    ),
    "binned regression": binned_regression,
    "mixture": bimodal,
    "zeros": lambda: wk.fit(wk.ZeroInflated(wk.Weibull), LIVES * (X > -0.5)),
    "own family": lambda: wk.fit(Erlang, wk.Gamma(2, 1).rvs(150, rng=1)),
}


@pytest.mark.parametrize("kind", ["parametric", "rows"])
@pytest.mark.parametrize("case", FITS)
def test_errors_agree_with_the_information_on_any_threads(case, kind):
    fit = FITS[case]()
    boot = fit.bootstrap(300, rng=0, kind=kind, threads=3)
    assert (boot.n, boot.failed, boot.kind) == (300, 0, kind)
    # Drawing rows estimates the sandwich.
    assert boot.se == pytest.approx((fit if kind == "parametric" else fit.with_cov("sandwich")).se, rel=0.2)
    assert all(abs(boot.bias[name]) < 0.4 * error for name, error in fit.se.items())
    assert np.array_equal(boot.values[:40], fit.bootstrap(40, rng=0, kind=kind, threads=1).values)


def test_against_scipy_by_rows():
    y = np.random.default_rng(0).lognormal(0, 0.6, 30)
    boot = wk.fit(wk.Normal, y).bootstrap(40_000, rng=1, kind="rows")
    for name, statistic in (("mu", np.mean), ("sigma", np.std)):
        for method in ("bca", "percentile", "basic"):
            peer = stats.bootstrap((y,), statistic, n_resamples=40_000, method=method, rng=2)
            ours = boot.confint(name, method=method)
            assert ours == pytest.approx(tuple(peer.confidence_interval), abs=0.12 * peer.standard_error)
        assert boot.se[name] == pytest.approx(peer.standard_error, rel=0.02)
    np.testing.assert_allclose(boot.cov, np.cov(boot.replicates["mu"], boot.replicates["sigma"]))


def test_the_default_interval_is_close_to_the_exact_one():
    y = LIVES[:12]
    boot = wk.fit(wk.Exponential, y).bootstrap(50_000, rng=0)
    exact = y.sum() / stats.gamma.ppf([0.975, 0.025, 0.1], len(y))
    assert boot.confint()["scale"] == pytest.approx(tuple(exact[:2]), rel=0.03)
    assert boot.confint("scale", 0.9, alternative="less") == pytest.approx((-np.inf, exact[2]), rel=0.02)


def test_an_end_of_the_support_gets_an_interval_beyond_the_data():
    y = np.random.default_rng(0).uniform(0, 5, 200)
    ends = wk.fit(wk.Uniform(low=0), y).bootstrap(20_000, rng=0).confint("high")
    np.testing.assert_allclose(
        ends - y.max(), y.max() * (np.array([0.975, 0.025]) ** (-1 / 200) - 1), rtol=0.1
    )


@pytest.mark.parametrize("kind", ["parametric", "rows"])
def test_weights_count_observations(kind):
    values, counts = np.arange(30), np.round(1e9 * stats.poisson.pmf(np.arange(30), 4))
    boot = wk.fit(wk.Poisson, values, weights=counts).bootstrap(rng=0, kind=kind)
    assert boot.se["mu"] == pytest.approx(np.sqrt(4 / 1e9), rel=0.06)


def test_the_default_kind():
    right = wk.fit(wk.Weibull, wk.Censored.right(LIVES, observed=X < 1))
    overlapping = wk.fit(wk.Weibull, wk.Censored(0.9 * LIVES, LIVES))
    fractional = wk.fit(wk.Weibull, LIVES, weights=np.abs(X))
    for fit, reason in ((right, "would have been censored"), (overlapping, "bins"), (fractional, "whole")):
        assert fit.bootstrap(10).kind == "rows"
        with pytest.raises(ValueError, match=reason):
            fit.bootstrap(kind="parametric")
    assert FITS["plain"]().bootstrap(10).kind == "parametric"
    assert FITS["plain"]().with_cov("sandwich").bootstrap(10).kind == "rows"


def test_clusters():
    groups = np.arange(300) // 5
    y = X + 2 * np.random.default_rng(0).normal(size=60)[groups]
    fit = wk.fit(wk.Normal, y)
    boot = fit.with_cov(cluster=groups).bootstrap(4000, rng=0)
    assert boot.se["mu"] == pytest.approx(y.reshape(60, 5).mean(axis=1).std() / np.sqrt(60), rel=0.04)
    assert np.array_equal(boot.values, fit.bootstrap(4000, rng=0, cluster=groups).values)
    loaded = pickle.loads(pickle.dumps(boot.fit))
    np.testing.assert_allclose(loaded.bootstrap(10, rng=0).values, boot.values[:10])
    with pytest.raises(wk.DataError, match="no label in row 3"):
        fit.bootstrap(cluster=np.where(np.arange(300) == 3, np.nan, groups))


@pytest.mark.parametrize("levels", [3, 40])
def test_an_absent_level_leaves_the_other_coefficients(levels):
    level = np.append(np.arange(299) % (levels - 1), levels - 1)
    y = X + np.random.default_rng(0).normal(size=300)
    fit = wk.fit(wk.Normal(wk.Linear("x + C(g)")), y, data={"x": X, "g": level})
    with pytest.warns(RuntimeWarning, match=r"of 300 replicates have no estimate \(\d+ unidentified\)"):
        boot = fit.bootstrap(300, rng=0, kind="rows")
    is_absent = np.isnan(boot.replicates[f"mu:C(g)[T.{levels - 1}]"])
    assert boot.failed >= is_absent.sum() > 80
    slopes = boot.replicates["mu:x"]
    assert slopes[is_absent].std() == pytest.approx(slopes[~is_absent].std(), rel=0.3)
    assert slopes[is_absent].mean() == pytest.approx(fit.params["mu:x"], abs=0.02)
    assert "unidentified" in repr(boot)
    assert fit.bootstrap(20, rng=0).failed == 0


def test_separation_opens_the_interval():
    group = np.arange(60) >= 55
    y = np.append(np.arange(55) % 2, [1, 1, 1, 1, 0])
    with pytest.warns(RuntimeWarning, match="unbounded"):
        boot = wk.fit(wk.Bernoulli(wk.Linear("g")), y, data={"g": 1.0 * group}).bootstrap(1000, rng=0)
    assert boot.failed == pytest.approx(1000 * 0.8**5, rel=0.15)
    assert boot.confint("p:g")[1] == np.inf
    assert np.isfinite(boot.se["p:g"])


def test_a_fit_at_a_limit():
    fit = wk.fit(wk.StudentT, stats.norm.ppf(np.linspace(0.02, 0.98, 100)))
    boot = fit.bootstrap(200, rng=0)
    assert fit.params["df"] == boot.se["df"] == boot.confint("df")[1] == np.inf
    assert set(boot.statuses) == {"converged", "boundary"}
    assert boot.se["loc"] == pytest.approx(fit.se["loc"], rel=0.2)


def test_constraints_and_priors_carry_over():
    tied = wk.fit(wk.Weibull, LIVES, constraints=[wk.Equal(lambda shape, scale: scale - 6 * shape)])
    replicates = tied.bootstrap(50, rng=0).replicates
    np.testing.assert_allclose(replicates["scale"], 6 * replicates["shape"])
    shrunk = wk.fit(wk.Normal(wk.Param(prior=wk.Normal(0, 0.1)), 1), X[:100])
    assert shrunk.bootstrap(4000, rng=0).se["mu"] == pytest.approx(0.05, rel=0.04)


def test_directions_stay_on_one_branch():
    fit = wk.fit(wk.VonMises, np.pi - 0.001 + 0.3 * (X - X.mean()))
    assert fit.bootstrap(500, rng=0).se["mu"] == pytest.approx(fit.se["mu"], rel=0.15)


def test_bad_requests_are_refused():
    fit = FITS["plain"]()
    boot = fit.bootstrap(50, rng=0)
    for call, message in (
        (lambda: fit.bootstrap(1), "whole number of replicates"),
        (lambda: fit.bootstrap(kind="wild"), "kind must be"),
        (lambda: boot.confint("mu"), "'mu' is not a free"),
        (lambda: boot.confint(level=95), "between 0 and 1"),
        (lambda: wk.fit(wk.Normal, X, weights=np.full(300, 1 / 300)).bootstrap(), "frequencies"),
    ):
        with pytest.raises(ValueError, match=message):
            call()


def test_confint_of_a_fit_and_of_functions():
    fit = FITS["plain"]()
    boot = fit.bootstrap(500, rng=0, kind="rows")
    assert fit.confint(method="bootstrap", n=500, rng=0, kind="rows") == boot.confint()
    # BCa respects a monotone function, up to the interpolation between replicates.
    logs = fit.derive(lambda shape: np.log(shape)).confint(method="bootstrap", n=500, rng=0, kind="rows")
    np.testing.assert_allclose(np.exp(logs), boot.confint("shape"), rtol=1e-5)
    with pytest.raises(TypeError, match="seed"):
        fit.confint(method="bootstrap", seed=1)


@pytest.mark.parametrize(
    ("fit", "at"),
    [
        (FITS["regression"], {"x": [0.0, 1.0]}),
        (FITS["mixture"], None),
        (lambda: wk.fit(wk.StudentT, wk.StudentT(12, 0, 1).rvs(300, rng=3)), None),
    ],
    ids=["regression", "mixture", "near a limit"],
)
def test_functions_of_the_distribution_agree_with_the_profile(fit, at):
    derived = fit().derive(lambda dist: dist.cdf(2), at=at)
    ours = derived.confint(0.8, method="bootstrap", n=400, rng=0)
    assert np.all(np.abs(np.subtract(ours, derived.confint(0.8))) < 0.45 * derived.se)
