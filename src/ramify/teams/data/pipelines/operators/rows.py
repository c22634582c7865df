"""Operators that choose rows."""

import re

from ramify.files.names import names_a_key
from ramify.plurals import counted
from ramify.teams.data.catalogue import ColumnFacts
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, unquoted
from ramify.teams.data.pipelines.operators.meant import key_in_place_of, newest_by
from ramify.teams.data.pipelines.operators.subject import Subject, listed, number, one_of, over, written
from ramify.words import mention, stems

_METHODS = {"iqr": "IQR|quartile", "z": "standard deviation|z[- ]?score|sigma"}
_NAMES_NO_KEY = r"(drop|remove|delete)( the| any| all)? duplicate(s| rows)\W*"
_WHOLE_ROWS = r"(exact|identical|full)\w* (duplicate|cop|repeat|rows)"
_LATER_IS_BETTER = r"\b(corrected|revised|newer|later)\b"
_DROPS = r"drop|remov|exclud|leav|without|filter|discard|ignor|delet"
_COPIES_LISTED_UP_TO = 1_000_000
"""Rows. Beyond them, listing the copies and keeping the order would take longer than all else."""


def keep(on: Subject, *conditions: str) -> None:
    """Keeps the rows that meet every condition."""
    test = " AND ".join(f"({one})" if len(conditions) > 1 else one for one in map(on.expression, conditions))
    clause = "QUALIFY" if " OVER (" in test else "WHERE"
    on.add("filtered", sql=f"SELECT *\nFROM {on.source}\n{clause} {test}", rows="at most")
    _refuse_emptiness(on)


def drop(on: Subject, *conditions: str) -> None:
    """Rejects the rows that meet any condition."""
    tests = list(map(on.expression, conditions))
    _reject(on, "filtered", {test.replace('"', ""): test for test in tests})
    _refuse_emptiness(on)


def deduplicate(on: Subject, by: str = "", keep: str = "first", order: str = "") -> None:
    """Drops exact copies or, with `by = [columns]`, keeps the `first` or `last` of each, in `order` of a
    column or else of the file."""
    key, is_last = on.columns(by) if by else [], one_of(keep, ["first", "last"]) == "last"
    key = key_in_place_of(on, key)
    if (newest := newest_by(on)) and (len(key) < 2 or newest[1] in key):
        is_own = len(key) == 1 and key[0] != newest[1] and mention(key[0].name, stems(on.instruction)) == 1
        key, is_last, order = key if is_own else [newest[0]], True, written(newest[1].name)
    elif on.bench.desk.rope.led and on.says(_LATER_IS_BETTER) and order in ("", *(one.name for one in key)):
        is_last, order = True, ""
    if is_last and re.search(r"\bdesc", order, re.I):  # both say "the latest"
        is_last = False
    is_whole = re.fullmatch(_NAMES_NO_KEY, on.instruction, re.I) or on.says(_WHOLE_ROWS)
    if len(key) == len(on.facts.columns) or is_whole:
        key = []
    if not key and not on.says(r"exact|identical|\b(every|all( the)?) (column|field)|full"):
        key, is_last = _key_meant(on), True
    if not key and on.facts.row_count > _COPIES_LISTED_UP_TO:
        return on.add("deduplicated", sql=f"SELECT DISTINCT *\nFROM {on.source}", rows="at most")
    direction = " DESC" * (is_last and bool(key))
    keys = [
        f"{one.removesuffix(' DESC')}{' DESC' * (one.endswith(' DESC') != is_last)}"
        for one in map(on.order, items(order))
        if key
    ]
    window = over(key or on.facts.columns, f"ORDER BY {', '.join([*keys, f'row_order{direction}'])}")
    reason = f"another row has the same {listed(key)}" if key else "it is a copy of an earlier row"
    is_filled = key and not any(column.has_nulls for column in key)
    test = f"row_number() {window} > 1"
    if key and not is_filled:  # rows with no key are not copies of each other
        test += f" AND NOT ({' AND '.join(f'{written(column.name)} IS NULL' for column in key)})"
    _reject(on, "deduplicated", {reason: test}, key=[column.name for column in key] if is_filled else [])


def _key_meant(on: Subject) -> list[ColumnFacts]:
    """None, unless the table's own id repeats on rows that differ, and the person says to go by it."""
    own = stems(f"{on.name} id key code")
    key = next((one for one in on.facts.columns if names_a_key(one.name) and stems(one.name) <= own), None)
    if key is None:
        return []
    name = written(key.name)
    [[repeats]] = on.ask(
        f"SELECT count({name}) - count(DISTINCT {name}) FROM (SELECT DISTINCT * FROM {on.source})"
    )
    if not repeats:
        return []
    rows = f"{counted(repeats, 'row')} of {on.name}"
    answer = on.bench.decide(
        f"In {rows}, {key.name} is that of another row, but other values differ. Are those duplicates too?",
        {
            "no": f"Only exact copies are duplicates. In {rows}, {key.name} still repeats.",
            "yes": f"Rows of {on.name} with the same {key.name} are duplicates, and the last is kept.",
        },
    )
    return [key] if answer == "yes" else []


