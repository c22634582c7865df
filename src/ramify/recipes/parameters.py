"""The values of a recipe's parameters for one run, and their place in the SQL."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from ramify.errors import UsageError
from ramify.files.engine import literal
from ramify.periods import Period, find_periods, whole
from ramify.recipes.checks.conditions import is_met
from ramify.recipes.lexing import literals, parameter_names, replace_parameters
from ramify.recipes.recipe import Condition, PeriodPart, Recipe, Value

TODAY = "today"
"""A parameter that every recipe has without declaring it."""


@dataclass(frozen=True)
class Binding:
    sql: str
    values: dict[str, Value]
    conditions: list[Condition]
    assumptions: list[str]
    warnings: list[str]


def part_of(period: Period, part: PeriodPart) -> Value:
    parts: dict[str, date | int] = {
        "first": period.first,
        "last": period.last,
        "after": period.last + timedelta(days=1),
        "before": period.first - timedelta(days=1),
        "year": period.first.year,
        "quarter": (period.first.month + 2) // 3,
        "month": period.first.month,
        "second_month": period.first.month % 12 + 1,
        "final_month": period.last.month,
    }
    value = parts[part.take]
    if part.format is None:
        return value
    if isinstance(value, date):
        return value.strftime(part.format)
    if not re.fullmatch(r"%(0\d)?d", part.format):
        raise UsageError(f'A {part.take} cannot have the format {part.format!r}. Use "%d" or "%02d".')
    return part.format % value


def bind(recipe: Recipe, today: date, overrides: Mapping[str, str]) -> Binding:
    given = {name.lower().removeprefix("$"): text for name, text in overrides.items()}
    declared = {name.lower(): value for name, value in recipe.parameters.items()}
    used = parameter_names(recipe.sql)
    parts = {name: part for name in used if isinstance(part := declared.get(name), PeriodPart)}
    phrases = [*recipe.periods, *(part.period for part in parts.values())]
    if TODAY in given and TODAY not in declared:
        today = _day(TODAY, given[TODAY])
    periods = {phrase: _resolve(phrase, today, given) for phrase in phrases}
    known = [*used, *{periods[part.period].name: None for part in parts.values()}]
    if unknown := [name for name in given if name not in [*known, TODAY]]:
        choices = (
            f"Its parameters are {', '.join(known)}." if known else "Write $name in its SQL to make one."
        )
        raise UsageError(f"The recipe has no parameter {unknown[0]}. {choices}")
    defaults: dict[str, Value] = {TODAY: today}
    defaults |= {name: value for name, value in declared.items() if not isinstance(value, PeriodPart)}
    defaults |= {name: part_of(periods[part.period], part) for name, part in parts.items()}
    if missing := [name for name in used if name not in defaults and name not in given]:
        raise UsageError(
            f"The SQL uses ${missing[0]}, which has no value. "
            f"Add it to the recipe's [parameters], or pass --set {missing[0]}=VALUE."
        )
    values = defaults | {
        name: _converted(name, given[name], defaults.get(name)) for name in used if name in given
    }
    assumptions, warnings = [], []
    following: dict[str, list[str]] = {}
    for period in {period.name: period for period in periods.values()}.values():
        own = [name for name, part in parts.items() if periods[part.period].name == period.name]
        moving = own or [name for name in used if name == TODAY]
        following[period.name] = [str(values[name]) for name in moving] or _spellings(period)
        if not moving:
            warnings.append(f'No parameter of the SQL follows "{period.phrase}", so its dates do not move.')
        elif any(name in given for name in own):
            assumptions.append(f'"{period.phrase}" is set to {", ".join(f"{n} = {values[n]}" for n in own)}')
        else:
            days = f"{period.first}" if period.first == period.last else f"{period.first} to {period.last}"
            assumptions.append(f'"{period.phrase}" is {days}')
    if parts:
        warnings += [
            f"The date {text} is fixed in the SQL, while its other dates move with each run."
            for text in dict.fromkeys(literals(recipe.sql))
            if re.fullmatch(r"\d{4}-\d\d-\d\d", text) and text[:4] not in recipe.goal
        ]
    assumptions += [
        f"{name} is {values[name]}"
        for name in used
        if name not in parts and not (name == TODAY and TODAY in following)
    ]
    changed = {str(defaults[name]): str(values[name]) for name in used if name in given and name in defaults}
    conditions = [_followed(condition, today, following, changed) for condition in recipe.conditions]
    sql = replace_parameters(recipe.sql, lambda name: _spelled(values[name]))
    return Binding(sql, values, conditions, assumptions, warnings)


def _followed(
    condition: Condition, today: date, following: dict[str, list[str]], changed: dict[str, str]
) -> Condition:
    """The condition, asking for what the parameters that stand for it are now."""
    if condition.any_of:
        now = [new for old, new in changed.items() if is_met(condition, [old])]
        if now:
            return Condition(phrase=" and ".join(now), any_of=now)
        return condition
    names = [period.name for period in find_periods(condition.phrase, today)]
    return Condition(
        phrase=condition.phrase, any_of=[text for name in names for text in following.get(name, [])]
    )


def _spellings(period: Period) -> list[str]:
    """What a query with fixed dates would have to say, to be about this period."""
    spellings = [str(period.first), str(period.last)]
    for unit, pattern in (("month", "%Y-%m"), ("year", "%Y")):
        if whole(unit, period.first) == (period.first, period.last):
            spellings.append(period.first.strftime(pattern))
    return spellings


def _resolve(phrase: str, today: date, given: Mapping[str, str]) -> Period:
    found = find_periods(phrase, today)
    if not found:
        raise UsageError(f'"{phrase}" falls outside the calendar when today is {today}. Check --as-of.')
    period = found[0]
    if period.name not in given:
        return period
    text = given[period.name].strip()
    if re.fullmatch(r"\d{4}(-\d\d)?", text):
        first, last = whole("month" if "-" in text else "year", _day(period.name, f"{text}-01-01"[:10]))
    else:
        start, _, end = text.partition("..")
        first, last = _day(period.name, start), _day(period.name, end or start)
    if last < first:
        raise UsageError(f"{period.name}={text} ends before it starts. Write FIRST..LAST.")
    return period.model_copy(update={"first": first, "last": last})


def _day(name: str, text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not date.min.year < day.year < date.max.year:
        raise UsageError(f"{name} needs a date such as 2025-03-31, not {text!r}.")
    return day


def _converted(name: str, text: str, like: Value | None) -> Value:
    """`text`, as the type that the recipe's own value has. With no such value, as what it looks like."""
    if isinstance(like, str):
        return text
    if isinstance(like, date) or (like is None and re.fullmatch(r"\d{4}-\d\d-\d\d", text)):
        return _day(name, text)
    if isinstance(like, bool):
        if text.lower() not in ("true", "false"):
            raise UsageError(f"{name} needs true or false, not {text!r}.")
        return text.lower() == "true"
    if re.fullmatch(r"-?\d{1,38}(\.\d+)?", text) and not (like is None and re.match(r"0\d", text)):
        return float(text) if "." in text else int(text)
    if like is None:
        return text
    raise UsageError(f"{name} needs a plain number, such as 1500 or 0.25, not {text!r}.")


def _spelled(value: Value) -> str:
    if isinstance(value, str):
        return literal(value)
    if isinstance(value, date):
        return f"DATE '{value}'"
    if not math.isfinite(value):
        return f"CAST('{value}' AS DOUBLE)"
    return f"({value})" if value < 0 else str(value).upper()
