"""How to ask for a year, or for the change between two: a small model often drops one or turns it round."""

import re

from ramify.teams.data.catalogue import Catalogue, ColumnFacts
from ramify.teams.data.grounding.schema import spelt
from ramify.words import mention, split, stems

_YEAR = re.compile(r"(?<![\w./-])(?:19|20)\d\d(?![\w/-]|\.\d)")
_RISE = re.compile(r"\b(gr[eo]w\w*|r[io]se\w*|increas\w+|gain\w*|improv\w+|chang\w+|differen\w+)\b", re.I)
_FALL = re.compile(r"\b(f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|shr[aiu]nk\w*)\b", re.I)
_NOT_A_SUM = re.compile(r"\b(average|mean|median|percent\w*|rate|ratio|relative\w*|fastest)\b|%", re.I)


def year_hints(catalogue: Catalogue, question: str, context: str) -> list[str]:
    years = sorted(set(_YEAR.findall(question)))
    year = _year_of_a_row(catalogue, context) if years else None
    if year is None:
        return []
    if len(years) == 1 and re.search(rf"\b(in|for|during) {years[0]}", question, re.I):
        return [f"in {years[0]} is {year} = {years[0]}."]
    fell = _FALL.search(question)
    if len(years) == 2 and (fell or _RISE.search(question)) and not _NOT_A_SUM.search(question):
        more, less = (
            f"SUM(CASE WHEN {year} = {y} THEN ... ELSE 0 END)" for y in (years if fell else years[::-1])
        )
        return [f"the {'fall' if fell else 'growth'} is {more} - {less}."]
    return []


def _numbers_years(column: ColumnFacts) -> bool:
    is_named = column.kind == "number" and "year" in split(column.name)
    return is_named and all(_YEAR.match(value.removesuffix(".0")) for value in column.values)


def _year_of_a_row(catalogue: Catalogue, context: str) -> str | None:
    """From the one date or year column that the question points to most."""
    said = stems(context)
    options = sorted(
        (
            mention(table.name, said) + mention(column.name, said),
            spelt(column.name) if column.kind == "number" else f"year({spelt(column.name)})",
        )
        for table in catalogue.tables
        for column in table.columns
        if column.kind in ("date", "timestamp") or _numbers_years(column)
    )
    return options[-1][1] if len(options) == 1 or (options and options[-1][0] > options[-2][0]) else None
