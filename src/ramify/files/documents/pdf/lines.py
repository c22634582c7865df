"""A page's lines in the order in which they were written, each parted at its wide gaps."""

import ctypes
import math
from dataclasses import dataclass
from statistics import median_low, mode
from typing import Any

from ramify.files.documents.document import RAISED, one_line

_BROKEN_WORD = "\x02\ufffe"
"""PDFium puts one of these for a hyphen that ends a line, and leaves the line's end out."""
_Box = tuple[float, float, float, float]


@dataclass
class Piece:
    text: str
    left: float
    right: float


@dataclass
class Line:
    pieces: list[Piece]
    bottom: float
    size: float
    margin: float
    """How far it is from the nearer of the page's top and bottom, as a share of the page's height."""

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


def lines_of(page: Any) -> list[Line]:
    """Places are given as if the page were turned so that most of its text is upright."""
    import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

    text_page = page.get_textpage()
    handle, count = text_page.raw, text_page.count_chars()
    rectangle, matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()

    def size_and_turns(index: int) -> tuple[float, int]:
        pdfium.FPDFText_GetMatrix(handle, index, ctypes.byref(matrix))
        size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        return size, round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4

    characters = [chr(min(pdfium.FPDFText_GetUnicode(handle, n), 0x10FFFF)) for n in range(count)]
    inked = [n for n, character in enumerate(characters) if not character.isspace()]
    if not inked:
        return []
    turns = mode(size_and_turns(n)[1] for n in inked[:: len(inked) // 20 + 1])
    _, low, _, high = _turned(page.get_bbox(), turns)
    rows: list[list[tuple[int, _Box]]] = []
    for index in inked:
        pdfium.FPDFText_GetLooseCharBox(handle, index, ctypes.byref(rectangle))
        box = _turned((rectangle.left, rectangle.bottom, rectangle.right, rectangle.top), turns)
        if not rows or _starts_line(characters, *rows[-1][-1], index, box):
            rows.append([])
        rows[-1].append((index, box))
    lines = []
    for row in rows:
        size = median_low(size_and_turns(row[len(row) * n // 6][0])[0] for n in (1, 3, 5))
        bottom = median_low(box[1] for _, box in row)
        margin = min(bottom - low, high - bottom - size) / max(high - low, 1)
        if pieces := _pieces_of(row, characters, size):
            lines.append(Line(pieces, bottom, round(size, 1), margin))
    return lines


def _turned(box: _Box, turns: int) -> _Box:
    for _ in range(turns):
        box = (box[1], -box[2], box[3], -box[0])
    return box


def _starts_line(characters: list[str], before: int, last: _Box, index: int, box: _Box) -> bool:
    """PDFium also ends a line at a raised character or a wide gap, and runs on after a hyphen."""
    height = max(box[3] - box[1], last[3] - last[1])
    overlap = min(box[3], last[3]) - max(box[1], last[1])
    if characters[before] in _BROKEN_WORD:
        return True
    if "\n" not in characters[before:index]:
        return False
    gap = box[0] - last[2]
    return gap < -0.5 * height or overlap < (0.2 if gap < height else 0.8) * height


def _pieces_of(row: list[tuple[int, _Box]], characters: list[str], size: float) -> list[Piece]:
    pieces: list[Piece] = []
    before, base = row[0]
    last = base
    for index, box in row:
        character = "-" if characters[index] in _BROKEN_WORD else characters[index]
        height, gap = base[3] - base[1], box[0] - last[2]
        is_raised = box[3] - box[1] < 0.85 * height and box[1] - base[1] > 0.2 * height and gap < 0.2 * size
        if is_raised and abs(box[0] - last[0]) > 0.1 * size:
            character = character.translate(RAISED)  # 500 with a footnote's mark is not 5001.
        else:
            base = box
        if not pieces or gap > 1.1 * size:
            pieces.append(Piece("", box[0], box[2]))
        elif index > before + 1 and ("\n" not in characters[before:index] or gap > 0.15 * size):
            character = " " + character
        piece = pieces[-1]
        piece.text += character
        piece.left, piece.right = min(piece.left, box[0]), max(piece.right, box[2])
        before, last = index, box
    for piece in pieces:
        text = piece.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        piece.text = one_line(text[:-1] + "-" if text.endswith("\xad") else text)
    return [piece for piece in pieces if piece.text]
