"""The documents under a set of paths, kept in step with the files."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from filelock import FileLock

from ramify.errors import UsageError
from ramify.files.documents import Document, UnreadableDocument, read_document_bytes
from ramify.files.documents.opening import contents_of
from ramify.folders import absolute
from ramify.recall.passages.cutting import Passage
from ramify.recall.passages.following import followed
from ramify.recall.passages.listing import list_documents, printable
from ramify.recall.passages.quotes import Quote, QuoteFinder
from ramify.recall.passages.store import ABOUT, Record, Store, passage_of, reader_version
from ramify.recall.passages.subjects import key_of

_SETTLED_NANOSECONDS = 2 * 10**9
"""Some file systems keep times too coarsely to show two saves in a row."""
_SAVE_SECONDS = 0.5


@dataclass(frozen=True)
class Update:
    """Files go by their absolute paths. `skipped` and `warnings` cover them all, whenever they were read."""

    read: list[str]
    unchanged: list[str]
    removed: list[str]
    skipped: dict[str, str]
    """The cause and the cure for each."""
    warnings: dict[str, tuple[str, ...]]
    """On files that were read only in part."""
    notes: list[str]
    """On folders and links that could not be followed."""


@dataclass(frozen=True)
class Found:
    passage: Passage
    score: float


class Collection:
    """Each set of paths has an index of its own. The first use updates it, if `update` has not."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self.paths = sorted({*map(_existing, [paths] if isinstance(paths, str | Path) else paths)})
        self._store, self._is_updated = Store(self.paths), False
        store = self._store

        @lru_cache(maxsize=16)
        def finder_for(source: str, digest: str, reader: str) -> QuoteFinder:
            return QuoteFinder(source, (store.document(source) or Document()).blocks)

        self._finder_for = finder_for

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def update(self) -> Update:
        """One process updates at a time, while others search. An interruption keeps what was read."""
        store = self._store
        store.trim_others()
        with FileLock(store.folder / "update.lock"):
            listing, known = list_documents(self.paths), store.records()
            removed = sorted(known.keys() - map(str, listing.files))
            with store.transaction():
                for source in removed:
                    store.drop(source)
            read = self._read_changed(listing.files, known)
            records = store.records().values()
        self._is_updated = True
        return Update(
            read=sorted(read),
            unchanged=[each.source for each in records if not each.refusal and each.source not in read],
            removed=removed,
            skipped=listing.skipped | {each.source: each.refusal for each in records if each.refusal},
            warnings={each.source: each.warnings for each in records if each.warnings},
            notes=listing.notes,
        )

    def search(self, query: str, limit: int = 10, source: str | Path | None = None) -> list[Found]:
        label = None if source is None else _name_of(source)
        hits = self._updated().search(query, max(limit, 0), label=label)
        return [Found(passage_of(hit.entry), hit.score) for hit in hits]

    def follow(self, question: str, limit: int) -> list[Found]:
        """The passages that best match a question, and those that they lead to for the rest of it."""
        return [Found(*found) for found in followed(self._updated(), question)[:limit]]

    def about(self, name: str) -> list[Passage]:
        """Those whose title or heading it is."""
        entries = self._updated().labelled(ABOUT + key_of(name))
        return sorted(map(passage_of, entries), key=lambda passage: (passage.source, passage.number))

    def embed(self) -> None:
        """What the first search would do."""
        self._updated().embed()

    def rarities(self, text: str) -> dict[str, float]:
        return self._updated().rarities(text)

    def fingerprint(self) -> str:
        """It changes when a file or a reader does."""
        records = self._updated().records().values()
        return hashlib.sha256(repr([(r.source, r.digest, r.reader) for r in records]).encode()).hexdigest()[
            :16
        ]

    def document(self, source: str | Path) -> Document | None:
        return self._updated().document(_name_of(source))

    def passages(self, source: str | Path) -> list[Passage]:
        """In order. A file that is not in the collection has none."""
        entries = self._updated().labelled(_name_of(source))
        return sorted(map(passage_of, entries), key=lambda passage: passage.number)

    def locate(self, quote: str, source: str | Path) -> Quote | None:
        """Its first occurrence. Only spaces, case, quote marks, dashes and ligatures may differ."""
        for record in self._updated().records(_name_of(source)).values():
            return self._finder_for(record.source, record.digest, record.reader).find(quote)
        return None

    def _updated(self) -> Store:
        if not self._is_updated:
            self.update()
        return self._store

    def _read_changed(self, paths: list[Path], known: dict[str, Record]) -> set[str]:
        read: set[str] = set()
        waiting: list[tuple[Record, Document | None]] = []

        def save() -> float:
            with self._store.transaction():
                while waiting:
                    self._store.put(*waiting.pop(0))
            return time.monotonic()

        saved = time.monotonic()
        for path in paths:
            record, document = _examined(path, before := known.get(str(path)))
            if record != before or document:
                waiting.append((record, document))
            if document:
                read.add(record.source)
            if time.monotonic() - saved > _SAVE_SECONDS:
                saved = save()
        save()
        return read


def _examined(path: Path, before: Record | None) -> tuple[Record, Document | None]:
    """A refused file is tried again once it is touched, since a limit may have been met on a busy machine."""
    stamp, is_settled = "", False
    with suppress(OSError):  # Reading it says what is wrong.
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        is_settled = abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) > _SETTLED_NANOSECONDS
    record = Record(str(path), stamp if is_settled else "", "", reader_version())
    before = before if before and before.reader == record.reader else None
    if before and before.digest and is_settled and before.stamp == stamp:
        return before, None
    try:
        data = contents_of(path)
        record = replace(record, digest=hashlib.sha256(data).hexdigest())
        if before and before.digest == record.digest and not (before.refusal and before.stamp):
            return replace(before, stamp=record.stamp), None
        document = read_document_bytes(data, name=path.name)
    except UnreadableDocument as error:
        return replace(record, refusal=error.reason), None
    return replace(record, warnings=document.warnings), document


def _existing(given: str | Path) -> Path:
    try:
        return Path(os.path.realpath(absolute(given), strict=True))
    except OSError as error:
        raise UsageError(f"Cannot read {given}: {error.strerror}. Check the path.") from None


def _name_of(source: str | Path) -> str:
    try:
        return printable(Path(os.path.realpath(absolute(source))))
    except (ValueError, UsageError):
        return ""  # No file has such a name.
