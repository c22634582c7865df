"""A step as one query, which code mends and holds to its order."""

import re
from contextlib import suppress

from sqlglot import exp

from ramify import Message, Request
from ramify.recipes.pipelines import Step
from ramify.recipes.query import PARSER_FAILURES, real_tables
from ramify.teams.data.mending.draft import Draft, identifier
from ramify.teams.data.mending.joins import mend_join_conditions
from ramify.teams.data.mending.literals import apply_exclusions
from ramify.teams.data.mending.passes import mend
from ramify.teams.data.mending.repeats import sum_before_joining
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.planning.order import Order, RowCount
from ramify.teams.data.pipelines.ways.column_by_column import (
    as_one_query,
    grain_of,
    grammar_for_columns,
    keep_every_row,
)
from ramify.teams.data.pipelines.ways.fitting import add_table, fit_query
from ramify.teams.data.pipelines.ways.habits import convert_cents, mend_habits
from ramify.teams.data.pipelines.ways.open_choices import own_up_to_filters, settle_void_rows
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, code_in, taught
from ramify.teams.data.pipelines.ways.query_checks import misfits
from ramify.teams.data.pipelines.ways.unmatched_rows import settle_unmatched

_FREE = f"""You build one table with one DuckDB SELECT.
Think as much as you need, then end with it in a ```sql block.
- Give exactly the columns that are asked for, under the names that are asked for.
- Take care that no join multiplies a sum, or loses rows that are wanted.
- {DATA_IS_DATA}"""

_LED = """You build the table that is asked for with one DuckDB SELECT, on one line.
Follow every detail. Give exactly the columns that are asked for, under the names that are asked for."""

_CREATE = re.compile(r"^\s*CREATE\s.*?\sAS\s+(?=SELECT|WITH|\()", re.I | re.S)

_SCHEMA = """Database:
CREATE TABLE author (
 author_id INT,
 name TEXT, -- e.g. 'Ida Voss'
 country TEXT, -- e.g. 'Chile'
);
CREATE TABLE book (
 book_id INT,
 title TEXT, -- e.g. 'Salt'
 genre TEXT, -- 'crime', 'poetry'
 pages INT,
 author_id INT REFERENCES author(author_id),
);
CREATE TABLE loan (
 book_id INT REFERENCES book(book_id),
 branch TEXT, -- 'Harbour', 'Hill'
 day DATE,
 pence INT,
);"""

_EXAMPLES = {
    (
        "Give the number of books and mean pages (1 decimal) of each "
        "genre with at least 5 books, biggest first."
    ): (
        "SELECT genre, COUNT(*) AS books, ROUND(AVG(pages), 1) AS mean_pages FROM book GROUP BY genre "
        "HAVING COUNT(*) >= 5 ORDER BY books DESC;"
    ),
    "List every book with title and writer, which is Anon where the author is not found.": (
        "SELECT b.title, COALESCE(a.name, 'Anon') AS writer FROM book b LEFT JOIN author a "
        "ON b.author_id = a.author_id;"
    ),
    "One row per author, in pounds, not pence.\n- id: the author's id\n- last_loan: the latest day\n"
    "- n_books: how many books\n- hill_fees: fees at Hill, or 0\n- fees: all fees": (
        "SELECT a.author_id AS id, MAX(l.day) AS last_loan, COUNT(DISTINCT b.book_id) AS n_books, "
        "SUM(CASE WHEN l.branch = 'Hill' THEN l.pence ELSE 0 END) / 100.0 "
        "AS hill_fees, SUM(l.pence) / 100.0 AS fees "
        "FROM author a LEFT JOIN book b ON b.author_id = a.author_id "
        "LEFT JOIN loan l ON l.book_id = b.book_id "
        "GROUP BY a.author_id;"
    ),
    "Which books were never lent at Harbour? Output book_id and title.": (
        "SELECT book_id, title FROM book WHERE book_id NOT IN (SELECT book_id "
        "FROM loan WHERE branch = 'Harbour');"
    ),
    (
        "Band the books as thin (below 100 pages), medium (100 to 299) "
        "or thick. Columns: band, n, percent of all."
    ): (
        "SELECT CASE WHEN pages < 100 THEN 'thin' WHEN pages < 300 THEN 'medium' ELSE 'thick' END AS band, "
        "COUNT(*) AS n, 100.0 * COUNT(*) / SUM(COUNT(*)) OVER () AS percent FROM book GROUP BY band;"
    ),
    "The three longest books of each genre: genre, title, place, and share of the genre's pages.": (
        "SELECT genre, title, RANK() OVER (PARTITION BY genre ORDER BY pages DESC) AS place, "
        "pages / SUM(pages) OVER (PARTITION BY genre) AS share FROM book QUALIFY place <= 3;"
    ),
    "Make a monthly table of month, takings, so_far (running total) and rise from the month before.": (
        "SELECT strftime(day, '%Y-%m') AS month, SUM(pence) AS takings, "
        "SUM(SUM(pence)) OVER (ORDER BY month) AS so_far, "
        "SUM(pence) - LAG(SUM(pence)) OVER (ORDER BY month) AS rise FROM loan GROUP BY month ORDER BY month;"
    ),
    "For each year from 2018, put the loans of each branch in a column: year, harbour, hill, total.": (
        "SELECT year(day) AS year, SUM(CASE WHEN branch = 'Harbour' THEN 1 ELSE 0 END) AS harbour, "
        "SUM(CASE WHEN branch = 'Hill' THEN 1 ELSE 0 END) AS hill, COUNT(*) AS total FROM loan "
        "WHERE year(day) >= 2018 GROUP BY year;"
    ),
}


