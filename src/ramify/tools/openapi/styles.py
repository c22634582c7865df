"""A value as text in a path, a query, a header or a cookie, in the style that its parameter has."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from ramify.tools.openapi.inputs import Input, is_json

Pairs = list[tuple[str, str]]

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def escaped(text: str) -> str:
    return quote(text, safe="")


def as_pairs(parameter: Input, value: Any, escape: Callable[[str], str] = escaped) -> Pairs:
    """For a query, a cookie or a form."""
    name = parameter.name
    if is_json(parameter.media):
        pairs = [(name, json.dumps(value, ensure_ascii=False, separators=(",", ":")))]
    elif parameter.style == "deepObject":
        pairs = _bracketed(name, value)
    elif not parameter.explode or not isinstance(value, list | dict):
        return [(escape(name), _joined(parameter, value, escape, ","))] if value not in ([], {}) else []
    else:
        fields = value.items() if isinstance(value, dict) else [(name, value)]
        pairs = [(key, as_text(item)) for key, one in fields for item in _each(one)]
    return [(escape(key), escape(item)) for key, item in pairs]


def in_path(parameter: Input, value: Any) -> str:
    if parameter.style == "label":
        return "." + _joined(parameter, value, escaped, "." if parameter.explode else ",")
    if parameter.style == "matrix":
        return "".join(f";{key}={item}" if item else f";{key}" for key, item in as_pairs(parameter, value))
    return _joined(parameter, value, escaped, ",")


def in_header(parameter: Input, value: Any) -> str:
    return json.dumps(value) if is_json(parameter.media) else _joined(parameter, value, str, ",")


def _joined(parameter: Input, value: Any, escape: Callable[[str], str], separator: str) -> str:
    separator = escape(_SEPARATORS[parameter.style]) if parameter.style in _SEPARATORS else separator
    if isinstance(value, dict):
        between = "=" if parameter.explode else separator
        return separator.join(escape(key) + between + escape(as_text(item)) for key, item in value.items())
    return separator.join(escape(as_text(item)) for item in _each(value))


def _bracketed(name: str, value: Any) -> Pairs:
    if not isinstance(value, dict | list):
        return [(name, as_text(value))]
    fields = value.items() if isinstance(value, dict) else enumerate(value)
    return [pair for key, item in fields for pair in _bracketed(f"{name}[{key}]", item)]


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
