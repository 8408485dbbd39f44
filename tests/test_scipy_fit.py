import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from scipy import stats

import wilks as wk
from wilks._scipy.forms import FORMS, MIRROR_IMAGES

# The peer's own searches overflow on the way.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHAPES = {
    "beta": (2.5, 3.5), "burr12": (3, 2), "chi": (4,), "chi2": (7,), "erlang": (3,), "exponnorm": (1.5,),
    "fatiguelife": (0.5,), "fisk": (4,), "gamma": (3,), "genextreme": (-0.1,), "gengamma": (2, 1.5),
    "gennorm": (1.6,), "genpareto": (0.2,), "gompertz": (0.5,), "invgamma": (5,), "invgauss": (0.4,),
    "invweibull": (4,), "johnsonsu": (1, 1.5), "lognorm": (0.6,), "lomax": (2,), "nakagami": (2,),
    "pareto": (2.5,), "powerlaw": (2.5,), "rice": (2,), "skewnorm": (3,), "t": (4,), "weibull_max": (2.5,),
    "weibull_min": (2,), "loggamma": (1.5,), "pearson3": (0.8,), "triang": (0.3,), "loguniform": (0.1, 3),
}  # fmt: skip
PLACES = [(0, 1), (5e6, 1e3), (-3e-6, 1e-6)]
GAMMA = stats.gamma.rvs(3, 2, 5, size=200, random_state=0)


def loglik(dist, y, params):
    return dist.logpdf(y, *params).sum()


def check_against_scipy(name, patterns):
    dist, shapes = getattr(stats, name), SHAPES.get(name, ())
    keys = [*(f"f{k}" for k in range(len(shapes))), "floc", "fscale"]
    for k, pattern in enumerate(patterns(len(keys))):
        truth = (*shapes, *PLACES[k % 3])
        y = dist.rvs(*truth, size=(300, 120)[k % 2], random_state=k)
        fixed = {key: value for key, value, held in zip(keys, truth, pattern, strict=True) if held}
        ours = wk.scipy_fit(dist, y, **fixed)
        assert [value for value, held in zip(ours, pattern, strict=True) if held] == list(fixed.values())
        assert loglik(dist, y, ours) >= loglik(dist, y, truth), fixed
        theirs = dist.fit(y, **fixed)
        is_on_a_spike = name == "powerlaw" and theirs[0] < 1
        assert is_on_a_spike or not loglik(dist, y, ours) < loglik(dist, y, theirs) - 1e-6, fixed


@pytest.mark.parametrize("name", sorted({*FORMS, *MIRROR_IMAGES} - {"arcsine", "vonmises"}))
def test_our_families_are_never_behind_scipy(name):
    check_against_scipy(name, lambda count: list(product((False, True), repeat=count))[:-1])


@pytest.mark.parametrize("name", ["halfcauchy", "hypsecant", "loggamma", "loguniform", "pearson3", "triang"])
def test_other_families_are_never_behind_scipy(name):
    check_against_scipy(name, lambda count: [[False] * count, [False] * (count - 2) + [True, False]])


def test_angles():
    y = stats.vonmises.rvs(2, 3, size=200, random_state=0)
    for fixed in ({}, {"floc": 3}, {"fkappa": 2, "fscale": 1}):
        assert wk.scipy_fit(stats.vonmises, y, **fixed) == pytest.approx(stats.vonmises.fit(y, **fixed))


def test_a_subclass_is_fitted_by_its_own_density_in_any_units():
    class Impostor(stats.rv_continuous):
        def _pdf(self, x):
            return np.exp(-x - np.exp(-x))

        def _ppf(self, q):
            return -np.log(-np.log(q))

    loc, scale = stats.gumbel_r.fit(GAMMA)
    for offset, unit in PLACES:
        ours = wk.scipy_fit(Impostor(name="norm"), offset + unit * GAMMA)
        assert ((ours[0] - offset) / unit, ours[1] / unit) == pytest.approx((loc, scale), rel=1e-5)


@pytest.mark.parametrize("dist", [stats.gamma, stats.genlogistic], ids=["ours", "other"])
def test_poor_guesses_do_no_harm(dist):
    best = loglik(dist, GAMMA, wk.scipy_fit(dist, GAMMA))
    assert loglik(dist, GAMMA, wk.scipy_fit(dist, GAMMA, 500, loc=1e4, scale=1e-3)) >= best - 1e-6


def test_spellings_and_shapes_of_input():
    expected = stats.gamma.fit(GAMMA, f0=3, floc=0)
    for key in ("f0", "fa", "fix_a"):
        ours = wk.scipy_fit(stats.gamma, GAMMA.reshape(10, 20), floc=0, method="mle", **{key: 3})
        assert ours == pytest.approx(expected, rel=1e-12)
    assert wk.scipy_fit(stats.gamma, GAMMA, method="MM") == stats.gamma.fit(GAMMA, method="MM")


