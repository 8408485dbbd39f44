"""The `plot` methods of results. What draws, and matplotlib, are imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from .._comparison import Comparison
    from .._result import Fit
    from ..inference.profiles import Profile, Region


def plot_fit(
    fit: Fit,
    kind: Literal["density", "qq", "survival", "residuals", "path"] | None = None,
    *,
    ax: Any = None,
    params: Sequence[str] | None = None,
    rng: Any = 0,
) -> Any:
    """Draw the fit against its data.

    Parameters
    ----------
    kind : {"density", "qq", "survival", "residuals", "path"}, optional
        The density over a histogram; a Q-Q plot with a band; the survival curve against Kaplan-Meier's or
        Turnbull's; quantile residuals against fitted values; or the optimiser's path. By default, the one or
        two that suit the model.
    ax : matplotlib Axes, or a sequence of them, optional
        Where to draw, one for each picture. By default, a new figure.
    params : (str, str), optional
        For the path: the plane to draw it in, in place of the log-likelihood by iteration.
    rng : int or numpy.random.Generator
        For randomised residuals, and for the choice among too many rows.

    Returns
    -------
    matplotlib Axes, or an array of them
    """
    from ._fits import draw_fit

    return draw_fit(fit, kind, ax, params, rng)


def plot_comparison(
    table: Comparison,
    kind: Literal["aic", "density", "survival"] | None = None,
    *,
    ax: Any = None,
    top: int = 3,
) -> Any:
    """Draw the ranking, and the best fits against the data.

    Parameters
    ----------
    kind : {"aic", "density", "survival"}, optional
        By default the ranking, and beside it whichever of the others suits the data.
    ax : matplotlib Axes, or a sequence of them, optional
        Where to draw, one for each picture. By default, a new figure.
    top : int
        How many fits to draw against the data.

    Returns
    -------
    matplotlib Axes, or an array of them
    """
    from ._fits import draw_comparison

    return draw_comparison(table, kind, ax, top)


def plot_profile(profile: Profile, *, ax: Any = None) -> Any:
    """Draw the profile below its top, with its interval, on `ax` or a new figure. Returns the axes."""
    from ._profiles import draw_profile

    return draw_profile(profile, ax)


def plot_region(region: Region, *, ax: Any = None) -> Any:
    """Draw the region and the estimate, on `ax` or a new figure. Returns the axes."""
    from ._profiles import draw_region

    return draw_region(region, ax)
