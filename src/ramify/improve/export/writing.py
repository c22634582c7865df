"""Writing an export whole or not at all, and over nothing but an earlier one."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ramify.errors import UsageError
from ramify.files.own_results import Record, full_stamp_of, write_record

_RECORD = ".ramify-exports.json"


def write_lines(lines: Iterable[str], file: Path) -> None:
    """With no lines, the file is left as it was."""
    file = file.resolve()
    draft = file.parent / f".{uuid.uuid4().hex}.part"
    record = Record(file.parent, _RECORD)
    try:
        is_free = not file.exists() or (file.is_file() and not file.stat().st_size)
        if not is_free and not record.is_unchanged(Path(file.name)):
            raise UsageError(f"{file} is there already, and is not an unchanged export. Name another file.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(lines)
        if draft.stat().st_size:
            draft.replace(file)
            write_record(record.file, record.stamps | {file.name: full_stamp_of(file)})
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}. Name another file.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
