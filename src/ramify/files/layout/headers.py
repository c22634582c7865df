"""Tells titles from headers, and headers from data."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from ramify.files.layout.grid import Row, is_right_below, is_value, is_year, kind_of, value_columns

_LOOK_AHEAD = 30
_MAX_TITLE_ROWS = 200
_MAX_HEADER_ROWS = 4


def find_header(rows: Sequence[Row]) -> tuple[int, int]:
    """Where the header starts and ends among rows that are not blank. It is empty if there is none."""
    start = next((n for n in range(min(len(rows), _MAX_TITLE_ROWS)) if not _is_title(rows, n)), 0)
    body = _run_below(rows, start)
    if is_data(rows[start], body):
        return (
            (start - 1, start)
            if start > 0 and _names_some_columns(rows[start - 1], rows[start], body)
            else (start, start)
        )
    end = start + 1
    while end - start < _MAX_HEADER_ROWS and end < len(rows) and _continues_header(rows, start, end):
        end += 1
    if start > 0 and _labels_groups(rows[start - 1], rows[start]):
        start -= 1
    return start, end


def join_header(rows: Sequence[Row]) -> list[str]:
    """Joins the lines of a header. A label that spans columns is given to each of them."""
    width = max(len(row.cells) for row in rows)
    lines = [[row.cell(position) for position in range(width)] for row in rows]
    for depth, line in enumerate(lines[:-1]):
        for position in range(1, width):
            has_names_below = all(any(low[n] for low in lines[depth + 1 :]) for n in (position - 1, position))
            is_same_group = all(high[position] == high[position - 1] for high in lines[:depth])
            # In `Region,Q1,` over `,Units,Value` the stub has nothing below it, so it does not spread.
            if not line[position] and has_names_below and is_same_group:
                line[position] = line[position - 1]
    return [" ".join(part for part in parts if part not in ("", "-")) for parts in zip(*lines, strict=True)]


def is_data(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row holds numbers and dates in the same columns as the rows below it."""
    if not body:
        return len(row.filled) > 1 and 2 * sum(is_value(row.cell(n)) for n in row.filled) > len(row.filled)
    columns = {n: kind for n, kind in value_columns(body).items() if kind_of(row.cell(n)) != "empty"}
    alike = [n for n, kind in columns.items() if kind_of(row.cell(n)) == kind]
    if not alike or len(alike) < 0.75 * len(columns):
        return False
    cells = [row.cell(n) for n in alike]
    if all(map(is_year, cells)) and not all(is_year(below.cell(alike[0])) for below in body[:3]):
        return False
    # Columns may be named by consecutive years, months or weeks.
    is_series = len(cells) > (1 if is_year(cells[0]) else 2) and _counts_up(cells)
    if not is_series or all(_counts_up([below.cell(n) for n in alike]) for below in body[:3]):
        return True
    return len(alike) == len(row.filled) and cells[0] != "0" and bool(row.cell(0)) and not is_year(cells[0])


def _counts_up(cells: list[str]) -> bool:
    are_counts = all(cell.isdecimal() and len(cell) < 5 for cell in cells)
    return are_counts and all(int(b) - int(a) == 1 for a, b in pairwise(cells))


def _names_some_columns(row: Row, first: Row, body: Sequence[Row]) -> bool:
    """Whether what passed for a title above rows of data is a header with most of its names missing."""
    if len(row.filled) > 1:
        return not is_data(row, body)
    return len(row.cells) > 1 and is_right_below(first, row) and " " not in row.cell(row.filled[0])


def _run_below(rows: Sequence[Row], index: int) -> Sequence[Row]:
    """The rows below one, as far as a gap, beyond which another table may start."""
    below = rows[index + 1 : index + 1 + _LOOK_AHEAD]
    gap = next((n for n in range(2, len(below)) if not is_right_below(below[n], below[n - 1])), len(below))
    return below[:gap]


