import gc
import threading
import warnings
import weakref
import zlib

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, signal, stats
from statsmodels.tools.numdiff import approx_fprime_cs, approx_hess_cs

import wilks as wk

Z = np.random.default_rng(0).normal(size=200)
Y = 3 + 2 * Z
START = {"mu": 0, "sigma": 1}


def normal(y):
    return lambda mu, sigma: -np.log(sigma) - ((y - mu) / sigma) ** 2 / 2 - np.log(2 * np.pi) / 2


def normal_gradient(mu, sigma):
    z = (Y - mu) / sigma
    return {"sigma": (z @ z - len(z)) / sigma, "mu": z.sum() / sigma}


def assert_normal_fit(fit, y, rel=1e-6):
    errors = {"mu": y.std() / np.sqrt(len(y)), "sigma": y.std() / np.sqrt(2 * len(y))}
    assert fit.status == "converged"
    assert fit.se == pytest.approx(errors, rel=rel, abs=0)
    assert abs(fit.params["mu"] - y.mean()) <= rel * errors["mu"] + 2 * np.spacing(abs(y.mean()))
    assert fit.params["sigma"] == pytest.approx(y.std(), rel=rel, abs=0)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_of_a_large_sum_does_not_wander_in_its_rounding(seed):
    y = np.random.default_rng(seed).gumbel(3, 2, 300_000)

    def loglik(loc, scale):
        z = (y - loc) / scale
        return -np.sum(z + np.exp(-z)) - len(y) * np.log(scale)

    fit = wk.maximize(loglik, {"loc": 2, "scale": 1.5})
    expected = stats.gumbel_r.fit(y)
    assert list(fit.params.values()) == pytest.approx(expected, rel=1e-9)
    distances = np.abs([step.params["loc"] - expected[0] for step in fit.history])
    assert np.sum(distances < 1e-6 * fit.se["loc"]) <= 3


