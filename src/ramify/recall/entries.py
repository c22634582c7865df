"""What an index holds, and the SQLite file that it is kept in."""

import json
import sqlite3
import threading
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import JsonValue

from ramify.errors import RamifyError, UsageError
from ramify.sqlite_files import open_versioned

LONGEST_TEXT = 1_000_000

# The format version is the number of these that have been applied. Only ever add to the end.
_MIGRATIONS = [
    """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT,  -- a changed text gets a new one
        id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, terms BLOB NOT NULL, text TEXT NOT NULL,
        sources TEXT NOT NULL, labels TEXT NOT NULL, data TEXT NOT NULL
    );
    CREATE INDEX entries_by_kind ON entries (kind);
    CREATE TABLE links (
        way TEXT NOT NULL, name TEXT NOT NULL, entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
        PRIMARY KEY (way, name, entry)
    ) WITHOUT ROWID;
    CREATE INDEX links_by_entry ON links (entry);
    CREATE TABLE vectors (
        entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE, model TEXT NOT NULL,
        pieces BLOB NOT NULL, UNIQUE (entry, model)
    );
    CREATE TABLE settings (name TEXT PRIMARY KEY, value);
    INSERT INTO settings VALUES ('removals', 0);
    CREATE TRIGGER count_removals AFTER DELETE ON entries BEGIN
        UPDATE settings SET value = value + 1 WHERE name = 'removals';
    END
    """
]
_FIELDS = "id, text, kind, sources, data, labels"
_LINKED = f"SELECT {_FIELDS} FROM links JOIN entries ON entry = number WHERE way = ? AND name = ?"
_WITH_DERIVED = """
    WITH RECURSIVE gone (id) AS (
        SELECT value FROM json_each(?)
        UNION SELECT entries.id FROM gone
        JOIN links ON way = 'source' AND name = gone.id JOIN entries ON number = entry
    )"""


class UnusableIndex(RamifyError):
    """Its file is damaged, of a later format, or cannot be written."""


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    """What it is found by."""
    kind: str = ""
    sources: tuple[str, ...] = ()
    """The ids of the entries that it was drawn from. It is removed with any of them."""
    data: Mapping[str, JsonValue] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    """Names that it can be looked up by."""


