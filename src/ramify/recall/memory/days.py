"""Days as people write them: in a memory's text, and in a question about it."""

import re
from calendar import monthrange
from datetime import date

from ramify.periods import MONTH_NAMES, Span, find_periods, whole

_MONTH = rf"({'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTH_NAMES)})"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_NAMED = re.compile(
    rf"\b(?:(?:{_DAY} (?:of )?)?{_MONTH}\.?(?: {_DAY})?,? (?:of )?(\d{{4}})|(\d{{4}})-(\d\d)-(\d\d))\b", re.I
)


def in_words(first: date, last: date) -> str:
    """Such as "7 May 2023", "June 2023" or "1 to 7 May 2023"."""
    month = f"{MONTH_NAMES[last.month - 1].title()} {last.year}"
    if (first, last) == (date(last.year, 1, 1), date(last.year, 12, 31)):
        return str(last.year)
    if first == last:
        return f"{last.day} {month}"
    if first == last.replace(day=1) and last.day == monthrange(last.year, last.month)[1]:
        return month
    start = str(first.day) if (first.year, first.month) == (last.year, last.month) else in_words(first, first)
    return f"{start} to {last.day} {month}"


def days_asked_about(query: str, today: date) -> list[Span]:
    spans = [(period.first, period.last) for period in find_periods(query, today, spoken=True)]
    for before, name, after, year, *iso in _NAMED.findall(query):
        try:
            if name:
                month = [one[:3] for one in MONTH_NAMES].index(name[:3].lower()) + 1
                day = date(int(year), month, int(before or after or 1))
                spans.append(whole("day" if before or after else "month", day))
            else:
                spans.append(whole("day", date(*map(int, iso))))
        except (ValueError, OverflowError):
            continue  # there is no such day
    return spans
