"""Which way the data team takes with a job. It is a plain rule, so that it costs no model call."""

import re
from typing import Literal

import ramify
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.planning.clauses import CHART, LEAD_IN, PREPARE, clauses_of, sentences_of
from ramify.teams.data.pipelines.planning.naming import columns_named, table_named
from ramify.teams.data.pipelines.planning.targets import targets_of
from ramify.teams.data.pipelines.planning.work import work_in

Road = Literal["query", "pipeline", "analysis"]

LONGEST_GOAL = 6000
_LONGER_THAN_A_QUESTION = 170
_OUTLIERS = re.compile(r"\boutliers?\b|z[- ]?scores?\b", re.I)
_STATISTICS = re.compile(
    r"correlat|\bp[- ]?value|statistically|significance|significant(ly)? (differ|relat|higher|lower)|"
    r"differ\w* significant|\b(t|z|f|u|ks|hypothesis|statistical|normality)[- ]test|anova|chi[- ]?squar|"
    r"shapiro[- ](wilk|test)|kolmogorov|mann[- ]whitney|kruskal[- ]wallis|\bskew|kurtosis|"
    r"normal(ly)? distribut|(linear|logistic|a|the) regression|"
    r"regression (model|line|of)|confidence interval|"
    r"\b(summary|descriptive) statistics|\bpredict\b|\bforecast (the|next)|machine learning|k-?means|"
    r"random forest|decision tree|interpolat(e|ion)\b",
    re.I,
)
_AS_A_VERB = r"\b(?! (of|rate|date|fee|count)\b| in (?!the |missing|empty|blank|gaps))"
_ALSO_IN_QUESTIONS = "sort|round|use|take|treat|put|ignore|exclude|keep|leave|skip|omit|set|make|filter"
_CHANGES = re.compile(
    rf"{LEAD_IN}((?!({_ALSO_IN_QUESTIONS})\b)({PREPARE})|build|join|"
    rf"merge|combine|enrich|attach){_AS_A_VERB}",
    re.I,
)
_A_REQUEST = re.compile(r"\b(can|could|would) you\b", re.I)
_CHOOSES_ROWS = re.compile(rf"{LEAD_IN}(keep|exclude|leave out|ignore|filter)\b", re.I)
_MAKES = re.compile(
    rf"^{LEAD_IN}({CHART})\b|\b(build|create|make|produce|generate|write|save|want|need|give me|output)\b"
    r"( \w+){0,3} (tables?|marts?|columns?|chart|graph|plot|histogram|pipeline)\b|"
    r"\bone row (per|for)\b|\bcolumns:",
    re.I,
)


def road_for(job: ramify.Job) -> Road:
    """A follow-up that would be a question by itself stays on the road of the goal before it."""
    if len(job.goal) > LONGEST_GOAL:
        return "query"  # which refuses it
    road = _road_of(job.goal, is_kept=job.out is not None)
    if road == "query" and (followed := goals_followed(job)):
        return _road_of(followed[0])
    is_an_order = "?" not in job.goal or _A_REQUEST.search(job.goal)
    return "pipeline" if road == "query" and is_an_order and targets_of(job) else road


def goals_followed(job: ramify.Job) -> list[str]:
    """The earlier goals that made the pipeline which this one changes."""
    goals: list[str] = []
    for turn in reversed(job.earlier):
        if not any(item.kind == "steps" for item in turn.answer.evidence):
            break
        goals.insert(0, turn.goal)
    return goals


def _road_of(goal: str, *, is_kept: bool = False) -> Road:
    """With `is_kept`, the person has said where the result is to go."""
    sentences = sentences_of(goal)
    if blanks_in(goal) or (_STATISTICS.search(goal) and not any(map(table_named, sentences))):
        return "analysis"
    clauses = [clause for sentence in sentences for clause in clauses_of(sentence)]
    asks = "?" in goal and not _A_REQUEST.search(goal)
    columns, _ = columns_named(goal, goal)
    makes = any(map(_MAKES.search, clauses))
    makes |= bool(columns) and (any(columns.values()) or bool(re.search(r"\b(table|output)\b", goal, re.I)))
    if not asks:
        makes |= any(map(_CHANGES.match, clauses)) or any(map(_CHOOSES_ROWS.match, clauses[:1]))
        makes |= len(clauses) > 1 and len(goal) > _LONGER_THAN_A_QUESTION
        makes |= is_kept and len(sentences) > 1 and len(goal) > _LONGER_THAN_A_QUESTION / 2
    makes |= len(clauses) > 1 and (
        bool(columns) or any(work_in(one) not in (None, "outliers") for one in clauses)
    )
    # A question that takes this much explaining is more than one query's worth for a small model.
    makes |= len(sentences) > 2 and len(goal) > _LONGER_THAN_A_QUESTION * (0.75 if is_kept else 1)
    if makes:
        return "pipeline"
    return "analysis" if _OUTLIERS.search(goal) else "query"
