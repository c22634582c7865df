"""Where a shared journal keeps its file artifacts: a folder, or a bucket with copies on each machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ramify.errors import UsageError
from ramify.folders import absolute, cache_folder, home_folder
from ramify.journal.artifact_files import ArtifactFiles
from ramify.journal.postgres.database import Database
from ramify.journal.store import JournalError
from ramify.services.urls import Url, is_url, parse_url

if TYPE_CHECKING:
    from ramify.services.bucket import Bucket

_CURE = "Every machine must reach the same folder or bucket: set RAMIFY_ARTIFACTS."


class SharedFiles:
    """The first place that is named is kept in the journal, so that other machines need not name it."""

    def __init__(self, database: Database) -> None:
        named = _named_place()
        if named is not None:
            database.rows("INSERT INTO journal VALUES ('artifacts', %s) ON CONFLICT DO NOTHING", str(named))
        known = dict(database.rows("SELECT name, value FROM journal"))
        place = named or known.get("artifacts")
        place = parse_url(place) if isinstance(place, str) and is_url(place) else place
        self.are_shared = place is not None
        self._own = f"ramify-{known['id']}"  # so that journals can share a place
        self._unshared = ArtifactFiles(home_folder() / "journal" / self._own)
        self._url = place if isinstance(place, Url) else None
        self._folder = (
            cache_folder() / "artifacts"
            if isinstance(place, Url)
            else Path(place or home_folder() / "journal")
        )
        self._files = ArtifactFiles(self._folder / self._own)

    @contextmanager
    def staged(self, run: str, content: BinaryIO) -> Iterator[tuple[str, Path]]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._files.staged(run, content) as staged:
                yield staged
        except OSError as error:
            raise JournalError(
                f"cannot keep an artifact in {self._folder}: {error.strerror}. {_CURE}"
            ) from None

    def publish(self, digest: str, staged: Path) -> None:
        if self._url is not None and staged.exists():
            with self._bucket() as bucket, staged.open("rb") as content:
                bucket.call("put_object", Key=self._key(bucket, digest), Body=content)
        self._files.publish(digest, staged)

    def path(self, digest: str) -> Path:
        for path in (self._files.path(digest), self._unshared.path(digest)):
            if path.exists():
                return path
        if self._url is not None:
            with self._bucket() as bucket:
                if bucket.head(key := self._key(bucket, digest)):
                    with self.staged("fetched", bucket.call("get_object", Key=key)["Body"]) as (got, staged):
                        if got == digest:
                            self._files.publish(digest, staged)
                            return self._files.path(digest)
        raise JournalError(f"artifact {digest[:12]} is gone from {self._url or self._folder}. {_CURE}")

    def remove(self, digest: str) -> None:
        if self._url is not None:
            with self._bucket() as bucket:
                bucket.call("delete_object", Key=self._key(bucket, digest))
        for files in (self._files, self._unshared):
            files.path(digest).unlink(missing_ok=True)

    def _key(self, bucket: "Bucket", digest: str) -> str:
        return f"{bucket.prefix}{self._own}/{digest}"

    @contextmanager
    def _bucket(self) -> "Iterator[Bucket]":
        from ramify.services.bucket import opened

        assert self._url is not None
        with opened(self._url, f"cannot use the artifacts in {self._url}") as bucket:
            yield bucket


def _named_place() -> Url | str | None:
    if not (named := os.environ.get("RAMIFY_ARTIFACTS", "").strip()):
        return None
    if not is_url(named):
        return absolute(named)
    if (url := parse_url(named)).kind != "s3":
        raise UsageError("RAMIFY_ARTIFACTS must be a folder, or like s3://BUCKET/PREFIX/.")
    return url
