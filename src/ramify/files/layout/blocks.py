"""Cuts a grid into its tables, each with its title, header, rows and footnotes."""

import re
from collections.abc import Sequence

from ramify.files.layout.grid import Block, Kind, Row, is_value, is_year, kind_of, value_columns
from ramify.files.layout.headers import find_header, is_data, join_header
from ramify.files.layout.totals import is_total_label
from ramify.files.reading import UnreadableFile

_FOOTNOTE = re.compile(
    r"[*†‡©#]|-{3}|`{3}|\(?\d+ (rows?|records?)\b|\(\w\) |\[\w\] |(sources?|notes?|quelle|fuente|nb)\b.{0,3}:"
    r"|(generated|exported|printed|created|downloaded|report generated|last updated) "
    r"|end of |page \d|copyright ",
    re.IGNORECASE,
)
_WINDOW = 300
_MAX_TITLE_ROWS = 5


def find_blocks(grid: Sequence[Row], header_row: int | None = None) -> list[Block]:
    """Every row that is not blank ends up in exactly one block, in one role."""
    rows = [row for row in grid if not row.is_blank]
    blank = {row.number for row in grid} - {row.number for row in rows}
    blocks: list[Block] = []
    at = 0
    while at < len(rows):
        if header_row is None or blocks:
            start, end = (at + offset for offset in find_header(rows[at : at + _WINDOW]))
        else:
            start, end = _chosen_header(rows, header_row)
        header = join_header(rows[start:end]) if end > start else None
        stop = _end_of_table(rows, end, rows[start:end], blank)
        body, below = split_footnotes(rows[end:stop], header, blank)
        block = Block(header, body, header_rows=rows[start:end], above=rows[at:start], below=below)
        if body:
            block.blank_rows = sum(number in blank for number in range(body[0].number, body[-1].number))
            block.stragglers = _stragglers(body, blank)
        blocks.append(block)
        at = stop
    return blocks


def split_footnotes(
    rows: list[Row], header: list[str] | None, blank: set[int]
) -> tuple[list[Row], list[Row]]:
    """Parts a table's rows from the remarks below them. A last row that is merely sparse is data."""
    start = len(rows)
    while start and _could_be_remark(rows[start - 1]):
        start -= 1
    width = sum(map(bool, header)) if header else max((len(row.filled) for row in rows[:10]), default=0)
    if width < 2:
        return rows, []
    above = rows[max(0, start - 30) : start]
    columns = value_columns(above)
    for index in range(start, len(rows)):
        row = rows[index]
        position = row.filled[0]
        text = row.cell(position)
        longest = max((len(other.cell(position)) for other in above), default=0)
        is_sentence = text.count(" ") >= 3 and len(text) > 1.5 * longest
        is_apart = row.number - 1 in blank and not any(other.number - 1 in blank for other in above[-3:][1:])
        is_out_of_place = position in columns and " " in text
        if is_plainly_a_remark(row) or is_sentence or (above and is_apart) or is_out_of_place:
            return rows[:index], rows[index:]
    return rows, []


def is_plainly_a_remark(row: Row) -> bool:
    text = row.cell(row.filled[0])
    return _FOOTNOTE.match(text) is not None and (" " in text or text.endswith((":", "-", "`")))


def _could_be_remark(row: Row) -> bool:
    filled = row.filled
    if len(filled) == 1:
        return not is_value(row.cell(filled[0])) and not is_total_label(row.cell(filled[0]))
    first = row.cell(filled[0])
    is_prose = ":" in first or ", " in row.text
    return len(filled) <= 3 and first[0].isalpha() and is_prose and is_plainly_a_remark(row)


def _stragglers(rows: list[Row], blank: set[int]) -> list[Row]:
    gaps = [n for n in range(1, len(rows)) if rows[n].number - 1 in blank]
    if not gaps or not 0 < len(rows) - gaps[0] <= min(_MAX_TITLE_ROWS, gaps[0] / 2):
        return []
    last = [row for row in rows[gaps[0] :] if not is_total_label(row.cell(row.filled[0]))]
    sparsest = min(len(row.filled) for row in rows[: gaps[0]])
    return last if any(len(row.filled) < sparsest for row in last) else []


