import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import wilks as wk


def normals(seed, n, means, sigmas, fractions):
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(means), n, p=fractions)
    return rng.normal(np.take(means, labels), np.take(sigmas, labels))


def polished(loglik, start):
    options = {"xatol": 1e-6, "fatol": 1e-11, "maxfev": 10000}
    return -optimize.minimize(lambda p: -loglik(*p), start, method="Nelder-Mead", options=options).fun


def column(params, name):
    return [value for key, value in params.items() if key.endswith(f".{name}")]


TWO = normals(0, 400, [0, 4], [1, 0.5], [0.7, 0.3])


@pytest.mark.parametrize(
    ("n", "means", "sigmas", "fractions", "decimals"),
    [
        (30, [0, 5], [1, 1], [0.5, 0.5], 15),
        (500, [0, 2], [1, 0.7], [0.6, 0.4], 15),
        (500, [0, 0], [1, 5], [0.8, 0.2], 15),
        (600, [0, 4, 9], [1, 1, 2], [0.5, 0.3, 0.2], 0),
        (1000, [0, 8, 12, 40], [2, 1, 0.5, 1], [0.8, 0.1, 0.08, 0.02], 15),
        (500, [0, 5, 10, 16, 30], [1, 1, 1, 2, 3], [0.1, 0.3, 0.1, 0.4, 0.1], 1),
        (10000, [0, 5], [1, 0.3], [0.99, 0.01], 15),
    ],
)
def test_normals_match_scikit_learn(n, means, sigmas, fractions, decimals):
    mixture = pytest.importorskip("sklearn.mixture")
    y = normals(1, n, means, sigmas, fractions).round(decimals)
    options = {
        "means_init": np.c_[means],
        "tol": 1e-10,
        "max_iter": 1000,
        "reg_covar": 1e-12,
        "random_state": 0,
    }
    peer = mixture.GaussianMixture(len(means), covariance_type="diag", **options).fit(y[:, None])
    order = np.argsort(peer.means_[:, 0])
    fit = wk.fit(wk.Mixture([wk.Normal] * len(means)), y)
    assert fit.status == "converged"
    assert_allclose(fit.aic, peer.aic(y[:, None]), atol=1e-4, rtol=0)
    assert_allclose(column(fit.params, "mu"), peer.means_[order, 0], atol=2e-3)
    assert_allclose(column(fit.params, "fraction"), peer.weights_[order], atol=1e-3)
    assert fit.dist.params == pytest.approx(fit.params)


def test_every_fraction_has_its_standard_error():
    counts = np.array([50, 120, 30])
    y = np.repeat([100, 0, -100], counts) + np.random.default_rng(2).normal(size=200)
    fit = wk.fit(wk.Mixture([wk.Normal] * 3), y)
    shares = counts[::-1] / 200
    assert list(fit.params)[:4] == ["0.mu", "0.sigma", "0.fraction", "1.mu"]
    assert_allclose(column(fit.params, "fraction"), shares)
    assert_allclose(column(fit.se, "fraction"), np.sqrt(shares * (1 - shares) / 200))
    assert fit.parameter_count == 8


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_units_do_not_matter(unit, offset):
    model = wk.Mixture([wk.Normal] * 2)
    plain, scaled = wk.fit(model, TWO), wk.fit(model, unit * TWO + offset)
    assert_allclose(scaled.loglik, plain.loglik - len(TWO) * np.log(unit), atol=1e-5)


def test_a_list_is_ordered_and_a_dict_is_not():
    start = {"0.mu": 4, "0.sigma": 0.5, "0.fraction": 0.3, "1.mu": 0, "1.sigma": 1}
    listed = wk.fit(wk.Mixture([wk.Normal] * 2), TWO, start=start)
    named = wk.fit(wk.Mixture({"0": wk.Normal, "1": wk.Normal}), TWO, start=start)
    assert listed.params["0.mu"] < 1 < named.params["0.mu"]
    assert listed.dist.params == pytest.approx(listed.params)
    assert_allclose(listed.se["0.mu"], named.se["1.mu"])


