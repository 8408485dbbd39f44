"""The likelihood-ratio test of two fits, or of two sets of them."""

from __future__ import annotations

from typing import Any, Literal

from ._result import Fit
from .inference.nested import test_nested
from .many import Fits
from .many._nested import test_groups


def lr_test(
    small: Fit | Fits,
    large: Fit | Fits,
    *,
    kind: Literal["lr", "bootstrap"] = "lr",
    boundary: bool | None = None,
    n: int = 999,
    rng: Any = None,
    threads: int | None = None,
) -> Any:
    """Test a model against a larger one that contains it, by the ratio of their likelihoods.

    Parameters
    ----------
    small, large : Fit or Fits
        Of the same observations, with the same weights, censoring, truncation and omitted rows.
    kind : {"lr", "bootstrap"}
        ``"bootstrap"`` takes the distribution of the statistic from samples of `small`. It is needed for the
        number of a mixture's components.
    boundary : bool, optional
        Whether `small` puts one parameter of `large` on a boundary. By default, what the models show: fixed
        slots, constraints, a family's limits and extra zeros. Two fits of `maximize` may need it.
    n, rng, threads
        For the bootstrap, as in `Fit.test`.

    Returns
    -------
    HypothesisTest
        With `statistic`, `df` and `pvalue`. For two results of `fit_many`, these are arrays over the groups.

    Raises
    ------
    ValueError
        If the data differ, if the fits are in the wrong order or plainly not nested, or if only the bootstrap
        can give the p-value.

    Examples
    --------
    >>> wk.lr_test(wk.fit(wk.Poisson, counts), wk.fit(wk.NegativeBinomial, counts)).pvalue
    """
    if isinstance(small, Fit) and isinstance(large, Fit):
        return test_nested(small, large, boundary, kind, n, rng, threads)
    if not isinstance(small, Fits) or not isinstance(large, Fits) or type(small) is not type(large):
        raise TypeError("lr_test takes two results of wk.fit or wk.maximize, or two of wk.fit_many")
    if kind != "lr":
        raise ValueError("many groups have only kind='lr'; a bootstrap is for one group, fits[i]")
    return test_groups(small, large, boundary)