def request(bench: Bench, order: Order) -> Request:
    rope, brief = bench.desk.rope, bench.brief(order.text)
    hints = [f"Hint: {hint}" for hint in brief.hints if not _is_a_name(hint, order)]
    hints += [f"Hint: {hint}" for hint in bench.desk.hints.values()]
    if not rope.led:
        lines = [f"Database:\n{brief.schema_text}\n", f"Instruction: {order.text}", *hints]
        lines += [f"Columns: {', '.join(order.columns)}"] * bool(order.columns)
        messages = [
            Message(role="system", content=_FREE, stable=True),
            Message(role="user", content="\n".join(lines)),
        ]
        return Request(messages=messages, max_tokens=rope.reply_tokens)
    messages = [
        *taught(_LED, _SCHEMA, _EXAMPLES),
        Message(role="user", content=f"Now use this database instead:\n{brief.schema_text}"),
        Message(role="user", content="\n".join([order.text, *hints])),
    ]
    if not rope.steered:
        return Request(messages=messages, max_tokens=450, stop=[";"])
    tokens, grammar = 300 + 30 * len(order.columns), grammar_for_columns(order, bench.catalogue)
    return Request(
        messages=messages, max_tokens=max(tokens, 450), stop=[";"], prefill="SELECT", grammar=grammar
    )


def _is_a_name(hint: str, order: Order) -> bool:
    return any(f"'{name}'" in hint for name in order.columns)


def carry_out(bench: Bench, order: Order, reply: str) -> bool:
    by_columns = as_one_query(code_in(reply), order, bench.catalogue)
    sql = _CREATE.sub("", by_columns or code_in(reply)).rstrip("; ")
    brief = bench.brief(order.text)
    draft = mend(sql, bench.view, bench.catalogue, brief, habits=False)
    if draft is None or not real_tables(draft.tree):
        raise Fault("That is not one SELECT over these tables.")
    if by_columns and grain_of(order, bench.catalogue):
        keep_every_row(draft)
    mended = draft.tree.copy()
    try:
        own_up_to_filters(bench, draft)
        if bench.desk.rope.led:
            mend_join_conditions(draft, strict=True)
            apply_exclusions(draft)
            mend_habits(draft, order)
            convert_cents(draft, order, bench.desk)
        fit_query(draft, order)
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
    bench.own_up(draft)
    bench.desk.assumptions += [
        f"{one.phrase} is fixed as {one.first} to {one.last}." for one in brief.periods
    ]
    return True


def _rows(draft: Draft, order: Order) -> RowCount | None:
    """A filter is meant to lose rows, and is no cause for the monitor's warning."""
    is_filtered = draft.tree.find(exp.Where) and not draft.tree.find(exp.Join, exp.SetOperation, exp.Unnest)
    return order.rows or ("at most" if is_filtered else None)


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