def test_fixed_fractions():
    fit = wk.fit(wk.Mixture([wk.Normal] * 2, fractions=[0.25, None]), TWO)
    assert list(fit.params) == ["0.mu", "0.sigma", "1.mu", "1.sigma"]

    def loglik(a, s, b, t):
        return np.log(0.25 * stats.norm.pdf(TWO, a, s) + 0.75 * stats.norm.pdf(TWO, b, t)).sum()

    assert_allclose(fit.loglik, polished(loglik, (4, 0.5, 0, 1)), rtol=1e-11)


@pytest.mark.parametrize(
    ("family", "peer", "truth"),
    [
        (wk.Gamma, stats.gamma, (40, 0.1)),
        (wk.Gumbel, stats.gumbel_r, (4, 0.002)),  # it overflows at the other component's data
        (wk.Weibull, stats.weibull_min, (900, 4)),
    ],
)
def test_unlike_components(family, peer, truth):
    y = np.r_[
        stats.norm(0, 3).rvs(200, random_state=3),
        peer.rvs(truth[0], scale=truth[1], size=100, random_state=4),
    ]
    fit = wk.fit(wk.Mixture({"peak": family, "rest": wk.Normal}), y)

    def loglik(a, b, share, mu, sigma):
        with np.errstate(all="ignore"):
            peak = np.nan_to_num(peer.pdf(y, a, scale=b))
        return np.log(share * peak + (1 - share) * stats.norm.pdf(y, mu, sigma)).sum()

    assert fit.status == "converged"
    assert_allclose(fit.loglik, polished(loglik, (*truth, 0.33, 0, 3)), rtol=1e-10)


def test_censored_and_truncated():
    y = TWO[TWO > -1]
    fit = wk.fit(wk.Mixture([wk.Normal] * 2), wk.Censored.above(y, 4.3), truncation=(-1, None))

    def loglik(a, s, share, b, t):
        def mix(method, at):
            return share * method(at, a, s) + (1 - share) * method(at, b, t)

        seen = np.where(y < 4.3, mix(stats.norm.pdf, y), mix(stats.norm.sf, 4.3))
        return np.log(seen / mix(stats.norm.sf, -1)).sum()

    assert_allclose(fit.loglik, polished(loglik, (0, 1, 0.7, 4, 0.5)), rtol=1e-11)


@pytest.mark.parametrize("spike", [[1.0] * 3, [1.0, 1 + 1e-7], [2.5, 2.5001, 2.5003]])
def test_a_spike_is_never_the_estimate(spike):
    y = np.r_[normals(5, 60, [0, 2], [1, 1], [0.5, 0.5]), spike]
    start = {"1.mu": np.mean(spike), "1.sigma": 1e-4, "1.fraction": 0.04}
    fit = wk.fit(wk.Mixture([wk.Normal] * 2), y, start=start)
    assert min(column(fit.params, "sigma")) > 0.05


def test_only_collapsed_fits_are_unbounded():
    for values in [[1.0, 2.0], *np.random.default_rng(0).normal(size=(100, 2))]:
        with pytest.raises(wk.EstimationError) as raised:
            wk.fit(wk.Mixture([wk.Normal] * 2), np.repeat(values, 20))
        assert raised.value.status == "unbounded"


@pytest.mark.parametrize("seed", [0, 1, 5, 6, 7])
def test_the_error_belongs_to_the_component_that_is_left(seed):
    y = np.random.default_rng(seed).normal(size=80)
    fit = wk.fit(wk.Mixture([wk.Normal(sigma=1)] * 2), y)
    assert_allclose([fit.params["0.mu"], fit.se["0.mu"], fit.se["1.mu"]], [y.mean(), 80**-0.5, np.nan])
    for same in (fit, pickle.loads(pickle.dumps(fit))):
        robust = same.with_cov("sandwich").se
        assert_allclose([robust["0.mu"], robust["1.mu"]], [y.std() / 80**0.5, np.nan])
    assert_allclose(wk.from_dict(fit.to_dict()).dist.cdf(0.3), stats.norm.cdf(0.3, y.mean()))


