"""Takes out running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from ramify.files.documents.pdf.lines import Line

_MARGIN = 0.13
_MOST_LINES = 3
_MOST_UNNUMBERED_PAGES = 30
_LABEL = re.compile(r"(?i)(?!p[aá]g|seite|sid[ae]|str|sivu|sayfa|blad|sheet|slide|стр)[^\W\d]{4,} ")
"""What comes before the number in "Schedule 2", but not in "Page 2"."""
_Key = tuple[str, int | None, int]


def without_running_lines(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """A line runs if it stands apart at an edge and recurs there, the same but for the page's number.

    The first page keeps its header, which may be all that names the document.
    """
    keyed = [
        [
            (line, {*_keys_of(line, number)})
            for line in _at_edges(lines, body_size)
            if line.size <= 1.1 * body_size
        ]
        for number, lines in enumerate(pages)
    ]
    counts = Counter(key for page in keyed for key in {key for _, keys in page for key in keys})
    least = min(3, max(2, sum(map(bool, pages))))
    kept = []
    for number, (lines, candidates) in enumerate(zip(pages, keyed, strict=True)):
        running = {
            id(line)
            for line, keys in candidates
            if any(
                counts[key] >= least and not (number == 0 and key[1] is None and _is_top(line, lines))
                for key in keys
            )
        }
        edges = {id(line) for line, _ in candidates}
        top = max((line.bottom for line in lines if id(line) not in edges), default=0)
        headers = {
            id(line) for line, _ in candidates if number == 0 and _is_top(line, lines) and line.bottom > top
        }
        left = [line for line in lines if id(line) not in running]
        kept.append(sorted(left, key=lambda line: id(line) not in headers))  # Some programs write it last.
    return kept


def _is_top(line: Line, lines: list[Line]) -> bool:
    return 2 * sum(other.bottom < line.bottom for other in lines) >= len(lines) - 1


def _at_edges(lines: list[Line], body_size: float) -> Iterator[Line]:
    ordered = sorted(lines, key=lambda line: line.bottom)
    for inwards in (ordered, ordered[::-1]):
        apart = 0
        for count, line in enumerate(inwards[:_MOST_LINES], 1):
            if line.margin > _MARGIN:
                break
            is_small_print = count == 1 and line.size < 0.9 * body_size
            if (
                is_small_print
                or count == len(inwards)
                or abs(inwards[count].bottom - line.bottom) > 2 * line.size
            ):
                apart = count
        yield from inwards[:apart]


def _keys_of(line: Line, page: int) -> Iterator[_Key]:
    text, height = line.text, round(line.bottom / 6)
    yield text, None, height
    for found in re.finditer(r"(?<![\d.,])\d{1,5}(?![.,]?\d)", text):
        offset = int(found[0]) - page
        stands_alone = any(piece.text == found[0] for piece in line.pieces)
        is_label = _LABEL.fullmatch(text, 0, found.start())
        if stands_alone or (-_MOST_UNNUMBERED_PAGES <= offset <= 1 and not is_label):
            yield f"{text[: found.start()]}#{text[found.end() :]}", offset, height
        if stands_alone and len(line.pieces) == 2:  # Beside the name of a chapter, however short that is.
            yield "#", offset, height
