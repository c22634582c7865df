"""A step as one query, which code mends and holds to its order."""

import re
from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp

from ramify import Message, Request
from ramify.models.examples import turns
from ramify.recipes.pipelines import Step
from ramify.recipes.query import PARSER_FAILURES, real_tables
from ramify.teams.data.mending.draft import Draft, conjuncts, identifier
from ramify.teams.data.mending.joins import mend_join_conditions
from ramify.teams.data.mending.literals import apply_exclusions
from ramify.teams.data.mending.passes import mend
from ramify.teams.data.mending.repeats import sum_before_joining
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.outlying import pick_outliers
from ramify.teams.data.pipelines.planning.order import Order, RowCount
from ramify.teams.data.pipelines.ways.figures import convert_cents, mend_figures
from ramify.teams.data.pipelines.ways.fitting import add_table, fit_query
from ramify.teams.data.pipelines.ways.habits import mend_habits
from ramify.teams.data.pipelines.ways.open_choices import own_up_to_filters, settle_void_rows
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, code_in, taught
from ramify.teams.data.pipelines.ways.query_checks import misfits, oddities, unvarying
from ramify.teams.data.pipelines.ways.row_habits import mend_rows
from ramify.teams.data.pipelines.ways.slips import mend_slips
from ramify.teams.data.pipelines.ways.sql_examples import EXAMPLES, SCHEMA, idioms_for
from ramify.teams.data.pipelines.ways.unmatched_rows import settle_unmatched

_FREE = f"""You build one table with one DuckDB SELECT.
Think as much as you need, then end with it in a ```sql block.
- Give exactly the columns that are asked for, under the names that are asked for.
- Take care that no join multiplies a sum, or loses rows that are wanted.
- {DATA_IS_DATA}"""

_LED = """You build the table that is asked for with one DuckDB SELECT, on one line.
Follow every detail. Give exactly the columns that are asked for, under the names that are asked for."""

_CREATE = re.compile(r"^\s*CREATE\s.*?\sAS\s+(?=SELECT|WITH|\()", re.I | re.S)


def request(bench: Bench, order: Order) -> Request:
    rope, brief = bench.desk.rope, bench.brief(order.text)
    hints = hints_for(bench, order)
    if not rope.led:
        lines = [f"Database:\n{brief.schema_text}\n", f"Instruction: {order.text}", *hints]
        lines += [f"Columns: {', '.join(order.columns)}"] * bool(order.columns)
        messages = [
            Message(role="system", content=_FREE, stable=True),
            Message(role="user", content="\n".join(lines)),
        ]
        return Request(messages=messages, max_tokens=rope.reply_tokens)
    messages = led_prompt(bench, order, _LED, EXAMPLES, idioms_for(order.text))
    if not rope.steered:
        return Request(messages=messages, max_tokens=450, stop=[";"])
    tokens = max(300 + 30 * len(order.columns), 450)
    return Request(messages=messages, max_tokens=tokens, stop=[";"], prefill="SELECT")


def led_prompt(
    bench: Bench, order: Order, system: str, examples: Mapping[str, str], idioms: Mapping[str, str]
) -> list[Message]:
    return [
        *taught(system, SCHEMA, examples),
        *turns(idioms),
        Message(
            role="user", content=f"Now use this database instead:\n{bench.brief(order.text).schema_text}"
        ),
        Message(role="user", content="\n".join([order.text, *hints_for(bench, order)])),
    ]


def hints_for(bench: Bench, order: Order) -> list[str]:
    hints = [hint for hint in bench.brief(order.text).hints if not _is_a_name(hint, order)]
    return [f"Hint: {hint}" for hint in [*hints, *bench.desk.hints.values()]]


def _is_a_name(hint: str, order: Order) -> bool:
    return any(f"'{name}'" in hint for name in order.columns)


def carry_out(bench: Bench, order: Order, reply: str) -> bool:
    return build(bench, order, drafted(bench, order, _CREATE.sub("", code_in(reply)).rstrip("; ")))


