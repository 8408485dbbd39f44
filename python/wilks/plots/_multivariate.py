"""Pictures of a multivariate fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf, pi
from typing import Any

import numpy as np

from .._columns import Array
from ..families import Beta, Binomial
from ..multivariate import Dirichlet
from ..multivariate._elliptical import Elliptical
from ..multivariate._source import MultivariateSource
from ..regression._residuals import quantile_residuals
from ..special import ndtri
from ._canvas import DATA_COLOUR, label, legend
from ._quantiles import against, band, order_statistics
from ._rows import MOST_POINTS, choose, column_name

_MOST_COLUMNS = 8


def panels(source: MultivariateSource, rng: Any) -> dict[str, Callable[[Any], None]]:
    rows, dist, generator = source.rows, source.distribution, np.random.default_rng(rng)
    used = np.flatnonzero(rows.used())
    chosen, note = choose(len(used), rows.weights and rows.weights.values[used], MOST_POINTS, generator)
    y = np.column_stack([values[used[chosen]] for _, values in rows.columns]).astype(float)
    if (is_partial := np.isnan(y).any(axis=1)).all():
        raise ValueError("a plot shows complete rows, and there are none")
    if is_partial.any():
        y, note = y[~is_partial], "; ".join(filter(None, [note, "complete rows only"]))
    names = [column_name(column.label) for column in rows.columns]
    if not isinstance(dist, Elliptical):
        return {"qq": partial(_margins, y, dist, names, note, generator)}
    contours = {"density": partial(_ellipses, y, dist, names, note)} if len(names) > 1 else {}
    return {**contours, "qq": partial(_distances, y, dist, note)}


def _radius(dist: Elliptical, columns: int, share: Any) -> Array:
    """The quantile of the Mahalanobis distance in so many columns."""
    from scipy.special import chdtri, fdtri

    squares = chdtri(columns, 1 - share) if dist._df == inf else columns * fdtri(columns, dist._df, share)
    return np.asarray(np.sqrt(squares))


def _ellipses(y: Array, dist: Elliptical, names: list[str], note: str, ax: Any) -> None:
    many = len(y) > 1000
    style = {"markersize": 2 if many else 3.5, "markeredgewidth": 0, "rasterized": many}
    ax.plot(*y.T[:2], "o", color=DATA_COLOUR, alpha=0.3 if many else 0.7, **style)
    angles = np.linspace(0, 2 * pi, 200)
    outline = dist._factor[:2, :2] @ [np.cos(angles), np.sin(angles)]
    entries = []
    for share, line in ((0.5, "-"), (0.95, "--")):
        points = dist._centre[:2, None] + _radius(dist, 2, share) * outline
        entries.append((ax.plot(*points, line, color="C1")[0], f"{share:.0%} of the fitted mass"))
    label(ax, names[0], names[1], note)
    legend(ax, entries)


def _distances(y: Array, dist: Elliptical, note: str, ax: Any) -> None:
    from scipy.linalg import solve_triangular

    whitened = solve_triangular(dist._factor, (y - dist._centre).T, lower=True)
    against(ax, np.linalg.norm(whitened, axis=0), partial(_radius, dist, y.shape[1]))
    label(ax, "fitted quantile", "Mahalanobis distance", note)


def _margins(y: Array, dist: Any, names: list[str], note: str, rng: np.random.Generator, ax: Any) -> None:
    """A share is a beta, and a count is a binomial of its row's total."""
    expected, entry = band(ax, order_statistics(y[:, 0])[0], ndtri)
    [vector], entries = dist.params.values(), []
    for j, name in enumerate(names[:_MOST_COLUMNS]):
        if isinstance(dist, Dirichlet):
            margin: Any = Beta(vector[j], np.delete(vector, j).sum())
        else:
            margin = Binomial(vector[j], trials=y.sum(axis=1))
        _, ordered = order_statistics(quantile_residuals(margin, y[:, j], y[:, j], None, None, rng=rng))
        entries.append((ax.plot(expected, ordered, "o", color=f"C{j + 1}", markersize=2.5)[0], name))
    hidden = f"the first {_MOST_COLUMNS} columns" * (len(names) > _MOST_COLUMNS)
    label(
        ax,
        "normal quantile",
        "randomised " * dist.discrete + "quantile residual",
        "; ".join(filter(None, [note, hidden])),
    )
    legend(ax, [*entries, entry], "upper left")
