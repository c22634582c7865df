"""Putting files in a folder: all of them or none, and never over a file of someone else's."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.files.own_results import RECORD, Record, full_stamp_of, write_record


class Placing:
    """Names are relative to the folder."""

    def __init__(self, folder: Path, temporary: Path, record: str) -> None:
        self.record = Record(folder, record)
        self.drafts = temporary / "new"
        """Every file in here is moved to the folder at the end."""
        self._temporary = temporary
        self._removed: set[Path] = set()
        self.drafts.mkdir()

    def draft(self, name: Path) -> Path:
        (file := self.drafts / name).parent.mkdir(parents=True, exist_ok=True)
        return file

    def remove(self, name: Path, *, whoever_wrote_it: bool = False) -> None:
        if self.record.is_unchanged(name) or (whoever_wrote_it and (self.record.folder / name).is_file()):
            self._removed.add(name)

    def finish(self) -> None:
        folder = self.record.folder
        names = sorted(file.relative_to(self.drafts) for file in self.drafts.rglob("*") if file.is_file())
        for name in names:
            if name not in self._removed:
                self.remove(name)
            if name not in self._removed and os.path.lexists(folder / name):
                raise UsageError(
                    f"{folder / name} is not as Ramify wrote it, so it is left alone. Move it, or choose "
                    "another --out."
                )
        stamps = {name.as_posix(): full_stamp_of(self.drafts / name) for name in names}
        kept = (name for name in self.record.names() if name not in self._removed)
        stamps |= {
            name.as_posix(): self.record.stamps[name.as_posix()]
            for name in kept
            if self.record.is_unchanged(name)
        }
        write_record(record := self._temporary / self.record.file.name, stamps)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        moves = [(folder / name, self._temporary / f"earlier-{at}") for at, name in enumerate(self._removed)]
        moves += [(self.drafts / name, folder / name) for name in names]
        try:
            move_all([*moves, (record, self.record.file)])
        finally:
            for inner in sorted({parent for name in names for parent in name.parents[:-1]}, reverse=True):
                with suppress(OSError):  # only one that was made for nothing is empty
                    (folder / inner).rmdir()


@contextmanager
def placing(folder: Path, record: str = RECORD) -> Iterator[Placing]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ramify-", dir=folder) as temporary:
            yield (place := Placing(folder, Path(temporary), record))
            place.finish()
    except OSError as error:
        raise RamifyError(
            f"Cannot write {error.filename or folder}: {error.strerror}. Choose a folder that you can write "
            "to, and close the earlier results if they are open."
        ) from error


def move_all(moves: list[tuple[Path, Path]]) -> None:
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            done.append((source, source.replace(target)))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
