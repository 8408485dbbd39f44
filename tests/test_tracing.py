"""What a user's formula may contain: every traced function against the real one and against mpmath."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import wilks as wk
from wilks._evaluate import evaluate
from wilks._expr import RULES

REAL, POSITIVE, UNIT = [-2.3, -0.4, 0.0, 1e-9, 0.6, 3.7], [1e-3, 0.6, 1.0, 3.7], [1e-3, 0.3, 0.5, 0.9]
NONZERO, SHAPES, SIGNED_UNIT = [-2.3, -0.4, 0.7, 3.1], [0.4, 3.1], [-0.9, 0.0, 1e-9, 0.3]
APART = [-1.7, 0.9]  # equal to nothing in REAL, nor a divisor


def box_cox(x, power):
    return mp.expm1(power * mp.log(x)) / power if power else mp.log(x)


def lower_beta(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def lower_gamma(a, x):
    return x**a * mp.hyp1f1(a, a + 1, -x) / mp.gamma(a + 1)


# name: (the same in mpmath, and points for each argument at which it is smooth)
SMOOTH = {
    "add": (lambda x, y: x + y, REAL, APART),
    "subtract": (lambda x, y: x - y, REAL, APART),
    "multiply": (lambda x, y: x * y, REAL, REAL),
    "divide": (lambda x, y: x / y, REAL, APART),
    "negative": (lambda x: -x, REAL),
    "positive": (lambda x: x, REAL),
    "reciprocal": (lambda x: 1 / x, NONZERO),
    "square": (lambda x: x * x, REAL),
    "absolute": (abs, NONZERO),
    "fabs": (abs, NONZERO),
    "power": (mp.power, POSITIVE, [-1.7, 0.0, 1.0, 2.0]),
    "float_power": (mp.power, POSITIVE, APART),
    "sqrt": (mp.sqrt, POSITIVE),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), NONZERO),
    "hypot": (mp.hypot, REAL, APART),
    "minimum": (min, REAL, APART),
    "maximum": (max, REAL, APART),
    "fmin": (min, REAL, APART),
    "fmax": (max, REAL, APART),
    "copysign": (lambda x, y: abs(x) * mp.sign(y), NONZERO, APART),
    "remainder": (mp.fmod, NONZERO, APART),
    "exp": (mp.exp, REAL),
    "exp2": (lambda x: 2**x, REAL),
    "exp10": (lambda x: 10**x, REAL),
    "expm1": (mp.expm1, REAL),
    "exprel": (lambda x: mp.hyp1f1(1, 2, x), REAL),
    "log": (mp.log, POSITIVE),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "log1p": (mp.log1p, SIGNED_UNIT),
    "logaddexp": (lambda x, y: mp.log(mp.exp(x) + mp.exp(y)), REAL, [0.6, 800]),
    "expit": (mp.sigmoid, REAL),
    "log_expit": (lambda x: mp.log(mp.sigmoid(x)), [*REAL, -800]),
    "logit": (lambda p: mp.log(p / (1 - p)), UNIT),
    "sin": (mp.sin, REAL),
    "cos": (mp.cos, REAL),
    "tan": (mp.tan, REAL),
    "arcsin": (mp.asin, SIGNED_UNIT),
    "arccos": (mp.acos, SIGNED_UNIT),
    "arctan": (mp.atan, REAL),
    "arctan2": (mp.atan2, APART, REAL),
    "sinh": (mp.sinh, REAL),
    "cosh": (mp.cosh, REAL),
    "tanh": (mp.tanh, REAL),
    "arcsinh": (mp.asinh, REAL),
    "arccosh": (mp.acosh, [1.001, 3.7]),
    "arctanh": (mp.atanh, SIGNED_UNIT),
    "deg2rad": (mp.radians, REAL),
    "radians": (mp.radians, REAL),
    "rad2deg": (mp.degrees, REAL),
    "degrees": (mp.degrees, REAL),
    "xlogy": (lambda x, y: x * mp.log(y), REAL, POSITIVE),
    "xlog1py": (lambda x, y: x * mp.log1p(y), REAL, SIGNED_UNIT),
    "entr": (lambda x: -x * mp.log(x), POSITIVE),
    "rel_entr": (lambda x, y: x * mp.log(x / y), POSITIVE, SHAPES),
    "kl_div": (lambda x, y: x * mp.log(x / y) - x + y, POSITIVE, SHAPES),
    "boxcox": (box_cox, POSITIVE, [-1.7, 0.0, 0.9]),
    "boxcox1p": (lambda x, power: box_cox(1 + x, power), SIGNED_UNIT, [-1.7, 0.0]),
    "inv_boxcox": (lambda x, k: mp.exp(mp.log1p(k * x) / k if k else x), APART, [-0.4, 0.0, 0.5]),
    "erf": (mp.erf, REAL),
    "erfc": (mp.erfc, REAL),
    "erfcx": (lambda x: mp.erfc(x) * mp.exp(x * x), [*REAL, 40]),
    "erfinv": (mp.erfinv, [*SIGNED_UNIT, 0.999]),
    "erfcinv": (lambda x: mp.erfinv(1 - x), [*UNIT, 1.7]),
    "ndtr": (mp.ncdf, REAL),
    "log_ndtr": (lambda x: mp.log(mp.ncdf(x)), [*REAL, -50]),
    "ndtri": (lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1), UNIT),
    "gamma": (mp.gamma, NONZERO),
    "rgamma": (mp.rgamma, NONZERO),
    "gammaln": (lambda x: mp.log(abs(mp.gamma(x))), NONZERO),
    "loggamma": (mp.loggamma, POSITIVE),
    "psi": (mp.digamma, NONZERO),
    "poch": (mp.rf, [*NONZERO, 200], [0.5, 2.0]),
    "beta": (mp.beta, SHAPES, SHAPES),
    "betaln": (lambda a, b: mp.log(mp.beta(a, b)), [*POSITIVE, 1e9], SHAPES),
    "binom": (mp.binomial, [3.0, 7.5], [0.0, 1.2, 3.0]),
    "gammainc": (lower_gamma, SHAPES, POSITIVE),
    "gammaincc": (lambda a, x: 1 - lower_gamma(a, x), SHAPES, POSITIVE),
    "betainc": (lower_beta, SHAPES, [1.0], [0.3, 0.9]),
    "betaincc": (lambda a, b, x: 1 - lower_beta(a, b, x), [2.0], SHAPES, [0.3, 0.9]),
    "i0": (lambda x: mp.besseli(0, x), REAL),
    "i1": (lambda x: mp.besseli(1, x), [*REAL, 0.09, 0.11]),
    "i0e": (lambda x: mp.besseli(0, x) / mp.exp(abs(x)), NONZERO),
    "i1e": (lambda x: mp.besseli(1, x) / mp.exp(abs(x)), [*NONZERO, 1e-9]),
    "_zeta": (mp.zeta, [2.5], SHAPES),
    "_riemann_zeta": (mp.zeta, [1.1, 4.0]),
}
STEPS = {
    1: "sign floor ceil trunc rint isnan isinf isfinite logical_not zeros_like ones_like",
    2: """less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor heaviside
        minimum maximum fmin fmax""",
}
STEP_POINTS = [-np.inf, -2.5, -1.5, -1, -0.3, 0, 0.49999999999999994, 0.5, 1, 1.5, 2.0**52 + 1, np.inf]
# Calls with conditions, lists or keywords, which must do on traced values what they do on arrays.
IDIOMS = [
    "np.real(x * y)",
    "np.where(x > 0, x, y)",
    "np.select([x < -1, x < y], [y, 2], default=x)",
    "np.select(condlist=[x < 0], choicelist=[y])",
    "np.clip(x, -1, y + 2) + np.clip(x, None, 0) + x.clip(0, 1)",
    "np.clip(x, a_min=0, a_max=None) + x.clip(max=1) + x.clip(min=y)",
    "np.polyval([2, 0, -3, 1], x)",
    "np.full_like(x, 3) + np.zeros_like(x, dtype=float) + np.ones_like(x, float)",
    "np.bitwise_and(x > 0, y > 0) + 2.0 * np.bitwise_or(x > 0, y > 0) + 4.0 * np.invert(x > 0)",
    "((x > 0) & (y > 0)) + 2.0 * ((x > 0) | (y > 0)) + 4.0 * ((x > 0) ^ (y > 0)) + 8.0 * ~(x > 0)",
    "np.bitwise_xor(x > 0, y > 0)",
    "(x > 0).astype(float) - (y > 0).astype(int) + x.astype(int) + 3 * x.astype(bool)",
    "np.floor_divide(x, y) + x // y + 7 // y + x % y + 7 % y",
    "np.round(x) + np.round(y)",
    "2**x - abs(x) + (+y) - 1 / y + (1 - y) + x**2 + x**3 + x**4 + y**-1 + y**-2 + x**5 + x**0",
    "np.float32(2) * x + np.array(3) * y + np.int64(1) - True",
    "np.hypot(1e200 * x, 1e200 * y) + 1e200 * (1e200 * np.hypot(1e-200 * x, 0 * y))",
    "special.xlogy(x, abs(x)) + special.entr(abs(x)) + special.rel_entr(abs(x), abs(y))",
    "special.digamma(y) + special.zeta(2 + y * y) + special.zeta(3, abs(y))",
]
SUMMARIES = {"sum", "min", "max", "mean", "std", "var", "median", "quantile"}  # see test_fit.py


def real_function(name):
    return special.zeta if name.endswith("zeta") else getattr(np, name, None) or getattr(special, name)


def as_likelihood(function, arity):
    """A likelihood whose value at a point is the function's."""
    names = "abc"[:arity]
    family = wk.family(**dict.fromkeys(names, wk.real))(lambda y, **p: function(*map(p.get, names)))
    return wk.likelihood(family, [0.0])