def _is_title(rows: Sequence[Row], index: int) -> bool:
    row, below = rows[index], rows[index + 1 : index + 1 + _LOOK_AHEAD]
    filled = row.filled
    wide = [len(each.filled) for each in below if len(each.filled) > 1]
    if not wide:
        return len(filled) == 1 and len(below) > 1 and _precedes_lone_column(row, below)
    usual = median_high(wide)
    if len(filled) == 1:
        names_only_values = filled == [1] and usual == 2 and is_data(below[0], below[1:])
        return not names_only_values
    first = row.cell(filled[0])
    is_comment = first.startswith("#") and len(first) > 1
    if is_comment and (re.match("# |#.*:$", below[0].cell(0)) or len(filled) != usual):
        return not is_data(below[0], below[1:])
    if len(filled) == 2 and first.endswith(":") and not row.cell(filled[1]).endswith(":"):
        return any(not each.cell(each.filled[0]).endswith(":") for each in below)
    return len(filled) < usual and _precedes_wider_header(row, below, usual)


def _precedes_wider_header(row: Row, below: Sequence[Row], width: int) -> bool:
    place, header = next((n, other) for n, other in enumerate(below) if len(other.filled) >= width)
    if row.filled[-1] >= header.filled[-1] or (place > 1 and _heads_values(row, below[:place])):
        return False
    is_apart = header.number - row.number > place + 1
    is_much_narrower = 2 * len(row.filled) <= width
    if value_columns(body := below[place + 1 :]):
        return (is_apart or is_much_narrower or len(row.filled) == 2) and not is_data(header, body)
    return (is_apart or is_much_narrower) and not any(is_value(header.cell(n)) for n in header.filled)


def _precedes_lone_column(row: Row, below: Sequence[Row]) -> bool:
    is_apart = below[0].number > row.number + 1 and below[1].number == below[0].number + 1
    return is_apart and not is_value(below[0].cell(below[0].filled[0])) and " " in row.cell(row.filled[0])


def _heads_values(row: Row, body: Sequence[Row]) -> bool:
    return any(kind_of(row.cell(n)) == "text" for n in value_columns(body)) and not any(
        each.cell(0).endswith(":") for each in body
    )


def _continues_header(rows: Sequence[Row], start: int, index: int) -> bool:
    upper, row, body = rows[index - 1], rows[index], rows[index + 1 : index + 1 + _LOOK_AHEAD]
    if [row.cell(n) for n in row.filled] == [upper.cell(n) for n in upper.filled]:
        return True
    if {row.cell(n) for n in row.filled} == {"-"} and not row.cell(0):
        return True  # A row of units, none of which applies.
    fills_gaps = any(not any(above.cell(n) for above in rows[start:index]) for n in row.filled if n > 0)
    if not (fills_gaps or is_right_below(row, upper)):
        return False
    columns = value_columns(body)
    labels = [n for n in row.filled if n in columns and kind_of(row.cell(n)) != "empty"]
    if fills_gaps and labels and all(is_year(row.cell(n)) for n in labels) and not is_data(row, body):
        return True
    if any(is_value(row.cell(n)) for n in row.filled) or row.filled == [0]:
        return False
    if any(row.cell(n) == other.cell(n) for n in labels or row.filled for other in body):
        return False
    lacks_stub = not row.cell(0) and all(other.cell(0) for other in body[:5])
    if not labels:
        return fills_gaps and lacks_stub and bool(body)
    are_units = all(row.cell(n)[0] in "([" or len(row.cell(n)) == 1 for n in labels)
    repeats = len({upper.cell(n) for n in upper.filled}) < len(upper.filled)
    is_distinct = len({row.cell(n) for n in labels}) > 1
    return fills_gaps or lacks_stub or are_units or repeats or (is_distinct and len(labels) == len(columns))


def _labels_groups(above: Row, header: Row) -> bool:
    """Whether a sparse row just above the header names groups of its columns."""
    filled = above.filled
    if header.number != above.number + 1 or filled in ([0], [0, 1]) or filled[-1] > header.filled[-1]:
        return False
    names = [header.cell(n) for n in header.filled]
    repeats = len(set(names)) < len(names)
    is_in_margin = filled[0] <= header.filled[0] and len(filled) == 1
    if is_in_margin or above.cell(filled[0]).endswith(":"):
        return False
    return repeats or (len(filled) > 1 and filled[0] > header.filled[0])
