"""SQL that reads text as numbers, dates or truth values, in whichever forms the column has them."""

from ramify.files.reading import Reading
from ramify.teams.data.catalogue import ColumnFacts, literal
from ramify.teams.data.pipelines.operators.subject import Subject, written

_NAMED_MONTHS = [
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d-%b-%y",
    "%d-%b-%Y",
]
_DAY_FIRST = [f"%d{mark}%m{mark}%{year}" for year in "yY" for mark in "/.-"]
_MONTH_FIRST = [f"%m{mark}%d{mark}%{year}" for year in "yY" for mark in "/.-"]
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"]
_TIMES = ["", " %H:%M", " %H:%M:%S", "T%H:%M:%S", " %I:%M %p"]
_VALUES_TRIED = 20_000


def conversion(on: Subject, column: ColumnFacts, kind: str) -> str | None:
    """None if the column is of that kind already."""
    name = written(column.name)
    if kind == column.kind or (kind == "integer" and "INT" in column.type) or kind.upper() == column.type:
        return None
    if kind == "text":
        return f"CAST({name} AS VARCHAR)"
    text = f"trim({name})" if column.kind == "text" else f"CAST({name} AS VARCHAR)"
    if kind == "boolean":
        return f"TRY_CAST({text if column.kind == 'text' else name} AS BOOLEAN)"
    if kind in ("number", "integer"):
        value = name if column.kind == "number" else _number(on, text)
        return f"CAST({value} AS BIGINT)" if kind == "integer" else value
    value = name if column.kind in ("date", "timestamp") else _moment(on, column, text)
    return f"CAST({value} AS {kind.upper()})"


def _number(on: Subject, text: str) -> str:
    """The first number in the text, whatever signs and units are around it."""
    [[commas, points]] = on.ask(
        rf"SELECT count(*) FILTER (regexp_matches({text}, '\d,(\d\d?|\d{{4,}})(\D*)$')), "
        rf"count(*) FILTER (regexp_matches({text}, '\d\.(\d\d?|\d{{4,}})(\D*)$')) FROM {on.source}"
    )
    decimal = Reading.parse(on.bench.desk.inputs.reading).decimal or ("," if commas > points else ".")
    plain = f"replace(replace({text}, '.', ''), ',', '.')" if decimal == "," else f"replace({text}, ',', '')"
    sign = rf"CASE WHEN regexp_matches({text}, '^\D*[-−]\D?\d|^\(.*\)$') THEN -1 ELSE 1 END"
    figure = rf"regexp_extract({plain}, '\d*\.?\d+([eE][-+]?\d+)?([kKMB]\b)?')"  # 2k is unreadable, and not 2
    return f"TRY_CAST({figure} AS DOUBLE) * {sign}"


def _moment(on: Subject, column: ColumnFacts, text: str) -> str:
    days = [*_YEAR_FIRST, *_NAMED_MONTHS, *_DAY_FIRST, *_MONTH_FIRST]
    values = f"(SELECT DISTINCT {text} AS value FROM {on.source} LIMIT {_VALUES_TRIED})"

    def reading(forms: list[str]) -> str:
        timed = [form + time for form in forms for time in _TIMES]
        return f"try_strptime(value, [{', '.join(map(literal, timed))}])"

    day, month = reading(_DAY_FIRST), reading(_MONTH_FIRST)
    [[only_day, only_month, either]] = on.ask(
        f"SELECT count(*) FILTER ({day} IS NOT NULL AND {month} IS NULL), "
        f"count(*) FILTER ({month} IS NOT NULL AND {day} IS NULL), count(*) FILTER ({day} <> {month}) "
        f"FROM {values} WHERE NOT regexp_matches(value, '^\\d{{4}}')"
    )
    is_month_first = only_month > only_day
    if on.says(r"month[- ]first|mm\W?dd\W?yy|day[- ]first|dd\W?mm\W?yy"):
        is_month_first = on.says(r"month[- ]first|mm\W?dd\W?yy")
    elif order := Reading.parse(on.bench.desk.inputs.reading).dates:
        is_month_first = order == "mdy"
    elif either and bool(only_day) == bool(only_month):
        orders = {
            f"{first} first": f"In {column.name}, the {first} comes first." for first in ("day", "month")
        }
        question = f"In {column.name}, a date such as 03/04 could be either way round. Which comes first?"
        is_month_first = on.bench.decide(question, orders) == "month first"
    days = [*(_MONTH_FIRST if is_month_first else []), *_DAY_FIRST, *_MONTH_FIRST, *days]
    forms = [form + time for form in dict.fromkeys(days) for time in _TIMES]
    # `%Y` takes "03" for a year too, so a form counts only where it gives a year of four figures.
    cases = " ".join(
        f"WHEN year(try_strptime(value, {literal(form)})) >= 1000 THEN {at}" for at, form in enumerate(forms)
    )
    used = on.ask(f"SELECT DISTINCT CASE {cases} END AS form FROM {values} WHERE form IS NOT NULL ORDER BY 1")
    found = [forms[at] for [at] in used] or _YEAR_FIRST[:1]
    return f"try_strptime({text}, [{', '.join(map(literal, found))}])"
