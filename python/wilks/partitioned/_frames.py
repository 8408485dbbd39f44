"""Joins pieces of pandas columns."""

import pandas as pd


def joined(parts: list[pd.Series]) -> pd.Series:
    """As Dask joins partitions, whose categories may differ."""
    if all(isinstance(part.dtype, pd.CategoricalDtype) for part in parts):
        return pd.Series(pd.api.types.union_categoricals(parts), name=parts[0].name)
    return pd.concat(parts, ignore_index=True)
