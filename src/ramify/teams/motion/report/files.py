"""Writing the table of segments and the page."""

from pathlib import Path

import ramify
from ramify.files.export import write_result
from ramify.teams.motion.inputs import Unlabelled
from ramify.teams.motion.report.page import page
from ramify.teams.motion.results import Labelling, Segment

_COLUMNS = (
    "recording start end start_time end_time seconds activity confidence runner_up decided_by explanation"
)


@ramify.task(name="report")
def write_report(inputs: Unlabelled, labelling: Labelling, out: str) -> list[str]:
    folder, segments = Path(out), labelling.segments
    has_clock = any(segment.start_time for segment in segments)
    columns = [name for name in _COLUMNS.split() if has_clock or not name.endswith("_time")]
    files = write_result(
        columns,
        ([_cell(one, name) for name in columns] for one in segments),
        folder,
        "segments",
        inputs.paths,
    )
    report = folder / "report.html"
    try:
        with report.open("w", encoding="utf-8") as file:
            file.writelines(page(labelling, inputs.found.recordings))
    except OSError as error:
        raise ramify.RamifyError(f"Cannot write {report}: {error.strerror}. Choose another --out.") from error
    return [*map(str, files), str(report)]


def _cell(segment: Segment, column: str) -> object:
    return round(segment.end - segment.start, 3) if column == "seconds" else getattr(segment, column)
