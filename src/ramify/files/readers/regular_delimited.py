"""Reads a large delimited file in one pass, if a program wrote it and every row is like the others.

Only an excerpt is staged, and the formats are chosen from that. The pass that types the rows gives up at the
first one that needs more care, and the file is then read the long way.
"""

import random
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ramify.files.columns.inference import is_missing
from ramify.files.engine import literal
from ramify.files.layout.blocks import split_footnotes
from ramify.files.layout.grid import Block, Row
from ramify.files.layout.tidying import Page, describe_block, padded
from ramify.files.layout.totals import has_a_total_label, is_total_label
from ramify.files.readers.large_delimited import MAX_LINE_BYTES, non_rows, read_as_text, suits_duckdb
from ramify.files.staging import GIVE_UP, Stage, Staged
from ramify.files.text.dialect import Dialect
from ramify.files.text.splitting import split_rows

_LINES_DRAWN = 1000
_TAIL_BYTES = 2**13


def stage_excerpt(path: Path, start: Block, dialect: Dialect, page: Page, stage: Stage) -> Staged | None:
    """None if the excerpt already shows the file to be irregular."""
    width = dialect.width
    if not start.rows or len(start.header or ()) > width or width < 2 or not suits_duckdb(start, dialect):
        return None
    rows = [row for line in _lines_across(path, start.rows[0].number) for row in split_rows([line], dialect)]
    if not rows or not all(_is_regular(row, width) for row in [*start.rows[:-1], *rows]):
        return None
    if not rows[-1].cell(0) or split_footnotes(rows, start.header, set())[1]:
        return None
    relation = stage.load((padded(row.cells, width) for row in rows), width)
    bare = replace(start, rows=[], below=[], blank_rows=0, stragglers=[])
    staged = describe_block(bare, width, relation, page)

    def whole(texts: Collection[int]) -> str:
        surprises = [*non_rows(start, width).values(), has_a_total_label(texts), *_filled(rows, width)]
        read = read_as_text(path, start.rows[0].number - 1, dialect)
        return f"(FROM {read} WHERE CASE WHEN ({') OR ('.join(surprises)}) THEN {GIVE_UP} ELSE true END)"

    return replace(staged, may_have_totals=False, whole=whole)


def _lines_across(path: Path, first: int) -> Iterator[str]:
    """Whole lines from all over the rows, and then the last ones."""
    size = path.stat().st_size
    with path.open("rb") as file:
        for _ in range(first - 1):
            file.readline(MAX_LINE_BYTES)
        top = file.tell()
        tail = max(size - _TAIL_BYTES, top)
        for place in sorted(random.Random(0).sample(range(top, tail), min(_LINES_DRAWN, tail - top))):
            if place >= file.tell():
                file.seek(place)
                file.readline(MAX_LINE_BYTES)
                yield file.readline(MAX_LINE_BYTES).decode(errors="replace")
        file.seek(max(tail, file.tell() - 1))
        file.readline(MAX_LINE_BYTES)
        yield from (line.decode(errors="replace") for line in file if line.strip())


def _is_regular(row: Row, width: int) -> bool:
    """A cell of several lines is not, as a line that is drawn may then be part of one."""
    if len(row.cells) != width or row.has_stray_quote or row.is_blank:
        return False
    has_breaks = any("\n" in cell or "\r" in cell for cell in row.cells)
    return not has_breaks and not is_total_label(row.cell(row.filled[0]))


def _filled(rows: list[Row], width: int) -> Iterator[str]:
    """For each column of which the excerpt shows no value: that a row has one."""
    for position in range(width):
        if all(is_missing(row.cell(position)) for row in rows):
            seen = sorted({row.cells[position] for row in rows})
            yield f"c{position} NOT IN ({', '.join(map(literal, seen))})"
