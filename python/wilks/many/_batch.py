"""What `Fits` needs to know of a kind of model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn, Protocol

from .. import _core
from .._columns import Array
from .._result import Fit
from .._shapes import Shapes
from ..inference._quantities import Distributions
from ._groups import Groups

ON_WORKERS = "they stayed on Dask's workers"


class Options(NamedTuple):
    """Those of `fit` that are the same for every group."""

    constraints: Any
    method: Any
    nan_policy: Any
    threads: int


class Form(NamedTuple):
    """The estimates that some groups have, and their distribution."""

    shapes: Shapes
    distributions: Distributions


class Batch(Protocol):
    """A model on all groups. Each kind of model has a class like this, a many::Batch in the core, and a line
    in `fit_many` that chooses it.
    """

    groups: Groups
    threads: int

    @property
    def title(self) -> str: ...

    @property
    def shapes(self) -> Shapes:
        """The estimates' names and shapes in one group, in the core's order."""

    @property
    def hidden_names(self) -> list[str]:
        """The parameters that the core also returns, if a start cannot be read off the estimates."""

    def core(self) -> _core.many.Batch: ...

    def forms(self, form_of: Array, at: Any, given: Mapping[str, Any]) -> list[Form]:
        """That of a group with all estimates, and any others. It changes each 0 to its group's form."""

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        """What `fit` returns or raises for this group. `converged` holds its estimates, if it did."""


class Outline(NamedTuple):
    """The properties of a batch that name its results."""

    title: str
    shapes: Shapes
    hidden_names: list[str]

    @classmethod
    def of(cls, batch: Batch) -> Outline:
        return cls(batch.title, dict(batch.shapes), batch.hidden_names)


class DetachedBatch:
    """One whose rows are not here. That is enough for the results, Wald intervals and warm starts."""

    threads = 1

    def __init__(self, groups: Groups, outline: Outline, lack: str = ON_WORKERS) -> None:
        self.groups, self.lack = groups, lack
        self.title, self.shapes, self.hidden_names = outline

    def _refuse(self, *_: Any) -> NoReturn:
        raise ValueError(f"this needs the rows of the groups, but {self.lack}")

    def core(self) -> _core.many.Batch:
        self._refuse()

    def forms(self, form_of: Array, at: Any, given: Mapping[str, Any]) -> list[Form]:
        return [Form(self.shapes, self._refuse)]

    def fit_of(self, group: int, converged: Mapping[str, Any] | None) -> Fit:
        self._refuse()
