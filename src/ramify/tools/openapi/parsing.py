"""A JSON or YAML file as plain JSON values."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ramify.errors import UsageError
from ramify.tools.mcp.jsonc import parse_jsonc

_MOST_MEGABYTES = 64
_MOST_REPEATED = 5_000_000  # characters, through YAML's aliases
_DEEPEST = 200
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,300})(\.[0-9]*)?([eE][-+]?[0-9]+)?")
_JSON_START = re.compile(r"\s*(?:[{\[]|//|/\*)")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_PASTED_INDENT = re.compile(r"^ *\xa0[ \xa0]*|(?<=[:-])\xa0", re.MULTILINE)


def parse_file(file: Path) -> Any:
    try:
        with file.open("rb") as stream:
            data = stream.read((_MOST_MEGABYTES << 20) + 1)
        if len(data) > _MOST_MEGABYTES << 20:
            raise UsageError(f"{file} is over {_MOST_MEGABYTES} MB, which is too large. Split the document.")
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    try:
        parsed = _parse_json(text) if _JSON_START.match(text) else _parse_yaml(text)
        return as_json(parsed) if _SURROGATE.search(text) else parsed
    except UsageError as error:
        raise UsageError(f"{file}, {error}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{file} is nested too deeply, or has too long a number. Check it.") from None


def as_json(value: object) -> Any:
    """A copy in which keys and dates are text, and all text can be encoded."""
    return json.loads(json.dumps(value, default=str, ensure_ascii=False).encode(errors="replace"))


def _parse_json(text: str) -> Any:
    for parse in (json.loads, parse_jsonc):
        try:
            return parse(text)
        except json.JSONDecodeError as error:
            problem = f"line {error.lineno}: this is not JSON ({error.msg}). Check its brackets and quotes."
    try:
        return _parse_yaml(text)
    except UsageError:
        raise UsageError(problem) from None


def _parse_yaml(text: str) -> Any:
    import yaml

    text = _PASTED_INDENT.sub(lambda gap: " " * len(gap[0]), text) if "\xa0" in text else text
    builder = _Builder()
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if problem := builder.take(type(event).__name__, event):
                raise UsageError(f"line {getattr(event.start_mark, 'line', 0) + 1}: {problem}")
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise UsageError(
            f"line {mark.line + 1 if mark else 1}: this is not YAML: {error.problem}. "
            "Indent with spaces, and quote any text that has a colon in it."
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise UsageError(f"line {line}: there is a control character here. Delete it.") from None
    documents = [one for one in builder.open[0].items if one is not None]
    if len(documents) > 1:
        raise UsageError("which holds several YAML documents, must hold one. Split it at each `---`.")
    return documents[0] if documents else None


@dataclass
class _Collection:
    is_mapping: bool = False
    anchor: str | None = None
    size_before: int = 0
    items: list[Any] = field(default_factory=list)


class _Builder:
    """PyYAML's own loaders read `no` and dates by YAML 1.1, and put no bound on aliases or on depth."""

    def __init__(self) -> None:
        self.open = [_Collection()]
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._size = self._repeated = 0

    def take(self, kind: str, event: Any) -> str | None:
        """What is wrong with the event, if anything."""
        inside = self.open[-1]
        is_key = inside.is_mapping and len(inside.items) % 2 == 0
        if kind == "ScalarEvent":
            is_text = is_key or event.style or (event.tag or "").endswith(":str")
            self._size += len(event.value) + 4
            self._add(event.value if is_text else _scalar(event.value), event.anchor, len(event.value) + 4)
        elif kind == "AliasEvent":
            if event.anchor not in self._anchors:
                return f"*{event.anchor} is used before its anchor is complete. Write a $ref instead."
            value, size = self._anchors[event.anchor]
            self._size, self._repeated = self._size + size, self._repeated + size
            if self._repeated > _MOST_REPEATED:
                return "its aliases repeat over 5 MB of text. Write $refs instead."
            inside.items.append(value)
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            if len(self.open) > _DEEPEST:
                return "it is nested too deeply. Check its brackets."
            self.open.append(_Collection(kind == "MappingStartEvent", event.anchor, self._size))
            self._size += 4
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            self.open.pop()
            value = _mapping(inside.items) if inside.is_mapping else inside.items
            self._add(value, inside.anchor, self._size - inside.size_before)
        return None

    def _add(self, value: Any, anchor: str | None, size: int) -> None:
        self.open[-1].items.append(value)
        self._anchors[anchor] = value, size


def _scalar(text: str) -> Any:
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if (number := _NUMBER.fullmatch(text)) and math.isfinite(float(text)):
        return float(text) if number.lastindex else int(text)
    return text


def _mapping(items: list[Any]) -> dict[str, Any]:
    own = dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if "<<" not in own:
        return own
    merged = own.pop("<<")
    for other in merged if isinstance(merged, list) else [merged]:
        own = other | own if isinstance(other, dict) else own
    return own
