"""The words by which a tool is found."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST_PARAMETERS = 600


def spaced(name: str) -> str:
    """`getHTTPStatus` and `get_http-status` as three words."""
    return " ".join(_BETWEEN_WORDS.sub(" ", name).split())


def tool_text(name: str, description: str, parameters: Mapping[str, JsonValue], owner: str = "") -> str:
    fields = parameters.get("properties")
    notes = [
        f"{spaced(field)} {schema.get('description', '') if isinstance(schema, dict) else ''}".strip()
        for field, schema in (fields.items() if isinstance(fields, dict) else ())
    ]
    heading = f"{spaced(owner)}: {spaced(name)}" if owner else spaced(name)
    return f"{heading}. {description}\n{'; '.join(notes)[:_LONGEST_PARAMETERS]}".strip()
