"""Reads each sheet of a workbook: Excel's formats, old and new, and OpenDocument."""

from datetime import date, datetime, time, timedelta
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ramify.files.columns import numbers
from ramify.files.layout.blocks import find_blocks
from ramify.files.layout.grid import Block, Row, is_label
from ramify.files.layout.tidying import Page, counted, stage_blocks
from ramify.files.names import plain_identifier
from ramify.files.readers.excel_errors import count_lost_cells
from ramify.files.reading import Reading, UnreadableFile
from ramify.files.staging import Input, Stage, Staged

CellValue = int | float | str | bool | time | date | datetime | timedelta
_TEXT_CELLS_SAMPLED = 5000
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def stage_workbook(file: Input, reading: Reading, stage: Stage, skipped: list[str]) -> list[Staged]:
    sheets = _load_sheets(file)
    lost = count_lost_cells(file.path)
    staged = []
    for sheet, is_hidden in sheets:
        values = sheet.to_python(skip_empty_area=False)
        decimal = reading.decimal or _decimal_of_text_cells(values) or "."
        rows = [
            Row(number, [_as_text(value, decimal) for value in row]) for number, row in enumerate(values, 1)
        ]
        name = file.table_name if len(sheets) == 1 else _table_name(file, sheet.name)
        page = Page(
            name,
            file.source.model_copy(update={"sheet": sheet.name}),
            decimal,
            reading.header_row is not None,
        )
        try:
            blocks = find_blocks(rows, reading.header_row)
        except UnreadableFile as error:
            skipped.append(f"in the sheet {sheet.name!r}, {error}")
            continue
        merged = _fill_merged_cells(sheet, blocks)
        for each in stage_blocks(blocks, page, stage):
            if is_hidden:
                each.table.notes.append("The sheet is hidden in the workbook.")
            if count := lost.get(sheet.name):
                each.table.warn(
                    f"The sheet has {counted(count, 'cell')} with an error, or a formula that was never "
                    "calculated, read as no value. Open the workbook, mend any errors, and save it."
                )
            if merged:
                each.table.notes.append(f"Gave each row its value from {counted(merged, 'merged cell')}.")
            staged.append(each)
    return staged


def _load_sheets(file: Input) -> list[tuple[CalamineSheet, bool]]:
    """The sheets that hold anything, and whether each is hidden."""
    try:
        # Given a path, the library would trust its suffix.
        with file.path.open("rb") as opened, CalamineWorkbook.from_filelike(opened) as book:
            sheets = [
                (book.get_sheet_by_name(about.name), about.visible != SheetVisibleEnum.Visible)
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet
            ]
    except CalamineError as error:
        if isinstance(error, PasswordError) or _ENCRYPTED in file.path.read_bytes():
            raise UnreadableFile("it is protected by a password. Save a copy without one.") from error
        raise UnreadableFile(f"it is not a sound workbook ({error}). Open it, and save it again.") from error
    return [(sheet, is_hidden) for sheet, is_hidden in sheets if sheet.start is not None]


def _table_name(file: Input, sheet: str) -> str:
    name = plain_identifier(sheet)
    is_meaningless = name.rstrip("0123456789_") in (
        "sheet",
        "tabelle",
        "feuil",
        "hoja",
        "blad",
        "foglio",
        "t",
    )
    return plain_identifier(f"{file.table_name} {sheet}") if is_meaningless else name


def _decimal_of_text_cells(values: list[list[CellValue]]) -> str | None:
    marked = (
        cell.strip()
        for row in values
        for cell in row
        if isinstance(cell, str) and ("," in cell or "." in cell)
    )
    return numbers.decimal_shown_by(islice(marked, _TEXT_CELLS_SAMPLED))


def _as_text(value: CellValue, decimal: str) -> str:
    """Real numbers are written like the ones typed as text, so that a column of both reads as one."""
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) < 1e18:
            return str(int(value))
        case float():
            return f"{value:.15g}".replace(".", decimal)
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _fill_merged_cells(sheet: CalamineSheet, blocks: list[Block]) -> int:
    """A label merged down over several rows belongs to each. Returns how many there were.

    A merged amount does not: repeating it would multiply its sum.
    """
    rows = {row.number - 1: row for block in blocks for row in block.rows}
    count = 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top and top in rows and is_label(rows[top].cell(left), left):
            count += 1
            for index in range(top + 1, bottom + 1):
                if index in rows:
                    rows[index].cells[left] = rows[top].cells[left]
    return count
