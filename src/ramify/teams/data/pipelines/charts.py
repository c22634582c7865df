"""The chart that suits a table."""

import re

from ramify.files.names import names_a_key
from ramify.recipes.pipelines.pipeline import Chart
from ramify.teams.data.catalogue import ColumnFacts, TableFacts
from ramify.words import mention, stems

_KINDS = re.compile(r"\b(histogram|scatter|(bar|line|pie|box)(?=s? ?-?(chart|graph|plot)))", re.I)
_TIME = re.compile(
    (
        r"((?!avg|mean|total|sum|max|min)[a-z]+_)?(date|day|"
        r"week|month|quarter|year)|time|hour"
    ),
    re.I,
)
_ROWS_THAT_A_CHART_HELPS = range(3, 61)


def chart_for(table: TableFacts, asked: str | None) -> Chart | None:
    """If none is `asked` for, there is one only for a short table of a label and its figures."""
    said = stems(asked or "")
    numbers = [
        one for one in table.columns if one.kind == "number" and not (names_a_key(one.name) or _is_time(one))
    ]
    labels = [one for one in table.columns if one not in numbers]
    named = [one for one in numbers if mention(one.name, said) == 1]
    if asked is None and not (
        table.row_count in _ROWS_THAT_A_CHART_HELPS and len(labels) == 1 and labels[0].unique
    ):
        return None
    word = found[1].lower() if (found := _KINDS.search(asked or "")) else None
    figures = named or numbers
    if not figures:
        return None
    if word == "histogram" or (not labels and len(numbers) == 1):
        return Chart(kind="histogram", x=figures[0].name)
    if word == "scatter" or (word is None and not labels):
        pair = figures if len(figures) > 1 else numbers
        return Chart(kind="scatter", x=pair[0].name, y=[pair[-1].name])
    x = max(labels or numbers, key=lambda one: (_is_time(one), mention(one.name, said)))
    by = next((one.name for one in labels if one is not x and not x.unique), None)
    shown = [one.name for one in figures if one is not x][
        : None if named and not by and word not in ("pie", "box") else 1
    ]
    fields = {"kind": word or ("line" if _is_time(x) else "bar"), "x": x.name, "y": shown}
    return Chart.model_validate(fields | {"by": by if word not in ("pie", "box") else None})


def _is_time(column: ColumnFacts) -> bool:
    return column.kind in ("date", "timestamp") or bool(_TIME.fullmatch(column.name))
