"""A batch's inputs, read a line at a time."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ramify.answer import Job
from ramify.dispatch.goal_lines import read_goal_line
from ramify.errors import UsageError
from ramify.files.reading import UnreadableFile
from ramify.files.text.encoding import decode
from ramify.files.text.json_lines import records, text_of

CURE = 'Write a line for each goal, like {"goal": "What is 6 times 7?"}'
_LONGEST_LINE = 10_000_000


@dataclass(frozen=True)
class Input:
    line: int
    id: str | int | None
    job: Job | None
    problem: str = ""


def read_inputs(name: str) -> Iterator[Input]:
    """`-` is the standard input. A bad line is an input with no job."""
    for line, record in _records(name):
        try:
            if isinstance(record, UsageError):
                raise record
            read = read_goal_line(record, Path(name).parent, CURE)
            yield Input(line, read.id, read.job)
        except (UsageError, RecursionError) as error:
            own = record.get("id") if isinstance(record, dict) else None
            yield Input(line, own if isinstance(own, str | int) else None, None, f"line {line}: {error}")


def count_inputs(name: str) -> int | None:
    """None for a pipe, which can be read only once."""
    return sum(1 for _ in _records(name)) if name != "-" and Path(name).is_file() else None


def _records(name: str) -> Iterator[tuple[int, Any]]:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as stream:
            start = stream.peek(4096)[:4096]
            encoding = json.detect_encoding(start)
            opening = codecs.decode(start, encoding, "replace").lstrip()
            if b"\0" in start and encoding.startswith("utf-8") and not opening.startswith("{"):
                raise UsageError(f"{name} is not text. Unpack it, or save it as JSON Lines.")
            is_spread = opening.startswith("[") or opening.splitlines()[:1] == ["{"]
            if is_spread and Path(name).is_file():
                listed = records(text_of(name), name, f". {CURE}")
                yield from enumerate((record for _, record in listed), 1)
                return
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            yield from _lines(io.TextIOWrapper(stream, encoding, errors))
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}. Name a JSON Lines file.") from None


def _lines(stream: io.TextIOWrapper) -> Iterator[tuple[int, Any]]:
    for number, text in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), 1):
        if len(text) == _LONGEST_LINE and not text.endswith("\n"):
            while (rest := stream.readline(_LONGEST_LINE)) and not rest.endswith("\n"):
                pass
            yield (
                number,
                UsageError("it is over 10 million characters. Put long text in a file, among `paths`."),
            )
            continue
        try:
            if not text.isascii():
                text = _as_written(text)
            yield from ((number, record) for _, record in records(text, "", ""))
        except (UsageError, UnreadableFile):
            yield number, UsageError(f"this is not JSON. {CURE}")


def _as_written(text: str) -> str:
    """A line that was not UTF-8 is read in the encoding that it seems to have."""
    try:
        text.encode()
    except UnicodeError:
        return decode(text.encode(errors="surrogateescape"))
    return text
