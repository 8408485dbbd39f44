"""The kinds of covariance, against statsmodels and against their definitions."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse, special, stats

import wilks as wk

N = 600
GROUPS = np.random.default_rng(0).integers(0, 40, N)
KINDS = [{"kind": kind} for kind in ("expected", "opg", "sandwich")] + [{"cluster": GROUPS}]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.normal(size=(N, 2)), columns=["x", "z"]).assign(firm=GROUPS)
    frame["y"] = rng.negative_binomial(2, 2 / (2 + np.exp(0.5 + 0.3 * frame.x + np.sin(GROUPS) / 2)))
    return frame


def assert_same_matrix(ours, theirs, tolerance=1e-7):
    scales = np.sqrt(np.outer(np.diag(theirs), np.diag(theirs)))
    assert_allclose(ours / scales, theirs / scales, atol=tolerance, rtol=0)


def by_cluster(scores, groups=GROUPS):
    return pd.DataFrame(scores).groupby(groups).sum().to_numpy()


def sandwich(bread, scores):
    return bread @ scores.T @ scores @ bread


def differences(f, at, step=1e-5):
    steps = np.diag(step * np.maximum(1, np.abs(at)))
    return np.stack([(f(at + h) - f(at - h)) / (2 * h.sum()) for h in steps], axis=-1)


def assert_matches_terms(fit, terms, at, rows=slice(None)):
    """Against finite differences of each row's log-density."""
    scores = differences(terms, at)
    bread = np.linalg.inv(-differences(lambda p: differences(terms, p, 1e-4).sum(0), at, 1e-4))
    assert_same_matrix(fit.cov("opg")[rows][:, rows], np.linalg.inv(scores.T @ scores), 1e-6)
    assert_same_matrix(fit.cov("sandwich")[rows][:, rows], sandwich(bread, scores), 1e-4)
    assert_same_matrix(fit.cov(cluster=GROUPS)[rows][:, rows], sandwich(bread, by_cluster(scores)), 1e-4)


def test_poisson_regression_against_statsmodels(frame):
    fit = wk.fit(wk.Poisson(mu=wk.Linear("x + z")), "y", data=frame)
    peer = sm.Poisson(frame.y, sm.add_constant(frame[["x", "z"]]))
    assert_same_matrix(fit.cov("sandwich"), peer.fit(cov_type="HC0", disp=0).cov_params().to_numpy())
    clustered = peer.fit(cov_type="cluster", cov_kwds={"groups": GROUPS, "use_correction": False}, disp=0)
    assert_same_matrix(fit.cov("sandwich", cluster="firm"), clustered.cov_params().to_numpy())
    scores = peer.score_obs(clustered.params)
    assert_same_matrix(fit.cov("opg"), np.linalg.inv(scores.T @ scores))


def test_expected_probit_against_statsmodels(frame):
    y, x = frame.y > 1, sm.add_constant(frame[["x", "z"]].to_numpy())
    fit = wk.fit(wk.Bernoulli(p=wk.Linear(x, link="probit")), y)
    peer = sm.GLM(y, x, sm.families.Binomial(sm.families.links.Probit())).fit(tol=1e-14)
    assert_same_matrix(fit.cov("expected"), peer.cov_params().to_numpy(), 1e-6)


def test_cramer_rao_bound_of_a_cauchy_and_of_a_laplace(rng):
    fit = wk.fit(wk.Cauchy, rng.standard_cauchy(N))
    assert_same_matrix(fit.cov("expected"), np.eye(2) * 2 * fit.params["scale"] ** 2 / N)
    fit = wk.fit(wk.Laplace, rng.laplace(size=N))
    assert_same_matrix(fit.cov("expected"), np.eye(2) * fit.params["scale"] ** 2 / N, 1e-6)
    assert np.isnan(fit.with_cov("expected").with_cov("sandwich").se["loc"])


