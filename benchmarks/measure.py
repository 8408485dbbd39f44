"""The time and the peak memory of a call."""

import ctypes
import re
from pathlib import Path
from time import perf_counter


def timed(call):
    began = perf_counter()
    result = call()
    return perf_counter() - began, result


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def timed_with_peak(call):
    """Also gives the rise of the process's peak resident memory, which needs Linux."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    seconds, result = timed(call)
    return seconds, result, max(0, megabytes("VmHWM") - before)
