"""The file of an evaluation: a header, and then a line for each attempt as it begins and as it ends."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from ramify.errors import UsageError
from ramify.journal.events import RunStatus
from ramify.journal.tree import Usage

FORMAT = 1


class Header(BaseModel):
    ramify_eval: int = FORMAT
    team: str
    model: str


class Attempt(BaseModel):
    case: str
    repeat: int = 1
    run: str
    status: RunStatus = "running"
    score: float = 0.0
    passed: bool = False
    goal: str = ""
    answer: str = ""
    """Or why there is none."""
    expected: JsonValue = None
    usage: Usage = Usage()
    setup: str = ""
    """A digest of what all of an evaluation's cases share: the team, the model and the limits."""
    asked: str = ""
    """A digest of the team, the model, the limits and the case's inputs. Another calls for a new run."""
    scored: str = ""
    """A digest of the scorer and of what was expected."""


class _AnyHeader(BaseModel):
    ramify_eval: int


@dataclass
class Results:
    header: Header
    lines: list[Attempt]

    @property
    def attempts(self) -> list[Attempt]:
        """Those that ended."""
        return [one for one in self.lines if one.status != "running"]


def read_results(file: Path) -> Results:
    """A later line replaces an earlier one of its case and repeat. One that a crash cut short is skipped."""
    try:
        with file.open("rb") as stream:
            first = stream.readline(10_000).removeprefix(b"\xef\xbb\xbf")
            if (version := _AnyHeader.model_validate_json(first).ramify_eval) > FORMAT:
                raise UsageError(f"{file} has results in format {version}. Upgrade Ramify to read them.")
            header, lines = Header.model_validate_json(first), {}
            for number, line in enumerate(stream, 2):
                try:
                    attempt = Attempt.model_validate_json(line)
                    lines[attempt.case, attempt.repeat] = attempt
                except ValidationError:
                    if line.endswith(b"\n") and line.strip():
                        raise UsageError(f"{file}, line {number}: it is damaged. Delete the line.") from None
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}. Check the path.") from None
    except ValidationError:
        raise UsageError(f"{file} does not hold results of `ramify eval`. Name another file.") from None
    return Results(header, [*lines.values()])


def write_results(file: Path, results: Results) -> None:
    file = file.resolve()  # or a link would be replaced
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.write_text(
        "".join(f"{one.model_dump_json()}\n" for one in (results.header, *results.lines)), "utf-8"
    )
    draft.replace(file)


def add_attempt(file: Path, attempt: Attempt) -> None:
    with file.open("a", encoding="utf-8") as stream:
        stream.write(f"{attempt.model_dump_json()}\n")