@pytest.mark.parametrize("gradient", [None, normal_gradient])
@pytest.mark.parametrize("method", ["auto", "newton", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"])
def test_terms(method, gradient):
    fit = wk.maximize(normal(Y), START, method=method, gradient=gradient)
    assert_normal_fit(fit, Y)
    assert fit.nobs == 200
    assert fit.bic == pytest.approx(2 * np.log(200) - 2 * stats.norm.logpdf(Y, Y.mean(), Y.std()).sum())
    assert method == "newton" or fit.estimate.newton_steps == 0
    z = stats.zscore(Y)
    scores = fit.source.subject().scores(fit.estimate.parameters)
    assert scores == pytest.approx(np.c_[z, z * z - 1] / Y.std(), abs=1e-7)


def test_a_bare_sum_has_no_observations():
    def total(mu, sigma):
        return normal(Y)(mu, sigma).sum()

    fit = wk.maximize(total, START)
    assert_normal_fit(fit, Y)
    assert np.isnan([fit.nobs, fit.bic]).all()
    assert "nan" not in fit.summary()
    with pytest.raises(ValueError, match="a term for each observation"):
        wk.maximize(total, START, method="bhhh")
    with pytest.raises(ValueError, match="expected information"):
        wk.maximize(total, START, method="scoring")


@pytest.mark.parametrize(
    ("offset", "unit", "start"),
    [
        (0, 1e-9, (0, 1e-9)),
        (0, 1e-9, (0, 1)),
        (0, 1e9, (0, 1)),
        (1e9, 1, (1e9, 1)),
        (1e9, 1, (0, 1)),
        (0, 1, (1e-14, 9)),
    ],
)
def test_scales(offset, unit, start):
    y = offset + unit * Y
    assert_normal_fit(wk.maximize(normal(y), dict(zip(START, start, strict=True))), y, 1e-5)


def test_rounding_inside_the_function():
    x = np.linspace(-1, 1, 200)
    y = 1e9 + 2 * x + Z
    fit = wk.maximize(lambda a, b, sigma: normal(y)(a + b * x, sigma), {"a": 1e9, "b": 0, "sigma": 2})
    peer = sm.OLS(y - 1e9, sm.add_constant(x)).fit()
    assert fit.params["b"] == pytest.approx(peer.params[1], abs=1e-4)
    assert fit.se["b"] == pytest.approx(peer.bse[1] * np.sqrt(198 / 200), rel=1e-3)


@pytest.mark.parametrize(("noise", "rel"), [(1e-10, 1e-5), (1e-8, 1e-4), (1e-5, 1e-2)])
def test_a_noisy_function(noise, rel):
    def loglik(mu, sigma):
        jitter = np.random.default_rng(zlib.crc32(np.array([mu, sigma]))).normal()
        return normal(Y)(mu, sigma).sum() + noise * jitter

    assert_normal_fit(wk.maximize(loglik, START), Y, rel)


@pytest.mark.parametrize("teeth", [1e4, 1e5])
def test_a_function_that_is_smooth_between_small_jumps(teeth):
    def loglik(mu, sigma):
        return normal(Y)(mu, sigma).sum() + 1e-9 * (teeth * (mu + sigma) % 1)

    assert_normal_fit(wk.maximize(loglik, START), Y, 1e-5)


@pytest.mark.parametrize("exact", [True, False])
def test_errors_of_strongly_correlated_estimates(exact):
    rng = np.random.default_rng(1)
    year = rng.uniform(1990, 2020, 300)
    x = np.c_[np.ones(300), year, rng.normal(size=300) * 1e-6]
    y = rng.poisson(np.exp(0.05 * (year - 2000)))
    peer = sm.GLM(y, x, sm.families.Poisson()).fit(tol=1e-13)
    gradient = (lambda beta: x.T @ (y - np.exp(x @ beta))) if exact else None
    fit = wk.maximize(lambda beta: y * (x @ beta) - np.exp(x @ beta), {"beta": [0, 0, 0]}, gradient=gradient)
    assert fit.params["beta"] == pytest.approx(peer.params, rel=1e-6)
    assert fit.se["beta"] == pytest.approx(peer.bse, rel=1e-5)


@pytest.mark.parametrize("outside", [np.nan, -np.inf])
def test_a_maximum_beside_an_undefined_region(outside):
    def loglik(mu, sigma):
        return normal(Y)(mu, sigma) if mu < Y.mean() + 1e-6 else outside

    assert_normal_fit(wk.maximize(loglik, {"mu": 2, "sigma": 3}), Y, 1e-5)


def test_a_maximum_on_an_undeclared_edge_fails():
    with pytest.raises(wk.EstimationError, match="bounds=") as caught:
        wk.maximize(lambda mu, sigma: normal(Y)(mu, sigma) if mu < 2 else -np.inf, START)
    assert caught.value.status == "failed"


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("method", ["auto", "newton", "lbfgs", "gradient"])
def test_bounds_are_never_crossed(method, exact):
    rng = np.random.default_rng(4)
    a, b = rng.normal(size=(30, 6)), 3 * rng.normal(size=30)
    low, high = np.array([0, 0, 0, -np.inf, -0.1, 0]), 0.4

    def residuals(x):
        assert x.shape == (2, 3) and (x.ravel() >= low).all() and (x <= high).all()
        return b - a @ x.ravel()

    fit = wk.maximize(
        lambda x: -(residuals(x) ** 2) / 2,
        {"x": np.zeros((2, 3))},
        bounds={"x": ([[0, 0, 0], [None, -0.1, 0]], high)},
        gradient=(lambda x: residuals(x) @ a) if exact else None,
        method=method,
    )
    peer = optimize.lsq_linear(a, b, (low, high), method="bvls")
    free = peer.active_mask == 0
    assert fit.status == "boundary"
    assert fit.params["x"].ravel() == pytest.approx(peer.x, abs=1e-7)
    assert np.isnan(fit.se["x"].ravel()[~free]).all()
    assert fit.se["x"].ravel()[free] ** 2 == pytest.approx(np.diag(np.linalg.inv(a[:, free].T @ a[:, free])))


def test_a_limit_on_a_bound():
    counts = np.array([0, 4])
    fit = wk.maximize(lambda mu: np.sum(counts * np.log(mu) - mu), {"mu": [1, 1]}, bounds={"mu": (0, None)})
    assert fit.status == "boundary"
    assert fit.params["mu"] == pytest.approx([0, 4])


@pytest.mark.parametrize("bounds", [None, {"sigma": (0, None)}])
def test_a_pole(bounds):
    with pytest.raises(wk.EstimationError, match="sigma falls") as caught:
        wk.maximize(normal(np.full(5, 2.0)), START, bounds=bounds)
    assert caught.value.status == "unbounded"


def test_a_kink_is_no_verified_maximum():
    with pytest.raises(wk.EstimationError, match="kink in loc"):
        wk.maximize(lambda loc: -np.abs(Y[:21] - loc), {"loc": 0})


@pytest.mark.parametrize("seed", range(10))
def test_a_kink_is_found_though_the_search_ends_beside_it(seed):
    y = np.random.default_rng(seed).normal(3, 2, 51)
    with pytest.raises(wk.EstimationError, match="kink in loc") as caught:
        wk.maximize(lambda loc, scale: -np.abs(y - loc) / scale - np.log(scale), {"loc": 0, "scale": 1})
    assert caught.value.status == "failed"


def test_a_parameter_without_effect():
    with pytest.raises(wk.EstimationError, match=r"determine mu\[1\]:"):
        wk.maximize(lambda mu, sigma: normal(Y)(mu[0], sigma), {"mu": [0, 0], "sigma": 1})


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize(("factor", "shift"), [(-1, 0), (2, 0), (1.001, 0), (0, 0), (1, 0.01)])
def test_a_wrong_gradient_is_caught(factor, shift, method):
    def gradient(mu, sigma):
        right = normal_gradient(mu, sigma)
        return [right["mu"], factor * right["sigma"] + shift]

    with pytest.raises(ValueError, match=r"not the gradient of f.*along sigma"):
        wk.maximize(normal(Y), START, gradient=gradient, method=method)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), ZeroDivisionError("mine")])