@pytest.mark.parametrize("mu", [1e-9, 0.3, 1e12])
def test_cramer_rao_bound_of_a_poisson(mu):
    fit = wk.fit(wk.Poisson, [0, np.ceil(2 * mu)], weights=[np.ceil(2 * mu) / mu - 1, 1])
    assert_allclose(fit.cov("expected"), mu / fit.nobs, rtol=1e-8)


def test_a_limit_outside_the_window_censors_nothing(rng):
    y = abs(rng.normal(size=N))
    plain, limited = (wk.fit(wk.Normal, one, truncation=(0, None)) for one in (y, wk.Censored.below(y, -1)))
    assert_same_matrix(limited.cov("expected"), plain.cov("expected"), 1e-6)


def test_with_cov_changes_the_errors_alone(frame):
    fit = wk.fit(wk.Poisson(mu=wk.Linear("x")), "y", data=frame)
    before, robust = fit.cov(), fit.with_cov("sandwich", cluster="firm")
    assert (fit.cov_kind, robust.cov_kind) == ("observed", "clustered")
    assert (robust.params, robust.loglik) == (fit.params, fit.loglik)
    assert_allclose(np.sqrt(np.diag(robust.cov())), list(robust.se.values()))
    assert_array_equal(robust.cov(), fit.cov(cluster=GROUPS))
    assert_same_matrix(robust.cov("observed"), before, 1e-6)  # a fit's Hessian predates its last step
    assert_array_equal(fit.cov(), before)


@pytest.mark.parametrize("format", [np.asarray, sparse.csr_array])
def test_predictors_in_two_slots_with_a_factor(frame, format):
    x = np.c_[frame.x, np.eye(4)[GROUPS % 4]]
    z = np.c_[np.ones(N), frame.z]
    y = frame.y + frame.x
    fit = wk.fit(wk.Normal(mu=wk.Linear(format(x)), sigma=wk.Linear(z)), y)
    assert_matches_terms(
        fit, lambda p: stats.norm.logpdf(y, x @ p[:5], np.exp(z @ p[5:])), fit.estimate.estimates
    )


def test_censored_and_truncated(rng):
    y = 0.2 + rng.weibull(1.5, N)
    seen, y = y < 1.5, np.minimum(y, 1.5)
    fit = wk.fit(wk.Weibull, wk.Censored.right(y, observed=seen), truncation=(0.2, None))

    def terms(p):
        law = stats.weibull_min(p[0], 0, p[1])
        return np.where(seen, law.logpdf(y), law.logsf(y)) - law.logsf(0.2)

    assert_matches_terms(fit, terms, fit.estimate.estimates)
    with pytest.raises(ValueError, match="censoring"):
        fit.cov("expected")


def test_a_mixture_on_the_scale_that_it_reports(rng):
    y = rng.normal(4 * (rng.random(N) < 0.3))
    fit = wk.fit(wk.Mixture([wk.Normal(sigma=1), wk.Normal(sigma=1)]), y)
    rows = [list(fit.params).index(name) for name in ("0.mu", "1.mu", "0.fraction")]

    def terms(p):
        return np.log(p[2] * stats.norm.pdf(y, p[0]) + (1 - p[2]) * stats.norm.pdf(y, p[1]))

    assert_matches_terms(fit, terms, fit.estimate.estimates[rows], rows)


def test_a_function(rng):
    y = rng.lognormal(size=N)

    def terms(shape, scale):
        return stats.gamma.logpdf(y, shape, 0, scale)

    start, bounds = {"shape": 1, "scale": 1}, {"shape": (1e-3, None), "scale": (1e-3, None)}
    fit = wk.maximize(terms, start, bounds=bounds)
    assert_matches_terms(fit, lambda p: terms(*p), fit.estimate.estimates)
    with pytest.raises(ValueError, match="integral over a model"):
        fit.cov("expected")
    with pytest.raises(ValueError, match="a term for each observation"):
        wk.maximize(lambda shape, scale: terms(shape, scale).sum(), start, bounds=bounds).cov("sandwich")


