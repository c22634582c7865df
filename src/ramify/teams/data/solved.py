"""Questions that were answered before on like tables, and what they save on the next.

One with only other values needs no model: its query gets the new values and goes through the same checks.
One in other words is a second opinion: the search ends as soon as its best query gives that result.
"""

import hashlib
import re

import sqlglot
from pydantic import BaseModel
from sqlglot import exp

import ramify
from ramify.recall.experience.lessons import Lesson, Lessons
from ramify.recall.experience.likeness import changes_between, with_changes
from ramify.teams.data.candidate import Trial, try_query
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.grounding.values import Match
from ramify.teams.data.inputs import Inputs
from ramify.words import fold, stems

_LOOKED_AT = 8
_WORDS_IN_COMMON = 0.4


class Solved(BaseModel):
    question: str
    definitions: list[str]
    matches: list[Match]
    trial: Trial
    confidence: float
    warnings: list[str]
    lesson: str = ""
    run: str = ""
    adapted: str | None = None
    """Its query, with the values of the question now asked."""


@ramify.task(name="recall like questions")
def like_questions(inputs: Inputs, brief: Brief, model: str) -> list[Solved]:
    found, asked = [], stems(brief.question)
    for lesson in Lessons().like(brief.question, _key(inputs, model), "task", _LOOKED_AT, by_meaning=False):
        solved = Solved.model_validate({**lesson.details, "lesson": lesson.id, "run": lesson.run})
        solved.adapted, words = _adapted(solved, brief), stems(solved.question)
        is_alike = solved.adapted or len(words & asked) >= _WORDS_IN_COMMON * max(len(words), len(asked))
        if is_alike and solved.definitions == brief.definitions:
            found.append(solved)
    ramify.note("; ".join(one.question for one in found) or "none")
    return sorted(found, key=lambda one: one.question != brief.question)


async def reuse(inputs: Inputs, brief: Brief, solved: list[Solved]) -> Solved | None:
    """The first whose query, with the new values, gives no more cause for doubt than it did."""
    for one in [one for one in solved if one.adapted][:2]:
        trial = await try_query(inputs, brief, one.adapted or "", False)
        doubts = [len(each.doubts) + len(each.misfits) + each.empty for each in (trial, one.trial)]
        if not trial.fault and doubts[0] <= doubts[1] and not any(mend.guess for mend in trial.mends):
            await judge(one.lesson, helped=True)
            trial.mends += [mend for mend in one.trial.mends if mend.guess]
            trial.warnings = [*dict.fromkeys([*trial.warnings, *one.trial.warnings])]
            return one.model_copy(update={"trial": trial})
        await judge(one.lesson, helped=False)
    return None


@ramify.task(name="judge a lesson")
def judge(lesson: str, helped: bool) -> None:
    Lessons().judge([lesson], helped=helped)


@ramify.task(name="keep a lesson")
def keep(inputs: Inputs, model: str, solved: Solved, run: str) -> None:
    details = solved.model_dump(mode="json", exclude={"lesson", "run", "adapted"})
    lesson = Lesson(
        level="task",
        subject=inputs.name,
        goal=solved.question,
        text=solved.trial.sql,
        run=run,
        details=details,
    )
    Lessons().keep(lesson, [_key(inputs, model)])


def _key(inputs: Inputs, model: str) -> str:
    """With the model, so that asking a stronger one gets its own answer."""
    with inputs.open() as (database, catalogue):
        shape = [(table.name, [(one.name, one.kind) for one in table.columns]) for table in catalogue.tables]
        return hashlib.sha256(ascii((model, shape, database.definitions)).encode()).hexdigest()[:32]


def _adapted(solved: Solved, brief: Brief) -> str | None:
    try:
        tree = sqlglot.parse_one(solved.trial.sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return None
    literals, names = (
        [*tree.find_all(exp.Literal)],
        " ".join(one.name for one in tree.find_all(exp.Identifier)),
    )
    texts = [literal.name for literal in literals]
    years = {year for text in texts for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)}
    if brief.periods or any(
        str(brief.today.year - back) in years - set(re.findall(r"\d+", solved.question)) for back in range(3)
    ):
        return None  # its dates may be counted from the day on which it was asked
    if (changes := changes_between(solved.question, brief.question, texts, names)) is None:
        return None
    for literal in literals:
        if (text := with_changes(literal.name, changes)) == literal.name:
            continue
        if literal.is_string and "%" not in text and not re.fullmatch(r"[\d:. /-]+", text):
            columns = [(one.table, one.column) for one in solved.matches if one.value == literal.name]
            cells = [
                one
                for one in brief.matches
                if (one.table, one.column) in columns and fold(one.phrase) == fold(text)
            ]
            if not cells:
                return None
            text = cells[0].value
        literal.replace(exp.Literal.string(text) if literal.is_string else exp.Literal.number(text))
    return tree.sql("duckdb")
