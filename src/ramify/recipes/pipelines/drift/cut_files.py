"""Whether a text file stops in the middle of a row, as it does when a download is broken off."""

import csv
from pathlib import Path

from ramify.files.engine import identifier
from ramify.recipes.pipelines.drift.probe import Probe

_TAIL_BYTES = 1 << 14
_LINES_COMPARED = 20


def ends_mid_row(probe: Probe) -> bool:
    """A note below the table is a short last line too, but it leaves no row without its last cell."""
    table = probe.table
    parts = [one for one in probe.database.tables if one.name in table.parts] or [table]
    for part in parts:
        if part.row_count and _has_a_short_last_line(Path(part.source.path)):
            last = [one.name for one in part.columns if not one.name.endswith("_unparsed")][-1]
            sql = (
                f"SELECT {identifier(last)} FROM {identifier(part.name)} OFFSET {max(part.row_count - 2, 0)}"
            )
            if [cell is None for [cell] in probe.database.query(sql).rows] == [False, True]:
                return True
    return False


def _has_a_short_last_line(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            text = file.read().decode("latin-1").replace("\0", "")
        *whole, last = text.replace("\r\n", "\n").split("\n")[1:][-_LINES_COMPARED:] or [""]
        for delimiter in ",;\t|" if last and len(whole) > 1 else "":
            *widths, width = (len(next(csv.reader([line], delimiter=delimiter))) for line in (*whole, last))
            if len(set(widths)) == 1 and width < widths[0]:
                return True
    except (OSError, csv.Error):
        pass
    return False
