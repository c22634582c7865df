"""A step as calls of tested operators."""

import re

from ramify import Message, Request
from ramify.models.examples import turns
from ramify.teams.data.grounding.schema import describe
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.operators import OPERATORS
from ramify.teams.data.pipelines.operators.applying import apply_calls, usage
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.clauses import sentences_of
from ramify.teams.data.pipelines.planning.kinds import LEAVES_ALONE
from ramify.teams.data.pipelines.planning.naming import columns_named
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.planning.survey import series_in
from ramify.teams.data.pipelines.ways.blanks import Blanks, Slot
from ramify.teams.data.pipelines.ways.operator_grammar import PASS, grammar_for
from ramify.teams.data.pipelines.ways.prompting import DATA_IS_DATA, code_in, taught
from ramify.teams.data.pipelines.ways.query_checks import unmet_conditions
from ramify.words import mention, stems

_FREE = f"""You carry out one instruction about tables with the operators below.
Reply with a block of calls, one to a line, as in fill(orders, amount, median, by = [region]).
Each call changes its table for the calls after it.
Expressions are DuckDB SQL. If these operators cannot do all of it exactly, reply only: {PASS}
{DATA_IS_DATA}

""" + "\n".join(f"- {usage(operator)}" for operator in OPERATORS.values())

_LED = f"""You turn one instruction about a table into calls, one to a line. Do all that it says and no more.
Expressions are SQL. If it changes nothing, or needs a join or a summary, reply {PASS}."""

_SCHEMA = """Database:
CREATE TABLE loan (
 loan_id INT,
 member TEXT, -- e.g. 'ida VOSS'
 branch TEXT, -- 'Harbour', 'hill', 'Hill'
 genre TEXT, -- 'crime', 'poetry'
 due TEXT, -- e.g. '3 May 2019'
 fee REAL,
 days INT,
 logged TIMESTAMP,
 remark TEXT,
);
CREATE TABLE visits (
 town TEXT,
 site TEXT,
 n_2018 INT,
 n_2019 INT,
);"""

_CHANGES = {
    "Clean the loans": "clean(loan)",
    "Prepare the loans for the audit.": PASS,
    "Trim the members and put branch and genre in lower case": (
        "normalise(loan, [member], trim)\nnormalise(loan, [branch, genre], lower)"
    ),
    "Remove repeated rows": "deduplicate(loan)",
    "A loan may be listed more than once, and only its newest entry is valid.": (
        "deduplicate(loan, by = [loan_id], keep = last, order = logged)"
    ),
    "Make due a real date": "cast(loan, [due], date)",
    "Drop loans with a negative fee or no member": "drop(loan, fee < 0 OR member IS NULL)",
    "Use only crime loans from 2019 on": "keep(loan, genre = 'crime' AND year(logged) >= 2019)",
    "Count the loans of each branch": PASS,
    "Fill missing fees with the mean fee of the same branch and genre, and missing genres with Other": (
        "fill(loan, [fee], mean, by = [branch, genre])\nfill(loan, [genre], 'Other')"
    ),
    "Where days is blank, take it from the member's loan before.": (
        "fill(loan, [days], previous, by = [member], order = logged)"
    ),
    "Add daily_fee, the fee per day to 1 decimal, and length: short under 7 days, or else long": (
        "compute(loan, daily_fee = ROUND(fee / days, 1), length = CASE "
        "WHEN days < 7 THEN 'short' ELSE 'long' END)"
    ),
    "Add fees_so_far, the member's fees up to and including that loan": (
        "compute(loan, fees_so_far = SUM(fee) OVER (PARTITION BY member ORDER BY logged))"
    ),
    "Write crime as C and poetry as P, and call the column kind": (
        "recode(loan, genre, 'crime' = 'C', 'poetry' = 'P')\nrename(loan, genre = kind)"
    ),
    "Leave out fees beyond 1.5 IQR of their branch": (
        "outliers(loan, fee, iqr, 1.5, by = [branch], action = drop)"
    ),
    "Mark as odd the loans whose days are over 2 standard deviations from the mean": (
        "outliers(loan, days, z, 2, into = odd)"
    ),
    "Branches are often misspelt. Match each to the nearest site in visits.": (
        "fuzzy_match(loan, branch, visits, site)"
    ),
    "Pivot to one row per branch, with a column per genre for the total fee, 0 if none": (
        "pivot(loan, rows = [branch], columns = genre, value = SUM(fee), fill = 0)"
    ),
    "Reshape visits to long form: town, site, year, people": (
        "unpivot(visits, keep = [town, site], name = year, value = people)"
    ),
    "Put this year's and last year's visits in one table": "stack(visits, old_visits)",
    "Classify each remark as praise or complaint, in tone": (
        "classify(loan, remark, 'What is this remark?', ['praise', 'complaint'], into = tone)"
    ),
    "Extract the book title that each remark mentions": (
        "extract(loan, remark, 'Which book title does it mention?', into = book_title)"
    ),
    "Keep the loans whose remark is about damage": "keep_if(loan, remark, 'Is this about damage?')",
    "Keep only the columns loan_id, fee and days, dearest first": (
        "select(loan, [loan_id, fee, days])\nsort(loan, fee desc)"
    ),
}
_STATISTICS = {
    "Are fee and days correlated?": "correlate(loan, fee, days, pearson)",
    "Which member has the most unusual fees?": PASS,
    "Do fees differ significantly between genres?": "compare(loan, fee, by = genre)",
    "Compare days across branches with a Kruskal-Wallis test at 1%": (
        "compare(loan, days, by = branch, test = kruskal, alpha = 0.01)"
    ),
    "Predict the fee from the days": PASS,
    "Is the fee of crime loans normally distributed?": "keep(loan, genre = 'crime')\nnormality(loan, fee)",
    "Is genre independent of branch?": "independence(loan, genre, branch)",
    "How skewed are the fees?": PASS,
    "Give summary statistics of fee and days for each branch": "describe(loan, [fee, days], by = [branch])",
    "Which loans are outliers by fee?": "outliers(loan, fee, action = keep)",
}