class Entries:
    """Threads and processes may share it. With no `path`, it lasts as long as the object."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._lock = path, threading.RLock()
        with self._using():
            if path is None:
                self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
                self._db.executescript(";".join(_MIGRATIONS))
            else:
                for folder in reversed(path.parents[:2]):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._db = open_versioned(path, _MIGRATIONS, self._too_new, patience=60)
            self._db.execute("PRAGMA foreign_keys = ON")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """No other writer comes between, and all of it happens or none."""
        with self._using():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.commit()
            except BaseException:
                self._db.rollback()
                self._rolled_back()
                raise

    def add(self, entries: Iterable[Entry]) -> None:
        """Each takes the place of any with its id."""
        with self.transaction():
            for entry in entries:
                self._put(entry)

    def remove(self, ids: Iterable[str]) -> int:
        """With all that was drawn from them. Returns how many went."""
        with self.transaction():
            query = f"{_WITH_DERIVED} DELETE FROM entries WHERE id IN gone"
            self._db.execute(query, (json.dumps([*map(_storable, ids)]),))
            return int(self._db.execute("SELECT changes()").fetchone()[0])

    def clear(self) -> int:
        with self.transaction():
            count = self.count()
            self._db.execute("DELETE FROM entries")
            return count

    def scrub(self) -> None:
        """Leave nothing of removed entries in the file, or in its log of recent writes."""
        self._rows("VACUUM")
        self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def get(self, id: str) -> Entry | None:
        return next(iter(self._select(f"SELECT {_FIELDS} FROM entries WHERE id = ?", _storable(id))), None)

    def entries(self, kind: str | None = None, *, limit: int | None = None) -> list[Entry]:
        """In the order of their adding."""
        where = "?1 IS NULL" if kind is None else "kind = ?1"
        query = f"SELECT {_FIELDS} FROM entries WHERE {where} ORDER BY number LIMIT ?2"
        return self._select(query, kind, -1 if limit is None else limit)

    def count(self, kind: str | None = None) -> int:
        where = "?1 IS NULL" if kind is None else "kind = ?1"
        return int(self._rows(f"SELECT count(*) FROM entries WHERE {where}", kind)[0][0])

    def derived_from(self, id: str) -> list[Entry]:
        return self._select(f"{_LINKED} ORDER BY entry", "source", _storable(id))

    def labelled(self, label: str, *, latest: int | None = None) -> list[Entry]:
        """In the order of their adding."""
        query = f"{_LINKED} ORDER BY entry DESC LIMIT ?"
        return self._select(query, "label", _storable(label), -1 if latest is None else latest)[::-1]

    def first_labelled(self, label: str) -> Entry | None:
        return next(iter(self._select(f"{_LINKED} ORDER BY entry LIMIT 1", "label", _storable(label))), None)

    def ids_labelled(self, label: str, *, latest: int = -1) -> list[str]:
        query = f"{_LINKED.replace(_FIELDS, 'id')} ORDER BY entry DESC LIMIT ?"
        return [id for (id,) in reversed(self._rows(query, "label", _storable(label), latest))]

    def labels(self, prefix: str) -> list[str]:
        """The rest of each label in use that begins so. It is quick however many entries bear them."""
        query = """WITH RECURSIVE found (name) AS (
            SELECT ?1 UNION ALL
            SELECT (SELECT min(name) FROM links WHERE way = 'label' AND name > found.name)
            FROM found WHERE substr(name, 1, length(?1)) = ?1
        ) SELECT substr(name, length(?1) + 1) FROM found
        WHERE name > ?1 AND substr(name, 1, length(?1)) = ?1"""
        return [rest for (rest,) in self._rows(query, prefix)]

    def setting(self, name: str) -> Any:
        return next(
            (value for (value,) in self._rows("SELECT value FROM settings WHERE name = ?", name)), None
        )

    def set(self, name: str, value: str | int) -> None:
        self._rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def _put(self, entry: Entry) -> None:
        from ramify.recall.terms import numbered

        if len(entry.text) > LONGEST_TEXT:
            raise UsageError(
                f"{entry.id:.80} has {len(entry.text):,} characters, and the limit is {LONGEST_TEXT:,}. "
                "Split it."
            )
        id, text = _storable(entry.id), _storable(entry.text)
        sources, labels = [*map(_storable, entry.sources)], [*map(_storable, entry.labels)]
        rest = [json.dumps(part, separators=(",", ":")) for part in (sources, labels, dict(entry.data))]
        found = "SELECT number FROM entries WHERE id = ? AND text = ? AND kind = ?"
        if same := self._db.execute(found, (id, text, entry.kind)).fetchone():
            number = same[0]
            self._db.execute(
                "UPDATE entries SET sources = ?, labels = ?, data = ? WHERE number = ?", (*rest, number)
            )
            self._db.execute("DELETE FROM links WHERE entry = ?", same)
        else:
            self._db.execute("DELETE FROM entries WHERE id = ?", (id,))
            row = (id, entry.kind, array("I", numbered(text)).tobytes(), text, *rest)
            number = self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        links = [
            *(("source", name, number) for name in sources),
            *(("label", name, number) for name in labels),
        ]
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)

    def _select(self, query: str, *values: object) -> list[Entry]:
        return [
            Entry(id, text, kind, tuple(json.loads(sources)), json.loads(data), tuple(json.loads(labels)))
            for id, text, kind, sources, data, labels in self._rows(query, *values)
        ]

    def _rows(self, query: str, *values: object) -> Sequence[Any]:
        with self._using():
            return self._db.execute(query, values).fetchall()

    def _rolled_back(self) -> None:
        """For a subclass that keeps a copy of what it has read."""

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.OperationalError, OSError) as error:
                raise UnusableIndex(
                    f"cannot use {self.path}: {getattr(error, 'strerror', None) or error}. See that its "
                    "folder can be written and has room, or set RAMIFY_HOME to another."
                ) from error
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:
                    raise
                raise UnusableIndex(
                    f"{self.path} is damaged ({error}). Restore it from a backup, or move it away."
                ) from error

    def _too_new(self, version: int) -> UnusableIndex:
        return UnusableIndex(
            f"{self.path} has format {version}, and this Ramify reads formats up to {len(_MIGRATIONS)}. "
            "Upgrade Ramify."
        )


def _storable(text: str) -> str:
    """Half an emoji, as a cut message may end in, is not valid UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()
