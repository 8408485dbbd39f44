"""The `progress` option of long calls."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from time import monotonic
from typing import Any, TypeAlias

from ._core import service
from ._extras import needs

Progress: TypeAlias = bool | Callable[[int, int | None], object] | None

_LONG_SECONDS = 2.0  # after which a bar appears by default


@contextmanager
def reporting(progress: Progress, unit: str, total: int = 0) -> Iterator[Callable[[int], None]]:
    """Shows the progress of the core's calls within the block, which count it by `watch::advance`.

    `unit` is a plural such as "groups"; "steps" counts those of the searches instead. Without a `total`, it
    is what the core announces by `watch::expect`, if anything. Work that Python drives is counted by calling
    the block's value with the units that were finished.
    """
    show = _show(progress, unit)
    meter = service.Meter(show, unit == "steps", total)

    def advance(units: int) -> None:
        meter.done += units
        if show:
            show(meter.done, meter.total)

    token = service.METER.set(meter)
    try:
        yield advance
        if show:
            final = max(meter.done, meter.total, 1)
            show(final, final)
    finally:
        service.METER.reset(token)
        if isinstance(show, _Bar):
            show.close()


def _show(progress: Progress, unit: str) -> Callable[[int, int], None] | None:
    if progress is None:
        return _Bar(unit, _LONG_SECONDS) if _has_audience() else None
    if isinstance(progress, bool):
        return _Bar(unit, 0) if progress else None
    if not callable(progress):
        raise TypeError(
            f"progress must be None, True, False or a function of (done, total), not {progress!r}"
        )

    def call(done: int, total: int) -> None:
        token = service.METER.set(None)  # a fit within the function is no part of this work
        try:
            progress(done, total or None)
        finally:
            service.METER.reset(token)

    return call


def _has_audience() -> bool:
    if threading.current_thread() is not threading.main_thread():
        return False
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return True
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # a service may have replaced or closed it
        return False


class _Bar:
    """A tqdm bar. One that nobody asked for appears after a delay, if tqdm is there, and leaves no trace."""

    def __init__(self, unit: str, delay: float) -> None:
        self._unit, self._due = unit, monotonic() + delay
        self._bar: Any = None if delay else self._open(leave=True)

    def _open(self, **options: Any) -> Any:
        with needs("progress", "a progress bar"):
            from tqdm.auto import tqdm
        return tqdm(unit=f" {self._unit}", **options)

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            if monotonic() < self._due or not find_spec("tqdm"):
                return
            self._bar = self._open(leave=False, initial=done, total=total or None)
        self._bar.total = total or None
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


# A fit makes it only once it has run for a while, and drops it at its end, which closes the bar.
service.set_default_show(lambda: _show(None, "steps"))
