"""Tells a person's documents from their tables, by name where it can, and else by a file's start."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import regex

from ramify.files.discovery import format_by_name, walk
from ramify.files.documents.formats import has_document_name
from ramify.files.markup.recognising import holds_table
from ramify.files.own_results import own_results

_SAMPLE_BYTES = 8192
_PROSE = regex.compile(
    r"\w\s\w+\W?[.!?](\s|$)|[。！？।]|^[^\W\d][\w ]+: \S|^[-*•] \w+ \w|^(\S+ ){7}\S|\p{Thai}{30}",
    regex.MULTILINE,
)
_ABOUT_THE_DATA = re.compile(r"(readme|notes|licen[cs]e|changelog|citation|codebook)(\.(md|txt|rst))?", re.I)
_NOT_PROSE = re.compile(r"<(table|script|style)\b.{0,200000}?</\1>|<[^<>]*>", re.IGNORECASE | re.DOTALL)
_SENTENCES_IN_AN_ARTICLE = 12


@dataclass(frozen=True)
class Sorted:
    """Each list has whole paths where it can, and files where a folder is mixed."""

    documents: list[Path]
    tables: list[Path]


def sort_paths(paths: Sequence[Path]) -> Sorted:
    """Beside tables, a README or a notes.md is about them, and no document. A web page may be both."""
    contents = {path: _files_in(path) for path in paths}
    prose = {file for files in contents.values() for file in files if is_document(file)}
    tabular = {
        file
        for path, files in contents.items()
        for file in files
        if file not in prose and (file == path or format_by_name(file.name) or file.suffix.lower() == ".zip")
    }
    notes = {file for file in prose if tabular and _ABOUT_THE_DATA.fullmatch(file.name)}
    prose |= {file for file in tabular if format_by_name(file.name) == "html" and _is_an_article(file)}
    found = Sorted([], [])
    for path, files in contents.items():
        has_tables, documents = not tabular.isdisjoint(files), prose.intersection(files) - notes
        if has_tables or (not documents and not notes.isdisjoint(files)):
            found.tables.append(path)
        if documents and has_tables:
            found.documents.extend(
                f for f in files if has_document_name(f.name) and _may_be_read(f, documents)
            )
        elif documents:
            found.documents.append(path)
    return found


def is_document(file: Path) -> bool:
    """A web page or a text file may be either."""
    kind = format_by_name(file.name)
    if kind is None or not has_document_name(file.name):
        return has_document_name(file.name)
    return not holds_table(file) if kind == "html" else _is_prose(file)


def _may_be_read(file: Path, documents: set[Path]) -> bool:
    return file in documents or format_by_name(file.name) == "html"


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [*walk(path, [])]
    results = own_results(files)
    return [file for file in files if file not in results] or files


def _is_an_article(page: Path) -> bool:
    with suppress(OSError), page.open("rb") as stream:
        text = _NOT_PROSE.sub(" ", stream.read(2**18).decode(errors="replace"))
        return len(re.findall(r"[a-z] [a-z]+[.!?]\s", text)) >= _SENTENCES_IN_AN_ARTICLE
    return False


def _is_prose(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            start = stream.read(_SAMPLE_BYTES)
    except OSError:
        return True
    text = start.decode("utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    lines = [line for line in text.splitlines() if line.strip()]
    is_wordy = 2 * len(regex.findall(r"[\p{L}\p{M}]", text)) > len("".join(text.split()))
    if not is_wordy or not _PROSE.search(text):
        return False
    return not any(_is_a_grid(lines, delimiter) for delimiter in ",;\t|")


def _is_a_grid(lines: list[str], delimiter: str) -> bool:
    """Prose has a space after its commas, and its lines differ in how many they have."""
    with suppress(csv.Error):
        rows = [*csv.reader(lines, delimiter=delimiter)]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        header = next(row for row in rows if len(row) == width)
        is_named = all(len(cell.split()) <= 4 for cell in header) and not header[-1].endswith(".")
        is_tabbed = delimiter == "\t" and bool(header[0])
        return width > 1 and count >= max(2, 0.7 * len(rows)) and (is_named or is_tabbed)
    return False
