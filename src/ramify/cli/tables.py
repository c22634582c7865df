"""`ramify tables`: shows how each file is read. Also the reading flags that other commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.cli.flags import add_paths
from ramify.cli.output import print_json, print_notice

if TYPE_CHECKING:
    from ramify.files import Rows, Table

_READING_FLAGS = {
    "dates": ("dmy|mdy|ymd", "the order of day, month and year in dates such as 03/04/2025"),
    "decimal": ("point|comma", "the decimal mark in numbers such as 1,234"),
    "encoding": ("NAME", "the encoding of text files, such as cp1252 or shift_jis"),
    "delimiter": ("CHAR", "what separates the cells of text files, such as ';' or tab"),
    "header_row": ("N", "the row that holds the column names, counted from 1; 0 if there is none"),
    "totals": ("aside|keep", "whether rows of totals are set aside (the default) or kept as data"),
}
_CELL_CHARACTERS = 40


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files", "Each of these is worked out unless you give it.")
    for name, (metavar, meaning) in _READING_FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def reading_from(args: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in _READING_FLAGS if (value := getattr(args, name)) is not None}


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "show how files are read as tables, with no model"
    parser = subparsers.add_parser("tables", help=summary, description=summary.capitalize() + ".")
    add_paths(parser, "+")
    parser.add_argument("--rows", type=_row_count, default=5, metavar="N", help="rows to show (default: 5)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_flags(parser)
    parser.set_defaults(handler=_show_tables)


def _row_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of rows; give 0 or more")
    return int(text)


def _show_tables(args: argparse.Namespace) -> int:
    from ramify.dispatch.places import Places
    from ramify.files import as_given, open_tables

    with (
        Places(print_notice) as places,
        open_tables(places.paths(list(map(str, args.paths))), reading_from(args)) as database,
    ):
        previews = [(table, database.first_rows(table, args.rows)) for table in database.tables]
    if args.json:
        for table, _ in previews:
            table.source.path = as_given(Path(table.source.path))
        tables = [table.model_dump() | {"rows": preview.rows} for table, preview in previews]
        print_json({"tables": tables, "warnings": database.warnings})
        return 0
    blocks = [_describe(table, preview) for table, preview in previews]
    if database.warnings:
        blocks.append([f"warning: {warning}" for warning in database.warnings])
    print("\n\n".join("\n".join(map(_printable, block)) for block in blocks))
    return 0


def _describe(table: "Table", preview: "Rows") -> list[str]:
    rows = "1 row" if table.row_count == 1 else f"{table.row_count:,} rows"
    return [
        f"{table.name}: {rows} from {table.source}",
        *([f"  title: {' '.join(table.title.split())}"] if table.title else []),
        *(f"  {line}" for line in _aligned(preview)),
        *(f"  {'warning' if note in table.warnings else 'note'}: {note}" for note in table.notes),
    ]


def _aligned(preview: "Rows") -> list[str]:
    from rich.cells import cell_len

    rows: list[Sequence[object]] = [preview.columns, preview.types, *preview.rows]
    grid = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    grid.insert(2, ["-" * width for width in widths])
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in grid
    ]


def _cell(value: object) -> str:
    text = "" if value is None else _printable(str(value))
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 1] + "…"


def _printable(text: str) -> str:
    """A file's control characters are shown, never sent to the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
