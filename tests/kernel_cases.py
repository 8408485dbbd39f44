"""For each kernel: points that cover its range, the true values there, and the error that it may have."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import mpmath as mp
import numpy as np
from scipy import special

INF, NAN = np.inf, np.nan
LARGEST, LEAST_NORMAL = np.finfo(float).max, np.finfo(float).tiny
rng = np.random.default_rng(20)


def even(low, high, count=300):
    return rng.uniform(low, high, count)


def decades(low=-323, high=308, count=200):
    return 10.0 ** even(low, high, count)


def signed(x):
    return x * rng.choice([-1, 1], len(x))


def around(*centres):
    """Each centre with points that close in on it from both sides."""
    return np.concatenate([centre * (1 + np.r_[0, signed(decades(-16, -1, 16))]) for centre in centres])


def grid(values, arity):
    return list(np.array(list(itertools.product(values, repeat=arity))).T.copy())


SIZES = np.array([0, 5e-324, 1e-310, LEAST_NORMAL, 0.5, 1, 2, 3, 2.0**52 - 0.5, 2.0**52 + 1, LARGEST, INF])
EDGES = np.r_[SIZES, -SIZES, NAN]
POSITIVE = np.r_[decades(), decades(-3, 3), even(0, 4), SIZES[1:-1]]
REAL = signed(POSITIVE)
EXPONENTS = np.r_[signed(decades(high=3)), even(-750, 750), even(-40, 40), even(-2, 2), 709.5, 709.78, -745.1]
ABOVE_MINUS_ONE = np.r_[POSITIVE, -decades(high=0), decades(-15, 0) - 1, even(-1, 1), around(-0.25, 0.5)]
ANGLES = np.r_[REAL, signed(decades(0, 7)), np.pi / 2 * np.floor(decades(0, 7)), around(1e6)]

# NumPy gives the same bits as these.
EXACT_MAPS = {
    "add": (2, np.add),
    "subtract": (2, np.subtract),
    "multiply": (2, np.multiply),
    "divide": (2, np.divide),
    "subtract_multiply": (3, lambda a, b, c: (a - b) * c),
    "subtract_divide": (3, lambda a, b, c: (a - b) / c),
    "multiply_multiply": (3, lambda a, b, c: a * b * c),
    "multiply_divide": (3, lambda a, b, c: a * b / c),
    "negative": (1, np.negative),
    "guarded_multiply": (2, lambda a, b: np.where(a == 0, 0, a * b)),
    "abs": (1, np.abs),
    "sign": (1, np.sign),
    "floor": (1, np.floor),
    "minimum": (2, np.minimum),
    "maximum": (2, np.maximum),
    "less": (2, np.less),
    "less_equal": (2, np.less_equal),
    "equal": (2, np.equal),
    "not_equal": (2, np.not_equal),
    "where": (3, lambda a, b, c: np.where(a != 0, b, c)),
    "sqrt": (1, np.sqrt),
}


def exact_operands(arity):
    return [np.r_[edges, rng.permutation(REAL)] for edges in grid(EDGES, arity)]


@dataclass
class Map:
    truth: Callable  # of mpmath numbers
    operands: list
    ulps: float
    at_edges: Callable  # of arrays; it decides where the result is 0, infinite or NaN
    growth: Callable = lambda *operands: 1


def careful(function):
    """Give a formula enough digits to survive its cancellation at small arguments."""

    def evaluate(x):
        with mp.extraprec(2 * max(0, -mp.mag(x))):
            return function(x)

    return evaluate


def true_ndtri(p):
    if p > 0.5:
        return -true_ndtri(1 - p)
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), special.ndtri(float(p)), solver="newton")


def deviance_at_edges(x, m):
    value = np.where(x == 0, m, np.where(np.isinf(x + 0 * m) | np.isinf(m), INF, special.kl_div(x, m)))
    finite = (x > 0) & (m > 0) & (x < INF) & (m < INF)
    return np.where((x >= 0) & (m >= 0), np.where(finite, 1, value), NAN)


def deviance_operands():
    x = np.r_[decades(high=307, count=600), decades(-2, 6, 600)]
    close = x * (1 + signed(decades(-16, -0.1, len(x))))
    comparable = x * decades(-1, 1, len(x))
    extremes = grid(SIZES[1:-1], 2)
    m = np.r_[close, comparable, rng.permutation(x), extremes[1]]
    return [np.r_[x, x, x, extremes[0]], np.maximum(m, 5e-324)]


def power_operands():
    bases = np.r_[decades(), decades(-2, 2), -decades(-2, 2)]
    return [bases, np.r_[even(-1.2, 1.2, 200), even(-9, 9, 200), np.round(even(-9, 9, 200))]]


MAPS = {
    "multiply_add": Map(lambda a, b, c: a * b + c, [even(0, 9) for _ in "abc"], 1, None),
    "exp": Map(mp.exp, [EXPONENTS], 1.2, np.exp),
    "expm1": Map(mp.expm1, [EXPONENTS], 2, np.expm1),
    "log": Map(mp.log, [np.r_[POSITIVE, around(0.75, 1, 1.5)]], 1.5, np.log),
    "log1p": Map(mp.log1p, [ABOVE_MINUS_ONE], 1.5, np.log1p),
    "log1pmx": Map(
        careful(lambda x: mp.log1p(x) - x),
        [ABOVE_MINUS_ONE],
        4,
        lambda x: np.where(x == INF, -INF, np.log1p(x) - x),
    ),
    "log1mexp": Map(
        careful(lambda x: mp.log1p(-mp.exp(x))),
        [-np.abs(EXPONENTS)],
        3,
        lambda x: np.log(-np.expm1(x)),
    ),
    "softplus": Map(lambda x: mp.log1p(mp.exp(x)), [EXPONENTS], 2.5, lambda x: np.logaddexp(0, x)),
    "expit": Map(lambda x: 1 / (1 + mp.exp(-x)), [EXPONENTS], 2.5, special.expit),
    "power": Map(mp.power, power_operands(), 3, np.power, lambda a, b: 1 + np.abs(b * np.log(np.abs(a)))),
    "sin": Map(mp.sin, [ANGLES], 2.5, np.sin),
    "cos": Map(mp.cos, [ANGLES], 2.5, np.cos),
    "tan": Map(mp.tan, [ANGLES], 4, np.tan),
    "arctan": Map(mp.atan, [REAL], 2, np.arctan),
    "arctan2": Map(mp.atan2, [REAL, rng.permutation(REAL)], 2.5, np.arctan2),
    "arcsin": Map(mp.asin, [signed(np.r_[decades(high=0), even(0, 1), 1 - decades(-16, 0)])], 2, np.arcsin),
    "sinh": Map(mp.sinh, [np.r_[EXPONENTS, 710.4]], 3, np.sinh),
    "cosh": Map(mp.cosh, [np.r_[EXPONENTS, 710.4]], 3, np.cosh),
    "tanh": Map(mp.tanh, [EXPONENTS], 3, np.tanh),
    "arcsinh": Map(mp.asinh, [REAL], 2.5, np.arcsinh),
    "erf": Map(mp.erf, [np.r_[EXPONENTS, even(-6, 6), around(1)]], 2.5, special.erf),
    "ndtr": Map(mp.ncdf, [np.r_[EXPONENTS, even(-39, 9)]], 6, special.ndtr),
    "ndtri": Map(
        true_ndtri,
        [np.r_[decades(high=0), even(0, 1), 1 - decades(-15, 0, 50), around(0.0046, 0.5), 5e-324]],
        5,
        special.ndtri,
    ),
    "deviance": Map(lambda x, m: x * mp.log(x / m) + m - x, deviance_operands(), 12, deviance_at_edges),
}


@dataclass
class Jet:
    truth: Callable
    points: np.ndarray
    ulps: list  # by order
    edges: dict  # from an argument to all five orders
    step: Callable = lambda x: max(1, abs(x))  # the distance over which the function changes
    lost_bits: Callable = lambda x: 6 * abs(mp.mag(x))  # to cancellation in `truth` and its differences
    # Where a derivative passes through 0, its error is measured against a size: {order: (low, high, size)}.
    crossings: dict = field(default_factory=dict)

    def derivatives(self, x):
        """Orders 0 to 4 by central differences, with a step far below the precision of a double."""
        with mp.workprec(330 + int(self.lost_bits(x))):
            h = mp.ldexp(self.step(x), -60)
            a, b, c, d, e = (self.truth(x + k * h) for k in range(-2, 3))
            differences = [c, (d - b) / 2, b - 2 * c + d, (e - a) / 2 + b - d, a + e - 4 * (b + d) + 6 * c]
            return [difference / h**order for order, difference in enumerate(differences)]


def true_log_ndtr(x):
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def bits_above_one(x):
    return 6 * max(0, mp.mag(x))


WIDE = np.r_[decades(count=60), decades(-3, 3, 150), even(0, 4, 150), 5e-324, LARGEST]
NORMAL = np.r_[signed(decades(-20, 150, 40)), -decades(0, 4, 80), even(-40, 40, 100), even(-5, 5, 200)]
NORMAL_ULPS = [6, 6, 12, 48, 96]  # each order cancels a few more bits just above 0
UNDEFINED = [NAN] * 5
POLE = [INF, -INF, INF, -INF, INF]

JETS = {
    "gammaln": Jet(
        lambda x: mp.loggamma(x).real,
        np.r_[WIDE, around(1, 1.4616321449683622, 2, 3), even(-30, 0, 60), -decades(-320, 0, 30)],
        [8] * 5,
        {0: POLE, INF: [INF, INF, 0, 0, 0], -2: [INF, NAN, INF, NAN, INF]},
        step=lambda x: x if x > 0 else abs(x - mp.nint(x)),
        lost_bits=lambda x: 0,
        crossings={0: (-30, -1, 4), 1: (-30, 0, 4), 3: (-30, 0, 10)},
    ),
    "stirling_error": Jet(
        lambda x: mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2,
        np.r_[WIDE, around(1)],
        [20, 20, 8, 8, 10],
        {0: POLE, INF: [0] * 5, -0.5: UNDEFINED, -3: UNDEFINED},
        step=abs,
        lost_bits=lambda x: bits_above_one(x) / 3,
    ),
    "log1p_ratio": Jet(
        lambda x: mp.log1p(x) / x,
        np.r_[WIDE, -decades(high=0, count=40), decades(-15, 0, 60) - 1, even(-1, 0), around(-2 / 3, 2)],
        [3, 6, 12, 25, 50],
        {0: [1, -1 / 2, 2 / 3, -3 / 2, 24 / 5], -1: POLE, INF: [0] * 5, -1.5: UNDEFINED, -2: UNDEFINED},
        step=lambda x: 1 + x,
    ),
    "expm1_ratio": Jet(
        lambda x: mp.expm1(x) / x,
        np.r_[-WIDE, WIDE[WIDE < 720], even(690, 720, 40), around(-3, 3)],
        [3, 6, 8, 12, 16],
        {0: [1, 1 / 2, 1 / 3, 1 / 4, 1 / 5], -INF: [0] * 5, 800: [INF] * 5, INF: [INF] * 5},
    ),
    "log_ndtr": Jet(
        true_log_ndtr,
        NORMAL,
        NORMAL_ULPS,
        {-INF: [-INF, INF, -1, 0, 0], -1e300: [-INF, 1e300, -1, 0, 0], 1e300: [0] * 5, INF: [0] * 5},
        step=lambda x: max(1, -x),
        lost_bits=bits_above_one,
        crossings={4: (0, 2, 0.2)},
    ),
    "log_ndtr_scaled": Jet(
        lambda x: true_log_ndtr(x) + x * x / 2,
        NORMAL,
        NORMAL_ULPS,
        {-INF: [-INF, 0, 0, 0, 0], 1e300: [INF, 1e300, 1, 0, 0], INF: [INF, INF, 1, 0, 0]},
        step=lambda x: max(1, -x),
        lost_bits=lambda x: bits_above_one(x) + (min(x * x, 1200) if x > 0 else 0),
        crossings={0: (0, 2, 0.5), 4: (0, 2, 0.2)},
    ),
    "log_i0e": Jet(
        lambda x: mp.log(mp.besseli(0, x)) - x,
        np.r_[WIDE, even(0, 40, 200), around(1, 3, 7, 14, 28)],
        [4, 6, 10, 20, 40],
        {0: [0, -1, 1 / 2, 0, -3 / 8], INF: [-INF, 0, 0, 0, 0], -1: UNDEFINED},
        lost_bits=lambda x: 2 * abs(mp.mag(x)),
        crossings={4: (0.5, 2, 0.1)},
    ),
}

REDUCTIONS = {"sum": 1, "dot": 2, "dot3": 3, "min": 1, "max": 1}
EXACT_OPERANDS = {arity: exact_operands(arity) for arity in (1, 2, 3)}


def map_operands(name):
    return MAPS[name].operands if name in MAPS else EXACT_OPERANDS[EXACT_MAPS[name][0]]


def calls_of_every_kernel():
    calls = {name: ("map_kernel", name, map_operands(name)) for name in [*EXACT_MAPS, *MAPS]}
    calls |= {name: ("jet_kernel", name, [jet.points], 4) for name, jet in JETS.items()}
    return calls | {
        name: ("jet_kernel", name, operands, 3) for name, operands in incomplete_operands().items()
    }


def incomplete_operands():
    """Points for the jets of several arguments, whose accuracy test_incomplete_functions.py checks."""
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-3, 6, (2, 301))
    deviation = 3 * rng.normal(size=301)
    gamma = [a, np.log1p(a) + deviation / np.sqrt(1 + a)]
    return {
        "log_gamma_lower": gamma,
        "log_gamma_upper": gamma,
        "log_beta_lower": [a, b, np.log((1 + a) / (1 + b)) + deviation * np.sqrt(1 / (1 + a) + 1 / (1 + b))],
        "log_zeta": [1 + np.sqrt(a) / 10, 1 + b],
    }
