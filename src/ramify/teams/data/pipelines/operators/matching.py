"""Operators that bring two tables together."""

from ramify.plurals import counted
from ramify.teams.data.catalogue import literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, named, unquoted
from ramify.teams.data.pipelines.operators.subject import Subject, one_of, written

_LEAST_LIKENESS = 0.7
_MOST_PAIRS = 50_000_000
_NEAREST = """\
WITH spellings AS (
  SELECT DISTINCT {ours} AS spelling, {our_letters} AS letters FROM {source}
), known AS (
  SELECT DISTINCT {theirs} AS name, {their_letters} AS letters FROM {other}
), nearest AS (
  SELECT
    spelling,
    name,
    1 - damerau_levenshtein(spellings.letters, known.letters)
      / greatest(length(spellings.letters), length(known.letters), 1) AS likeness
  FROM spellings, known
  WHERE likeness >= {least}
  QUALIFY row_number() OVER (PARTITION BY spelling ORDER BY likeness DESC, name = spelling DESC, name) = 1
)
"""


def fuzzy_match(on: Subject, column: str, other: str, other_column: str) -> None:
    """Respells each value as the nearest in the other table's column, so that the two can be joined."""
    known = on.other(other)
    ours, theirs = on.column(column), known.column(other_column)
    if ours.kind != "text" or theirs.kind != "text":
        raise Fault(f"{ours.name} and {theirs.name} must both hold text.")
    name, their_name = written(ours.name), written(theirs.name)
    [[pairs]] = on.ask(
        f"SELECT count(DISTINCT {name}) * (SELECT count(DISTINCT {their_name}) FROM {known.source}) FROM {on.source}"
    )
    if pairs > _MOST_PAIRS:
        raise Fault(f"That would compare {pairs:,} pairs of names, and the limit is {_MOST_PAIRS:,}.")
    nearest = _NEAREST.format(
        ours=name,
        theirs=their_name,
        our_letters=_letters(name),
        their_letters=_letters(their_name),
        source=on.source,
        other=known.source,
        least=_LEAST_LIKENESS,
    )
    [[changed, spelling, match]] = on.ask(
        f"{nearest}SELECT count(*), min_by(spelling, likeness), min_by(name, likeness) FROM nearest "
        "WHERE spelling <> name"
    )
    if changed:
        on.assume(
            f"{counted(changed, 'spelling')} of {ours.name} changed. The boldest: {spelling!r} is {match!r}."
        )
    sql = (
        f"{nearest}SELECT given.* EXCLUDE (row_order) REPLACE (coalesce(nearest.name, given.{name}) AS {name})\n"
        f"FROM {on.numbered} AS given\nLEFT JOIN nearest ON given.{name} = nearest.spelling\nORDER BY row_order"
    )
    on.add("matched", sql=sql, rows="same")
    [[left, example]] = on.ask(
        f"SELECT count(*), min({name}) FROM {on.source} AS given WHERE {name} IS NOT NULL AND NOT EXISTS "
        f"(SELECT 1 FROM {known.source} AS known WHERE known.{their_name} = given.{name})"
    )
    if left:
        on.bench.desk.warnings.append(
            f"In {counted(left, 'row')} of {on.name}, {ours.name} is like nothing in {known.name}, as with {example!r}."
        )


def _letters(name: str) -> str:
    return f"regexp_replace(lower(strip_accents({name})), '[^\\pL\\pN]', '', 'g')"


def join(on: Subject, other: str, using: str, how: str = "left") -> None:
    """Adds the columns of a table that has at most one matching row. `using` is `[ours = theirs]` or shared
    columns. `how` is `left`, `inner`, or `anti` for the rows with no match."""
    known, side = on.other(other), one_of(how, ["left", "inner", "anti"])
    keys = [named(item) or (item, item) for item in items(using)]
    pairs = [(on.column(ours).name, known.column(theirs).name) for ours, theirs in keys]
    test = " AND ".join(f"ours.{written(ours)} = theirs.{written(theirs)}" for ours, theirs in pairs)
    added = [
        f"theirs.{written(one.name)}"
        + f" AS {written(f'{known.name}_{one.name}')}" * bool(on.facts.column(one.name))
        for one in known.facts.columns
        if side != "anti" and one.name not in {theirs for _, theirs in pairs}
    ]
    sql = "SELECT\n  {}\nFROM {} AS ours\n{} JOIN {} AS theirs ON {}".format(
        ",\n  ".join(["ours.*", *added]), on.source, side.upper(), known.source, test
    )
    on.add("joined", sql=sql, rows="same" if side == "left" else "at most")


def stack(on: Subject, *others: str, into: str = "") -> None:
    """Puts the other tables' rows below, matching columns by name. `into` names a column for their origin."""
    parts = {part.name: part for part in [on, *(on.other(name) for one in others for name in items(one))]}
    selects = [
        f"SELECT *{f', {literal(name)} AS {written(unquoted(into))}' * bool(into)} FROM {part.source}"
        for name, part in parts.items()
    ]
    if len(parts) > 1:
        on.add("stacked", sql="\nUNION ALL BY NAME\n".join(selects), rows="at least", rows_of=on.source)
        for name in list(parts)[1:]:
            on.bench.hide(name)
