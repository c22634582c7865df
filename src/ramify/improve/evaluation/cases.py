"""A file of cases: JSON Lines with `goal`, and optionally `id`, `paths` and `expected`."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from ramify.answer import Job
from ramify.dispatch.goal_lines import read_goal_line
from ramify.errors import UsageError
from ramify.files.text.json_lines import records, text_of
from ramify.kernel.scope import digest

_CURE = 'Write a line for each case, like {"goal": "What is 6 times 7?", "expected": 42}'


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


def _case(record: object, folder: Path, seen: Counter[str]) -> Case:
    name, job, paths, fields = read_goal_line(record, folder, _CURE)
    if name is None:  # from its content, so that adding a case moves no other
        seen[name := digest(job.goal, *paths)[:8]] += 1
        name += f"-{seen[name]}" * (seen[name] > 1)
    return Case(
        id=str(name),
        goal=job.goal,
        paths=[*map(str, job.paths)],
        expected=fields.get("expected"),
        is_labelled="expected" in fields,
    )
