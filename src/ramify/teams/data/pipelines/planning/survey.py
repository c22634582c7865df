"""Which operators the files themselves could use."""

import re
from collections import defaultdict
from itertools import combinations

from pydantic import BaseModel

import ramify
from ramify.teams.data.catalogue import Catalogue, ColumnFacts, TableFacts
from ramify.teams.data.pipelines.bench import at_bench
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.operators.matching import like_columns
from ramify.teams.data.pipelines.operators.meant import stamps_of
from ramify.words import squash

_MOST_TABLES_COMPARED = 8


class Survey(BaseModel):
    could_use: set[str] = set()
    names: set[str] = set()
    """Of every table and column, squashed."""
    stamps: list[str] = []
    with_gaps: list[str] = []
    series: list[str] = []
    """These three are names of columns."""


@ramify.tool(name="survey the inputs", effect="pure")
def survey_of(desk: Desk) -> Survey:
    with at_bench(desk) as bench:
        tables = bench.files.tables
        series = [one.name for table in tables for one in series_in(table)]
        signs = {
            "deduplicate": any(not table.columns[0].unique for table in tables) or _are_alike(bench.files),
            "fill": any(column.has_nulls for table in tables for column in table.columns),
            "stack": _are_alike(bench.files),
            "unpivot": bool(series),
        }
        return Survey(
            could_use={work for work, is_there in signs.items() if is_there},
            names=set(map(squash, bench.files.names())),
            stamps=[one.name for table in tables for one in stamps_of(table)],
            with_gaps=[one.name for table in tables for one in table.columns if one.has_nulls],
            series=series,
        )


def series_in(table: TableFacts) -> list[ColumnFacts]:
    """Three or more columns whose names differ only in a closing number, as years do."""
    by_stem = defaultdict(list)
    for column in table.columns:
        if found := re.fullmatch(r"(.*?)\d+", column.name):
            by_stem[found[1]].append(column)
    longest = max(by_stem.values(), key=len, default=[])
    return longest if len(longest) > 2 else []


def _are_alike(catalogue: Catalogue) -> bool:
    """Two tables hold the same kind of rows."""
    return any(
        len(like_columns(one, other)) >= max(min(len(one.columns), len(other.columns)), 2)
        and len(like_columns(one, other)) * 2 > max(len(one.columns), len(other.columns))
        for one, other in combinations(catalogue.tables[:_MOST_TABLES_COMPARED], 2)
    )
