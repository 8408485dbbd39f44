"""The entry point, and its result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array, as_numbers
from .._curves import Curve
from .._procedure import thread_count
from .._tables import Table, estimate_cells
from ..inference.intervals import checked_level, normal_quantile
from ._equations import Solution, solve_equations, solve_mean
from ._sample import Sample, read_sample

# Of the intervals that printing finds: each costs the rows times the square of equations plus parameters.
_MOST_WORK = 2 * 10**8
_LEAST_ROWS = 2000  # which a pass costs anyway


def empirical_likelihood(
    y: Any,
    equations: Callable[..., Any] | None = None,
    *,
    data: Any = None,
    weights: Any = None,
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
    weights : array-like or str, optional
        Frequencies: weight 2 equals the row twice.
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
        return _OfMean(read_sample(y, data, weights, None, nan_policy), count)
    if not callable(equations):
        raise TypeError("equations must be a function, such as lambda y, *, mu: y - mu")
    curve = Curve(equations, "equations")
    sample = read_sample(y, data, weights, curve.columns, nan_policy)
    return EmpiricalLikelihood(sample, count, solve_equations(curve, sample, start, count), [*curve.defaults])


class EmpiricalTest(NamedTuple):
    """Minus twice the log of an empirical likelihood ratio, with its chi-square p-value."""

    statistic: float
    df: int
    pvalue: float


def _test(log_ratio: float, df: int) -> EmpiricalTest:
    from scipy.special import chdtrc

    statistic = abs(2 * log_ratio)
    return EmpiricalTest(statistic, df, float(chdtrc(df, statistic)))


def _drop(level: float) -> float:
    return normal_quantile((1 - checked_level(level)) / 2) ** 2 / 2


class EmpiricalLikelihood:
    """The maximum of an empirical likelihood. `wilks.empirical_likelihood` makes it.

    Attributes
    ----------
    nobs : int or float
        The number of rows that were used, or the sum of their weights.
    """

    def __init__(self, sample: Sample, threads: int, solution: Solution, names: list[Any]) -> None:
        self._sample, self._threads, self._solution, self._names = sample, threads, solution, names
        self._core, self._equations = solution.core, len(solution.system.values)
        self.nobs = sample.nobs

    def __reduce__(self) -> Any:
        from ._saving import reduce  # which builds on this module

        return reduce(self)

    def _interval_work(self) -> int:
        """For each row."""
        return (self._equations + len(self._names)) ** 2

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
        """Each row's probability at the estimate. It follows the frequency, unless equations are spare."""
        return self._sample.spread(np.asarray(self._core.weights([], np.empty(0))))

    def weights_at(self, value: Any) -> Array:
        """Each row's probability under a null, which is given as for `test`."""
        held, values = self._null(value)
        core, held = self._focus(held)
        if (weights := core.weights(held, values)) is None:
            raise ValueError(f"no weights give {value!r:.100}: it is not inside the convex hull of the data")
        return self._sample.spread(weights)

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
        drop = _drop(level)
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
        head = f"Empirical likelihood of {self.nobs:,.15g} observations"
        headings = ["", "estimate", "std. error", "95% lower", "95% upper"]
        affordable = _MOST_WORK // (
            self._interval_work() * (len(self._sample.columns[0].values) + _LEAST_ROWS)
        )
        rows, numbers = [], zip(self._names, self._core.estimates, self._core.errors, strict=True)
        for k, (name, estimate, error) in enumerate(numbers):
            interval = np.nan, np.nan
            with suppress(RuntimeError, ValueError):
                interval = self._interval(k, _drop(0.95)) if k < affordable else interval
            rows.append([str(name), *estimate_cells(estimate, error, *interval)])
        notes = ["confint() gives the intervals that are left out."] * (affordable < len(rows))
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
        super().__init__(
            sample, threads, solve_mean(sample, threads), ["mean"] if sample.is_vector else sample.names
        )

    def _interval_work(self) -> int:
        return 4

    def _shaped(self, values: list[Any]) -> Any:
        return values[0] if self._sample.is_vector else np.array(values)

    def _focus(self, held: list[int]) -> tuple[_core.empirical.Likelihood, list[int]]:
        """A mean that is free restricts no weights, so its column drops out."""
        if len(held) == len(self._names):
            return self._core, held
        part = self._sample._replace(columns=[self._sample.columns[k] for k in held])
        return solve_mean(part, self._threads).core, list(range(len(held)))
