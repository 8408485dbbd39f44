"""What a `Fit` knows of its model and its data."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from . import _core
from ._shapes import Shapes

if TYPE_CHECKING:
    from ._blueprint import Blueprint
    from ._columns import Array
    from ._model import Model
    from .multivariate._parameters import Kind


class Source:
    """The defaults are for a fit that has no model: one of a function."""

    title: str
    shapes: Shapes  # of the estimates, in the core's order
    parameter_count: int  # the dimension of the model, for information criteria
    parameter_names: list[str]  # the core's coordinates, by which a verdict names its culprits
    procedure: _core.Procedure  # with the constraints of the fit
    threads = 0
    omitted_rows = 0
    rounds = 0  # of questions to Dask's workers
    rows_in_memory = inf  # if they are elsewhere, or unknown
    lack: str | None = None  # why there are no data
    limit: str | None = None  # the family that the model has become at its boundary

    model: Any = None  # as it was given, with its free slots
    problem: Any = None  # the model with its data, unless it was saved without them
    whole_blueprint: Blueprint | None = None  # of a univariate model, whichever limit it has become
    kinds: Mapping[str, Kind] = MappingProxyType({})  # of a multivariate model's estimates

    def subject(self) -> _core.Subject:
        """The model on its data. Inference gets it through `subject_of`."""
        self.refuse("this")

    @property
    def distribution(self) -> Any:
        raise AttributeError("a fit of a function has no distribution: only its log-likelihood is known")

    def predict(self, data: Any, given: Mapping[str, Any]) -> Model:
        self._refuse_not_univariate("predict")

    def residuals(self, rng: Any) -> Array:
        self._refuse_not_univariate("residuals")

    def diagnosis(self) -> str | None:
        """Why there is no estimate, if the data show it plainly."""
        return None

    def require_data(self, purpose: str) -> None:
        if self.lack is not None:
            self.refuse(purpose)

    def refuse(self, purpose: str) -> NoReturn:
        raise ValueError(f"{purpose} needs the data, but {self.lack}")

    def _refuse_not_univariate(self, method: str) -> NoReturn:
        raise TypeError(f"{method} needs a fit of a univariate family, not of {self.title}")
