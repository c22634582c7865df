"""Writing the table of segments and the page."""

import hashlib
from itertools import count
from pathlib import Path

import ramify
from ramify.files.export import write_result
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.report.page import page
from ramify.teams.motion.results import Labelling, Segment

_DIGESTS = ".segments-written"
_COLUMNS = (
    "recording start end start_time end_time duration_seconds activity confidence decided_by explanation"
)
"""The runner-up is in the explanation only: a small model filters on every column that holds "walking"."""


@ramify.task(name="report")
def write_report(inputs: Unlabelled, labelling: Labelling, out: str) -> tuple[list[str], list[str]]:
    """The files, and any warnings."""
    folder, segments = Path(out), labelling.segments
    has_clock = any(segment.start_time for segment in segments)
    columns = [name for name in _COLUMNS.split() if has_clock or not name.endswith("_time")]
    rows = ([_cell(one, name) for name in columns] for one in segments)
    report = folder / "report.html"
    try:
        warnings = [_set_aside(file) for file in _changed_by_hand(folder, inputs.paths)]
        files = write_result(columns, rows, folder, "segments", inputs.paths)
        (folder / _DIGESTS).write_text(" ".join(map(_digest, files)))
        with report.open("w", encoding="utf-8") as file:
            file.writelines(page(labelling, inputs.found.recordings))
    except OSError as error:
        raise ramify.RamifyError(
            f"Cannot write to {folder}: {error.strerror}. Choose another --out."
        ) from error
    return [*map(str, files), str(report)], warnings


def _changed_by_hand(folder: Path, inputs: list[Path]) -> list[Path]:
    """People correct the table in place, in order to learn from it."""
    written = (folder / _DIGESTS).read_text() if (folder / _DIGESTS).exists() else ""
    tables = [folder / "segments.csv", folder / "segments.xlsx"]
    return [file for file in tables if file.is_file() and file not in inputs and _digest(file) not in written]


def _set_aside(file: Path) -> str:
    names = (file.with_stem(f"segments-edited-{number}") for number in count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    return f"{file.name} had been changed, so it is kept as {kept.name}."


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _cell(segment: Segment, column: str) -> object:
    return round(segment.end - segment.start, 3) if column == "duration_seconds" else getattr(segment, column)
