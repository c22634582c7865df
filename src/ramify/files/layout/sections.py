"""Headings that divide a table into sections: among its rows, or in the corner of a repeated header."""

from dataclasses import replace
from itertools import pairwise

from ramify.files.layout.blocks import is_plainly_a_remark
from ramify.files.layout.grid import Block, Row, is_right_below, kind_of, value_columns
from ramify.files.layout.totals import is_total_label


def split_sections(block: Block) -> tuple[list[Row], list[str]]:
    """The rows that are not headings, and the heading that each is under. No headings, if there are none."""
    numbers = {row.number for row in block.rows if row.is_heading} or _evident_headings(block)
    if not numbers:
        return block.rows, []
    rows, headings, current = [], [], ""
    for row in block.rows:
        if row.number in numbers:
            current = row.cell(row.filled[0]).rstrip(":")
        else:
            rows.append(row)
            headings.append(current)
    return rows, headings


def with_heading_out_of_header(block: Block, previous: Block) -> Block:
    """After a titled `Year,Units`, a header `South,Units` above the same years has its title in it."""
    own, earlier = block.header, previous.header
    if not (own and earlier and previous.above) or block.above or len(block.header_rows) != 1:
        return block
    if not own[0] or own[0] == earlier[0] or own[1:] != earlier[1:] or not any(own[1:]):
        return block
    values, known = ({row.cell(0) for row in each.rows} for each in (block, previous))
    if 0 not in value_columns(block.rows) or 2 * len(values & known) <= len(values):
        return block
    heading = Row(block.header_rows[0].number, [own[0]])
    return replace(block, header=[earlier[0], *own[1:]], above=[heading])


def _evident_headings(block: Block) -> set[int]:
    """A lone label may as well be a row whose values are missing, so it takes a sign of being more."""
    rows = block.rows
    if not (block.header and rows and rows[0].filled == [0]):
        return set()
    places = [n for n, row in enumerate(rows) if row.filled == [0]]
    groups = [rows[start + 1 : end] for start, end in pairwise([*places, len(rows)])]
    headings, others = [rows[n] for n in places], [row for group in groups for row in group]
    texts = [row.cell(0) for row in headings]
    if len(groups) < 2 or not all(groups) or not value_columns(others):
        return set()
    if any(map(is_plainly_a_remark, headings)) or any(map(is_total_label, texts)):
        return set()
    labels = [{row.cell(0) for row in group} for group in groups]
    if any(not each.isdisjoint(texts) for each in labels[:100]):
        return set()
    gaps = {n for n in range(1, len(rows)) if not is_right_below(rows[n], rows[n - 1])}
    is_evident = (
        gaps == set(places[1:])
        or all(text.endswith(":") for text in texts)
        or (0 in value_columns(others) and all(kind_of(text) == "text" for text in texts))
        or (len(labels[0]) > 1 and all(each == labels[0] for each in labels))
        or (all(map(_is_indented, others)) and not any(map(_is_indented, headings)))
    )
    return {row.number for row in headings} if is_evident else set()


def _is_indented(row: Row) -> bool:
    return not row.cells[0][:1].strip()
