"""Stages the blocks of a grid as tables, and says what became of every row that is not in one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ramify.files.layout.blocks import is_plainly_a_remark
from ramify.files.layout.grid import Block, Row, is_year, kind_of, quote_row, value_columns
from ramify.files.layout.sections import split_sections, with_heading_out_of_header
from ramify.files.layout.summaries import split_summaries
from ramify.files.layout.titles import titles_of
from ramify.files.names import column_names, plain_identifier, unused_name
from ramify.files.schema import Column, Source, Table
from ramify.files.staging import Origin, Stage, Staged

_FULL_WIDTH_NUMBER = re.compile("[-0-9.,０-９．，－％／]+")
_ROWS_QUOTED = 3
MAX_NAME_CHARACTERS = 40
"""Of the part of a table's name that comes from its title."""


@dataclass(frozen=True)
class Page:
    """A sheet or a text file."""

    name: str
    source: Source
    decimal_hint: str | None
    is_header_chosen: bool


def stage_blocks(blocks: list[Block], page: Page, stage: Stage) -> list[Staged]:
    joined = list(_join_continuations(blocks if page.is_header_chosen else split_summaries(blocks)))
    tables = [block for block, _ in joined]
    for n in range(1, len(tables)):
        tables[n] = with_heading_out_of_header(tables[n], tables[n - 1])
    staged = [_stage_block(block, page, stage) for block in tables]
    number = 0
    for n, (block, title) in enumerate(zip(tables, titles_of(tables), strict=True)):
        table, (as_written, repeats) = staged[n].table, joined[n]
        number += not block.is_summary
        table.name, table.title = _name_of(block, page, number), title
        if repeats:
            table.notes.append(f"Left out {counted(repeats, 'repeat')} of the header, among the rows.")
        if block.header and as_written.header and block is not as_written:
            table.warn(
                f"Took {as_written.header[0]!r} for a heading, and named its column {block.header[0]!r}."
            )
        if n > 0:
            start = (block.header_rows or block.rows)[0].number
            table.notes.insert(0, f"This is table {n + 1} of its file or sheet, from row {start}.")
            if _could_continue(tables[n - 1], block):
                staged[n - 1].table.warn(
                    f"Row {start} was taken for the header of another table, not for data."
                )
    if len(staged) > 1:
        staged[0].table.notes.append(f"Below it: {counted(len(staged) - 1, 'more table')}, read separately.")
    return staged


def _stage_block(block: Block, page: Page, stage: Stage) -> Staged:
    rows, headings = split_sections(block)
    width = max(len(block.header or ()), max((len(row.cells) for row in rows), default=0))
    cells = (padded(row.cells, width) for row in rows)
    if headings:
        cells = ([*own, heading or None] for own, heading in zip(cells, headings, strict=True))
    relation = stage.load(cells, width + bool(headings))
    staged = describe_block(replace(block, rows=rows), width, relation, page)
    table = staged.table
    if headings:
        name = unused_name("section", (column.name for column in table.columns))
        table.columns.append(Column(name=name, type="VARCHAR"))
        staged.header.append(name)
        staged.origins.append(Origin.TYPED_BY_HAND)
        staged.added_columns = 1
        data = {row.number for row in rows}
        moved = _listed([row for row in block.rows if row.number not in data])
        table.notes.append(f"Took {moved} for headings. {name!r} says which each row is under.")
    if block.is_summary:
        staged.may_have_totals = False
        table.notes.append("It lists figures that stand beside the file's tables. They do not add up.")
    return staged


def _name_of(block: Block, page: Page, number: int) -> str:
    if block.is_summary:
        return f"{page.name}_summary"
    if number == 1:
        return page.name
    title = block.above[0].cell(block.above[0].filled[0]) if block.above else ""
    named = plain_identifier(f"{page.name} {title}")
    is_usable = 0 < len(named) - len(page.name) <= MAX_NAME_CHARACTERS + 1
    return named if is_usable else f"{page.name}_{number}"


def _could_continue(previous: Block, block: Block) -> bool:
    """Whether a header may be a row of the table above. One that repeats most of its names is not."""
    shared = set(_names(block)) & set(_names(previous))
    is_named_alike = len(shared) > 1 and 2 * len(shared) > len(_names(block))
    return not (block.above or block.is_summary or is_named_alike) and _shape(block) == _shape(previous)


