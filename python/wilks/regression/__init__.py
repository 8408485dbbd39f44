"""Linear predictors: regression on any parameter of any family."""

from ._linear import Linear

__all__ = ["Linear"]
