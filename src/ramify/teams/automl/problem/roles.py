"""What each column is: a feature of some kind, an id, or of no use."""

import re
from dataclasses import dataclass, field

import numpy as np

from ramify.files.names import names_a_key
from ramify.recipes.prediction.sheets import Sheet
from ramify.teams.automl.problem.goal import columns_after
from ramify.words import split

_COUNTS_ROWS = re.compile(r"(row|index|idx|unnamed|column|no|nr|serial|record)( (number|no|num|\d+))?")


@dataclass
class Roles:
    kinds: dict[str, str] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    unwanted: dict[str, str] = field(default_factory=dict)
    """The kinds of those that the goal leaves out. They may still tie rows together."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by column."""
    trusted: list[str] = field(default_factory=list)


def kind_of(sheet: Sheet, name: str) -> str:
    if sheet.types[name].startswith(("DATE", "TIMESTAMP")):
        return "date"
    if sheet.types[name] == "BOOLEAN":
        return "category"
    numbers = sheet.column(name, "number")
    odd, given = sheet.misfits(name, numbers), np.isfinite(numbers)
    is_marked_blank = len(set(odd)) <= 2 and len(np.unique(numbers[given])) > 10  # such as "?"
    if given.any() and (not len(odd) or is_marked_blank):
        return "number"
    texts = [text for text in set(sheet.cells[name]) if isinstance(text, str)]
    is_prose = len(texts) > max(30, len(sheet) / 10) and np.mean([text.count(" ") for text in texts]) >= 3
    return "words" if is_prose else "category"


def find_roles(goal: str, sheet: Sheet, target: str) -> Roles:
    roles = Roles(trusted=columns_after("keep|keeping|trust|trusting", goal, sheet.cells))
    unwanted = columns_after(
        "ignore|ignoring|without(?: using)?|exclude|excluding|except|drop|leav(?:e|ing) out|(?:not|t) use",
        goal,
        sheet.cells,
    )
    for name in sheet.cells:
        if name in (target, sheet.origin):
            continue
        kind = kind_of(sheet, name)
        distinct = set(sheet.cells[name])
        if name not in roles.trusted and _is_an_id(sheet, name, kind):
            roles.ids.append(name)
        elif name in unwanted:
            roles.left_out[name] = "the goal says so"
            roles.unwanted[name] = _as_a_code(name, kind)
        elif len(distinct) == 1:
            roles.left_out[name] = "it is empty" if distinct == {None} else "it never varies"
        else:
            roles.kinds[name] = kind if name in roles.trusted else _as_a_code(name, kind)
    return roles


def _as_a_code(name: str, kind: str) -> str:
    is_a_code = names_a_key(name) or " ".join(split(name)) in (
        "patient",
        "subject",
        "participant",
        "user",
        "customer",
    )
    return "category" if kind == "number" and is_a_code else kind


def _is_an_id(sheet: Sheet, name: str, kind: str) -> bool:
    given = [cell for cell in sheet.cells[name] if cell is not None]
    if kind in ("date", "words") or len(given) < 0.9 * len(sheet) or len(set(given)) < 0.9 * len(given):
        return False
    if kind == "category" or names_a_key(name):
        return True
    numbers = sheet.column(name, "number")
    is_a_count = np.mean(np.diff(np.sort(numbers)) == 1) > 0.5
    return bool((numbers % 1 == 0).all() and (is_a_count or _COUNTS_ROWS.fullmatch(" ".join(split(name)))))