@pytest.mark.parametrize("calls", [0, 5, 60])
def test_an_exception_comes_through(error, calls):
    threads = []

    def loglik(mu, sigma):
        threads.append(threading.get_ident())
        if len(threads) > calls:
            raise error
        return normal(Y)(mu, sigma)

    before = np.geterr()
    with pytest.raises(type(error)) as caught:
        wk.maximize(loglik, START)
    assert caught.value is error
    assert caught.traceback[-1].name == "loglik"
    assert threads == [threading.get_ident()] * (calls + 1)
    assert np.geterr() == before


def test_trial_points_are_quiet_and_arguments_are_private():
    def loglik(p):
        terms = normal(Y / 100)(*p)
        p[:] = np.nan
        return terms

    start = np.array([0.0, 1.0])
    with warnings.catch_warnings(action="error"):
        assert wk.maximize(loglik, {"p": start}).params["p"][1] == pytest.approx(Y.std() / 100)
    assert start.tolist() == [0, 1]


def test_a_model_that_keeps_its_own_fit_is_collected():
    class Model:
        def loglik(self, mu):
            return -(mu**2)

    model = Model()
    model.fit = wk.maximize(model.loglik, {"mu": 1})
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_constraints():
    fit = wk.maximize(normal(Y), {"mu": 1, "sigma": 1}, constraints=[wk.Equal(lambda mu, sigma: mu - sigma)])
    root = (np.sqrt(Y.mean() ** 2 + 4 * np.mean(Y**2)) - Y.mean()) / 2
    assert fit.params == pytest.approx({"mu": root, "sigma": root})


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"start": [0, 1]}, TypeError, "start must map"),
        ({"start": {}}, ValueError, "no parameters"),
        ({"start": {"mu": "a", "sigma": 1}}, TypeError, "real numbers"),
        ({"start": {"mu": np.nan, "sigma": 1}}, ValueError, "must be finite"),
        ({"start": {"mu": 0, "sigma": -1}}, ValueError, "term 0 of f is nan at the start"),
        ({"bounds": {"tau": (0, 1)}}, ValueError, "'tau'"),
        ({"bounds": {"mu": 0}}, TypeError, "low, high"),
        ({"bounds": {"mu": (1, -1)}}, ValueError, "low < high"),
        ({"bounds": {"mu": (1, 2)}}, ValueError, "outside its bounds"),
        ({"bounds": {"mu": ([-1, -1], 2)}}, ValueError, "has shape"),
        ({"f": lambda mu, sigma: None}, TypeError, "real numbers, not None"),
        ({"f": lambda mu, sigma: np.ones((2, 2))}, ValueError, "shape"),
        ({"f": lambda mu, sigma: np.ones(2 if mu == 0 else 3)}, ValueError, "must not change"),
        ({"gradient": lambda mu, sigma: [1.0]}, ValueError, "2 number"),
        ({"gradient": lambda mu, sigma: {"mu": 1.0}}, ValueError, "no entry for 'sigma'"),
        ({"gradient": lambda mu, sigma: [np.nan, 1.0]}, ValueError, "not finite at the start"),
        ({"method": "simplex"}, ValueError, "method must be"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        wk.maximize(**{"f": normal(Y), "start": START, **arguments})


def test_garch_against_scipy_and_complex_steps():
    returns, variance = np.random.default_rng(5).normal(size=2000), 1e-4
    for t in range(2000):
        returns[t] *= np.sqrt(variance)
        variance = 5e-6 + 0.1 * returns[t] ** 2 + 0.85 * variance

    def garch(omega, alpha, beta):
        news = np.append(returns.var(), omega + alpha * returns[:-1] ** 2)
        return normal(returns)(0, np.sqrt(signal.lfilter([1], [1, -beta], news)))

    def total(p):
        return garch(1e-5 * p[0], p[1], p[2]).sum()

    bounds = {"omega": (0, None), "alpha": (0, 1), "beta": (0, 1)}
    fit = wk.maximize(garch, {"omega": 2e-5, "alpha": 0.2, "beta": 0.6}, bounds=bounds)
    peer = optimize.root(lambda p: approx_fprime_cs(p, total), [0.5, 0.1, 0.85], tol=1e-12).x
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess_cs(peer, total, 1e-6))))
    assert list(fit.params.values()) == pytest.approx(peer * [1e-5, 1, 1], rel=1e-6)
    assert list(fit.se.values()) == pytest.approx(errors * [1e-5, 1, 1], rel=1e-5)


