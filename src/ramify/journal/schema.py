"""The SQLite journal's tables, and the format version that guards them."""

import sqlite3
from pathlib import Path

from ramify.journal.store import JournalError
from ramify.sqlite_files import open_versioned

# The format version is the number of these that have been applied. Only ever add to the end.
_MIGRATIONS = [
    """
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL
    );
    CREATE TABLE events (
        position INTEGER PRIMARY KEY,  -- the run's number * 2^32 + the event's place in the run
        kind TEXT NOT NULL, body TEXT NOT NULL
    );
    CREATE TABLE artifacts (digest TEXT NOT NULL UNIQUE, content BLOB);  -- NULL: it is a file
    CREATE TABLE artifact_uses (
        digest TEXT NOT NULL, run INTEGER NOT NULL, PRIMARY KEY (digest, run)
    ) WITHOUT ROWID;
    """,
    """
    CREATE TABLE letters (
        run INTEGER NOT NULL, at REAL NOT NULL, step TEXT, answer TEXT, PRIMARY KEY (run, at)
    ) WITHOUT ROWID;
    """,
]
FORMAT_VERSION = len(_MIGRATIONS)


def connect(path: Path, patience: float) -> sqlite3.Connection:
    """A connection that waits `patience` seconds for another writer."""

    def too_new(version: int) -> JournalError:
        return JournalError(
            f"the journal {path} has format {version}, and this Ramify reads formats up to {FORMAT_VERSION}. "
            "Upgrade Ramify, or set RAMIFY_HOME to another folder."
        )

    return open_versioned(path, _MIGRATIONS, too_new, patience)
