"""The keywords of one schema that hold no other schema, as JSON Schema 2020-12 has them."""

import json
import math
import re
import warnings
from functools import lru_cache
from typing import Any

from ramify.tools.openapi.fields import Node, brief, flag, listed, text, texts

LONGEST_NOTE = 200

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_FORMATS = ("binary", "byte", "date", "date-time", "duration", "email", "time", "uri", "uuid")
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_WIDEST = 2**31 - 1  # a bound this wide only repeats the type


def plain_keywords(raw: Node) -> Node:
    """What is malformed is left out, and so is what only costs tokens, such as titles and examples."""
    schema: Node = {}
    written = [kind.lower() for kind in texts(raw.get("type"))] + ["null"] * (None in listed(raw.get("type")))
    kinds = [kind for kind in _TYPES if kind in written or (kind == "string" and "file" in written)]
    if kinds or (kinds := ["object"] * ("properties" in raw) or ["array"] * ("items" in raw)):
        schema["type"] = kinds[0] if len(kinds) == 1 else kinds
    if description := brief(raw.get("description"), LONGEST_NOTE):
        schema["description"] = description
    if options := [raw["const"]] if "const" in raw else listed(raw.get("enum")):
        distinct = {json.dumps(one): one for one in (_as_type(option, kinds) for option in options)}
        if fitting := [option for option in distinct.values() if _fits(option, kinds)]:
            schema["enum"] = fitting
    default = _as_type(raw.get("default"), kinds)
    if isinstance(default, str | int | float) and _fits(default, kinds) and len(str(default)) <= 80:
        schema["default"] = default
    if "file" in written or _is_raw_content(raw):
        schema["format"] = "binary"
    elif raw.get("format") in _FORMATS:
        schema["format"] = raw["format"]
    if isinstance(pattern := raw.get("pattern"), str) and _compiles(pattern):
        schema["pattern"] = pattern
    schema |= {name: raw[name] for name in _COUNTS if type(raw.get(name)) is int and 0 <= raw[name] < _WIDEST}
    schema |= {name: True for name in ("uniqueItems", "readOnly", "writeOnly") if flag(raw.get(name))}
    if required := texts(listed(raw.get("required"))):
        schema["required"] = list(dict.fromkeys(required))
    return schema | _bounds(raw)


def kinds_of(schema: Node) -> list[str]:
    return texts(schema.get("type"))


def _bounds(raw: Node) -> Node:
    bounds = {}
    for closed, opened in _BOUNDS.items():
        if _is_bound(raw.get(closed)):
            bounds[opened if raw.get(opened) is True else closed] = raw[closed]
        if _is_bound(raw.get(opened)):
            bounds[opened] = raw[opened]
    if type(step := raw.get("multipleOf")) is int and step > 1:  # in floats, 0.07 is no multiple of 0.01
        bounds["multipleOf"] = step
    return bounds


def _is_bound(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _WIDEST


def _is_raw_content(raw: Node) -> bool:
    encoding, media = text(raw.get("contentEncoding")), text(raw.get("contentMediaType"))
    return encoding == "binary" or bool(media and not encoding and "json" not in media)


def _as_type(value: Any, kinds: list[str]) -> Any:
    """Authors forget the quotes round `1` and `true`, and add them too."""
    if "string" in kinds and isinstance(value, int | float) and not _fits(value, kinds):
        return json.dumps(value)
    if (
        isinstance(value, str)
        and not _fits(value, kinds)
        and re.fullmatch(r"true|false|0|-?[1-9][0-9]{,18}", value)
    ):
        return json.loads(value)
    return value


def _fits(value: Any, kinds: list[str]) -> bool:
    if isinstance(value, float) and not math.isfinite(value):
        return False
    names = {str: "string", bool: "boolean", int: "integer number", float: "number", list: "array"}
    return not kinds or value is None or any(kind in names.get(type(value), "object") for kind in kinds)


@lru_cache(1024)
def _compiles(pattern: str) -> bool:
    if re.fullmatch(r"/.*/[gimsu]*", pattern):  # JavaScript's literal, which would match nothing
        return False
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        return False
    return True
