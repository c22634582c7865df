"""What a home for journals must offer."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from ramify.errors import RamifyError, UsageError
from ramify.journal.events import Event

ARTIFACT_PREFIX = "artifact:"
LARGEST_INLINE_ARTIFACT = 256 * 1024
"""A larger one is kept as a file."""


class JournalError(RamifyError):
    """The journal cannot be read or written."""


class RunInUse(UsageError):
    """Another process owns the run."""

    @classmethod
    def of(cls, run: str) -> Self:
        return cls(f"run {run} is still going. Wait for it to end, or stop it first.")


@dataclass(frozen=True)
class Entry:
    """Where a run's first task is defined."""

    module: str
    name: str
    file: str | None
    """None in a notebook or an interactive interpreter."""
    package: str | None


@dataclass(frozen=True)
class RunRecord:
    """What is known about a run before its first event."""

    id: str
    created: float
    task: str
    entry: Entry
    folder: str
    inputs: dict[str, str]
    """The first task's arguments, as stored values."""
    labels: dict[str, str]
    first_of_line: str | None = None
    """For a fork, the id of the run that its line of forks began with."""

    @property
    def origin(self) -> str:
        return self.first_of_line or self.id

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**{**fields, "entry": Entry(**fields["entry"])})


@dataclass(frozen=True)
class Letter:
    """Word to the process that owns a run."""

    at: float
    step: str | None
    """None for the first task."""
    answer: str | None
    """The answer to the question that the step is. With none, the step is to be cancelled."""


class Store(Protocol):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def create(self, record: RunRecord, artifacts: Mapping[str, bytes]) -> None:
        """Add a run, with the artifacts that its inputs refer to."""

    def records(self, prefix: str = "", limit: int | None = None) -> list[RunRecord]:
        """The runs whose ids start with `prefix`, newest first."""

    def claim(self, run: str) -> AbstractContextManager[object]:
        """Own the run until the block ends or the process dies. Raises `RunInUse`."""

    def is_claimed(self, run: str) -> bool: ...

    async def append(self, run: str, events: Sequence[Event], artifacts: Mapping[str, bytes]) -> None:
        """Commit all of it or none of it, to a claimed run. Artifacts are keyed by their SHA-256."""

    def sync(self) -> None:
        """Make all that is committed survive a power cut. Any thread may call this."""

    def events(self, run: str, after: int = 0, limit: int | None = None) -> Iterator[Event]:
        """They are numbered from 1, with no gaps, and `after` is such a number."""

    def count_events(self, run: str) -> int: ...

    def last_event(self, run: str) -> Event | None: ...

    def read_artifact(self, digest: str) -> bytes: ...

    def artifacts(self, run: str) -> dict[str, bool]:
        """The digests of all that the run keeps, and whether each is a file."""

    def add_file(self, run: str, content: BinaryIO) -> str:
        """Keep a copy as an artifact of the run, and return its digest. Any thread may call this."""

    def share_file(self, run: str, digest: str) -> None:
        """Keep an existing file artifact for as long as this run, too."""

    def share_artifacts(self, run: str, source: str) -> None:
        """Keep all of another run's artifacts for as long as this run, too."""

    def post(self, run: str, step: str | None, answer: str | None = None) -> None:
        """Send a `Letter`. Any process may, and each is dated later than the one before."""

    def letters(self, run: str, after: float) -> list[Letter]: ...

    def file_path(self, digest: str) -> Path:
        """A local, read-only file with the content that `add_file` was given."""

    def delete(self, run: str) -> None:
        """Remove the run and every artifact that no other run uses. Raises `RunInUse`."""

    def scrub(self) -> None:
        """Erase what is left of deleted runs, as far as the store can."""

    def close(self) -> None: ...


def find_run(store: Store, prefix: str) -> RunRecord:
    """The one run whose id starts with `prefix`."""
    if not isinstance(prefix, str):
        raise UsageError(f"a run is named by its id, as in run.id, not by a {type(prefix).__name__}.")
    found = store.records(prefix) if prefix.isalnum() else []
    if not found:
        raise UsageError(f"there is no run {prefix!r}. `ramify runs` lists them.")
    if len(found) > 1:
        ids = ", ".join(record.id for record in found[:5])
        raise UsageError(f"{len(found)} runs start with {prefix!r} ({ids}). Give more of the id.")
    return found[0]


def read_stored(store: Store, stored: str) -> str:
    """The JSON text of a stored value."""
    if stored.startswith(ARTIFACT_PREFIX):
        return store.read_artifact(stored.removeprefix(ARTIFACT_PREFIX)).decode()
    return stored
