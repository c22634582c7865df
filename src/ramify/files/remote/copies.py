"""Keeps a private copy of what a URL names. A file that has not changed is not touched, so caches hold."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import filelock

from ramify.errors import RamifyError
from ramify.files.remote.origins import RECORD, Origin, copies_folder, copy_holding, read_origin
from ramify.services.urls import Url

_IDLE_SECONDS = 30 * 24 * 3600


@contextmanager
def fresh_copy(url: Url) -> Iterator[Path]:
    """The copy is this process's alone until the block ends. Another process meanwhile gets a second."""
    name = hashlib.sha256(str(url).encode()).hexdigest()[:24]
    for number in count():
        folder = copies_folder() / f"{name}-{number}"
        with suppress(filelock.Timeout):
            held = _lock(folder).acquire(blocking=False)
            break
    with held:
        path = folder / _refresh(url, folder).path
        _remove_idle()
        yield path


@contextmanager
def kept_copy(url: Url, path: Path, notify: Callable[[str], None]) -> Iterator[None]:
    """Holds the copy that an earlier run read. It is fetched again only if it has gone."""
    if (place := copy_holding(path)) is None:
        raise RamifyError(f"the run's copy of {url} was {path}. Set RAMIFY_CACHE as it was for that run.")
    folder = place[0]
    try:
        held = _lock(folder).acquire(blocking=False)
    except filelock.Timeout:
        notify(f"Waiting for another run that is using the copy of {url}")
        held = _lock(folder).acquire()
    with held:
        origin = read_origin(folder)
        if origin is None or not all((folder / name).is_file() for name in origin.files):
            notify(f"Reading {url} again, as its copy has gone")
            _refresh(url, folder)
        os.utime(folder)
        yield


def _refresh(url: Url, folder: Path) -> Origin:
    if url.kind == "postgresql":
        from ramify.files.remote.postgres.source import fetch
    else:
        from ramify.files.remote.s3.source import fetch

    incoming, earlier = folder / ".incoming", read_origin(folder)
    kept = {name: one for name, one in earlier.files.items() if (folder / name).is_file()} if earlier else {}
    try:
        shutil.rmtree(incoming, ignore_errors=True)
        incoming.mkdir(parents=True)
        origin = fetch(url, incoming, kept)
        (folder / RECORD).unlink(missing_ok=True)
        _remove_others(folder, incoming, {folder / name for name in origin.files})
        for name in origin.files:
            if (incoming / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (incoming / name).replace(folder / name)
        (folder / RECORD).write_text(origin.model_dump_json(), encoding="utf-8")
    except OSError as error:
        raise RamifyError(
            f"cannot copy {url} to {folder}: {error.strerror}. Point RAMIFY_CACHE at a disk with room."
        ) from None
    finally:
        shutil.rmtree(incoming, ignore_errors=True)
    return origin


def _remove_others(folder: Path, incoming: Path, wanted: set[Path]) -> None:
    for path in sorted(folder.rglob("*"), reverse=True):
        if (path in wanted and path.is_file()) or path.is_relative_to(incoming):
            continue
        if not path.is_dir():
            path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()


def _remove_idle() -> None:
    for folder in copies_folder().iterdir():
        with suppress(OSError):  # `filelock.Timeout` is one: that copy is in use.
            if folder.is_dir() and time.time() - folder.stat().st_mtime > _IDLE_SECONDS:
                with _lock(folder).acquire(blocking=False):
                    (folder / RECORD).unlink(missing_ok=True)
                    shutil.rmtree(folder)


def _lock(folder: Path) -> filelock.BaseFileLock:
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RamifyError(
            f"cannot make {folder.parent}: {error.strerror}. Point RAMIFY_CACHE at a writable folder."
        ) from None
    return filelock.FileLock(f"{folder}.lock")
