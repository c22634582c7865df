"""What the person has corrected, kept with the data that it is about."""

from pathlib import Path

import ramify
from ramify.files import Database
from ramify.recall.experience.corrections import corrections_in, left_out, teach
from ramify.recall.experience.lessons import Lesson, Lessons
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.inputs import Inputs
from ramify.words import stems


async def heard(job: ramify.Job) -> tuple[ramify.Job, list[str], list[str]]:
    """The job without its corrections, those corrections, and all that are in force, the latest first.

    If it held nothing else, the question before is asked again.
    """
    new, rest = corrections_in(job.goal, " ".join(turn.goal for turn in job.earlier))
    in_force = await _in_force(Inputs(paths=job.paths, reading=job.reading), new, ramify.run_id())
    asked = [turn.model_copy(update={"goal": goal}) for turn, goal in _questions(job.earlier)]
    if new and not rest and asked:
        rest = asked.pop().goal
    return job.model_copy(update={"goal": rest, "earlier": asked}), in_force[: len(new)], in_force


def _questions(turns: list[ramify.Turn]) -> list[tuple[ramify.Turn, str]]:
    """A turn that was only a correction is the new answer to the question before it."""
    asked: list[tuple[ramify.Turn, str]] = []
    for turn in turns:
        goal = corrections_in(turn.goal, " ".join(goal for _, goal in asked))[1]
        if goal or asked:
            asked.append((turn, goal or asked.pop()[1]))
    return asked


@ramify.task(name="recall corrections")
def _in_force(inputs: Inputs, new: list[str], run: str) -> list[str]:
    lessons = Lessons()
    if not (new or lessons.any_taught()):
        return []
    with inputs.open() as (database, _):
        for text in new:
            _teach(lessons, text, inputs, database, run)
        taught = lessons.taught(_keys(database))
    ramify.note(" ".join(lesson.text for lesson in taught))
    return [lesson.text for lesson in taught]


def teach_about(paths: list[Path], text: str) -> Lesson:
    inputs = Inputs(paths=paths, reading={})
    with inputs.open() as (database, _):
        return _teach(Lessons(), text, inputs, database, None)


def _teach(lessons: Lessons, text: str, inputs: Inputs, database: Database, run: str | None) -> Lesson:
    return teach(lessons, text, inputs.name, _keys(database), run)


def _keys(database: Database) -> list[str]:
    """The same data is the same file, a copy of it, or a file beside it with the same columns."""
    keys = []
    for table in database.tables:
        file, columns = Path(table.source.path).resolve(), sorted(column.name for column in table.columns)
        keys += [
            f"file {file}",
            f"beside {file.parent} {columns}",
            f"copy {file.name} {table.row_count} {columns}",
        ]
    return [*dict.fromkeys(keys)]


def unheeded(brief: Brief, corrections: list[str], sql: str) -> list[str]:
    """Warnings, for those that leave something out, when the query does not name it."""
    return [
        f'The query may not follow your correction "{text}" Say which column or value it means.'
        for text in corrections
        if text in brief.definitions and (named := left_out(text)) and not named & stems(sql)
    ]
