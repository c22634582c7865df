"""Runs a query in a process of its own, which can be killed in the middle of any function."""

import os
import pickle
import shutil
import sys
import threading
import time
import uuid
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

from ramify.files.child_process import OVER_MEMORY_STATUS, READY, Child, resident_bytes
from ramify.files.engine import connect
from ramify.files.fetching import OVER_MEMORY, Batch, Fetch, as_query_errors, fetch_batches
from ramify.files.guard import QueryError, out_of_time

_OVERHEAD_MB = 300
_POLL_SECONDS = 0.01
_START_SECONDS = 60


@dataclass(frozen=True)
class Blueprint:
    """What it takes to build the same locked engine again."""

    statements: list[str]
    memory_mb: int
    spill_folder: Path


def fetch_in_child(
    blueprint: Blueprint, fetch: Fetch, seconds: float, is_closed: Callable[[], bool]
) -> Generator[Batch, None, None]:
    """The time limit starts once the child has its engine. Closing the generator kills the child."""
    spill_folder = blueprint.spill_folder.with_name(f"spill-{uuid.uuid4().hex}")
    deadline = time.monotonic() + _START_SECONDS
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS) and time.monotonic() < deadline and not is_closed():
            pass
        child.process.kill()

    child = Child(__name__)
    threading.Thread(target=watch, name="ramify-query-limit", daemon=True).start()
    try:
        child.requests.write(pickle.dumps((blueprint, spill_folder, fetch)))
        child.requests.flush()
        child.became_ready()
        deadline = time.monotonic() + seconds
        while (message := pickle.load(child.replies)) is not None:
            if isinstance(message, QueryError):
                raise message
            yield message
    except (EOFError, OSError, pickle.UnpicklingError):
        if child.process.wait() == OVER_MEMORY_STATUS:
            raise QueryError(OVER_MEMORY) from None
        if time.monotonic() >= deadline:
            raise out_of_time(seconds) from None
        raise QueryError(
            f"The query's process was stopped, with status {child.process.returncode}."
        ) from None
    finally:
        finished.set()
        child.close()
        shutil.rmtree(spill_folder, ignore_errors=True)


def serve() -> None:
    """The child's side. It sends batches and then `None`, or a `QueryError`."""
    blueprint, spill_folder, fetch = pickle.load(sys.stdin.buffer)
    output = sys.stdout.buffer
    limit = (blueprint.memory_mb + _OVERHEAD_MB) * 2**20
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    threading.Thread(target=_exit_above, args=[limit], daemon=True).start()
    ending = None
    try:
        with as_query_errors():
            try:
                connection = connect(spill_folder, memory_mb=blueprint.memory_mb, threads=1)
                for statement in blueprint.statements:
                    connection.execute(statement)
            finally:
                output.write(READY)
                output.flush()
            for batch in fetch_batches(connection.cursor(), fetch):
                pickle.dump(batch, output)
    except QueryError as error:
        ending = error
    pickle.dump(ending, output)
    output.flush()
    os._exit(0)


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(1)


def _exit_above(limit: int) -> None:
    while resident_bytes() <= limit:
        time.sleep(_POLL_SECONDS)
    os._exit(OVER_MEMORY_STATUS)
