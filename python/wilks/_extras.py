"""The message for an optional package that is not installed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Surrounds the import of what an extra installs. `purpose` is such as "a formula"."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs the package {error.name}, which comes with the extra {extra!r}: "
            f'run `pip install ".[{extra}]"` in the clone of wilks'
        ) from error
