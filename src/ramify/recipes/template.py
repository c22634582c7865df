"""The answer's text: a template made by code or by the user, filled from the result."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from pydantic import JsonValue

from ramify.errors import UsageError
from ramify.files import Rows
from ramify.recipes.query import kind_of
from ramify.recipes.recipe import Recipe, Template, Value
from ramify.recipes.wording import arranged, cell_text, readable, row_text

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_FORMATTED = re.compile(r"(.*):(,?\.\d[f%])", re.DOTALL)
_LIST_CHARACTERS = 200
_BUILT_IN = ("row_count", "first_rows")


def make_template(columns: Sequence[str], *, led: bool) -> Template:
    names = [readable(label).replace("{", "{{").replace("}", "}}") for label in columns]
    cells = [f"{{{_field_name(columns, at)}}}" for at in range(len(columns))]
    if len(columns) == 1:
        one, many = f"{names[0]}: {cells[0]}.", f"{names[0]} ({{row_count}} rows): {{first_rows}}."
    else:
        one = arranged(names, cells, led=led).removesuffix(", …") + "."
        many = "{row_count} rows. {first_rows}."
    return Template(one_row=_capitalised(one), many_rows=_capitalised(many), no_rows="No rows match.")


def is_led(rows: Rows) -> bool:
    return kind_of(rows.types[0]) in ("text", "date")


def choose_template(recipe: Recipe, rows: Rows, values: Mapping[str, Value]) -> tuple[str, list[str]]:
    """The template for this result, and warnings. One made by code follows the columns when they change."""
    shape = {0: "no_rows", 1: "one_row"}.get(rows.row_count, "many_rows")
    made: str = getattr(make_template(rows.columns, led=is_led(rows)), shape)
    written: str | None = getattr(recipe.answer, shape)
    before = recipe.contract.result or rows.columns
    if not written or any(written == getattr(make_template(before, led=led), shape) for led in (True, False)):
        return made, []
    try:
        fill(written, rows, values)
    except UsageError as error:
        return made, [f"The recipe's answer.{shape} was not used: {error}"]
    return written, []


def fill(template: str, rows: Rows, values: Mapping[str, Value]) -> str:
    text = _filled(template, lambda field: _field_text(field, rows, values))
    return text[:-1] if template.endswith("}.") and text.endswith(("..", "….")) else text


def fill_exactly(template: str, rows: Rows) -> str:
    """From the first row, with nothing rounded, grouped or cut short. Raises `UsageError`."""
    return _filled(template, lambda field: _cell(field, rows, {}, lambda _, value: _exact_text(value)))


def _exact_text(value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(map(_exact_text, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


def _filled(template: str, text_of: Callable[[str], str]) -> str:
    return _FIELD.sub(lambda match: match[0][0] if match[1] is None else text_of(match[1]), template)


def _field_text(field: str, rows: Rows, values: Mapping[str, Value]) -> str:
    if field == "row_count":
        return f"{rows.row_count:,}"
    if field == "first_rows":
        return _first_rows(rows)
    return _cell(field, rows, values, cell_text)


def _cell(field: str, rows: Rows, values: Mapping[str, Value], shown: Callable[[str, JsonValue], str]) -> str:
    cells: dict[str, tuple[str, JsonValue]] = {
        name: (name, value.isoformat() if isinstance(value, date) else value)
        for name, value in values.items()
    }
    for at, label in reversed(list(enumerate(rows.columns))):
        cells[label.lower()] = cells[f"#{at + 1}"] = (label, rows.rows[0][at] if rows.rows else None)
    formatted = None if field.lower() in cells else _FORMATTED.fullmatch(field)
    name = (formatted[1] if formatted else field).lower()
    if name not in cells:
        raise UsageError(f"it names {{{field}}}, but the result's columns are {', '.join(rows.columns)}.")
    label, value = cells[name]
    if formatted and isinstance(value, int | float):
        return format(value, formatted[2])
    return shown(label, value)


def _first_rows(rows: Rows) -> str:
    is_list = len(rows.columns) == 1
    texts: list[str] = []
    for row in rows.rows[: 10 if is_list else 5]:
        text = row_text(rows.columns, row)
        if texts and sum(map(len, texts)) + len(text) > _LIST_CHARACTERS:
            break
        texts.append(text)
    if len(texts) < rows.row_count:
        texts.append("…")
    joined = (", " if is_list and not any("," in text for text in texts) else "; ").join(texts)
    return joined if is_list or not rows.rows or isinstance(rows.rows[0][0], str) else _capitalised(joined)


def _field_name(columns: Sequence[str], at: int) -> str:
    label = columns[at]
    is_plain = re.fullmatch(r"[\w ]+", label) and label not in _BUILT_IN
    return label if is_plain and [c.lower() for c in columns].count(label.lower()) == 1 else f"#{at + 1}"


def _capitalised(text: str) -> str:
    """Not where that would respell a name such as iPhone."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
