"""Where a private copy came from. Each copy has a folder in the cache, with this record beside its files."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ramify.files.schema import ForeignKey
from ramify.folders import cache_folder

RECORD = "origin.json"


class Copied(BaseModel):
    """One object, or one table of a database."""

    url: str
    version: str
    """While the server gives the same, the local file is left untouched."""
    is_result: bool = False
    """Whether Ramify wrote it."""
    primary_key: list[str] = []
    foreign_keys: list[ForeignKey] = []
    """Each `table` is the name of another file of the copy."""
    warnings: list[str] = []


class Origin(BaseModel):
    url: str
    path: str
    """The file or folder that stands for the URL. Like the keys of `files`, it is relative to the record."""
    files: dict[str, Copied] = {}
    skipped: list[str] = []


def copies_folder() -> Path:
    return cache_folder() / "remote"


def read_origin(folder: Path) -> Origin | None:
    """None unless the folder holds a finished copy."""
    with suppress(OSError, ValueError):
        return Origin.model_validate_json((folder / RECORD).read_bytes())
    return None


def copy_holding(path: Path) -> tuple[Path, str] | None:
    """The folder of the copy that a path is in, and the path within it."""
    root, real = (Path(os.path.realpath(one)) for one in (copies_folder(), path))
    if root not in real.parents:
        return None
    folder = root / real.relative_to(root).parts[0]
    return folder, real.relative_to(folder).as_posix()


def as_given(path: Path) -> str:
    """The URL, without secrets, that a private copy stands for. Any other path is returned as text."""
    if (place := copy_holding(path)) and (origin := read_origin(place[0])):
        if place[1] == origin.path:
            return origin.url
        if place[1] in origin.files:
            return origin.files[place[1]].url
    return str(path)
