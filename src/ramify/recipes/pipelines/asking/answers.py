"""The answers that are known: those in a recipe's own file, and those in the cache."""

import hashlib
import json
import math
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from itertools import accumulate
from pathlib import Path

from pydantic import Field

from ramify.errors import RamifyError
from ramify.folders import cache_folder
from ramify.plurals import counted
from ramify.recipes.pipelines.pipeline import Ask, Step
from ramify.recipes.recipe import Part, Value
from ramify.recipes.recipe_file import read_fields
from ramify.recipes.toml_text import toml_pairs

ANSWERS = ".answers.toml"
_MOST_BYTES = 9_000_000


class Unanswered(RamifyError):
    """No model has been asked about some of a step's values. Await `answer_rows(ask, values)` first."""

    def __init__(self, ask: Ask, values: Sequence[str]) -> None:
        super().__init__(
            f"{ask.table}.{ask.column} has {counted(len(values), 'new value')} for a model to read."
        )
        self.ask, self.values = ask, list(values)


class _File(Part):
    asked: dict[str, str | list[str]]
    answers: dict[str, Value] = Field(default_factory=dict)


def choices(ask: Ask) -> list[str]:
    return {"classify": ask.options, "filter": ["yes", "no"], "extract": []}[ask.kind]


def is_an_answer(ask: Ask, answer: str) -> bool:
    """An extraction that found nothing is the empty text."""
    if ask.kind != "extract":
        return answer in choices(ask)
    try:
        if answer and ask.type == "number":
            return math.isfinite(float(answer)) and answer.isascii()
        return not answer or ask.type == "text" or date.fromisoformat(answer).isoformat() == answer
    except ValueError:
        return False


def cached(ask: Ask) -> dict[str, str]:
    answers = {}
    with suppress(FileNotFoundError), _cache_file(_asked(ask), ".jsonl").open("rb") as lines:
        for line in lines:
            with suppress(ValueError, TypeError):  # a crash may have cut a line short
                value, answer = json.loads(line)
                if isinstance(answer, str) and is_an_answer(ask, answer):
                    answers[value] = answer
    return answers


def remember(ask: Ask, answers: Mapping[str, str]) -> None:
    lines = "".join(f"\n{json.dumps(pair)}" for pair in answers.items())
    with _cache_file(_asked(ask), ".jsonl").open("ab", buffering=0) as file:
        file.write(lines.encode())


def note_values(ask: Ask, values: Iterable[str]) -> None:
    """Only these go into a recipe. The cache may also hold answers about someone else's rows."""
    file = _cache_file(ask.model_dump(), ".json")
    (draft := file.with_suffix(f".{uuid.uuid4().hex}")).write_text(json.dumps(list(values)))
    draft.replace(file)


def known_answers(step: Step, values: Sequence[str] | None = None) -> dict[str, str]:
    """The recipe's own, and those for the values: by default, the ones that the step last read."""
    assert step.ask is not None
    if values is None:
        with suppress(OSError, ValueError):
            values = json.loads(_cache_file(step.ask.model_dump(), ".json").read_bytes())
    answers = cached(step.ask)
    return {value: answers[value] for value in values or () if value in answers} | step.answers


def read_answers(path: Path, ask: Ask) -> dict[str, str]:
    """None of them hold once the question has been changed."""
    if not os.path.lexists(path):
        return {}
    written = read_fields(path, "answers", _File)
    return {value: str(one) for value, one in written.answers.items()} if written.asked == _asked(ask) else {}


def answers_text(ask: Ask, answers: Mapping[str, str]) -> str:
    """As many as a recipe's file can hold. The rest stay in the cache."""
    pairs = toml_pairs(dict(sorted(answers.items())))
    sizes = accumulate(len(pair.encode()) + 1 for pair in pairs)
    lines = [
        "# What a model answered for each value. You may correct any, and yours then stands.",
        *toml_pairs({"format": 1, "kind": "answers"}),
        "\n# The answers are used only while recipe.toml still asks this.\n[asked]",
        *toml_pairs(_asked(ask)),
        "\n[answers]",
        *(pair for pair, size in zip(pairs, sizes, strict=True) if size <= _MOST_BYTES),
    ]
    return "\n".join(lines) + "\n"


def _asked(ask: Ask) -> dict[str, object]:
    """What an answer depends on, beside the value."""
    return ask.model_dump(include={"kind", "question", "options", "type"}, exclude_defaults=True)


def _cache_file(identity: Mapping[str, object], suffix: str) -> Path:
    (folder := cache_folder() / "answers").mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]}{suffix}"
