"""Hints for one short table that is read like a list: by the order of its rows, and by parts of cells."""

import re
from collections.abc import Sequence

from ramify.files import Database
from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts, literal, quoted
from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.grounding.values import Match
from ramify.words import FUNCTION_WORDS, split

PLACE = "row_number"
"""A column that a query may use, and that mending then supplies."""

_MOST_ROWS = 600
_MOST_HINTS = 3
_AT_AN_END = re.compile(
    r"\b(first|last)\b(?! (\d+|name|class|place|day|week|month|quarter|year)s?\b)|\b(top|bottom) of\b", re.I
)
_OF_THE_LIST = re.compile(r"\b(list(ed)?|table|chart|rows?|entry|top|bottom)\b", re.I)
_OF_ANY_DATE = {"date", "day", "time", "firs", "last"}
_BESIDE = re.compile(
    (
        r"\b(after|next|below|follow(s|ed|ing)|before|previous|"
        r"above|preced\w*)\b(?! \d{4}\b)"
    ),
    re.I,
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH, _DAY = f"({'|'.join(_MONTHS)})", r"(\d\d?)(?:st|nd|rd|th)?"
_A_DAY = re.compile(rf"\b(?:{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})\b(?!,? \d{{4}})", re.I)
_A_FIGURE = re.compile(r"[^\w]{0,2}\d[\d,]*(\.\d+)?(?![\d:/–-])\D*(\(.*\)|\[.*\])?\W*")
_FIGURES = 0.7
_COMPARES = re.compile(r"how many|number of|\btotal\b|\b(above|below) \d|\bor\b", re.I)


def the_list(catalogue: Catalogue) -> TableFacts | None:
    is_one = len(catalogue.tables) == 1 and catalogue.tables[0].row_count <= _MOST_ROWS
    return catalogue.tables[0] if is_one and not catalogue.tables[0].column(PLACE) else None


def with_places(table: TableFacts) -> Catalogue:
    """As a small model is shown it. Mending reads the number in `12 km`, so such a column is of numbers."""
    place = ColumnFacts(
        name=PLACE, type="INT", kind="number", unique=True, has_nulls=False, values=[], complete=False
    )
    columns = [
        one.model_copy(update={"kind": "number"}) if holds_figures(one) else one for one in table.columns
    ]
    return Catalogue(tables=[table.model_copy(update={"columns": [place, *columns]})], links=[])


def where_named(question: str, matches: Sequence[Match]) -> list[Match]:
    """In "the album Salt", that is an album, though a song has the same name."""
    said = " ".join(split(question))
    named = [one for one in matches if " ".join(split(f"{one.column} {one.phrase}")) in said]
    return [one for one in matches if one in named or all(one.phrase != other.phrase for other in named)]


def days_named(database: Database, table: TableFacts, question: str) -> list[Match]:
    """A day without its year, where only one year has it."""
    matches = []
    for found in _A_DAY.finditer(question):
        month, day = _MONTHS.index((found[1] or found[4]).lower()) + 1, int(found[2] or found[3])
        for column in (one for one in table.columns if one.kind == "date"):
            name = quoted(column.name)
            is_it = f"month({name}) = {month} AND day({name}) = {day}"
            days = database.query(f"SELECT DISTINCT {name} FROM {quoted(table.name)} WHERE {is_it}").rows
            if len(days) == 1:
                value = str(days[0][0])
                matches.append(Match(phrase=found[0], table=table.name, column=column.name, value=value))
    return matches


def step_aside(question: str, values: Sequence[str]) -> int:
    """1 if the row after one with such a value is asked for, -1 for the row before it, or else 0."""
    beside = _BESIDE.search(question)
    rest = f" {' '.join(split(question[beside.end() :]))} " if beside else ""
    names_a_row = any(f" {' '.join(split(value))} " in rest for value in values)
    if not beside or not names_a_row or _COMPARES.search(question):
        return 0
    return 1 if re.match("after|next|below|follow", beside[0], re.I) else -1


def order_hints(table: TableFacts, question: str, values: Sequence[str]) -> list[str]:
    """`values` are the question's phrases that are in cells."""
    if step := step_aside(question, values):
        word, sign = ("after", "+") if step > 0 else ("before", "-")
        form = f"WHERE {PLACE} = (SELECT MIN({PLACE}) FROM {spelt(table.name)} WHERE ...) {sign} 1"
        return [f"The row {word} another is {form}."]
    if end := _AT_AN_END.search(question):
        is_last = end[0].lower().startswith(("last", "bottom"))
        key = PLACE if _OF_THE_LIST.search(question) else _date_meant(table, question) or PLACE
        return [f"The {'last' if is_last else 'first'} row is ORDER BY {key}{' DESC' * is_last} LIMIT 1."]
    return []


def _date_meant(table: TableFacts, question: str) -> str | None:
    """As in "which renews first", where the rows may be in the order of another date."""
    said = {word[:4] for word in split(question) if word not in FUNCTION_WORDS} - _OF_ANY_DATE
    dates = (one.name for one in table.columns if one.kind in ("date", "timestamp"))
    return next((spelt(name) for name in dates if said & {word[:4] for word in split(name)}), None)


def partial_matches(table: TableFacts, question: str, strange: Sequence[str]) -> dict[str, str]:
    """Phrases that only part of a cell has, each with a hint. `strange` words match nothing else."""
    words, found = split(question), dict[str, str]()
    runs = [
        words[start : start + length] for length in (4, 3, 2, 1) for start in range(len(words) - length + 1)
    ]
    for run in runs:
        phrase = " ".join(run)
        if (
            not set(run) & set(strange)
            or {run[0], run[-1]} & FUNCTION_WORDS
            or set(run) & set(split(" ".join(found)))
        ):
            continue
        column, cells = max(
            ((one, holding(phrase, one)) for one in table.columns), key=lambda pair: len(pair[1])
        )
        if cells and len(found) < _MOST_HINTS:
            is_short = len(cells) == 1 and len(cells[0]) <= 40 and cells[0].isprintable()
            test = f"= {literal(cells[0])}" if is_short else f"LIKE {literal(f'%{phrase}%')}"
            found[phrase] = f"For {phrase}, use {spelt(column.name)} {test}."
    return found


def holding(text: str, column: ColumnFacts) -> list[str]:
    """The cells that have the text's words among their own, as 'Ward B (north)' has those of 'ward_b'."""
    words = f" {' '.join(split(text))} "
    cells = {cell: f" {' '.join(split(cell))} " for cell in column.values if column.kind == "text"}
    return [
        cell
        for cell, said in cells.items()
        if words in said and not re.search((f" (not|non|no){words}"), said)
    ]


def holds_figures(column: ColumnFacts) -> bool:
    """All in one unit, or 900 MB would be more than 2 GB."""
    figures = [value for value in column.values if _A_FIGURE.fullmatch(value)]
    units = {re.sub(r"[(\[].*|[\W\d]|(?<=\d)(st|nd|rd|th)\b|s\b", "", value).lower() for value in figures}
    return column.kind == "text" and len(figures) > _FIGURES * len(column.values) and len(units) == 1
