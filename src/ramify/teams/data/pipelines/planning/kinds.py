"""What a clause of a goal is for, as far as its words show."""

import re
from typing import Literal

from ramify.teams.data.pipelines.planning.clauses import BUILD, CHART, LEAD_IN, PREPARE, is_an_order
from ramify.teams.data.pipelines.planning.naming import columns_named, table_named

Kind = Literal["prepare", "operator", "build", "chart", "remark"]
"""An `operator` clause prepares a table in a way that a small model would get wrong in SQL."""

LEAVES_ALONE = re.compile(
    rf"{LEAD_IN}(do(n't| not) (drop|lose|remove) any (of the )?(other )?(columns?|fields?)|"
    r"leave (everything else|the rest|the other columns)|keep (the |any |all )?(outliers|duplicates)\b|"
    r"keep (all|every)( of)?( the)?( other| original)? (columns?|fields?|rows?)\W*$|keep everything else)",
    re.I,
)
_SUMS_UP = re.compile(r"\b(in)?to (an?|one) (\w+ ){0,2}(table|summary)\b|\bone row (per|for)\b", re.I)
_LOOKS_ACROSS_ROWS = re.compile(
    r"\b(cumulative\w*|running[ _]\w+|rolling|moving average|previous|rank|top[- ]\w+|"
    r"(row|hour|day|week|month|year|one|reading) before)\b|\b(for|in|within|per) each\b.*\w{3}est\b",
    re.I,
)
_A_COLUMN = re.compile(
    rf"{LEAD_IN}(create|make|compute|calculate) (an?|one|two|three) (new )?[\w`]* ?columns?\b", re.I
)
_A_CHART = re.compile(
    rf"{LEAD_IN}(({CHART})\b|(make|create|show|give|add|produce|include|with)( \w+){{0,4}} "
    r"(chart|graph|plot|histogram|scatterplot)\b)",
    re.I,
)
BY_STATISTICS = re.compile(r"median|\bthe mean|average|mode\b|common|forward|carr|previous|last", re.I)
_BUILDS = re.compile(rf"{LEAD_IN}({BUILD})\b", re.I)
_PREPARES = re.compile(rf"{LEAD_IN}({PREPARE})\b", re.I)


def kind_of(clause: str, work: str | None, heard: str | None = None) -> Kind:
    """`work` is the operator that it calls for, and `heard` what a model took it to be."""
    if _A_CHART.match(clause):
        return "chart"
    if LEAVES_ALONE.match(clause):
        return "remark"
    builds = bool(_BUILDS.match(clause) and not _PREPARES.match(clause))
    if kind := work and _kind_of_work(work, clause, builds):
        return kind
    if not is_an_order(clause):
        is_a_table = table_named(clause) or _SUMS_UP.search(clause) or columns_named("", clause)[0]
        return "build" if is_a_table or heard == "build" else "prepare" if heard == "prepare" else "remark"
    if re.search(r"\bclassify\b", clause, re.I) and not builds:
        return "operator"
    is_a_query = heard == "build" or _SUMS_UP.search(clause) or _LOOKS_ACROSS_ROWS.search(clause)
    return "build" if (builds and not _A_COLUMN.match(clause)) or is_a_query else "prepare"


def _kind_of_work(work: str, clause: str, builds: bool) -> Kind | None:
    if work == "pivot":
        if re.search(r":[^,]*,[^,]*,", clause):
            return "build"  # it lists the columns, whose names an operator would have to guess
        return "operator" if is_an_order(clause) else None
    if work in ("unpivot", "stack"):
        return "operator"
    if builds or table_named(clause) or columns_named("", clause)[0]:
        return "build"
    if work == "fill" and not BY_STATISTICS.search(clause):
        return "prepare"
    return "operator" if work != "outliers" or is_an_order(clause) or re.search(r"\d", clause) else None
