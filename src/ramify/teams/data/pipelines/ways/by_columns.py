"""A query that a small model writes one column at a time, under what the goal says of that column.

Left free, it forgets and invents columns, and gets joins wrong. So code lays the query out, writes the
columns that their names explain, and joins the tables by their links.
"""

import json
import re
from collections.abc import Collection, Mapping
from functools import cache

import sqlglot
from sqlglot import exp

from ramify import Request
from ramify.teams.data.catalogue import Catalogue, TableFacts
from ramify.teams.data.grounding.schema import spelt
from ramify.teams.data.mending.draft import Draft, aggregates, column_node
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.clauses import sentences_of
from ramify.teams.data.pipelines.planning.naming import said_of
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways import by_sql
from ramify.teams.data.pipelines.ways.blanks import Blanks, Slot
from ramify.teams.data.pipelines.ways.explained_columns import explained, grain_of, values_named
from ramify.teams.data.pipelines.ways.sql_examples import EXAMPLES, idioms_for
from ramify.words import A_COUNT, split, squash

_LED = """You build the table that is asked for with one DuckDB SELECT, a line for each column.
Follow every detail. Tables are joined for you: name only the main one, and write the others' columns as
table.column."""
_LINE = "line ::= [^ \\n-] ([^\\n;]* [^\\n;(, ])?"
_TOTAL_OF_SOME = '("ROUND(" | "COALESCE(" | "100.0 * "){0,3} ("SUM" | "AVG" | "MAX" | "MIN" | "MEDIAN")'
_COLUMN = re.compile(r"^  -- .*\n  (.+?)(?: AS [\w\"]+)?,?$", re.M)
_SORTS = re.compile(
    r"\b(sort\w*|order(ed)? by|in (\w+ ){0,2}order|chronolog\w+|alphabet\w+|(as|de)s?cending|"
    r"(\w+est|most|January|Monday)( \w+){0,2} (first|last|(at|on) (the )?top)|"
    r"to (low|high|new|old)est|A ?(-|to) ?Z)\b",
    re.I,
)
_CHOOSES = re.compile(
    r"\b(only|leav\w+ (\w+ )?out|exclud\w+|ignor\w+|(?<!or )without|"
    r"drop\w*|skip\w*|suppress\w*|omit\w*|except|"
    r"at least|never|that is,|that no|top|(the|its|their|\w+'s) (two|three|four|five|ten|\d+) "
    r"(?!before|after|previous))",
    re.I,
)
_CUTS = re.compile(
    rf"\b(top|bottom|first|last)[- ]{A_COUNT}\b(?! columns)|"
    rf"\b{A_COUNT} ([\w-]+ ){{0,4}}(most|least|best|worst|\w{{3,}}est)\b",
    re.I,
)
_KEEPS_ALL = re.compile(r"\b(0|zeros?|including|too|even|every|all)\b", re.I)
_ONLY_MATCHED = re.compile(r"\b(who|that|which) (has|have|had|was|were) \w+ed\b|with (any|at least)", re.I)
_SUMS_UP = re.compile(r"\b(per|each|by|every)\b", re.I)
_DESCRIBES = re.compile(
    r"`? ?([(=]|:(?! \w+(,|$))|(is|are|for|as YYYY|should|means|being|in (?!order))\b|"
    r", (the|which|its|their|how|an?|where)\b)"
)
_LONGEST_REMARK = 140