def describe_block(block: Block, width: int, relation: str, page: Page) -> Staged:
    header = [cell or "" for cell in padded(block.header or [], width)]
    names = column_names(header)
    columns = [Column(name=name, type="VARCHAR") for name in names]
    table = Table(name=page.name, source=page.source, row_count=0, columns=columns)
    [table.title] = titles_of([block])
    if block.above:
        table.notes.append(f"Left out {_listed(block.above)}, above the header.")
    if block.header is None and not page.is_header_chosen:
        table.warn(
            "The first row looks like data, so columns are numbered. If it is a header, pass --header-row."
        )
    if len(block.header_rows) > 1:
        text = f"Joined a header of {len(block.header_rows)} rows: {_listed(block.header_rows)}."
        if block.header_rows[0].filled == block.header_rows[-1].filled and not block.is_header_marked:
            table.warn(f"{text} If the last is data, pass --header-row {block.header_rows[-2].number}.")
        else:
            table.notes.append(text)
    _report_swapped_names(table, block.rows)
    if block.blank_rows:
        table.notes.append(f"Left out {counted(block.blank_rows, 'empty row')}.")
    if block.stragglers:
        table.warn(f"Kept {_listed(block.stragglers)}, which may be a summary below the table, and not data.")
    report_footnotes(table, block.below, block.rows[-1].number if block.rows else 0)
    named = len(block.header or header)
    is_ragged = 2 * sum(len(row.cells) < named for row in block.rows) > len(block.rows)
    report_mending(table, [*block.header_rows, *block.rows], named, is_ragged=is_ragged)
    return Staged(
        table, relation, [Origin.TYPED_BY_HAND] * width, header, page.decimal_hint, may_have_totals=True
    )


def _report_swapped_names(table: Table, rows: list[Row]) -> None:
    names, sample = [column.name for column in table.columns], rows[:200]
    for own in (n for n, name in enumerate(names) if name.lower() == "year"):
        if len(sample) > 1 and all(
            re.fullmatch(r"\D+", row.cell(own)) and kind_of(row.cell(own)) == "text" for row in sample
        ):
            for other, name in enumerate(names):
                if all(is_year(row.cell(other)) for row in sample):
                    table.warn(
                        f"Column {names[own]!r} holds no years, and {name!r} only years. "
                        "Their names may be swapped in the file."
                    )


def report_footnotes(table: Table, footnotes: list[Row], last_row: int) -> None:
    if footnotes:
        text = f"Left out {_listed(footnotes)}, below the table."
        first = footnotes[0]
        is_plain = is_plainly_a_remark(first) or (
            first.number > last_row + 1 and len(first.cell(first.filled[0]).split()) > 2
        )
        table.notes.append(text) if is_plain else table.warn(text)


def report_mending(table: Table, rows: list[Row], width: int, *, is_ragged: bool) -> None:
    """A ragged file leaves out its empty last cells as a habit, so a short row is no news."""
    if stray := [row for row in rows if row.has_stray_quote]:
        table.notes.append(f"Kept stray quotes as text in {_listed(stray)}.")
    if mended := [row for row in rows if row.is_mended]:
        table.warn(f"Realigned {_listed(mended)}, where a delimiter was surplus, missing or different.")
    if long := [row for row in rows if any(map(str.strip, row.cells[width:]))]:
        table.warn(f"Found more cells than the header has names in {_listed(long)}. Values may be shifted.")
    if not is_ragged and (short := [row for row in rows if len(row.cells) < width]):
        table.notes.append(f"Took the cells missing from {_listed(short)} to be the last ones.")


def padded(cells: list[str], width: int) -> list[str | None]:
    return [*(_plain(cell.strip()) or None for cell in cells), *[None] * (width - len(cells))]


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _plain(cell: str) -> str:
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:
        return cell[2:-1]  # `="007"` is how exports keep Excel from dropping leading zeros.
    if not cell.isascii() and _FULL_WIDTH_NUMBER.fullmatch(cell):
        return unicodedata.normalize("NFKC", cell)
    return cell


def _listed(rows: list[Row]) -> str:
    shown = ", ".join(f"row {row.number} ({quote_row(row.cells)})" for row in rows[:_ROWS_QUOTED])
    return shown + (f" and {len(rows) - _ROWS_QUOTED:,} more" if len(rows) > _ROWS_QUOTED else "")


def _join_continuations(blocks: Iterable[Block]) -> Iterator[tuple[Block, int]]:
    """Exports that were glued together, or printed in pages, repeat their header. They are one table."""
    current, repeats = None, 0
    for block in blocks:
        if (
            current
            and not block.is_summary
            and _names(block) == _names(current)
            and _titles(block) <= _titles(current)
        ):
            current.rows += block.rows
            current.below += block.above + block.below
            current.blank_rows += block.blank_rows
            repeats += 1
            continue
        if current:
            yield current, repeats
        current, repeats = block, 0
    if current:
        yield current, repeats


def _names(block: Block) -> list[str]:
    return [name.lstrip("\ufeff").lower() for name in block.header or () if name]


def _shape(block: Block) -> tuple[int, list[int]]:
    return len(_names(block)), list(value_columns(block.rows))


def _titles(block: Block) -> set[str]:
    return {row.cell(row.filled[0]) for row in block.above}
