"""Folders of files that a client has sent."""

import re
import secrets
import shutil
import tempfile
import time
from collections.abc import AsyncIterable, Collection
from pathlib import Path

from ramify.errors import UsageError
from ramify.server.errors import NotFound, TooLarge
from ramify.server.marks import folder_for_the_store

LABEL = "upload"
"""Under this a run has the id of the upload that it reads."""
MOST_BYTES = 2 * 1024**3
MOST_FILES = 2000
_DAYS_UNUSED = 7
_ID = re.compile("[0-9a-f]{16}")
_PART = re.compile(r'[^\x00-\x1f\x7f\\/:*?"<>|]*[^\x00-\x1f\x7f\\/:*?"<>|. ]')
"""A name that is the same on every system. So it is not `..`, a drive or a stream."""
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


def new_upload() -> str:
    upload = secrets.token_hex(8)
    (folder_for_the_store("uploads") / upload).mkdir()
    return upload


def folder_of(upload: str) -> Path:
    folder = folder_for_the_store("uploads") / upload
    if not _ID.fullmatch(upload) or not folder.is_dir():
        raise NotFound("there is no such upload. Add the files again.")
    return folder


def paths_in(upload: str) -> list[Path]:
    return sorted(folder_of(upload).iterdir())


def sizes_in(upload: str) -> dict[str, int]:
    folder = folder_of(upload)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


async def receive(upload: str, name: str, content: AsyncIterable[bytes], declared_size: int) -> None:
    """The file appears whole or not at all."""
    file = _file_in(upload, name)
    room = _refuse_past_limits(upload, name, declared_size)
    with tempfile.TemporaryDirectory(dir=folder_for_the_store("uploads"), prefix=".") as staging:
        arriving, size = Path(staging, "file"), 0
        try:
            with arriving.open("wb") as stream:
                async for piece in content:
                    if (size := size + len(piece)) > room:
                        break
                    stream.write(piece)
            _refuse_past_limits(upload, name, size)  # others may have arrived meanwhile
            file.parent.mkdir(parents=True, exist_ok=True)
            arriving.replace(file)
        except OSError as error:
            raise UsageError(f"{name} cannot be saved: {error.strerror}.") from None


def remove(upload: str, name: str) -> None:
    file, folder = _file_in(upload, name), folder_of(upload)
    if not file.is_file():
        raise NotFound(f"the upload has no file {name}.")
    file.unlink()
    while (file := file.parent) != folder and not any(file.iterdir()):
        file.rmdir()


def remove_unused(used: Collection[str]) -> None:
    for folder in folder_for_the_store("uploads").iterdir():
        if folder.name not in used and folder.stat().st_mtime < time.time() - _DAYS_UNUSED * 86400:
            shutil.rmtree(folder, ignore_errors=True)


def _file_in(upload: str, name: str) -> Path:
    parts = name.split("/")
    is_plain = all(_PART.fullmatch(part) and not _DEVICE.fullmatch(part) for part in parts)
    if not is_plain or len(parts) > 16 or any(len(part.encode(errors="replace")) > 255 for part in parts):
        raise UsageError(
            f"{name[:200]!r} cannot be a file's name here. Rename it, with none of \\ : * ? \" < > | and no "
            "dot or space at the end."
        )
    return folder_of(upload).joinpath(*parts)


def _refuse_past_limits(upload: str, name: str, size: int) -> int:
    """The bytes that this file may have."""
    others = [size for other, size in sizes_in(upload).items() if other != name]
    if size > MOST_BYTES - sum(others) or len(others) >= MOST_FILES:
        raise TooLarge(
            f"{name} does not fit: an upload may have {MOST_BYTES / 1024**3:g} GiB in {MOST_FILES:,} files. "
            "Give larger ones to `ramify run`, which reads them where they lie."
        )
    return MOST_BYTES - sum(others)
