"""From a laid-out table to blocks. Where the markup does not say what the header is, it is worked out."""

from ramify.files.layout.blocks import find_blocks, split_footnotes
from ramify.files.layout.grid import Block, Row
from ramify.files.markup.elements import TableRow
from ramify.files.markup.spans import Line


def blocks_of(written: list[TableRow], lines: list[Line], header_row: int | None) -> list[Block]:
    grid = [_as_row(number, line, len(lines)) for number, line in enumerate(lines, 1)]
    rows = [row for row in grid if not row.is_blank]
    start = next((n for n, row in enumerate(rows) if not row.is_heading), 0)
    end = _end_of_header([written[row.number - 1] for row in rows], rows, start)
    if header_row is None and end > start:
        return _below_header(rows, start, end, lines)
    if header_row is None and all(
        _is_named_value(written[row.number - 1]) for row in rows if not row.is_heading
    ):
        return [Block(["field", "value"], rows[start:], above=rows[:start])]
    return find_blocks(grid, header_row)


def _as_row(number: int, line: Line, height: int) -> Row:
    """A cell that spans columns is in the first of them. A picture beside all the rows is in none."""
    cells = [
        ""
        if not cell or (n and cell is line[n - 1]) or (cell.has_picture and cell.rows >= max(5, height - 2))
        else cell.text
        for n, cell in enumerate(line)
    ]
    return Row(number, cells, is_heading=len(line) > 1 and line[0] is line[-1] and bool(cells[0]))


def _end_of_header(written: list[TableRow], rows: list[Row], start: int) -> int:
    end = start
    while end < len(rows) and written[end].is_header and not rows[end].is_heading:
        is_named_as_head = written[end].group_tag == "thead"
        if end > start and not is_named_as_head and rows[end].filled == [0] and len(rows[end].cells) > 1:
            break  # The label of a row that has no values.
        if not is_named_as_head and written[start].group_tag == "thead":
            break
        end += 1
    return start if end == len(rows) and written and written[-1].group_tag != "thead" else end


def _below_header(rows: list[Row], start: int, end: int, lines: list[Line]) -> list[Block]:
    header_rows, body = rows[start:end], rows[end:]
    columns = zip(*(lines[row.number - 1] for row in header_rows), strict=True)
    header = [
        " ".join(dict.fromkeys(cell.text for cell in column if cell and cell.text)) for column in columns
    ]
    stop = len(body)
    while stop and body[stop - 1].is_heading:
        stop -= 1
    data, footnotes = split_footnotes(body[:stop], header, set())
    blocks = [Block(header, [], header_rows, above=rows[:start], is_header_marked=True)]
    repeats = {tuple(row.cells) for row in header_rows}
    for row in data:
        if tuple(row.cells) not in repeats:
            blocks[-1].rows.append(row)
        elif blocks[-1].rows:
            blocks.append(Block(header, [], header_rows, is_header_marked=True))
    blocks[-1].below = footnotes + body[stop:]
    return blocks


def _is_named_value(row: TableRow) -> bool:
    return [cell.is_header for cell in row.cells] == [True, False]
