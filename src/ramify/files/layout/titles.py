"""What the text above a table says that it is."""

from collections.abc import Iterable, Sequence

from ramify.files.layout.blocks import is_plainly_a_remark
from ramify.files.layout.grid import Block, Row

_MAX_CHARACTERS = 200


def titles_of(blocks: Sequence[Block]) -> list[str]:
    """The title of each of a page's tables. One that stands over the whole page is part of them all."""
    whole_page = _title_of_page(blocks) if len(blocks) > 1 else []
    return [join_titles(map(_line, [*whole_page, *block.above])) for block in blocks]


def join_titles(lines: Iterable[str]) -> str:
    distinct = dict.fromkeys(" ".join(line.split()).rstrip(":") for line in lines)
    title = ": ".join(filter(None, distinct))
    return title if len(title) <= _MAX_CHARACTERS else title[: _MAX_CHARACTERS - 1] + "…"


def _line(row: Row) -> str:
    text = " ".join(row.cell(position) for position in row.filled)
    if text.startswith("#"):
        return text.lstrip("#")
    return "" if is_plainly_a_remark(row) else text


def _title_of_page(blocks: Sequence[Block]) -> list[Row]:
    """The lines nearest the first table are its own, unless they stand further off than the others' do."""
    first, *others = blocks
    if all(block.is_summary for block in others):
        return first.above
    if _stands_apart(first) and not any(map(_stands_apart, others)):
        return first.above
    above = first.above
    gaps = [n for n in range(1, len(above)) if above[n].number > above[n - 1].number + 1]
    return above[: gaps[-1]] if gaps else []


def _stands_apart(block: Block) -> bool:
    below = block.header_rows or block.rows
    return bool(block.above and below) and below[0].number > block.above[-1].number + 1
