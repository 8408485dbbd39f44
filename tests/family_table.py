"""What the conformance suite knows of each built-in family. A family without an entry fails it."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
from mpmath import exp, log, mpf, ncdf, npdf, pi, sqrt
from scipy import stats


class Entry(NamedTuple):
    points: list[tuple]  # the first is one that a few thousand rows determine well
    extreme: tuple  # where textbook formulas cancel in doubles
    scipy: Callable
    density: Callable  # the textbook's, in mpmath
    rescale: Callable | None = None  # the parameters of k times the variable
    collapses: bool = True  # a density of the family can be as narrow as one likes, around any value


def gamma_density(y, shape):
    return y ** (shape - 1) * exp(-y) / mp.gamma(shape)


def gev_density(y, loc, scale, shape):
    t = (1 + shape * (y - loc) / scale) ** (-1 / shape)
    return t ** (shape + 1) * exp(-t) / scale


def burr_density(y, c, d, scale):
    return c * d / y * (y / scale) ** c / (1 + (y / scale) ** c) ** (d + 1)


def binomial_density(y, p, trials):
    return mp.binomial(trials, y) * p**y * (1 - p) ** (trials - y)


def all_scale(k, *values):
    return tuple(k * value for value in values)


def last_scales(k, *values):
    return (*values[:-1], k * values[-1])


def all_but_last_scale(k, *values):
    return (*all_scale(k, *values[:-1]), values[-1])


def shape_and_scale(distribution, standard, points, extreme):
    return Entry(
        points,
        extreme,
        lambda shape, scale: distribution(shape, 0, scale),
        lambda y, shape, scale: standard(y / scale, shape) / scale,
        last_scales,
    )


def location_and_scale(distribution, standard):
    return Entry(
        [(3, 2), (-40, 0.1)],
        (1e6, 3),
        distribution,
        lambda y, loc, scale: standard((y - loc) / scale) / scale,
        all_scale,
    )


TABLE = {
    "Normal": location_and_scale(stats.norm, npdf),
    "Cauchy": location_and_scale(stats.cauchy, lambda z: 1 / (pi * (1 + z**2))),
    "Logistic": location_and_scale(stats.logistic, lambda z: exp(z) / (1 + exp(z)) ** 2),
    "Laplace": location_and_scale(stats.laplace, lambda z: exp(-abs(z)) / 2),
    "Gumbel": location_and_scale(stats.gumbel_r, lambda z: exp(-z - exp(-z))),
    "Gamma": shape_and_scale(stats.gamma, gamma_density, [(2.5, 3), (0.4, 0.1)], (1e8, 3)),
    "InverseGamma": shape_and_scale(
        stats.invgamma, lambda z, a: gamma_density(1 / z, a) / z**2, [(3.5, 3), (0.6, 0.1)], (1e8, 3)
    ),
    "Weibull": shape_and_scale(
        stats.weibull_min, lambda z, k: k * z ** (k - 1) * exp(-(z**k)), [(1.7, 3), (0.5, 0.1)], (1e4, 3)
    ),
    "LogLogistic": shape_and_scale(
        stats.fisk, lambda z, c: burr_density(z, c, 1, 1), [(3.5, 3), (1.5, 0.1), (200, 1)], (1e4, 3)
    ),
    "Pareto": shape_and_scale(stats.pareto, lambda z, a: a / z ** (a + 1), [(3.5, 3), (0.6, 0.1)], (1e4, 3)),
    "Lomax": shape_and_scale(
        stats.lomax, lambda z, a: a / (1 + z) ** (a + 1), [(2.5, 3), (0.6, 0.1)], (1e10, 3)
    )._replace(collapses=False),
    "Gompertz": shape_and_scale(
        stats.gompertz, lambda z, c: c * exp(z - c * mp.expm1(z)), [(0.2, 3), (5, 0.1)], (1e10, 3)
    ),
    "BirnbaumSaunders": shape_and_scale(
        stats.fatiguelife,
        lambda z, a: (z + 1) / (2 * a * z**1.5) * npdf((z - 1) / (a * sqrt(z))),
        [(0.6, 3), (4, 0.1)],
        (1e-4, 3),
    ),
    "Exponential": Entry(
        [(3,)], (1e-9,), lambda s: stats.expon(0, s), lambda y, s: exp(-y / s) / s, all_scale, collapses=False
    ),
    "Rayleigh": Entry(
        [(3,)],
        (1e-9,),
        lambda s: stats.rayleigh(0, s),
        lambda y, s: y / s**2 * exp(-((y / s) ** 2) / 2),
        all_scale,
        collapses=False,
    ),
    "LogNormal": Entry(
        [(1, 0.7), (-3, 2)],
        (1, 1e-4),
        lambda mu, sigma: stats.lognorm(sigma, 0, float(exp(mu))),
        lambda y, mu, sigma: npdf(log(y), mu, sigma) / y,
        lambda k, mu, sigma: (mu + float(log(k)), sigma),
    ),
    "StudentT": Entry(
        [(4, 3, 2), (1.5, -1, 0.1)],
        (1e9, 3, 2),
        stats.t,
        lambda y, df, loc, s: (
            (1 + ((y - loc) / s) ** 2 / df) ** (-(df + 1) / 2) / (s * sqrt(df) * mp.beta(df / 2, 0.5))
        ),
        lambda k, df, loc, scale: (df, k * loc, k * scale),
    ),
    "Beta": Entry(
        [(2, 5), (0.5, 0.9)],
        (1e8, 3e8),
        stats.beta,
        lambda y, a, b: y ** (a - 1) * (1 - y) ** (b - 1) / mp.beta(a, b),
    ),
    "Uniform": Entry(
        [(-1, 3)],
        (1e6, 1e6 + 1),
        lambda low, high: stats.uniform(low, high - low),
        lambda y, low, high: 1 / (high - low),
        all_scale,
    ),
    "GEV": Entry(
        [(3, 2, 0.2), (-1, 0.5, -0.3)],
        (3, 2, 1e-11),
        lambda loc, scale, shape: stats.genextreme(-shape, loc, scale),
        gev_density,
        all_but_last_scale,
    ),
    "GenPareto": Entry(
        [(2, 0.2), (0.5, -0.3)],
        (2, 1e-11),
        lambda scale, shape: stats.genpareto(shape, 0, scale),
        lambda y, scale, shape: (1 + shape * y / scale) ** (-1 / shape - 1) / scale,
        all_but_last_scale,
    ),
    "SkewNormal": Entry(
        [(3, 2, 3), (-1, 0.5, -0.7), (0, 1, -40)],
        (3, 2, 1e3),
        lambda loc, scale, shape: stats.skewnorm(shape, loc, scale),
        lambda y, loc, scale, shape: 2 * npdf(y, loc, scale) * ncdf(shape * (y - loc) / scale),
        all_but_last_scale,
    ),
    "GenNormal": Entry(
        [(3, 2, 2.6), (-1, 0.5, 0.7)],
        (3, 2, 300),
        lambda loc, scale, shape: stats.gennorm(shape, loc, scale),
        lambda y, loc, s, shape: shape * exp(-(abs((y - loc) / s) ** shape)) / (2 * s * mp.gamma(1 / shape)),
        all_but_last_scale,
    ),
    "InverseGaussian": Entry(
        [(3, 5), (2, 0.1)],
        (3, 1e8),
        lambda mean, shape: stats.invgauss(mean / shape, 0, shape),
        lambda y, mean, shape: sqrt(shape / y**3) * npdf(sqrt(shape / y) * (y / mean - 1)),
        all_scale,
    ),
    "Rice": Entry(
        [(5, 2), (0.1, 0.5), (9, 1)],
        (1e5, 2),
        lambda nu, sigma: stats.rice(nu / sigma, 0, sigma),
        lambda y, nu, s: y / s**2 * exp(-(y**2 + nu**2) / (2 * s**2)) * mp.besseli(0, y * nu / s**2),
        all_scale,
    ),
    "Nakagami": Entry(
        [(2, 5), (0.4, 0.1)],
        (1e8, 5),
        lambda m, omega: stats.nakagami(m, 0, omega**0.5),
        lambda y, m, omega: gamma_density(m * y**2 / omega, m) * 2 * m * y / omega,
        lambda k, m, omega: (m, k * k * omega),
    ),
    "VonMises": Entry(
        [(1, 2), (-3, 0.2), (3, 19)],
        (1, 1e8),
        lambda mu, kappa: stats.vonmises_line(kappa, mu),
        lambda y, mu, kappa: exp(kappa * mp.cos(y - mu)) / (2 * pi * mp.besseli(0, kappa)),
    ),
    "ExGaussian": Entry(
        [(3, 1, 2), (-1, 0.5, 0.1)],
        (3, 2, 1e-3),
        lambda mu, sigma, tau: stats.exponnorm(tau / sigma, mu, sigma),
        lambda y, mu, s, tau: exp((s / tau) ** 2 / 2 - (y - mu) / tau) * ncdf((y - mu) / s - s / tau) / tau,
        all_scale,
    ),
    "Burr12": Entry(
        [(3, 1.5, 2), (0.8, 0.7, 0.1)],
        (2, 1e10, 3),
        lambda c, d, scale: stats.burr12(c, d, 0, scale),
        burr_density,
        last_scales,
    ),
    "GenGamma": Entry(
        [(1.5, 2, 3), (2, -1.5, 0.1)],
        (1e8, 2, 3),
        lambda a, c, scale: stats.gengamma(a, c, 0, scale),
        lambda y, a, c, scale: gamma_density((y / scale) ** c, a) * abs(c) * (y / scale) ** c / y,
        last_scales,
    ),
    "JohnsonSU": Entry(
        [(0.5, 1.2, 3, 2), (-2, 0.7, -1, 0.1)],
        (0.5, 1e4, 3, 2),
        stats.johnsonsu,
        lambda y, a, b, loc, s: b / mp.hypot(s, y - loc) * npdf(a + b * mp.asinh((y - loc) / s)),
        lambda k, a, b, loc, scale: (a, b, k * loc, k * scale),
    ),
    "Bernoulli": Entry([(0.3,)], (1e-9,), stats.bernoulli, lambda y, p: binomial_density(y, p, mpf(1))),
    "Binomial": Entry([(0.3, 20), (0.9, 3)], (1e-9, 1e10), lambda p, n: stats.binom(n, p), binomial_density),
    "BetaBinomial": Entry(
        [(2, 3, 20), (0.3, 0.5, 7)],
        (1e8, 2e8, 20),
        lambda a, b, n: stats.betabinom(n, a, b),
        lambda y, a, b, n: mp.binomial(n, y) * mp.beta(a + y, b + n - y) / mp.beta(a, b),
    ),
    "Poisson": Entry([(4,), (300,)], (1e9,), stats.poisson, lambda y, mu: gamma_density(mu, y + 1)),
    "NegativeBinomial": Entry(
        [(4, 2), (30, 0.4)],
        (4, 1e9),
        lambda mu, theta: stats.nbinom(theta, theta / (theta + mu)),
        lambda y, mu, theta: (
            mp.binomial(y + theta - 1, y) * theta**theta * mu**y / (theta + mu) ** (theta + y)
        ),
    ),
    "Geometric": Entry([(0.2,), (0.9,)], (1e-12,), stats.geom, lambda y, p: p * (1 - p) ** (y - 1)),
    "Zipf": Entry([(2.5,), (5,)], (1.2,), stats.zipf, lambda y, a: y**-a / mp.zeta(a)),
    "DiscreteUniform": Entry(
        [(17,)], (1e12,), lambda high: stats.randint(1, high + 1), lambda y, high: 1 / high
    ),
}