def test_ar1_covariance_against_statsmodels():
    y = 2 + signal.lfilter([1], [1, -0.6], Z[:60])
    lags = np.abs(np.subtract.outer(np.arange(60), np.arange(60)))

    def loglik(mu, rho, variance):
        return stats.multivariate_normal.logpdf(y - mu, cov=variance / (1 - rho**2) * rho**lags)

    bounds = {"rho": (-0.99, 0.99), "variance": (1e-6, None)}
    fit = wk.maximize(loglik, {"mu": 0, "rho": 0, "variance": 1}, bounds=bounds)
    model = sm.tsa.ARIMA(y, order=(1, 0, 0))
    peer = model.smooth(list(fit.params.values()), cov_type="approx")
    assert peer.params == pytest.approx(model.fit().params, rel=1e-3)
    assert fit.loglik == pytest.approx(peer.llf, rel=1e-10)
    assert list(fit.se.values()) == pytest.approx(peer.bse, rel=1e-5)


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize("f", [lambda x: -(x**4), lambda x: -((x - 3) ** 6)])
def test_a_top_without_curvature_is_not_called_unbounded(f, method):
    with pytest.raises(wk.EstimationError) as caught:
        wk.maximize(f, {"x": 1}, method=method)
    assert caught.value.status == "unidentified"


def test_a_loss_gets_a_hint():
    with pytest.raises(wk.EstimationError, match="change its sign"):
        wk.maximize(lambda mu: (mu - 3) ** 2, {"mu": 0})