def request(bench: Bench, order: Order) -> Blanks | None:
    if len(order.columns) < 2:
        return None
    catalogue, grain = bench.catalogue, grain_of(order, bench.catalogue)
    slots, tests = [Slot(given="SELECT")], values_named(order, catalogue)
    for name, said in order.columns.items():
        known = explained(name, said, grain, catalogue) if grain else _made_by_a_step(bench, order, name)
        head = f"\n  -- {_about(name, said, order.text, order.columns)}\n"
        only = json.dumps(f"(CASE WHEN {tests.get(name)} THEN ", ensure_ascii=False)
        start = f"{_TOTAL_OF_SOME} {only}" * (name in tests)
        slots.append(
            Slot(given=f"{head}  {known} AS {spelt(name)},")
            if known
            else Slot(given=f"{head} ", grammar=f'root ::= " " {start} line ",\\n"\n{_LINE}')
        )
    tables = [grain] if grain else catalogue.tables
    main = " | ".join(json.dumps(f" {spelt(table.name)}", ensure_ascii=False) for table in tables)
    slots.append(Slot(given="\nFROM", grammar=f'root ::= ({main}){_rest(order.text, grain)} ";"\n{_LINE}'))
    examples, idioms = (_laid_out(tuple(one.items())) for one in (EXAMPLES, idioms_for(order.text)))
    messages = by_sql.led_prompt(bench, order, _LED, examples, idioms)
    return Blanks(request=Request(messages=messages, stop=[";"]), slots=slots)


def _made_by_a_step(bench: Bench, order: Order, name: str) -> str | None:
    is_new = squash(name) not in map(squash, bench.files.names())
    columns = [one for table in bench.catalogue.tables if is_new and (one := table.column(name))]
    return spelt(columns[0].name) if columns and not _SUMS_UP.search(order.text) else None


def _about(name: str, said: str, text: str, names: Collection[str]) -> str:
    said = said or " ".join(filter(_DESCRIBES.match, said_of(name, text, names)))
    said = " ".join(said.split()).strip(" ,:=")
    said = said[1:-1] if re.fullmatch(r"\([^()]*\)", said) else said
    return f"{name}: {said}"[:_LONGEST_REMARK].rstrip(": ").replace(";", ",")


def _remark(cue: re.Pattern[str], text: str) -> str:
    """A comment that quotes the words around the cue."""
    sentences = sentences_of(re.sub(r" ?\([^()]*\)", "", text.partition("\n- ")[0]))
    parts = (part for one in sentences for part in re.split(r"[;:] ", one))
    found = next((part for part in parts if cue.search(part)), "")
    start = max(found.rfind(", ", 0, match.start()), 0) if (match := cue.search(found)) else 0
    return f"\n-- {found[start:].strip(', ')[:_LONGEST_REMARK]}".replace(";", ",") if found else ""


def _rest(text: str, grain: TableFacts | None) -> str:
    """The grammar of what follows the table's name."""
    chooses, sorts = (_remark(cue, text) for cue in (_CHOOSES, _SORTS))
    clauses = ["WHERE"] * bool(chooses) if grain else ["WHERE", "GROUP BY", "HAVING", "QUALIFY"]
    rest = f" {json.dumps(chooses, ensure_ascii=False)}" * bool(chooses)
    rest += "".join(f' ("\\n{clause} " line)?' for clause in clauses)
    ordering = f"{json.dumps(f'{sorts}{chr(10)}ORDER BY ', ensure_ascii=False)} line"
    ordering += ' ("\\nLIMIT " [0-9]+)?' * bool(_CUTS.search(text))
    return f"{rest} {ordering}" if sorts else f"{rest} ({ordering})?"


