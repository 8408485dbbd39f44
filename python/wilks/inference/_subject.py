"""The likelihood behind a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._errors import DataError
from .._verdicts import require_maximum

if TYPE_CHECKING:
    from .._result import Fit


def subject_of(fit: Fit, purpose: str) -> _core.Subject:
    """A subject for the calling thread alone. `purpose` is what needs it, such as "a profile interval"."""
    require_maximum(fit, purpose)
    fit.source.require_data(purpose)
    subject = fit.source.subject()
    if not subject.is_current(fit.estimate):
        raise DataError(
            f"the data have changed since the fit, and {purpose} reads them again; fit a copy of an array "
            "that is to be reused"
        )
    return subject
