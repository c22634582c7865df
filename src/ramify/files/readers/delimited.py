"""Reads CSV and its relatives."""

import re
from pathlib import Path

from ramify.files.layout.tidying import Page, stage_blocks
from ramify.files.readers.large_delimited import stage_rest_of_file
from ramify.files.readers.regular_delimited import stage_excerpt
from ramify.files.reading import Reading, UnreadableFile
from ramify.files.staging import Input, Stage, Staged
from ramify.files.text.blocks import read_blocks
from ramify.files.text.dialect import NO_DELIMITER, Dialect
from ramify.files.text.encoding import as_utf8

_LARGE_FILE_BYTES = 2**22
_START_CHARACTERS = 2**18
_MARKUP = re.compile(r"\s*<(\?xml|!doctype)\b", re.IGNORECASE)
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", " ": "spaces"}


def stage_delimited(file: Input, reading: Reading, stage: Stage) -> list[Staged]:
    path, encoding_note = as_utf8(file.path, reading.encoding, stage.new_file())
    is_large = path.stat().st_size > _LARGE_FILE_BYTES
    with path.open(encoding="utf-8", newline="") as opened:
        text = (
            opened.read(_START_CHARACTERS) + opened.readline(_LARGE_FILE_BYTES) if is_large else opened.read()
        )
    if _MARKUP.match(text):
        raise UnreadableFile("it is XML. Open it in a spreadsheet, and save it as .xlsx or CSV.")
    blocks, dialect = read_blocks(text, reading)
    if not blocks:
        raise UnreadableFile("it is empty. Export it again.")
    if (
        Path(file.name).suffix.lower() not in (".csv", ".tsv")
        and not reading.delimiter
        and _is_prose(dialect, text)
    ):
        raise UnreadableFile("it does not look like a table. If it is one, pass --delimiter.")
    page = Page(file.table_name, file.source, _decimal_hint(dialect), reading.header_row is not None)
    if is_large:
        staged = stage_blocks(blocks[:-1], page, stage) if blocks[0].header != blocks[-1].header else []
        rest = path, blocks[-1 if staged else 0], dialect, page, stage
        excerpt = stage_excerpt(*rest) if stage.takes_excerpts and len(blocks) == 1 else None
        staged.append(excerpt or stage_rest_of_file(*rest))
    else:
        staged = stage_blocks(blocks, page, stage)
    notes = [encoding_note] if encoding_note else []
    if dialect.delimiter not in (",", NO_DELIMITER):
        notes.append(
            f"Cells are separated by {_DELIMITER_NAMES.get(dialect.delimiter, repr(dialect.delimiter))}."
        )
    for each in staged:
        each.table.notes[:0] = notes
    return staged


def _decimal_hint(dialect: Dialect) -> str | None:
    """Spreadsheets write semicolons where the comma is taken by the decimal mark."""
    return {",": ".", ";": ","}.get(dialect.delimiter)


def _is_prose(dialect: Dialect, text: str) -> bool:
    has_only_spoken_commas = dialect.delimiter == "," and not re.search(r",\S", text)
    return dialect.width == 1 or dialect.regularity < (0.9 if has_only_spoken_commas else 0.5)
