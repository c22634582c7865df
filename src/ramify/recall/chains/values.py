"""Comparing JSON values, looking inside them, and telling a real match from a coincidence."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import JsonValue

from ramify.recall.chains.chain import Path

_MOST_PARTS = 2000
_DEEPEST = 8
_LONGEST_JSON = 1_000_000
_NUMBER = re.compile(r"(?<![A-Za-z\d])(?<!\d\.)\d+(?:\.\d+)?")
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def json_type(value: object) -> str:
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), "null")


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def same(one: Any, other: Any) -> bool:
    """5 is 5.0, as a tool's type may have made it, but 1 is not True."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    is_equal = one == other or (one != one and other != other)
    return is_equal and isinstance(one, bool) == isinstance(other, bool)


def varies(values: Sequence[JsonValue]) -> bool:
    return not all(same(value, values[0]) for value in values)


def pick(whole: JsonValue, path: Path) -> JsonValue:
    """Raises `LookupError`."""
    value: Any = whole
    for key in path:
        try:
            if key is not None and isinstance(value, str):
                raise TypeError
            value = json.loads(value) if key is None else value[key]
        except (LookupError, TypeError, ValueError, RecursionError):
            raise LookupError("it is not JSON" if key is None else f"it has no {key!r}") from None
    picked: JsonValue = value
    return picked


def parts_of(whole: JsonValue) -> list[tuple[Path, JsonValue]]:
    """The value and what is inside it, the outermost first."""
    return list(islice(_walk(whole), _MOST_PARTS))


def _walk(whole: JsonValue) -> Iterator[tuple[Path, JsonValue]]:
    pending: deque[tuple[Path, JsonValue]] = deque([((), whole)])
    while pending:
        path, value = pending.popleft()
        yield path, value
        if len(path) == _DEEPEST or len(pending) > _MOST_PARTS:
            continue
        if isinstance(value, list | dict):
            inside = value.items() if isinstance(value, dict) else enumerate(value)
            pending.extend(((*path, key), item) for key, item in islice(inside, _MOST_PARTS))
        elif isinstance(value, str) and len(value) < _LONGEST_JSON and re.match(r"\s*[\[{\d-]", value):
            with suppress(LookupError):
                pending.append(((*path, None), pick(value, (None,))))


def is_blank(value: JsonValue) -> bool:
    """Whether it is so common that no match on it means anything."""
    return not value or value == 1 or value in (-1, "0", "1")


def is_telling(value: JsonValue) -> bool:
    """Whether two values would hardly both be this by chance."""
    if isinstance(value, str):
        return len(value.strip()) >= 3
    if isinstance(value, int | float):
        return value % 1 != 0 or (abs(value) > 10 and value % 10 != 0)
    return bool(value)


def is_evidence(values: Sequence[JsonValue], *, expected: bool = False) -> bool:
    """Whether a match on each of these shows a link. An `expected` match, as of like names, needs less."""
    if expected and not all(map(is_blank, values)):
        return True
    if any(map(is_telling, values)):
        return True
    distinct = {repr(value) for value in values if not is_blank(value)}
    return len(distinct) >= 2 and len(values) >= 3


def pattern_of(text: str) -> str:
    """It matches the text, but not as a part of a longer word or number."""
    before = r"(?<![A-Za-z0-9])(?<!\d\.)" if text[:1].isalnum() else ""
    after = r"(?![A-Za-z0-9])(?!\.\d)" if text[-1:].isalnum() else ""
    return f"{before}{re.escape(text)}{after}"


class Knowledge:
    """Text that a model had before it, to see whether a value is in it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _words(self) -> str:
        return " ".join(self.text.casefold().split())

    @cached_property
    def _numbers(self) -> list[float]:
        plain = [*map(float, _NUMBER.findall(self.text))]
        grouped = re.findall(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", self.text)
        return plain + [float(found.replace(",", "")) for found in grouped]

    def mentions(self, value: JsonValue) -> int:
        if isinstance(value, bool) or value is None:
            return 0
        if isinstance(value, int | float):
            return self._numbers.count(abs(value))
        if isinstance(value, str):
            words = " ".join(value.casefold().split())
            return len(re.findall(pattern_of(words), self._words)) if words and words in self._words else 0
        return min(map(self.mentions, value.values() if isinstance(value, dict) else value), default=0)


def text_of(value: JsonValue) -> str:
    """All the words and numbers in it."""
    return "\n".join(str(part) for _, part in parts_of(value) if isinstance(part, str | int | float))
