"""The default number of threads. The core adds the process's affinity, which may change between calls."""

from __future__ import annotations

import os
from collections.abc import Iterator
from math import ceil

from ._core import service

_MOST = 1 << 16


def set_default_threads() -> None:
    stated = os.environ.get("WILKS_NUM_THREADS", "").strip()
    if stated and not (stated.isdecimal() and int(stated) >= 1):
        raise ValueError(f"WILKS_NUM_THREADS must be a whole number >= 1, not {stated!r}")
    service.set_default_threads(min(int(stated or 0), _MOST), container_quota())


def container_quota(root: str = "") -> int:
    """The processors' worth of time that the process's control group and those above it allow, rounded up."""
    allowed = _MOST
    for folder in _control_groups(root):
        words = _read(f"{folder}/cpu.max").split() or [
            _read(f"{folder}/cpu.cfs_{name}_us").strip() for name in ("quota", "period")
        ]
        if words[0].isdecimal():  # no limit is "max" in version 2 and -1 in version 1
            allowed = min(allowed, ceil(int(words[0]) / int(words[1])))
    return allowed


def _control_groups(root: str) -> Iterator[str]:
    """A container often sees its own group as the top one, under whatever path the kernel names."""
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            parts = path.rstrip("/").split("/")
            for depth in range(len(parts)):
                yield f"{root}/sys/fs/cgroup{'/cpu' if controllers else ''}{'/'.join(parts[: depth + 1])}"


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
