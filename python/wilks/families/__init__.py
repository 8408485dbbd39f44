"""The built-in families, a file each."""

from .bernoulli import Bernoulli
from .beta import Beta
from .beta_binomial import BetaBinomial
from .binomial import Binomial
from .birnbaum_saunders import BirnbaumSaunders
from .burr12 import Burr12
from .cauchy import Cauchy
from .discrete_uniform import DiscreteUniform
from .ex_gaussian import ExGaussian
from .exponential import Exponential
from .gamma import Gamma
from .gen_gamma import GenGamma
from .gen_normal import GenNormal
from .gen_pareto import GenPareto
from .geometric import Geometric
from .gev import GEV
from .gompertz import Gompertz
from .gumbel import Gumbel
from .inverse_gamma import InverseGamma
from .inverse_gaussian import InverseGaussian
from .johnson_su import JohnsonSU
from .laplace import Laplace
from .log_logistic import LogLogistic
from .log_normal import LogNormal
from .logistic import Logistic
from .lomax import Lomax
from .nakagami import Nakagami
from .negative_binomial import NegativeBinomial
from .normal import Normal
from .pareto import Pareto
from .poisson import Poisson
from .rayleigh import Rayleigh
from .rice import Rice
from .skew_normal import SkewNormal
from .student_t import StudentT
from .uniform import Uniform
from .von_mises import VonMises
from .weibull import Weibull
from .zipf import Zipf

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