def traced(function, *columns):
    """The function's values by way of a graph, for any arguments, even infinite ones."""
    return evaluate(function, (), *columns, pure=False)


def test_every_rule_is_tested():
    in_idioms = {name for name in RULES if any(f"np.{name}(" in idiom for idiom in IDIOMS)}
    assert set(RULES) == {*SMOOTH, *" ".join(STEPS.values()).split(), *in_idioms, *SUMMARIES}


@pytest.mark.parametrize("name", SMOOTH)
def test_smooth_function(name):
    exact, *axes = SMOOTH[name]
    function, unit = real_function(name), np.eye(len(axes), dtype=int)
    likelihood = as_likelihood(function, len(axes))
    for point in itertools.product(*axes):

        def derivative(orders, point=point):
            with mp.workdps(20):
                return float(mp.diff(exact, [mp.mpf(x) for x in point], tuple(map(int, orders))))

        value = likelihood.value(point)
        assert value == pytest.approx(function(*point), rel=1e-11, abs=1e-300), point
        assert value == pytest.approx(derivative(0 * unit[0]), rel=1e-12, abs=1e-300), point
        tolerance = {"rtol": 1e-10, "atol": 1e-13, "err_msg": str(point)}
        np.testing.assert_allclose(likelihood.gradient(point), [derivative(i) for i in unit], **tolerance)
        hessian = [[derivative(i + j) for j in unit] for i in unit]
        np.testing.assert_allclose(likelihood.hessian(point), hessian, **tolerance)


