"""Reads a delimited file that is too large to hold, once its start has shown its dialect and header.

DuckDB reads the rows. The few that it rejects are mended here, as in a small file. A file in which
quotes are broken, or most rows are ragged, is streamed through the forgiving splitter instead.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from ramify.files.engine import file_literal, literal
from ramify.files.layout.blocks import split_footnotes
from ramify.files.layout.grid import Block, Row
from ramify.files.layout.tidying import (
    Page,
    counted,
    describe_block,
    padded,
    report_footnotes,
    report_mending,
)
from ramify.files.layout.totals import is_total_label
from ramify.files.staging import Stage, Staged
from ramify.files.text.dialect import Dialect
from ramify.files.text.mending import Mender
from ramify.files.text.splitting import split_line, split_rows

_MAX_REJECTS = 10_000
MAX_LINE_BYTES = 2**21
_TAIL_ROWS = 30
_PADDING = literal(" \ufeff")
_REJECTS_MENDED_HERE = {"MISSING COLUMNS", "TOO MANY COLUMNS"}


def stage_rest_of_file(path: Path, start: Block, dialect: Dialect, page: Page, stage: Stage) -> Staged:
    """`start` is the table as far as the start of the file shows it."""
    width = max(len(start.header or ()), dialect.width)
    dialect = replace(dialect, width=width)
    skipped_lines = start.rows[0].number - 1 if start.rows else start.header_rows[-1].number
    mender = Mender(start.rows, dialect)
    read = _read_with_duckdb(path, skipped_lines, dialect, stage) if suits_duckdb(start, dialect) else None
    if read:
        relation, odd_rows = read
        for row in odd_rows:
            _mend(row, mender)
    else:
        odd_rows = []
        relation = stage.load(_streamed(path, skipped_lines, dialect, mender, odd_rows), width)
    staged = describe_block(
        replace(start, rows=[], below=[], blank_rows=0, stragglers=[]), width, relation, page
    )
    _remove_non_rows(staged, start, stage)
    footnotes = _finish_tail(staged, odd_rows if read else [], start, stage)
    report_footnotes(staged.table, footnotes, footnotes[0].number if footnotes else 0)
    report_mending(staged.table, [row for row in odd_rows if row not in footnotes], width, is_ragged=False)
    return staged


def suits_duckdb(start: Block, dialect: Dialect) -> bool:
    # A title of several lines would make DuckDB's `skip` and our line numbers count different things.
    is_tall = any(
        "\n" in cell or "\r" in cell for row in start.above + start.header_rows for cell in row.cells
    )
    has_odd_quotes = any(
        f"{dialect.delimiter} {dialect.quote}" in row.text or '="' in row.text for row in start.rows
    )
    return dialect.regularity > 0.95 and dialect.delimiter != " " and not is_tall and not has_odd_quotes


def read_as_text(path: Path, skip: int, dialect: Dialect, *options: str) -> str:
    columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(dialect.width))
    return f"""read_csv({", ".join([file_literal(path), *options])}, columns = {{{columns}}},
        auto_detect = false, header = false, skip = {skip}, compression = 'none',
        hive_partitioning = false, delim = {literal(dialect.delimiter)},
        quote = {literal(dialect.quote)}, escape = {literal(dialect.escape or dialect.quote)},
        max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES})"""


def _read_with_duckdb(path: Path, skip: int, dialect: Dialect, stage: Stage) -> tuple[str, list[Row]] | None:
    relation, connection = stage.new_relation(), stage.connection
    forgiving = f"""store_rejects = true, rejects_limit = {_MAX_REJECTS},
        rejects_table = '{relation}_rejects', rejects_scan = '{relation}_scans',
        rejects_line_size_limit = {MAX_LINE_BYTES}"""
    try:
        connection.execute(f"CREATE TABLE {relation} AS FROM {read_as_text(path, skip, dialect, forgiving)}")
    except duckdb.InvalidInputException:
        return None
    rejects = connection.execute(f"SELECT line, csv_line, error_type FROM {relation}_rejects").fetchall()
    if len(rejects) >= _MAX_REJECTS or any(kind not in _REJECTS_MENDED_HERE for _, _, kind in rejects):
        connection.execute(f"DROP TABLE {relation}")
        return None
    lines = sorted({number: text.strip("\r\n") for number, text, _ in rejects}.items())
    rows = [Row(number, split_line(text, dialect), text) for number, text in lines]
    return relation, [row for row in rows if not row.is_blank]


def _streamed(
    path: Path, skip: int, dialect: Dialect, mender: Mender, odd_rows: list[Row]
) -> Iterator[list[str | None]]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in split_rows(islice(file, skip, None), dialect):
            if row.is_blank:
                continue
            if len(row.cells) != dialect.width or row.has_stray_quote:
                row.number += skip
                # Mending is slow, and where short rows are this common they are the file's habit.
                is_habit = len(row.cells) < dialect.width and len(odd_rows) >= _MAX_REJECTS
                if not is_habit:
                    _mend(row, mender)
                    if len(odd_rows) < 2 * _MAX_REJECTS:
                        odd_rows.append(row)
            yield _fitted(row, dialect.width)


def _mend(row: Row, mender: Mender) -> None:
    mender.recut(row)
    if len(row.filled) > 1 and not is_total_label(row.cell(row.filled[0])):
        mender.align(row)


def _fitted(row: Row, width: int) -> list[str | None]:
    """Surplus cells stay in the last column, where they can still be seen."""
    if len(row.cells) <= width:
        return padded(row.cells, width)
    return padded([*row.cells[: width - 1], " | ".join(filter(None, row.cells[width - 1 :]))], width)


def non_rows(start: Block, width: int) -> dict[str, str]:
    """What may stand among the rows, each with the SQL that tells it."""
    conditions = {"empty row": " AND ".join(f"c{n} IS NULL" for n in range(width))}
    if start.header_rows:
        header = start.header_rows[0]
        names = {f"c{n}": literal(header.cell(n)) for n in header.filled if n < width}
        conditions["repeated header"] = " AND ".join(  # to look is far quicker than to trim
            f"CASE WHEN contains({cell}, {name}) THEN trim({cell}, {_PADDING}) = {name} END"
            for cell, name in names.items()
        )
    return conditions


def _remove_non_rows(staged: Staged, start: Block, stage: Stage) -> None:
    for thing, condition in non_rows(start, len(staged.origins)).items():
        [(count,)] = stage.connection.execute(f"DELETE FROM {staged.relation} WHERE {condition}").fetchall()
        if count:
            staged.table.notes.append(f"Left out {counted(count, thing)}.")


def _finish_tail(staged: Staged, rejected: list[Row], start: Block, stage: Stage) -> list[Row]:
    """Adds the rejected rows, ahead of any totals; then takes the footnotes off the end, and returns them."""
    connection, width = stage.connection, len(staged.origins)
    last = connection.execute(
        f"SELECT rowid, * FROM {staged.relation} ORDER BY rowid DESC LIMIT {_TAIL_ROWS}"
    )
    first_line = start.rows[0].number if start.rows else 1
    tail = [
        Row(first_line + place, [cell or "" for cell in cells]) for place, *cells in last.fetchall()[::-1]
    ]
    if tail:
        connection.execute(f"DELETE FROM {staged.relation} WHERE rowid >= {tail[0].number - first_line}")
    closing = [row for row in rejected if len(row.filled) == 1 or is_total_label(row.cell(row.filled[0]))]
    closing_numbers = {row.number for row in closing}
    ordinary = [row for row in rejected if row.number not in closing_numbers]
    rows, footnotes = split_footnotes(
        [*ordinary, *(row for row in tail if not row.is_blank), *closing], start.header, set()
    )
    added = stage.load((_fitted(row, width) for row in rows), width)
    connection.execute(f"INSERT INTO {staged.relation} FROM {added}")
    return footnotes
