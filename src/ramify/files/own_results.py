"""Recognises the results that Ramify exported, so that a later run does not take them for data.

The workbook of a result carries a stamp of the CSV file beside it. Pipelines and reports list their files.
"""

import hashlib
import json
import zipfile
import zlib
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath

RECORD = ".ramify-tables.json"
REPORT_RECORD = ".ramify-report.json"
"""Apart, so that a report and a pipeline in one folder never replace each other's files."""
_FORMAT = 1
_STAMPED_BYTES = 2**20
_DEEPEST = 3
_NOTES_AND_CODE = (".md", ".toml", ".sql", ".py")


def stamp_of(text: Path) -> str:
    """Quick, and enough to tell a result from data. It does not show every edit."""
    with text.open("rb") as file:
        start = hashlib.sha256(file.read(_STAMPED_BYTES)).hexdigest()[:32]
    return f"ramify-{text.stat().st_size}-{start}"


def full_stamp_of(path: Path) -> str:
    with path.open("rb") as file:
        return f"ramify-{path.stat().st_size}-{hashlib.file_digest(file, 'sha256').hexdigest()[:32]}"


class Record:
    """The stamp of each file that Ramify wrote in a folder. Without it they count as someone else's."""

    def __init__(self, folder: Path, name: str = RECORD) -> None:
        self.folder = folder.resolve()
        self.file = self.folder / name
        self.stamps: dict[str, str] = {}
        with suppress(OSError, ValueError, AttributeError, LookupError, TypeError, RecursionError):
            written = json.loads(self.file.read_bytes())
            stamps = written["files"].items() if written["format"] == _FORMAT else ()
            self.stamps = {name: str(stamp) for name, stamp in stamps if _stays_inside(name)}

    def names(self) -> list[Path]:
        return list(map(Path, self.stamps))

    def is_unchanged(self, name: Path) -> bool:
        file, stamp = self.folder / name, self.stamps.get(name.as_posix(), "")
        with suppress(OSError, ValueError):
            if (
                stamp.startswith(f"ramify-{file.stat().st_size}-")
                and file.is_file()
                and file.resolve() == file
            ):
                return stamp == full_stamp_of(file)
        return False


def write_record(file: Path, stamps: dict[str, str]) -> None:
    file.write_text(json.dumps({"format": _FORMAT, "files": stamps}))


def own_results(files: list[Path]) -> set[Path]:
    present = set(files)
    pairs = [(file, file.with_suffix(".csv")) for file in files if file.suffix == ".xlsx"]
    results = {file for pair in pairs if pair[1] in present and _is_result(*pair) for file in pair}
    folders = {folder for file in files for folder in file.parents[:_DEEPEST]}
    for folder, listing in product(folders, (RECORD, REPORT_RECORD)):
        record = Record(folder, listing)
        results |= {
            folder / name for name in record.names() if folder / name in present and record.is_unchanged(name)
        }
    if all(file.suffix in _NOTES_AND_CODE for file in present - results):
        return {file for file in results if file.suffix != ".parquet"}  # with no other data, they are meant
    return results


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\\" not in name


def _is_result(workbook: Path, text: Path) -> bool:
    try:
        with zipfile.ZipFile(workbook) as archive, archive.open("docProps/custom.xml") as properties:
            return stamp_of(text).encode() in properties.read(_STAMPED_BYTES)
    except (OSError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False
