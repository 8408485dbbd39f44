"""A table of results, as text and as HTML."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Sequence
from math import floor, isfinite, isnan, log10
from typing import NamedTuple

_WIDTH = 100
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


class Table(NamedTuple):
    """All of it is plain text. The first cell of a row is its name."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str]
    words: Collection[int] = (0,)  # the columns that are aligned to the left

    def text(self) -> str:
        parts = [_printable(self.title)]
        if self.rows:
            parts.append("\n".join(self._lines()))
        if self.notes:
            wrapped = (textwrap.fill(_printable(note), _WIDTH, subsequent_indent="  ") for note in self.notes)
            parts.append("\n".join(wrapped))
        return "\n\n".join(parts)

    def _lines(self) -> list[str]:
        rows = [list(map(_printable, row)) for row in (self.headings, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        styles = [f"{'<' if k in self.words else '>'}{width}" for k, width in enumerate(widths)]
        return ["  ".join(map(format, row, styles)).rstrip() for row in rows]

    def html(self) -> str:
        parts = [f"<p><strong>{_as_html(self.title)}</strong></p>"]
        if self.rows:
            body = "".join(self._row(row, "td") for row in self.rows)
            parts.append(
                f"<table><thead>{self._row(self.headings, 'th')}</thead><tbody>{body}</tbody></table>"
            )
        if self.notes:
            parts.append(f"<p>{'<br>'.join(map(_as_html, self.notes))}</p>")
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _row(self, cells: Sequence[str], tag: str) -> str:
        tagged = (
            f'<{tag} style="text-align: {"left" if k in self.words else "right"}">{_as_html(cell)}</{tag}>'
            for k, cell in enumerate(cells)
        )
        return f"<tr>{''.join(tagged)}</tr>"


def _printable(text: str) -> str:
    """A line break in a user's label would tear the table, and an escape would command the terminal."""
    return text.translate(_CONTROLS)


def _as_html(text: str) -> str:
    from html import escape  # whose table of entities would slow the import

    return escape(text).replace("   ", " &emsp; ")


def estimate_cells(estimate: float, error: float, low: float, high: float) -> list[str]:
    """With enough digits to show two of the error, and a dash for what is missing."""
    has_error = isfinite(error) and error > 0
    spread = error if has_error else (high - low) / 4
    digits = 6
    if isfinite(estimate) and isfinite(spread) and spread > 0:
        digits = min(17, max(5, floor(log10(max(abs(estimate), spread)) - log10(spread)) + 3))
    ends = ["-" if isnan(end) else f"{end:.{digits}g}" for end in (low, high)]
    if has_error:
        return [f"{estimate:.{digits}g}", f"{error:.3g}", *ends]
    return [f"{estimate:.{max(digits, 10)}g}", "-", *ends]
