"""Reading the fields of a document that may break the standard. One of the wrong shape counts as left out."""

import html
import re
from typing import Any

Node = dict[str, Any]

_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_TAG = re.compile(r"</?(?:a|b|blockquote|br|code|div|em|i|li|ol|p|pre|span|strong|ul)\b[^<>]*>", re.I)


def mapping(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    return str(value).strip() if type(value) in (str, int, float) else ""


def texts(value: object) -> list[str]:
    return [one for one in map(text, value if isinstance(value, list) else [value]) if one]


def flag(value: object) -> bool:
    return value is True or text(value).lower() in ("true", "yes", "on")


def brief(value: object, most: int) -> str:
    """On one line, without markup, and cut after a sentence if it is too long."""
    plain = html.unescape(_TAG.sub(" ", _LINK.sub(r"\1", text(value)[: most * 8])))
    plain = " ".join(plain.replace("**", "").split())
    if len(plain) <= most:
        return plain
    end = plain.rfind(". ", most // 4, most)
    return plain[: end + 1] if end > 0 else plain[:most].rsplit(" ", 1)[0] + "…"
