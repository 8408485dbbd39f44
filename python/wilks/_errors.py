"""The exceptions of the public interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Fit


class DataError(ValueError):
    """The data break a rule of the model. The message names the column, the row, its value and the rule."""

    __module__ = "wilks"


class TraceError(TypeError):
    """A formula did something that cannot be traced. The message says what to write instead."""

    __module__ = "wilks"


class EstimationError(RuntimeError):
    """There is no verified maximum.

    Attributes
    ----------
    status : str
        ``"unbounded"``, ``"unidentified"`` or ``"failed"``.
    fit : Fit
        Where the search stopped. It is not an estimate.
    """

    __module__ = "wilks"  # the name by which pickles and tracebacks know it

    def __init__(self, message: str, fit: Fit) -> None:
        super().__init__(message, fit)
        self.fit = fit
        self.status = fit.status

    def __str__(self) -> str:
        return str(self.args[0])
