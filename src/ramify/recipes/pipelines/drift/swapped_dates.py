"""Whether days and months have changed places, in dates that can be read either way."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import pairwise
from typing import Literal

from ramify.files.engine import identifier
from ramify.recipes.pipelines.drift.probe import Probe

_ORDER_SEEN_UP_TO = 200_000
_MOST_DATES = 20_000
_MORE_THAN_CHANCE = 4


def dates_in(probe: Probe, column: str) -> list[date]:
    """Each once, and unless the table is large in the order in which they come."""
    place = "row_number() OVER ()" if probe.table.row_count <= _ORDER_SEEN_UP_TO else "0"
    days = f"SELECT CAST({identifier(column)} AS DATE) AS day, {place} AS place FROM {identifier(probe.name)}"
    sql = f"SELECT day FROM ({days}) GROUP BY day HAVING year(day) BETWEEN 1 AND 9999 ORDER BY min(place), 1"
    return [date.fromisoformat(str(day)) for [day] in probe.rows(sql, _MOST_DATES).rows]


def habit_of(days: Sequence[date]) -> Literal["daily", "monthly"] | None:
    """None where later dates of the same sort, such as the 5th of each month, could pass for swapped."""
    if _are_monthly(days):
        return "monthly"
    return "daily" if len(days) > 2 and _months(_swapped(days)) >= _months(days) else None


def seem_swapped(days: Sequence[date], habit: str) -> bool:
    """Swapped back, they would be monthly again, or fill far fewer months, or be in order."""
    swapped = _swapped(days)
    if habit == "monthly":
        return _are_monthly(swapped) and not _are_monthly(days)
    return _is_tidier(swapped, days, _months, 2) or _is_tidier(swapped, days, _steps_back, 5)


def _swapped(days: Sequence[date]) -> list[date]:
    return [day.replace(month=day.day, day=day.month) if day.day <= 12 else day for day in days]


def _are_monthly(days: Sequence[date]) -> bool:
    return len(days) > 2 and all(day.day == 1 for day in days)


def _is_tidier(
    ours: Sequence[date], theirs: Sequence[date], untidiness: Callable[[Sequence[date]], int], times: int
) -> bool:
    less, more = untidiness(ours), untidiness(theirs)
    return more >= times * less and more - less >= _MORE_THAN_CHANCE


def _months(days: Sequence[date]) -> int:
    return len({(day.year, day.month) for day in days})


def _steps_back(days: Sequence[date]) -> int:
    """Against the way in which most of them run."""
    back = sum(later < earlier for earlier, later in pairwise(days))
    return min(back, max(len(days) - 1 - back, 0))