@cache
def _laid_out(examples: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return {asked: _lay_out(asked, sql) for asked, sql in examples}


def _lay_out(asked: str, sql: str) -> str:
    """An example, in the form that the model is to follow."""
    select = sqlglot.parse_one(sql, "duckdb")
    assert isinstance(select, exp.Select)
    tables = {table.alias: table.name for table in select.find_all(exp.Table) if table.alias}
    for column in select.find_all(exp.Column):
        column.set("table", exp.to_identifier(tables[column.table]) if column.table else None)
    names = [item.alias_or_name for item in select.expressions]
    lines = [
        f"\n  -- {_about(name, '', asked, names)}\n  {item.sql('duckdb')},"
        for name, item in zip(names, select.expressions, strict=True)
    ]
    clauses = [select.args.get(one) for one in ("where", "group", "having", "qualify")]
    lines += [f"\nFROM {select.args['from_'].name}", _remark(_CHOOSES, asked)]
    lines += [f"\n{clause.sql('duckdb').strip()}" for clause in clauses if clause]
    if ordering := select.args.get("order"):
        lines.append(f"{_remark(_SORTS, asked)}\n{ordering.sql('duckdb').strip()}")
    return f"SELECT{''.join(lines)};"


def carry_out(bench: Bench, order: Order, reply: str) -> bool:
    columns, _, rest = reply.partition("\nFROM")
    values, grain = _COLUMN.findall(columns), grain_of(order, bench.catalogue)
    if len(values) != len(order.columns):
        raise Fault("That is not one line for each column.")
    values = [_with_whole_names(value, bench.catalogue) for value in values]
    selected = ", ".join(
        f"{value} AS {written(name)}" for value, name in zip(values, order.columns, strict=True)
    )
    rest = re.sub(r"(?m)^GROUP BY .*", lambda keys: re.sub(r" AS \w+(?=,|$)", "", keys[0]), rest)
    rest = _with_whole_names(re.sub(r"\n--.*", "", rest), bench.catalogue)
    draft = by_sql.drafted(bench, order, _by_the_grain(f"SELECT {selected}\nFROM{rest}", grain))
    if isinstance(draft.tree, exp.Select):
        _choose_sides(draft, draft.tree, keeps_all=grain is not None or _wants_all(order.text))
    draft.mends = [
        one for one in draft.mends if not re.fullmatch(r"read (\w+\.)?(\w+) as \w+\.\2", one.text, re.I)
    ]
    return by_sql.build(bench, order, draft)


def _with_whole_names(sql: str, catalogue: Catalogue) -> str:
    """No table has been given an initial to go by."""
    initials = {
        split(one.name)[-1][0]: spelt(one.name) for one in reversed(catalogue.tables) if split(one.name)
    }
    if "SELECT " in sql:
        return sql
    return re.sub(r"(?<![\w'.])([a-z])\.(?=[A-Za-z_])", lambda one: f"{initials.get(one[1], one[1])}.", sql)


def _by_the_grain(sql: str, grain: TableFacts | None) -> str:
    """A window over the rows of one key is that row's total, and the rest is grouped by."""
    try:
        select = sqlglot.parse_one(sql, "duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return sql
    if grain is None or not isinstance(select, exp.Select):
        return sql
    for window in list(select.find_all(exp.Window)):
        keys = [grain.column(key.name) for key in window.args.get("partition_by") or []]
        if len(keys) == 1 and keys[0] and keys[0].unique and not window.args.get("order"):
            window.replace(window.this)
    if aggregates(select):
        plain = (one for one in select.expressions if not one.find(exp.AggFunc, exp.Window, exp.Subquery))
        select.group_by(*(one.unalias().copy() for one in plain), copy=False)
    return select.sql("duckdb")


def _wants_all(text: str) -> bool:
    return bool(_KEEPS_ALL.search(text)) and not _ONLY_MATCHED.search(text)


def _choose_sides(draft: Draft, select: exp.Select, *, keeps_all: bool) -> None:
    """A look-up loses no row. Nor does a join with the rows below, if all are wanted: those are counted."""
    for join in select.args.get("joins") or []:
        alias, test = join.this.alias_or_name.lower(), join.args.get("on") or exp.true()
        key = next(
            (one for node in test.find_all(exp.Column) if (one := draft.place(node)) and one.alias == alias),
            None,
        )
        if key and (key.column.unique or keeps_all):
            join.set("side", "LEFT")
        if key and keeps_all and not key.column.unique and len(select.args["joins"]) == 1:
            for count in (one for one in aggregates(select) if isinstance(one.this, exp.Star)):
                count.set("this", column_node(alias, key.column.name))
