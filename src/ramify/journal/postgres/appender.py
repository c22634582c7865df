"""Commits, on a thread, the events of all of a process's runs: whatever is waiting, in one statement."""

import queue
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from ramify.journal.postgres.database import Database
from ramify.journal.store import JournalError

_EVENTS_IN_A_ROW = 200
_MOST_BATCHES = 200
_APPEND = """SELECT append(
    %b::text[], %b::text[], %b::bigint[], %b::text[], %b::text[], %b::bytea[],
    %b::integer[], %b::integer[], %b::text[]
)"""


@dataclass
class Batch:
    run: str
    writer: str
    number: int
    lines: Sequence[str]
    artifacts: Mapping[str, bytes]
    done: Future[None] = field(default_factory=Future)


class Appender:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: queue.SimpleQueue[Batch] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="ramify-journal", daemon=True).start()

    def add(self, batch: Batch) -> Future[None]:
        batch.done.set_running_or_notify_cancel()
        self._waiting.put(batch)
        return batch.done

    def _serve(self) -> None:
        while True:
            batches = [self._waiting.get()]
            while not self._waiting.empty() and len(batches) < _MOST_BATCHES:
                batches.append(self._waiting.get())
            batches.sort(key=lambda batch: batch.run)
            try:
                refused = self._commit(batches)
            except Exception as error:
                for batch in batches:
                    batch.done.set_exception(error)
                continue
            for place, batch in enumerate(batches, 1):
                if place in refused:
                    batch.done.set_exception(taken_over(batch.run))
                else:
                    batch.done.set_result(None)

    def _commit(self, batches: Sequence[Batch]) -> list[int]:
        artifacts = {digest: content for batch in batches for digest, content in batch.artifacts.items()}
        rows = [
            (place, batch.lines[start : start + _EVENTS_IN_A_ROW])
            for place, batch in enumerate(batches, 1)
            for start in range(0, len(batch.lines), _EVENTS_IN_A_ROW)
        ]
        ((refused,),) = self._database.rows(
            _APPEND,
            [batch.run for batch in batches],
            [batch.writer for batch in batches],
            [batch.number for batch in batches],
            [" ".join(batch.artifacts) for batch in batches],
            [*artifacts],
            [*artifacts.values()],
            [place for place, _ in rows],
            [len(lines) for _, lines in rows],
            ["\n".join(lines) for _, lines in rows],
        )
        return list(refused)


def taken_over(run: str) -> JournalError:
    return JournalError(f"another process has taken over run {run}, so this one may not add to it.")