def _chosen_header(rows: list[Row], number: int) -> tuple[int, int]:
    if number == 0:
        return 0, 0
    for index, row in enumerate(rows):
        if row.number == number:
            return index, index + 1
    raise UnreadableFile(f"row {number} is empty or missing, so it cannot be the header. Check --header-row.")


def _end_of_table(rows: list[Row], first: int, header_rows: list[Row], blank: set[int]) -> int:
    """The index at which the next table's title or header starts."""
    names = {row.cell(n).lower() for row in header_rows[:1] for n in row.filled}
    known: dict[int, Kind] | None = None
    for index in range(first + 1, len(rows)):
        row = rows[index]
        shared = len(names.intersection(cell.strip().lower() for cell in row.cells))
        if shared > 1 and shared >= 0.6 * len(names) and shared >= 0.6 * len(row.filled):
            return _start_of_title(rows, first, index, blank)
        is_apart = any(rows[n].number - 1 in blank for n in range(_title_run(rows, first, index), index + 1))
        changes_width = len(row.cells) != len(rows[index - 1].cells)
        if index + 1 == len(rows) or not (is_apart or changes_width):
            continue
        if known is None or index - first < 30:
            known = value_columns(rows[first : min(index, first + 30)])
        following = _run_from(rows, index + 1, blank)
        earlier = [*header_rows, *rows[first : min(index, first + 30)]]
        if _opens_table(row, following, earlier, known, is_apart=is_apart):
            return _start_of_title(rows, first, index, blank)
    return len(rows)


def _opens_table(
    row: Row, following: list[Row], earlier: list[Row], known: dict[int, Kind], *, is_apart: bool
) -> bool:
    filled = row.filled
    if len(filled) < 2 or not following or len(following[0].filled) < 2:
        return False
    if any(is_value(row.cell(n)) and not is_year(row.cell(n)) for n in filled) or is_data(row, following):
        return False
    if any(row.cell(n) == other.cell(n) for n in filled[1:] for other in following):
        return False
    heads = [n for n in value_columns(following) if kind_of(row.cell(n)) != "empty"]
    breaks = [n for n in known if kind_of(row.cell(n)) == "text"]
    old_extent = max(other.filled[-1] for other in earlier)
    has_own_width = filled[-1] != old_extent and all(
        other.filled[-1] == filled[-1] for other in following[:3]
    )
    if not is_apart:
        return bool(heads) and has_own_width and len(following[0].cells) == len(row.cells)
    if heads:
        # A row of data whose one number is a word, such as "pending", repeats its neighbours' labels.
        return has_own_width or len(heads) > 1 or not _shares_a_label(row, [*earlier[1:], *following])
    return len(breaks) > 1 or (has_own_width and (bool(breaks) or len(following) > 1))


def _shares_a_label(row: Row, others: list[Row]) -> bool:
    return any(row.cell(n) == other.cell(n) for n in row.filled for other in others)


def _run_from(rows: list[Row], start: int, blank: set[int]) -> list[Row]:
    run = rows[start : start + 30]
    return run[: next((n for n, row in enumerate(run) if n and row.number - 1 in blank), len(run))]


def _title_run(rows: list[Row], first: int, index: int) -> int:
    """Where the run of one-cell rows that ends just above `index` starts."""
    start = index
    while start > first + 1 and index - start < _MAX_TITLE_ROWS and _has_one_cell(rows[start - 1]):
        start -= 1
    return start


def _has_one_cell(row: Row) -> bool:
    return len(row.cells) - row.cells.count("") == 1


def _start_of_title(rows: list[Row], first: int, index: int, blank: set[int]) -> int:
    """Of the lone cells between two tables, the last group is the title; any before it are footnotes."""
    start = _title_run(rows, first, index)
    titles = [
        n for n in range(start, index) if rows[n].number - 1 in blank and not is_plainly_a_remark(rows[n])
    ]
    if not titles or (rows[index].number - 1 in blank and _is_sentence(rows[titles[-1]])):
        return index
    return titles[-1]


def _is_sentence(row: Row) -> bool:
    text = row.cell(row.filled[0])
    return text.endswith(".") and text.count(" ") > 5
