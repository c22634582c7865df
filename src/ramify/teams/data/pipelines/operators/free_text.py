"""Operators that have a model read each value of a column."""

from ramify.recipes.pipelines.pipeline import Ask
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, unquoted
from ramify.teams.data.pipelines.operators.subject import Subject, one_of


def classify(on: Subject, column: str, question: str, options: str, into: str) -> None:
    """A model reads each free text, and puts one of the `options` `into` a new column."""
    labels = list(dict.fromkeys(map(unquoted, items(options))))
    if len(labels) < 2:
        raise Fault("Give two or more options, as in ['yes', 'no'].")
    _add(on, "classified", column, question, kind="classify", options=labels, into=unquoted(into))


def extract(on: Subject, column: str, question: str, into: str, type: str = "text") -> None:
    """A model finds a `text`, `number` or `date` in each free text. Not for what a pattern can find."""
    kind = one_of(type, ["text", "number", "date"])
    _add(on, "extracted", column, question, kind="extract", into=unquoted(into), type=kind)


def keep_if(on: Subject, column: str, question: str) -> None:
    """Keeps the rows for whose free text a model answers yes."""
    _add(on, "screened", column, question, kind="filter")


def _add(on: Subject, done: str, column: str, question: str, **fields: object) -> None:
    facts = on.column(column)
    if facts.kind != "text":
        raise Fault(f"{facts.name} holds no text for a model to read. Use compute or keep.")
    given = {"table": on.source, "column": facts.name, "question": unquoted(question), **fields}
    on.add(done, ask=Ask.model_validate(given), rows="at most" if fields["kind"] == "filter" else "same")
