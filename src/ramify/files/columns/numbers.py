"""Numbers as people write them: `1,234.50`, `1.234,50 €`, `($12)`, `7 %`.

Each pattern is written once, in the syntax that Python and DuckDB share: Python picks a format from
a sample, and DuckDB applies it to every row.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

from ramify.files.engine import literal

_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|KRW|SGD|HKD"
_CURRENCY = rf"(?:(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫฿₴₦₱]|{_CODES}|[Kk]r\.?|zł|Kč|Fr\.|Rs\.?)"
ODD_SPACES = "\u00a0\u202f\u2009"
"""Web pages and some locales put these between the parts of a number or a date."""
_SPACE = f"[ {ODD_SPACES}]"
_MINUS = "[-−–]"
_WHOLE = "(?:0|[1-9][0-9]*)"
_EXPONENT = "(?:[eE][-+]?[0-9]{1,3})"
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "bn": 9, "mn": 6, "k": 3, "m": 6, "b": 9}
_SCALE = f"(?i:{'|'.join(_SCALES)})"
_ENDS_IN_SCALE = re.compile(f"[0-9]{_SPACE}?({_SCALE})$")
_UNIT = re.compile(f"{_CURRENCY}|%")
_PLAIN_INTEGER = rf"-?{_WHOLE}(?:\.0)?"
_PLAIN = rf"-?(?:{_WHOLE}(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}?"
_NEGATIVE = rf"\(|(?:^|[^eE]){_MINUS}"
_LARGEST_BIGINT = str(2**63 - 1)


def cast_if(text: str, kind: str, pattern: str, usual: str) -> str:
    """Of text that matches. A pattern is slow, so it is spared for text that passes the test `usual`."""
    cast = f"TRY_CAST({text} AS {kind})"
    return f"CASE WHEN {usual} THEN {cast} WHEN regexp_full_match({text}, {literal(pattern)}) THEN {cast} END"


def _digits(decimal: str, exponent: str = f"{_EXPONENT}?") -> str:
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = "|".join(f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+" for gap in (other, _SPACE, "['’]"))
    indian = f"[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"
    return f"(?:(?:{_WHOLE}|{grouped}|{indian})(?:{mark}[0-9]*)?|{mark}[0-9]+){exponent}"


@cache
def _written(decimal: str) -> re.Pattern[str]:
    digits, sign, gap = _digits(decimal), rf"(?:{_MINUS}|\+)", f"{_SPACE}*"
    before, after = f"(?:{_CURRENCY}{gap})?", f"(?:{gap}(?:{_CURRENCY}|%))?"
    signed = f"(?:{sign}{_SPACE}?{before}|{before}{sign}?){digits}{after}"
    # Without a currency, `5m` may be metres.
    scaled = f"{sign}?{_CURRENCY}{gap}{_digits(decimal, exponent='')}{_SPACE}?{_SCALE}"
    bracketed = rf"{before}\({before}{digits}{after}\){after}"
    return re.compile(f"{signed}|{bracketed}|{before}{digits}-{after}|{scaled}")


def is_number(text: str, decimal: str | None = None) -> bool:
    return any(_written(mark).fullmatch(text) for mark in decimal or ".,")


def is_plain_number(text: str) -> bool:
    return re.fullmatch(_PLAIN, text) is not None


def is_plain_integer(text: str) -> bool:
    """`12.0` counts: that is how a data frame writes a column of ids that has a gap."""
    return re.fullmatch(_PLAIN_INTEGER, text) is not None and not _overflows(text.removesuffix(".0"))


def looks_like_a_code(text: str) -> bool:
    """Digits that arithmetic would damage: `00123`, a telephone number, a 20-digit account."""
    return re.fullmatch(r"0[0-9]+|\+[0-9]{9,}", text) is not None or (text.isdigit() and _overflows(text))


def damaged_as_float(values: Collection[str]) -> str | None:
    """Among whole numbers, `12E4` is a part number, and `1.2E+15` is what a spreadsheet made of an id."""
    others = [text for text in values if not text.isdigit()]
    if (
        not others
        or len(others) == len(values)
        or not all(re.fullmatch(r"[0-9.]+E\+?[0-9]+", t) for t in others)
    ):
        return None
    return next((text for text in values if re.fullmatch("[0-9]{16,}|[0-9]+E[0-9]+", text)), None)


def _overflows(text: str) -> bool:
    digits = re.sub("[^0-9]", "", text) if len(text) >= len(_LARGEST_BIGINT) else ""
    return (len(digits), digits) > (len(_LARGEST_BIGINT), _LARGEST_BIGINT)


def decimal_shown_by(values: Iterable[str]) -> str | None:
    """The decimal mark that more of the values need, if any needs one."""
    lead = sum(is_number(text, ".") - is_number(text, ",") for text in values)
    return "." if lead > 0 else "," if lead < 0 else None


def units_of(values: Iterable[str]) -> list[str]:
    return sorted({unit for text in values for unit in _UNIT.findall(text)})


def to_float(text: str, decimal: str) -> float | None:
    if not is_number(text, decimal):
        return None
    if scale := _ENDS_IN_SCALE.search(text):
        text = f"{text[: scale.start(1)]}e{_SCALES[scale[1].lower()]}"
    bare = re.sub(f"[^0-9{decimal}eE+-]", "", _UNIT.sub("", text)).strip("+-").replace(",", ".")
    return -float(bare) if re.search(_NEGATIVE, text) else float(bare)


@dataclass(frozen=True)
class NumberFormat:
    decimal: str
    is_whole: bool
    is_plain: bool
    """Whether DuckDB's own cast reads the numbers, which is many times faster."""
    units: tuple[str, ...] = ()
    is_scaled: bool = False

    @classmethod
    def fitting(cls, numbers: list[str], decimal: str, *, real: bool = False) -> "NumberFormat":
        bare = [_UNIT.sub("", text) for text in numbers]
        is_scaled = any(map(_ENDS_IN_SCALE.search, numbers))
        is_whole = not (real or is_scaled) and not any(
            re.search(f"[{decimal}eE]", text) or _overflows(text) for text in bare
        )
        has_points = any("." in text for text in bare)
        is_plain = (decimal == "." or (is_whole and not has_points)) and all(map(is_plain_number, numbers))
        return cls(decimal, is_whole, is_plain, tuple(units_of(numbers)), is_scaled)

    @property
    def type(self) -> str:
        return "BIGINT" if self.is_whole else "DOUBLE"

    def sql(self, text: str) -> str:
        """The number in `text`, or NULL where this format does not fit it exactly."""
        if self.is_plain and self.is_whole:
            return cast_if(
                text, self.type, _PLAIN_INTEGER, f"CAST(TRY_CAST({text} AS BIGINT) AS VARCHAR) = {text}"
            )
        if self.is_plain:
            # DuckDB's cast also takes `007`, `1_000` and `nan`, which the quick tests rule out too.
            usual = f"{text} >= '1' AND {text} < ':' AND NOT contains({text}, '_')"
            return cast_if(text, self.type, _PLAIN, usual)
        # A unit that the sample did not show stays in the text and fails the cast, so it gets noticed.
        bare = text
        for unit in sorted(self.units, key=len, reverse=True):
            bare = f"replace({bare}, {literal(unit)}, '')"
        for word, power in _SCALES.items() if self.is_scaled else ():
            bare = f"regexp_replace({bare}, '(?i){word}$', 'e{power}')"
        gap = "," if self.decimal == "." else "."
        dropped = literal(f"^[-+−– ({ODD_SPACES}]+|[{gap}'’) {ODD_SPACES}]|-{_SPACE}*$")
        bare = f"regexp_replace({bare}, {dropped}, '', 'g')"
        fits = f"regexp_full_match({text}, {literal(_written(self.decimal).pattern)})"
        if self.is_whole:
            fits += f" AND NOT regexp_matches({bare}, '[{self.decimal}eE]')"
        size = f"TRY_CAST(replace({bare}, ',', '.') AS {self.type})"
        sign = f"CASE WHEN regexp_matches({text}, {literal(_NEGATIVE)}) THEN -1 ELSE 1 END"
        return f"CASE {self._usual_case(text)} WHEN {fits} THEN {size} * {sign} END"

    def _usual_case(self, text: str) -> str:
        """Most values are digits, thousands marks and the column's unit, which is much quicker to read."""
        gap = "," if self.decimal == "." else "."
        pattern = f"(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+)"
        pattern += "" if self.is_whole else f"(?:[{self.decimal}][0-9]+)?"
        bare = f"replace({text}, '{gap}', '')"
        if self.decimal == ",":
            bare = f"replace({bare}, ',', '.')"
        if self.units in (("$",), ("€",), ("£",)):
            [unit] = self.units
            pattern = f"[{unit}]?{pattern}|{pattern} ?[{unit}]"
            bare = f"replace({bare}, '{unit}', '')"
        return f"WHEN regexp_full_match({text}, '{pattern}') THEN TRY_CAST({bare} AS {self.type})"