@pytest.mark.parametrize("trials", [10, np.tile([8, 12], 40)])
def test_needless_components_with_known_slots_vanish(trials):
    y = np.round(0.4 * np.broadcast_to(trials, 80)) + np.tile([0, 1, -1, 0], 20)  # tighter than a binomial
    fit = wk.fit(wk.Mixture([wk.Binomial(trials=trials)] * 3), y)
    p = y.sum() / 800
    assert fit.status == "boundary"
    assert_allclose([fit.params["0.p"], fit.se["0.p"]], [p, np.sqrt(p * (1 - p) / 800)])
    assert_allclose(fit.loglik, stats.binom.logpmf(y, trials, p).sum())


def test_like_components_are_sorted_without_a_root_if_they_have_a_mean():
    model = wk.fit(wk.Mixture([wk.Poisson] * 2), [0, 1, 2, 1, 9, 12, 10]).source.whole_blueprint
    sorted_means = [model.trace.id(value) for value in model.reported.values()]
    assert "root" not in [op for _, op, *_ in wk._core.service.nodes(model.trace.graph, sorted_means)]


def test_a_needless_component_vanishes():
    y = np.random.default_rng(6).binomial(10, 0.5, 200)
    fit = wk.fit(wk.Mixture([wk.Poisson] * 2), y)
    assert (fit.status, fit.params["1.fraction"]) == ("boundary", 0)
    assert_allclose(fit.loglik, stats.poisson(y.mean()).logpmf(y).sum(), rtol=1e-12)
    assert_allclose(fit.dist.mean(), y.mean())


@pytest.mark.parametrize("side", [-1, 1])
def test_a_component_reaches_its_limit(side):
    rng = np.random.default_rng(7)
    y = np.r_[rng.uniform(-1, 1, 200) + 40 * side, rng.standard_t(2, 200)]
    fit = wk.fit(wk.Mixture([wk.StudentT] * 2), y)
    light = int(side > 0)
    assert (fit.status, fit.params[f"{light}.df"]) == ("boundary", np.inf)
    assert fit.dist.params[f"{light}.loc"] == fit.params[f"{light}.loc"]
    assert_allclose(fit.dist.logpdf(y).sum(), fit.loglik)


def test_a_mixture_of_regressions():
    rng = np.random.default_rng(8)
    x, first = rng.uniform(0, 3, 200), np.arange(200) < 120
    y = np.where(first, 2 * x, 20 - x) + rng.normal(0, 0.3, 200)
    lines = [wk.Normal(mu=lambda x, *, a, b: a + b * x), wk.Normal(mu=lambda x, *, c, d: c + d * x)]
    fit = wk.fit(wk.Mixture(lines), y, data={"x": x})
    found = sorted([fit.params[name] for name in names] for names in ("ba", "dc"))
    assert_allclose(found, [np.polyfit(x[rows], y[rows], 1) for rows in (~first, first)], rtol=1e-7)


def test_a_users_family():
    @wk.family(mu=wk.real, sigma=wk.positive)
    def Bell(y, mu, sigma):
        return -0.5 * ((y - mu) / sigma) ** 2 - np.log(sigma) - 0.5 * np.log(2 * np.pi)

    own, built_in = (wk.fit(wk.Mixture([family] * 2), TWO) for family in (Bell, wk.Normal))
    assert own.params == pytest.approx(built_in.params)


