"""Families whose observations are rows and whose parameters are arrays."""

from ._elliptical import MultivariateNormal as MultivariateNormal
from ._elliptical import MultivariateT as MultivariateT
from ._model import is_multivariate as is_multivariate
from ._simplex import Dirichlet as Dirichlet
from ._simplex import Multinomial as Multinomial

__all__ = ["Dirichlet", "Multinomial", "MultivariateNormal", "MultivariateT"]
