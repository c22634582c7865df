"""Runs a recipe with its checks. A team's first answer and every rerun come from here."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from types import MappingProxyType

from ramify.answer import Answer, Check, Evidence, ResultTable
from ramify.files import Database, QueryError, Rows, Table
from ramify.files.placing import placing
from ramify.recipes.checks.conditions import check_conditions
from ramify.recipes.checks.literals import check_literals
from ramify.recipes.checks.ranking import rank
from ramify.recipes.checks.sums import check_sums
from ramify.recipes.checks.suspicions import suspicions
from ramify.recipes.checks.text import check_numbers, check_preview
from ramify.recipes.contract import fit_contract
from ramify.recipes.lexing import literals
from ramify.recipes.parameters import bind
from ramify.recipes.query import Query
from ramify.recipes.recipe import Recipe
from ramify.recipes.recipe_file import RECIPE_NAME, write_recipe
from ramify.recipes.template import choose_template, fill

_TABLE_ROWS = 10_000
_SECONDS = 600
_EDIT_CONDITIONS = "If you changed that on purpose, edit or delete its [[conditions]] entry in the recipe."


def run_recipe(
    database: Database,
    recipe: Recipe,
    *,
    today: date,
    values: Mapping[str, str] = MappingProxyType({}),
    out: Path | None = None,
    save_as: Path | None = None,
    keep_recipe: bool = False,
) -> Answer:
    """Blocks. A failed check gives an answer that is not `answered`, and writes nothing.

    `values` override parameters. The result and, unless `keep_recipe`, the recipe are written to `out`.
    """
    binding = bind(recipe, today, values)
    fit = fit_contract(database, recipe.contract, binding.sql)
    query = Query(database, fit.sql)
    assumptions = [*binding.assumptions, *(f"{new} stands for {old}" for old, new in fit.stand_ins.items())]
    evidence = [Evidence(kind="sql", text=fit.sql)]
    evidence += [Evidence(kind="source", text=_described(table)) for table in query.tables]
    evidence += [Evidence(kind="assumption", text=text) for text in assumptions]
    warnings = [f"{table.name}: {warning}" for table in query.tables for warning in table.warnings]
    warnings += database.warnings + binding.warnings
    checks = [fit.check]

    def refusal() -> Answer:
        reasons = " ".join(check.detail for check in checks if not check.passed)
        text = "I cannot tell: " + re.sub(r"^(The|There|No) ", lambda word: word[0].lower(), reasons)
        return Answer(text=text, answered=False, evidence=evidence, checks=checks, warnings=warnings)

    if not fit.check.passed:
        return refusal()
    try:
        rows = database.query(fit.sql, max_rows=_TABLE_ROWS, seconds=_SECONDS)
    except QueryError as error:
        checks.append(Check(name="query", passed=False, detail=f"The recipe's SQL failed. {error}"))
        return refusal()
    conditions = check_conditions(fit.sql, binding.conditions)
    if not conditions.passed:
        conditions.detail += f" {_EDIT_CONDITIONS}"
    template, template_warnings = choose_template(recipe, rows, binding.values)
    text = fill(template, rows, binding.values)
    given = [*literals(fit.sql), *map(str, binding.values.values())]
    checks += [conditions, check_literals(query, warnings), check_sums(query)]
    checks += [check_numbers(text, rows, given), check_preview(template, rows)]
    if not all(check.passed for check in checks):
        return refusal()
    ranking = rank(query, rows)
    if ranking is not None and ranking.lines:
        evidence.insert(0, Evidence(kind="ranking", text="\n".join(ranking.lines)))
    warnings = [*suspicions(query, rows, ranking), *_cut(rows, out), *template_warnings, *warnings]
    files = [] if out is None else _write_out(database, fit.sql, None if keep_recipe else recipe, out)
    if save_as is not None:
        write_recipe(recipe, save_as)
    written = next((file for file in files if file.name == RECIPE_NAME), save_as)
    return Answer(
        text=text,
        table=ResultTable(columns=rows.columns, rows=rows.rows),
        evidence=evidence,
        checks=checks,
        warnings=list(dict.fromkeys(warnings)),
        files=[str(path) for path in files],
        recipe=None if written is None else str(written),
    )


def _write_out(database: Database, sql: str, recipe: Recipe | None, out: Path) -> list[Path]:
    with placing(out) as place:
        drafts = database.export(sql, None, place.drafts, "result")
        if recipe is not None:
            write_recipe(recipe, draft := place.draft(Path(RECIPE_NAME)))
            drafts.append(draft)
        database.refuse_inputs_among(files := [out / draft.name for draft in drafts])
    return files


def _described(table: Table) -> str:
    return f"{table.name}: {table.row_count:,} row{'' if table.row_count == 1 else 's'} from {table.source}"


def _cut(rows: Rows, out: Path | None) -> list[str]:
    if len(rows.rows) == rows.row_count:
        return []
    rest = "Use --out DIR to get them all." if out is None else "The result that was written has them all."
    return [f"The table holds only the first {len(rows.rows):,} of {rows.row_count:,} rows. {rest}"]
