"""Operators that add, rename and remove columns."""

from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import named, unquoted
from ramify.teams.data.pipelines.operators.subject import Subject, listed, written
from ramify.words import mention, stems


def compute(on: Subject, *assignments: str) -> None:
    """Each is `column = expression`, and adds or replaces that column. Window functions may be used."""
    values: dict[str, str] = {}
    given = pairs(assignments)
    asked = [pair for pair in given if mention(pair[0], stems(f"{on.instruction} {on.bench.desk.goal}"))]
    for name, text in asked if asked and on.bench.desk.rope.led else given:  # it copies from its examples
        if any(earlier.lower() in text.lower() for earlier in values):
            _compute(on, values)
            values = {}
        values[name] = on.expression(text)
    _compute(on, values)


def _compute(on: Subject, values: dict[str, str]) -> None:
    on.change("computed", values, keep_order=any(" OVER (" in value for value in values.values()))


def rename(on: Subject, *names: str) -> None:
    """Each is `old = new`."""
    changes = []
    for old, new in pairs(names):
        if on.facts.column(unquoted(new)) and not on.facts.column(old):
            old, new = new, old
        changes.append(f"{written(on.column(old).name)} AS {written(unquoted(new))}")
    on.add("renamed", sql=f"SELECT * RENAME ({', '.join(changes)})\nFROM {on.source}", rows="same")


def select(on: Subject, *columns: str) -> None:
    """Keeps only these columns."""
    kept = on.columns(", ".join(column.strip("[]") for column in columns))
    on.add("narrowed", sql=f"SELECT {listed(kept)}\nFROM {on.source}", rows="same")


def drop_columns(on: Subject, *columns: str) -> None:
    """Removes these columns."""
    dropped = on.columns(", ".join(column.strip("[]") for column in columns))
    on.add("narrowed", sql=f"SELECT * EXCLUDE ({listed(dropped)})\nFROM {on.source}", rows="same")


def pairs(arguments: tuple[str, ...]) -> list[tuple[str, str]]:
    found = [pair for argument in arguments if (pair := named(argument))]
    if not found or len(found) < len(arguments):
        raise Fault("Each argument after the table must be in the form name = value.")
    return found
