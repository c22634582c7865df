"""The `Store` on PostgreSQL. Besides a run's owner, the workers that it admits may add to the run."""

import asyncio
import io
import itertools
import json
import os
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ramify.journal.events import Event, decode_event, encode_event
from ramify.journal.postgres.appender import Appender, Batch, taken_over
from ramify.journal.postgres.database import Database
from ramify.journal.postgres.files import SharedFiles
from ramify.journal.postgres.presence import Presence
from ramify.journal.postgres.schema import ARTIFACT_LOCK
from ramify.journal.store import LARGEST_INLINE_ARTIFACT, JournalError, Letter, RunInUse, RunRecord, Store
from ramify.services.postgres import Connection
from ramify.services.urls import Url

_ROWS_IN_A_PAGE = 50
_NUMBER = "(SELECT number FROM runs WHERE id = %s)"
_OWNER_LIVES = "owner IS NOT NULL AND NOT pg_try_advisory_xact_lock_shared(owner)"

_lock = threading.Lock()
_shared: dict[object, "_Shared"] = {}


class _Shared:
    """What all of a process's stores on one database use, so that opening another costs nothing."""

    def __init__(self, url: Url) -> None:
        self.database = Database(url)

    @cached_property
    def presence(self) -> Presence:
        return Presence(self.database)

    @cached_property
    def appender(self) -> Appender:
        return Appender(self.database)


