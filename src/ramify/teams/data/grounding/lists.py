"""Hints for one short table that is read like a list: by the order of its rows, and by parts of cells."""

import re
from collections.abc import Sequence

from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts, literal
from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.words import FUNCTION_WORDS, split

PLACE = "row_number"
"""A column that a query may use, and that mending then supplies."""

_MOST_ROWS = 600
_MOST_HINTS = 3
_AT_AN_END = re.compile(
    r"\b(first|last)\b(?! (\d+|name|class|place|day|week|month|quarter|year)s?\b)|\b(top|bottom) of\b", re.I
)
_BESIDE = re.compile(
    (
        r"\b(after|next|below|follow(s|ed|ing)|before|previous|"
        r"above|preced\w*)\b(?! \d{4}\b)"
    ),
    re.I,
)
_COMPARES = re.compile(r"how many|number of|\btotal\b|\b(above|below) \d|\bor\b", re.I)


def the_list(catalogue: Catalogue) -> TableFacts | None:
    is_one = len(catalogue.tables) == 1 and catalogue.tables[0].row_count <= _MOST_ROWS
    return catalogue.tables[0] if is_one and not catalogue.tables[0].column(PLACE) else None


def order_hints(table: TableFacts, question: str, values: Sequence[str]) -> list[str]:
    """`values` are the question's phrases that are in cells."""
    beside = _BESIDE.search(question)
    rest = f" {' '.join(split(question[beside.end() :]))} " if beside else ""
    names_a_row = any(f" {' '.join(split(value))} " in rest for value in values)
    if beside and names_a_row and not _COMPARES.search(question):
        sign = "+" if re.match("after|next|below|follow", beside[0], re.I) else "-"
        form = f"WHERE {PLACE} = (SELECT MIN({PLACE}) FROM {spelt(table.name)} WHERE ...) {sign} 1"
        return [f"The row {'after' if sign == '+' else 'before'} another is {form}."]
    if end := _AT_AN_END.search(question):
        is_last = end[0].lower().startswith(("last", "bottom"))
        return [f"The {'last' if is_last else 'first'} row is ORDER BY {PLACE}{' DESC' * is_last} LIMIT 1."]
    return []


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
