"""A file of cases: JSON Lines with `goal`, and optionally `id`, `paths` and `expected`."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError

from ramify.answer import Job
from ramify.dispatch.jobs import refuse_bad_job
from ramify.errors import UsageError
from ramify.files.text.json_lines import records, text_of
from ramify.folders import absolute
from ramify.kernel.scope import digest

_CURE = 'Write a line for each case, like {"goal": "What is 6 times 7?", "expected": 42}'
_SPELLINGS = {
    "goal": ("goal", "question", "input", "prompt"),
    "expected": ("expected", "answer", "expected_output", "target"),
    "paths": ("paths", "path"),
    "id": ("id",),
}


class Case(BaseModel):
    id: str
    goal: str
    paths: list[str] = []
    expected: JsonValue = None
    is_labelled: bool = True
    """False if it says nothing of what is expected. An `expected` of null asks for a refusal."""

    @property
    def job(self) -> Job:
        return Job(goal=self.goal, paths=[*map(Path, self.paths)])


def read_cases(file: Path) -> list[Case]:
    cases: dict[str, Case] = {}
    seen: Counter[str] = Counter()
    for line, record in records(text_of(file), str(file), f". {_CURE}"):
        try:
            case = _case(record, file.parent, seen)
            if cases.setdefault(case.id, case) is not case:
                raise UsageError(f"the id {case.id!r} is used twice. Give each case its own.")
        except UsageError as error:
            raise UsageError(f"{file}, line {line}: {error}") from None
        except (ValidationError, RecursionError):
            raise UsageError(f"{file}, line {line}: it is nested too deeply. Check its brackets.") from None
    if not cases:
        raise UsageError(f"{file} holds no case. {_CURE}")
    return [*cases.values()]


def _is_local(path: object) -> bool:
    """An empty one would stand for the whole folder, which holds what is expected."""
    return isinstance(path, str) and bool(path) and "://" not in path and "\0" not in path


def _case(record: object, folder: Path, seen: Counter[str]) -> Case:
    if not isinstance(record, dict):
        raise UsageError(f"it is not an object. {_CURE}")
    try:
        json.dumps(record, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise UsageError("it holds NaN, an infinity or broken Unicode. Retype that value.") from None
    written = {key.strip().lower(): value for key, value in record.items()}
    fields: dict[str, Any] = {
        field: written[name] for field, names in _SPELLINGS.items() for name in names[::-1] if name in written
    }
    if not isinstance(goal := fields.get("goal"), str) or not goal.strip():
        raise UsageError(
            f"it needs a `goal`, as text, and has {', '.join(record) or 'nothing':.200}. {_CURE}"
        )
    paths = [paths] if isinstance(paths := fields.get("paths") or [], str) else paths
    if not isinstance(paths, list) or not all(map(_is_local, paths)):
        raise UsageError('`paths` must list local files or folders, like ["sales.csv"].')
    if (name := fields.get("id")) in (None, ""):  # from its content, so that adding a case moves no other
        seen[name := digest(goal, *paths)[:8]] += 1
        name += f"-{seen[name]}" * (seen[name] > 1)
    elif not isinstance(name, str | int):
        raise UsageError(f"`id` must be text or a whole number, not {name!r:.80}.")
    case = Case(
        id=str(name),
        goal=goal,
        paths=[absolute(path if path.startswith("~") else folder / path) for path in paths],
        expected=fields.get("expected"),
        is_labelled="expected" in fields,
    )
    refuse_bad_job(case.job)
    return case
