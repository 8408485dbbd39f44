"""The slot of a linear predictor."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sized
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from .._columns import is_lazy
from .._curves import Predictor
from .._extras import needs
from .._pickled import Pickled
from .._slots import check_prior
from ._links import LINKS, LinkName

if TYPE_CHECKING:
    from .._model import Model
    from ._formula import Formula


class Linear(Predictor, Pickled):
    """A parameter that depends on covariates: ``link(parameter) = X @ coefficients + offset``.

    The coefficients are named after the slot and the column, as in ``"scale:age"``.

    Parameters
    ----------
    design : str or matrix
        A formula such as ``"age + C(sex)"`` over the columns of `data`; it has an intercept unless it begins
        with ``0 +``, and needs the package formulaic. Or a matrix, which is used as given and read in place:
        an array (its columns are ``x0``, ``x1``, ...), a ``scipy.sparse`` matrix or a table.
    link : {"identity", "log", "logit", "probit", "cloglog", "inverse"}, optional
        By default the one that keeps the parameter in its domain: identity, log or logit.
    offset : array-like, str or float, optional
        Added to the predictor, on the scale of the link.
    exposure : array-like, str or float, optional
        Its logarithm is added to the predictor.
    prior : distribution, optional
        For each coefficient but the intercept, such as ``wk.Normal(0, 2.5)``. The estimate is then the mode
        of the posterior, which exists even for separated data and collinear columns.

    Examples
    --------
    >>> model = wk.Poisson(mu=wk.Linear("age + C(region)", exposure="years"))  # doctest: +SKIP
    """

    def __init__(
        self,
        design: Any,
        *,
        link: LinkName | None = None,
        offset: Any = None,
        exposure: Any = None,
        prior: Model | None = None,
    ) -> None:
        if link is not None and link not in LINKS:
            raise ValueError(f"link must be one of {LINKS}, not {link!r}")
        if prior is not None:
            check_prior(prior)
            if prior.law.discrete:
                raise ValueError(f"coefficients need a continuous prior, not {prior!r}")
        self.formula: Formula | None = None
        self.matrix = None if isinstance(design, str) else design
        if isinstance(design, str):
            caller = sys._getframe(1)
            self.formula = _parse(design, {**caller.f_globals, **caller.f_locals})
        self.link, self.prior = link, prior
        self.offset, self.exposure = offset, exposure

    def __repr__(self) -> str:
        options = {"link": self.link, "offset": self.offset, "exposure": self.exposure}
        shown = [_show(self.formula.text if self.formula else self.matrix)]
        shown += [f"{name}={_show(value)}" for name, value in options.items() if value is not None]
        shown += [f"prior={self.prior!r}"] * (self.prior is not None)
        return f"Linear({', '.join(shown)})"


def _parse(text: str, scope: dict[str, Any]) -> Formula:
    with needs("formula", "a formula (unlike a matrix)"):
        from ._formula import Formula
    return Formula(text, scope)


def _show(value: Any) -> str:
    """Never the rows themselves, since the title of a fit goes into its dict."""
    if is_lazy(value):
        return "<Dask values>"
    if isinstance(value, str | Number):
        return repr(value)
    shape = getattr(value, "shape", None)
    if isinstance(value, Mapping) and value:
        shape = (*np.shape(next(iter(value.values()))), len(value))
    elif shape is None:
        shape = (len(value),) if isinstance(value, Sized) else ("some",)
    return f"<{' x '.join(map(str, shape))} values>" if shape else repr(value)