@pytest.mark.parametrize("name", ["weibull_min", "gumbel_l", "beta", "hypsecant"])
def test_censored_data(name):
    dist = getattr(stats, name)
    y = np.sort(dist.rvs(*SHAPES.get(name, ()), 1, 2, size=200, random_state=1))
    left, right, bins = np.full(10, y[10]), np.full(30, y[170]), np.c_[y[48:68], y[52:72]]
    exact = np.r_[y[10:50], y[70:170]]
    data = stats.CensoredData(exact, left=left, right=right, interval=bins)

    def total(params):
        law = dist(*params)
        parts = law.logpdf(exact), law.logcdf(left), law.logsf(right), np.log(np.diff(law.cdf(bins)))
        return sum(part.sum() for part in parts)

    assert total(wk.scipy_fit(dist, data)) >= total(dist.fit(data)) - 1e-6


@pytest.mark.parametrize(
    ("name", "fixed", "limit", "tolerance"),
    [
        ("t", {}, "norm", 1e-8),
        ("lognorm", {}, "norm", 1e-4),
        ("gamma", {}, "norm", 1e-2),  # scipy's gamma loses a digit for each one of the shape's
        ("lomax", {"floc": 0}, "expon", 1e-8),
        ("invweibull", {}, "gumbel_r", 1e-4),
    ],
)
def test_a_limit_gives_a_finite_tuple_at_the_supremum(name, fixed, limit, tolerance):
    y = np.random.default_rng(0).beta(3, 2, 200)
    dist, limit = getattr(stats, name), getattr(stats, limit)
    ours, supremum = wk.scipy_fit(dist, y, **fixed), limit.fit(y, **fixed)
    assert np.isfinite(ours).all()
    assert loglik(dist, y, ours) == pytest.approx(loglik(limit, y, supremum), abs=tolerance)
    np.testing.assert_allclose(dist.cdf(y, *ours), limit.cdf(y, *supremum), atol=tolerance)


@pytest.mark.parametrize(
    ("dist", "data", "guesses", "keywords"),
    [
        (stats.gamma, GAMMA, (), {"fshape": 1}),
        (stats.gamma, GAMMA, (1, 2), {}),
        (stats.gamma, GAMMA, (), {"f0": 1, "fa": 1}),
        (stats.gamma, GAMMA, (), {"method": "other"}),
        (stats.norm, GAMMA, (), {"floc": 0, "fscale": 1}),
        (stats.laplace, GAMMA, (), {"floc": 0, "fscale": 1}),
        (stats.t, [1, np.nan], (), {}),
        (stats.gamma, GAMMA, (), {"floc": 10}),
        (stats.beta, GAMMA, (), {"floc": 0, "fscale": 1}),
        (stats.uniform, GAMMA, (), {"fscale": 1}),
        (stats.pareto, GAMMA, (), {"floc": 0, "fscale": 10}),
    ],
)
def test_errors_are_those_that_scipys_callers_catch(dist, data, guesses, keywords):
    kinds = (TypeError, ValueError, RuntimeError)
    with pytest.raises(kinds) as theirs:
        dist.fit(data, *guesses, **keywords)
    with pytest.raises(next(kind for kind in kinds if isinstance(theirs.value, kind))):
        wk.scipy_fit(dist, data, *guesses, **keywords)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("keywords", [{}, {"floc": 0}])
def test_a_value_that_is_not_finite_is_named(bad, keywords):
    for name in [*FORMS, *MIRROR_IMAGES, "loggamma"]:
        with pytest.raises(wk.DataError, match=f"non-finite values: {bad} in row 2"):
            wk.scipy_fit(getattr(stats, name), [0.1, 0.5, bad, 0.3, 0.9, 0.35], **keywords)


def test_no_estimate():
    with pytest.raises(stats.FitError, match="floc=") as caught:
        wk.scipy_fit(stats.gamma, stats.gamma.rvs(0.4, size=200, random_state=0))
    assert isinstance(caught.value, wk.EstimationError)
    assert caught.value.status == "unbounded"
    for dist in (stats.norm, stats.hypsecant):
        with pytest.raises(stats.FitError):
            wk.scipy_fit(dist, [2.0, 2.0, 2.0])


def test_importing_wilks_does_not_import_scipy():
    subprocess.run([sys.executable, "-c", "import sys, wilks; assert 'scipy' not in sys.modules"], check=True)


@pytest.mark.parametrize(("name", "shapes"), [("loggamma", (2,)), ("bradford", (0.3,)), ("halfcauchy", ())])
def test_other_families_on_many_rows(name, shapes):
    dist = getattr(stats, name)
    y = dist.rvs(*shapes, loc=2, scale=3, size=8000, random_state=0)
    assert dist.logpdf(y, *wk.scipy_fit(dist, y)).sum() >= dist.logpdf(y, *dist.fit(y)).sum() - 1e-7
