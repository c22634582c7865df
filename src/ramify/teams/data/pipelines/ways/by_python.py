"""A step as Python, which runs only in the sandbox."""

import re

from ramify import Message, Request
from ramify.recipes.pipelines import Step
from ramify.teams.data.catalogue import ColumnFacts, TableFacts
from ramify.teams.data.grounding.brief import Brief
from ramify.teams.data.grounding.schema import relevant_columns
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways.fitting import add_table
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, code_in, taught
from ramify.teams.data.pipelines.ways.python_checks import check_figures, unused_methods
from ramify.teams.data.pipelines.ways.python_examples import ANALYSES, SETTING, TABLES
from ramify.teams.data.pipelines.ways.python_mending import Script
from ramify.words import mention, stems

_FREE = f"""You work on tables with Python: pandas, NumPy, SciPy, scikit-learn and matplotlib.
There is no network, and no file. Each table is already a DataFrame under the name shown.
Think as much as you need, then end with the code in a ```python block. It must set `result`: a DataFrame if a
table is asked for, or else a dict of the figures under telling names.
Follow the method that is asked for exactly. {DATA_IS_DATA}"""

_LED = """You write short Python with pandas, SciPy and scikit-learn. The tables are already loaded.
Follow every detail of the request. Print nothing, and end by setting result."""
_FENCE = "```python\n"
_REPLY_TOKENS = 500
_COLUMNS_IN_FULL = 8


def request(bench: Bench, order: Order) -> Request:
    rope, brief = bench.desk.rope, bench.brief(order.text)
    tables = _tables(bench, brief)
    shown = "\n".join(_described(name, table, brief, led=rope.led) for name, table in tables.items())
    lines = [order.text, *brief.definitions]
    if names := [blank.name for blank in blanks_in(order.text)]:
        lines.append(f"The keys of result: {', '.join(names)}")
    if not rope.led:
        prompt = "\n".join([f"Tables:\n{shown}\n", *lines])
        messages = [Message(role="system", content=_FREE, stable=True), Message(role="user", content=prompt)]
        return Request(messages=messages, max_tokens=rope.reply_tokens)
    examples = ANALYSES if order.phase == "analyse" else TABLES
    messages = [
        *taught(_LED, SETTING, {asked: f"{_FENCE}{code}\n```" for asked, code in examples.items()}),
        Message(role="user", content="\n".join([f"Now use this data instead:\n{shown}\n", *lines])),
    ]
    if not rope.steered:
        return Request(messages=messages, max_tokens=_REPLY_TOKENS)
    # It writes far better code after a comment than without one.
    return Request(messages=messages, max_tokens=_REPLY_TOKENS, prefill=f"{_FENCE}#", stop=["```"])


def carry_out(bench: Bench, order: Order, reply: str) -> bool:
    brief = bench.brief(order.text)
    tables, blanks = _tables(bench, brief), blanks_in(order.text)
    whole = {name: bench.facts(bench.desk.current[table.name]) for name, table in tables.items()}
    script = Script(code_in(reply), whole)
    script.mend(order.text, blanks)
    code = script.as_step({name: bench.desk.current[table.name] for name, table in tables.items()})
    made = add_table(bench, order, Step(name="made", python=code, rows="any"))
    bench.desk.assumptions += script.assumptions
    bench.misfits += unused_methods(order.text, code, whole)
    if order.phase == "analyse":
        check_figures(bench, made, blanks)
    return True


def _tables(bench: Bench, brief: Brief) -> dict[str, TableFacts]:
    """By the name of the variable that holds each. Models are surest with one table called `df`."""
    catalogue, rope = bench.catalogue, bench.desk.rope
    tables = catalogue.tables
    if len(tables) > 1 and not brief.stable:
        chosen = relevant_columns(
            catalogue, brief.context, brief.matches, rope.schema_room // 2, rope.examples
        )
        tables = [table for table in tables if table.name in chosen]
    if len(tables) == 1:
        return {"df": tables[0]}
    return {re.sub(r"\W|^(?=\d)", "_", table.name): table for table in tables}


def _described(name: str, table: TableFacts, brief: Brief, *, led: bool) -> str:
    """A small model gets the details of only those columns that are asked about."""
    said, matched = stems(brief.context), {match.column for match in brief.matches}
    named = [one for one in table.columns if mention(one.name, said) >= 0.5 or one.name in matched]
    in_full = (
        table.columns
        if not led or len(table.columns) <= _COLUMNS_IN_FULL
        else named[:30] or table.columns[:30]
    )
    others = [repr(one.name) for one in table.columns if one not in in_full]
    lines = [
        f"{name} has {table.row_count} rows{f' ({table.title[:100]})' * bool(table.title)}:",
        *map(_column, in_full),
    ]
    return "\n".join(lines + [f" also {', '.join(others[:60])}"] * bool(others))


def _column(column: ColumnFacts) -> str:
    kinds = {
        "number": "int" if "INT" in column.type else "float",
        "text": "str",
        "other": "str" if column.type == "TIME" else column.type.lower(),
    }
    values = [value[:40] for value in column.values if value.isprintable()]
    is_few = column.complete and len(values) <= 6 and not column.unique
    shown = [repr(one) if column.kind == "text" else one for one in values[: 6 if is_few else 1]]
    facts = [f"{'' if is_few else 'e.g. '}{', '.join(shown)}"] * bool(
        shown and (is_few or column.kind != "number")
    )
    facts += ["has NaN"] * column.has_nulls
    return f" {column.name!r}: {'; '.join([kinds.get(column.kind, 'datetime'), *facts])}"
