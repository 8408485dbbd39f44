"""The entry point, and its result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array, as_numbers
from .._curves import Curve
from .._procedure import thread_count
from .._tables import Table, estimate_cells
from ._equations import Sample, solve_equations, solve_mean

_MOST_SECONDS = 1.0  # after which printing begins no further interval


def empirical_likelihood(
    y: Any,
    equations: Callable[..., Any] | None = None,
    *,
    data: Any = None,
    start: Mapping[str, float] | None = None,
    nan_policy: Literal["raise", "omit"] = "raise",
    threads: int | None = None,
) -> EmpiricalLikelihood:
    """Tests and intervals without a family, from the likelihood of weights on the observed rows.

    Parameters
    ----------
    y : array-like, table, str or list of str
        A vector, a matrix or a table with a row for each observation, or names of columns in `data`.
    equations : callable, optional
        Gives one value or a list of them for a row, each with mean zero at the true parameters. It is written
        with NumPy, as a family is. Positional arguments are columns: those of a table by name, and otherwise
        in order. Keyword-only arguments are parameters, and a default is a start. Without it, the parameter
        is the mean.
    data : mapping or table, optional
        The table whose columns `y` names.
    start : mapping, optional
        Starting values for any of the parameters of `equations`.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error or drops its row.
    threads : int, optional
        At most this many; by default, every processor. The result does not depend on it.

    Returns
    -------
    EmpiricalLikelihood

    Examples
    --------
    >>> empirical_likelihood([1.0, 2.0, 6.0]).test(7).pvalue
    0.0
    >>> moments = lambda y, *, mu, var: [y - mu, (y - mu) ** 2 - var]
    >>> round(empirical_likelihood([1.0, 2.0, 4.0, 5.0], moments).estimate["var"], 9)
    2.5
    """
    count = thread_count(threads)
    if equations is None:
        if start is not None:
            raise ValueError("start is for the parameters of equations; a mean needs none")
        return _OfMean(Sample(y, data, None, nan_policy), count)
    if not callable(equations):
        raise TypeError("equations must be a function, such as lambda y, *, mu: y - mu")
    curve = Curve(equations, "equations")
    sample = Sample(y, data, curve.columns, nan_policy)
    core, equation_count = solve_equations(curve, sample.columns, start, count)
    return EmpiricalLikelihood(core, list(curve.defaults), equation_count, len(sample.columns[0].values))


class EmpiricalTest(NamedTuple):
    """Minus twice the log of an empirical likelihood ratio, with its chi-square p-value."""

    statistic: float
    df: int
    pvalue: float


def _test(log_ratio: float, df: int) -> EmpiricalTest:
    from scipy.special import chdtrc

    statistic = abs(2 * log_ratio)
    return EmpiricalTest(statistic, df, float(chdtrc(df, statistic)))


class EmpiricalLikelihood:
    """The maximum of an empirical likelihood. `wilks.empirical_likelihood` makes it.

    Attributes
    ----------
    nobs : int
        The number of rows that were used.
    """

    def __init__(self, core: _core.empirical.Likelihood, names: list[Any], equations: int, nobs: int) -> None:
        self._core, self._names, self._equations = core, names, equations
        self.nobs = nobs

    def _shaped(self, values: list[Any]) -> Any:
        """From a value for each parameter."""
        return dict(zip(self._names, values, strict=True))

    def _focus(self, held: list[int]) -> tuple[_core.empirical.Likelihood, list[int]]:
        """A likelihood with the same profile in these parameters, and their positions in it."""
        return self._core, held

    @property
    def estimate(self) -> Any:
        """The mean, as a number or a vector; for equations, a dict by name."""
        return self._shaped(self._core.estimates.tolist())

    @property
    def se(self) -> Any:
        """Its standard errors, from the curvature at the maximum."""
        return self._shaped(self._core.errors.tolist())

    @property
    def weights(self) -> Array:
        """Each row's probability at the estimate. They are equal unless there are spare equations."""
        return np.asarray(self._core.weights([], np.empty(0)))

    def weights_at(self, value: Any) -> Array:
        """Each row's probability under a null, which is given as for `test`."""
        held, values = self._null(value)
        core, held = self._focus(held)
        if (weights := core.weights(held, values)) is None:
            raise ValueError(f"no weights give {value!r:.100}: it is not inside the convex hull of the data")
        return weights

    def test(self, value: Any) -> EmpiricalTest:
        """The likelihood ratio test of a value.

        Parameters
        ----------
        value : float, array-like or mapping
            A value for every parameter, in their order, or a mapping for some; the others are then profiled
            out. The entries of a mean go by their columns' names, or by number for a matrix.

        Returns
        -------
        EmpiricalTest
            `statistic`, `df` and `pvalue`. Outside the convex hull of the data, or on its edge, the
            likelihood is zero: the statistic is infinite and the p-value 0.
        """
        held, values = self._null(value)
        core, held = self._focus(held)
        return _test(core.profile(held, values), len(held))

    def overidentification(self) -> EmpiricalTest:
        """The test that all equations hold, if there are more of them than parameters."""
        if self._equations == len(self._names):
            raise ValueError("there are as many equations as parameters, so none is left over to test")
        return _test(self._core.log_ratio, self._equations - len(self._names))

    def confint(self, name: Any = None, level: float = 0.95) -> Any:
        """The values that `test` does not reject, for each parameter with the others profiled out.

        Parameters
        ----------
        name : str or int, optional
            One parameter, or one column of a mean.
        level : float
            The coverage.

        Returns
        -------
        tuple, ndarray or dict
            ``(low, high)`` for one parameter or a single mean, a row of them for each entry of a vector mean,
            and else a dict of them. An end is infinite where the likelihood never falls far enough.
        """
        from scipy.special import chdtri

        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, as 0.95 is, not {level!r}")
        drop = float(chdtri(1, 1 - level)) / 2
        if name is not None:
            return self._interval(self._position(name), drop)
        return self._shaped([self._interval(k, drop) for k in range(len(self._names))])

    def _interval(self, position: int, drop: float) -> tuple[float, float]:
        core, [position] = self._focus([position])
        return core.bound(position, drop, -1), core.bound(position, drop, 1)

    def _position(self, name: Any) -> int:
        if self._names.count(name) != 1:
            raise ValueError(f"{name!r} does not name one of the parameters {self._names!r:.300}")
        return self._names.index(name)

    def _null(self, value: Any) -> tuple[list[int], Array]:
        held = list(range(len(self._names)))
        if hasattr(value, "keys"):
            value = dict(value.items())
            held, value = [self._position(name) for name in value], list(value.values())
        values = np.atleast_1d(as_numbers(value, "value")).astype(float)
        if not held or values.shape != (len(held),) or np.isnan(values).any():
            raise ValueError(
                f"value must have a number for each of {self._names!r:.300}, or map some of them to numbers"
            )
        return held, values

    def _table(self) -> Table:
        head = f"Empirical likelihood of {self.nobs:,} observations"
        headings = ["", "estimate", "std. error", "95% lower", "95% upper"]
        rows, deadline = [], monotonic() + _MOST_SECONDS
        for name, estimate, error in zip(self._names, self._core.estimates, self._core.errors, strict=True):
            interval = np.nan, np.nan
            with suppress(RuntimeError, ValueError):
                interval = self.confint(name) if monotonic() < deadline else interval
            rows.append([str(name), *estimate_cells(estimate, error, *interval)])
        notes = []
        if self._equations > len(self._names):
            statistic, df, pvalue = self.overidentification()
            notes.append(f"That all equations hold: chi-square {statistic:.4g} on {df} df, p = {pvalue:.3g}")
        return Table(head, headings, rows, notes)

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


class _OfMean(EmpiricalLikelihood):
    def __init__(self, sample: Sample, threads: int) -> None:
        self._sample, self._threads = sample, threads
        names, rows = ["mean"] if sample.is_vector else sample.names, len(sample.columns[0].values)
        super().__init__(solve_mean(sample.columns, threads), names, len(names), rows)

    def _shaped(self, values: list[Any]) -> Any:
        return values[0] if self._sample.is_vector else np.array(values)

    def _focus(self, held: list[int]) -> tuple[_core.empirical.Likelihood, list[int]]:
        """A mean that is free restricts no weights, so its column drops out."""
        if len(held) == len(self._names):
            return self._core, held
        return solve_mean([self._sample.columns[k] for k in held], self._threads), list(range(len(held)))
