"""Operators that mend the values in columns."""

import re
from collections import defaultdict

from ramify.teams.data.catalogue import ColumnFacts, literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.calls import items, named, unquoted
from ramify.teams.data.pipelines.operators.casts import conversion
from ramify.teams.data.pipelines.operators.columns import pairs
from ramify.teams.data.pipelines.operators.meant import groups_asked, numbers_a_period, statistic_asked
from ramify.teams.data.pipelines.operators.subject import Subject, one_of, over, written

_CASES = {
    "trim": "{}",
    "lower": "lower({})",
    "upper": "upper({})",
    "title": "array_to_string([upper(word[1]) || lower(word[2:]) for word in string_split({}, ' ')], ' ')",
    "digits": "regexp_replace({}, '[^0-9]', '', 'g')",
}
_AVERAGES = {"median": "median", "mean": "avg", "average": "avg", "mode": "mode", "min": "min", "max": "max"}
_OTHER_WORDS = {
    **dict.fromkeys(["last", "prev", "lag", "last_value", "forward", "ffill"], "previous"),
    **dict.fromkeys(["lead", "backward", "bfill"], "next"),
    "avg": "mean",
}
_NEIGHBOURS = {
    "previous": "last_value({} IGNORE NULLS) {}",
    "next": "first_value({} IGNORE NULLS) {}",
}
_FRAMES = {
    "previous": "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW",
    "next": "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
}


def clean(on: Subject, columns: str = "*") -> None:
    """When the instruction does not say how: values that differ only in case get their commonest spelling."""
    values = {column.name: value for column in on.columns(columns) if (value := _one_spelling(column))}
    on.change("cleaned", values)
    done = f", and gave each value of {', '.join(values)} its commonest spelling" if values else ""
    on.assume(f"To clean {on.name}, Ramify trimmed its text, read its numbers and dates{done}.")


def _one_spelling(column: ColumnFacts) -> str | None:
    spellings = defaultdict(list)
    for value in column.values if column.kind == "text" and column.complete and not column.unique else ():
        spellings[value.strip().lower()].append(value)
    if all(len(found) == 1 for found in spellings.values()):
        return None
    name = written(column.name)
    cases = "".join(
        f"\n      WHEN {literal(low)} THEN {literal(all[0].strip())}" for low, all in spellings.items()
    )
    return f"CASE lower(trim({name})){cases}\n      ELSE trim({name})\n    END"


def normalise(on: Subject, columns: str, *to: str) -> None:
    """Trims text, and puts it `to` `lower`, `upper` or `title` case, or keeps only its `digits`."""
    ways = [one_of((named(one) or ("", one))[1], list(_CASES)) for given in to for one in items(given)]
    form = _CASES[next((way for way in ways if way != "trim"), "trim")]
    squeezes = on.says(
        r"collaps|squeez|(double|repeated|multiple|inner|internal|extra|runs of)\w* (white)?space"
    )
    values = {}
    for column in on.columns(columns):
        text = f"trim({written(column.name)})"
        if column.kind == "text":
            values[column.name] = form.format(
                f"regexp_replace({text}, '\\s+', ' ', 'g')" if squeezes else text
            )
    on.change("normalised", values)


def cast(on: Subject, columns: str, to: str) -> None:
    """Reads values as a `number`, `integer`, `date`, `timestamp`, `boolean` or `text`, however written."""
    kind = one_of(
        to, ["number", "integer", "date", "timestamp", "boolean", "text", "float", "double", "decimal"]
    )
    kind = "number" if kind in ("float", "double", "decimal") else kind
    values = {column.name: value for column in on.columns(columns) if (value := conversion(on, column, kind))}
    for name, value in values.items():
        lost = f"{written(name)} IS NOT NULL AND {value} IS NULL"
        [[count, example, filled]] = on.ask(
            f"SELECT count(*) FILTER ({lost}), min({written(name)}) FILTER ({lost}), count({written(name)}) "
            f"FROM {on.source}"
        )
        if count and count == filled:
            raise Fault(f"No value of {name}, such as {example!r}, can be read as a {kind}.")
    earlier = len(on.bench.misfits)
    on.change("typed", values)
    on.bench.desk.warnings += on.bench.misfits[
        earlier:
    ]  # of emptied cells: the data's fault, not the model's
    del on.bench.misfits[earlier:]


def recode(on: Subject, column: str, *changes: str) -> None:
    """Each change is `'old' = 'new'`. Other values stay."""
    facts = on.column(column)
    name = written(facts.name)
    text = f"lower({name})" if facts.kind == "text" else f"lower(CAST({name} AS VARCHAR))"
    new = {
        old.lower(): "NULL" if to.upper() == "NULL" else literal(unquoted(to)) for old, to in pairs(changes)
    }
    cases = "".join(f"\n      WHEN {literal(old)} THEN {value}" for old, value in new.items())
    others = name if facts.kind == "text" else f"CAST({name} AS VARCHAR)"
    value = f"CASE {text}{cases}\n      ELSE {others}\n    END"
    is_counted = f"count({value}) = count(TRY_CAST({value} AS DOUBLE))"
    are_numbers = (
        all(to == unquoted(to) for _, to in pairs(changes))
        and on.ask(f"SELECT {is_counted} FROM {on.source}")[0][0]
    )
    earlier = len(on.bench.misfits)
    on.change("recoded", {facts.name: f"CAST({value} AS DOUBLE)" if are_numbers else value})
    del on.bench.misfits[earlier if "NULL" in new.values() else len(on.bench.misfits) :]


def fill(on: Subject, columns: str, value: str, by: str = "", order: str = "") -> None:
    """Fills empty cells with the `median`, `mean` or `mode` of their group `by`, with the `previous` or
    `next` value in `order`, or with an expression."""
    word = re.sub(r"\([^()]*\)$", "", value.lower())
    word = word if on.facts.column(word) and word not in _AVERAGES else _OTHER_WORDS.get(word, word)
    word, values = statistic_asked(on, word), {}
    groups = groups_asked(on, on.columns(by) if by else [], on.columns(columns))
    if word in _NEIGHBOURS:
        times = [one for one in on.facts.columns if one.kind in ("date", "timestamp")]
        times = times or list(filter(numbers_a_period, groups))
        groups = [one for one in groups if one not in times and not one.unique]
        order = order or (written(times[0].name) if len(times) == 1 else "")
    for column in on.columns(columns):
        name = written(column.name)
        if not column.has_nulls and not on.says(r"fill|impute|carr"):  # the gaps are a later table's
            raise Fault(f"{column.name} has no empty cells.")
        if word in _NEIGHBOURS:
            keys = f"{on.order(order)}, row_order" if order else "row_order"
            filler = _NEIGHBOURS[word].format(name, over(groups, f"ORDER BY {keys} {_FRAMES[word]}"))
        elif word in _AVERAGES:
            filler = f"{_AVERAGES[word]}({name}) {over(groups)}"
        else:
            filler = on.expression(value)
            if column.kind == "text" and not filler.startswith("'"):
                filler = f"CAST({filler} AS VARCHAR)"
        values[column.name] = f"coalesce({name}, {filler})"
    on.change("filled", values, keep_order=any(" OVER (" in one for one in values.values()))
