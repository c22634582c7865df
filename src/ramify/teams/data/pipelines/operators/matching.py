"""Operators that bring two tables together."""

from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher, get_close_matches
from itertools import product

from ramify.plurals import counted
from ramify.teams.data.catalogue import ColumnFacts, Link, TableFacts, literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, named, unquoted
from ramify.teams.data.pipelines.operators.subject import Subject, one_of, written
from ramify.teams.data.pipelines.planning.naming import columns_named
from ramify.words import mention, squash, stems

_LEAST_LIKENESS = 0.7
_LEAST_OF_THE_NEAREST = 0.5
_LINES_UP = 0.7
_TABLES_SEARCHED = 6
_COLUMNS_SEARCHED = 12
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
    on, ours, known, theirs = _columns_to_match(on, column, other, other_column)
    name, their_name = written(ours.name), written(theirs.name)
    [[pairs]] = on.ask(
        f"SELECT count(DISTINCT {name}) * (SELECT count(DISTINCT {their_name}) "
        f"FROM {known.source}) FROM {on.source}"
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
        least=_LEAST_OF_THE_NEAREST if on.says("nearest|closest|most similar") else _LEAST_LIKENESS,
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
        f"{nearest}SELECT given.* EXCLUDE (row_order) REPLACE "
        f"(coalesce(nearest.name, given.{name}) AS {name})\n"
        f"FROM {on.numbered} AS given\nLEFT "
        f"JOIN nearest ON given.{name} = nearest.spelling\nORDER BY row_order"
    )
    on.bench.desk.links.append(
        Link(table=on.name, columns=(ours.name,), target=known.name, references=(theirs.name,))
    )
    on.add("matched", sql=sql, rows="same")
    [[left, example]] = on.ask(
        f"SELECT count(*), min({name}) FROM {on.source} AS given WHERE {name} IS NOT NULL AND NOT EXISTS "
        f"(SELECT 1 FROM {known.source} AS known WHERE known.{their_name} = given.{name})"
    )
    if left:
        on.bench.desk.warnings.append(
            f"In {counted(left, 'row')} of {on.name}, {ours.name} is like "
            f"nothing in {known.name}, as with {example!r}."
        )


def _columns_to_match(
    on: Subject, column: str, other: str, other_column: str
) -> tuple[Subject, ColumnFacts, Subject, ColumnFacts]:
    """Those that were named, if they are at all alike, or else the two that are nearly the same."""
    with suppress(Fault):
        known = on.other(other)
        ours, theirs = on.column(column), known.column(other_column)
        if known.name != on.name and _share_near(ours, theirs) > 0 and (theirs.unique or not ours.unique):
            return on, ours, known, theirs
    tables = [on.other(table.name) for table in on.bench.catalogue.tables[:_TABLES_SEARCHED]]
    places = [
        (table, one)
        for table in tables
        for one in table.facts.columns[:_COLUMNS_SEARCHED]
        if one.kind == "text"
    ]
    pairs = [(*one, *two) for one, two in product(places, places) if one[0] is not two[0] and two[1].unique]
    shares = [
        _share_near(ours, theirs) * (not {*ours.values} <= {*theirs.values}) for _, ours, _, theirs in pairs
    ]
    if max(shares, default=0) < 0.5:
        raise Fault("No two columns of text hold like values.")
    return pairs[shares.index(max(shares))]


