"""Runs kernels in a child process, because a process keeps the instruction set that it chose at import."""

import os
import pickle
import subprocess
import sys

from wilks import _core

ALL_SETS = ["baseline", "avx2", "avx512"]
INSTRUCTION_SETS = ALL_SETS[: ALL_SETS.index(_core.instruction_set()) + 1]

CHILD = """
import pickle, sys
from wilks import _core
calls = pickle.load(sys.stdin.buffer)
pickle.dump({key: getattr(_core, name)(*args) for key, (name, *args) in calls.items()}, sys.stdout.buffer)
"""


def run_kernels(calls, instruction_set="", emulator=()):
    """Turn {key: (function of _core, *arguments)} into {key: result}. A failure raises RuntimeError."""
    return run_child(CHILD, calls, instruction_set, emulator)


def run_child(script, given, instruction_set, emulator):
    """Run a script that unpickles `given` from its input and pickles its result to its output."""
    environment = {**os.environ, "WILKS_ISA": instruction_set, "OPENBLAS_NUM_THREADS": "1"}
    if emulator:
        environment.pop("OPENBLAS_CORETYPE", None)  # a setting for the real processor would crash NumPy
    child = subprocess.run(
        [*emulator, sys.executable, "-c", script],
        input=pickle.dumps(given),
        capture_output=True,
        env=environment,
        timeout=300,
    )
    if child.returncode != 0:
        raise RuntimeError(f"exit status {child.returncode}: {child.stderr.decode()}")
    return pickle.loads(child.stdout)
