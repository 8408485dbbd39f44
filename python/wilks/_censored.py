"""Responses that are known only to lie in intervals."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np

Form = Literal["exact", "interval", "right", "below", "above"]


class Censored:
    """Responses that each lie in ``(lower, upper]``. Pass it as `y`.

    Equal ends are an exact value, and an infinite end is open. A missing end is an error under any
    `nan_policy`, because it is too often meant as an open one. With counts as weights, it fits a histogram.

    Parameters
    ----------
    lower, upper : array-like, str or float
        Columns, or their names in `data`. One of them may be a number.
    """

    def __init__(self, lower: Any, upper: Any) -> None:
        self.form: Form = "interval"
        self.parts = {"lower": lower, "upper": upper}

    @classmethod
    def _of(cls, form: Form, **parts: Any) -> Self:
        censored = cls(None, None)
        censored.form, censored.parts = form, parts
        return censored

    @classmethod
    def right(cls, time: Any, observed: Any) -> Self:
        """Lifetimes: `time` is exact where `observed` is true or 1, and else it was outlived."""
        return cls._of("right", time=time, observed=observed)

    @classmethod
    def below(cls, y: Any, limit: Any) -> Self:
        """A value at or below `limit` is known only to be so, as under a detection limit (Tobit)."""
        return cls._of("below", y=y, limit=limit)

    @classmethod
    def above(cls, y: Any, limit: Any) -> Self:
        """A value at or above `limit` is known only to be so, as under a policy limit or top-coding."""
        return cls._of("above", y=y, limit=limit)


def is_scipy_censored(y: object) -> bool:
    return type(y).__name__ == "CensoredData" and type(y).__module__.startswith("scipy.")


def from_scipy(y: Any) -> Censored:
    """scipy's CensoredData has no public view of its values, and does not keep their order."""
    lower = [y._uncensored, np.full(len(y._left), -np.inf), y._right, y._interval[:, 0]]
    upper = [y._uncensored, y._left, np.full(len(y._right), np.inf), y._interval[:, 1]]
    return Censored(np.concatenate(lower), np.concatenate(upper))
