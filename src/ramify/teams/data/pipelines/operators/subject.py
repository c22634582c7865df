"""The table that an operator works on, and the reading of its arguments against that table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from ramify.files import QueryError
from ramify.recipes.pipelines.pipeline import Step
from ramify.teams.data.catalogue import ColumnFacts, TableFacts
from ramify.teams.data.mending.draft import aggregates, identifier
from ramify.teams.data.mending.names import closest
from ramify.teams.data.mending.passes import mend_expression
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, unquoted


def written(name: str) -> str:
    """In quotes only if it must be."""
    return identifier(name).sql("duckdb")


def listed(columns: Sequence[ColumnFacts]) -> str:
    return ", ".join(written(column.name) for column in columns)


class Subject:
    def __init__(self, bench: Bench, table: str, instruction: str) -> None:
        self.bench, self.instruction = bench, instruction
        names = [one.name for one in bench.catalogue.tables]
        table = re.sub(r"\.(csv|xlsx?|json|parquet)$", "", unquoted(table))
        found = bench.catalogue.table(table)
        name = found.name if found else closest(table, names, set())
        if name is None:
            raise Fault(f"There is no table {table}. The tables are {', '.join(names[:20])}.")
        self.name = name

    @property
    def source(self) -> str:
        """Its name in the pipeline."""
        return self.bench.desk.current[self.name]

    @property
    def facts(self) -> TableFacts:
        return self.bench.facts(self.source)

    def other(self, table: str) -> "Subject":
        return Subject(self.bench, table, self.instruction)

    def says(self, words: str) -> bool:
        return bool(re.search(words, self.instruction, re.I))

    def column(self, argument: str) -> ColumnFacts:
        name = unquoted(argument.removeprefix(f"{self.name}."))
        name = name if self.facts.column(name) else unquoted(name.strip("[]"))
        names = [column.name for column in self.facts.columns]
        if column := self.facts.column(name) or self.facts.column(closest(name, names, set()) or name):
            return column
        raise Fault(f"{self.name} has no column {name}. It has {', '.join(names[:40])}.")

    def columns(self, argument: str) -> list[ColumnFacts]:
        if argument.strip("[]").lower() in ("*", "all") and not self.facts.column("all"):
            return self.facts.columns
        return list({column.name: column for column in map(self.column, items(argument))}.values())

    def number_column(self, argument: str) -> ColumnFacts:
        if (column := self.column(argument)).kind != "number":
            raise Fault(f"{column.name} does not hold numbers. Cast it first.")
        return column

    def order(self, argument: str) -> str:
        """As in `[price desc, name]`."""
        keys = [re.fullmatch(r"(.+?)(?:\s+(asc|desc)\w*)?", item, re.I | re.S) for item in items(argument)]
        return ", ".join(
            self.expression(key[1]) + " DESC" * ((key[2] or "").lower() == "desc") for key in keys if key
        )

    def expression(self, argument: str, *, summary: bool = False) -> str:
        """Mended. It is about one row, or with `summary` about a group of them."""
        draft = mend_expression(
            f"SELECT {argument} FROM {written(self.name)}",
            self.bench.view,
            self.bench.catalogue,
            self.bench.brief(self.instruction),
        )
        if draft is None or not isinstance(select := draft.tree, exp.Select) or len(select.expressions) != 1:
            raise Fault(f"{argument[:80]} is not a SQL expression.")
        if select.args.get("joins"):
            raise Fault(f"{argument[:80]} needs a table other than {self.name}.")
        if bool(aggregates(select)) != summary:
            raise Fault(f"{argument[:80]} must be {'a total or a count' if summary else 'about one row'}.")
        self.bench.own_up(draft)
        value = select.expressions[0].unalias()
        for table in value.find_all(exp.Table):
            name = self.bench.desk.current.get(table.name, table.name)
            table.set("this", identifier(name))
        for column in value.find_all(exp.Column):
            column.set(
                "table", None if column.table.lower() in self.bench.desk.current else column.args.get("table")
            )
        return str(value.sql("duckdb"))

    def ask(self, sql: str, max_rows: int = 1000) -> list[list[Any]]:
        """Runs a query that names the pipeline's tables."""
        builder = self.bench.builder
        try:
            return builder.database.query(builder.physical(sql), max_rows=max_rows, seconds=600).rows
        except QueryError as error:
            raise Fault(str(error).partition("\n")[0]) from None

    def add(self, done: str, **fields: Any) -> None:
        """`done` is a participle, which names the step with the table: `filled_orders`."""
        about = " ".join(self.instruction.split())
        self.bench.add(
            Step(name=self.bench.new_name(f"{done}_{self.name}"), about=about, **fields), self.name
        )

    def change(
        self, done: str, values: Mapping[str, str], *, keep_order: bool = False, **fields: Any
    ) -> None:
        """Gives columns new values, or adds them. A window would reorder the rows but for `keep_order`."""
        if not values:
            return
        old = {name: column for name in values if (column := self.facts.column(name))}
        replaced = [f"{values[name]} AS {written(column.name)}" for name, column in old.items()]
        added = [f"{value} AS {written(name)}" for name, value in values.items() if name not in old]
        star = "*" + " EXCLUDE (row_order)" * keep_order
        star += " REPLACE (\n    {}\n  )".format(",\n    ".join(replaced)) if replaced else ""
        rows = f"{self.numbered}\nORDER BY row_order" if keep_order else self.source
        self.add(
            done,
            sql="SELECT\n  {}\nFROM {}".format(",\n  ".join([star, *added]), rows),
            rows="same",
            **fields,
        )

    @property
    def numbered(self) -> str:
        """The table, with each row's place in it."""
        return f"(SELECT *, row_number() OVER () AS row_order FROM {self.source})"

    def assume(self, text: str) -> None:
        self.bench.desk.assumptions.append(text)


def one_of(argument: str, options: Sequence[str]) -> str:
    word = re.sub(r"[\W_]", "", unquoted(argument).lower())
    fitting = [one for one in options if word and one.replace("_", "").startswith(word)] or [
        one for one in options if word.startswith(one.replace("_", ""))
    ]
    if not fitting:
        raise Fault(f"{argument} must be one of {', '.join(options)}.")
    return min(fitting, key=len)


def number(argument: str) -> float:
    if not re.fullmatch(r"\d{1,12}(\.\d+)?", argument):
        raise Fault(f"{argument} must be a number.")
    return float(argument)


def over(by: Sequence[ColumnFacts], rest: str = "") -> str:
    return f"OVER ({f'PARTITION BY {listed(by)} {rest}'.strip() if by else rest})"