class PostgresStore(Store):
    def __init__(self, url: Url) -> None:
        key = (os.getpid(), str(url), *url.secrets.values())
        with _lock:
            self._shared = _shared[key] = _shared.get(key) or _Shared(url)
        self._db = self._shared.database
        self._writing_as: dict[str, str] = {}
        self._batches = itertools.count(1)

    def close(self) -> None:
        """The connections stay, for the next store."""

    def create(self, record: RunRecord, artifacts: Mapping[str, bytes]) -> None:
        small = {digest: content for digest, content in artifacts.items() if not _is_large(content)}
        insert = "INSERT INTO runs (id, record) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1"
        same = "SELECT 1 FROM runs WHERE id = %s AND record = %s"

        def add(connection: Connection) -> None:
            row = (record.id, record.to_json())
            if not (connection.execute(insert, row).fetchone() or connection.execute(same, row).fetchone()):
                raise JournalError(f"there is already a run {record.id}. Start the run again.")
            _keep(connection, record.id, small)

        (self._db.in_transaction if small else self._db.do)(add)
        self._add_large(record.id, artifacts)

    def records(self, prefix: str = "", limit: int | None = None) -> list[RunRecord]:
        starting, bounds = ("WHERE id >= %s AND id < %s", [prefix, f"{prefix}~"]) if prefix else ("", [])
        rows = self._db.rows(
            f"SELECT record FROM runs {starting} ORDER BY number DESC LIMIT %s", *bounds, limit
        )
        return [RunRecord.from_json(text) for (text,) in rows]

    @contextmanager
    def claim(self, run: str) -> Iterator[None]:
        with _lock:
            name, presence = secrets.token_hex(8), self._shared.presence
        rival = f"SELECT 1 FROM writers WHERE run = %s AND name <> ALL(%s) AND (owner = %s OR {_OWNER_LIVES})"

        def take(connection: Connection) -> None:
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('ramify claim'), hashtext(%s))", [run])
            if connection.execute(rival, [run, [name, *presence.unreleased], presence.lock]).fetchone():
                raise RunInUse.of(run)
            connection.execute("DELETE FROM writers WHERE run = %s", [run])
            connection.execute("INSERT INTO writers VALUES (%s, %s, %s)", [run, name, presence.lock])

        self._db.in_transaction(take)
        self._writing_as[run] = name
        presence.runs.add(run)
        try:
            yield
        finally:
            presence.runs.discard(run)
            del self._writing_as[run]
            still_ours = "EXISTS (SELECT FROM writers WHERE run = %s AND name = %s)"
            try:
                self._db.rows(f"DELETE FROM writers WHERE run = %s AND {still_ours}", run, run, name)
            except JournalError:
                presence.unreleased.append(name)

    def is_claimed(self, run: str) -> bool:
        return bool(self._db.rows(f"SELECT 1 FROM writers WHERE run = %s AND {_OWNER_LIVES}", run))

    def admit(self, run: str, worker: str) -> None:
        """As the run's owner, let a worker add to it until it is dismissed, or the claim ends."""
        query = """WITH owned AS (SELECT run FROM writers WHERE run = %s AND name = %s FOR SHARE),
            added AS (INSERT INTO writers SELECT run, %s FROM owned ON CONFLICT DO NOTHING)
            SELECT 1 FROM owned"""
        if not self._db.rows(query, run, self._writing_as.get(run), worker):
            raise taken_over(run)

    def write_as(self, run: str, worker: str) -> None:
        self._writing_as[run] = worker

    def dismiss(self, run: str, worker: str | None = None) -> None:
        """Once it returns, nothing more is committed from that worker or, with none, from anyone."""
        self._db.rows("DELETE FROM writers WHERE run = %s AND name = coalesce(%s, name)", run, worker)

    async def append(self, run: str, events: Sequence[Event], artifacts: Mapping[str, bytes]) -> None:
        if any(map(_is_large, artifacts.values())):
            await asyncio.to_thread(self._add_large, run, artifacts)
            artifacts = {digest: content for digest, content in artifacts.items() if not _is_large(content)}
        lines = [" ".join(encode_event(event)) for event in events]
        batch = Batch(run, self._writing_as.get(run, ""), next(self._batches), lines, artifacts)
        await asyncio.wrap_future(self._shared.appender.add(batch))

    def sync(self) -> None:
        """Every commit is synced."""

    def scrub(self) -> None:
        """That is left to the server's vacuuming."""

    def events(self, run: str, after: int = 0, limit: int | None = None) -> Iterator[Event]:
        return itertools.islice(self._events(run, after), limit)

    def count_events(self, run: str) -> int:
        for (count,) in self._db.rows("SELECT events FROM runs WHERE id = %s", run):
            return int(count)
        raise JournalError(f"run {run} has been deleted.")

    def last_event(self, run: str) -> Event | None:
        rows = self._db.rows(
            f"SELECT lines FROM events WHERE run = {_NUMBER} ORDER BY last DESC LIMIT 1", run
        )
        return _decoded(rows[0][0].rpartition("\n")[2]) if rows else None

    def read_artifact(self, digest: str) -> bytes:
        rows = self._db.rows(
            "SELECT content FROM artifacts WHERE digest = %s AND content IS NOT NULL", digest
        )
        return bytes(rows[0][0]) if rows else self.file_path(digest).read_bytes()

    def artifacts(self, run: str) -> dict[str, bool]:
        query = (
            f"SELECT digest, is_file FROM artifact_uses JOIN artifacts USING (digest) WHERE run = {_NUMBER}"
        )
        return dict(self._db.rows(query, run))

    def add_file(self, run: str, content: BinaryIO) -> str:
        with self.files.staged(run, content) as (digest, staged):
            # The run has it first, so that no deletion takes it away once it is there.
            self._db.in_transaction(lambda connection: _keep(connection, run, {digest: None}))
            self.files.publish(digest, staged)
        return digest

    def share_file(self, run: str, digest: str) -> None:
        self.file_path(digest)
        self._db.in_transaction(lambda connection: _keep(connection, run, {digest: None}))

    def share_artifacts(self, run: str, source: str) -> None:
        shared = f"SELECT {_NUMBER}, digest FROM artifact_uses WHERE run = {_NUMBER}"

        def share(connection: Connection) -> None:
            connection.execute(f"SELECT pg_advisory_xact_lock_shared({ARTIFACT_LOCK})")
            connection.execute(f"INSERT INTO artifact_uses {shared} ON CONFLICT DO NOTHING", [run, source])

        self._db.in_transaction(share)

    def post(self, run: str, step: str | None, answer: str | None = None) -> None:
        query = """INSERT INTO letters SELECT %s, greatest(%s, max(at) + 0.001), %s
            FROM letters WHERE run = %s ON CONFLICT DO NOTHING RETURNING 1"""
        while not self._db.rows(query, run, time.time(), json.dumps([step, answer]), run):
            pass

    def letters(self, run: str, after: float) -> list[Letter]:
        if run in self._writing_as:
            return [one for one in self._shared.presence.letters.get(run, ()) if one.at > after]
        rows = self._db.rows(
            "SELECT at, letter FROM letters WHERE run = %s AND at > %s ORDER BY at", run, after
        )
        return [Letter(at, *json.loads(text)) for at, text in rows]

    def file_path(self, digest: str) -> Path:
        return self.files.path(digest)

    def delete(self, run: str) -> None:
        unused = """DELETE FROM artifacts WHERE digest = ANY(%s)
            AND NOT EXISTS (SELECT FROM artifact_uses WHERE digest = artifacts.digest)
            RETURNING digest, is_file"""

        def remove(connection: Connection) -> None:
            connection.execute(f"SELECT pg_advisory_xact_lock({ARTIFACT_LOCK})")
            used = connection.execute(
                f"DELETE FROM artifact_uses WHERE run = {_NUMBER} RETURNING digest", [run]
            )
            freed = connection.execute(unused, [[digest for (digest,) in used]]).fetchall()
            connection.execute(f"DELETE FROM events WHERE run = {_NUMBER}", [run])
            connection.execute("DELETE FROM letters WHERE run = %s", [run])
            connection.execute("DELETE FROM runs WHERE id = %s", [run])
            for digest, is_file in freed:
                if is_file:
                    self.files.remove(digest)

        with self.claim(run):
            self._db.in_transaction(remove)

    @cached_property
    def files(self) -> SharedFiles:
        return SharedFiles(self._db)

    def _add_large(self, run: str, artifacts: Mapping[str, bytes]) -> None:
        for content in filter(_is_large, artifacts.values()):
            self.add_file(run, io.BytesIO(content))

    def _events(self, run: str, after: int) -> Iterator[Event]:
        query = f"SELECT last, lines FROM events WHERE run = {_NUMBER} AND last > %s ORDER BY last LIMIT %s"
        page = 1
        while rows := self._db.rows(query, run, after, page := min(4 * page, _ROWS_IN_A_PAGE)):
            for last, lines in rows:
                yield from map(_decoded, lines.split("\n")[after - last :])
                after = last
            if len(rows) < page:
                return
        self.count_events(run)  # which raises if the run is gone


def _keep(connection: Connection, run: str, artifacts: Mapping[str, bytes | None]) -> None:
    """None stands for a file."""
    insert = """INSERT INTO artifacts VALUES (%s, %s, %s) ON CONFLICT (digest) DO UPDATE
        SET content = coalesce(artifacts.content, excluded.content),
            is_file = artifacts.is_file OR excluded.is_file"""
    use = "INSERT INTO artifact_uses SELECT number, %s FROM runs WHERE id = %s ON CONFLICT DO NOTHING"
    if artifacts:
        connection.execute(f"SELECT pg_advisory_xact_lock_shared({ARTIFACT_LOCK})")
    for digest, content in sorted(artifacts.items()):
        connection.execute(insert, [digest, content, content is None])
        connection.execute(use, [digest, run])


def _is_large(content: bytes) -> bool:
    return len(content) > LARGEST_INLINE_ARTIFACT


def _decoded(line: str) -> Event:
    kind, _, body = line.partition(" ")
    return decode_event(kind, body)
