"""An `ask` step as SQL over its table and a table of answers."""

from collections.abc import Mapping
from pathlib import Path

from ramify.files import Database, Table
from ramify.files.engine import connect, identifier, literal
from ramify.kernel.errors import Rejected
from ramify.recipes.pipelines.pipeline import Ask, Step

_MOST_VALUES = 200_000
_MOST_CHARACTERS = 8_000
_ALL_CHARACTERS = 200_000_000
_TYPES = {"text": "VARCHAR", "number": "DOUBLE", "date": "DATE"}


def answers_table(step: Step) -> str:
    return f"{step.name}__answers"


def value_of(ask: Ask, table: str = "") -> str:
    """Empty for a cell that is not asked about."""
    return f"nullif(trim(CAST({table}{'.' * bool(table)}{identifier(ask.column)} AS VARCHAR)), '')"


def answered_sql(step: Step, ask: Ask) -> str:
    table = identifier(ask.table)
    if ask.kind == "filter":
        return f"SELECT * FROM {table}"
    answer = f"CAST(nullif(known.answer, '') AS {_TYPES[ask.type]}) AS {identifier(ask.into or step.name)}"
    return (
        f"SELECT given.* EXCLUDE (row__), {answer}\n"
        f"FROM (SELECT *, row_number() OVER () AS row__ FROM {table}) AS given\n"
        f"LEFT JOIN {identifier(answers_table(step))} AS known ON {value_of(ask, 'given')} = known.value\n"
        "ORDER BY given.row__"
    )


def filter_reasons(step: Step, ask: Ask) -> dict[str, str]:
    kept = f"SELECT known.value FROM {identifier(answers_table(step))} AS known WHERE known.answer = 'yes'"
    return {
        f"{ask.column} is empty": f"{value_of(ask)} IS NULL",
        f"the answer was no: {ask.question}": f"{value_of(ask)} NOT IN ({kept})",
    }


def unanswered_sql(step: Step, ask: Ask) -> str:
    known = f"SELECT known.value FROM {identifier(answers_table(step))} AS known"
    return (
        f"SELECT DISTINCT {value_of(ask)} AS offender FROM {identifier(ask.table)}\n"
        f"WHERE {value_of(ask)} IS NOT NULL AND {value_of(ask)} NOT IN ({known})"
    )


def distinct_values(database: Database, step: Step, ask: Ask, table: Table, seconds: float) -> list[str]:
    """Raises `Rejected` if the step does not fit its table."""
    columns, into = [one.name for one in table.columns], ask.into or step.name
    if ask.column.lower() not in map(str.lower, columns):
        raise Rejected(f"{ask.table} has no column {ask.column}. Use one of {', '.join(columns[:20])}")
    if ask.kind != "filter" and into.lower() in map(str.lower, columns):
        raise Rejected(f"{ask.table} already has a column {into}. Give `into` another name")
    value = value_of(ask)
    values = f"SELECT DISTINCT {value} AS v FROM {identifier(table.name)} WHERE {value} IS NOT NULL"
    sizes = f"SELECT count(*), coalesce(max(length(v)), 0), coalesce(sum(length(v)), 0) FROM ({values})"
    count, longest, total = (int(str(one)) for one in database.query(sizes, seconds=seconds).rows[0])
    if longest > _MOST_CHARACTERS:
        raise Rejected(
            f"a value of {ask.column} has {longest:,} characters, and the limit is {_MOST_CHARACTERS:,}. "
            "Cut or split the text in an earlier step"
        )
    if count > _MOST_VALUES or total > _ALL_CHARACTERS:
        raise Rejected(
            f"{ask.column} has {count:,} different values of {total:,} characters in all, and the limits are "
            f"{_MOST_VALUES:,} and {_ALL_CHARACTERS:,}. Filter the rows in an earlier step"
        )
    return [
        str(row[0]) for row in database.query(f"{values} ORDER BY v", max_rows=count, seconds=seconds).rows
    ]


def save_answers(answers: Mapping[str, str], file: Path) -> None:
    partial = file.with_suffix(".partial")
    pairs = "SELECT unnest(CAST($1 AS VARCHAR[])) AS value, unnest(CAST($2 AS VARCHAR[])) AS answer"
    with connect(None, memory_mb=2000, threads=1) as connection:
        copying = f"COPY ({pairs}) TO {literal(str(partial))} (FORMAT parquet)"
        connection.execute(copying, [list(answers), list(answers.values())])
    partial.replace(file)
