"""The built-in families, a file each."""

from .bernoulli import Bernoulli
from .beta import Beta
from .binomial import Binomial
from .exponential import Exponential
from .gamma import Gamma
from .gev import GEV
from .gumbel import Gumbel
from .log_normal import LogNormal
from .logistic import Logistic
from .normal import Normal
from .poisson import Poisson
from .student_t import StudentT
from .weibull import Weibull

__all__ = [
    "GEV",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Exponential",
    "Gamma",
    "Gumbel",
    "LogNormal",
    "Logistic",
    "Normal",
    "Poisson",
    "StudentT",
    "Weibull",
]
