"""Dates and times as people write them: `2025-04-03`, `3/4/25 2:30 PM`, `3 April 2025`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ramify.files.columns.numbers import ODD_SPACES, cast_if
from ramify.files.engine import literal

_MONTHS = [
    "jan january januar janvier janv enero ene gennaio gen janeiro januari jänner",
    "feb february februar février févr fevrier febrero febbraio fevereiro fev februari",
    "mar march märz mär mrz mars marzo março maart mrt",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "jun june juni juin junio giugno giu junho",
    "jul july juli juillet juil julio luglio lug julho",
    "aug august août aout agosto ago augustus",
    "sep sept september septembre septiembre settembre set setembro",
    "oct october oktober okt octobre octubre ottobre ott outubro out",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc decembre diciembre dic dicembre dezembro",
]
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_NAME = "([A-Za-zÀ-ÿ]{3,10})"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th|er|\.)?"
_YEAR = "([0-9]{4}|[0-9]{2})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_GAP = "(?:[-/]|\\. ?)"
_CLOCK = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?"
_MERIDIEM = f"(?:[ {ODD_SPACES}]?([ap])\\.?m\\.?)?"
_ZONE = " ?(?:z|utc|gmt|([-+][0-9]{2})(?::?([0-9]{2}))?)?"
_TIME = f"(?:(?:t|,? +| at ){_CLOCK}{_MERIDIEM}{_ZONE})?"
_TIME_PARTS = ("hour", "minute", "second", "meridiem", "zone_hours", "zone_minutes")
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_TIMESTAMP = rf"{_ISO_DATE}(?:[T ][0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}(?:\.[0-9]+)?Z?)?"
_CENTURY_PIVOT = 69
ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Spelling:
    pattern: str
    parts: str
    """What the groups hold, in order: d, m, y, and n for a month's name."""

    def match(self, text: str) -> re.Match[str] | None:
        return re.fullmatch(self.pattern + _TIME, re.sub(f"[{ODD_SPACES}]", " ", text), re.IGNORECASE)


_CERTAIN = (
    Spelling(rf"([0-9]{{4}}){_GAP}([0-9]{{1,2}}){_GAP}([0-9]{{1,2}})\.?", "ymd"),
    Spelling("([0-9]{4})[年년] ?([0-9]{1,2})[月월] ?([0-9]{1,2})[日일]", "ymd"),
    Spelling(rf"{_WEEKDAY}{_DAY}(?:[-/ ]| de | of )?{_NAME}\.?(?:[-/ ]|, | de )?{_YEAR}", "dny"),
    Spelling(rf"{_WEEKDAY}{_NAME}\.?[-/ ]+{_DAY}(?:[-/ ]|, ?){_YEAR}", "ndy"),
    Spelling(f"([0-9]{{4}})[-/ ]{_NAME}[-/ ]([0-9]{{1,2}})", "ynd"),
)
_SHORT = f"([0-9]{{1,2}}){_GAP}([0-9]{{1,2}}){_GAP}{_YEAR}"
_ORDERED = {
    "dmy": Spelling(_SHORT, "dmy"),
    "mdy": Spelling(_SHORT, "mdy"),
    "ymd": Spelling(f"([0-9]{{2}}){_GAP}([0-9]{{1,2}}){_GAP}([0-9]{{1,2}})", "ymd"),
}
_FULL_YEAR_LAST = "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][12][0-9]{3}"
_QUICK_LAYOUTS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y"}
"""The commonest spellings, which `strptime` reads many times faster than a pattern's groups."""
COMPACT = Spelling("((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})", "ymd")
"""`20250403` is a date only where the column's name says so."""


def spelling_of(text: str, order: str, *, compact: bool = False) -> Spelling | None:
    """The spelling under which `text` is a day that exists."""
    if not 6 <= len(text) <= 50:
        return None
    for spelling in (*_CERTAIN, _ORDERED[order], *([COMPACT] if compact else [])):
        if (match := spelling.match(text)) and _exists(
            dict(zip(spelling.parts, match.groups(), strict=False))
        ):
            return spelling
    return None


def is_date(text: str) -> bool:
    return any(spelling_of(text, order) for order in ORDERS)


def is_month(word: str) -> bool:
    return word in _MONTH_NUMBERS


def is_time(text: str) -> bool:
    return re.fullmatch(TimeFormat.PATTERN, text, re.IGNORECASE) is not None


def needs_an_order(text: str) -> bool:
    return _ORDERED["dmy"].match(text) is not None


def two_digit_year(text: str, spelling: Spelling) -> int | None:
    match = spelling.match(text)
    year = match[spelling.parts.index("y") + 1] if match else ""
    return int(year) if len(year) == 2 else None


def orders_fitting(values: Iterable[str]) -> list[str]:
    """The orders of day, month and year that explain the most values. Year-first is a last resort."""
    short = [text for text in values if needs_an_order(text)]
    counts = {order: sum(spelling_of(text, order) is not None for text in short) for order in ORDERS}
    best = [order for order in ORDERS if counts[order] == max(counts.values())]
    return [order for order in best if order != "ymd"] or best


