"""The ranges of parameters."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

import numpy as np

from ._expr import Value


@dataclass(frozen=True)
class Domain:
    """The values that a parameter may take."""

    lower: float
    upper: float
    closed: bool = False  # a finite end gives a distribution too
    whole: bool = False
    known: bool = False  # the user must give it, as the trials of a binomial

    def excludes(self, value: Value) -> list[Value]:
        """Conditions, for numbers or traced values, of which one holds if the value is out of range."""
        below = value < self.lower if self.closed and self.lower > -inf else value <= self.lower
        above = value > self.upper if self.closed and self.upper < inf else value >= self.upper
        return [below, above, np.floor(value) != value] if self.whole else [below, above]

    @property
    def is_positive(self) -> bool:
        return self.lower > 0 or (self.lower == 0 and not self.closed)

    def __str__(self) -> str:
        kind = "a whole number" if self.whole else "a finite number"
        below, above = (">=", "<=") if self.closed else (">", "<")
        ends = [f"{below} {self.lower:g}"] * (self.lower > -inf) + [f"{above} {self.upper:g}"] * (
            self.upper < inf
        )
        return f"{kind} {' and '.join(ends)}".strip()


real = Domain(-inf, inf)
positive = Domain(0, inf)
nonnegative = Domain(0, inf, closed=True)
unit = Domain(0, 1, closed=True)
known_count = Domain(0, inf, closed=True, whole=True, known=True)


def interval(lower: float, upper: float) -> Domain:
    """The domain of a parameter that lies strictly between two numbers, of which one may be infinite."""
    if not lower < upper:
        raise ValueError(f"an interval needs lower < upper, not {lower} and {upper}")
    return Domain(float(lower), float(upper))