def test_multivariate_normal_sandwich_is_the_covariance_of_moments(rng):
    y = rng.standard_t(9, (N, 2)) @ [[1, 0.5], [0, 2]]
    centred = y - y.mean(0)
    moments = np.c_[centred, np.einsum("ni,nj->nij", centred, centred).reshape(N, 4)]
    influence = (moments - moments.mean(0)) / N
    fit = wk.fit(wk.MultivariateNormal, y)
    assert_same_matrix(fit.cov("sandwich"), sandwich(np.eye(6), influence))
    assert_same_matrix(fit.cov(cluster=GROUPS), sandwich(np.eye(6), by_cluster(influence)))
    assert_same_matrix(fit.cov("expected"), fit.cov())


def test_multivariate_t(rng):
    y = stats.multivariate_t([0, 1], [[1, 0.5], [0.5, 2]], 4).rvs(N, rng)
    fit, rows = wk.fit(wk.MultivariateT, y), [0, 1, 2, 3, 4, 6]

    def terms(p):
        return stats.multivariate_t.logpdf(y, p[1:3], p[[[3, 4], [4, 5]]], p[0])

    assert_matches_terms(fit, terms, fit.estimate.estimates[rows], rows)


def test_dirichlet_and_overdispersed_multinomial(rng):
    shares = rng.dirichlet([2, 3, 4], N)
    fit = wk.fit(wk.Dirichlet, shares)
    assert_matches_terms(fit, lambda alpha: stats.dirichlet.logpdf(shares.T, alpha), fit.params["alpha"])

    counts = rng.multinomial(rng.integers(1, 30, N), shares)
    fit = wk.fit(wk.Multinomial, counts)
    influence = (counts - np.outer(counts.sum(1), fit.params["p"])) / counts.sum()
    assert_same_matrix(fit.cov("sandwich"), sandwich(np.eye(3), influence))
    assert_same_matrix(fit.cov(cluster=GROUPS), sandwich(np.eye(3), by_cluster(influence)))
    with pytest.raises(ValueError, match="one row"):
        wk.fit(wk.Multinomial, counts[0] + 1).cov("sandwich")


@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize(
    ("model", "y"),
    [(wk.NegativeBinomial(mu=wk.Linear("x")), "y"), (wk.Logistic, "x"), (wk.MultivariateNormal, ["x", "y"])],
)
def test_weights_are_repeats_and_omitted_rows_are_gone(frame, rng, model, y, options):
    frame = frame.assign(w=rng.integers(0, 4, N), x=frame.x.mask(rng.random(N) < 0.1))
    frame["firm"] = frame.firm.mask(frame.x.isna())
    options = {"cluster": "firm"} if "cluster" in options else options
    weighted = wk.fit(model, y, data=frame, weights="w", nan_policy="omit")
    repeated = wk.fit(model, y, data=frame.loc[frame.index.repeat(frame.w)].dropna())
    assert_same_matrix(weighted.cov(**options), repeated.cov(**options))


@pytest.mark.parametrize("options", KINDS)
def test_a_curved_constraint_is_a_smaller_model(rng, options):
    y = rng.gamma(4, 0.5, N)
    fit = wk.fit(wk.Normal, y, constraints=[wk.Equal(lambda mu, sigma: mu - sigma**3)])
    smaller = wk.fit(wk.Normal(mu=lambda *, s=1: s**3, sigma=lambda *, s=1: s), y)
    slope = np.array([3 * smaller.params["s"] ** 2, 1])
    assert_same_matrix(fit.cov(**options), np.outer(slope, slope) * smaller.cov(**options), 1e-6)


