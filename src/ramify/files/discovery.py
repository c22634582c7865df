"""Finds the files to read, and tells their formats."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ramify.errors import UsageError
from ramify.files.markup.recognising import holds_table, may_hold_table, starts_as_page
from ramify.files.own_results import own_results

Format = Literal["delimited", "excel", "html", "json", "parquet", "sqlite", "duckdb"]

_COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip"}
_SUFFIXES: dict[Format, set[str]] = {
    "delimited": {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"},
    "excel": {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"},
    "html": {".html", ".htm", ".xhtml"},
    "json": {".json", ".jsonl", ".ndjson"},
    "parquet": {".parquet", ".pq"},
    "sqlite": {".sqlite", ".sqlite3", ".db", ".db3"},
    "duckdb": {".duckdb", ".ddb"},
}
_DEFINITIONS = {"readme.md", "notes.md"}
_DOCUMENTS = {".md", ".rst", ".tex", ".eml", ".py", ".js", ".ts", ".java", ".c", ".go", ".rs", ".sh"}
_RECIPE = "recipe.toml"
_COMPANIONS = ("-wal", "-shm", "-journal", ".wal", "Thumbs.db", "desktop.ini")
_TOOL_FOLDERS = {"__pycache__", "__MACOSX", "node_modules"}


@dataclass
class Found:
    files: list[Path] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)
    """The files that were asked for by name. Failing to read one is an error, not a skip."""
    definitions: list[Path] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_files(paths: Sequence[Path]) -> Found:
    found = Found()
    seen: set[Path] = set()
    for given in paths:
        path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111 (Path's raises for "~$book.xlsx")
        try:
            path.stat()
        except FileNotFoundError:
            raise UsageError(f"There is no file or folder {given}. Check the path.") from None
        except OSError as error:
            raise UsageError(f"Cannot read {given}: {error.strerror}. Check the path.") from None
        if not path.is_dir() and not path.is_file():
            raise UsageError(f"{given} is not an ordinary file. Save its contents to a file, and give that.")
        others = []
        for file in _without_results(list(walk(path, found.skipped))) if path.is_dir() else [path]:
            file = file.parent.resolve() / file.name
            if path.is_file():
                found.named.add(file)
            if file.resolve() in seen:
                continue
            seen.add(file.resolve())
            if (printable := str(file).encode(errors="backslashreplace").decode()) != str(file):
                found.skipped.append(f"Skipped {printable}: its path is not valid UTF-8. Rename it.")
            elif file.name.lower() in _DEFINITIONS:
                found.definitions.append(file)
            elif file.name == _RECIPE:
                found.skipped.append(f"Skipped {file.name}: it is a recipe, which `ramify rerun` runs.")
            elif file in found.named or _holds_tables(file):
                found.files.append(file)
            else:
                others.append(file.name)
        if others:
            more = f" and {len(others) - 10} more" if len(others) > 10 else ""
            found.skipped.append(f"Skipped {', '.join(others[:10])}{more}: not a format of table.")
    return found


def holds_only_documents(paths: Sequence[Path]) -> bool:
    """Whether there is prose or code among the files, and no table. Only web pages are looked into."""
    files = [file for path in paths for file in (walk(path, []) if path.is_dir() else [path])]
    pages = [file for file in files if _is_page(file)]
    has_documents = bool(pages) or any(
        file.suffix.lower() in _DOCUMENTS and file.name.lower() not in _DEFINITIONS for file in files
    )
    named_others = any(
        path.is_file() and path.suffix.lower() not in _DOCUMENTS and not _is_page(path) for path in paths
    )
    if not has_documents or named_others or any(_holds_tables(file) for file in files if not _is_page(file)):
        return False
    return not any(map(holds_table, pages))


def format_of(path: Path, name: str) -> Format:
    """A file's first bytes count for more than its name: many an `.xls` is really text."""
    with path.open("rb") as file:
        start = file.read(4096)
    named = format_by_name(name)
    if start.startswith(b"SQLite format 3\0"):
        return "sqlite"
    if start[8:12] == b"DUCK" and b"\0" in start[:16]:
        return "duckdb"
    if start.startswith(b"PAR1") and named != "delimited":
        return "parquet"
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) and not name.lower().endswith(".zip"):
        return "excel"
    if starts_as_page(start, is_workbook=named == "excel"):
        return "html"
    if name.lower().endswith(".xls"):
        return "delimited"
    return named or ("json" if start.lstrip().startswith((b"{", b"[")) else "delimited")


def format_by_name(name: str) -> Format | None:
    suffix = Path(without_compression(name)).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def without_compression(name: str) -> str:
    return Path(name).stem if Path(name).suffix.lower() in _COMPRESSED_SUFFIXES else name


def _is_page(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES["html"]


def _holds_tables(file: Path) -> bool:
    if _is_page(file):
        return may_hold_table(file)
    return format_by_name(file.name) is not None or file.suffix.lower() == ".zip"


def _without_results(files: list[Path]) -> list[Path]:
    """Earlier results count as data only in a folder that has no other."""
    results = own_results(files)
    others = [file for file in files if file not in results and file.name != _RECIPE]
    if any(map(_holds_tables, others)):
        return others
    return others + sorted(file for file in results if file.suffix == ".csv")


def walk(folder: Path, skipped: list[str]) -> Iterator[Path]:
    def skip(error: OSError) -> None:
        skipped.append(f"Skipped {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=skip):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _TOOL_FOLDERS)
        skipped += [
            f"Skipped {name}: it is a link to a folder. Name it to have it read."
            for name in folders
            if Path(parent, name).is_symlink()
        ]
        for name in sorted(names):
            if name.startswith((".", "~$")) or name.endswith(_COMPANIONS):
                continue
            if Path(parent, name).is_file():
                yield Path(parent, name)
            else:
                skipped.append(f"Skipped {name}: it is a broken link, or not an ordinary file.")
