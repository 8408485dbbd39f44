"""The covariances of an estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import DataError
from ._clusters import read_clusters
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

Kind: TypeAlias = Literal["observed", "expected", "opg", "sandwich", "clustered"]
_KINDS = get_args(Kind)


def cov(fit: Fit, kind: Kind | None = None, *, cluster: Any = None) -> Array:
    """The covariance matrix of the estimates, in the order of `params`.

    Parameters
    ----------
    kind : {"observed", "expected", "opg", "sandwich", "clustered"}, optional
        See `with_cov`. By default, the one behind `se`.
    cluster : array-like or str, optional
        See `with_cov`.

    Returns
    -------
    numpy.ndarray
        NaN for an estimate that is on an edge, or that constraints fix.
    """
    estimate = with_cov(fit, kind, cluster=cluster).estimate
    upper = np.triu(estimate.correlation * estimate.errors * estimate.errors[:, None])
    return upper + np.triu(upper, 1).T


def with_cov(fit: Fit, kind: Kind | None = None, *, cluster: Any = None) -> Fit:
    """The same fit, with another covariance behind its errors, summary, intervals and tests.

    Parameters
    ----------
    kind : {"observed", "expected", "opg", "sandwich", "clustered"}
        The inverse of minus the Hessian; of the Fisher information, which is the Cramér-Rao bound; or of the
        outer product of the scores. The sandwich (HC0) holds even if the model is wrong. With `cluster`, it
        is the clustered one, which also lets the rows of a cluster depend on each other.
    cluster : array-like or str, optional
        A label of any type for each row that the fit was given, or the name of a column in its `data`.

    Returns
    -------
    Fit
        Its `cov_kind` names the kind. Unless that is ``"observed"``, intervals and tests default to Wald's.

    Raises
    ------
    ValueError
        If the model has no such covariance.
    DataError
        If a row of the fit has no cluster, or there is only one.
    """
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"kind must be one of {', '.join(map(repr, _KINDS))}, not {kind!r:.60}")
    label, keys = "cluster", np.empty(0, np.int64)
    if cluster is not None:
        if kind not in (None, "sandwich", "clustered"):
            raise ValueError(f"cluster= goes with the kind 'sandwich', not with {kind!r}")
        if fit.rounds:
            raise ValueError(
                "the clustered covariance needs the rows of each cluster together, but they are spread over "
                "Dask's workers; the plain sandwich needs only sums"
            )
        kind = "clustered"
    elif kind is None or kind == fit.cov_kind:
        return fit
    elif kind == "clustered":
        raise ValueError("the clustered covariance needs cluster=: a label for each row, or a column's name")

    subject = subject_of(fit, f"the {kind} covariance")
    if cluster is not None:
        label, keys = read_clusters(cluster, fit.source.problem)
    core = _core.covariance
    try:
        estimate = core.with_covariance(subject, fit.estimate, fit.source.procedure, core.Kind[kind], keys)
    except core.BadClusters as error:
        raise DataError(f"{label} {error}") from None
    other = type(fit)(fit.source, estimate)
    other.cov_kind, other.clusters = kind, None if cluster is None else keys
    return other