@pytest.mark.parametrize("options", KINDS)
def test_what_is_held_or_fixed_has_no_error(rng, options):
    y, counts = rng.uniform(1, 2, N), 1 + rng.poisson(2, N)
    below, loose = wk.AtLeast(lambda mu: 1.4 - mu), wk.AtLeast(lambda sigma: sigma - 0.01)
    for fit, held, smaller in [
        (wk.fit(wk.StudentT, y), 0, wk.fit(wk.Normal, y)),
        (wk.fit(wk.Normal(mu=wk.Param(bounds=(0, 1.4))), y), 0, wk.fit(wk.Normal(mu=1.4), y)),
        (wk.fit(wk.Normal, y, constraints=[below, loose]), 0, wk.fit(wk.Normal(mu=1.4), y)),
        (wk.fit(wk.ZeroInflated(wk.Poisson), counts), 1, wk.fit(wk.Poisson, counts)),
    ]:
        cov = fit.cov(**options)
        assert np.isnan(cov[held]).all()
        assert_same_matrix(np.delete(np.delete(cov, held, 0), held, 1), smaller.cov(**options), 1e-6)


def test_a_prior_adds_its_curvature_on_the_natural_scale(rng):
    y, a, b = rng.negative_binomial(2, 0.4, N), 300, 50
    fit = wk.fit(wk.Poisson(mu=wk.Param(prior=wk.Gamma(a, 1 / b))), y)
    mu = (y.sum() + a - 1) / (N + b)
    assert_allclose(fit.cov("expected"), 1 / (N / mu + (a - 1) / mu**2), rtol=1e-9)
    assert_allclose(fit.cov("opg"), mu**2 / (N * y.var() + a - 1), rtol=1e-9)
    assert_allclose(fit.cov("sandwich"), N * y.var() / (N + b) ** 2, rtol=1e-9)
    assert_allclose(fit.cov(cluster=GROUPS), (by_cluster(y - y.mean()) ** 2).sum() / (N + b) ** 2, rtol=1e-9)


def test_ridge_regression(frame):
    x = frame[["x", "z"]].to_numpy()
    fit = wk.fit(wk.Normal(mu=wk.Linear(x, prior=wk.Normal(0, 0.1)), sigma=1), frame.y)
    bread = np.linalg.inv(x.T @ x + 100 * np.eye(2))
    scores = x * (frame.y.to_numpy() - x @ fit.estimate.estimates)[:, None]
    assert_same_matrix(fit.cov("expected"), bread)
    assert_same_matrix(fit.cov("sandwich"), sandwich(bread, scores - scores.mean(0)))


@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_offsets_and_units(frame, options, offset, unit):
    y, x = (np.round(1024 * frame[name].to_numpy()) / 1024 for name in "zx")
    plain, moved = (
        wk.fit(wk.Logistic(loc=wk.Linear("x")), "y", data=data).with_cov(**options).estimate.errors
        for data in ({"y": y, "x": x}, {"y": offset + unit * y, "x": offset + x})
    )
    assert_allclose(moved[1:] / unit, plain[1:], rtol=1e-5)


def test_an_ill_conditioned_design(rng):
    t = rng.integers(-10, 10, N).astype(float)
    y = rng.poisson(np.exp(0.05 * t))
    centred, raw = (wk.fit(wk.Poisson(mu=wk.Linear(np.vander(v, 3))), y) for v in (t, t + 2000))
    change = linalg.inv([[1, 0, 0], [4000, 1, 0], [4e6, 2000, 1]])
    for options in KINDS:
        assert_same_matrix(raw.cov(**options), change @ centred.cov(**options) @ change.T, 1e-6)


def test_the_same_bits_on_any_number_of_threads(rng):
    x = rng.normal(size=(30_000, 3))
    y, groups = rng.random(len(x)) < special.expit(x[:, 0]), rng.integers(0, 999, len(x))
    one, many = (wk.fit(wk.Bernoulli(p=wk.Linear(x)), y, threads=threads) for threads in (1, 3))
    for options in [*KINDS[:3], {"cluster": groups}]:
        assert_array_equal(one.cov(**options), many.cov(**options))


