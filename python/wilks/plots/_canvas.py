"""Axes, and users' text on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._extras import needs

DATA_COLOUR = "0.3"
BAR_COLOUR = "0.8"
_LONGEST = 60  # characters of a name


def axes_for(count: int, ax: Any) -> list[Any]:
    """The caller's axes, or a new figure with so many side by side."""
    if ax is None:
        with needs("plot", "a plot"):
            from matplotlib import pyplot
        size = (4.6 * count + 0.6, 3.8)
        return list(pyplot.subplots(1, count, figsize=size, layout="constrained", squeeze=False)[1][0])
    given = list(np.ravel(ax))
    if len(given) != count or not all(hasattr(axes, "plot") for axes in given):
        raise ValueError(f"ax must be {count} matplotlib axes, not {ax!r:.80}")
    return given


def draw_panels(panels: Mapping[str, Callable[[Any], None]], usual: list[str], kind: Any, ax: Any) -> Any:
    """Draws the `kind` asked for, or else the usual ones, as many as there are axes."""
    if kind is not None and kind not in panels:
        raise ValueError(f"kind must be one of {list(panels)} here, not {kind!r}")
    kinds = [kind] if kind is not None else usual if ax is None else usual[: max(1, np.size(ax))]
    axes = axes_for(len(kinds), ax)
    for name, each in zip(kinds, axes, strict=True):
        panels[name](each)
    return axes[0] if len(axes) == 1 else np.array(axes)


def shortened(name: object) -> str:
    text = str(name)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def label(ax: Any, x: str, y: str, note: str = "") -> None:
    ax.set_xlabel(shortened(x), parse_math=False)
    ax.set_ylabel(shortened(y), parse_math=False)
    if note:
        ax.set_title(note, loc="right", fontsize="small", color=DATA_COLOUR, parse_math=False)


def use_logarithms(ax: Any, axis: str) -> None:
    """With plain numbers, since matplotlib's own labels overlap when there are few decades."""
    from matplotlib import ticker

    ax.set(**{f"{axis}scale": "log"})
    scale = getattr(ax, f"{axis}axis")
    low, high = scale.get_view_interval()
    scale.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    scale.set_major_formatter("{x:g}")
    scale.set_minor_formatter(ticker.NullFormatter())


def legend(ax: Any, entries: Sequence[tuple[Any, str]], place: str = "best") -> None:
    """The names go in afterwards, because matplotlib hides those that begin with an underscore."""
    if earlier := ax.get_legend():  # from another picture on the same axes
        texts = [text.get_text() for text in earlier.get_texts()]
        known = zip(earlier.legend_handles, texts, strict=True)
        entries = [*known, *(entry for entry in entries if shortened(entry[1]) not in texts)]
    handles = [handle for handle, _ in entries]
    box = ax.legend(handles, ["name"] * len(entries), loc=place, edgecolor="none", fontsize="small")
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        text.set(text=shortened(name), parse_math=False)
