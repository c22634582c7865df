"""Finds phrases such as "last month" in a text, and works out their days."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

from pydantic import BaseModel

Span = tuple[date, date]

_DAY = timedelta(days=1)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_STEPS = {"this": 0, "current": 0, "last": -1, "previous": -1, "prior": -1, "next": 1}
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTH_NAMES = _MONTH_NAMES.split()
_MONTHS = {name[:size]: at for at, name in enumerate(MONTH_NAMES, 1) for size in (9, 4, 3)}
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: at for at, word in enumerate(_SMALL.split(), 1)} | {
    word: 10 * at for at, word in enumerate(_TENS.split(), 2)
}
_DAY_NAMES = "monday mon|tuesday tues tue|wednesday wed|thursday thurs thu|friday fri|saturday weekend|sunday"
_WEEKDAYS = {name: at for at, names in enumerate(_DAY_NAMES.split("|")) for name in names.split()}
_QUARTERS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": 4, "final": 4}

_COMPOUND = rf"(?:{_TENS.replace(' ', '|')})[ -](?:{_SMALL.replace(' ', '|')})"
_COUNT = rf"(?P<count>\d{{1,5}}|{_COMPOUND}|{'|'.join(NUMBER_WORDS)})"
_STEP = rf"(?P<step>{'|'.join(_STEPS)})"
_UNIT = r"(?P<unit>day|week|month|quarter|year)"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
_QUARTER = rf"(?:q(?P<number>[1-4])|(?P<ordinal>{'|'.join(_QUARTERS)}) quarter)"
_OF_YEAR = rf",? (?:of |in )?(?:the )?{_STEP} year"

_OWNED = re.compile(
    r"(?:\b(?:the|an?|its|their|his|her|my|our|your|whose|each|every|first(?: \w+)? and)|['’]s|s['’])\s+$"
)
_DURING = re.compile(
    r"\b(?:in|over|during|within|for|since|from|throughout|across|to|with|than|versus|vs\.?)\s+the\s+$"
)
_OF_SOMETHING = re.compile(r"\s+of\s+(?:\d{4}|each|every|(?:the\s+)?(?:data|year|quarter|month))\b")
_ORDINAL_USE = re.compile(r"\s+(?:in which|on record|available|in the data)\b")


class Period(BaseModel):
    phrase: str
    """As written in the text."""
    name: str
    first: date
    last: date
    """Inclusive."""


def find_periods(text: str, today: date, *, spoken: bool = False) -> list[Period]:
    """The relative periods that `text` names, in its order, each once. Weeks start on Monday.

    With `spoken`, also those that are too loose to filter a table by, such as "a few days ago".
    """
    found: dict[tuple[int, int], Period] = {}
    for pattern, resolve in _rules(spoken):
        for match in pattern.finditer(text):
            overlaps = any(match.start() < end and start < match.end() for start, end in found)
            if overlaps or not _is_relative(match):
                continue
            parts = {name: value.casefold() for name, value in match.groupdict().items() if value}
            try:
                first, last = resolve(parts, today)
            except (ValueError, OverflowError, KeyError):
                continue  # outside the calendar, as "9000 years ago" is
            if first <= last:
                found[match.span()] = Period(phrase=match[0], name=_name(match[0]), first=first, last=last)
    periods: dict[str, Period] = {}
    for _, period in sorted(found.items()):
        periods.setdefault(period.name, period)
    return list(periods.values())


def _name(phrase: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", phrase.lower())
    return f"the_{name}" if name[0].isdigit() else name


def _is_relative(match: re.Match[str]) -> bool:
    """In "the last year of the war" last means final, and "this may be" names no month."""
    before, after = match.string[: match.start()].lower(), match.string[match.end() :].lower()
    words = match[0].split()
    if words[0].lower() == "this" and words[-1] in ("may", "march", "mar"):
        return not re.match(r"\s+\w", after)
    if words[0].lower() not in ("last", "previous", "prior", "next") or len(words) > 3:
        return True
    if _OF_SOMETHING.match(after) or _ORDINAL_USE.match(after):
        return False
    if _OWNED.search(before) and re.match(r"\s+of\b", after) and not match.groupdict().get("count"):
        return False
    if match.groupdict().get("count") or re.match(r"['’]s\b", after):
        return True
    if words[0].lower() != "last" and re.search(r"\b(?:from|to|with|than|over|versus|vs\.?) the $", before):
        return not re.search(r"\b(?:each|every|per|by) (?:week|month|quarter|year)\b", match.string.lower())
    return not _OWNED.search(before) or bool(_DURING.search(before))


def _moved(day: date, unit: str, count: int) -> date:
    if unit not in _MONTHS_IN:
        return day + _DAY * count * (7 if unit == "week" else 1)
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def whole(unit: str, day: date) -> Span:
    """The calendar day, week, month, quarter or year that holds `day`."""
    if unit in _MONTHS_IN:
        first = date(day.year, day.month - (day.month - 1) % _MONTHS_IN[unit], 1)
    else:
        first = day - _DAY * (day.weekday() if unit == "week" else 0)
    return first, _moved(first, unit, 1) - _DAY


def _count(parts: dict[str, str]) -> int:
    words = re.split(r"[\s-]+", parts.get("count", "1"))
    return sum(int(word) if word.isdecimal() else NUMBER_WORDS[word] for word in words)


def _month_of_year(parts: dict[str, str], today: date) -> Span:
    return whole("month", date(today.year + _STEPS[parts["step"]], _MONTHS[parts["month"]], 1))


def _quarter_of_year(parts: dict[str, str], today: date) -> Span:
    number = int(parts.get("number") or _QUARTERS[parts["ordinal"]])
    return whole("quarter", date(today.year + _STEPS[parts["step"]], 3 * number, 1))


def _same_last_year(parts: dict[str, str], today: date) -> Span:
    return whole(parts["unit"], _moved(today, "year", -1))


def _nearest_month(parts: dict[str, str], today: date) -> Span:
    month, step = _MONTHS[parts["month"]], _STEPS[parts["step"]]
    is_this_year = (month - today.month) * step > 0
    return whole("month", date(today.year + (0 if is_this_year else step), month, 1))


def _to_date(parts: dict[str, str], today: date) -> Span:
    unit = parts.get("unit") or {"y": "year", "q": "quarter", "m": "month", "w": "week"}[parts["letter"]]
    return whole(unit, today)[0], today


def _rolling(parts: dict[str, str], today: date) -> Span:
    if parts["way"] in ("next", "coming"):
        return today + _DAY, _moved(today, parts["unit"], _count(parts))
    return _moved(today, parts["unit"], -_count(parts)) + _DAY, today


def _ago(parts: dict[str, str], today: date) -> Span:
    return whole(parts["unit"], _moved(today, parts["unit"], -_count(parts)))


def _stepped(parts: dict[str, str], today: date) -> Span:
    return whole(parts["unit"], _moved(today, parts["unit"], _STEPS[parts["step"]]))


def _before_last(parts: dict[str, str], today: date) -> Span:
    return _ago(parts | {"count": "2"}, today)


def _named_day(parts: dict[str, str], today: date) -> Span:
    return whole("day", today + _DAY * {"yesterday": -1, "today": 0, "tomorrow": 1}[parts["day"]])


def _nearest_weekday(parts: dict[str, str], today: date) -> Span:
    """Last Friday is the latest before today, next Friday the first after, and this Friday this week's."""
    weekday, length = _WEEKDAYS[parts["weekday"]], _DAY * (parts["weekday"] == "weekend")
    first = today + _DAY * (weekday - today.weekday())
    if parts["step"] in ("last", "past") and first + length >= today:
        first -= 7 * _DAY
    elif parts["step"] in ("next", "coming") and first <= today:
        first += 7 * _DAY
    return first, first + length