def test_more_clusters_than_one_pass_holds(rng):
    rows = 90_000
    x = sparse.csr_array((np.ones(rows), (np.arange(rows), np.arange(rows) % 100)))
    fit = wk.fit(wk.Poisson(mu=wk.Linear(x)), rng.geometric(0.3, rows))
    assert_same_matrix(fit.cov(cluster=np.arange(rows)), fit.cov("sandwich"), 1e-10)


def test_an_estimate_from_one_cluster_has_no_clustered_error(frame):
    x = np.c_[GROUPS == 0, GROUPS > 0]
    own, shared = wk.fit(wk.Poisson(mu=wk.Linear(x)), frame.y).with_cov(cluster=GROUPS).se.values()
    rest = frame[GROUPS > 0]
    assert np.isnan(own)
    assert_allclose(shared, np.linalg.norm((rest.y - rest.y.mean()).groupby(rest.firm).sum()) / rest.y.sum())


def test_labels_of_any_type_give_the_same_bits(rng):
    fit, words = wk.fit(wk.Normal, rng.normal(size=N)), [f"firm {g}" for g in GROUPS]
    for labels in [
        words,
        np.array(words),
        np.array(words, object),
        pd.Series(words, dtype="category"),
        pl.Series(words),
        pa.chunked_array([pa.array(words).dictionary_encode()]),
        [(g // 7, str(g % 7)) for g in GROUPS],
        GROUPS[:, None] / 3,
        (6 * GROUPS - 120).astype(np.int8),
        GROUPS.astype(np.uint64) + np.uint64(2**63 - 20),
        GROUPS * 10**15,
        GROUPS.astype("datetime64[D]"),
        1 + GROUPS * np.finfo(np.longdouble).eps,
        pd.Series(GROUPS).array,
        pa.array([bytes([g]) * 16 for g in GROUPS], pa.uuid()),
        pa.array(words).cast(pa.binary_view()),
        pl.Series(GROUPS).cast(pl.UInt128),
    ]:
        assert_array_equal(fit.cov(cluster=labels), fit.cov(cluster=GROUPS))


def test_a_null_label_is_an_error(rng):
    fit = wk.fit(wk.Normal, rng.normal(size=4))
    for labels in [
        ["a", "b", None, "a"],
        ["a", "b", np.nan, "a"],
        ["a", "b", pd.NA, "a"],
        np.array([1, 2, np.nan, 1]),
        np.array([1, 2, "NaT", 1], "timedelta64[D]"),
        np.ma.array([1, 2, 2, 1], mask=[0, 0, 1, 0]),
        pd.Series([1, 2, None, 1], dtype="Int64"),
        pl.Series(["a", "b", None, "a"]),
        pa.chunked_array([pa.array([1, 2, None, 1]).dictionary_encode()]),
    ]:
        with pytest.raises(wk.DataError, match="cluster has no label in row 2"):
            fit.cov(cluster=labels)


def test_mistakes_are_named(frame):
    fit = wk.fit(wk.Poisson, "y", data=frame)
    for options, message in [
        ({"kind": "HC3"}, "kind must be"),
        ({"kind": "opg", "cluster": "firm"}, "goes with"),
        ({"kind": "clustered"}, "needs cluster="),
        ({"cluster": "plant"}, "no column 'plant'"),
        ({"cluster": GROUPS[1:]}, "599 labels"),
        ({"cluster": []}, "0 labels"),
        ({"cluster": np.ones(N)}, "one cluster"),
        ({"cluster": frame[["firm", "x"]]}, "combine"),
        ({"cluster": frame.firm[::-1]}, "different indexes"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.cov(**options)
    with pytest.raises(wk.DataError, match="no data="):
        wk.fit(wk.Poisson, frame.y).cov(cluster="firm")
    with pytest.raises(ValueError, match="singular"):
        wk.fit(wk.Normal, [1.0, 2.0]).cov("opg")
    with pytest.raises(ValueError, match="range of the data"):
        wk.fit(wk.Uniform, frame.x).cov("expected")
    frame.sort_values("x", inplace=True)
    with pytest.raises(wk.DataError, match="changed since the fit"):
        fit.cov(cluster="firm")
