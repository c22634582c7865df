"""Writing an export whole or not at all, and over nothing but an earlier one."""

import json
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ramify.errors import UsageError

_FIELDS_OF_A_RECORD = ({"id", "content", "details"}, {"messages"}, {"prompt", "chosen", "rejected"})


def write_lines(lines: Iterable[str], file: Path) -> None:
    """With no lines, the file is left as it was."""
    file = file.resolve()
    draft = file.parent / f".{uuid.uuid4().hex}.part"
    try:
        if file.exists() and not _is_an_export(file):
            raise UsageError(f"{file} is there already, and is not an export. Name another file.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(lines)
        if draft.stat().st_size:
            draft.replace(file)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}. Name another file.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_an_export(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream, suppress(ValueError, AttributeError):
        first = stream.readline()
        return not first or json.loads(first).keys() - {"tools"} in _FIELDS_OF_A_RECORD
    return False
