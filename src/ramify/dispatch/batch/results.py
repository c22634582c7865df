"""A batch's results: a line for each input, and beside them a hidden note of which batch they are from."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from filelock import FileLock, Timeout

from ramify.dispatch.batch.inputs import Input
from ramify.errors import UsageError
from ramify.folders import cache_folder
from ramify.kernel.scope import digest

FORMAT = 1


class Results:
    """What it knows of each input is on disk, so that memory does not grow with the batch."""

    def __init__(self, batch: str, stream: TextIO, index: sqlite3.Connection) -> None:
        self.batch, self._stream, self._index = batch, stream, index

    def run_id(self, one: Input) -> str:
        """The same whenever the batch is run, wherever the line is. It is long, as there may be many."""
        assert one.job is not None
        alike = digest(self.batch, json.dumps(one.id), one.job.goal, *map(str, one.job.paths))
        query = "INSERT INTO seen VALUES (?, 1) ON CONFLICT (alike) DO UPDATE SET n = n + 1 RETURNING n"
        return digest(alike, str(self._index.execute(query, (alike,)).fetchone()[0]))[:20]

    def kept_status(self, run: str) -> str | None:
        row = self._index.execute("SELECT status FROM kept WHERE run = ?", (run,)).fetchone()
        return str(row[0]) if row else None

    def add(self, line: dict[str, Any]) -> None:
        try:
            self._stream.write(json.dumps(line, ensure_ascii=False) + "\n")
            self._stream.flush()
        except OSError as error:
            raise UsageError(
                f"cannot write the results: {error.strerror}. Mend that, and run it again."
            ) from None


@contextmanager
def opened_results(file: Path, team: str) -> Iterator[Results]:
    file = file.resolve()  # or a link would be replaced
    if file.exists() and not file.is_file():
        raise UsageError(f"{file} is not a plain file. Name one for the results.")
    lock = FileLock(cache_folder() / "locks" / digest(str(file)))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UsageError(f"another batch is writing {file}. Wait, or name another file.") from None
    with lock, closing(sqlite3.connect("")) as index:
        lock.release()  # the block holds it now
        index.execute("CREATE TABLE seen (alike TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID")
        index.execute("CREATE TABLE kept (run TEXT PRIMARY KEY, status TEXT) WITHOUT ROWID")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            batch = _batch_of(file, team)
            _keep_the_finished(file, index)
            stream = file.open("a", encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}. Name another file.") from None
        with stream:
            yield Results(batch, stream, index)


def _batch_of(file: Path, team: str) -> str:
    note = file.with_name(f".{file.name}.batch")
    try:
        known = json.loads(note.read_bytes()) if file.exists() else {}
        version, earlier, batch = known["ramify_batch"], known["team"], known["batch"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        version = earlier = batch = None
    if version is not None and version > FORMAT:
        raise UsageError(f"{file} is from a batch in format {version}. Upgrade Ramify to carry it on.")
    if earlier == team:
        return str(batch)
    if file.exists() and file.stat().st_size:
        held = f"the results of {earlier}" if earlier else f"something, and there is no {note.name} beside it"
        raise UsageError(f"{file} already holds {held}. Name another file, or delete it to start afresh.")
    batch = secrets.token_hex(8)
    note.write_text(json.dumps({"ramify_batch": FORMAT, "batch": batch, "team": team}))
    file.touch()
    return batch


def _keep_the_finished(file: Path, index: sqlite3.Connection) -> None:
    """The others are tried again, and get new lines. A line that a crash cut short goes too."""
    draft = file.with_name(f".{file.name}.partial")
    try:
        with file.open("rb") as lines, draft.open("wb") as kept:
            for number, text in enumerate(lines, 1):
                try:
                    line = json.loads(text)
                    if line["error"] is None:
                        index.execute(
                            "INSERT OR IGNORE INTO kept VALUES (?, ?)", (line["run"], line["status"])
                        )
                        kept.write(text.rstrip() + b"\n")
                except (ValueError, KeyError, TypeError):
                    if text.strip() and (text.endswith(b"\n") or not text.startswith(b'{"id"'[: len(text)])):
                        raise UsageError(
                            f"{file}, line {number}: it is not a result. Remove it, or name another file."
                        ) from None
        draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
