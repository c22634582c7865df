"""Writing values as TOML."""

import json
import re
from collections.abc import Mapping
from datetime import date


def toml_pairs(fields: Mapping[str, object]) -> list[str]:
    return [f"{toml_key(name)} = {toml_value(value)}" for name, value in fields.items()]


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, date | float):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
