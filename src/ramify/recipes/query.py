"""A query, parsed, with each column traced to its table."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from ramify.files import Column, Database, Rows, Table
from ramify.recipes.recipe import Kind

DIALECT = "duckdb"
PARSER_FAILURES = (
    SqlglotError,
    RecursionError,
    AssertionError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)
"""DuckDB takes more than sqlglot does, and on odd SQL sqlglot does not always raise an error of its own."""

_KINDS: dict[Kind, tuple[str, ...]] = {
    "other": ("INTERVAL",),
    "number": ("TINYINT", "SMALLINT", "INT", "BIGINT", "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL"),
    "text": ("VARCHAR", "ENUM"),
    "date": ("DATE", "TIMESTAMP"),
    "boolean": ("BOOLEAN",),
}


def kind_of(type_name: str) -> Kind:
    name = "" if type_name.endswith("]") else type_name.removeprefix("U")
    return next((kind for kind, starts in _KINDS.items() if name.startswith(starts)), "other")


def parse(sql: str) -> exp.Expr | None:
    try:
        statements = [
            tree for tree in sqlglot.parse(sql, DIALECT) if not isinstance(tree, exp.Semicolon | None)
        ]
    except PARSER_FAILURES:
        return None
    return statements[0] if len(statements) == 1 and not isinstance(statements[0], exp.Command) else None


def real_tables(tree: exp.Expr) -> list[exp.Table]:
    """The references to tables, without those to the query's own CTEs."""
    return [
        table
        for table in tree.find_all(exp.Table)
        if isinstance(table.this, exp.Identifier)
        and all(cte.alias.lower() != table.name.lower() for _, ctes in visible_ctes(table) for cte in ctes)
    ]


def tables_named(sql: str) -> list[str]:
    """In lower case, and in the order in which they are written."""
    return list(dict.fromkeys(reference.name.lower() for reference in _references(sql)))


def with_tables(sql: str, replacements: Mapping[str, str]) -> str:
    """Edits the text in place, so that the user's layout and comments survive. The keys are in lower case."""
    for reference in reversed(_references(sql) if replacements else []):
        if replacement := replacements.get(reference.name.lower()):
            start, end = reference.this.meta["start"], reference.this.meta["end"] + 1
            alias = "" if reference.alias else f" AS {sql[start:end]}"
            start = reference.parts[0].meta["start"]  # of `main.`, if that is there
            sql = f"{sql[:start]}{replacement}{alias}{sql[end:]}"
    return sql


def _references(sql: str) -> list[exp.Table]:
    tree = parse(sql)
    return sorted(real_tables(tree) if tree else [], key=lambda table: table.this.meta.get("start", 0))


def visible_ctes(node: exp.Expr) -> Iterator[tuple[exp.With, list[exp.CTE]]]:
    """Each WITH around `node`, innermost first, and those of its CTEs that `node` can name."""
    inside: set[int] = set()
    while node.parent is not None:
        inside.add(id(node))
        node = node.parent
        if clause := node.args.get("with_"):
            ctes = clause.expressions
            own = next((at for at, cte in enumerate(ctes) if id(cte) in inside), len(ctes))
            yield clause, ctes[: own + bool(clause.recursive)]


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if isinstance(condition, exp.Where | exp.Paren):
        return conjuncts(condition.this)
    if isinstance(condition, exp.And):
        return [part for side in condition.flatten() for part in conjuncts(side)]
    return [] if condition is None else [condition]


class Query:
    def __init__(self, database: Database, sql: str) -> None:
        self.database = database
        self.sql = sql
        self.tree = parse(sql)
        """As written. None if only DuckDB can parse it."""
        self._by_name = {table.name.lower(): table for table in database.tables}

    @cached_property
    def tables(self) -> list[Table]:
        if self.tree is None:
            return [table for name, table in self._by_name.items() if name in self.sql.lower()]
        names = {table.name.lower() for table in real_tables(self.tree)}
        return [table for name, table in self._by_name.items() if name in names]

    @cached_property
    def scopes(self) -> list[Scope]:
        """Of a copy in which each column names its source, outermost last. Empty if that cannot be made."""
        if self.tree is None:
            return []
        schema: dict[str, object] = {
            _quoted(table.name): {_quoted(column.name): "UNKNOWN" for column in table.columns}
            for table in self.tables
        }
        try:
            tree = self.tree.copy()
            for table in real_tables(tree):
                table.set("db", None)
            return traverse_scope(
                qualify(tree, dialect=DIALECT, schema=schema, validate_qualify_columns=False)
            )
        except PARSER_FAILURES:
            return []

    def table_of(self, source: object) -> Table | None:
        return self._by_name.get(source.name.lower()) if isinstance(source, exp.Table) else None

    def origin(self, scope: Scope, column: exp.Column) -> tuple[Table, Column] | None:
        """The real column that `column` is, through any subqueries and CTEs that pass it on unchanged."""
        owner: Scope | None = scope
        while owner is not None and column.table not in owner.sources:
            owner = owner.parent
        source = owner.sources[column.table] if owner else None
        if isinstance(source, Scope):
            passed = projection(source, column.name)
            return self.origin(source, passed) if isinstance(passed, exp.Column) else None
        if table := self.table_of(source):
            return next(((table, c) for c in table.columns if c.name.lower() == column.name.lower()), None)
        return None

    def ask(self, probe: exp.Select, beside: exp.Expr, *, max_rows: int = 1) -> Rows:
        """Runs `probe` with the CTEs that `beside` can name. Raises `QueryError`."""
        for clause, ctes in visible_ctes(beside):
            if ctes:
                probe = exp.select("*").from_(probe.subquery("probe"))
                probe.set(
                    "with_", exp.With(expressions=[cte.copy() for cte in ctes], recursive=clause.recursive)
                )
        return self.database.query(probe.sql(DIALECT), max_rows=max_rows, seconds=120)


def projection(scope: Scope, name: str) -> exp.Expr | None:
    if not isinstance(scope.expression, exp.Select):
        return None
    return next((item.unalias() for item in scope.expression.selects if item.alias_or_name == name), None)


def _quoted(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(DIALECT)
