"""Fits as plain data and as pickles. docs/saving.md describes the format, which stays readable for good.

Writers give Python's numbers and NumPy's arrays, which a pickle keeps and `to_dict` turns into JSON. They
know every kind of model and result, and are imported on first use.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._result import Fit


def to_dict(fit: Fit) -> dict[str, Any]:
    """The fit as strict JSON data, without its training rows. `wilks.from_dict` reads it.

    Returns
    -------
    dict
        Of dicts, lists, text, finite numbers, booleans and None, in format version 1.

    Raises
    ------
    ValueError
        If a formula has a term outside the stated set of transforms, or the fit is no maximum.
    """
    from ._dicts import write_dict

    return write_dict(fit)


def from_dict(saved: Mapping[str, Any]) -> Fit:
    """The fit that `Fit.to_dict` saved. Neither loading nor predicting runs code from it.

    Parameters
    ----------
    saved : mapping
        Such as ``json.loads(text)``.

    Returns
    -------
    Fit
        With its estimates, covariance, summary, distribution and predictions. What needs the training rows,
        such as a profile interval, raises a ValueError that says so.

    Raises
    ------
    ValueError
        If it is damaged, or of a newer format than this release reads.
    """
    from ._dicts import read_dict

    return read_dict(saved)
