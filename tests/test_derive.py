"""Functions of the parameters, profiles and regions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from profile_reference import DROP, supremum
from scipy import special, stats

import wilks as wk

Y = np.random.default_rng(0).normal(3, 2, 20)
POSITIVE = np.random.default_rng(1).gamma(3, 2, 30)
N = len(Y)


def test_normal_quantiles():
    z = stats.norm.ppf([0.1, 0.99])
    fit = wk.fit(wk.Normal, Y)
    found = fit.derive(lambda dist: dist.ppf([0.1, 0.99]))
    assert_allclose(found.value, Y.mean() + z * Y.std())
    assert_allclose(found.se, Y.std() * np.sqrt((1 + z**2 / 2) / N))
    assert_allclose(found.confint(method="wald").high, found.value + stats.norm.ppf(0.975) * found.se)
    for end in np.array(found.confint())[:, 1]:
        height = supremum(lambda p, end=end: stats.norm.logpdf(Y, end - z[1] * p[0], p[0]), [2])
        assert fit.loglik - height == pytest.approx(DROP, abs=1e-6)


def test_return_level():
    y = np.random.default_rng(2).gumbel(size=30)
    fit = wk.fit(wk.GEV, y)
    for end in fit.derive(lambda dist: dist.isf(0.01)).confint():

        def terms(p, end=end):
            return stats.genextreme.logpdf(y, p[1], p[0], (end - p[0]) / stats.genextreme.isf(0.01, p[1]))

        assert fit.loglik - supremum(terms, [0, -0.01]) == pytest.approx(DROP, abs=1e-6)


@pytest.mark.parametrize(
    "h", [np.log, np.sqrt, lambda a: -1 / a, lambda a: np.exp(20 * a), lambda a: 1e9 + a**3]
)
@pytest.mark.parametrize("model", [wk.Gamma, wk.Pareto, wk.Shifted(wk.Gamma(scale=2))], ids=repr)
def test_invariance(model, h):
    fit = wk.fit(model, POSITIVE)
    assert_allclose(
        fit.derive(lambda shape: h(shape)).confint(), h(np.array(fit.confint("shape"))), rtol=1e-5
    )


def test_a_tail_and_a_quantile_agree():
    fit = wk.fit(wk.Weibull, POSITIVE)
    low, high = fit.derive(lambda dist: dist.sf(40)).confint()
    assert low < 1e-20
    assert fit.derive(lambda dist: dist.isf(low)).confint().low == pytest.approx(40)
    assert fit.derive(lambda dist: dist.isf(high)).confint().high == pytest.approx(40)


def test_a_family_without_a_quantile():
    @wk.family(shape=wk.positive, scale=wk.positive, support=(0, np.inf))
    def Own(y, shape, scale):
        return (shape - 1) * np.log(y / scale) - y / scale - special.gammaln(shape) - np.log(scale)

    own, known = (
        wk.fit(family, POSITIVE).derive(
            lambda dist: [dist.ppf(0.9), dist.mean(), dist.sf(9), dist.expect(np.log)]
        )
        for family in (Own, wk.Gamma)
    )
    assert_allclose([own.value, own.se, *own.confint()], [known.value, known.se, *known.confint()], rtol=1e-6)


def test_errors_follow_the_covariance():
    y = np.r_[Y, 10 + Y]
    fit = wk.fit(wk.Mixture([wk.Normal, wk.Normal]), y)
    for one in (fit, fit.with_cov("sandwich")):
        by_name = one.derive(lambda params: sum(params[f"{k}.mu"] * params[f"{k}.fraction"] for k in "01"))
        by_dist = one.derive(lambda dist: dist.mean())
        assert_allclose(
            [by_dist.value, by_dist.se, *by_dist.confint()], [y.mean(), by_name.se, *by_name.confint()]
        )
    assert by_dist.se == pytest.approx(y.std() / np.sqrt(len(y)))


def test_at_a_limit_that_the_estimates_do_not_show():
    fit = wk.fit(wk.Shifted(wk.Gamma), Y)
    assert fit.params["shape"] == np.inf
    found = fit.derive(lambda dist: dist.mean())
    assert_allclose([found.value, found.se], [Y.mean(), Y.std() / np.sqrt(N)])
    low, high = found.confint()
    normal = wk.fit(wk.Normal, Y).confint("mu")
    assert low == pytest.approx(normal.low)
    assert normal.high - 1e-9 < high < normal.high + 0.2


def test_on_an_edge_where_the_formula_is_undefined():
    y = wk.ExGaussian(0, 1, 1.5).rvs(20, rng=6)
    near, far = (wk.fit(wk.ExGaussian, y + offset).derive(lambda dist: dist.ppf(0.9)) for offset in (0, 1e8))
    assert far.value - 1e8 == pytest.approx(y.min() + np.log(10) * (y - y.min()).mean(), rel=1e-5)
    assert_allclose(np.array(far.confint()) - 1e8, near.confint(), rtol=1e-4)


def test_covariates():
    rng = np.random.default_rng(3)
    data = {"x": rng.normal(size=50), "years": rng.uniform(1, 2, 50)}
    data["y"] = rng.poisson(data["years"] * np.exp(1 + 0.3 * data["x"]))
    fit, centred = (
        wk.fit(wk.Poisson(mu=wk.Linear(terms, exposure="years")), "y", data=data)
        for terms in ("x", "I(x - 2)")
    )
    one = fit.derive(lambda dist: dist.mean(), at={"x": 2, "years": 3})
    assert_allclose(one.confint(), 3 * np.exp(centred.confint("mu:Intercept")))
    assert one.se == pytest.approx(one.value * centred.se["mu:Intercept"])
    rows = {"x": [0, 1], "years": 1}
    assert_allclose(fit.derive(lambda dist: dist.sf(3), at=rows).value, fit.predict(rows).sf(3))
    ratio = fit.derive(lambda dist: dist.mean()[1] / dist.mean()[0], at=rows)
    assert_allclose(ratio.confint(), np.exp(fit.confint("mu:x")))
    with pytest.raises(ValueError, match="pass the covariates as at="):
        fit.derive(lambda dist: dist.mean())


def test_a_curve_at_new_rows():
    x = np.linspace(0, 2, N)
    fit = wk.fit(wk.Normal(mu=lambda x, *, a, b: a * np.exp(b * x)), "y", data={"x": x, "y": Y + 3 * x})
    found = fit.derive(lambda dist: dist.mean(), at={"x": [0, 1]})
    assert_allclose(np.array(found.confint())[:, 0], fit.confint("a"))


def test_ends_of_a_range():
    fit = wk.fit(wk.Normal, Y)
    low, high = np.array(fit.confint("mu")) - 3
    assert low < fit.params["mu"] - 3 < 0 < high
    square, ratio = (fit.derive(g).confint() for g in (lambda mu: (mu - 3) ** 2, lambda mu: 1 / (mu - 3)))
    assert_allclose([square, ratio], [(0, low**2), (-np.inf, np.inf)])
    assert (square.is_open, ratio.is_open) == ((True, False), (True, True))


def test_an_infinite_mean():
    y = 1 + np.random.default_rng(5).pareto(0.8, 15)
    fit = wk.fit(wk.Pareto(scale=1), y)
    shape = fit.confint("shape").high
    assert fit.params["shape"] < 1 < shape
    assert_allclose(fit.derive(lambda dist: dist.mean()).confint(), (shape / (shape - 1), np.inf))


def test_a_probability_beyond_the_fitted_support():
    fit = wk.fit(wk.Uniform(low=0), POSITIVE)
    most = POSITIVE.max() * np.exp(DROP / len(POSITIVE))
    for share in (0.99, 1.1):
        found = fit.derive(lambda dist, at=share * most: dist.sf(at)).confint()
        assert_allclose(found, (0, max(0, 1 - share)), rtol=1e-6)


def test_what_cannot_be_derived():
    fit = wk.fit(wk.Poisson, [1, 4, 2, 3])
    with pytest.raises(ValueError, match="only by jumps"):
        fit.derive(lambda dist: dist.ppf(0.9)).confint()
    with pytest.raises(ValueError, match="'rate', which is not a free parameter"):
        fit.derive(lambda rate: rate)
    with pytest.raises(TypeError, match="takes a function"):
        fit.derive("mu")
    with pytest.raises(TypeError, match="at= sets the rows of dist"):
        fit.derive(lambda mu: mu, at={"x": 1})
    with pytest.raises(TypeError, match="univariate"):
        wk.fit(wk.MultivariateNormal, np.c_[Y, Y**2]).derive(lambda dist: dist.mean())


def test_profiles():
    fit = wk.fit(wk.Normal, Y)
    found = fit.profile("mu")
    assert_allclose(found.deviance, N * np.log1p((found.values - Y.mean()) ** 2 / Y.var()), atol=1e-7)
    assert found.values[0] < found.interval.low < found.estimate < found.interval.high < found.values[-1]
    expected = [stats.norm.logpdf(Y, Y.mean(), 3).sum(), -np.inf, stats.norm.logpdf(Y, Y.mean(), 0.5).sum()]
    assert_allclose(fit.profile("sigma", [3, -1, 0.5]).loglik, expected, rtol=1e-8)
    assert_allclose(fit.derive(lambda sigma: sigma**2).profile([9]).loglik, expected[0], rtol=1e-8)


def test_profiles_with_kinks_and_edges():
    found = wk.fit(wk.Laplace, Y).profile("loc", points=9)
    assert_allclose(
        found.loglik, -N * (1 + np.log(2 * np.abs(Y - found.values[:, None]).mean(axis=1))), rtol=1e-7
    )
    found = wk.fit(wk.Bernoulli, np.zeros(N)).profile("p", [0, 0.5, 1])
    assert_allclose(found.loglik, [0, N * np.log(0.5), -np.inf])
    found = wk.fit(wk.Uniform, Y).profile("high", Y.max() + np.array([-0.1, 0, 1]))
    assert_allclose(found.loglik, [-np.inf, -N * np.log(np.ptp(Y)), -N * np.log(np.ptp(Y) + 1)], rtol=1e-8)


@pytest.mark.parametrize("rows", [6, 30])
def test_a_region_of_all_parameters(rows):
    fit = wk.fit(wk.Gamma, POSITIVE[:rows])
    found = fit.region("shape", "scale", 0.9)
    heights = stats.gamma.logpdf(POSITIVE[:rows, None], found.x, 0, found.y).sum(axis=0)
    assert_allclose(2 * (fit.loglik - heights), stats.chi2.ppf(0.9, 2), rtol=1e-6)
    assert not found.is_open
    widest = fit.confint("shape", stats.chi2.cdf(stats.chi2.ppf(0.9, 2), 1))
    assert_allclose([found.x.min(), found.x.max()], widest, rtol=0.02)


def test_a_region_with_a_nuisance_parameter():
    y = np.random.default_rng(6).standard_t(3, 100)
    fit = wk.fit(wk.StudentT, y)
    found = fit.region("loc", "scale", points=5)
    for loc, scale in zip(found.x, found.y, strict=True):
        height = supremum(lambda p, loc=loc, scale=scale: stats.t.logpdf(y, np.exp(p[0]), loc, scale), [1])
        assert fit.loglik - height == pytest.approx(-np.log(0.05), abs=1e-5)


def test_functions_of_one_code_keep_their_own_defaults_and_captured_values():
    fit = wk.fit(wk.Normal, [1.0, 2.0, 6.0])

    def scaled(by):
        return lambda mu: by * mu

    assert [fit.derive(scaled(by)).value for by in (1, 2)] == pytest.approx([3, 6])
    assert [fit.derive(lambda mu, by=by: by * mu).value for by in (1, 2)] == pytest.approx([3, 6])