def _exists(parts: dict[str, str]) -> bool:
    month = _MONTH_NUMBERS.get(parts["n"].lower(), 0) if "n" in parts else int(parts["m"])
    try:
        datetime(int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0), month, int(parts["d"]))
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class DateFormat:
    spellings: tuple[Spelling, ...]
    has_time: bool
    is_iso: bool
    """Whether DuckDB's own cast reads the dates, which is many times faster."""
    has_zones: bool
    pivot: int = _CENTURY_PIVOT
    """The first two-digit year that is in the 1900s."""

    @classmethod
    def fitting(cls, spelled: dict[str, Spelling]) -> "DateFormat":
        times = [match.groups()[3:] for text, spelling in spelled.items() if (match := spelling.match(text))]
        return cls(
            spellings=tuple(dict.fromkeys(spelled.values())),
            has_time=any(time[0] for time in times),
            is_iso=all(re.fullmatch(_ISO_TIMESTAMP, text) for text in spelled),
            has_zones=any(time[4] for time in times),
        )

    @property
    def type(self) -> str:
        return "TIMESTAMP" if self.has_time else "DATE"

    def sql(self, text: str) -> str:
        """The date in `text`, or NULL where this format does not fit it exactly."""
        if self.is_iso:
            usual = f"strlen({text}) = 10 AND CAST(TRY_CAST({text} AS DATE) AS VARCHAR) = {text}"
            return cast_if(text, self.type, _ISO_TIMESTAMP if self.has_time else _ISO_DATE, usual)
        readings = [self._read(text, spelling) for spelling in self.spellings]
        for order, layout in _QUICK_LAYOUTS.items():
            if _ORDERED[order] in self.spellings and not self.has_time:
                quick = f"try_strptime({text}, {[layout.replace('/', gap) for gap in '/.-']})::DATE"
                readings.insert(
                    0, f"CASE WHEN regexp_full_match({text}, '{_FULL_YEAR_LAST}') THEN {quick} END"
                )
        return f"coalesce({', '.join(readings)})"

    def _read(self, text: str, spelling: Spelling) -> str:
        names = [*spelling.parts, *(_TIME_PARTS if self.has_time else ())]
        pattern = literal(f"(?i)^{spelling.pattern}{_TIME if self.has_time else ''}$")
        if "n" in spelling.parts:
            numbers = ", ".join(str(number) for number in _MONTH_NUMBERS.values())
            month = f"([{numbers}])[list_position({list(_MONTH_NUMBERS)}, lower(p.n))]"
        else:
            month = "p.m"
        year = f"CASE WHEN length(p.y) = 4 THEN '' WHEN p.y < '{self.pivot}' THEN '20' ELSE '19' END || p.y"
        value = f"TRY_CAST({year} || '-' || {month} || '-' || p.d AS DATE)"
        if self.has_time:
            value += f" + CASE WHEN p.hour = '' THEN TIME '00:00' ELSE {_CLOCK_SQL} END"
        if self.has_zones:
            minutes = "coalesce(TRY_CAST(p.zone_hours[1] || p.zone_minutes AS INT), 0)"
            value += f" - to_minutes(coalesce(TRY_CAST(p.zone_hours AS INT), 0) * 60 + {minutes})"
        spaced = f"regexp_replace({text}, '[{ODD_SPACES}]', ' ', 'g')"
        return f"list_transform([regexp_extract({spaced}, {pattern}, {names})], lambda p: {value})[1]"


_CLOCK_SQL = """TRY_CAST(
    CASE lower(p.meridiem)
        WHEN 'a' THEN TRY_CAST(p.hour AS INT) % 12
        WHEN 'p' THEN TRY_CAST(p.hour AS INT) % 12 + 12
        ELSE TRY_CAST(p.hour AS INT)
    END || ':' || p.minute || ':' || CASE p.second WHEN '' THEN '00' ELSE replace(p.second, ',', '.') END
    AS TIME)"""


@dataclass(frozen=True)
class SerialFormat:
    """A spreadsheet's count of days, which shows when a date loses its format. It covers 1954 to 2064."""

    PATTERN = "[2-5][0-9]{4}"
    type = "DATE"

    def sql(self, text: str) -> str:
        day = f"DATE '1899-12-30' + TRY_CAST({text} AS INT)"
        return f"CASE WHEN regexp_full_match({text}, '{self.PATTERN}') THEN {day} END"


@dataclass(frozen=True)
class TimeFormat:
    PATTERN = rf"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?{_MERIDIEM}"
    type = "TIME"

    def sql(self, text: str) -> str:
        parts = f"regexp_extract({text}, {literal(f'(?i)^{self.PATTERN}$')}, {list(_TIME_PARTS[:4])})"
        return f"list_transform([{parts}], lambda p: {_CLOCK_SQL})[1]"
