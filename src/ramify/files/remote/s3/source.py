"""Downloads an object, or those under a prefix."""

import hashlib
import shutil
import unicodedata
from collections.abc import Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from botocore.exceptions import ClientError

from ramify.errors import RamifyError, UsageError
from ramify.files.discovery import format_by_name
from ramify.files.names import plain_identifier
from ramify.files.remote.origins import Copied, Origin
from ramify.services.bucket import Bucket, Stored, opened, status_of
from ramify.services.urls import Url

MAX_OBJECTS = 10_000
_CHUNK_BYTES = 2**20
_NAME_BYTES = 255


def fetch(url: Url, incoming: Path, kept: Mapping[str, Copied]) -> Origin:
    """Only the objects that differ from those `kept` get a file in `incoming`."""
    with opened(url, f"cannot read {url}") as bucket:
        origin, objects = _find(bucket)

        def describe(name: str) -> Copied:
            stored = objects[name]
            version = hashlib.sha256(repr((bucket.endpoint, stored)).encode()).hexdigest()
            if name in kept and kept[name].version == version:
                return kept[name]
            head = bucket.head(stored.key)
            return Copied(url=bucket.url_of(stored.key), version=version, is_result=bool(head and head[1]))

        origin.files = dict(zip(objects, bucket.each(describe, objects), strict=True))
        _leave_results_out(origin)
        needed = [name for name, copied in origin.files.items() if kept.get(name) != copied]
        if (size := sum(objects[name].size for name in needed)) > (free := shutil.disk_usage(incoming).free):
            raise UsageError(
                f"{url} holds {size / 1e9:,.1f} GB, and RAMIFY_CACHE has room for {free / 1e9:,.1f}. "
                "Give a longer prefix, or point RAMIFY_CACHE at another disk."
            )
        bucket.each(lambda name: _download(bucket, objects[name], incoming / name), needed)
    return origin


def _find(bucket: Bucket) -> tuple[Origin, dict[str, Stored]]:
    """Each object, by the path that its copy will have."""
    url = bucket.url
    if url.path and not url.path.endswith("/") and (head := bucket.head(url.path)):
        parent, _, name = f"{url.place}/{url.path}".rpartition("/")
        path = f"{_folder_name(parent)}/{name if _is_plain(name) else plain_identifier(name)[:60]}"
        return Origin(url=str(url), path=path), {path: head[0]}
    listed = list(islice(bucket.listed(bucket.prefix), MAX_OBJECTS + 1))
    if len(listed) > MAX_OBJECTS:
        raise UsageError(
            f"{url} holds over {MAX_OBJECTS:,} objects, which is the limit. Give a longer prefix."
        )
    origin = Origin(url=str(url), path=_folder_name(f"{url.place}/{url.path}"))
    objects = place_objects(listed, bucket.prefix, origin.skipped)
    if not objects:
        raise UsageError(
            " ".join([f"there is no object at or under {url}. Check the path.", *origin.skipped])
        )
    return origin, {f"{origin.path}/{name}": stored for name, stored in objects.items()}


def place_objects(listed: list[Stored], prefix: str, skipped: list[str]) -> dict[str, Stored]:
    """A key is any text, so only those pass that name a file of their own in the folder, on any system."""
    objects: dict[str, Stored] = {}
    files: set[str] = set()
    folders: set[str] = set()
    for stored in listed:
        name = stored.key.removeprefix(prefix)
        parts = name.split("/")
        if not parts[-1] or any(part.startswith(".") and part.strip(".") for part in parts):
            continue
        folded = unicodedata.normalize("NFC", name).casefold()
        parents = set(map(str, PurePosixPath(folded).parents))
        if not all(map(_is_plain, parts)) or folded in files or folded in folders or parents & files:
            skipped.append(f"Skipped {stored.key!r}: its key cannot be a file's name. Give its own URL.")
            continue
        objects[name] = stored
        files.add(folded)
        folders |= parents
    return objects


def _is_plain(part: str) -> bool:
    is_local = PureWindowsPath(part).name == part and "\0" not in part
    return is_local and bool(part.strip(". ")) and len(part.encode()) <= _NAME_BYTES


def _folder_name(path: str) -> str:
    """Tables in files of the same name are told apart by their folders' names."""
    return plain_identifier(PurePosixPath(path).name)[:60]


def _leave_results_out(origin: Origin) -> None:
    """As in a folder, earlier results count as data only where there is no other."""
    others = {name: copied for name, copied in origin.files.items() if not copied.is_result}
    if any(format_by_name(name) or name.endswith(".zip") for name in others):
        origin.files = others


def _download(bucket: Bucket, stored: Stored, file: Path) -> None:
    try:
        body = bucket.call("get_object", Key=stored.key, IfMatch=stored.etag)["Body"]
    except ClientError as error:
        if status_of(error) in (404, 412):
            raise RamifyError(
                f"{bucket.url_of(stored.key)} changed while it was being read. Try again."
            ) from None
        raise
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(body), file.open("wb") as copy:
        while not bucket.stopping.is_set() and (chunk := body.read(_CHUNK_BYTES)):
            copy.write(chunk)
