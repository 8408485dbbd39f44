"""Linear predictors against statsmodels, lifelines and likelihoods written with scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import LogLogisticAFTFitter, LogNormalAFTFitter, WeibullAFTFitter, datasets
from oracle import assert_is_maximum
from scipy import special, stats
from statsmodels.tools.numdiff import approx_fprime

import wilks as wk


def values(mapping):
    return np.array(list(mapping.values()))


def assert_agrees(fit, params, errors, loglik, tolerance=1e-6):
    count = len(params)
    np.testing.assert_allclose((values(fit.params)[:count] - params) / errors, 0, atol=tolerance)
    np.testing.assert_allclose(values(fit.se)[:count], errors, rtol=tolerance)
    np.testing.assert_allclose(fit.loglik, loglik, rtol=1e-10)


def assert_agrees_with(fit, peer):
    assert_agrees(fit, np.asarray(peer.params), np.asarray(peer.bse), peer.llf)


def simulated(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({"x": rng.normal(size=rows), "z": rng.uniform(-1, 1, rows)})


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_binary_links_on_spector(link):
    data = sm.datasets.spector.load_pandas().data
    links = sm.families.links
    family = sm.families.Binomial(
        {"logit": links.Logit, "probit": links.Probit, "cloglog": links.CLogLog}[link]()
    )
    peer = smf.glm("GRADE ~ GPA + TUCE + PSI", data, family=family).fit(method="newton", tol=1e-13)
    fit = wk.fit(wk.Bernoulli(wk.Linear("GPA + TUCE + PSI", link=link)), "GRADE", data=data)
    assert list(fit.params) == ["p:Intercept", "p:GPA", "p:TUCE", "p:PSI"]
    assert_agrees_with(fit, peer)


def test_binomial_on_star98():
    star = sm.datasets.star98.load_pandas()
    design = sm.add_constant(star.exog, prepend=False)
    peer = sm.GLM(star.endog, design, family=sm.families.Binomial()).fit(tol=1e-13)
    fit = wk.fit(wk.Binomial(wk.Linear(design), trials=star.endog.sum(axis=1)), star.endog["NABOVE"])
    assert list(fit.params) == [f"p:{name}" for name in design]
    assert_agrees_with(fit, peer)


def test_counts_on_the_rand_experiment():
    rand = sm.datasets.randhie.load_pandas()
    y, design = rand.endog.to_numpy(), sm.add_constant(rand.exog.to_numpy())
    assert_agrees_with(wk.fit(wk.Poisson(wk.Linear(design)), y), sm.Poisson(y, design).fit(disp=0, tol=1e-12))

    fit = wk.fit(wk.NegativeBinomial(wk.Linear(design)), y)
    peer = sm.NegativeBinomial(y, design).fit(method="newton", disp=0, tol=1e-12)
    assert_agrees(fit, peer.params[:-1], peer.bse[:-1], peer.llf)
    np.testing.assert_allclose(fit.params["theta"], 1 / peer.params[-1], rtol=1e-8)


@pytest.mark.filterwarnings("ignore:The InversePower link")  # statsmodels' own
def test_gamma_with_the_inverse_link_on_scotland():
    scotland = sm.datasets.scotland.load_pandas()
    design = sm.add_constant(scotland.exog.to_numpy())
    peer = sm.GLM(scotland.endog, design, family=sm.families.Gamma()).fit(tol=1e-14)
    fit = wk.fit(wk.Gamma(scale=wk.Linear(design, link="inverse")), scotland.endog)
    np.testing.assert_allclose(values(fit.params)[1:] / fit.params["shape"], peer.params, rtol=1e-8)


@pytest.mark.parametrize(
    ("family", "slot", "peer"),
    [
        (wk.Weibull, "scale", WeibullAFTFitter),
        (wk.LogNormal, "mu", LogNormalAFTFitter),
        (wk.LogLogistic, "scale", LogLogisticAFTFitter),
    ],
)
def test_accelerated_failure_on_rossi(family, slot, peer):
    data, formula = datasets.load_rossi(), "fin + age + prio"
    peer = peer().fit(data, "week", "arrest", formula=formula, fit_options={"ftol": 1e-15})
    fit = wk.fit(family(**{slot: wk.Linear(formula)}), wk.Censored.right("week", "arrest"), data=data)
    table = peer.summary.loc[peer._primary_parameter_name]
    for name, row in table.iterrows():
        assert abs(fit.params[f"{slot}:{name}"] - row["coef"]) < 1e-3 * row["se(coef)"]
        np.testing.assert_allclose(fit.se[f"{slot}:{name}"], row["se(coef)"], rtol=1e-3)
    assert 0 <= fit.loglik - peer.log_likelihood_ + 1e-9 < 1e-6


def by_position(loglik):
    return lambda **params: loglik(*params.values()).sum()


def test_two_slots_with_truncation_and_censoring():
    rng, data = simulated()
    y = rng.normal(1 + data.x, np.exp(0.3 * data.z))
    data = data.assign(y=np.minimum(y, 2.5))[y > -0.5]
    model = wk.Normal(wk.Linear("x"), wk.Linear("z"))
    fit = wk.fit(model, wk.Censored.above("y", 2.5), data=data, truncation=(-0.5, None))
    assert list(fit.params) == ["mu:Intercept", "mu:x", "sigma:Intercept", "sigma:z"]
    x, z, y = data.to_numpy().T

    def loglik(a, b, c, d):
        law = stats.norm(a + b * x, np.exp(c + d * z))
        return np.where(y < 2.5, law.logpdf(y), law.logsf(2.5)) - law.logsf(-0.5)

    assert_is_maximum(fit, by_position(loglik))


def test_a_trend_in_extremes_keeps_inside_the_moving_support():
    rng = np.random.default_rng(1)
    year = np.arange(-40.0, 40)
    y = stats.genextreme.rvs(0.3, 0.05 * year, 1, random_state=rng)
    fit = wk.fit(wk.GEV(loc=wk.Linear("year")), y, data={"year": year})
    assert_is_maximum(fit, by_position(lambda a, b, s, k: stats.genextreme.logpdf(y, -k, a + b * year, s)))


def test_a_users_family_without_a_starting_rule():
    @wk.family(mean=wk.unit, precision=wk.positive, support=(0, 1))
    def MeanBeta(y, mean, precision):
        a, b = mean * precision, (1 - mean) * precision
        return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - special.betaln(a, b)

    rng, data = simulated()
    x = data.x.to_numpy()
    y = rng.beta(8 * special.expit(x), 8 * special.expit(-x))
    fit = wk.fit(MeanBeta(wk.Linear("x")), y, data=data)

    def loglik(a, b, size):
        return stats.beta.logpdf(y, size * special.expit(a + b * x), size * special.expit(-a - b * x))

    assert_is_maximum(fit, by_position(loglik))


def test_zero_inflation_in_both_parts():
    rng, data = simulated(600)
    x, z = data.to_numpy().T
    y = rng.poisson(np.exp(1 + 0.5 * x)) * (rng.random(600) > special.expit(z - 1))
    fit = wk.fit(wk.ZeroInflated(wk.Poisson(wk.Linear("x")), wk.Linear("z")), y, data=data)

    def loglik(a, b, c, d):
        extra = special.expit(c + d * z)
        return np.log(extra * (y == 0) + (1 - extra) * stats.poisson.pmf(y, np.exp(a + b * x)))

    assert_is_maximum(fit, by_position(loglik))


def test_a_mixture_of_regressions():
    rng, data = simulated()
    x = data.x.to_numpy()
    y = np.where(rng.random(300) < 0.4, rng.normal(x - 3, 0.5), rng.normal(3 - x, 1))
    line = wk.Normal(wk.Linear("x"))
    fit = wk.fit(wk.Mixture([line, line]), y, data=data)
    a, b, s, share, c, d, t, rest = values(fit.params)
    density = share * stats.norm.pdf(y, a + b * x, s) + rest * stats.norm.pdf(y, c + d * x, t)
    np.testing.assert_allclose(fit.loglik, np.log(density).sum(), rtol=1e-12)
    np.testing.assert_allclose(sorted([(a, b), (c, d)]), [(-3, 1), (3, -1)], atol=0.25)
    np.testing.assert_allclose(fit.dist.pdf(y), density, rtol=1e-10)


def test_a_linear_predictor_beside_a_curve():
    rng, data = simulated()
    x, z = data.to_numpy().T
    y = rng.normal(2 * np.exp(0.5 * x), np.exp(z - 1))
    fit = wk.fit(wk.Normal(lambda x, *, a, b: a * np.exp(b * x), wk.Linear("z")), y, data=data)
    assert_is_maximum(
        fit, by_position(lambda a, b, c, d: stats.norm.logpdf(y, a * np.exp(b * x), np.exp(c + d * z)))
    )


def test_a_link_that_can_leave_the_domain():
    rng, data = simulated()
    y = rng.poisson(3 + 2.5 * data.z)
    fit = wk.fit(wk.Poisson(wk.Linear("z", link="identity")), y, data=data)
    assert_is_maximum(fit, by_position(lambda a, b: stats.poisson.logpmf(y, a + b * data.z.to_numpy())))


def test_underdispersed_counts_reach_the_poisson_limit():
    rng, data = simulated()
    y = rng.binomial(10, special.expit(0.3 * data.x))
    fit = wk.fit(wk.NegativeBinomial(wk.Linear("x")), y, data=data)
    assert (fit.status, fit.params["theta"]) == ("boundary", np.inf)
    assert_agrees_with(fit, smf.poisson("y ~ x", data.assign(y=y)).fit(disp=0, tol=1e-12))
    np.testing.assert_allclose(fit.predict(data).var(), fit.dist.mean())


def test_offset_exposure_and_weights():
    rng, data = simulated()
    data["time"], data["count"] = rng.uniform(1e3, 1e5, 300), rng.integers(0, 4, 300)
    data["y"] = rng.poisson(data.time * np.exp(data.x + data.z - 9))
    fit = wk.fit(wk.Poisson(wk.Linear("x", offset="z", exposure="time")), "y", data=data, weights="count")
    long = data.loc[data.index.repeat(data["count"])]
    peer = smf.glm("y ~ x", long, family=sm.families.Poisson(), offset=long.z, exposure=long.time)
    assert_agrees_with(fit, peer.fit(tol=1e-13))


@pytest.mark.parametrize("method", ["newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"])
def test_named_methods_from_a_start(method):
    rng, data = simulated()
    data["y"] = rng.poisson(np.exp(0.5 * data.x - data.z))
    start = {"mu:Intercept": 0.3, "mu:x": 0.1, "mu:z": -0.2}
    fit = wk.fit(wk.Poisson(wk.Linear("x + z")), "y", data=data, method=method, start=start)
    np.testing.assert_allclose(values(fit.history[0].params), values(start), rtol=1e-12)
    assert_agrees_with(fit, smf.poisson("y ~ x + z", data).fit(disp=0, tol=1e-12))


def test_constraints_on_coefficients_can_resolve_collinearity():
    rng, data = simulated()
    data["y"], data["both"] = rng.poisson(np.exp(0.5 * (data.x + data.z))), data.x + data.z
    peer = smf.poisson("y ~ both", data).fit(disp=0, tol=1e-12)
    equal = wk.Equal(lambda params: params["mu:x"] - params["mu:z"])
    fit = wk.fit(wk.Poisson(wk.Linear("x + z")), "y", data=data, constraints=[equal])
    assert_agrees_with(fit, peer)

    zeros = [wk.Equal(lambda params: params["mu:x"]), wk.Equal(lambda params: params["mu:z"])]
    assert_agrees_with(wk.fit(wk.Poisson(wk.Linear("both + x + z")), "y", data=data, constraints=zeros), peer)


@pytest.mark.parametrize(
    ("prior", "peer"),
    [
        (wk.Normal(0, 0.5), stats.norm(0, 0.5)),
        (wk.Cauchy(0, 2.5), stats.cauchy(0, 2.5)),
        (wk.Gamma(3, 1), stats.gamma(3)),
    ],
)
def test_priors_spare_the_intercept_and_rescue_separated_data(prior, peer):
    _, data = simulated(40)
    x, z = data.x.to_numpy() + 5, data.z.to_numpy()
    y = x > 5
    fit = wk.fit(wk.Bernoulli(wk.Linear(np.column_stack([x, np.ones(40), z]), prior=prior)), y)

    def loglik(b):
        return stats.bernoulli.logpmf(y, special.expit(b[0] * x + b[1] + b[2] * z)).sum()

    def posterior(b):
        return loglik(b) + peer.logpdf(b[[0, 2]]).sum()

    estimate = values(fit.params)
    np.testing.assert_allclose(fit.loglik, loglik(estimate), rtol=1e-10)
    np.testing.assert_allclose(approx_fprime(estimate, posterior, centered=True), 0, atol=1e-5)
    hessian = sm.tools.numdiff.approx_hess3(estimate, posterior, epsilon=1e-3)
    np.testing.assert_allclose(np.linalg.inv(fit.cov()), -hessian, rtol=1e-3, atol=1e-5)


def test_a_normal_prior_is_ridge_regression_even_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(20, 50)), rng.normal(size=20)
    fit = wk.fit(wk.Normal(wk.Linear(design, prior=wk.Normal(0, 0.5)), 1), y)
    np.testing.assert_allclose(
        values(fit.params), np.linalg.solve(design.T @ design + 4 * np.eye(50), design.T @ y)
    )


def test_a_laplace_prior_meets_the_conditions_of_the_lasso():
    rng = np.random.default_rng(0)
    design = sm.add_constant(rng.normal(size=(100, 5)) + rng.normal(size=(100, 1)))
    y = design @ [1, 2, 0, 0, -1, 0] + rng.normal(size=100)
    estimate = values(wk.fit(wk.Normal(wk.Linear(design, prior=wk.Laplace(0, 0.04)), 1), y).params)
    score, slopes = (design.T @ (y - design @ estimate))[1:], estimate[1:]
    assert 0 < (slopes == 0).sum() < 5
    np.testing.assert_allclose(score[slopes != 0], 25 * np.sign(slopes[slopes != 0]), rtol=1e-6)
    assert (np.abs(score[slopes == 0]) < 25).all()


def test_the_likelihood_is_on_the_scale_of_the_coefficients():
    data = sm.datasets.spector.load_pandas().data
    peer = smf.probit("GRADE ~ GPA + TUCE", data)
    ours = wk.likelihood(wk.Bernoulli(wk.Linear("GPA + TUCE", link="probit")), "GRADE", data=data)
    at = np.array([-4, 0.8, 0.05])
    assert ours.names == ["p:Intercept", "p:GPA", "p:TUCE"]
    np.testing.assert_allclose(ours.value(at), peer.loglike(at), rtol=1e-12)
    np.testing.assert_allclose(ours.gradient(at), peer.score(at), rtol=1e-10)
    np.testing.assert_allclose(ours.hessian(at), peer.hessian(at), rtol=1e-10)
    np.testing.assert_allclose(ours.scores(at), peer.score_obs(at), rtol=1e-10)
    eta = peer.exog @ at
    weights = stats.norm.pdf(eta) ** 2 / (stats.norm.cdf(eta) * stats.norm.sf(eta))
    np.testing.assert_allclose(ours.information(at), peer.exog.T * weights @ peer.exog, rtol=1e-10)


@pytest.mark.parametrize(
    ("family", "link"),
    [(wk.Normal, None), (wk.Bernoulli, None), (wk.Bernoulli, "probit"), (wk.Poisson, "identity")],
)
def test_an_exposure_needs_a_link_under_which_it_multiplies(family, link):
    with pytest.raises(ValueError, match=r"an exposure needs the link.*offset="):
        wk.fit(family(wk.Linear(np.ones(4), link=link, exposure=2)), [0, 1, 1, 0])


def test_an_exposure_under_cloglog_multiplies_the_hazard():
    fit = wk.fit(wk.Bernoulli(wk.Linear(np.ones(4), link="cloglog", exposure=2)), [0, 1, 1, 0])
    assert fit.params["p:x0"] == pytest.approx(np.log(np.log(2) / 2))
