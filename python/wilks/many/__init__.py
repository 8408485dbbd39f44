"""One model fitted to many groups of rows."""

from ._fit_many import fit_many
from ._fits import Fits
from ._inference import FailureWarning

__all__ = ["FailureWarning", "Fits", "fit_many"]
