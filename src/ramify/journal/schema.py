"""The SQLite journal's tables, and the format version that guards them."""

import sqlite3
from pathlib import Path

from filelock import FileLock

from ramify.journal.store import JournalError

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
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    try:
        if _version(db, path) < FORMAT_VERSION:
            with FileLock(path.with_name("migration.lock")):
                _migrate(db, path)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise JournalError(
            f"the journal {path} has format {version}, and this Ramify reads formats up to {FORMAT_VERSION}. "
            "Upgrade Ramify, or set RAMIFY_HOME to another folder."
        )
    return version


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    applied = _version(db, path)
    if applied == 0:
        db.execute("PRAGMA auto_vacuum = FULL")  # deleting a run gives its space back
        db.execute("PRAGMA journal_mode = WAL")
    for version, script in enumerate(_MIGRATIONS[applied:], start=applied + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version}; COMMIT;")
