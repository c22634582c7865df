"""A process's connections to one journal. Work is tried again after an outage, so it must be repeatable."""

import queue
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import psycopg
from psycopg import sql

from ramify.journal.postgres.schema import prepare
from ramify.journal.store import JournalError
from ramify.services.postgres import Connection, cannot_connect, connect, explained
from ramify.services.urls import Url

T = TypeVar("T")

PATIENCE = 60.0
"""Seconds for which the server may be away."""
_MOST_IDLE = 4
# With these, each end notices within half a minute that the other's machine is gone.
_CLIENT = {
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = """
    SET search_path = {}; SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3; SET idle_in_transaction_session_timeout = '60s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_PASSING = ("08", "40", "57P", "53300", "25P03")
"""SQLSTATEs: a lost connection, a deadlock, a server that is stopping or starting, or one that is full."""


class Database:
    def __init__(self, url: Url) -> None:
        self.url = url
        self._schema = url.options.get("schema", "ramify")
        self._idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        try:
            self._idle.put(self.connect())
        except (psycopg.Error, UnicodeError) as error:
            raise cannot_connect(url, error) from None
        self.do(lambda connection: prepare(connection, self._schema, str(url)))

    def connect(self) -> Connection:
        connection = connect(self.url, **_CLIENT)
        connection.execute(sql.SQL(_SESSION).format(sql.Identifier(self._schema)))
        connection.prepare_threshold = 2
        return connection

    def rows(self, query: str, *values: object) -> Sequence[Any]:
        def fetch(connection: Connection) -> Sequence[Any]:
            cursor = connection.execute(query, values, binary=True)
            return cursor.fetchall() if cursor.description else []

        return self.do(fetch)

    def in_transaction(self, work: Callable[[Connection], T]) -> T:
        def whole(connection: Connection) -> T:
            with connection.transaction():
                return work(connection)

        return self.do(whole)

    def do(self, work: Callable[[Connection], T]) -> T:
        """Any thread may call it."""
        given_up, pause = None, 0.01
        while True:
            try:
                return self._once(work)
            except psycopg.Error as error:
                is_unexplained = error.sqlstate is None and isinstance(error, psycopg.OperationalError)
                is_passing = is_unexplained or (error.sqlstate or "").startswith(_PASSING)
                given_up = given_up or time.monotonic() + PATIENCE
                if not is_passing or time.monotonic() > given_up:
                    cure = (
                        "Start the server." if is_passing else "Check its disk, and this user's privileges."
                    )
                    raise JournalError(
                        f"cannot use the journal in {self.url}: {explained(error)}. {cure}"
                    ) from None
            time.sleep(pause := min(2 * pause, 0.5))

    def _once(self, work: Callable[[Connection], T]) -> T:
        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            connection = self.connect()
        try:
            return work(connection)
        finally:
            is_ready = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
            if is_ready and self._idle.qsize() < _MOST_IDLE:
                self._idle.put(connection)
            else:
                connection.close()
