"""Chooses a column's format from a sample of its values."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date

from ramify.files.columns import dates, numbers
from ramify.files.columns.dates import DateFormat, SerialFormat, TimeFormat
from ramify.files.columns.numbers import NumberFormat
from ramify.files.names import names_a_birth, names_a_date, names_a_key
from ramify.files.reading import Reading
from ramify.files.staging import Origin

MISSING_TEXT = ("", "n/a", "#n/a", "null", "\\n")
"""Mean "no value" anywhere. `NA` and `None` do not: they may be Namibia and a kind of topping."""
MISSING = (
    *MISSING_TEXT,
    *(
        "na",
        "n.a.",
        "n.a",
        "n/d",
        "k.a.",
        "nan",
        "nat",
        "none",
        "nil",
        "(null)",
        "<na>",
        "(blank)",
        "missing",
        "0000-00-00",
    ),
    *("-", "--", "---", "–", "−", "—", ".", "..", "...", "…", "?", "$-", "$ -", "€ -", "- €", "£-", "£ -"),
)
_MAX_ODD_SHARE = 0.1
_MAX_CATEGORIES = 60
_YEARS_AHEAD = 15
_ORDER_WORDS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class TruthFormat:
    type = "BOOLEAN"

    def sql(self, text: str) -> str:
        return f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false END"


Format = NumberFormat | DateFormat | SerialFormat | TimeFormat | TruthFormat


@dataclass(frozen=True)
class Habits:
    """What the file as a whole shows, for the columns that show nothing themselves."""

    reading: Reading
    decimal: str | None
    order: str | None
    decimal_hint: str | None


@dataclass
class Choice:
    format: Format | None = None
    """`None` keeps the column as text."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def decimal_shown_by(sample: Counter[str]) -> str | None:
    values = [text for text in sample if not is_missing(text)]
    marked = [text for text in values if "," in text or "." in text]
    if not marked or 2 * sum(map(numbers.is_number, values)) <= len(values):
        return None
    return numbers.decimal_shown_by(marked)


def order_shown_by(sample: Counter[str]) -> str | None:
    orders = dates.orders_fitting(sample)
    return orders[0] if len(orders) == 1 else None


def choose(name: str, sample: Counter[str], origin: Origin, habits: Habits) -> Choice:
    """`sample` counts trimmed values. The notes that come back leave the column's name to the caller."""
    values = Counter({text: count for text, count in sample.items() if not is_missing(text)})
    if not values:
        return Choice(NumberFormat(".", origin is Origin.STORED_NUMBER, True) if origin.is_number else None)
    if origin is Origin.TYPED_BY_HAND and (evident := _evident_format(name, values)):
        return evident
    if 2 * sum(count for text, count in values.items() if re.search("[0-9]", text)) < values.total():
        return Choice(warnings=_split_categories(values) if origin is Origin.TYPED_BY_HAND else [])
    if code := _code_among(values):
        return Choice(notes=[f"stays text, to keep values such as {code[:40]!r} as written."])
    if not origin.is_number and (code := numbers.damaged_as_float(values)):
        return Choice(warnings=[f"stays text, because {code[:40]!r} would not survive as a number."])
    allows_odd = origin is not Origin.STORED_TEXT and not names_a_key(name)
    allowed = max(values.total() * _MAX_ODD_SHARE, values.total() >= 5) if allows_odd else 0
    for kind, attempt in (("dates", _as_dates), ("numbers", _as_numbers)):
        choice, fitting = attempt(name, values, origin, habits)
        odd = [text for text in values if text not in fitting]
        unexplained = sum(
            values[text] for text in odd if not (allows_odd and _SPREADSHEET_ERROR.fullmatch(text))
        )
        if kind == "numbers" and fitting and odd and _are_codes(name, odd):
            return Choice(notes=[f"stays text, to keep codes such as {odd[0][:40]!r} as written."])
        if fitting and unexplained <= allowed:
            return choice
        if allows_odd and fitting and 2 * unexplained < values.total():
            return Choice(warnings=[f"mixes {kind} with values such as {odd[0][:40]!r}, so it stays text."])
    return Choice()


def _evident_format(name: str, values: Counter[str]) -> Choice | None:
    if {text.lower() for text in values} <= {"true", "false"}:
        return Choice(TruthFormat())
    # `3:45` may as well be the length of a song, or a score.
    if all(map(dates.is_time, values)) and any(len(text) > 4 for text in values):
        return Choice(TimeFormat())
    if names_a_date(name) and all(re.fullmatch(SerialFormat.PATTERN, text) for text in values):
        return Choice(
            SerialFormat(), ["has a spreadsheet's day numbers, read as dates: 45658 is 2025-01-01."]
        )
    return None


def _split_categories(values: Counter[str]) -> list[str]:
    """`Coffee` and `COFFEE` make two groups. Whether they should is not for a reader to decide."""
    if len(values) > min(_MAX_CATEGORIES, 0.7 * values.total()):
        return []
    spellings: dict[str, str] = {}
    for text, _ in values.most_common():
        first = spellings.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if len(text) > 2 and _as_stored(first) != _as_stored(text):
            return [f"has both {first[:40]!r} and {text[:40]!r}, which count as different values."]
    return []


