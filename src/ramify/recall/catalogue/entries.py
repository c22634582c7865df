"""A source's owners and tools as entries of the index.

An id is a path of lines: the source, the owner, the tool. So a ranking can be grouped and filtered unread.
"""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from ramify.recall.catalogue.cards import Owner
from ramify.recall.catalogue.texts import spaced, tool_text
from ramify.recall.index import Entry

OWNER, TOOL = "owner", "tool"

_LONGEST_TEXT = 950_000
_MOST_LED_TO = 500


def source_id(source: Path) -> str:
    return hashlib.sha256(os.fsencode(source)).hexdigest()[:16]


def id_under(above: str, name: str) -> str:
    return f"{above}\n{name.replace(chr(10), ' ')}"


def entries_of(owner: Owner, source: Path) -> Iterator[Entry]:
    """A folder's name says nothing of its skills, so it is in none of their texts."""
    above = source_id(source)
    id = id_under(above, owner.name)
    has_skills = any(card.kind == "skill" for card in owner.cards[:1])
    yield Entry(
        id,
        "" if has_skills else f"{spaced(owner.name)}. {owner.description}"[:_LONGEST_TEXT],
        "folder" if has_skills else OWNER,
        (above,),
        {"owner": owner.name, "tools": [card.tool for card in owner.cards[:_MOST_LED_TO]]},
        labels=(owner.name,),
    )
    for card in owner.cards:
        if has_skills:
            text = tool_text(card.tool, card.description, {})
        else:
            text = tool_text(card.tool, card.description, card.parameters, owner.name)
        text = f"{text}\n{owner.bodies.get(card.tool, '')}".strip()[:_LONGEST_TEXT]
        yield Entry(id_under(id, card.tool), text, TOOL, (id,), card.model_dump(exclude_none=True))
