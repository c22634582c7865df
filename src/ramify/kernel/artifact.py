"""Files and bytes that travel between steps by reference."""

import io
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import BaseModel, ConfigDict, Field

from ramify.kernel.scope import current_place, place


class Artifact(BaseModel):
    """Content that the journal keeps once, for as long as any run that made it or was given it.

    Making one copies the content, so make a large one in a plain `def` task.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    size: int

    @classmethod
    def from_file(cls, path: Path | str) -> Self:
        with Path(path).open("rb") as content:
            return cls._from_stream(content, Path(path).name)

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "") -> Self:
        return cls._from_stream(io.BytesIO(content), name)

    @classmethod
    def _from_stream(cls, content: BinaryIO, name: str) -> Self:
        scope, lane = current_place("Making an Artifact")
        scope.refuse_if_abandoned(lane)
        digest = scope.run.store.add_file(scope.run.record.id, content)
        return cls(name=name, digest=digest, size=content.tell())

    @property
    def path(self) -> Path:
        """A read-only file with the content."""
        if here := place.get(None):
            return here[0].run.store.file_path(self.digest)
        from ramify.journal.opening import open_store

        with open_store() as store:
            return store.file_path(self.digest)

    def read_bytes(self) -> bytes:
        return self.path.read_bytes()
