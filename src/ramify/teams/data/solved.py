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
from ramify.recall.experience.lessons import Lesson, Lessons, if_possible, may_learn
from ramify.recall.experience.likeness import changes_between, unexplained, with_changes
from ramify.teams.data.candidate import Trial, try_query
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.grounding.values import Match
from ramify.teams.data.inputs import Inputs
from ramify.words import A_COUNT, count_of, fold, stems

_LOOKED_AT = 8
_WORDS_IN_COMMON = 0.4
_TURNS = [
    re.compile(rf"\b({words})\b", re.IGNORECASE)
    for words in (
        r"not|no|never|none|without|except|excluding|other than|outside|\w+n['’]t",
        "more|over|above|greater|after|exceed\\w*|at least|(old|high|larg|bigg|long|lat|heavi)er",
        "less|fewer|under|below|before|at most|(young|low|small|short|earli|light)er",
        r"(?<!at )most|max(imum)?|top|best|(old|high|larg|bigg|long|lat|great)est",
        r"(?<!at )least|min(imum)?|bottom|worst|(young|low|small|short|earli|few)est",
        "average|mean",
        "or|either",
    )
]
"""Kinds of word that turn a question into another."""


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
    is_reworded: bool = False
    """The question now asked has many of its words, and the same values, negations and comparisons."""


@ramify.task(name="recall like questions")
def like_questions(inputs: Inputs, brief: Brief, model: str) -> list[Solved]:
    found = []
    with if_possible():
        lessons = (
            Lessons().like(brief.question, _key(inputs, model), "task", _LOOKED_AT, by_meaning=False)
            if may_learn()
            else []
        )
        for lesson in lessons:
            solved = Solved.model_validate({**lesson.details, "lesson": lesson.id, "run": lesson.run})
            solved.adapted, solved.is_reworded = _adapted(solved, brief), _is_reworded(solved, brief)
            if (solved.adapted or solved.is_reworded) and solved.definitions == brief.definitions:
                found.append(solved)
        ramify.note("; ".join(one.question for one in found) or "none")
    return sorted(found, key=lambda one: one.question != brief.question)


def _is_reworded(solved: Solved, brief: Brief) -> bool:
    """A model that overlooks a "not" gives the other question's result, and that must not confirm it."""

    def sense(question: str, matches: list[Match]) -> object:
        figures = {
            str(count_of(one)) for one in re.findall(rf"(?i)\b{A_COUNT}\b", question) if one.lower() != "one"
        }
        figures |= set(re.findall(r"\d{4,}", question))
        return figures, {one.value for one in matches}, [bool(words.search(question)) for words in _TURNS]

    old, new = stems(solved.question), stems(brief.question)
    is_alike = len(old & new) >= _WORDS_IN_COMMON * max(len(old), len(new))
    return is_alike and sense(solved.question, solved.matches) == sense(brief.question, brief.matches)


async def reuse(inputs: Inputs, brief: Brief, solved: list[Solved]) -> Solved | None:
    """The first whose query, with the new values, gives no more cause for doubt than it did."""
    for one in [one for one in solved if one.adapted][:2]:
        trial = await try_query(inputs, brief, one.adapted or "", False)
        doubts = [len(each.doubts) + len(each.misfits) + each.empty for each in (trial, one.trial)]
        if not trial.fault and doubts[0] <= doubts[1] and not any(mend.guess for mend in trial.mends):
            await judge(one.lesson, helped=True)
            trial.mends += [mend for mend in one.trial.mends if mend.guess]
            trial.warnings = trial.warnings or one.trial.warnings
            return one.model_copy(update={"trial": trial})
        await judge(one.lesson, helped=False)
    return None


@ramify.task(name="judge a lesson")
def judge(lesson: str, helped: bool) -> None:
    with if_possible():
        Lessons().judge([lesson] if may_learn() else [], helped=helped)


@ramify.task(name="keep a lesson")
def keep(inputs: Inputs, model: str, solved: Solved, run: str) -> None:
    details = solved.model_dump(mode="json", exclude={"lesson", "run", "adapted", "is_reworded"})
    lesson = Lesson(
        level="task",
        subject=inputs.name,
        goal=solved.question,
        text=solved.trial.sql,
        run=run,
        details=details,
    )
    if may_learn():
        with if_possible():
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
    literals = [literal for literal in tree.find_all(exp.Literal) if _is_a_value(literal)]
    texts, known = [literal.name for literal in literals], " ".join(brief.definitions)
    if brief.periods or any(
        re.match(r"(19|20)\d\d\b", text) for text in unexplained(texts, f"{solved.question} {known}")
    ):
        return None  # its dates may be counted from the day, or from the data, as they were
    rest = " ".join(one.name for one in tree.find_all(exp.Identifier, exp.Literal) if not _is_a_value(one))
    known += "".join(f" {one.value}" for one in brief.exclusions)
    if (changes := changes_between(solved.question, brief.question, texts, rest, known)) is None:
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


def _is_a_value(node: exp.Expr) -> bool:
    """One that rows are tested against, or a count of rows. The 100 of a percentage is neither."""
    if not isinstance(node, exp.Literal):
        return False
    parent = node.parent
    while isinstance(parent, exp.Cast | exp.Paren | exp.Lower | exp.Upper):
        parent = parent.parent
    return isinstance(parent, exp.Predicate) or (isinstance(parent, exp.Limit) and node.name != "1")
