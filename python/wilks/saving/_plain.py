"""Strict JSON data, and a reader that checks it and says where it is wrong."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from math import inf, isfinite, nan
from types import NoneType
from typing import Any, NoReturn

import numpy as np

from .._columns import Array

VERSION = 1
MAX_VALUES = 20_000_000
MAX_PARTS = 2_000_000  # values outside lists of numbers
MAX_NESTING = 64
MAX_TEXT = 100_000

_NOT_FINITE = {"nan": nan, "inf": inf, "-inf": -inf}
_LEAVES = frozenset({str, float, int, bool, NoneType})
_LISTS = list, tuple
_MAPPINGS = dict, Mapping  # the first is far quicker to recognise
_NESTED = *_LISTS, *_MAPPINGS
_MARKS = {True: b"t", False: b"f", None: b"n"}


class NewerFormatError(ValueError):
    pass


def as_json(value: Any) -> Any:
    if type(value) in _LEAVES:
        return str(value) if type(value) is float and not isfinite(value) else value
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, _LISTS):
        return list(map(as_json, value))
    if isinstance(value, np.ndarray | np.generic):
        is_ready = value.size > 8 and value.dtype.kind == "f" and np.isfinite(value).all()
        return value.tolist() if is_ready else as_json(value.tolist())
    return as_json(float(value)) if isinstance(value, float) else value


def _are_numbers(items: Collection[Any]) -> bool:
    kinds = set(map(type, items))
    return kinds <= {float, int, str} and (
        str not in kinds or {item for item in items if type(item) is str} <= _NOT_FINITE.keys()
    )


def checksum(value: Any) -> int:
    """The same whatever the order of keys, and however a number was spelt."""
    parts: list[bytes] = []
    _spell([value], parts.append)
    return zlib.crc32(b"".join(parts))


def _spell(values: Iterable[Any], write: Callable[[bytes], None]) -> None:
    for value in values:
        if isinstance(value, str) and value not in _NOT_FINITE:
            write(value.encode("utf-8", "surrogatepass") + b"\xff")
        elif value is None or type(value) is bool:
            write(_MARKS[value])
        elif type(value) in _LEAVES or not isinstance(value, _NESTED):
            write(struct.pack("<d", float(value) + 0.0))
        else:
            items = value if isinstance(value, _LISTS) else chain(*sorted(value.items()))
            write(b"[")
            if items is value and len(value) > 32 and _are_numbers(value):
                write((np.array(value, float) + 0.0).astype("<f8").tobytes())
            else:
                _spell(items, write)
            write(b"]")


def check_size(value: Any) -> None:
    """Shared parts count each time, so that neither they nor a cycle can make more work than the limit."""
    level, count, singly = [value], 0, 0
    for _ in range(MAX_NESTING):
        parts = [item if isinstance(item, _LISTS) else item.values() for item in level]
        if (count := count + sum(map(len, parts))) > MAX_VALUES:
            raise ValueError(f"it has more than {MAX_VALUES:,} values")
        parts = [part for part in parts if not (isinstance(part, _LISTS) and _are_numbers(part))]
        if (singly := singly + sum(map(len, parts))) > MAX_PARTS:
            raise ValueError(f"it has more than {MAX_PARTS:,} values outside lists of numbers")
        level = [item for item in chain(*parts) if type(item) not in _LEAVES and isinstance(item, _NESTED)]
        if not level:
            return
    raise ValueError(f"it is nested more than {MAX_NESTING} deep")


class Node:
    """A place in saved data. A pickle's is trusted, and may hold arrays and objects too."""

    __slots__ = ("_key", "_parent", "_spent", "depth", "is_pickle", "value")

    def __init__(self, value: Any, key: str | int, is_pickle: bool, parent: Node | None = None) -> None:
        """Without a parent, the key names the whole."""
        self.value, self._key, self.is_pickle, self._parent = value, key, is_pickle, parent
        self.depth: int = 0 if parent is None else parent.depth  # the compositions around it
        self._spent: dict[str, int] = {} if parent is None else parent._spent

    @property
    def path(self) -> str:
        return str(self._key) if self._parent is None else f"{self._parent.path}[{self._key!r:.60}]"

    def spend(self, amount: int, most: int, what: str) -> None:
        """Counts towards a limit of the whole dict, which many parts within their own limits could pass."""
        self._spent[what] = self._spent.get(what, 0) + amount
        if self._spent[what] > most and not self.is_pickle:
            raise ValueError(f"{self.path} takes it past {most:,} {what}")

    def composed(self) -> Node:
        """The same place, inside one more composition."""
        inner = Node(self.value, self._key, self.is_pickle, self._parent)
        inner.depth, inner._spent = self.depth + 1, self._spent
        return inner

    def fail(self, rule: str) -> NoReturn:
        is_plain = isinstance(self.value, str | float | None) or _is_whole(self.value)
        found = f"{self.value!r:.60}" if is_plain else f"this {type(self.value).__name__}"
        raise ValueError(f"{self.path} must be {rule}, not {found}")

    def keys(self) -> Collection[str]:
        if not isinstance(self.value, _MAPPINGS):
            self.fail("a mapping")
        return self.value.keys()

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __getitem__(self, key: str) -> Node:
        if key not in self.keys():
            raise ValueError(f"{self.path} lacks {key!r}")
        return Node(self.value[key], key, self.is_pickle, self)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.items())

    def items(self, least: int = 0, most: int = MAX_PARTS) -> list[Node]:
        if not isinstance(self.value, _LISTS):
            self.fail("a list")
        if not least <= len(self.value) <= most:
            count = least if least == most else f"{least} to {most:,}"
            self.fail(f"a list of {count} items")
        return [Node(item, k, self.is_pickle, self) for k, item in enumerate(self.value)]

    @property
    def is_null(self) -> bool:
        return self.value is None

    def text(self, most: int = MAX_TEXT) -> str:
        if not isinstance(self.value, str) or len(self.value) > most:
            self.fail(f"text of at most {most:,} characters")
        return self.value

    def texts(self) -> list[str]:
        """Which all differ."""
        texts = [item.text() for item in self]
        if len(set(texts)) < len(texts):
            self.fail("a list of different names")
        return texts

    def one_of(self, choices: Collection[str]) -> str:
        if not isinstance(self.value, str) or self.value not in choices:
            self.fail(f"one of {', '.join(choices):.1000}")
        return self.value

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.fail("true or false")
        return self.value

    def whole(self, least: int = 0, most: int = 2**31 - 1) -> int:
        if not _is_whole(self.value) or not least <= self.value <= most:
            self.fail(f"a whole number from {least} to {most}")
        return int(self.value)

    def number(self) -> float:
        if isinstance(self.value, str) and self.value in _NOT_FINITE:
            return _NOT_FINITE[self.value]
        if not (isinstance(self.value, float) or _is_whole(self.value)):
            self.fail("a number")
        return float(self.value)

    def optional_number(self) -> float | None:
        return None if self.is_null else self.number()

    def numbers(self, count: int | None = None) -> Array:
        if self.is_pickle and isinstance(self.value, np.ndarray):
            return self.value
        is_plain = isinstance(self.value, list) and _are_numbers(self.value)
        numbers = np.array(self.value if is_plain else [item.number() for item in self], float)
        if count is not None and len(numbers) != count:
            self.fail(f"a list of {count} numbers")
        return numbers

    def array(self) -> Array:
        """A number, a vector, or a matrix as a list of its rows."""
        if self.is_pickle and isinstance(self.value, np.ndarray):
            return self.value
        if not isinstance(self.value, _LISTS):
            return np.array(self.number())
        if self.value and isinstance(self.value[0], list | tuple):
            return np.array([row.numbers(len(self.value[0])) for row in self])
        return self.numbers()

    def check_version(self) -> None:
        if (version := self["version"].whole(1)) > VERSION:
            raise NewerFormatError(
                f"this was saved in format version {version}, and this release of wilks reads up to version "
                f"{VERSION}: upgrade wilks"
            )


def opened(state: Mapping[str, Any]) -> Node:
    """The state in a pickle, if this release reads its version."""
    node = Node(state, "the pickle", is_pickle=True)
    node.check_version()
    return node


def _is_whole(value: Any) -> bool:
    """JSON writers spell out whole doubles, up to the largest."""
    return isinstance(value, int) and not isinstance(value, bool) and value.bit_length() < 1024
