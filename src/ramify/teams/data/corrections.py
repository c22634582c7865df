"""What the person has corrected, kept with the data that it is about."""

import re
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.files import Database
from ramify.recall.experience.corrections import is_overruled, is_the_persons, teach, things
from ramify.recall.experience.lessons import Lesson, Lessons, is_a_fork
from ramify.recall.experience.statements import corrections_in
from ramify.teams.data.catalogue import Catalogue
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.inputs import Inputs
from ramify.words import stems


class Corrections(BaseModel):
    in_force: list[str] = []
    """The latest first."""
    kept: list[str] = []
    warnings: list[str] = []


async def heard(job: ramify.Job) -> tuple[ramify.Job, Corrections]:
    """The job without its corrections. If it held nothing else, the question before is asked again."""
    asked = _questions(job.earlier)
    new, rest = corrections_in(job.goal, _goals(asked)) if is_the_persons(job.goal) else ([], job.goal)
    corrections = await _in_force(Inputs(paths=job.paths, reading=job.reading), new, ramify.run_id())
    if not rest and asked:
        rest = asked.pop().goal
    return job.model_copy(update={"goal": rest, "earlier": asked}), corrections


def _questions(turns: list[ramify.Turn]) -> list[ramify.Turn]:
    """A turn that was only a correction is the new answer to the question before it."""
    asked: list[ramify.Turn] = []
    for turn in turns:
        goal = corrections_in(turn.goal, _goals(asked))[1]
        if goal or asked:
            asked.append(turn.model_copy(update={"goal": goal or asked.pop().goal}))
    return asked


def _goals(turns: list[ramify.Turn]) -> str:
    return " ".join(turn.goal for turn in turns)


@ramify.task(name="recall corrections")
def _in_force(inputs: Inputs, new: list[str], run: str) -> Corrections:
    found = Corrections(in_force=new[::-1])
    try:
        lessons = Lessons()
        is_wanted = bool(new) or lessons.any_taught()
    except ramify.RamifyError as error:
        found.warnings.append(f"Your corrections could be neither read nor kept: {error}")
        return found
    if is_wanted:
        with inputs.open() as (database, _):
            keys = _keys(database)
        found.kept = (
            [] if is_a_fork() else [teach(lessons, text, inputs.name, keys, run).text for text in new]
        )
        found.in_force += [
            one.text
            for one in lessons.taught(keys)
            if not is_overruled(one.text, new) and one.text not in new
        ]
        ramify.note(" ".join(found.in_force))
    return found


def teach_about(paths: list[Path], text: str) -> Lesson:
    inputs = Inputs(paths=paths, reading={})
    with inputs.open() as (database, _):
        return teach(Lessons(), text, inputs.name, _keys(database))


def _keys(database: Database) -> list[str]:
    """The same data is the same file, a file beside it with the same columns, or a copy."""
    keys = []
    for table in database.tables:
        file, columns = Path(table.source.path).resolve(), sorted(column.name for column in table.columns)
        keys += [
            f"file {file}",
            f"beside {file.parent} {columns}",
            f"copy {file.name} {table.row_count} {columns}",
        ]
    return [*dict.fromkeys(keys)]


def unheeded(brief: Brief, catalogue: Catalogue, corrections: list[str], sql: str) -> list[str]:
    """For each that leaves out something which the query does not name: that, in words to mend it by."""
    faults, used = [], stems(sql)
    first_table = stems(" ".join(re.findall(r"(?i)\bFROM\s+(\S+)", sql)[:1]))
    for text in corrections:
        for thing in things([text] if text in brief.definitions else [], "excludes"):
            if not (thing - first_table) & used:
                places = [
                    f"{table.name}.{column.name}"
                    for table in catalogue.tables
                    for column in table.columns
                    if stems(column.name) <= thing - first_table and stems(column.name)
                ]
                where = f", as it does not use {places[0]}" if places else ""
                faults.append(f'The query does not follow the correction "{text[:-1]}"{where}.')
    return faults