def request(bench: Bench, order: Order) -> Request | Blanks | None:
    desk = bench.desk
    if not desk.rope.led:
        brief = bench.brief(order.text)
        prompt = "\n".join([f"Database:\n{brief.schema_text}\n\nInstruction: {order.text}", *brief.hints])
        messages = [Message(role="system", content=_FREE, stable=True), Message(role="user", content=prompt)]
        return Request(messages=messages, max_tokens=desk.rope.reply_tokens)
    if order.phase == "prepare" and not order.needs_operator and _needs_a_join(bench, order):
        return None
    if calls := _unpivot_by_code(bench, order):
        return Blanks(request=Request(messages=[]), slots=[Slot(given=calls)])
    examples = _STATISTICS if order.phase == "analyse" else _CHANGES
    orders = [sentence for sentence in sentences_of(order.text) if not LEAVES_ALONE.match(sentence)]
    messages = [
        *taught(_LED, _SCHEMA, examples),
        Message(role="user", content=f"Now use this database instead:\n{_schema(bench)}"),
        *turns(desk.exchanges),
        Message(role="user", content=" ".join(orders) or order.text),
    ]
    names = {line.partition("(")[0] for reply in examples.values() for line in reply.split("\n")} - {PASS}
    grammar = grammar_for(
        order.text * (order.phase != "analyse"), order.work, sorted(names), _tables_meant(bench, order)
    )
    return Request(messages=messages, max_tokens=160, grammar=grammar if desk.rope.steered else None)


def carry_out(bench: Bench, order: Order, reply: str) -> bool:
    calls, desk = code_in(reply), bench.desk
    if calls.strip(" .`").lower() == PASS:
        return False
    schema, earlier = _schema(bench), len(desk.steps)
    if desk.rope.led and order.work == "fill" and not (order.output or order.name):
        calls = _without_listed_columns(calls, order.text)
    desk.latest = apply_calls(bench, calls, order.text)
    if desk.rope.led and order.phase == "prepare" and not order.needs_operator:
        bench.misfits += unmet_conditions(bench.brief(order.text), order, calls, [])
    desk.schema_shown, desk.exchanges = schema, {**desk.exchanges, order.text: calls}
    if any(
        step.name.startswith(("pivoted", "unpivoted", "summed", "stacked")) for step in desk.steps[earlier:]
    ):
        desk.forget_exchanges()
    return True


def _without_listed_columns(calls: str, said: str) -> str:
    """A column that is explained in passing is left to the table that lists it."""
    added = [(line, re.match(r"compute\([^,]+, *(\w+) *=", line)) for line in calls.split("\n")]
    return "\n".join(line for line, new in added if not (new and f"{new[1]} (" in said))


def _unpivot_by_code(bench: Bench, order: Order) -> str | None:
    """Where the columns to turn are a series, and the goal lists just two new ones."""
    tables = [table for table in bench.catalogue.tables if order.work == "unpivot" and series_in(table)]
    if len(tables) != 1:
        return None
    [table] = tables
    listed = columns_named("", order.text)[0] or columns_named("", bench.desk.goal)[0]
    new = [name for name in listed if not table.column(name)]
    kept = ", ".join(written(one.name) for one in table.columns if one not in series_in(table))
    return f"unpivot({written(table.name)}, [{kept}], {new[0]}, {new[1]})" if len(new) == 2 and kept else None


def _needs_a_join(bench: Bench, order: Order) -> bool:
    """A small model writes those better in SQL."""
    said = stems(order.text)
    named = [table for table in bench.catalogue.tables if mention(table.name, said) == 1]
    return len(named) > 1 and not re.search(
        r"\b(both|all|each) (tables|files)\b|clean|trim", order.text, re.I
    )


def _tables_meant(bench: Bench, order: Order) -> list[str]:
    """An order that names no other table, and no column of one, goes on with the table before it."""
    latest, said = bench.catalogue.table(bench.desk.latest), stems(order.text)
    others = [table for table in bench.catalogue.tables if table is not latest]
    names = [name for table in others for name in (table.name, *(one.name for one in table.columns))]
    is_open = (
        latest is None
        or any(mention(name, said) for name in names)
        or re.search(r"\b(both|all|each)\b", order.text)
    )
    return list(bench.desk.current) if is_open else [bench.desk.latest]


def _schema(bench: Bench) -> str:
    """It stays as it was first shown, and the calls since then follow it, as that is less to read."""
    desk = bench.desk
    return (
        desk.schema_shown
        or describe(bench.catalogue, desk.goal, [], desk.rope.schema_room, desk.rope.examples)[0]
    )
