"""One model fitted to many groups of rows."""

from ._fits import Fits
from ._inference import FailureWarning

__all__ = ["FailureWarning", "Fits"]
