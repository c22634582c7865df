"""Which way the data team takes with a job. It is a plain rule, so that it costs no model call."""

import re
from typing import Literal

import ramify
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.planning.clauses import CHART, LEAD_IN, PREPARE, clauses_of, sentences_of
from ramify.teams.data.pipelines.planning.naming import columns_named
from ramify.teams.data.pipelines.planning.targets import target_files

Road = Literal["query", "pipeline", "analysis"]

LONGEST_GOAL = 6000
_LONGER_THAN_A_QUESTION = 170
_STATISTICS = re.compile(
    r"correlat|\bp[- ]?value|significan(t|ce)|\b(t|z|f|u|ks|hypothesis|statistical|normality)[- ]test|anova|"
    r"chi[- ]?squar|shapiro|kolmogorov|mann[- ]whitney|kruskal|\bskew|kurtosis|normal(ly)? distribut|regression|"
    r"\boutliers?\b|z[- ]?scores?\b|confidence interval|\b(summary|descriptive) statistics|\bpredict\b|"
    r"\bforecast (the|next)|machine learning|k-?means|random forest|decision tree|interpolat",
    re.I,
)
_CHANGES = re.compile(
    rf"^{LEAD_IN}(?!(sort|round|use|take|treat|put|ignore|exclude|keep|leave|skip|omit|set)\b)({PREPARE})\b",
    re.I,
)
_MAKES = re.compile(
    rf"^{LEAD_IN}(build|join|merge|combine|enrich|attach|aggregate|summari[sz]e|{CHART})\b|"
    r"\b(create|make|produce|generate|write|save|want|need|give me|output)\b( \w+){0,3} "
    r"(tables?|marts?|columns?|chart|graph|plot|histogram|pipeline)\b|\bone row (per|for)\b|\b(output )?columns:",
    re.I,
)
_CHOOSES_ROWS = re.compile(rf"^{LEAD_IN}(keep|exclude|leave out|ignore)\b", re.I)


def road_for(job: ramify.Job) -> Road:
    if len(job.goal) > LONGEST_GOAL:
        return "query"  # which refuses it
    clauses = [clause for sentence in sentences_of(job.goal) for clause in clauses_of(sentence)]
    asks = "?" in job.goal and not re.search(r"\b(can|could|would) you\b", job.goal, re.I)
    if blanks_in(job.goal):
        return "analysis"
    makes = any(_MAKES.search(clause) for clause in clauses)
    changes = any(_CHANGES.search(clause) for clause in clauses) or bool(
        clauses and _CHOOSES_ROWS.search(clauses[0])
    )
    statistics = {match[0].lower()[:4] for match in _STATISTICS.finditer(job.goal)}
    if statistics - ({"outl", "z-sc", "z sc", "zsco"} if (makes or changes) and not asks else set()):
        return "analysis"
    columns, _ = columns_named(job.goal, job.goal)
    makes |= bool(columns) and (
        any(columns.values()) or bool(re.search(r"\b(table|output)\b", job.goal, re.I))
    )
    makes |= not asks and len(clauses) > 1 and len(job.goal) > _LONGER_THAN_A_QUESTION
    return "pipeline" if makes or changes or (not asks and target_files(job.paths)) else "query"
