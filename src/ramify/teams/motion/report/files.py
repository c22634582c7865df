"""Writing the table of segments and the page."""

from itertools import count
from pathlib import Path

import ramify
from ramify.files.export import refuse_inputs_among, write_result
from ramify.files.placing import placing
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.report.page import page
from ramify.teams.motion.results import Labelling, Segment

_RECORD = ".ramify-segments.json"
"""Not that of research, whose next report removes all that its record lists."""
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
    tables = [folder / "segments.csv", folder / "segments.xlsx"]
    refuse_inputs_among(tables, inputs.paths)
    with placing(folder, _RECORD) as place:
        write_result(columns, rows, place.drafts, "segments", [])
        with place.draft(Path("report.html")).open("w", encoding="utf-8") as file:
            file.writelines(page(labelling, inputs.found.recordings))
        edited = [one for one in tables if one.is_file() and not place.record.is_unchanged(Path(one.name))]
        warnings = [*map(_set_aside, edited)]
    return [*map(str, tables), str(folder / "report.html")], warnings


def _set_aside(file: Path) -> str:
    """People correct the table in place, in order to learn from it."""
    names = (file.with_stem(f"segments-edited-{number}") for number in count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    return f"{file.name} had been changed, so it is kept as {kept.name}."


def _cell(segment: Segment, column: str) -> object:
    return round(segment.end - segment.start, 3) if column == "duration_seconds" else getattr(segment, column)
