"""A session that shows this process to be alive, by an advisory lock, and collects its runs' letters."""

import json
import secrets
import threading
import time
from contextlib import closing, suppress

import psycopg

from ramify.journal.postgres.database import Database
from ramify.journal.store import Letter
from ramify.services.postgres import Connection

_SECONDS_BETWEEN_LOOKS = 0.2
_LETTERS = "SELECT run, at, letter FROM letters JOIN writers USING (run) WHERE owner = %s ORDER BY at"


class Presence:
    def __init__(self, database: Database) -> None:
        self.lock = secrets.randbits(63)
        self.letters: dict[str, list[Letter]] = {}
        """Those of the runs that it owns, so that no run waits on the server to look for them."""
        self.runs: set[str] = set()
        self.unreleased: list[str] = []
        """Claims that ended while the server was away. Its lock would keep them standing."""
        self._database = database
        first = database.do(lambda _: self._appear())
        threading.Thread(target=self._stay, args=[first], name="ramify-presence", daemon=True).start()

    def _appear(self) -> Connection:
        connection = self._database.connect()
        connection.execute("SELECT pg_advisory_lock(%s)", [self.lock])
        return connection

    def _stay(self, connection: Connection | None) -> None:
        while True:
            with suppress(psycopg.Error), closing(connection or self._appear()) as session:
                while True:
                    while self.unreleased:
                        session.execute("DELETE FROM writers WHERE name = %s", self.unreleased[:1])
                        del self.unreleased[0]
                    letters: dict[str, list[Letter]] = {}
                    for run, at, text in session.execute(_LETTERS, [self.lock]) if self.runs else ():
                        letters.setdefault(run, []).append(Letter(at, *json.loads(text)))
                    self.letters = letters
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
            connection = None
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            while not self.runs:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