@pytest.mark.parametrize(("name", "arity"), [(name, k) for k in STEPS for name in STEPS[k].split()])
def test_step_function(name, arity):
    columns = np.array(list(itertools.product([*STEP_POINTS, np.nan], repeat=arity))).T
    function = real_function(name)
    np.testing.assert_array_equal(traced(function, *columns), function(*columns))


@pytest.mark.parametrize("idiom", IDIOMS)
def test_idiom(idiom):
    function = eval(f"lambda x, y: {idiom}", {"np": np, "special": special})
    columns = np.array(list(itertools.product(REAL, APART))).T
    np.testing.assert_allclose(traced(function, *columns), function(*columns), rtol=1e-14)


@pytest.mark.parametrize(
    ("naive", "exact", "x"),
    [
        (lambda x: np.log(1 + x), mp.log1p, 1e-20),
        (lambda x: np.log(1 + np.exp(x)), lambda x: x, 800),
        (lambda x: np.log(1 - np.exp(-x)), mp.log, 1e-30),
        (lambda x: np.log(np.exp(-x * x) / 2), lambda x: -x * x - mp.log(2), 50),
        (lambda x: np.log(1 - special.ndtr(x)), lambda x: mp.log(mp.ncdf(-x)), 50),
        (lambda x: np.log(1 - special.expit(x)), lambda x: -x, 800),
    ],
)
def test_naive_forms_are_made_stable(naive, exact, x):
    assert as_likelihood(naive, 1).value(x) == pytest.approx(float(exact(mp.mpf(x))), rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        (lambda y, a: np.log(a * y), lambda y, a: np.log(2 * y)),
        (lambda y, a: a * np.sqrt(y) / a**2, lambda y, a: np.sqrt(y) / 2),
        (lambda y, a: y**a, lambda y, a: y**2),
        (lambda y, a: a / (y * (y > 0)), lambda y, a: 2 / y),
    ],
)
def test_untaken_branch_reaches_nothing(bad, good):
    y = np.array([-2.0, 0.0, 0.5, 3.0])
    family = wk.family(a=wk.positive)(lambda y, a: a * np.where(y > 0, bad(y, a), -a * y))
    whole = wk.likelihood(family, y)
    taken = wk.likelihood(wk.family(a=wk.positive)(lambda y, a: a * bad(y, a)), y[2:])
    assert whole.value(2) == pytest.approx(2 * good(y[2:], 2).sum() + 8, rel=1e-14)
    assert whole.gradient(2) == pytest.approx(taken.gradient(2) + 8, rel=1e-14)
    assert whole.hessian(2) == pytest.approx(taken.hessian(2) + 4, rel=1e-14)


def test_untaken_branch_on_a_parameter():
    likelihood = as_likelihood(lambda a: np.where(a == 0, 1 + a / 2, np.log(-1 - a) / a), 1)
    assert (likelihood.value(0), likelihood.gradient(0), likelihood.hessian(0)) == (1, 0.5, 0)