def _weekends_ago(parts: dict[str, str], today: date) -> Span:
    return _nearest_weekday(parts | {"step": "last"}, today - 7 * _DAY * (_count(parts) - 1))


def _a_while_ago(parts: dict[str, str], today: date) -> Span:
    most = 2 if parts["some"].startswith("couple") else 5
    return _ago(parts | {"count": str(most)}, today)[0], _ago(parts | {"count": "2"}, today)[1]


def _from_now(parts: dict[str, str], today: date) -> Span:
    return whole(parts["unit"], _moved(today, parts["unit"], _count(parts)))


_PHRASES: list[tuple[str, Callable[[dict[str, str], date], Span]]] = [
    (_MONTH + _OF_YEAR, _month_of_year),
    (_QUARTER + _OF_YEAR, _quarter_of_year),
    (r"(?:same|this) (?P<unit>month|quarter) (?:of )?last year", _same_last_year),
    (rf"(?:this )?{_UNIT}[\s-]to[\s-]date", _to_date),
    (r"(?P<letter>[yqmw])td", _to_date),
    (rf"{_UNIT} before (?:last(?: (?P=unit))?|yesterday)", _before_last),
    (rf"(?P<way>last|past|previous|prior|trailing|next|coming) {_COUNT} {_UNIT}s?", _rolling),
    (rf"(?P<way>past) {_UNIT}", _rolling),
    (rf"(?:{_COUNT}|a) {_UNIT}s? ago", _ago),
    (rf"{_STEP} (?:calendar )?(?P<unit>week|month|quarter|year)", _stepped),
    (rf"{_STEP} {_MONTH}", _nearest_month),
    (r"(?P<day>yesterday|today|tomorrow)", _named_day),
]
"""Where two overlap, the earlier wins."""
_SPOKEN_PHRASES: list[tuple[str, Callable[[dict[str, str], date], Span]]] = [
    (r"day after tomorrow", lambda _, today: whole("day", today + 2 * _DAY)),
    (r"last night", lambda _, today: whole("day", today - _DAY)),
    (r"tonight|this (?:morning|afternoon|evening)", lambda _, today: (today, today)),
    (rf"(?:this )?(?P<step>past|coming|last|next|this) (?P<weekday>{'|'.join(_WEEKDAYS)})", _nearest_weekday),
    (rf"(?:{_COUNT}|a) (?P<weekday>weekend)s? ago", _weekends_ago),
    (rf"(?:a )?(?P<some>few|couple(?: of)?|several) {_UNIT}s (?:ago|back)", _a_while_ago),
    (r"the other day", lambda _, today: (today - 7 * _DAY, today - _DAY)),
    (rf"(?:{_COUNT}|a) {_UNIT}s? from now", _from_now),
]


@cache
def _rules(spoken: bool) -> list[tuple[re.Pattern[str], Callable[[dict[str, str], date], Span]]]:
    return [
        (re.compile(rf"\b(?:{phrase})\b".replace("[ -]", r"[\s-]").replace(" ", r"\s+"), re.I), resolve)
        for phrase, resolve in [*(_SPOKEN_PHRASES if spoken else ()), *_PHRASES]
    ]
