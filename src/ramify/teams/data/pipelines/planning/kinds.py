"""What a clause of a goal is for, as far as its words show."""

import re
from typing import Literal

from ramify.teams.data.pipelines.planning.clauses import BUILD, CHART, LEAD_IN, PREPARE, is_an_order
from ramify.teams.data.pipelines.planning.naming import table_named

Kind = Literal["prepare", "operator", "build", "chart", "remark"]
"""An `operator` clause prepares a table in a way that a small model would get wrong in SQL."""

RESHAPES = re.compile(
    r"\b(un)?pivot|\bmelt\b|\breshape|\b(wide|long) (form|table)|\b(one|a) column (for each|per)\b", re.I
)
ONE_ROW_OF_SEVERAL = re.compile(
    r"\b(only|just|keep|use|take) (\w+ ){0,2}(latest|last|newest|most recent|earliest|first) "
    r"(row|record|entry|version|one|update|copy)|\bonly once\b",
    re.I,
)
_OPERATORS_WORK = re.compile(
    r"duplicat|de-?dup|\boutlier|fuzz|misspel|\btypos?\b|closest|\bclassify|\bimpute|forward[- ]?fill", re.I
)
_LEAVES_ALONE = re.compile(rf"{LEAD_IN}keep (the |any |all )?(outliers|duplicates)\b", re.I)
_SUMS_UP = re.compile(r"\b(in)?to (an?|one) (\w+ ){0,2}(table|summary)\b|\bone row (per|for)\b", re.I)
_STACKS = re.compile(
    (
        rf"{LEAD_IN}(stack|append|concatenate|union|"
        r"combine(?!.*\b(on|by|with their)\b))\b"
    ),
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
_BUILDS = re.compile(rf"{LEAD_IN}({BUILD})\b", re.I)
_PREPARES = re.compile(rf"{LEAD_IN}({PREPARE})\b", re.I)


def kind_of(clause: str) -> Kind:
    if _A_CHART.match(clause):
        return "chart"
    if _STACKS.match(clause):
        return "operator"
    if _LEAVES_ALONE.match(clause):
        return "remark"
    if not is_an_order(clause):
        if table_named(clause) or _SUMS_UP.search(clause):
            return "build"
        return "operator" if ONE_ROW_OF_SEVERAL.search(clause) else "remark"
    if re.search(r"\bpivot|column (for each|per)", clause, re.I) and re.search(r":[^,]*,[^,]*,", clause):
        return "build"  # it lists the columns, whose names an operator would have to guess
    builds = _BUILDS.match(clause) and not _PREPARES.match(clause)
    if RESHAPES.search(clause) or (
        not builds and (_OPERATORS_WORK.search(clause) or ONE_ROW_OF_SEVERAL.search(clause))
    ):
        return "operator"
    return "build" if (builds and not _A_COLUMN.match(clause)) or _SUMS_UP.search(clause) else "prepare"