@pytest.mark.parametrize("name", ["gammaln", "betaln", "log_ndtr", "ndtri", "logit", "xlogy", "xlog1py"])
@pytest.mark.parametrize(
    "values", [0.3, [0.3, 0.9], np.array([1, 100], "i1"), np.float32([[0.3], [0.9]])], ids=str
)
def test_special_functions_take_any_numbers(name, values):
    real = getattr(special, name)
    expected = real(*[np.asarray(values, float)] * real.nin)
    np.testing.assert_allclose(getattr(wk.special, name)(*[values] * real.nin), expected, rtol=1e-14)


def assign_by_mask(y, a):
    result = a * y
    result[y < 0] = 0
    return result


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        (lambda y, a: a if y > 0 else -a, r"Python's if.*np\.where\(condition, a, b\)"),
        (lambda y, a: (0 < y < 1) * a, "a < b < c.*&"),
        (lambda y, a: max(y, a), r"np\.maximum"),
        (lambda y, a: math.log(a) - y, "math module.*NumPy"),
        (lambda y, a: float(a) * y, r"float\(\)"),
        (lambda y, a: special.kv(a, y), "kv cannot be traced.*gammaln"),
        (lambda y, a: np.cumsum(y) * a, "cumsum cannot be traced"),
        (lambda y, a: special.polygamma(1, a), r"scipy\.special"),
        (lambda y, a: stats.norm.logpdf(y, a), r"wk\.Normal\(mu, 1\)\.logpdf"),
        (lambda y, a: np.sum(a * y), "wilks sums the log-density itself"),
        (lambda y, a: np.sum(a * y, axis=0), "wilks sums the log-density itself"),
        (lambda y, a: a * (y - y.mean()), "cannot take a mean"),
        (lambda y, a: len(y) * a, "stands for one row"),
        (lambda y, a: y.size * a, "stands for one row"),
        (lambda y, a: y.shape[0] * a, "stands for one row"),
        (assign_by_mask, r"np\.where"),
        (lambda y, a: a * np.where(y > 0), r"np\.where\(condition, a, b\)"),
        (lambda y, a: np.log(a, where=y > 0), "without out= or where="),
        (lambda y, a: a * np.arange(3), "add an argument"),
        (lambda y, a: a * 1j, "not complex"),
        (lambda y, a: None, "not NoneType"),
    ],
)
def test_what_cannot_be_traced_says_what_to_write(formula, advice):
    with pytest.raises(wk.TraceError, match=advice):
        wk.fit(wk.family(a=wk.positive)(formula), [0.5, 1, 2])


def test_captured_value_may_change_between_fits():
    known = {"power": 1}

    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Powered(y, rate):
        k = known["power"]
        return np.log(k * rate) + (k - 1) * np.log(y) - rate * y**k

    y = np.array([0.5, 1, 2.5])
    for known["power"] in (1, 2.5, 1):
        assert wk.fit(Powered, y).params["rate"] == pytest.approx(1 / np.mean(y ** known["power"]), rel=1e-12)
        assert Powered(1).pdf(2) == pytest.approx(stats.weibull_min.pdf(2, known["power"]), rel=1e-13)


def test_formula_may_call_a_distribution():
    @wk.family(mu=wk.real, sigma=wk.positive, support=(0, np.inf))
    def Logged(y, mu, sigma):
        return wk.Normal(mu, sigma).logpdf(np.log(y)) - np.log(y)

    logs = np.array([0.1, 0.7, 2.0])
    assert wk.fit(Logged, np.exp(logs)).params == pytest.approx({"mu": logs.mean(), "sigma": logs.std()})


def test_long_formula_does_not_exhaust_the_stack():
    def chain(a):
        for _ in range(5000):
            a = np.sin(a)
        return a

    assert as_likelihood(chain, 1).value(1) == pytest.approx(chain(1.0), rel=1e-12)


def test_a_value_captured_by_a_curve_a_transform_or_a_tail_may_change():
    factor, x = [1.0], np.arange(1.0, 9)

    @wk.family(rate=wk.positive, support=(0, np.inf))
    def Waiting(y, rate):
        return np.log(rate) - rate * y

    @Waiting.define
    def logsf(y, rate):
        return -rate * y * factor[0]

    curve = wk.Normal(mu=lambda x, *, b: b * factor[0] * x, sigma=1)
    scaled = wk.Transformed(wk.Normal, lambda y: factor[0] * y)
    for factor[0] in (1.0, 2.0, 1.0, 4.0):
        assert wk.fit(curve, 3 * x, data={"x": x}).params["b"] == pytest.approx(3 / factor[0])
        assert wk.fit(scaled, x).params["mu"] == pytest.approx(4.5 * factor[0])
        rate = wk.fit(Waiting, wk.Censored.right(x, observed=x < 8)).params["rate"]
        assert rate == pytest.approx(7 / (28 + 8 * factor[0]))
