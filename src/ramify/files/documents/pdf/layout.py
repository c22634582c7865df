"""From a page's lines to its paragraphs and tables."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from ramify.files.documents.pdf.lines import Line

_PROSE_CHARACTERS = 25
_BULLETS = tuple("•◦▪‣●■\uf0b7")


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Most programs write one column after the other. Some write each line across both, which this undoes."""
    pairs = [line for line in lines if len(line.pieces) == 2 and _is_prose(line)]
    if len(pairs) < 3:
        return lines
    [(edge, count)] = Counter(round(line.pieces[1].left) for line in pairs).most_common(1)
    left_widths = sorted(line.pieces[0].right - line.pieces[0].left for line in pairs)
    right_widths = sorted(line.pieces[1].right - line.pieces[1].left for line in pairs)
    are_alike = 0.75 < left_widths[-1] / max(right_widths[-1], 1) < 1.33
    runs_on = all(
        3 * sum(not line.pieces[side].text[0].isupper() for line in pairs) > len(pairs) for side in (0, 1)
    )
    if count < 3 or not are_alike or not runs_on:
        return lines
    ordered: list[Line] = []
    waiting: list[Line] = []
    for line in lines:
        left = [piece for piece in line.pieces if piece.left < edge - 2]
        if len(line.pieces) > 2 or (left and left[-1].right > edge):
            ordered += [*waiting, line]
            waiting = []
            continue
        if left:
            ordered.append(replace(line, pieces=left))
        if right := [piece for piece in line.pieces if piece.left >= edge - 2]:
            waiting.append(replace(line, pieces=right))
    return ordered + waiting


def grouped(lines: list[Line]) -> list[list[Line]]:
    """Each group is a paragraph, a heading or a table."""
    steps = Counter(round((a.bottom - b.bottom) / max(a.size, 1), 1) for a, b in pairwise(lines))
    usual = next((step for step, count in steps.most_common() if 0.9 <= step <= 2.4 and count > 2), 1.2)
    in_tables = {id(line) for pair in pairwise(lines) if _are_rows(*pair) for line in pair}
    groups: list[list[Line]] = []
    for line in lines:
        last = groups[-1][-1] if groups else None
        if last is None:
            continues = False
        elif id(line) in in_tables or id(last) in in_tables:
            continues = _are_rows(last, line)
        else:
            continues = _runs_on(last, line, usual)
        if not continues:
            groups.append([])
        groups[-1].append(line)
    return groups


def rows_of(group: list[Line]) -> list[list[str]] | None:
    """A table's cells, each under the nearest of its fullest row's, so that an empty cell shifts no other."""
    if len(group) < 2 or not _are_rows(group[0], group[1]):
        return None
    columns = max((line.pieces for line in group), key=len)
    rows = []
    for line in group:
        cells = [""] * len(columns)
        for piece in line.pieces:
            overlaps = [min(piece.right, column.right) - max(piece.left, column.left) for column in columns]
            cells[overlaps.index(max(overlaps))] += f" {piece.text}"
        rows.append([piece.text for piece in line.pieces] if len(line.pieces) == len(columns) else cells)
    return rows


def _is_prose(line: Line) -> bool:
    return all(len(piece.text) >= _PROSE_CHARACTERS for piece in line.pieces)


def _are_rows(above: Line, below: Line) -> bool:
    """Whether gaps line up in them, other than the gap after a bullet."""
    if not 0 < above.bottom - below.bottom < 4 * above.size or below.text.startswith(_BULLETS):
        return False
    return any(
        min(b.left, d.left) - max(a.right, c.right) > 0.5 * above.size
        for a, b in pairwise(above.pieces)
        for c, d in pairwise(below.pieces)
    )


def _runs_on(last: Line, line: Line, usual_step: float) -> bool:
    if abs(last.size - line.size) > 0.1 * last.size or line.text.startswith(_BULLETS):
        return False
    step = (last.bottom - line.bottom) / max(last.size, 1)
    if step < 0:  # The top of the next column.
        return not last.text.endswith((".", "!", "?", "。")) and not line.text[0].isupper()
    return step <= 1.2 * usual_step
