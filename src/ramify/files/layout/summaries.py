"""Finds lists of named figures, such as `Median loss,$497`. They have no header, and are no table's rows."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ramify.files.columns.numbers import units_of
from ramify.files.layout.grid import Block, Row, is_right_below, kind_of, value_columns
from ramify.files.layout.totals import is_total_label
from ramify.files.schema import Table

_COLUMNS = ("figure", "value", "remark")
_NAMES_A_FIGURE = re.compile(
    r"^(number|no\.|#|%|percent|percentage|share|sum) of |^(total|min|max)\b"
    r"|\b(count|median|mean|average|minimum|maximum)\b",
    re.IGNORECASE,
)
_MAX_FIGURES = 20


def split_summaries(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        figures = [row for row in block.above if _is_label_and_number(row)]
        if len(figures) > 1 and _are_figures(figures):
            titles = [row for row in block.above if row not in figures]
            earlier = [row for row in titles if row.number < figures[0].number]
            yield _as_summary(Block(None, figures, above=earlier))
            block = replace(block, above=titles[len(earlier) :])
        rows = block.rows
        if block.header is None and len(blocks) > 1 and _are_figures(rows):
            yield _as_summary(block)
        elif start := _start_of_summary(block):
            gap = rows[start].number - rows[start - 1].number - 1
            blank_rows = max(0, block.blank_rows - gap)
            yield replace(block, rows=rows[:start], stragglers=[], blank_rows=blank_rows)
            yield _as_summary(Block(None, rows[start:]))
        else:
            yield block


def is_summary(table: Table) -> bool:
    names = tuple(column.name for column in table.columns)
    return "_summary" in table.name and names in (_COLUMNS, _COLUMNS[:2])


def _as_summary(block: Block) -> Block:
    width = max(row.filled[-1] for row in block.rows) + 1
    rows = [replace(row, cells=[row.cell(n) for n in range(width)]) for row in block.rows]
    return replace(block, header=list(_COLUMNS[:width]), rows=rows, is_summary=True)


def _start_of_summary(block: Block) -> int:
    """It takes three signs: a gap above, labels that name figures, and cells that misfit their columns."""
    rows = block.rows
    places = range(len(rows) - 1, max(0, len(rows) - 1 - _MAX_FIGURES), -1)
    start = next((n for n in places if not is_right_below(rows[n], rows[n - 1])), 0)
    if not (start and block.header and _are_figures(rows[start:])):
        return 0
    table, figures = rows[:start][-200:], rows[start:]
    always_filled = [n for n in value_columns(table) if all(row.cell(n) for row in table)]
    lack_values = all(
        any(kind_of(row.cell(n)) in ("empty", "text") for n in always_filled) for row in figures
    )
    units = [{tuple(units_of([row.cell(1)])) for row in each} for each in (table, figures)]
    return start if lack_values or len(units[0]) == 1 < len(units[1]) else 0


def _are_figures(rows: list[Row]) -> bool:
    if not 0 < len(rows) <= _MAX_FIGURES or not all(map(_is_label_and_number, rows)):
        return False
    named = [row.cell(0) for row in rows if _NAMES_A_FIGURE.search(row.cell(0))]
    return 2 * len(named) >= len(rows) and not all(map(is_total_label, named))


def _is_label_and_number(row: Row) -> bool:
    kinds = [kind_of(row.cell(n)) for n in range(row.filled[-1] + 1)]
    return kinds in (["text", "number"], ["text", "number", "text"])
