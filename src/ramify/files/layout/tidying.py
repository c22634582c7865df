"""Stages the blocks of a grid as tables, and says what became of every row that is not in one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ramify.files.layout.blocks import is_plainly_a_remark
from ramify.files.layout.grid import Block, Row, quote_row, value_columns
from ramify.files.layout.titles import titles_of
from ramify.files.names import column_names, plain_identifier
from ramify.files.schema import Column, Source, Table
from ramify.files.staging import Origin, Stage, Staged

_FULL_WIDTH_NUMBER = re.compile("[-0-9.,０-９．，－％／]+")
_ROWS_QUOTED = 3
_MAX_TITLE_CHARACTERS = 40


@dataclass(frozen=True)
class Page:
    """A sheet or a text file."""

    name: str
    source: Source
    decimal_hint: str | None
    is_header_chosen: bool


def stage_blocks(blocks: list[Block], page: Page, stage: Stage) -> list[Staged]:
    staged: list[Staged] = []
    previous = Block(None, [])
    joined = list(_join_continuations(blocks))
    titles = titles_of([block for block, _ in joined])
    for number, (block, repeats) in enumerate(joined, 1):
        width = max(len(block.header or ()), max((len(row.cells) for row in block.rows), default=0))
        relation = stage.load((padded(row.cells, width) for row in block.rows), width)
        each = describe_block(block, width, relation, page)
        each.table.title = titles[number - 1]
        if repeats:
            each.table.notes.append(f"Left out {counted(repeats, 'repeat')} of the header, among the rows.")
        if number > 1:
            title = block.above[0].cell(block.above[0].filled[0]) if block.above else ""
            is_usable = 0 < len(title) <= _MAX_TITLE_CHARACTERS
            each.table.name = plain_identifier(f"{page.name} {title if is_usable else number}")
            start = (block.header_rows or block.rows)[0].number
            each.table.notes.insert(0, f"This is table {number} of its file or sheet, from row {start}.")
            if not block.above and _shape(block) == _shape(previous):
                staged[-1].table.warn(f"Row {start} was taken for the header of another table, not for data.")
        staged.append(each)
        previous = block
    if len(staged) > 1:
        staged[0].table.notes.append(f"Below it: {counted(len(staged) - 1, 'more table')}, read separately.")
    return staged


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
        if block.header_rows[0].filled == block.header_rows[-1].filled:
            table.warn(f"{text} If the last is data, pass --header-row {block.header_rows[-2].number}.")
        else:
            table.notes.append(text)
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
        if current and _names(block) == _names(current) and _titles(block) <= _titles(current):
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
