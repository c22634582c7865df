"""An answer as people read it: the text, the table, the evidence, the checks and what was written."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from pydantic import JsonValue
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ramify.answer import Answer, Evidence, ResultTable
from ramify.cli.layout import grid, indented, one_line, status_mark
from ramify.dispatch.citations import NOT_FOUND, cites_cells, claim_of, numbered, place_of
from ramify.harmless import harmless
from ramify.plurals import counted

_PREVIEW_ROWS = 20
_CELL_WIDTH = 60
_PREVIEW_CITED_CELLS = 12
_QUOTE_WIDTH = 400
_TITLES = {"sql": "SQL", "reused": "Reused from earlier runs", "diff": "Changes"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def answer_lines(console: Console, answer: Answer) -> Iterator[Text]:
    """Sections, each followed by an empty line."""
    for section in _sections(console, answer):
        if section:
            yield from section
            yield Text()


def _sections(console: Console, answer: Answer) -> Iterator[list[Text]]:
    yield indented(answer.text, "", "bold" if answer.answered else "bold yellow")
    yield [line for warning in answer.warnings for line in indented(f"Warning: {warning}", "", "yellow")]
    if answer.table is not None and answer.table.columns:
        empty = NOT_FOUND if cites_cells(answer.evidence) else ""
        yield [Text("  ") + line for line in _table(console, answer.table, empty)]
    cited = list(numbered(answer.evidence))
    yield _titled("Conflicts", _citations([one for one in cited if one[1].kind == "conflict"]))
    yield _titled("Citations", _citations([one for one in cited if one[1].kind != "conflict"]))
    others = [item for item in answer.evidence if item.quote is None]
    for kind in dict.fromkeys(item.kind for item in others):
        texts = [item.text for item in others if item.kind == kind]
        yield _titled(_TITLES.get(kind) or one_line(kind, 40).capitalize(), _evidence(kind, texts))
    checks = [
        Text.assemble(
            "  ",
            status_mark(console, "done" if check.passed else "failed"),
            f" {harmless(check.name)}",
            (f": {one_line(check.detail, 500)}" if check.detail else "", "dim"),
        )
        for check in answer.checks
    ]
    yield _titled("Checks", checks)
    files = [file for file in answer.files if file != answer.recipe]
    yield _titled("Files", [Text(f"  {harmless(_short_path(file))}") for file in files])
    if answer.recipe is not None:
        command = f"ramify rerun {shlex.quote(_short_path(answer.recipe))}"
        asks = any(item.kind == "model" for item in answer.evidence)
        title = "Recipe (needs a model for new rows)" if asks else "Recipe (reruns with no model)"
        yield _titled(title, indented(command, "  "))


def _evidence(kind: str, texts: list[str]) -> list[Text]:
    if kind in ("sql", "python"):
        return indented("\n\n".join(texts), "  ", "cyan")
    if kind != "diff":
        return indented("\n".join(texts), "  ")
    lines = "".join(texts).removesuffix("\n").replace("\r\n", "\n").split("\n")
    return [shown for line in lines for shown in indented(line, "  ", _DIFF_STYLES.get(line[:1], ""))]


def _citations(cited: list[tuple[int, Evidence]]) -> list[Text]:
    left_out = set([number for number, item in cited if item.cell is not None][_PREVIEW_CITED_CELLS:])
    lines = [line for number, item in cited if number not in left_out for line in _citation(number, item)]
    if left_out:
        more = f"And {len(left_out):,} more for the table's cells. For all of them, use --json or --out DIR."
        lines.append(Text(f"  {more}", "dim"))
    return lines


def _citation(number: int, item: Evidence) -> Iterator[Text]:
    label = f"  [{number}] "
    claim, quote = (one_line(text, _QUOTE_WIDTH) for text in (claim_of(item), item.quote or ""))
    yield Text.assemble((label, "cyan"), claim or f'"{quote}"')
    if claim:
        yield Text(f'{" " * len(label)}"{quote}"', "italic")
    if place := place_of(item.source and _short_path(item.source), item.page):
        yield Text(" " * len(label) + " ".join(harmless(place).splitlines()), "dim")


def _titled(title: str, lines: list[Text]) -> list[Text]:
    return [Text(title, "bold"), *lines] if lines else []


def _table(console: Console, table: ResultTable, empty: str) -> list[Text]:
    count = len(table.columns)
    rows = [[*row, *[None] * count][:count] for row in table.rows[:_PREVIEW_ROWS]]
    whole = [table.columns, *([empty if value is None else _cell(value) for value in row] for row in rows)]
    header, *cells = [[one_line(text, _CELL_WIDTH) for text in row] for row in whole]
    widths = [max(map(cell_len, column)) + 2 for column in zip(header, *cells, strict=True)]
    shown = count
    while console.is_terminal and shown > 1 and sum(widths[:shown]) > console.width:
        shown -= 1
    numeric = [
        bool(rows) and all(isinstance(row[at], int | float | None) for row in rows) for at in range(shown)
    ]
    lines = grid(console, header[:shown], [row[:shown] for row in cells], numeric)
    cuts = []
    if len(rows) < len(table.rows):
        cuts.append(f"the first {len(rows)} of {counted(len(table.rows), 'row')}")
    if shown < count:
        cuts.append(f"the first {shown} of {counted(count, 'column')}")
    if any(cell_len(text) > _CELL_WIDTH for row in whole for text in row[:shown]):
        cuts.append("long cells cut short")
    if cuts:
        lines.append(Text(f"Showing {', '.join(cuts)}. For the rest, use --json or --out DIR.", "dim"))
    return lines if rows else [*lines, Text("No rows.", "dim")]


def _cell(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value, ensure_ascii=False)


def _short_path(text: str) -> str:
    path, here = Path(text), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else text
