"""Partial derivatives of log tail probabilities, by integrating the densities in mpmath.

mpmath's own incomplete functions do not converge at large shapes, and have no shape derivatives.
"""

import functools
import itertools
import math

import mpmath

mp = mpmath.mp.clone()
mp.dps = 90
ORDERS = [p for p in itertools.product(range(4), repeat=3) if sum(p) <= 3]
ONE = (0, 0, 0)


# A series maps the powers of the steps in (a, b, t) to a Taylor coefficient.
def add(*terms):
    return {p: mp.fsum(term.get(p, 0) for term in terms) for p in set().union(*terms)}


def multiply(f, g):
    result = {}
    for (p, u), (q, v) in itertools.product(f.items(), g.items()):
        if sum(p) + sum(q) <= 3:
            power = (p[0] + q[0], p[1] + q[1], p[2] + q[2])
            result[power] = result.get(power, 0) + u * v
    return result


def compose(derivatives, f):
    step = {p: u for p, u in f.items() if p != ONE}
    result = {}
    for k in (3, 2, 1, 0):
        result = add(multiply(result, step), {ONE: derivatives[k] / mp.factorial(k)})
    return result


def exp(f):
    return compose([mp.exp(f[ONE])] * 4, f)


def log(f):
    u = f[ONE]
    return compose([mp.log(u), 1 / u, -1 / u**2, 2 / u**3], f)


def negative(f):
    return {p: -u for p, u in f.items()}


@functools.cache
def log_gamma_derivatives(x):
    return [mp.loggamma(x), *(mp.psi(k, x) for k in range(3))]


def log_gamma(f):
    return compose(log_gamma_derivatives(f[ONE]), f)


def complement(log_tail):
    tail = exp(log_tail)
    result = log(add({ONE: 1}, negative(tail)))
    return result | {ONE: mp.log1p(-tail[ONE])}


def partials(f):
    return {p: f.get(p, 0) * math.prod(map(math.factorial, p)) for p in ORDERS}


@functools.cache
def legendre_rule():
    return mpmath.calculus.quadrature.GaussLegendre(mp).calc_nodes(5, mp.prec)


def panels(log_density, t, direction):
    """Cuts a tail into stretches that are smooth enough for the rule, until nothing is left."""
    start, height, width = t, log_density(t), mp.mpf(8)
    floor = height - 130
    while height > floor:
        # Both densities change character around 0, where the beta's has poles at +-i pi.
        width = min(4 * width, max(4, abs(start) * (4 if start * direction > 0 else 0.75)))
        while log_density(start + direction * width) < height - 70:
            width /= 2
        yield start + direction * width / 2, width / 2
        start += direction * width
        height = log_density(start)


def log_integral(terms, a, b, t, log_density, direction):
    """The log of the integral from t outwards of exp(a * u + b * v), where terms(s) is (u, v)."""
    level = log_density[ONE]

    def height(s):
        u, v = terms(s)
        return a * u + b * v

    weights, us, vs = [], [], []
    for middle, half in panels(height, t, direction):
        for node, weight in legendre_rule():
            u, v = terms(middle + half * node)
            weights.append(half * weight * mp.exp(a * u + b * v - level))
            us.append(u)
            vs.append(v)

    density = exp(add(log_density, {ONE: -level}))
    integral = {(i, j, k + 1): -direction * u / (k + 1) for (i, j, k), u in density.items() if i + j + k < 3}
    for i in range(4):
        column = weights
        for j in range(4 - i if (0, 1, 0) in log_density else 1):
            column = [w * v for w, v in zip(column, vs, strict=True)] if j else column
            integral[i, j, 0] = mp.fsum(column) / (math.factorial(i) * math.factorial(j))
        weights = [w * u for w, u in zip(weights, us, strict=True)]
    return add(log(integral), {ONE: level})


def both_tails(log_tail, direction):
    return tuple(map(partials, (log_tail, complement(log_tail))[::-direction]))


@functools.cache
def gamma_tails(a, t):
    """The partials of log P and of log Q, by their orders in (a, nothing, t)."""
    a, t = mp.mpf(a), mp.mpf(t)
    shape, point = {ONE: a, (1, 0, 0): 1}, {ONE: t, (0, 0, 1): 1}
    log_density = add(multiply(shape, point), negative(exp(point)))
    direction = 1 if mp.exp(t) > a else -1
    integral = log_integral(lambda s: (s, -mp.exp(s)), a, 1, t, log_density, direction)
    return both_tails(add(integral, negative(log_gamma(shape))), direction)


@functools.cache
def beta_tails(a, b, t):
    """The partials of log I and of log(1 - I), by their orders in (a, b, t)."""

    def logs(s):
        gap = mp.log1p(mp.exp(-abs(s)))
        return min(s, 0) - gap, min(-s, 0) - gap

    a, b, t = mp.mpf(a), mp.mpf(b), mp.mpf(t)
    first, second, point = {ONE: a, (1, 0, 0): 1}, {ONE: b, (0, 1, 0): 1}, {ONE: t, (0, 0, 1): 1}
    u, v = logs(t)
    x, y = mp.exp(u), mp.exp(v)
    log_x = compose([u, y, -x * y, x * y * (x - y)], point)
    log_y = compose([v, -x, -x * y, x * y * (x - y)], point)
    log_density = add(multiply(first, log_x), multiply(second, log_y))
    direction = 1 if b * x > a * y else -1
    integral = log_integral(logs, a, b, t, log_density, direction)
    log_beta = add(log_gamma(first), log_gamma(second), negative(log_gamma(add(first, second))))
    return both_tails(add(integral, negative(log_beta)), direction)


@functools.cache
def zeta(s, q):
    """The partials of log zeta, by their orders in (s, q)."""
    with mp.workdps(30 + int((s + 3) * math.log10(q + 1))):  # mpmath bounds only the absolute error
        s, q = mp.mpf(s), mp.mpf(q)
        series, factor = {}, {ONE: 1}
        for j in range(4):
            shifted = {(i, 0, 0): mp.zeta(s + j, q, i) / math.factorial(i) for i in range(4 - j)}
            series = add(series, multiply(factor, shifted))
            factor = multiply(factor, {(0, 1, 0): -(s + j) / (j + 1), (1, 1, 0): mp.mpf(-1) / (j + 1)})
        return {(i, j): value for (i, j, k), value in partials(log(series)).items() if k == 0}