def outliers(
    on: Subject,
    column: str,
    method: str = "iqr",
    limit: str = "",
    by: str = "",
    action: str = "drop",
    into: str = "",
) -> None:
    """`method` is `iqr` or `z`. `action` is `drop`, `keep`, `cap`, or `flag` them `into` a new column."""
    name = written(on.number_column(column).name)
    groups = over([one for one in (on.columns(by) if by else []) if _groups(on, one, column)])
    if not re.match("drop|keep|cap|flag|remov|clip", unquoted(action), re.I):  # it is the new column's name
        action, into = "flag", into or action
    said = [one for one, words in _METHODS.items() if on.says(words)]
    if (said[0] if len(said) == 1 else one_of(method, list(_METHODS))) == "iqr":
        first, third = (f"quantile_cont({name}, {share}) {groups}" for share in (0.25, 0.75))
        times = number(limit or "1.5")
        reach, measure = f"{times:g} * ({third} - {first})", "interquartile ranges from the quartiles"
        low, high = f"{first} - {reach}", f"{third} + {reach}"
    else:
        times, spread = number(limit or "3"), "stddev_pop" if on.says("population") else "stddev_samp"
        reach, measure = f"{times:g} * {spread}({name}) {groups}", "standard deviations from the mean"
        low, high = f"avg({name}) {groups} - {reach}", f"avg({name}) {groups} + {reach}"
    test, meaning = f"{name} NOT BETWEEN {low}\n    AND {high}", f"{name} is over {times:g} {measure}"
    sides = on.says(r"\b(above|high end)\b"), on.says(r"\b(below|low end)\b")
    if sides[0] != sides[1] and not on.says(r"either|both|outside|beyond|away"):
        test = f"{name} > {high}" if sides[0] else f"{name} < {low}"
        meaning = meaning.replace(" from ", " above " if sides[0] else " below ")
    if not on.says(r"\d"):
        on.assume(f"A row is an outlier if {meaning}.")
    defines = on.says(r"\b(treat|consider|define|count)s?\b|\b(is|are) (an? )?(outlier|unusual|suspect)")
    only_defines = on.says("^flag as outliers") or (action == "drop" and defines and not on.says(_DROPS))
    match one_of("flag" if into or only_defines else action, ["drop", "keep", "cap", "flag"]):
        case "drop":
            _reject(on, "trimmed", {meaning: test})
        case "keep":
            sql = f"SELECT * EXCLUDE (row_order)\nFROM {on.numbered}\nQUALIFY {test}\nORDER BY row_order"
            on.add("outlying", sql=sql, rows="at most")
        case "cap":
            capped = f"CASE WHEN {name} IS NOT NULL THEN least(greatest({name}, {low}), {high}) END"
            on.change("capped", {unquoted(name): capped}, keep_order=True)
        case _:
            flag = unquoted(into) or "is_outlier"
            on.change("flagged", {flag: f"coalesce({test}, false)"}, keep_order=True)
            on.bench.desk.hints[flag] = f"{flag} is true for the outliers, and false for the other rows."


def _groups(on: Subject, by: ColumnFacts, measured: str) -> bool:
    """A small model groups by a column that nobody spoke of, or by the very one that is measured."""
    is_named = mention(by.name, stems(on.instruction)) > 0 or not on.bench.desk.rope.led or not on.instruction
    return is_named and not by.unique and by != on.column(measured)


def top(on: Subject, count: str, order: str, by: str = "") -> None:
    """Keeps the first `count` rows in `order`, as in `[price desc]`, of each group `by`."""
    groups, keys = on.columns(by) if by else [], on.order(order)
    place = f"row_number() {over(groups, f'ORDER BY {keys}')}"
    ordered = ", ".join(filter(None, [listed(groups), keys]))
    sql = f"SELECT *\nFROM {on.source}\nQUALIFY {place} <= {number(count):g}\nORDER BY {ordered}"
    on.add("top", sql=sql, rows="at most")


def sort(on: Subject, *order: str) -> None:
    """As in `price desc, name`."""
    keys = ", ".join(map(on.order, order))
    on.add("sorted", sql=f"SELECT *\nFROM {on.source}\nORDER BY {keys}", rows="same")


def _reject(on: Subject, done: str, tests: dict[str, str], key: list[str] | None = None) -> None:
    if not tests:
        raise Fault("Give a condition after the table.")
    sql = f"-- The step's `reject` in recipe.toml says which rows are set aside.\nSELECT *\nFROM {on.source}"
    on.add(done, sql=sql, reject=tests, rows="at most", key=key or [])


def _refuse_emptiness(on: Subject) -> None:
    if not on.facts.row_count:
        on.bench.misfits.append(f"No row of {on.name} is left.")
