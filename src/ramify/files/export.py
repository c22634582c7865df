"""Writes a result as CSV and Excel files that are safe to open in a spreadsheet."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path
from types import NoneType

from ramify.errors import RamifyError, UsageError
from ramify.files.own_results import stamp_of
from ramify.files.values import to_json
from ramify.files.workbook import Workbook, as_text

_CELLS_AT_ONCE = 20_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-]|-[$€£¥]?[0-9]+([.,][0-9]+)*%?")
_FORMULA_WITHIN = re.compile(r"(?<=[;\t])(?=\s*[=@]|[+-][A-Za-z(])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^0\d')


def write_result(
    columns: list[str], rows: Iterable[Sequence[object]], folder: Path, stem: str, inputs: Sequence[Path]
) -> list[Path]:
    if not stem or Path(stem).name != stem:
        raise UsageError(f"{stem!r} cannot name a result. Give a file name with no folder in it.")
    targets = [folder / f"{stem}.csv", folder / f"{stem}.xlsx"]
    refuse_inputs_among(targets, inputs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=folder) as drafts:
            text_draft, excel_draft = (Path(drafts, target.name) for target in targets)
            _write_both(columns, rows, text_draft, excel_draft)
            text_draft.replace(targets[0])
            excel_draft.replace(targets[1])
    except OSError as error:
        raise RamifyError(
            f"Cannot write the result to {folder}: {error}. Choose a folder that you can write to, "
            "and close the earlier result if it is open."
        ) from error
    return targets


def refuse_inputs_among(targets: Sequence[Path], inputs: Sequence[Path]) -> None:
    for target in targets:
        if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
            raise UsageError(f"{target} is one of the input files. Write the result to another folder.")


def write_csv(columns: list[str], rows: Sequence[Sequence[object]], file: Path) -> None:
    file.write_text(_csv_lines([columns, *rows]), "utf-8-sig", "backslashreplace", newline="")


def _write_both(columns: list[str], rows: Iterable[Sequence[object]], text: Path, excel: Path) -> None:
    rows = iter(rows)
    with tempfile.TemporaryFile(dir=excel.parent) as spool:
        book = Workbook(columns, spool)
        # Excel takes a CSV file for UTF-8 only if it starts with a byte order mark.
        with text.open("w", encoding="utf-8-sig", newline="") as file:
            file.write(_csv_lines([columns]))
            while batch := list(islice(rows, _CELLS_AT_ONCE // len(columns) + 1)):
                file.write(_csv_lines(batch))
                book.append(_converted(batch, book.cell))
        book.save(excel, text.name, stamp_of(text))


def _converted(rows: Sequence[Sequence[object]], convert: Callable[[object], str]) -> Iterator[Sequence[str]]:
    """Texts and dates repeat, so each is converted once. Equal numbers may be written in different ways."""
    columns = []
    for values in zip(*rows, strict=True):
        if set(map(type, values)) <= {str, date, NoneType}:
            columns.append(map({value: convert(value) for value in set(values)}.__getitem__, values))
        else:
            columns.append(map(convert, values))
    return zip(*columns, strict=True)


def _csv_lines(rows: Sequence[Sequence[object]]) -> str:
    return "".join([(",".join(row) or '""') + "\r\n" for row in _converted(rows, _csv_cell)])


def _csv_cell(value: object) -> str:
    plain = value if isinstance(value, (int, Decimal)) else to_json(value)
    if isinstance(plain, (int, float, Decimal)):
        return str(plain)
    if plain is None:
        return ""
    text = as_text(plain)
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    # Where the list separator is a semicolon, a spreadsheet starts a new cell in the middle of ours.
    text = _FORMULA_WITHIN.sub("'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