def test_as_a_distribution():
    dist = wk.Mixture([wk.Normal(-3, 1), wk.Gamma(4, 2)], fractions=[0.3, 0.7])
    first, second = stats.norm(-3, 1), stats.gamma(4, 0, 2)
    y = np.array([-20, -3, 0, 5, 200])
    for method in ("pdf", "cdf", "sf"):
        expected = 0.3 * getattr(first, method)(y) + 0.7 * getattr(second, method)(y)
        assert_allclose(getattr(dist, method)(y), expected, rtol=1e-11)
    assert_allclose(dist.logcdf(200), -0.7 * second.sf(200), rtol=1e-11)
    assert_allclose(dist.ppf(dist.cdf(y[:4])), y[:4], atol=1e-10)
    assert_allclose([dist.mean(), dist.var()], [4.7, 0.3 * 10 + 0.7 * 80 - 4.7**2])
    assert stats.kstest(dist.rvs(3000, rng=0), dist.cdf).pvalue > 0.01
    assert repr(dist) == "Mixture([Normal(mu=-3, sigma=1), Gamma(shape=4, scale=2)], fractions=[0.3, 0.7])"


def test_nothing_lies_between_two_supports():
    dist = wk.Mixture([wk.Uniform(0, 1), wk.Uniform(2, 3)], fractions=[0.5, 0.5])
    assert_allclose(dist.logpdf([0.5, 1.5, 4]), [np.log(0.5), -np.inf, -np.inf])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wk.Mixture([wk.Poisson, wk.Normal]), "probabilities of Poisson to the density of Normal"),
        (lambda: wk.Mixture([wk.Normal]), "at least two"),
        (lambda: wk.Mixture(wk.Normal), "list or a dict"),
        (lambda: wk.Mixture([wk.Normal] * 2, fractions=[0.5, 0.6]), "add up to 1"),
        (lambda: wk.Mixture([wk.Normal] * 2, fractions=[0.5]), "1 entries for 2"),
        (lambda: wk.fit(wk.Mixture([wk.Normal] * 2), TWO, start={"2.mu": 0}), "start has '2.mu'"),
        (lambda: wk.fit(wk.Mixture([wk.Gamma, wk.Weibull]), TWO), "needs values > 0"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


@pytest.mark.parametrize(
    ("fraction", "mu", "sigma"), [(0.001, -3.8, 0.12), (0.006, 3, 0.5), (0.003, 2.1, 0.7)]
)
@pytest.mark.parametrize("rows", [5_000, 12_000, 150_000])
def test_a_rare_component_among_many_rows_is_found(fraction, mu, sigma, rows):
    rng = np.random.default_rng(5)
    y = np.where(rng.random(rows) < fraction, rng.normal(mu, sigma, rows), rng.normal(size=rows))
    at_truth = np.log((1 - fraction) * stats.norm.pdf(y) + fraction * stats.norm.pdf(y, mu, sigma)).sum()
    assert wk.fit(wk.Mixture([wk.Normal] * 2), y).loglik >= at_truth


@pytest.mark.parametrize(("fraction", "mu", "sigma"), [(0.001, -3.8, 0.12), (0.01, 1, 0.05)])
def test_a_narrow_component_is_found_in_sample_after_sample(fraction, mu, sigma):
    for seed in range(16):
        rng = np.random.default_rng([seed, 20_000])
        y = np.where(rng.random(20_000) < fraction, rng.normal(mu, sigma, 20_000), rng.normal(size=20_000))
        at_truth = np.log((1 - fraction) * stats.norm.pdf(y) + fraction * stats.norm.pdf(y, mu, sigma)).sum()
        assert wk.fit(wk.Mixture([wk.Normal] * 2), y).loglik >= at_truth


def test_a_row_where_the_square_of_a_normal_overflows_belongs_to_the_other_component():
    y = np.array([-1, 0.5, 2, 1e100, 1e200])
    model = wk.Mixture({"near": wk.Normal, "far": wk.LogNormal(0, 100)}, fractions=[0.5, 0.5])
    likelihood, at = wk.likelihood(model, y), np.array([0.3, 1.2])
    near, far = stats.norm.pdf(y[:3], *at), stats.lognorm.pdf(y[:3], 100)
    z, shares = (y[:3] - at[0]) / at[1], near / (near + far)
    np.testing.assert_allclose(likelihood.gradient(at), [shares @ z / at[1], shares @ (z**2 - 1) / at[1]])
    np.testing.assert_allclose(likelihood.hessian(at), wk.likelihood(model, y[:3]).hessian(at))
