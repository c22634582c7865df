"""The store on this machine: one SQLite file for all runs, with large artifacts beside it."""

import asyncio
import errno
import io
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from ramify.folders import home_folder
from ramify.journal.artifact_files import ArtifactFiles
from ramify.journal.events import Event, decode_event, encode_event
from ramify.journal.schema import FORMAT_VERSION, connect
from ramify.journal.store import LARGEST_INLINE_ARTIFACT, JournalError, Letter, RunInUse, RunRecord, Store

_EVENTS_PER_RUN = 1 << 32
_PATIENCE = 60.0


class SqliteStore(Store):
    def __init__(self, home: Path | None = None) -> None:
        home = home or home_folder()
        self._folder = home / "journal"
        self.path = self._folder / "journal.sqlite"
        self._files = ArtifactFiles(self._folder / "artifacts")
        self._numbers: dict[str, int] = {}
        self._next_positions: dict[str, int] = {}
        self._appender: sqlite3.Connection | None = None
        with self._explained():
            for folder in (home, self._folder, self._folder / "locks"):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = connect(self.path, _PATIENCE)

    def close(self) -> None:
        if self._appender is not None:
            self._appender.close()
        self._db.close()

    def create(self, record: RunRecord, artifacts: Mapping[str, bytes]) -> None:
        with self._explained(), self._writing(self._db, record.id, artifacts):
            row = (record.id, record.to_json())
            self._db.execute("INSERT INTO runs (id, record) VALUES (?, ?)", row)

    def records(self, prefix: str = "", limit: int | None = None) -> list[RunRecord]:
        starting = "WHERE id >= :prefix AND id < :prefix || '~'" if prefix else ""
        query = f"SELECT record FROM runs {starting} ORDER BY number DESC LIMIT :limit"
        with self._explained():
            rows = self._db.execute(query, {"prefix": prefix, "limit": -1 if limit is None else limit})
            return [RunRecord.from_json(text) for (text,) in rows]

    @contextmanager
    def claim(self, run: str) -> Iterator[None]:
        lock = self._lock(run)
        with self._explained():
            try:
                lock.acquire(timeout=0.25)  # `is_claimed` holds the lock for an instant
            except Timeout:
                raise RunInUse.of(run) from None
        try:
            self._next_positions.pop(run, None)
            self._files.remove_staged(run)
            yield
        finally:
            lock.release()

    def is_claimed(self, run: str) -> bool:
        with self._explained():
            try:
                with self._lock(run).acquire(timeout=0):
                    return False
            except Timeout:
                return True

    async def append(self, run: str, events: Sequence[Event], artifacts: Mapping[str, bytes]) -> None:
        # A small commit takes less time than handing it to a thread. Only one that must wait is handed over.
        try:
            if all(len(content) <= LARGEST_INLINE_ARTIFACT for content in artifacts.values()):
                self._appender = self._appender or connect(self.path, patience=0)
                try:
                    return self._append(self._appender, run, events, artifacts)
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                        raise
            await asyncio.to_thread(self._append_patiently, run, events, artifacts)
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def scrub(self) -> None:
        """Empty the log of recent writes, which still holds what was deleted."""
        with self._explained():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def sync(self) -> None:
        with self._explained(), closing(connect(self.path, _PATIENCE)) as db:
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # any write syncs the whole log

    def events(self, run: str, after: int = 0, limit: int | None = None) -> Iterator[Event]:
        query = "SELECT kind, body FROM events WHERE position > ? AND position <= ? ORDER BY position LIMIT ?"
        with self._explained():
            first, last = self._span(self._db, run)
            for kind, body in self._db.execute(query, (first + after, last, -1 if limit is None else limit)):
                yield decode_event(kind, body)

    def count_events(self, run: str) -> int:
        with self._explained():
            return self._last_position(self._db, run) % _EVENTS_PER_RUN

    def last_event(self, run: str) -> Event | None:
        query = "SELECT kind, body FROM events WHERE position BETWEEN ? AND ? ORDER BY position DESC LIMIT 1"
        with self._explained():
            row = self._db.execute(query, self._span(self._db, run)).fetchone()
        return decode_event(*row) if row else None

    def read_artifact(self, digest: str) -> bytes:
        with self._explained():
            row = self._db.execute("SELECT content FROM artifacts WHERE digest = ?", (digest,)).fetchone()
            return self.file_path(digest).read_bytes() if row is None or row[0] is None else bytes(row[0])

    def artifacts(self, run: str) -> dict[str, bool]:
        query = (
            "SELECT digest, content IS NULL FROM artifact_uses JOIN artifacts USING (digest) WHERE run = ?"
        )
        with self._explained():
            rows = self._db.execute(query, (self._number(self._db, run),))
            return {digest: bool(is_file) or self._files.path(digest).exists() for digest, is_file in rows}

    def add_file(self, run: str, content: BinaryIO) -> str:
        with (
            self._explained(),
            self._files.staged(run, content) as (digest, staged),
            closing(connect(self.path, _PATIENCE)) as db,
            self._writing(db, run, {}),
        ):
            self._files.publish(digest, staged)
            self._record_artifacts(db, run, {digest: None})
        return digest

    def share_file(self, run: str, digest: str) -> None:
        with self._explained(), closing(connect(self.path, _PATIENCE)) as db, self._writing(db, run, {}):
            self.file_path(digest)
            self._record_artifacts(db, run, {digest: None})

    def share_artifacts(self, run: str, source: str) -> None:
        query = "INSERT OR IGNORE INTO artifact_uses SELECT digest, ? FROM artifact_uses WHERE run = ?"
        with self._explained(), self._writing(self._db, run, {}):
            self._db.execute(query, (self._number(self._db, run), self._number(self._db, source)))

    def post(self, run: str, step: str | None, answer: str | None = None) -> None:
        later = "max(:now, coalesce((SELECT max(at) + 0.001 FROM letters WHERE run = :run), 0))"
        with self._explained(), self._writing(self._db, run, {}):
            fields = {"run": self._number(self._db, run), "now": time.time(), "step": step, "answer": answer}
            self._db.execute(f"INSERT INTO letters VALUES (:run, {later}, :step, :answer)", fields)

    def letters(self, run: str, after: float) -> list[Letter]:
        query = "SELECT at, step, answer FROM letters WHERE run = ? AND at > ? ORDER BY at"
        with self._explained():
            return [Letter(*row) for row in self._db.execute(query, (self._number(self._db, run), after))]

    def file_path(self, digest: str) -> Path:
        path = self._files.path(digest)
        if not path.exists():
            raise JournalError(f"artifact {digest[:12]} is gone from {self._folder}. Start a new run.")
        return path

    def delete(self, run: str) -> None:
        db = self._db
        unused = "FROM artifacts WHERE digest NOT IN (SELECT digest FROM artifact_uses)"
        with self.claim(run), self._explained():
            with self._writing(db, run, {}):
                number = self._number(db, run)
                db.execute("DELETE FROM events WHERE position BETWEEN ? AND ?", self._span(db, run))
                db.execute("DELETE FROM artifact_uses WHERE run = ?", (number,))
                db.execute("DELETE FROM letters WHERE run = ?", (number,))
                db.execute("DELETE FROM runs WHERE number = ?", (number,))
            # Files go and come only under the write lock, so no other run can adopt one in between.
            with self._writing(db, run, {}):
                for (digest,) in db.execute(f"SELECT digest {unused}").fetchall():
                    self._files.path(digest).unlink(missing_ok=True)
                db.execute(f"DELETE {unused}")
        del self._numbers[run]
        Path(self._lock(run).lock_file).unlink(missing_ok=True)

    def verify(self) -> None:
        """Read the whole database, and raise if it is damaged."""
        with self._explained():
            (finding,) = self._db.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise JournalError(
                f"the journal {self.path} is damaged ({finding}). Move it away to start afresh."
            )

    def _lock(self, run: str) -> FileLock:
        return FileLock(self._folder / "locks" / f"{run}.lock", thread_local=False)

    def _number(self, db: sqlite3.Connection, run: str) -> int:
        if run not in self._numbers:
            row = db.execute("SELECT number FROM runs WHERE id = ?", (run,)).fetchone()
            if row is None:
                raise JournalError(f"run {run} has been deleted.")
            self._numbers[run] = row[0]
        return self._numbers[run]

    def _span(self, db: sqlite3.Connection, run: str) -> tuple[int, int]:
        first = self._number(db, run) * _EVENTS_PER_RUN
        return first, first + _EVENTS_PER_RUN - 1

    def _last_position(self, db: sqlite3.Connection, run: str) -> int:
        span = self._span(db, run)
        query = "SELECT max(position) FROM events WHERE position BETWEEN ? AND ?"
        return int(db.execute(query, span).fetchone()[0] or span[0])

    def _append_patiently(self, run: str, events: Sequence[Event], artifacts: Mapping[str, bytes]) -> None:
        with closing(connect(self.path, _PATIENCE)) as db:
            self._append(db, run, events, artifacts)

    def _append(
        self, db: sqlite3.Connection, run: str, events: Sequence[Event], artifacts: Mapping[str, bytes]
    ) -> None:
        start = self._next_positions.get(run) or self._last_position(db, run) + 1
        rows = [(position, *encode_event(event)) for position, event in enumerate(events, start)]
        with self._writing(db, run, artifacts):
            db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
        self._next_positions[run] = start + len(rows)

    @contextmanager
    def _writing(self, db: sqlite3.Connection, run: str, artifacts: Mapping[str, bytes]) -> Iterator[None]:
        """A transaction that also adds these artifacts to the run."""
        if not artifacts:
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield
            return
        with ExitStack() as staging:
            large = dict(
                staging.enter_context(self._files.staged(run, io.BytesIO(content)))
                for content in artifacts.values()
                if len(content) > LARGEST_INLINE_ARTIFACT
            )
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield
                for digest, staged in large.items():
                    self._files.publish(digest, staged)
                self._record_artifacts(db, run, {**artifacts, **dict.fromkeys(large)})

    def _record_artifacts(self, db: sqlite3.Connection, run: str, rows: Mapping[str, bytes | None]) -> None:
        number = self._number(db, run)
        db.executemany("INSERT OR IGNORE INTO artifacts VALUES (?, ?)", rows.items())
        db.executemany("INSERT OR IGNORE INTO artifact_uses VALUES (?, ?)", [(key, number) for key in rows])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error | OSError) -> JournalError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return JournalError(f"the disk that holds {self._folder} is full. Free some space.")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return JournalError(
                f"the journal {self.path} is damaged ({error}). Move it away to start afresh."
            )
        if code == sqlite3.SQLITE_BUSY:
            return JournalError(f"another program keeps {self.path} locked. Close that program.")
        return JournalError(
            f"cannot use the journal in {self._folder}: {error}. Check that the disk is not full and that "
            "you may write there, or set RAMIFY_HOME to another folder."
        )
