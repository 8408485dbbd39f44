"""wk.fit: its options, its results, and users' families, which come with no starting rule."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import wilks as wk

INF = np.inf
RNG = np.random.default_rng(0)
POSITIVE = RNG.gamma(3, size=20_000)
HEAVY = RNG.standard_t(5, 20_000)
UNIT = RNG.beta(2, 2, 300)
Y = POSITIVE[:300]
SIZES = [300, 20_000]  # the larger one is searched on a subsample first


def values(mapping):
    return np.array(list(mapping.values()))


def weibull_maximum(y):
    logs = np.log(y)
    shape = optimize.brentq(
        lambda k: np.average(logs, weights=y**k) - 1 / k - logs.mean(), 0.1, 20, xtol=1e-15
    )
    return shape, np.mean(y**shape) ** (1 / shape)


def test_results_of_a_normal_fit():
    fit, n, mu, sigma = wk.fit(wk.Normal, Y), len(Y), Y.mean(), Y.std()
    loglik = stats.norm.logpdf(Y, mu, sigma).sum()
    assert (fit.status, fit.nobs) == ("converged", n)
    assert fit.params == pytest.approx({"mu": mu, "sigma": sigma}, rel=1e-14)
    assert fit.se == pytest.approx({"mu": sigma / n**0.5, "sigma": sigma / (2 * n) ** 0.5}, rel=1e-13)
    np.testing.assert_allclose(fit.cov(), np.diag([1, 0.5]) * sigma**2 / n, rtol=1e-13, atol=1e-16)
    criteria = loglik, 4 - 2 * loglik, 4 - 2 * loglik + 12 / (n - 3), 2 * np.log(n) - 2 * loglik
    assert (fit.loglik, fit.aic, fit.aicc, fit.bic) == pytest.approx(criteria, rel=1e-14)
    assert fit.dist.cdf(2) == pytest.approx(stats.norm.cdf(2, mu, sigma), rel=1e-14)


def test_covariance_is_the_inverse_information():
    fit = wk.fit(wk.Gamma, Y)
    shape, _, scale = stats.gamma.fit(Y, floc=0)
    information = len(Y) * np.array([[special.polygamma(1, shape), 1 / scale], [1 / scale, shape / scale**2]])
    np.testing.assert_allclose(fit.cov(), np.linalg.inv(information), rtol=1e-9)


def test_summary():
    assert str(wk.fit(wk.Poisson, [2, 4, 4, 6])).splitlines() == [
        "Poisson fitted to 4 observations",
        "",
        "    estimate  std. error  95% lower  95% upper",
        "mu         4           1     2.3462     6.2923",
        "",
        "log-likelihood -7.448   AIC 16.896   BIC 16.282",
        "converged: The score is zero and the Hessian is negative definite.",
        "Errors from the observed information; profile (Wilks) intervals.",
    ]


def test_summary_shows_the_digits_that_the_error_allows():
    assert "1000000002.5" in wk.fit(wk.Normal, 1e9 + np.arange(1.0, 5)).summary()


def test_fixed_slots():
    fit = wk.fit(wk.Weibull(shape=2), Y)
    scale = np.sqrt(np.mean(Y**2))
    assert fit.params == pytest.approx({"scale": scale}, rel=1e-13)
    assert fit.se == pytest.approx({"scale": scale / 2 / len(Y) ** 0.5}, rel=1e-7)
    assert fit.aic == pytest.approx(2 - 2 * stats.weibull_min.logpdf(Y, 2, 0, scale).sum(), rel=1e-14)
    assert fit.dist.params == {"shape": 2, **fit.params}
    for mu in (0, 2.5):  # one compiled model serves both
        assert wk.fit(wk.Normal(mu), Y).params["sigma"] == pytest.approx(
            np.mean((Y - mu) ** 2) ** 0.5, rel=1e-14
        )


def test_slot_known_for_each_row():
    fit = wk.fit(wk.Normal(sigma=UNIT), Y)
    assert fit.params["mu"] == pytest.approx(np.average(Y, weights=UNIT**-2), rel=1e-13)


def test_nothing_free():
    fit = wk.fit(wk.Gamma(3, 1), Y)
    assert fit.params == {}
    assert fit.loglik == pytest.approx(stats.gamma.logpdf(Y, 3).sum(), rel=1e-14)
    assert "estimate" not in fit.summary()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "start", [None, {"shape": 9}, {"shape": 0.01, "scale": 1e6}, {"shape": 1e5, "scale": 1e-9}]
)
def test_any_start_leads_to_the_maximum(start, size):
    y = POSITIVE[:size]
    np.testing.assert_allclose(
        values(wk.fit(wk.Weibull, y, start=start).params), weibull_maximum(y), rtol=1e-12
    )


def test_search_begins_at_the_start():
    start = {"shape": 1.25, "scale": 2.5}
    assert wk.fit(wk.Weibull, Y, start=start).history[0].params == start
    assert wk.fit(wk.Weibull(wk.Param(start=1.25), wk.Param(start=2.5)), Y).history[0].params == start


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"start": {"rate": 1}}, ValueError, r"'rate', but the free parameters are \['shape', 'scale'\]"),
        ({"start": {"shape": -1}}, ValueError, "the start of shape must be a finite number > 0, not -1"),
        ({"start": [1, 2]}, TypeError, "start must map names to values"),
        ({"nan_policy": "drop"}, ValueError, "nan_policy must be .*'omit'"),
        ({"threads": 0}, ValueError, "threads must be None or a whole number >= 1"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        wk.fit(wk.Weibull, Y, **options)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("model", [wk.Normal, wk.Gamma, wk.Weibull, wk.StudentT, wk.GEV])
def test_weights_are_repeated_rows(model, size):
    weights = np.random.default_rng(1).integers(0, 4, size)
    y = np.where(weights == 0, np.resize([np.nan, -1e300, INF], size), POSITIVE[:size])
    weighted, repeated = wk.fit(model, y, weights=weights), wk.fit(model, np.repeat(y, weights))
    assert weighted.params == pytest.approx(repeated.params, rel=1e-11)
    assert weighted.se == pytest.approx(repeated.se, rel=1e-6)
    assert (weighted.nobs, weighted.bic) == pytest.approx((repeated.nobs, repeated.bic), rel=1e-13)


@pytest.mark.parametrize("weight", [1e-200, 0.25, 1e200])
def test_size_of_the_weights_does_not_move_the_estimate(weight):
    fit = wk.fit(wk.Weibull, Y, weights=np.full(len(Y), weight))
    np.testing.assert_allclose(values(fit.params), weibull_maximum(Y), rtol=1e-12)


@wk.family(mu=wk.real, var=wk.positive)
def Gauss(y, mu, var):
    return np.log(np.exp(-((y - mu) ** 2) / (2 * var)) / np.sqrt(2 * np.pi * var))


@wk.family(df=wk.positive, loc=wk.real, scale=wk.positive)
def Student(y, df, loc, scale):
    peak = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(df * np.pi) / 2 - np.log(scale)
    return peak - (df + 1) / 2 * np.log(1 + ((y - loc) / scale) ** 2 / df)


@wk.family(loc=wk.real, scale=wk.positive, shape=wk.real)
def Extreme(y, loc, scale, shape):
    t = 1 + shape * (y - loc) / scale
    return -np.log(scale) - (1 + 1 / shape) * np.log(t) - t ** (-1 / shape)


@wk.family(shape=wk.positive, rate=wk.positive, support=(0, INF))
def Erlang(y, shape, rate):
    return shape * np.log(rate) - special.gammaln(shape) + (shape - 1) * np.log(y) - rate * y


@wk.family(loc=wk.real, scale=wk.positive, support=lambda loc: (loc, INF))
def Rayleigh(y, loc, scale):
    return np.log((y - loc) / scale) - np.log(scale) - ((y - loc) / scale) ** 2 / 2


@wk.family(loc=wk.real, scale=wk.positive, support=lambda loc: (loc, INF))
def Delayed(y, loc, scale):
    return -np.log(scale) - (y - loc) / scale


def simplex_maximum(logpdf, y, start):
    options = {"xatol": 1e-8, "fatol": 1e-10}
    return optimize.minimize(lambda p: -logpdf(y, *p).sum(), start, method="Nelder-Mead", options=options)


# The family, its data, the same in scipy, a start for that, and each parameter's power of the data's unit.
OWN = {
    "Gauss": (Gauss, HEAVY, lambda y, mu, var: stats.norm.logpdf(y, mu, var**0.5), [0.1, 1], [1, 2]),
    "Student": (Student, HEAVY, stats.t.logpdf, [5, 0.1, 1], [0, 1, 1]),
    "Extreme": (
        Extreme,
        POSITIVE,
        lambda y, m, s, c: stats.genextreme.logpdf(y, -c, m, s),
        [2, 1, 0.1],
        [1, 1, 0],
    ),
    "Erlang": (Erlang, POSITIVE, lambda y, a, rate: stats.gamma.logpdf(y, a, 0, 1 / rate), [3, 1], [0, -1]),
    "Rayleigh": (Rayleigh, POSITIVE, stats.rayleigh.logpdf, [-0.1, 2], [1, 1]),
}


@pytest.mark.parametrize("name", OWN)
def test_own_family_finds_the_maximum(name):
    family, y, logpdf, start, _ = OWN[name]
    fit, reference = wk.fit(family, y[:300]), simplex_maximum(logpdf, y[:300], start)
    np.testing.assert_allclose(values(fit.params), reference.x, rtol=1e-5)
    assert fit.loglik == pytest.approx(-reference.fun, rel=1e-12)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("unit", [1e-150, 1e-9, 1e9, 1e150])
@pytest.mark.parametrize("name", OWN)
def test_own_family_in_other_units(name, unit, size):
    family, y, _, _, powers = OWN[name]
    plain, scaled = wk.fit(family, y[:size]), wk.fit(family, y[:size] * unit)
    units = unit ** np.array(powers)
    np.testing.assert_allclose(values(scaled.params) / units, values(plain.params), rtol=1e-8)
    np.testing.assert_allclose(values(scaled.se) / units, values(plain.se), rtol=1e-6)
    assert scaled.loglik == pytest.approx(plain.loglik - size * np.log(unit), rel=1e-12)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", ["Gauss", "Student", "Extreme", "Rayleigh"])
def test_own_family_far_from_zero(name, size):
    family, y, *_ = OWN[name]
    y = y[:size] + 1e9
    plain, shifted = wk.fit(family, y - 1e9), wk.fit(family, y)
    for key, estimate in shifted.params.items():
        moved_back = estimate - 1e9 * (key in ("mu", "loc"))
        assert moved_back == pytest.approx(plain.params[key], abs=1e-4 * plain.se[key])
    assert shifted.se == pytest.approx(plain.se, rel=1e-4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("offset", "unit"), [(0, 1), (0, 1e-150), (0, 1e150), (1e6, 1), (1e9, 1), (-1e12, 1)]
)
def test_maximum_at_the_end_of_a_moving_support(offset, unit, size):
    y = offset + unit * POSITIVE[:size]
    fit = wk.fit(Delayed, y)
    assert (fit.status, fit.params["loc"]) == ("converged", y.min())
    assert fit.params["scale"] == pytest.approx(np.mean(y - y.min()), rel=1e-9, abs=0)
    assert np.isnan(fit.se["loc"])


def test_support_that_moves_with_two_parameters():
    @wk.family(
        centre=wk.real, reach=wk.positive, support=lambda centre, reach: (centre - reach, centre + reach)
    )
    def Parabolic(y, centre, reach):
        return np.log(0.75 / reach) + np.log1p(-(((y - centre) / reach) ** 2))

    reference = simplex_maximum(lambda y, c, r: stats.beta.logpdf(y, 2, 2, c - r, 2 * r), UNIT, [0.5, 0.6])
    np.testing.assert_allclose(values(wk.fit(Parabolic, UNIT).params), reference.x, rtol=1e-6)


@pytest.mark.parametrize("size", [301, 19_999])
def test_maximum_at_a_kink(size):
    family = wk.family(loc=wk.real, scale=wk.positive)(
        lambda y, loc, scale: -np.log(scale) - abs(y - loc) / scale
    )
    np.testing.assert_allclose(
        values(wk.fit(family, HEAVY[:size]).params), stats.laplace.fit(HEAVY[:size]), rtol=1e-12
    )


def test_own_discrete_family():
    @wk.family(p=wk.interval(0, 1), support=(1, INF), discrete=True)
    def Logarithmic(y, p):
        return y * np.log(p) - np.log(y) - np.log(-np.log1p(-p))

    y = np.random.default_rng(2).logseries(0.7, 300)
    p = optimize.brentq(lambda p: stats.logser.mean(p) - y.mean(), 0.1, 0.9, xtol=1e-15)
    fit = wk.fit(Logarithmic, y)
    assert fit.params["p"] == pytest.approx(p, rel=1e-12)
    assert fit.se["p"] == pytest.approx(p / stats.logser.std(p) / len(y) ** 0.5, rel=1e-7)
    with pytest.raises(wk.DataError, match="y has 0 in row 1: Logarithmic needs values >= 1"):
        wk.fit(Logarithmic, [1, 0])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("formula", "status", "message"),
    [
        (lambda y, a, b, c: -np.log(c) - ((y - a - b) / c) ** 2, "unidentified", "do not determine a and b:"),
        (lambda y, a, b, c: -np.log(c) - ((y - a) / c) ** 2, "unidentified", "do not determine b:"),
        (lambda y, a, b, c: np.log(c) - (y - a) ** 2 - b**2, "unbounded", "keeps rising as c grows"),
        (lambda y, a, b, c: np.log(-c) - (y - a) ** 2 - b**2, "failed", "not finite at any start"),
    ],
    ids=["ridge", "unused", "unbounded", "undefined"],
)
def test_no_estimate_is_handed_over(formula, status, message, size):
    with pytest.raises(wk.EstimationError, match=message) as caught:
        wk.fit(wk.family(a=wk.real, b=wk.real, c=wk.positive)(formula), HEAVY[:size])
    assert caught.value.status == caught.value.fit.status == status
    assert np.isnan(values(caught.value.fit.se)).all()


@pytest.mark.parametrize("y", [[2.5], [2.5] * 10_000], ids=["single", "constant"])
@pytest.mark.parametrize("family", [Gauss, Student, Erlang, wk.Weibull])
def test_constant_data(family, y):
    with pytest.raises(wk.EstimationError, match=r"unbounded\. The data are constant"):
        wk.fit(family, y)


def summaries(rule, y, weights):
    """What a starting rule computes, read off the first point of a search."""
    family = wk.family(a=wk.real)(lambda y, a: -((a - 1) ** 2))

    @family.define
    def start(y):
        return {"a": rule(y)}

    return wk.fit(family, y, weights=weights).history[0].params["a"]


SAMPLES = {
    "few": HEAVY[:10],
    "continuous": np.random.default_rng(3).standard_cauchy(200_000),
    "sorted": np.arange(200_000.0),
    "periodic": np.arange(200_000) % 64 + np.arange(200_000) / 1e6,
    "tied": np.random.default_rng(4).poisson(2, 200_000),
    "mostly one value": np.where(np.arange(200_000) % 4 == 0, np.resize(HEAVY, 200_000), 0),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", SAMPLES)
def test_summaries_for_starting_rules(name, weighted):
    y = SAMPLES[name]
    weights = np.random.default_rng(5).integers(0, 4, len(y)) if weighted else None
    repeated = np.repeat(y, weights) if weighted else y
    for share in (0, 1e-4, 0.1, 0.25, 0.5, 0.875, 1):
        # At 0, NumPy 1 wraps around to the greatest value.
        expected = np.quantile(repeated, share, method="averaged_inverted_cdf") if share else repeated.min()
        assert summaries(lambda y, share=share: np.quantile(y, share), y, weights) == expected
    for rule in (np.sum, np.min, np.max, np.mean, np.std, np.var, np.median):
        assert summaries(rule, y, weights) == pytest.approx(rule(repeated), rel=1e-12)
