"""One model fitted to many groups of rows."""

from ._fit_many import fit_many
from ._fits import FailureWarning, Fits

__all__ = ["FailureWarning", "Fits", "fit_many"]
