"""How a run ended, cut to a size that a model's context can take."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import ConfigDict, Field, JsonValue

from ramify.answer import ResultTable
from ramify.dispatch.citations import NOT_FOUND, citation_lines, cites_cells
from ramify.dispatch.kept_files import file_as_written
from ramify.dispatch.results import Result, result_of
from ramify.errors import RamifyError
from ramify.journal.opening import open_store
from ramify.journal.store import find_run
from ramify.journal.summary import RunSummary, summarise
from ramify.plurals import counted
from ramify.server.mcp.questions import OpenQuestion, how_the_person_answers, open_questions

MOST_ROWS = 50
_MOST_CHARACTERS = 20_000
"""Of the answer, of the table, and of the citations."""
_LONGEST_CELL = 500
_LONGEST_EVIDENCE = 2_000
_MOST_PICTURE_BYTES = 600_000
"""In all. Some clients refuse a result of over 1 MB, and base64 adds a third."""
_PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}


class Reply(Result):
    """Only when `status` is `done` is `answer` an answer. Otherwise it says why there is none."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    rows_left_out: int = 0
    """How many of the table's rows are not in `table`."""
    questions: list[OpenQuestion]
    next: list[str] = Field(default_factory=list)
    """How to go on with a paused run."""


def reply_to(run: str) -> tuple[Reply, list[ImageContent]]:
    with open_store() as store:
        summary = summarise(store, find_run(store, run))
        reply = Reply(**dict(result_of(summary)), questions=open_questions(store, summary))
    reply.answer = _cut(reply.answer, _MOST_CHARACTERS)
    for item in reply.evidence:
        item.text = _cut(item.text, _LONGEST_EVIDENCE)
    _cut_citations(reply)
    if reply.table is not None:
        _cut_table(reply, reply.table)
    if reply.status == "paused":
        reply.next = list(_ways_on(reply, summary))
    return reply, list(_pictures(reply, summary))


def as_result(reply: Reply, pictures: list[ImageContent]) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text="\n".join(_lines(reply))), *pictures],
        structured_content=json.loads(reply.model_dump_json()),
        is_error=reply.status == "failed",
    )


def as_error(message: str) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=message.encode(errors="backslashreplace").decode())], is_error=True
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def _cut_citations(reply: Reply) -> None:
    """The first are kept, so their numbers hold."""
    kept, room = [], _MOST_CHARACTERS
    for item in reply.evidence:
        if item.quote is not None:
            item.quote, item.passage = _cut(item.quote, _LONGEST_EVIDENCE), None
            room -= len(item.model_dump_json())
        if item.quote is None or room >= 0:
            kept.append(item)
    if left_out := len(reply.evidence) - len(kept):
        reply.warnings.append(
            f"There is no room here for {counted(left_out, 'more citation')}. Give `out` for all."
        )
    reply.evidence = kept


def _cut_table(reply: Reply, table: ResultTable) -> None:
    kept: list[list[JsonValue]] = []
    room = _MOST_CHARACTERS
    for row in table.rows[:MOST_ROWS]:
        cells = [_cut(cell, _LONGEST_CELL) if isinstance(cell, str) else cell for cell in row]
        if (room := room - len(str(cells))) < 0:
            break
        kept.append(cells)
    reply.rows_left_out = len(table.rows) - len(kept)
    if reply.rows_left_out:
        reply.warnings.append(
            f"The table is cut to the first {len(kept)} of {len(table.rows):,} rows, so do not count or add "
            f"them up. Ask for that instead, or give `out` for the full results."
        )
    table.rows = kept


def _pictures(reply: Reply, summary: RunSummary) -> Iterator[ImageContent]:
    room = _MOST_PICTURE_BYTES
    for name in reply.files:
        if kind := _PICTURES.get(Path(name).suffix.lower()):
            with suppress(RamifyError, OSError):
                if (size := (file := file_as_written(summary, name)).stat().st_size) <= room:
                    room -= size
                    yield ImageContent(data=base64.b64encode(file.read_bytes()).decode(), mime_type=kind)
                else:
                    reply.warnings.append(f"There is no room here for the picture {name}.")


def _ways_on(reply: Reply, summary: RunSummary) -> Iterator[str]:
    for question in reply.questions:
        if question.person_only:
            yield how_the_person_answers(reply.run, question.id)
        else:
            call = json.dumps({"run": reply.run, "answers": {question.id: "THEIR ANSWER"}})
            yield f"Put the question to the person, then call `resume` with {call}."
    if any(pause.startswith("budget-") for pause in summary.pauses):
        yield (
            "If you set that limit, call `resume` without it. If it is the server's, only the person can "
            f"raise it, with a --max-* flag of `ramify resume {reply.run}` in a terminal."
        )
    elif not reply.questions:
        yield f"To carry on, call `resume` with {json.dumps({'run': reply.run})}."


def _lines(reply: Reply) -> Iterator[str]:
    """Many clients show the model only this text."""
    yield f"No checked answer: {reply.answer}" if reply.status == "failed" else reply.answer
    if reply.table is not None:
        header: list[JsonValue] = [*reply.table.columns]
        empty = NOT_FOUND if cites_cells(reply.evidence) else ""
        yield from ["", _row(header), "|" + "---|" * len(header)]
        yield from (_row(row, empty) for row in reply.table.rows)
    yield ""
    yield from citation_lines(reply.evidence)
    yield from reply.next
    yield from (f"Warning: {warning}" for warning in reply.warnings)
    yield from (f"Failed check {check.name}: {check.detail}" for check in reply.checks if not check.passed)
    yield from (f"Assumed: {item.text}" for item in reply.evidence if item.kind == "assumption")
    yield from (f"Wrote {file}" for file in reply.files[:MOST_ROWS])
    if reply.recipe:
        yield f"Recipe: {reply.recipe}"
    passed = counted(sum(check.passed for check in reply.checks), "check")
    calls = counted(reply.usage.model_calls, "model call")
    yield f"Run {reply.run}: {reply.status}, {passed} passed, {calls}."


def _row(cells: list[JsonValue], empty: str = "") -> str:
    texts = (empty if cell is None else " ".join(str(cell).split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(texts)} |"
