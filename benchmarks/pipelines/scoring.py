"""Whether the tables that a system wrote are exactly the expected ones."""

import csv
import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

Agreement = np.ndarray
"""True at [i, j] where expected row i agrees with given row j."""


@dataclass(frozen=True)
class Expected:
    table: pd.DataFrame
    """Unrounded. A column's dtype says whether it is compared as numbers, as dates or as text."""
    name: str | None = None
    """The table's name, if the goal gives one."""
    columns_named: bool = True
    """If not, any one-to-one matching of the columns will do."""
    sorted_by: Sequence[str] = ()
    """The columns of the order that the goal asks for. Rows that tie in them may come in any order."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """The rounding that the goal states. Values are compared at it, and a half may go either way."""


@dataclass(frozen=True)
class Output:
    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    """As in a CSV file: an empty cell is the empty text."""


def read_output(file: Path) -> Output:
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        header, *rows = [row or [""] for row in csv.reader(lines)] or [[]]
    return Output(file.stem, header, rows)


def first_difference(expected: Sequence[Expected], outputs: Sequence[Output]) -> str | None:
    """None if each expected table is matched by an output of its own. Further outputs do no harm."""
    matches = []
    for wanted in expected:
        found = {
            at: _difference(wanted, output)
            for at, output in enumerate(outputs)
            if wanted.name in (None, output.name.casefold())
        }
        if not found:
            names = [output.name for output in outputs]
            return f"no output named {wanted.name}, only {names}" if names else "no output"
        matches.append([at for at, difference in found.items() if difference is None])
        if not matches[-1]:
            names = wanted.table.columns.str.casefold()
            likest = max(found, key=lambda at: names.isin(_folded(outputs[at].columns)).sum())
            return f"{outputs[likest].name}: {found[likest]}"
    if any(len(set(chosen)) == len(chosen) for chosen in itertools.product(*matches)):
        return None
    return "one output stands for two expected tables"


def _difference(wanted: Expected, output: Output) -> str | None:
    names, given = _folded(wanted.table.columns), _folded(output.columns)
    if len(given) != len(names) or (wanted.columns_named and sorted(given) != sorted(names)):
        return f"columns {list(output.columns)}, expected {list(wanted.table.columns)}"
    if len(output.rows) != len(wanted.table):
        return f"{len(output.rows)} rows, expected {len(wanted.table)}"
    if any(len(row) != len(given) for row in output.rows):
        return "a row has more or fewer cells than the header"
    if not wanted.columns_named and _some_matching_fits(wanted, output):
        return None
    if sorted(given) != sorted(names):
        return f"no matching of the columns {list(output.columns)} gives the expected rows"
    places = {column: given.index(column.casefold()) for column in wanted.table}
    return _row_difference(wanted, output, places)


def _row_difference(wanted: Expected, output: Output, places: Mapping[str, int]) -> str | None:
    cells = {column: _agreement(wanted, column, output, at) for column, at in places.items()}
    partners = _partners(np.logical_and.reduce(list(cells.values())))
    if len(missing := np.flatnonzero(partners < 0)):
        row, spare = missing[0], sorted(set(range(len(partners))) - set(partners))
        nearest = max(spare, key=lambda other: sum(cell[row, other] for cell in cells.values()))
        column = next(column for column, cell in cells.items() if not cell[row, nearest])
        value = wanted.table[column].iloc[row]
        return (
            f"{len(missing)} of {len(partners)} rows differ; in {list(output.rows[nearest])}, "
            f"{column} should be {'empty' if pd.isna(value) else value}"
        )
    if not all(cells[column].diagonal().all() for column in wanted.sorted_by):
        return f"the rows are right, but not in the order of {', '.join(wanted.sorted_by)}"
    return None


def _some_matching_fits(wanted: Expected, output: Output) -> bool:
    def extend(columns: Sequence[str], free: set[int], so_far: Agreement) -> bool:
        if not columns:
            return True
        for at in free:
            cells = _agreement(wanted, columns[0], output, at)
            if columns[0] in wanted.sorted_by and not cells.diagonal().all():
                continue
            both = so_far & cells
            if (_partners(both) >= 0).all() and extend(columns[1:], free - {at}, both):
                return True
        return False

    rows, columns = wanted.table.shape
    return extend(list(wanted.table.columns), set(range(columns)), np.ones((rows, rows), dtype=bool))


def _partners(agreement: Agreement) -> np.ndarray:
    """A given row for each expected one, or -1. Sorting would not do: near-equal numbers sort either way."""
    return maximum_bipartite_matching(csr_matrix(agreement), perm_type="column")


def _agreement(wanted: Expected, column: str, output: Output, at: int) -> Agreement:
    values, texts = wanted.table[column], [row[at] for row in output.rows]
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)[:, None]
        if column in wanted.decimals:
            digits = wanted.decimals[column]
            given = [round(_number(text), digits) for text in texts]
            slack = 0.5 * 10.0**-digits + 1e-9 + 1e-12 * abs(numbers)
        else:
            given = [_number(text) for text in texts]
            # A relative tolerance would let a large id or count be out by one.
            slack = 1e-9 + (0 if pd.api.types.is_integer_dtype(values) else 1e-6 * abs(numbers))
        same = abs(numbers - np.array(given)) <= slack
    elif pd.api.types.is_datetime64_dtype(values):
        same = _equal([value.to_pydatetime() for value in values], [_moment(text) for text in texts])
    else:
        same = _equal(list(values), texts)
    return np.where(values.isna().to_numpy()[:, None], np.array([not text for text in texts], bool), same)


def _equal(values: Sequence[Any], others: Sequence[Any]) -> Agreement:
    codes = {value: code for code, value in enumerate(values)}
    return np.equal.outer([codes[value] for value in values], [codes.get(other, -1) for other in others])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _folded(names: Collection[str]) -> list[str]:
    return [name.casefold() for name in names]
