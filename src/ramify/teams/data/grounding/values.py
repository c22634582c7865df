"""Finding the cells that a text names."""

import re
from collections.abc import Collection
from functools import lru_cache

from pydantic import BaseModel

from ramify.files import Database, QueryError
from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts, quoted
from ramify.words import FUNCTION_WORDS, fold, stem

_LONGEST_PHRASE = 7
_WORD = r"[^\W_]+"


class Match(BaseModel):
    phrase: str
    """As the text has it."""
    table: str
    column: str
    value: str
    """As the cell has it."""


def match_values(database: Database, catalogue: Catalogue, text: str) -> list[Match]:
    """Cells equal to a run of the text's words, but for case, accents and endings. Longer runs win."""
    words = list(re.finditer(_WORD, text))
    spans = [
        (first.start(), last.end())
        for place, first in enumerate(words)
        for last in words[place : place + _LONGEST_PHRASE]
    ]
    phrases = {text[start:end]: (start, end) for start, end in spans if _telling(text[start:end], start)}
    matches = [
        Match(phrase=phrase, table=table.name, column=column.name, value=value)
        for table in catalogue.tables
        for column in table.columns
        if column.kind == "text"
        for phrase, value in cells_like(database, table, column, phrases).items()
    ]
    taken = {phrases[match.phrase] for match in matches}
    inner = {
        one for one in taken for other in taken if one != other and other[0] <= one[0] and one[1] <= other[1]
    }
    return [match for match in matches if phrases[match.phrase] not in inner]


def cells_like(
    database: Database, table: TableFacts, column: ColumnFacts, phrases: Collection[str]
) -> dict[str, str]:
    """For each phrase that a column has, the cell's own spelling."""
    values = column.values if column.complete else column.values + _look_up(database, table, column, phrases)
    exact = set(values)
    folded = {fold(value): value for value in reversed(values)}
    loose = {_loosely(value): value for value in reversed(values) if len(value) > 2}
    found = {
        phrase: phrase if phrase in exact else folded.get(fold(phrase)) or loose.get(_loosely(phrase))
        for phrase in phrases
    }
    return {phrase: value for phrase, value in found.items() if value}


def _look_up(
    database: Database, table: TableFacts, column: ColumnFacts, phrases: Collection[str]
) -> list[str]:
    if not phrases:
        return []
    name = quoted(column.name)
    spellings = {spelling for phrase in phrases for spelling in (phrase.lower(), f"{phrase.lower()}.")}
    try:
        rows = database.query(
            f"SELECT DISTINCT {name} FROM {quoted(table.name)} "
            f"WHERE lower({name}) IN (SELECT unnest($said)) ORDER BY 1",
            {"said": sorted(spellings)},
        ).rows
    except QueryError:
        return []
    return [str(value) for [value] in rows]


@lru_cache(maxsize=4096)
def _loosely(text: str) -> str:
    return " ".join(stem(word) for word in re.findall(_WORD, fold(text))) or text


def _telling(phrase: str, start: int) -> bool:
    """Not "in" or "a", which some cell always equals, unless written as a code: IN, A."""
    if phrase.isupper() and start > 0 and phrase != "I":
        return True
    return len(phrase) > 2 and any(word not in FUNCTION_WORDS for word in re.findall(_WORD, phrase.lower()))
