"""Work that the files plainly need. Where they have the flaw, a faint sign in the goal is enough."""

import re

from ramify.teams.data.pipelines.planning.clauses import is_an_order
from ramify.teams.data.pipelines.planning.naming import code_names
from ramify.teams.data.pipelines.planning.survey import Survey
from ramify.teams.data.pipelines.planning.work import GAP, NEWEST, work_in
from ramify.words import is_within, mention, squash, stems

_A_VERSION = re.compile(
    r"\b(rows?|records?|entry|entries|versions?|lines?|edits?|updates?|state|status)\b", re.I
)
_REPEATS = re.compile(
    r"\b(several|multiple|many|more than on(c)?e|again|twice|history|append\w*|new (row|line|entry)|"
    r"re-?(sen[dt]|submit|label|export)\w*|edit\w*|amend\w*|revis\w+|supersed\w+|versions?|"
    r"go(es)? by|counts?|wins?|trust\w*|true|valid|current\w*)\b",
    re.I,
)
_LACKS = re.compile(
    rf"\b({GAP}|without an?|no|lack\w*|skipp\w+|forg[eo]t\w*|drop\w* out|unknown|(did|was|were)n't|nobody)\b",
    re.I,
)
_STANDS_IN = re.compile(
    r"\b(us(e|ing)|assum\w+|tak(e|es|ing)|put|fill\w*|gets?|give (it|them|those)|substitut\w+|estimat\w+|"
    r"replac\w+|plug\w*|borrow|cop(y|ied)|repeat|reuse|keeps?|hold|stay\w*)\b[^.;]{0,50}"
    r"\b(median|mean|average|most common|mode|previous|(last|latest) (\w+ )?(known|value|one|reading|was))\b",
    re.I,
)
_A_ROW_FOR_EACH = re.compile(
    r"\b(reshap\w+|restructur\w+|flatten\w*|(rows?|lines?|records?) (per|for (each|every)) [^.]* and|"
    r"each (row|line) (is|has|should|holds)|in(to)? rows|down (a|one) column|long|tall)\b",
    re.I,
)


def signs_in(clauses: list[str], survey: Survey) -> dict[str, str]:
    """The operator that a clause calls for, if no other clause names that work outright."""
    goal, named = " ".join(clauses), {work_in(clause) for clause in clauses if is_an_order(clause)}
    found = {
        "deduplicate": [one for one in clauses if _asks_for_the_newest(one, goal, survey)],
        "fill": [one for at, one in enumerate(clauses) if _fills(one, clauses[max(at - 2, 0) : at], survey)],
        "unpivot": [one for one in clauses if _turns_a_series(one, goal, survey)],
    }
    return {
        sorted(fitting, key=lambda one: not is_an_order(one))[0]: work
        for work, fitting in found.items()
        if fitting and work not in named
    }


def _asks_for_the_newest(clause: str, goal: str, survey: Survey) -> bool:
    newest = re.search(rf"\b({NEWEST})\b((?: \w+){{1,3}})", clause, re.I)
    if not newest or not survey.stamps or not _REPEATS.search(goal) or _lists_columns(clause, survey):
        return False
    return any(is_within(stamp, clause) for stamp in survey.stamps) or bool(_A_VERSION.search(newest[2]))


def _fills(clause: str, before: list[str], survey: Survey) -> bool:
    said = " ".join([*before, clause])
    is_of_a_gap = _LACKS.search(said) and any(mention(name, stems(said)) for name in survey.with_gaps)
    return bool(is_of_a_gap and _STANDS_IN.search(clause))


def _turns_a_series(clause: str, goal: str, survey: Survey) -> bool:
    """A goal that names several of the columns wants them as they are."""
    is_as_it_is = sum(is_within(name, goal) for name in survey.series) > 2
    return bool(survey.series and not is_as_it_is and _A_ROW_FOR_EACH.search(clause))


def _lists_columns(clause: str, survey: Survey) -> bool:
    return any(squash(name) not in survey.names for name in code_names(clause))
