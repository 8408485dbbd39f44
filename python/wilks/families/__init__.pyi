"""The families as editors and type checkers see them. tests/test_stubs.py keeps this true."""

from .._family import Family
from .._slots import Slot

__all__ = [
    "GEV",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "BirnbaumSaunders",
    "Burr12",
    "Cauchy",
    "DiscreteUniform",
    "ExGaussian",
    "Exponential",
    "Gamma",
    "GenGamma",
    "GenNormal",
    "GenPareto",
    "Geometric",
    "Gompertz",
    "Gumbel",
    "InverseGamma",
    "InverseGaussian",
    "JohnsonSU",
    "Laplace",
    "LogLogistic",
    "LogNormal",
    "Logistic",
    "Lomax",
    "Nakagami",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "Rice",
    "SkewNormal",
    "StudentT",
    "Uniform",
    "VonMises",
    "Weibull",
    "Zipf",
]

class Bernoulli(Family):
    def __init__(self, p: Slot = None) -> None: ...

class Beta(Family):
    def __init__(self, a: Slot = None, b: Slot = None) -> None: ...

class BetaBinomial(Family):
    def __init__(self, a: Slot = None, b: Slot = None, trials: Slot = None) -> None: ...

class Binomial(Family):
    def __init__(self, p: Slot = None, trials: Slot = None) -> None: ...

class BirnbaumSaunders(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class Burr12(Family):
    def __init__(self, c: Slot = None, d: Slot = None, scale: Slot = None) -> None: ...

class Cauchy(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None) -> None: ...

class DiscreteUniform(Family):
    def __init__(self, high: Slot = None) -> None: ...

class ExGaussian(Family):
    def __init__(self, mu: Slot = None, sigma: Slot = None, tau: Slot = None) -> None: ...

class Exponential(Family):
    def __init__(self, scale: Slot = None) -> None: ...

class Gamma(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class GenGamma(Family):
    def __init__(self, a: Slot = None, c: Slot = None, scale: Slot = None) -> None: ...

class GenNormal(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None, shape: Slot = None) -> None: ...

class GenPareto(Family):
    def __init__(self, scale: Slot = None, shape: Slot = None) -> None: ...

class Geometric(Family):
    def __init__(self, p: Slot = None) -> None: ...

class GEV(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None, shape: Slot = None) -> None: ...

class Gompertz(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class Gumbel(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None) -> None: ...

class InverseGamma(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class InverseGaussian(Family):
    def __init__(self, mean: Slot = None, shape: Slot = None) -> None: ...

class JohnsonSU(Family):
    def __init__(self, a: Slot = None, b: Slot = None, loc: Slot = None, scale: Slot = None) -> None: ...

class Laplace(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None) -> None: ...

class Logistic(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None) -> None: ...

class LogLogistic(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class LogNormal(Family):
    def __init__(self, mu: Slot = None, sigma: Slot = None) -> None: ...

class Lomax(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class Nakagami(Family):
    def __init__(self, m: Slot = None, omega: Slot = None) -> None: ...

class NegativeBinomial(Family):
    def __init__(self, mu: Slot = None, theta: Slot = None) -> None: ...

class Normal(Family):
    def __init__(self, mu: Slot = None, sigma: Slot = None) -> None: ...

class Pareto(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class Poisson(Family):
    def __init__(self, mu: Slot = None) -> None: ...

class Rayleigh(Family):
    def __init__(self, scale: Slot = None) -> None: ...

class Rice(Family):
    def __init__(self, nu: Slot = None, sigma: Slot = None) -> None: ...

class SkewNormal(Family):
    def __init__(self, loc: Slot = None, scale: Slot = None, shape: Slot = None) -> None: ...

class StudentT(Family):
    def __init__(self, df: Slot = None, loc: Slot = None, scale: Slot = None) -> None: ...

class Uniform(Family):
    def __init__(self, low: Slot = None, high: Slot = None) -> None: ...

class VonMises(Family):
    def __init__(self, mu: Slot = None, kappa: Slot = None) -> None: ...

class Weibull(Family):
    def __init__(self, shape: Slot = None, scale: Slot = None) -> None: ...

class Zipf(Family):
    def __init__(self, a: Slot = None) -> None: ...
