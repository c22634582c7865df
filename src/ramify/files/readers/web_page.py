"""Reads the tables of an HTML page, and of the many `.xls` files that are really one."""

import re
from pathlib import Path

from ramify.files.layout.grid import is_label
from ramify.files.layout.tidying import MAX_NAME_CHARACTERS, Page, counted, stage_blocks
from ramify.files.layout.titles import join_titles
from ramify.files.markup.blocks import blocks_of
from ramify.files.markup.elements import PageTable
from ramify.files.markup.parser import read_page
from ramify.files.markup.spans import Line, Room, lay_out
from ramify.files.names import plain_identifier
from ramify.files.reading import Reading, UnreadableFile
from ramify.files.schema import Table
from ramify.files.staging import Input, Stage, Staged


def stage_web_page(file: Input, reading: Reading, stage: Stage, skipped: list[str]) -> list[Staged]:
    is_export = Path(file.name).suffix.lower() in (".xls", ".xlsx")
    web_page, encoding_note = read_page(file.path, reading.encoding, is_export=is_export)
    if not web_page.tables:
        raise UnreadableFile(
            "it is a web page with no table of data. If a script draws the table, "
            "save the complete page from a browser; if it was to be a download, get it again."
        )
    room = Room()
    for table in web_page.tables:
        table.rows.sort(key=lambda row: row.group_tag == "tfoot")
    grids = [lay_out(table.rows, room) for table in web_page.tables]
    decimal_hint = "." if web_page.language.partition("-")[0] == "en" else None
    staged = []
    for number, (table, lines) in enumerate(zip(web_page.tables, grids, strict=True), 1):
        try:
            blocks = blocks_of(table.rows, lines, reading.header_row)
        except UnreadableFile as error:
            skipped.append(f"in table {number}, {error}")
            continue
        name = file.table_name
        if len(grids) > 1:
            banner = blocks[0].above[0].cell(0) if blocks and blocks[0].above else ""
            name = plain_identifier(f"{name} {_short_name(table, banner) or number}")
        page = Page(name, file.source, decimal_hint, reading.header_row is not None)
        for each in stage_blocks(blocks, page, stage):
            each.table.title = join_titles([web_page.title, table.heading, table.caption, each.table.title])
            each.table.notes[:0] = [encoding_note] if encoding_note else []
            _report(each.table, table, lines)
            staged.append(each)
    if staged and web_page.other_tables:
        others = counted(web_page.other_tables, "table")
        staged[0].table.notes.append(f"Left out {others} of the page, taken for layout or navigation.")
    return staged


def _short_name(table: PageTable, banner: str) -> str:
    titles = filter(None, [table.caption, banner or table.heading])
    names = ["_".join(re.findall(r"\w+", title[:200])) for title in titles]
    fitting = (name for name in names if len(name) <= MAX_NAME_CHARACTERS)
    return next(fitting, names[0][: MAX_NAME_CHARACTERS + 1].rpartition("_")[0] if names else "")


def _report(table: Table, written: PageTable, lines: list[Line]) -> None:
    spanning = {
        id(cell): (cell.text, position)
        for row, line in zip(written.rows[1:], lines[1:], strict=True)
        if not row.is_header
        for position, cell in reversed(list(enumerate(line)))
        if cell and cell.rows > 1 and cell.text and not cell.has_picture
    }
    if spanning:
        table.notes.append(f"Gave each row its value from {counted(len(spanning), 'merged cell')}.")
    if amounts := [text for text, position in spanning.values() if not is_label(text, position)]:
        table.warn(f"A number that spans rows, such as {amounts[0]!r}, is in each. Sums count it for each.")
    if hidden := sum(row.is_hidden and bool(row.filled) for row in written.rows):
        table.warn(f"Kept {counted(hidden, 'row')} that the page hides.")
    if written.is_hidden:
        table.notes.append("The table is hidden in the page.")
    if written.is_cut_off:
        table.warn("The page ends inside the table, so rows may be missing. Save it again.")
