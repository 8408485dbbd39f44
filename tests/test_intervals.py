"""Profile intervals against closed forms and profiles from SciPy's optimisers."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from profile_reference import DROP, root, supremum
from scipy import optimize, special, stats

import wilks as wk

Y = np.random.default_rng(0).normal(3, 2, 20)
POSITIVE = np.random.default_rng(1).gamma(3, 2, 30)
N, Z = len(Y), stats.norm.ppf(0.975)
HALF_WIDTH = Y.std() * np.sqrt(np.expm1(2 * DROP / N))  # of the normal mean


def test_normal_to_many_digits():
    found = wk.fit(wk.Normal, Y).confint()
    ratios = [-mpmath.lambertw(-mpmath.exp(-1 - 2 * DROP / N), branch).real for branch in (-1, 0)]
    assert_allclose(found["mu"], Y.mean() + np.array([-1, 1]) * HALF_WIDTH, rtol=1e-10)
    assert_allclose(found["sigma"], [Y.std() / float(ratio) ** 0.5 for ratio in ratios], rtol=1e-10)


def test_the_result_is_a_tuple_that_pickles():
    interval = wk.fit(wk.Bernoulli, np.zeros(20)).confint("p")
    assert isinstance(interval, tuple)
    assert interval == (interval.low, interval.high) == (0, pytest.approx(-np.expm1(-DROP / 20), rel=1e-9))
    assert pickle.loads(pickle.dumps(interval)).is_open == (True, False)
    assert "open" in repr(interval)


def test_levels_and_sides():
    fit = wk.fit(wk.Gamma, POSITIVE)
    low, high = fit.confint("shape", 0.9)
    assert_allclose(fit.confint("shape", alternative="less"), (-np.inf, high))
    assert_allclose(fit.confint("shape", alternative="greater"), (low, np.inf))
    assert_allclose(fit.confint("shape", 0.05, alternative="less").high, low)
    assert fit.confint("shape", 0.5, alternative="less").high == fit.params["shape"]
    assert list(fit.confint(["scale"])) == ["scale"]


@pytest.mark.parametrize("level", [1e-3, 0.5, 1 - 1e-12])
def test_extreme_levels(level):
    half = Y.std() * np.sqrt(np.expm1(stats.chi2.isf(1 - level, 1) / N))
    assert_allclose(np.array(wk.fit(wk.Normal, Y).confint("mu", level)) - Y.mean(), [-half, half], rtol=1e-7)


def test_wald_is_the_default_after_another_covariance():
    fit = wk.fit(wk.Gamma, POSITIVE)
    robust = fit.with_cov("sandwich")
    assert_allclose(robust.confint("shape"), fit.params["shape"] + np.array([-Z, Z]) * robust.se["shape"])
    assert robust.confint("shape", method="profile") == fit.confint("shape")
    assert wk.fit(wk.Laplace, Y).confint("loc", method="wald").reach == ("undefined", "undefined")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"name": "mean"}, ValueError, "not a free parameter; those are: mu, sigma"),
        ({"name": 0.9}, TypeError, "named by a string"),
        ({"name": "mu[0]"}, ValueError, "has the shape"),
        ({"level": 95}, ValueError, "between 0 and 1"),
        ({"method": "exact"}, ValueError, "method must be"),
        ({"alternative": "upper"}, ValueError, "alternative must be"),
        ({"rng": 1}, TypeError, "takes no rng="),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        wk.fit(wk.Normal, Y).confint(**options)


def _smooth_cases():
    rng = np.random.default_rng(2)
    x = rng.normal(size=40)
    life, limit = rng.weibull(1.5, 40) * np.exp(0.5 * x), rng.exponential(2, 40)
    data = {"x": x, "t": np.minimum(life, limit), "seen": life < limit}
    maxima, both = rng.gumbel(size=40), np.r_[rng.normal(size=60), rng.normal(5, 1, 40)]
    tall = POSITIVE[POSITIVE > 2]

    def survival(shape, a, b):
        law = stats.weibull_min, (data["t"], shape, 0, np.exp(a + b * x))
        return np.where(data["seen"], law[0].logpdf(*law[1]), law[0].logsf(*law[1]))

    def mixture(a, s, share, b, t):
        return np.log(share * stats.norm.pdf(both, a, s) + (1 - share) * stats.norm.pdf(both, b, t))

    model = wk.Weibull(scale=wk.Linear("x"))
    return {
        "censored regression": (
            lambda: wk.fit(model, wk.Censored.right("t", observed="seen"), data=data),
            survival,
        ),
        "moving support": (
            lambda: wk.fit(wk.GEV, maxima),
            lambda a, s, k: stats.genextreme.logpdf(maxima, -k, a, s),
        ),
        "truncated": (
            lambda: wk.fit(wk.LogNormal, tall, truncation=(2, None)),
            lambda m, s: (
                stats.norm.logpdf(np.log(tall), m, s) - np.log(tall) - stats.norm.logsf(np.log(2), m, s)
            ),
        ),
        "prior": (
            lambda: wk.fit(wk.Gamma(shape=wk.Param(prior=wk.Gamma(2, 1))), POSITIVE),
            lambda a, s: np.append(stats.gamma.logpdf(POSITIVE, a, 0, s), stats.gamma.logpdf(a, 2)),
        ),
        "mixture": (lambda: wk.fit(wk.Mixture([wk.Normal, wk.Normal]), both), mixture),
        "black box": (
            lambda: wk.maximize(
                lambda a, s: stats.logistic.logpdf(Y, a, s), {"a": 2, "s": 1}, bounds={"s": (0, None)}
            ),
            lambda a, s: stats.logistic.logpdf(Y, a, s),
        ),
    }


SMOOTH = _smooth_cases()


@pytest.mark.parametrize("case", SMOOTH)
def test_each_end_is_on_the_cut(case):
    make, terms = SMOOTH[case]
    fit = make()
    names = [name for name in fit.params if name != "1.fraction"]
    top = [fit.params[name] for name in names]
    for k, name in enumerate(names):
        for end in fit.confint(name):
            height = supremum(lambda rest, k=k, end=end: terms(*np.insert(rest, k, end)), np.delete(top, k))
            assert terms(*top).sum() - height == pytest.approx(DROP, abs=2e-6)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-200), (0, 1e200), (1e9, 1)])
@pytest.mark.parametrize("family", [wk.Gumbel, wk.Laplace, wk.StudentT, wk.Uniform])
def test_units_and_offsets(family, offset, unit):
    moved = wk.fit(family, offset + unit * Y).confint()
    for name, interval in wk.fit(family, Y).confint().items():
        back = (
            np.array(moved[name])
            if name == "df"
            else (np.array(moved[name]) - offset * (name != "scale")) / unit
        )
        assert_allclose(back, interval, atol=1e-5 if offset else 1e-7, rtol=0)


def test_degrees_of_freedom_at_their_limit():
    y = np.random.default_rng(3).uniform(size=30)
    fit = wk.fit(wk.StudentT, y)
    found = fit.confint()
    assert (fit.params["df"], found["df"].high, found["df"].is_open) == (np.inf, np.inf, (False, True))
    height = supremum(lambda p: stats.t.logpdf(y, found["df"].low, *p), [y.mean(), y.std()])
    assert fit.loglik - height == pytest.approx(DROP, abs=1e-6)
    assert_allclose(found["loc"], wk.fit(wk.Normal, y).confint("mu"), rtol=1e-8)


@pytest.mark.parametrize("seed", range(16))
def test_a_limit_that_nobody_declared(seed):
    @wk.family(df=wk.positive, scale=wk.positive)
    def Own(y, df, scale):
        peak = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(np.pi * df) / 2
        return peak - (df + 1) / 2 * np.log1p((y / scale) ** 2 / df) - np.log(scale)

    y = np.random.default_rng(seed).standard_t(5, 40)
    own, known = wk.fit(Own, y).confint(), wk.fit(wk.StudentT(loc=0), y).confint()
    df, _, scale = stats.t.fit(y, floc=0)
    gain = stats.t.logpdf(y, df, 0, scale).sum() - stats.norm.logpdf(y, 0, np.sqrt(np.mean(y**2))).sum()
    assert (own["df"].high == np.inf) == (gain < DROP)
    for name in own:
        assert_allclose(own[name], known[name], rtol=1e-5)


def test_a_profile_changes_to_a_higher_branch():
    """At a small scale, the best centre is on one of the clusters."""
    rng = np.random.default_rng(34)
    y = np.r_[rng.standard_t(2, 9), rng.normal(5, 0.5, 6)]
    curve = wk.fit(wk.StudentT, y).profile("scale", points=9)
    for scale, height in zip(curve.values, curve.loglik, strict=True):

        def cost(p, scale=scale):
            return -stats.t.logpdf(y, np.exp(min(p[0], 15)), p[1], scale).sum()

        found = [optimize.minimize(cost, [0, loc], method="Nelder-Mead") for loc in np.sort(y)[1::3]]
        assert height == pytest.approx(-min(one.fun for one in found), abs=1e-4)


def test_a_profile_out_of_range():
    y = np.random.default_rng(0).standard_t(3, 200)
    assert (wk.fit(wk.StudentT, y).profile("df", [-20, -3, -0.1]).loglik == -np.inf).all()


def test_bounds():
    found = wk.fit(wk.Normal(mu=wk.Param(bounds=(None, 3))), Y).confint("mu")
    assert_allclose(found, (Y.mean() - HALF_WIDTH, 3), rtol=1e-9)
    assert found.is_open == (False, True)
    assert wk.fit(wk.StudentT(df=wk.Param(bounds=(1, 1e7))), Y).confint("df").high == 1e7


def test_ends_of_the_support():
    found, extra = wk.fit(wk.Uniform, Y).confint(), np.ptp(Y) * np.expm1(DROP / N)
    assert_allclose(found["low"], (Y.min() - extra, Y.min()), rtol=1e-9)
    assert_allclose(found["high"], (Y.max(), Y.max() + extra), rtol=1e-9)
    y = np.exp(Y / 4)
    logs = np.log(y / y.min()).mean()
    assert_allclose(wk.fit(wk.Pareto, y).confint("scale"), y.min() * np.exp([-logs * np.expm1(DROP / N), 0]))


@pytest.mark.parametrize("rows", [19, 20])
def test_kinks(rows):
    y = Y[:rows]
    least, found = np.abs(y - np.median(y)).mean(), wk.fit(wk.Laplace, y).confint()
    assert_allclose([np.abs(y - end).mean() for end in found["loc"]], least * np.exp(DROP / rows), rtol=1e-8)
    assert_allclose([np.log(end / least) + least / end - 1 for end in found["scale"]], DROP / rows, rtol=1e-7)


def test_a_lasso():
    rng = np.random.default_rng(5)
    x = np.linalg.qr(rng.normal(size=(30, 3)))[0]
    y = x @ [4, 0, -2] + rng.normal(size=30)
    fit = wk.fit(wk.Normal(mu=wk.Linear(x, prior=wk.Laplace(0, 1)), sigma=1), y)
    # With orthonormal columns the posterior is a product.
    for centre, (name, interval) in zip(x.T @ y, fit.confint().items(), strict=True):
        losses = [(b - centre) ** 2 / 2 + abs(b) for b in (fit.params[name], *interval)]
        assert_allclose(np.array(losses[1:]) - losses[0], DROP, rtol=1e-7)


def test_the_intercept_of_a_lasso():
    rng = np.random.default_rng(0)
    x = rng.normal(2, 1, size=(25, 2))
    data = {"a": x[:, 0], "b": x[:, 1], "y": 1 + x[:, 0] + rng.normal(size=25)}
    fit = wk.fit(wk.Normal(mu=wk.Linear("a + b", prior=wk.Laplace(0, 0.1)), sigma=1), "y", data=data)

    def height(intercept):
        b = np.zeros(2)
        for k in [0, 1] * 500:
            pull = x[:, k] @ (data["y"] - intercept - x[:, 1 - k] * b[1 - k])
            b[k] = np.sign(pull) * max(abs(pull) - 10, 0) / (x[:, k] @ x[:, k])
        return -np.sum((data["y"] - intercept - x @ b) ** 2) / 2 - 10 * np.abs(b).sum()

    falls = [height(fit.params["mu:Intercept"]) - height(end) for end in fit.confint("mu:Intercept")]
    assert_allclose(falls, DROP, rtol=1e-6)


def test_finite_sets():
    assert wk.fit(wk.DiscreteUniform, [3, 17, 40, 22]).confint("high") == (
        40,
        np.floor(40 * np.exp(DROP / 4)),
    )
    y, shapes = POSITIVE, np.arange(1, 12)
    fit = wk.fit(wk.Gamma(shape=wk.Param(choices=shapes)), y)

    def excess(shape, scale):
        return stats.gamma.logpdf(y, shape, 0, scale).sum() - fit.loglik + DROP

    kept = [shape for shape in shapes if excess(shape, y.mean() / shape) > 0]
    assert fit.confint("shape") == (kept[0], kept[-1])
    assert fit.confint("shape").is_open == (False, False)
    low = min(root(lambda s, k=k: excess(k, s), 0.1, y.mean() / k) for k in kept)
    high = max(root(lambda s, k=k: excess(k, s), y.mean() / k, 100) for k in kept)
    assert_allclose(fit.confint("scale"), (low, high), rtol=1e-8)


def test_an_angle_passes_the_end_of_its_turn():
    y = np.random.default_rng(7).vonmises(0, 2, 30)
    middle = wk.fit(wk.VonMises, y)
    shift = 3.1 - middle.params["mu"]
    turned = wk.fit(wk.VonMises, (y + shift + np.pi) % (2 * np.pi) - np.pi).confint("mu")
    assert turned.high > np.pi
    assert_allclose(turned, np.array(middle.confint("mu")) + shift)
    flat = wk.fit(wk.VonMises, [-2, 0.1, 2, 3, 1])
    assert_allclose(flat.confint("mu"), flat.params["mu"] + np.array([-np.pi, np.pi]))
    assert flat.confint("mu").is_open == (True, True)


def test_constraints():
    fit = wk.fit(wk.Gamma, POSITIVE, constraints=[wk.Equal(lambda shape, scale: shape * scale - 6)])
    heights = [stats.gamma.logpdf(POSITIVE, end, 0, 6 / end).sum() for end in fit.confint("shape")]
    assert_allclose(fit.loglik - np.array(heights), DROP, rtol=1e-7)

    fit = wk.fit(wk.Normal, Y, constraints=[wk.AtLeast(lambda mu, sigma: mu - 1.3 * sigma)])
    low, high = fit.confint("mu")
    assert high == pytest.approx(Y.mean() + HALF_WIDTH)
    assert fit.loglik - stats.norm.logpdf(Y, low, low / 1.3).sum() == pytest.approx(DROP)


def test_arrays():
    x = np.random.default_rng(6).normal(size=(30, 2)) @ [[1, 0.5], [0, 2]]
    fit = wk.fit(wk.MultivariateNormal, x)
    half = x.std(axis=0) * np.sqrt(np.expm1(2 * DROP / 30))
    assert_allclose(fit.confint("mean"), [x.mean(axis=0) - half, x.mean(axis=0) + half], rtol=1e-8)
    assert_allclose(
        fit.confint("cov[1, 1]"), np.square(wk.fit(wk.Normal, x[:, 1]).confint("sigma")), rtol=1e-8
    )
    assert fit.confint("cov").low.shape == (2, 2)

    shares = wk.fit(wk.Multinomial, [[5, 0, 15]]).confint("p")
    assert shares.is_open[0].tolist() == [False, True, False]
    assert shares.high[1] == pytest.approx(-np.expm1(-DROP / 20))


def test_a_higher_maximum_is_an_error():
    fit = wk.maximize(lambda x: np.logaddexp(-(x**2) / 2, 1 - (x - 3.6) ** 2 / 2), {"x": -0.5})
    assert fit.params["x"] < 1
    with pytest.raises(wk.EstimationError, match=r"only a local maximum.*'x': 3\.[56]") as caught:
        fit.confint()
    assert caught.value.status == "failed"


def test_a_singularity_is_no_higher_maximum():
    y = 5 + np.random.default_rng(1).weibull(1.6, 15)
    found = wk.fit(wk.Shifted(wk.Weibull), y).confint()
    assert (found["loc"].high, found["loc"].reach[1]) == (y.min(), "singular")
    assert (found["shape"].low, found["shape"].is_open[0]) == (0, True)


def test_changed_data_are_refused():
    y = Y.copy()
    fit = wk.fit(wk.Normal, y)
    y += 1
    with pytest.raises(wk.DataError, match="changed"):
        fit.confint()


@pytest.mark.parametrize(
    "truth",
    [
        wk.Gamma(0.6, 2),
        wk.Lomax(3, 2),
        wk.Gompertz(0.5, 2),
        wk.Cauchy(0, 1),
        wk.StudentT(4, 0, 1),
        wk.GEV(0, 1, 0.1),
        wk.GenPareto(1, 0.1),
        wk.SkewNormal(0, 1, 2),
        wk.Rice(1.5, 1),
        wk.ExGaussian(0, 1, 1.5),
        wk.Burr12(2, 2, 1),
        wk.Pareto(2, 1),
        wk.NegativeBinomial(3, 4),
    ],
    ids=repr,
)
@pytest.mark.parametrize("rows", [12, 40])
def test_small_samples_against_fits_with_the_parameter_fixed(truth, rows):
    family, checked = type(truth), 0
    for seed in range(4):
        y = truth.rvs(rows, rng=seed + 100 * rows)
        try:
            fit = wk.fit(family, y)
        except wk.EstimationError:
            continue
        for name, interval in fit.confint().items():
            assert interval.low <= fit.params[name] <= interval.high
            for end, is_open in zip(interval, interval.is_open, strict=True):
                if not is_open:
                    # That fit may miss a maximum, but must find none that is higher.
                    fall = fit.loglik - wk.fit(family(**{name: end}), y).loglik
                    assert fall > DROP - 1e-4
                    checked += fall < DROP + 1e-4
    assert checked >= 6