def _as_stored(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\u00a0", " "))


def _code_among(values: Counter[str]) -> str | None:
    if 2 * sum(text.lstrip("+").isdigit() for text in values) <= len(values):
        return None
    return next(filter(numbers.looks_like_a_code, values), None)


def _are_codes(name: str, odd: list[str]) -> bool:
    """Among invoice numbers, `C1042` is another invoice. Among quantities it is a slip."""
    has_code_shape = all(re.fullmatch("[A-Z]{1,3}-?[0-9]+|[0-9]+-?[A-Z]", text) for text in odd)
    return has_code_shape and (len(odd) > 2 or bool(re.search(r"(No|(?i:[ _]no|nr|number))\.?$", name)))


def _as_dates(name: str, values: Counter[str], origin: Origin, habits: Habits) -> tuple[Choice, set[str]]:
    short = [text for text in values if dates.needs_an_order(text)]
    orders = dates.orders_fitting(short)
    shown = orders[0] if len(orders) == 1 else None
    settled = habits.reading.dates or shown or habits.order
    if settled == "ymd" and not any(dates.spelling_of(text, "ymd") for text in short):
        settled = shown
    order = settled or _likelier_order(short, habits)
    compact = origin is not Origin.STORED_TEXT and names_a_date(name)
    spelled = {text: found for text in values if (found := dates.spelling_of(text, order, compact=compact))}
    if not spelled or (short and names_a_key(name)):  # `1.2.10` is a version.
        return Choice(), set()
    chosen = DateFormat.fitting(spelled)
    choice = Choice(chosen)
    if short := [text for text in short if text in spelled]:
        telling = next((text for text in short if len(set(_first_two_numbers(text))) > 1), None)
        if settled is None and telling:
            choice.warnings.append(
                f"has ambiguous dates, such as {telling!r}. They were assumed to be {_ORDER_WORDS[order]}; "
                f"pass --dates {'mdy' if order == 'dmy' else 'dmy'} if that is wrong."
            )
        else:
            choice.notes.append(f"has dates read as {_ORDER_WORDS[order]}.")
    _settle_century(name, spelled, chosen, choice)
    if chosen.has_zones:
        choice.notes.append("has times with offsets, which were converted to UTC.")
    return choice, set(spelled)


def _settle_century(
    name: str, spelled: dict[str, dates.Spelling], chosen: DateFormat, choice: Choice
) -> None:
    years = {year for pair in spelled.items() if (year := dates.two_digit_year(*pair)) is not None}
    now = date.today().year % 100
    if years and names_a_birth(name):
        choice.format = replace(chosen, pivot=now + 1)
        choice.notes.append("has two-digit years of birth, none of which was taken to be in the future.")
    elif far := [year for year in years if now + _YEARS_AHEAD < year < chosen.pivot]:
        choice.warnings.append(f"has two-digit years: {max(far)} was read as 20{max(far)}, not 19{max(far)}.")


def _first_two_numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]+", text)[:2]]


def _likelier_order(short: list[str], habits: Habits) -> str:
    """Years of monthly figures are dated the 1st. Otherwise, slashes with no padding are American."""
    firsts, seconds = ({_first_two_numbers(text)[place] for text in short} for place in (0, 1))
    years = {re.findall("[0-9]+", text)[2] for text in short}
    if len(short) > 2 and len(years) > 1 and (firsts == {1}) != (seconds == {1}):
        return "dmy" if firsts == {1} else "mdy"
    is_european = "," in (habits.decimal, habits.decimal_hint)
    return "mdy" if not is_european and any(re.match(r"\d/|\d\d/\d/", text) for text in short) else "dmy"


def _as_numbers(name: str, values: Counter[str], origin: Origin, habits: Habits) -> tuple[Choice, set[str]]:
    if names_a_key(name) and origin is not Origin.STORED_REAL:
        if all(map(numbers.is_plain_integer, values)):
            return Choice(NumberFormat(".", is_whole=True, is_plain=True)), set(values)
        if not origin.is_number:
            return Choice(), set()
    shown = numbers.decimal_shown_by(text for text in values if "," in text or "." in text)
    if origin is Origin.TYPED_BY_HAND:
        settled = habits.reading.decimal or shown or habits.decimal
    elif all(map(numbers.is_plain_number, values)):
        settled = "."
    else:
        settled = habits.reading.decimal or shown or "."
    decimal = settled or habits.decimal_hint or "."
    if not (fitting := [text for text in values if numbers.is_number(text, decimal)]):
        return Choice(), set()
    chosen = NumberFormat.fitting(fitting, decimal, real=origin is Origin.STORED_REAL)
    choice = Choice(chosen)
    if marked := next((text for text in fitting if re.search(r"\d[.,]\d", text)), None):
        example = f"{marked!r} was read as {numbers.to_float(marked, decimal):.15g}."
        if settled is None and (habits.decimal_hint == "," or "," in marked):
            remarks = choice.notes if habits.decimal_hint == "." else choice.warnings
            other = "comma" if decimal == "." else "point"
            remarks.append(f"has ambiguous numbers: {example} Pass --decimal {other} if that is wrong.")
        elif not chosen.is_plain and (decimal == "," or not chosen.units):
            choice.notes.append(f"has formatted numbers: {example}")
    if chosen.is_scaled:
        choice.notes.append("has abbreviated amounts: 1.5M was read as 1500000.")
    _remark_on_units(choice, chosen.units, fitting)
    return choice, set(fitting)


def _remark_on_units(choice: Choice, units: tuple[str, ...], values: list[str]) -> None:
    if len(units) > 1:
        choice.warnings.append(f"mixes {' and '.join(units)}. The signs were dropped, and nothing converted.")
    elif units == ("%",) and all("%" in text or text == "0" for text in values):
        choice.notes.append("is in percent: 12% was read as 12.")
    elif units == ("%",):
        choice.warnings.append("has a percent sign on only some values. 12% was read as 12.")
    elif units and not all(units[0] in text or not re.search("[1-9]", text) for text in values):
        choice.notes.append(f"has {units[0]} on only some values.")
    elif units:
        choice.notes.append(f"is in {units[0]}.")
