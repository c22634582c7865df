"""From the SQL that a model wrote to the SQL that is run."""

import contextlib

import sqlglot
from sqlglot import exp

from ramify.files import Database
from ramify.recipes.query import PARSER_FAILURES
from ramify.recipes.relative_dates import reads_the_clock
from ramify.teams.data.catalogue import Catalogue
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.mending.draft import Draft
from ramify.teams.data.mending.grouping import mend_grouping, mend_subqueries
from ramify.teams.data.mending.intent import (
    count_each_once,
    drop_sort_keys,
    drop_unasked_count,
    intersect_both,
    label_groups,
    list_either_once,
    show_the_asked_group,
)
from ramify.teams.data.mending.joins import drop_needless_joins, mend_join_conditions
from ramify.teams.data.mending.lists import mend_list_habits, read_figures
from ramify.teams.data.mending.literals import apply_exclusions, mend_literals
from ramify.teams.data.mending.names import mend_columns, mend_tables
from ramify.teams.data.mending.windows import mend_functions, mend_windows


def mend(sql: str, database: Database, catalogue: Catalogue, brief: Brief, *, habits: bool) -> Draft | None:
    """None when it is no query. With `habits`, SQL that runs but is probably not meant changes too."""
    tree = _parse(sql)
    if tree is None:
        return None
    draft = Draft(tree.copy(), database, catalogue, brief)
    try:
        _run_passes(draft, habits=habits)
        draft.tree.sql("duckdb")
    except PARSER_FAILURES:
        return Draft(tree, database, catalogue, brief)  # a shape that no pass expects
    return draft


def mend_expression(sql: str, database: Database, catalogue: Catalogue, brief: Brief) -> Draft | None:
    """For `SELECT expression FROM table`: only its names and values change."""
    if not isinstance(tree := _parse(sql), exp.Select):
        return None
    draft = Draft(tree.copy(), database, catalogue, brief)
    with contextlib.suppress(*PARSER_FAILURES):
        for mend_pass in (mend_functions, mend_tables, mend_columns, mend_literals, mend_windows):
            mend_pass(draft)
        return draft
    return Draft(tree, database, catalogue, brief)


def _run_passes(draft: Draft, *, habits: bool) -> None:
    _fix_today(draft)
    mend_functions(draft)
    mend_tables(draft)
    mend_columns(draft)
    mend_join_conditions(draft, strict=habits)
    mend_literals(draft)
    if habits:
        apply_exclusions(draft)
        drop_needless_joins(draft)
    mend_subqueries(draft)
    mend_windows(draft)
    mend_grouping(draft)
    if habits:
        label_groups(draft)
        show_the_asked_group(draft)
        drop_unasked_count(draft)
        drop_sort_keys(draft)
        count_each_once(draft)
        intersect_both(draft)
        list_either_once(draft)
        mend_list_habits(draft)
    read_figures(draft)


def _parse(sql: str) -> exp.Query | None:
    """Models slip into the dialects that they have read most."""
    for dialect in ("mysql",) if "`" in sql else ("duckdb", "sqlite", "mysql", "tsql"):
        with contextlib.suppress(sqlglot.errors.SqlglotError, RecursionError):
            tree = sqlglot.parse_one(sql, read=dialect)
            return tree if isinstance(tree, exp.Query) else None
    return None


def _fix_today(draft: Draft) -> None:
    """Any reading of the clock is today's date, which a recipe then makes a parameter."""
    for node in list(draft.tree.find_all(exp.Literal, exp.Func)):
        if reads_the_clock(node) or (
            node.is_string and node.name == "now" and isinstance(node.parent, exp.Func)
        ):
            node.replace(exp.CurrentDate())
