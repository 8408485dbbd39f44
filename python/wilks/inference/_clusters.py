"""Users' labels of clusters as the keys that the core takes."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from .._censored import Censored, is_scipy_censored
from .._columns import Array, check_indexes, is_pandas, look_up, read_column, refuse_lazy, source_of
from .._errors import DataError
from .._labels import encode, is_vector


def read_clusters(cluster: Any, problem: Any) -> tuple[str, Array]:
    """A label for messages, and a key for each row. `problem` is None for a fit of a function."""
    data, y = _data_and_response(problem)
    pickled_index = getattr(problem, "pickled_index", None)
    if is_scipy_censored(y):
        raise DataError("CensoredData reorders its rows, so clusters cannot go with it; use wk.Censored")
    label, indexed = "cluster", cluster
    for role, given in (("data", data), ("y", y), (label, cluster)):
        refuse_lazy(given, role)
    if isinstance(cluster, str):
        if pickled_index is not None:
            raise DataError(
                f"cluster is the text {cluster!r:.60}, but a pickle keeps only what the fit read; "
                "pass the labels"
            )
        if data is None:
            raise DataError(f"cluster is the text {cluster!r:.60}, but the fit had no data=; pass the labels")
        name, cluster = cluster, look_up(cluster, data, label)
        label, indexed = source_of(name, data)
        if isinstance(y, str) and not _is_as_fitted(read_column(y, data, "y").values, problem):
            raise DataError(
                f"{label} may not match the rows of the fit: data has changed since the fit, or that is of "
                "one group in it; pass the labels of the fit's own rows"
            )
    refuse_lazy(cluster, label)
    check_indexes([_response_source(y, data), (label, indexed)])
    if pickled_index and is_pandas(indexed) and _digest(indexed) != pickled_index:
        raise DataError(
            "cluster has another index than the data of this fit had, so their rows may not belong together; "
            "align it with reindex, or pass .to_numpy() to match them by position"
        )
    return label, _keys(cluster, label)


def index_digest(problem: Any) -> str | None:
    """Of the response's pandas index, if it has one: what a pickle needs to check labels against it."""
    if hasattr(problem, "pickled_index"):
        return str(problem.pickled_index)
    data, y = _data_and_response(problem)
    with suppress(KeyError):  # the column has been dropped since
        _, source = _response_source(y, data)
        return _digest(source) if is_pandas(source) else None
    return None


def _digest(indexed: Any) -> str:
    from hashlib import sha256

    from pandas.util import hash_pandas_object

    return sha256(np.asarray(hash_pandas_object(indexed.index), "<u8").tobytes()).hexdigest()


def _data_and_response(problem: Any) -> tuple[Any, Any]:
    """Of a response in several parts, the first."""
    data, y = (None, None) if problem is None else (problem.data, problem.y)
    if isinstance(y, Censored):
        return data, next(iter(y.parts.values()))
    return data, y[0] if isinstance(y, list | tuple) and y and isinstance(y[0], str) else y


def _response_source(y: Any, data: Any) -> tuple[str, Any]:
    return source_of(y, data) if isinstance(y, str) else ("y", y if is_pandas(y) else data)


def _is_as_fitted(now: Array, problem: Any) -> bool:
    then = getattr(problem, "rows", problem).columns[0].values
    return np.array_equal(now, then) or np.array_equal(now, then, equal_nan=True)


def _keys(labels: Any, label: str) -> Array:
    """Equal for equal labels, less than their number, and negative for a null."""
    if not is_vector(labels):
        table = np.asanyarray(labels)
        if table.shape[1:] != (1,):
            raise DataError(
                f"{label} has shape {table.shape}, but one label for each row is needed; "
                "combine several columns into one"
            )
        labels = table[:, 0]
    try:
        return encode(labels, 1, as_keys=False).numbered()
    except TypeError as error:
        raise DataError(f"{label} must hold one label, such as a number or text, a row: {error}") from None
