"""The form that ids and codes have, as a pattern that later ones will fit too."""

import re
from collections.abc import Collection

_ENOUGH_VALUES = 8
_MOST_PARTS = 7
_CLASSES = ("[0-9]", "[A-Z]", "[a-z]")
_PART = re.compile("|".join(f"{one}+" for one in _CLASSES) + "|.", re.S)


def pattern_of(values: Collection[str], *, is_a_code: bool) -> str | None:
    """None unless they all have one form. Words have none, and so count only where they are a code."""
    shapes = {tuple(map(_class_of, _PART.findall(value))) for value in values}
    if len(values) < _ENOUGH_VALUES or len(shapes) != 1:
        return None
    [shape] = shapes
    if len(shape) > _MOST_PARTS or not ("[0-9]" in shape or (is_a_code and len(shape) == 1)):
        return None
    columns = zip(*(_PART.findall(value) for value in values), strict=True)
    return "".join(
        kind + _length(parts) if kind in _CLASSES else kind
        for kind, parts in zip(shape, columns, strict=True)
    )


def _class_of(part: str) -> str:
    escaped = re.escape(part) if part in r"\.^$*+?()[]{}|" else part
    return next((one for one in _CLASSES if re.match(one, part)), escaped)


def _length(parts: tuple[str, ...]) -> str:
    """A number may grow, but its padding stays."""
    widths = set(map(len, parts))
    is_padded = len(widths) == 1 and any(part.startswith("0") and len(part) > 1 for part in parts)
    return f"{{{widths.pop()},}}" if is_padded else "+"
