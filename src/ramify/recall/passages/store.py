"""A collection's file: an index of passages, with a table of the files that they came from."""

import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ramify.files.documents import Document
from ramify.folders import cache_folder
from ramify.recall.index import Entry, Index
from ramify.recall.passages.cutting import Passage, passages_of
from ramify.recall.passages.subjects import subjects_of

ABOUT = "about "
"""It starts the label of each subject of a passage. The first label is its source."""
_FORMAT = 1
"""It is in the folder's name, so another format starts afresh."""
_TABLES = (
    "files (source TEXT PRIMARY KEY, stamp, digest, reader, refusal, warnings)",
    "documents (source TEXT PRIMARY KEY, document)",
)
_UNUSED_SECONDS = 90 * 24 * 3600
_DOCUMENT = TypeAdapter(Document)


@dataclass(frozen=True)
class Record:
    source: str
    stamp: str
    """Its size and times, or nothing while those cannot vouch for it."""
    digest: str
    reader: str
    refusal: str | None = None
    warnings: tuple[str, ...] = ()


class Store(Index):
    def __init__(self, roots: Sequence[Path]) -> None:
        key = hashlib.sha256(json.dumps([*map(str, roots)]).encode()).hexdigest()[:32]
        self.folder = cache_folder() / "passages" / f"{_FORMAT}-{key}"
        super().__init__(self.folder / "index.sqlite")
        for table in _TABLES:
            self._rows(f"CREATE TABLE IF NOT EXISTS {table}")

    def records(self, source: str | None = None) -> dict[str, Record]:
        where = "?1 IS NULL" if source is None else "source = ?1"
        rows = self._rows(f"SELECT * FROM files WHERE {where} ORDER BY source", source)
        return {row[0]: replace(Record(*row[:-1]), warnings=tuple(json.loads(row[-1]))) for row in rows}

    def document(self, source: str) -> Document | None:
        rows = self._rows("SELECT document FROM documents WHERE source = ?", source)
        return _DOCUMENT.validate_json(rows[0][0]) if rows else None

    def put(self, record: Record, document: Document | None) -> None:
        """With no document, a refused file loses its passages, and any other keeps them."""
        with self.transaction():
            if document:
                self._replace_passages(record.source, passages_of(document, record.source))
                self._rows(
                    "REPLACE INTO documents VALUES (?, ?)", record.source, _DOCUMENT.dump_json(document)
                )
            elif record.refusal:
                self.drop(record.source)
            row = (*astuple(record)[:-1], json.dumps(record.warnings))
            self._rows("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", *row)

    def drop(self, source: str) -> None:
        with self.transaction():
            self._replace_passages(source, [])
            for table in ("files", "documents"):
                self._rows(f"DELETE FROM {table} WHERE source = ?", source)

    def trim_others(self) -> None:
        """Marks this collection as used, and removes those that have long been idle."""
        with suppress(OSError):
            self.folder.touch()
            for folder in self.folder.parent.iterdir():
                if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)

    def _replace_passages(self, source: str, passages: list[Passage]) -> None:
        """An id comes from the text, so a passage that has only moved keeps its vector."""
        entries: dict[str, Entry] = {}
        for passage in passages:
            text = f"{passage.context}\n{passage.text}"
            id = hashlib.sha256(f"{source}\0{text}".encode()).hexdigest()[:32]
            id += f"-{passage.number}" if id in entries else ""
            data: dict[str, Any] = {
                "number": passage.number,
                "title": passage.title,
                "page": passage.page,
                "headings": passage.headings,
            }
            about = [ABOUT + subject for subject in sorted(subjects_of(passage))]
            entries[id] = Entry(id, text, "passage", data=data, labels=(source, *about))
        if gone := [id for id in self.ids_labelled(source) if id not in entries]:
            self.remove(gone)
        self.add(entries.values())


def passage_of(entry: Entry) -> Passage:
    data: dict[str, Any] = dict(entry.data)
    text = entry.text.partition("\n")[2]
    return Passage(
        entry.labels[0], data["number"], text, data["title"], data["page"], tuple(data["headings"])
    )


@cache
def reader_version() -> str:
    """A digest of the code and the libraries that make passages: no one has to remember to raise a number."""
    libraries = ("pypdfium2", "python-docx", "python-pptx", "lxml", "markdown-it-py")
    digest = hashlib.sha256(" ".join(map(version, libraries)).encode())
    readers = Path(__file__).parents[2] / "files"
    for folder in (readers / "documents", readers / "markup", readers / "text", Path(__file__).parent):
        for source in sorted(folder.rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
