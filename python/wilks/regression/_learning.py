"""formulaic's transforms that remember their data, made to learn from the finite values alone.

One infinite value would otherwise spoil every row, so that an error would blame the first of them, and one
bad group of `fit_many` would cost all the others.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS


def _from_finite(transform: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(transform)
    def guarded(values: Any, *args: Any, _state: Any = None, **options: Any) -> Any:
        is_column = np.ndim(values) == 1 and getattr(getattr(values, "dtype", None), "kind", "") == "f"
        is_finite = np.isfinite(np.asarray(values, float)) if is_column else np.True_
        if is_finite.all():
            return transform(values, *args, _state=_state, **options)
        state, numbers = {} if _state is None else _state, np.where(is_finite, values, np.nan)
        if not state and is_finite.any():
            transform(numbers[is_finite], *args, _state=state, **options)
        result = transform(numbers, *args, _state=state, **options)
        for column in result.values() if isinstance(result, dict) else ():
            column[~is_finite] = np.nan  # a spline of degree 0 has zeros there
        return result

    return guarded


LEARNING_TRANSFORMS = {
    name: _from_finite(TRANSFORMS[name])
    for name in ("center", "scale", "standardize", "poly", "bs", "cc", "cr", "cs")
}
