"""The names that a goal gives to the tables and columns that it asks for."""

import keyword
import re
from collections.abc import Collection
from itertools import islice

from ramify.files.names import plain_identifier
from ramify.teams.data.grounding.schema import is_reserved

_NAME = r"""[`'"*]*([A-Za-z]\w*)(?:\.csv|\.xlsx)?[`'"*]*"""
_CODE_NAME = (
    r"""[`'"*]*((?<=[`'"*])[A-Za-z]\w*|[A-Za-z]\w*_\w+|[A-Za-z]\w*(?=\.csv))(?:\.csv|\.xlsx)?[`'"*]*"""
)
_TABLE = r"(?:table|file|output|result|mart|model)"
_TABLE_NAMES = [
    rf"\b(?:{_TABLE}|one|another),? (?:called|named) {_NAME}",
    rf"\b(?:call|name) (?:the|that|this) {_TABLE} {_NAME}",
    rf"\b(?:save|write|store|output)(?: it| that| them| this| those| these| the [\w ]{{1,30}}?)? (?:as|"
    rf"to|into) (?:a table )?{_CODE_NAME}",
    rf"\b(?:a|one|the|second|first|another) (?:\w+ )?{_TABLE}[,:]? {_CODE_NAME}(?=[,:]| with| that|"
    r" which| of| holding| containing| listing| showing| giving)",
    rf"\b(?:in|into|to|as) {_CODE_NAME}(?=: | \(\w+, )",
    rf"(?:\b(?:build|create|make|produce)|\btables?:) {_CODE_NAME}(?=[,:]| with| from| \()",
    rf"(?:^|[:;,] (?:and )?|\bthe ){_NAME}(?: {_TABLE})?(?::|,? (?:has|holds|with|"
    r"should have|gets|is)| \(|,) ?(?:exactly )?one row\b",
    r"^(?-i:([a-z]\w*)) (?:should|must|is to|will) (?:list|cover|hold|contain|summari[sz]e|roll up)\b",
    r"^([A-Za-z]\w*_\w+)(?:: | with | lists | holds )(?=.*(?:,| and ))",
]
_NOT_A_NAME = re.compile(
    r"it|table|result|output|that|which|this|each|one|first|second|other|mart|file", re.I
)
_OPENS_A_LIST = re.compile(
    r"(?:\b(?:columns?|fields)(?: should be| must be| are| named| called)?[:,]? |"
    r"\b(?:with|of|as|output|want|need|give me|give|list|show|return|only|just|"
    r"keep|showing|holding|containing|listing) |: |\()",
    re.I,
)
_ADDS_TO = re.compile(
    r"\b(add\w*|new|plus|extra|drop|remove|rename|fill|same|sum|total|mean|average|trim|difference|ratio|"
    r"product|convert)\b(?! \w+ (with|as)\b)[^.,:]{0,25}$",
    re.I,
)
_LONGEST_LIST = 900
_MOST_LISTS = 40
_ITS_FORM = re.compile(r" (as|like|in the form) (YYYY|\d{4}|an? (ISO|date|number))")
_AROUND_AN_ITEM = re.compile(r"^(?:then|also|finally|lastly|plus) | (?:please|only|thanks)$", re.I)
_ITEM = re.compile(rf"{_NAME}(?: \((.*?)\)| = (.*))?")
_DESCRIBED = re.compile(
    r"\|? ?(`?[A-Za-z]\w*+`?(?:(?:, | and )`?[A-Za-z]\w*+`?){0,20}) ?(?::|"
    r" \| | [-–=] ) ?(.+?)[ |]*"
)


def table_named(text: str) -> str | None:
    found = (match for pattern in _TABLE_NAMES for match in re.finditer(pattern, text, re.I))
    name = next((match[1] for match in found if not _NOT_A_NAME.fullmatch(match[1])), None)
    return name and step_name(name)


def step_name(wish: str) -> str:
    """It is also the name of a file, a SQL table and a Python parameter."""
    name = re.sub(r"^[^a-z]+|[^a-z0-9_]|_rejected$", "", plain_identifier(wish))[:50] or "data"
    return f"{name}_data" if keyword.iskeyword(name) or is_reserved(name) else name


def columns_named(lines: str, text: str) -> tuple[dict[str, str], str]:
    """The columns that a goal lists, each with what is said of it; and its words from that list on."""
    described: dict[str, str] = {}
    for line in lines.split("\n"):
        if (found := _DESCRIBED.fullmatch(line)) and not table_named(line):
            names = [name for name in re.findall(r"\w+", found[1]) if name != "and"]
            described |= {
                name: found[2] for name in names if name.lower() not in ("column", "columns", "note")
            }
    if len(described) > 2 and any(name[0].islower() or "_" in name for name in described):
        return described, ""
    best: tuple[dict[str, str], str] = ({}, "")
    for opening in islice(_OPENS_A_LIST.finditer(text), _MOST_LISTS):
        before, after = text[: opening.start()][-40:], text[opening.end() :][:_LONGEST_LIST]
        columns = {} if _ADDS_TO.search(before) else _listed(after)
        is_plain = "olumn" in opening[0] or len(code_names(" ".join(columns))) > 0 or len(columns) > 2
        is_plain |= bool(table_named(before))
        if len(columns) > 1 and is_plain and len(columns) >= len(best[0]):
            best = (columns, best[1] or text[max(text.rfind(". ", 0, opening.start()), 0) :])
    return best


def _listed(text: str) -> dict[str, str]:
    """Single words between commas. Once two show it to be a list, also the names in its longer items."""
    columns: dict[str, str] = {}
    sentence = re.split(r"[.;?](?: |$)(?![^()]*\))", text)[0]
    sentence = re.sub(r"^([^(]*)\).*", r"\1", sentence)
    for item in re.split(r"(?:,? and |, )(?![^()]*\))", sentence):
        found = _ITEM.match(item := _AROUND_AN_ITEM.sub("", item.strip()))
        is_whole = found is not None and found.end() == len(item)
        is_whole |= found is not None and bool(_ITS_FORM.match(item, found.end()))
        if found and (is_whole or "_" in found[1] or (columns and re.match(r"[A-Z]\w+ (of|in|as) ", item))):
            columns[found[1]] = found[2] or found[3] or ""
        elif len(columns) < 2 or re.match(r"(sort|order|round|with|where|for|only)\w*\b", item):
            break
        else:
            names = code_names(item) + re.findall(r" as (?!an?$)(\w+)$", item)
            columns |= {name: item for name in names if name not in columns}
    return columns


def said_of(name: str, text: str, names: Collection[str]) -> list[str]:
    """The words that follow a column's name wherever it is listed, up to the next column or sentence."""
    others = "|".join(re.escape(one) for one in {*names} - {name})
    ending = (
        rf"(?=\n|[.;](?: |$)(?![^()]*\))|(?:,| and)(?: and)?(?: then)? `?(?:{others or '$'})\b(?![^()]*\))|$)"
    )
    return re.findall(rf"(?<!\w){re.escape(name)}\b(?=(.*?){ending})", text, re.I)


def code_names(text: str) -> list[str]:
    """Words that can only be names: `net_sales`, or any in backticks."""
    found = re.findall(r"`([A-Za-z]\w*)`|(?<![\w'\"./])([A-Za-z]\w*_\w+)(?![\w(]|\.\w)", text)
    return list(dict.fromkeys(one or other for one, other in found))