def _share_near(ours: ColumnFacts, theirs: ColumnFacts) -> float:
    if not ours.kind == theirs.kind == "text":
        return 0.0
    if not theirs.complete:
        return 0.1  # it cannot be told from the few that are known
    known, tried = list(map(squash, theirs.values)), ours.values[:10] + ours.values[-10:]
    return sum(bool(get_close_matches(squash(one), known, 1, _LEAST_LIKENESS)) for one in tried) / max(
        len(tried), 1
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
    """Puts the other tables' rows below, lining up like columns. `into` names a column for their origin."""
    parts = {
        part.name: part
        for part in [on, *(on.other(name) for one in others if not named(one) for name in items(one))]
    }
    if len(parts) == 1:
        if not any(
            table.parts for table in on.bench.builder.database.tables
        ):  # or else they are stacked already
            raise Fault("Name the tables to stack.")
        return
    lined_up = {name: like_columns(part.facts, on.facts) for name, part in parts.items()}
    for name, pairs in lined_up.items():
        if 2 * len(pairs) <= min(len(parts[name].facts.columns), len(on.facts.columns)):
            raise Fault(f"{name} and {on.name} do not hold the same kind of rows.")
        if renamed := [
            f"{theirs} is {ours}" for theirs, ours in pairs.items() if squash(theirs) != squash(ours)
        ]:
            on.assume(f"Beside {on.name}, in {name} {', '.join(renamed)}.")
    asked = _as_listed(on, [pair for pairs in lined_up.values() for pair in pairs.items()])
    into = into if not into.startswith("[") else ""
    selects, is_listed = [], bool(columns_named("", on.instruction)[0])
    in_all = set.intersection(*({*pairs.values()} for pairs in lined_up.values()))
    for name, part in parts.items():
        names = {column.name: lined_up[name].get(column.name, column.name) for column in part.facts.columns}
        names = {  # a column that only some have would hide the rows that repeat
            old: new
            for old, new in names.items()
            if new in in_all or not is_listed or mention(old, stems(on.bench.desk.goal))
        }
        names = {old: asked.get(new, new) for old, new in names.items()}
        columns = [written(old) + f" AS {written(new)}" * (old != new) for old, new in names.items()]
        columns += [f"{literal(name)} AS {written(unquoted(into))}"] * bool(into)
        selects.append(f"SELECT {', '.join(columns)}\nFROM {part.source}")
    on.add("stacked", sql="\nUNION ALL BY NAME\n".join(selects), rows="at least", rows_of=on.source)
    for name in list(parts)[1:]:
        on.bench.hide(name)


def _as_listed(on: Subject, pairs: list[tuple[str, str]]) -> dict[str, str]:
    """For our columns, the names that the instruction gives them: by their words, or as the only one left."""
    wanted = list(columns_named("", on.instruction)[0])
    spare = [(theirs, ours) for theirs, ours in pairs if squash(ours) not in map(squash, wanted)]
    asked: dict[str, str] = {}
    for name in (one for one in wanted if not on.facts.column(one)):
        likeness = {
            ours: mention(name, stems(f"{theirs} {ours}")) for theirs, ours in spare if ours not in asked
        }
        best = [ours for ours, score in likeness.items() if score == max(likeness.values()) > 0]
        asked |= {best[0]: name} if len(best) == 1 else {}
    nameless = [name for name in wanted if not on.facts.column(name) and name not in asked.values()]
    shared = Counter(ours for _, ours in spare if ours not in asked)
    left = {ours for ours, tables in shared.items() if tables > 1}
    return asked | ({left.pop(): nameless[0]} if len(nameless) == len(left) == 1 else {})


def like_columns(theirs: TableFacts, ours: TableFacts) -> dict[str, str]:
    """For each of their columns, the one of ours with the same name, or else the likest of its kind."""

    def likeness(one: ColumnFacts, other: ColumnFacts) -> float:
        if squash(one.name) == squash(other.name):
            return 3
        is_alone = [
            [column.kind for column in table.columns].count(one.kind) for table in (theirs, ours)
        ] == [1, 1]
        words = max(mention(one.name, stems(other.name)), mention(other.name, stems(one.name)))
        letters = SequenceMatcher(None, squash(one.name), squash(other.name)).ratio()
        return (one.kind == other.kind) * (
            words + letters + is_alone + bool({*one.values} & {*other.values}) / 2
        )

    pairs = sorted(product(theirs.columns, ours.columns), key=lambda pair: -likeness(*pair))
    found: dict[str, str] = {}
    for one, other in pairs:
        if likeness(one, other) >= _LINES_UP and one.name not in found and other.name not in found.values():
            found[one.name] = other.name
    return found
