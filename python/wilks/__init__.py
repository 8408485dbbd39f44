"""Maximum likelihood estimation: any likelihood, fitted fast, with a verified answer."""

from . import _numpy_rules, special  # noqa: F401  (the first registers NumPy's functions with the tracer)
from ._censored import Censored
from ._compare import *  # noqa: F403
from ._constraints import *  # noqa: F403
from ._domains import interval, nonnegative, positive, real, unit
from ._errors import DataError, EstimationError, TraceError
from ._family import Family, family
from ._fit import fit
from ._likelihood import Likelihood, likelihood
from ._maximize import *  # noqa: F403
from ._model import Model
from ._result import Fit
from ._scipy_fit import *  # noqa: F403
from ._slots import Param
from .composed import *  # noqa: F403
from .families import *  # noqa: F403
from .families import __all__ as _families
from .multivariate import *  # noqa: F403
from .regression import Linear

__all__ = [
    "Censored",
    "DataError",
    "EstimationError",
    "Family",
    "Fit",
    "Likelihood",
    "Linear",
    "Model",
    "Param",
    "TraceError",
    "family",
    "fit",
    "interval",
    "likelihood",
    "nonnegative",
    "positive",
    "real",
    "special",
    "unit",
]
__all__ += _families
