"""Maximum likelihood for a log-likelihood that is any Python function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod
from typing import Any

import numpy as np

from . import _core
from ._columns import Array
from ._errors import EstimationError
from ._function_source import FunctionSource
from ._procedure import Method, procedure
from ._result import Fit
from ._verdicts import verified


def maximize(
    f: Callable[..., Any],
    start: Mapping[str, Any],
    *,
    bounds: Mapping[str, tuple[Any, Any]] | None = None,
    gradient: Callable[..., Any] | None = None,
    constraints: Any = (),
    method: Method = "auto",
) -> Fit:
    """Maximise a log-likelihood that is written as a Python function.

    Parameters
    ----------
    f : callable
        ``f(**params)`` gives the log-likelihood: a number, or a vector with a term for each observation.
        With terms, the fit knows `nobs` and `bic`, and ``method="bhhh"`` works. Where the model is undefined,
        `f` may return NaN or ``-inf``; NumPy's floating-point warnings are silenced meanwhile.
    start : mapping
        A number or an array for each parameter, at which `f` is finite.
    bounds : mapping, optional
        ``(low, high)`` for any of the parameters. An end is None, a number, or an array that broadcasts to
        the parameter. Bounds are closed: `f` may be called on them, and never outside.
    gradient : callable, optional
        ``gradient(**params)`` gives the derivatives of the whole log-likelihood: a mapping by name, or one
        flat vector in the order of `start`. By default they are numerical.
    constraints : sequence of Equal or AtLeast, optional
        Restrictions on the parameters, as for `fit`.
    method : {"auto", "newton", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"}
        ``"auto"`` is BFGS, and Newton's method from the start if that finds no maximum.

    Returns
    -------
    Fit
        A verified local maximum, with the status ``"converged"`` or ``"boundary"``.

    Raises
    ------
    EstimationError
        If no maximum exists, or none could be verified.
    ValueError
        If `f` is not finite at the start, or its values contradict `gradient`.

    Examples
    --------
    >>> y = np.array([1.0, 2.0, 6.0])
    >>> fit = maximize(lambda rate: np.log(rate) - rate * y, {"rate": 1.0})
    >>> round(fit.params["rate"], 6)
    0.333333
    """
    if not callable(f) or not (gradient is None or callable(gradient)):
        raise TypeError("f and gradient must be functions that take the parameters as keywords")
    shapes, first = _flatten(start)
    box = None if bounds is None else _box(bounds, shapes, first)
    search = procedure(method, constraints, shapes)
    with np.errstate(all="ignore"):
        estimate = _core.FunctionSubject(f, gradient, shapes, first, box).fit(search)
    hint = " If f is a negative log-likelihood, as minimisers take, change its sign."
    try:
        return verified(Fit(FunctionSource(f, gradient, shapes, first, box, search, estimate), estimate))
    except EstimationError as error:
        if error.status == "unbounded" and estimate.loglik > 0:
            error.args = (error.args[0] + hint, *error.args[1:])
        raise


def _numbers(value: Any, what: str, name: str) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{what}[{name!r}] must hold real numbers, not {value!r}")
    return array.astype(float, copy=False)


def _flatten(start: Mapping[str, Any]) -> tuple[dict[str, tuple[int, ...]], Array]:
    if not hasattr(start, "items") or not all(isinstance(name, str) for name, _ in start.items()):
        raise TypeError(f"start must map the names of f's parameters to numbers or arrays, not {start!r}")
    arrays = {name: _numbers(value, "start", name) for name, value in start.items()}
    if not any(array.size for array in arrays.values()):
        raise ValueError("start has no parameters")
    flat = np.concatenate(list(arrays.values()), axis=None)
    if not np.isfinite(flat).all():
        name = next(name for name, array in arrays.items() if not np.isfinite(array).all())
        raise ValueError(f"start[{name!r}] must be finite, not {start[name]!r}")
    return {name: array.shape for name, array in arrays.items()}, flat


def _box(
    bounds: Mapping[str, tuple[Any, Any]], shapes: dict[str, tuple[int, ...]], start: Array
) -> tuple[Array, Array]:
    if not isinstance(bounds, Mapping):
        raise TypeError(f"bounds must map names to (low, high), not {bounds!r}")
    if unknown := [name for name in bounds if name not in shapes]:
        raise ValueError(f"bounds names {unknown[0]!r}, but the parameters are {list(shapes)}")
    lower, upper, last = np.full_like(start, -np.inf), np.full_like(start, np.inf), 0
    for name, shape in shapes.items():
        part = slice(last, last := last + prod(shape))
        if name not in bounds:
            continue
        if not hasattr(bounds[name], "__len__") or len(bounds[name]) != 2:
            raise TypeError(f"bounds[{name!r}] must be (low, high), not {bounds[name]!r}")
        lower[part] = _end(bounds[name][0], -np.inf, name, shape)
        upper[part] = _end(bounds[name][1], np.inf, name, shape)
        if not (lower[part] < upper[part]).all():
            raise ValueError(f"bounds[{name!r}] must have low < high, not {bounds[name]!r}")
        if not ((lower[part] <= start[part]) & (start[part] <= upper[part])).all():
            raise ValueError(f"start[{name!r}] lies outside its bounds {bounds[name]!r}")
    return lower, upper


def _end(end: Any, infinity: float, name: str, shape: tuple[int, ...]) -> Array:
    entries = np.asarray(end, dtype=object)
    filled = _numbers([infinity if entry is None else entry for entry in entries.flat], "bounds", name)
    try:
        return np.broadcast_to(filled.reshape(entries.shape), shape).ravel()
    except ValueError:
        raise ValueError(
            f"bounds[{name!r}] has shape {entries.shape}, but the parameter has {shape}"
        ) from None
