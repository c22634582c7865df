"""The tables and columns that a recipe needs, and how new files are held to them."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlglot import exp

from ramify.answer import Check
from ramify.files import Database, Table
from ramify.files.engine import identifier
from ramify.recipes.query import Query, kind_of, parse, tables_named, with_tables
from ramify.recipes.recipe import Contract, Kind

_Tables = Mapping[str, dict[str, Kind]]
_KIND_WORDS = {
    "number": "numbers",
    "text": "text",
    "date": "dates",
    "boolean": "true or false",
    "other": "another type",
}


@dataclass(frozen=True)
class Fit:
    check: Check
    sql: str
    """With the new files' names for the tables."""
    stand_ins: dict[str, str]


def record_contract(query: Query, result: list[str]) -> Contract:
    used = {
        (origin[0].name, origin[1].name)
        for scope in query.scopes
        for column in scope.find_all(exp.Column)
        if (origin := query.origin(scope, column))
    }
    tables = {
        table.name: {
            column.name: kind_of(column.type) for column in table.columns if (table.name, column.name) in used
        }
        for table in query.tables
    }
    return Contract(tables=tables, result=result)


def fit_contract(database: Database, contract: Contract, sql: str) -> Fit:
    """What the SQL no longer uses, after an edit, is no longer required."""
    tree = parse(sql)
    named = set(tables_named(sql))
    recorded = {
        name: columns for name, columns in contract.tables.items() if not tree or name.lower() in named
    }
    needed = {
        name: {column: kind for column, kind in columns.items() if not tree or _is_named(tree, column)}
        for name, columns in recorded.items()
    }
    taken = named if tree else {table.name.lower() for table in database.tables}
    tables, problems = find_tables(database, recorded, needed, taken)
    problems += [problem for name, table in tables.items() for problem in misfits(table, needed[name])]
    if problems:
        return Fit(Check(name="contract", passed=False, detail=" ".join(problems)), sql, {})
    stand_ins = {name: table.name for name, table in tables.items() if table.name.lower() != name.lower()}
    names = ", ".join(stand_ins.get(name, name) for name in needed)
    detail = f"the columns needed are in {names}, with the right types" if needed else "it names no table"
    renamed = with_tables(sql, {old.lower(): identifier(new) for old, new in stand_ins.items()})
    return Fit(Check(name="contract", passed=True, detail=detail), renamed, stand_ins)


def find_tables(
    database: Database, recorded: _Tables, needed: _Tables | None = None, taken: Collection[str] = ()
) -> tuple[dict[str, Table], list[str]]:
    """Each by its name, or else by its `recorded` or its `needed` columns; and why any is not found."""
    present = {table.name.lower(): table for table in database.tables}
    gathered = {part.lower() for table in database.tables for part in table.parts}
    spoken_for = {*taken, *map(str.lower, recorded), *gathered}
    spare = [table for name, table in present.items() if name not in spoken_for]
    tables, problems = {}, []
    for name, columns in recorded.items():
        if name.lower() in present:
            tables[name] = present[name.lower()]
            continue
        candidates = _candidates(name, columns, spare)
        if not candidates and needed and needed[name]:
            candidates = _candidates(name, needed[name], spare)
        if len(candidates) == 1:
            spare.remove(tables.setdefault(name, candidates[0]))
        else:
            problems.append(_not_found(name, columns, candidates, database))
    return tables, problems


def _is_named(tree: exp.Expr, column: str) -> bool:
    if isinstance(tree, exp.Select) and any(isinstance(item, exp.Star) for item in tree.selects):
        return True
    return any(name.name.lower() == column.lower() for name in tree.find_all(exp.Identifier))


def _candidates(name: str, columns: dict[str, Kind], spare: list[Table]) -> list[Table]:
    """The tables that could be the one that was called `name`, narrowed by columns, types and name."""
    wanted = {column.lower() for column in columns}
    alike = [table for table in spare if _stem(name) in table.name.lower()]
    fitting = [table for table in spare if wanted <= {column.name.lower() for column in table.columns}]
    if not wanted and len(spare) > 1:
        return alike
    both = [table for table in fitting if table in alike]
    return both or [table for table in fitting if not misfits(table, columns)] or fitting or alike


def _stem(name: str) -> str:
    return name.lower().rstrip("0123456789_") or name.lower()


def _not_found(name: str, columns: dict[str, Kind], candidates: list[Table], database: Database) -> str:
    if len(candidates) > 1:
        return (
            f"The table {name} could be any of {', '.join(table.name for table in candidates)}. "
            "Give only one of those files, or name one in the recipe's SQL."
        )
    having = f", nor one with the columns {', '.join(columns)}" if columns else ""
    return (
        f"There is no table {name}{having}. The files hold {_listed([t.name for t in database.tables])}. "
        "Give every file that the recipe reads."
    )


def misfits(table: Table, columns: dict[str, Kind], is_a_file: bool = True) -> list[str]:
    kinds = {column.name.lower(): kind_of(column.type) for column in table.columns}
    problems = []
    if missing := [name for name in columns if name.lower() not in kinds]:
        others = [one.name for one in table.columns if one.name.lower() not in map(str.lower, columns)]
        guesses = "".join(f" Is {name} now {near}?" for name in missing for near in like(name, others))
        problems.append(
            f"{table.name} has no column {' or '.join(missing)}; its columns are "
            f"{_listed([column.name for column in table.columns])}.{guesses} "
            f"Rename it in {'the file, or in ' * is_a_file}the recipe's SQL."
        )
    hint = "See how it was read with `ramify tables`." if is_a_file else "Cast it in the step's SQL."
    problems += [
        f"{table.name}.{name} should hold {_KIND_WORDS[kind]}, but holds {_KIND_WORDS[kinds[name.lower()]]}. "
        + (hint if table.row_count else "The table has no rows.")
        for name, kind in columns.items()
        if kinds.get(name.lower(), kind) != kind
    ]
    return problems


def like(name: str, others: list[str]) -> list[str]:
    plain = {other.lower().replace(" ", "_"): other for other in others}
    return [plain[near] for near in difflib.get_close_matches(name.lower(), plain, n=1, cutoff=0.55)]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:20] + ["…"] * (len(names) > 20))
