"""Opening a SQLite file that several processes share, and bringing its format up to date."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from ramify.errors import UsageError


def open_versioned(
    path: Path, migrations: Sequence[str], too_new: Callable[[int], Exception], patience: float
) -> sqlite3.Connection:
    """The format is the number of `migrations` applied. It waits `patience` seconds for another writer."""
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)

    def applied() -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(migrations):
            raise too_new(version)
        return version

    try:
        if applied() < len(migrations):
            with FileLock(path.with_name("migration.lock")):
                if not applied() and db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise UsageError(f"{path} is another program's database. Name another file, or move it.")
                _migrate(db, migrations, applied())
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")
    except BaseException:
        db.close()
        raise
    return db


def _migrate(db: sqlite3.Connection, migrations: Sequence[str], applied: int) -> None:
    if applied == 0:
        db.execute("PRAGMA auto_vacuum = FULL")  # what is deleted gives its space back
        db.execute("PRAGMA journal_mode = WAL")
    for version, script in enumerate(migrations[applied:], start=applied + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version}; COMMIT;")
