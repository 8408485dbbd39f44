"""Maximum likelihood estimation: any likelihood, fitted fast, with a verified answer."""

from typing import TYPE_CHECKING, Any

from . import _numpy_rules, special  # noqa: F401  (the first registers NumPy's functions with the tracer)
from ._censored import Censored
from ._compare import compare
from ._comparison import Comparison
from ._constraints import AtLeast, Equal
from ._domains import interval, nonnegative, positive, real, unit
from ._errors import DataError, EstimationError, TraceError
from ._family import Family, family
from ._fit import fit
from ._fit_many import fit_many
from ._likelihood import likelihood
from ._lr_test import lr_test
from ._maximize import maximize
from ._model import Model
from ._natural import Likelihood
from ._result import Fit
from ._scipy_fit import scipy_fit
from ._slots import Param
from .composed import Mixture, Shifted, Transformed, Truncated, ZeroInflated
from .empirical import EmpiricalLikelihood, empirical_likelihood
from .families import *  # noqa: F403
from .families import __all__ as _families
from .inference._outcome import HypothesisTest
from .inference.derive import Derived
from .inference.goodness import GoodnessOfFit
from .inference.intervals import Interval
from .inference.profiles import Profile, Region
from .inference.resampling import Bootstrap
from .information import cross_entropy, kl_divergence
from .many import FailureWarning, Fits
from .multivariate import Dirichlet, Multinomial, MultivariateNormal, MultivariateT
from .regression import Linear
from .saving import from_dict

__all__ = [
    "AtLeast",
    "Bootstrap",
    "Censored",
    "Comparison",
    "DataError",
    "Derived",
    "Dirichlet",
    "EmpiricalLikelihood",
    "Equal",
    "EstimationError",
    "FailureWarning",
    "Family",
    "Fit",
    "Fits",
    "GoodnessOfFit",
    "HypothesisTest",
    "Interval",
    "Likelihood",
    "Linear",
    "Mixture",
    "Model",
    "Multinomial",
    "MultivariateNormal",
    "MultivariateT",
    "Param",
    "Profile",
    "Region",
    "Shifted",
    "TraceError",
    "Transformed",
    "Truncated",
    "ZeroInflated",
    "compare",
    "cross_entropy",
    "empirical_likelihood",
    "family",
    "fit",
    "fit_many",
    "from_dict",
    "interval",
    "kl_divergence",
    "likelihood",
    "lr_test",
    "maximize",
    "nonnegative",
    "positive",
    "real",
    "scipy_fit",
    "special",
    "unit",
]
__all__ += _families

# It needs scikit-learn, so it is imported on first use, and is not in __all__.
if TYPE_CHECKING:
    from ._classifier import BayesClassifier as BayesClassifier
else:

    def __getattr__(name: str) -> Any:
        if name != "BayesClassifier":
            raise AttributeError(f"module 'wilks' has no attribute {name!r}")
        from ._classifier import BayesClassifier

        return BayesClassifier
