"""A line of JSON that asks for a goal, in a batch or among an evaluation's cases."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ramify.answer import Job
from ramify.dispatch.jobs import refuse_bad_job
from ramify.errors import UsageError
from ramify.folders import absolute

_SPELLINGS = {
    "goal": ("goal", "question", "input", "prompt"),
    "expected": ("expected", "answer", "expected_output", "target"),
    "paths": ("paths", "path"),
    "id": ("id",),
}


class GoalLine(NamedTuple):
    id: str | int | None
    job: Job
    paths: list[str]
    """As they were written."""
    fields: dict[str, Any]


def read_goal_line(record: object, folder: Path, cure: str) -> GoalLine:
    if not isinstance(record, dict):
        raise UsageError(f"it is not an object. {cure}")
    try:
        json.dumps(record, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise UsageError("it holds NaN, an infinity or broken Unicode. Retype that value.") from None
    written = {key.strip().lower(): value for key, value in record.items()}
    fields: dict[str, Any] = {
        field: written[name] for field, names in _SPELLINGS.items() for name in names[::-1] if name in written
    }
    if not isinstance(goal := fields.get("goal"), str) or not goal.strip():
        raise UsageError(f"it needs a `goal`, as text, and has {', '.join(record) or 'nothing':.200}. {cure}")
    paths = [paths] if isinstance(paths := fields.get("paths") or [], str) else paths
    if not isinstance(paths, list) or not all(map(_is_local, paths)):
        raise UsageError('`paths` must list local files or folders, like ["sales.csv"].')
    if not isinstance(name := fields.get("id"), str | int | None):
        raise UsageError(f"`id` must be text or a whole number, not {name!r:.80}.")
    job = Job(
        goal=goal, paths=[Path(absolute(one if one.startswith("~") else folder / one)) for one in paths]
    )
    refuse_bad_job(job)
    return GoalLine(None if name == "" else name, job, paths, fields)


def _is_local(path: object) -> bool:
    """An empty one would stand for the whole folder, which may hold what is expected."""
    return isinstance(path, str) and bool(path) and "://" not in path and "\0" not in path
