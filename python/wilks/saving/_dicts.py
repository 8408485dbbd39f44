"""Fits as JSON data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._result import Fit
from .._verdicts import MAXIMA
from ._plain import NewerFormatError, Node, as_json, check_size, checksum
from ._records import FORMAT, KEYS, read_record, write_record
from ._source import FROM_DICT


def write_dict(fit: Fit) -> dict[str, Any]:
    if fit.status not in MAXIMA:
        raise ValueError(f"only a maximum can be saved as a dict, and this search ended as {fit.status}")
    try:
        saved: dict[str, Any] = as_json(write_record(fit, is_pickle=False))
        saved["checksum"] = None
        _read(saved)  # what is refused, is refused now and not on loading
        saved["checksum"] = _checksum(saved)
    except ValueError as error:
        raise ValueError(f"this fit cannot be saved as a dict: {error}") from None
    return saved


def read_dict(saved: Mapping[str, Any]) -> Fit:
    if not isinstance(saved, Mapping):
        raise TypeError(f"from_dict takes a dict, such as json.loads gives, not {type(saved).__name__}")
    if not isinstance(name := saved.get("format"), str) or name != FORMAT:
        raise ValueError(f"this is no saved fit of wilks: its 'format' is not {FORMAT!r}")
    try:
        Node(saved, "dict", is_pickle=False).check_version()
        return _read(saved)
    except NewerFormatError:
        raise
    except (ValueError, TypeError, OverflowError) as error:  # those of the models' own checks too
        raise ValueError(f"the saved fit is damaged: {error}") from None


def _read(saved: Mapping[str, Any]) -> Fit:
    check_size(saved)
    node = Node(saved, "dict", is_pickle=False)
    fit = read_record(node, FROM_DICT)  # first, since its errors name the place
    if not node["checksum"].is_null and node["checksum"].whole(0, 2**32 - 1) != _checksum(saved):
        raise ValueError(
            "a value has changed since it was saved. If it was edited or rounded on purpose, set its "
            "'checksum' to None"
        )
    return fit


def _checksum(saved: Mapping[str, Any]) -> int:
    """Keys that a user or a database has added beside the format's do not count."""
    return checksum({key: saved[key] for key in KEYS if key in saved})