def drafted(bench: Bench, order: Order, sql: str) -> Draft:
    brief = bench.brief(order.text)
    sql = mend_slips(sql, bench.catalogue) if bench.desk.rope.led else sql
    draft = mend(sql, bench.view, bench.catalogue, brief, habits=False)
    if draft is None or not real_tables(draft.tree):
        raise Fault("That is not one SELECT over these tables.")
    return draft


def build(bench: Bench, order: Order, draft: Draft) -> bool:
    mended = draft.tree.copy()
    bench.oddities += oddities(draft)
    try:
        own_up_to_filters(bench, draft)
        if bench.desk.rope.led:
            mend_join_conditions(draft, strict=True)
            apply_exclusions(draft)
            mend_habits(draft, order)
            mend_rows(draft, order)
            pick_outliers(draft, order, bench.desk.hints)
            convert_cents(draft, order, bench.desk)
        fit_query(draft, order)
        if bench.desk.rope.led:
            mend_figures(draft, order, bench.desk.asked)
        settle_void_rows(bench, draft)
        settle_unmatched(bench, draft, order)
        sum_before_joining(draft)
    except PARSER_FAILURES:  # a shape that no pass expects
        draft.tree = mended
    made = add_table(
        bench, order, Step(name="made", sql=_for_the_pipeline(bench, draft), rows=_rows(draft, order))
    )

    bench.misfits += misfits(draft, order, [column.name for column in made.columns])
    if re.search(r"\b(outliers?|other|rest|remaining)\b", order.text, re.I):
        flags = {column.name for table in bench.catalogue.tables for column in table.columns} & {
            *bench.desk.hints
        }
        unused = flags - {column.name for column in draft.tree.find_all(exp.Column)}
        bench.misfits += [f"It does not test {flag} in WHERE." for flag in unused if not draft.tree.is_star]
    bench.misfits += unvarying(draft, bench.facts(bench.desk.latest))
    bench.own_up(draft)
    bench.desk.assumptions += [
        f"{one.phrase} is fixed as {one.first} to {one.last}." for one in draft.brief.periods
    ]
    return True


def _rows(draft: Draft, order: Order) -> RowCount | None:
    """A filter is meant to lose rows, and is no cause for the monitor's warning."""
    where = draft.tree.find(exp.Where)
    may_grow = draft.tree.find(exp.SetOperation, exp.Unnest) or not all(
        _adds_no_rows(draft, join, where) for join in draft.tree.args.get("joins") or []
    )
    return order.rows or ("at most" if where and not may_grow else None)


def _adds_no_rows(draft: Draft, join: exp.Join, where: exp.Where | None) -> bool:
    """It looks a row up by its key, or only the rows with no match are kept."""
    test, alias = join.args.get("on"), join.this.alias_or_name.lower()
    lacking = [one.this for one in conjuncts(where.this) if isinstance(one, exp.Is)] if where else []
    places = [draft.place(node) for node in test.iter_expressions()] if isinstance(test, exp.EQ) else []
    return any(place and place.alias == alias and place.column.unique for place in places) or any(
        (place := draft.place(node)) and place.alias == alias and not place.column.has_nulls
        for node in lacking
    )


def _for_the_pipeline(bench: Bench, draft: Draft) -> str:
    tree, current = draft.tree.copy(), {shown.lower(): name for shown, name in bench.desk.current.items()}
    qualifiers = {column.table.lower() for column in tree.find_all(exp.Column)}
    for table in real_tables(tree):
        if (name := current.get(table.name.lower(), table.name)) != table.name:
            if not table.alias and table.name.lower() in qualifiers:
                table.set("alias", exp.TableAlias(this=table.this))
            table.set("this", identifier(name))
    with suppress(*PARSER_FAILURES):
        return tree.sql("duckdb", pretty=True, comments=False, max_text_width=100)
    raise Fault("That query cannot be analysed. Write a simpler one.")
