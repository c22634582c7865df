"""What every reader gives."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ramify.errors import UsageError
from ramify.harmless import harmless

MAX_CHARACTERS = 20_000_000
_LONGEST_HEADING = 300
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_BREAKS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_UNSEEN = re.compile(
    r"\x1b\[[\d;]*m|"
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff"
    "\ufffe\uffff\U000e0000-\U000e007f]"
)
RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


class UnreadableDocument(UsageError):
    """`reason` has the cause and the cure, without the file's name."""

    def __init__(self, reason: str, name: str = "the document") -> None:
        super().__init__(reason, name)
        self.reason, self.name = reason, name

    def __str__(self) -> str:
        return harmless(f"Cannot read {self.name}: {self.reason}")


@dataclass(frozen=True)
class Block:
    text: str
    """A table has a line for each row, with ` | ` between cells."""
    page: int | None = None
    """A PDF's page or a slide's number, counted from 1."""
    headings: tuple[str, ...] = ()
    """Outermost first. A heading is the last of its own."""
    kind: Literal["text", "heading", "table"] = "text"
    header: str = ""
    """The rows at the start of a table's text that name its columns."""


@dataclass(frozen=True)
class Document:
    title: str = ""
    """As stated; else a heading that opens the text; else the file's name."""
    blocks: tuple[Block, ...] = ()
    authors: tuple[str, ...] = ()
    date: str | None = None
    """Of publishing or sending, in the file's own spelling."""
    created: str | None = None
    """The day on which the file was made, which may be far from that of its text."""
    doi: str | None = None
    arxiv_id: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass
class Outline:
    """Gathers blocks, under the headings that have been added so far."""

    page: int | None = None
    blocks: list[Block] = field(default_factory=list)
    _open: list[tuple[int, str]] = field(default_factory=list)
    _characters: int = 0

    def add_heading(self, text: str, level: int) -> None:
        text = one_line(text)
        if len(text) > _LONGEST_HEADING:
            self.add_text(text)
        elif text:
            self.close_headings(level)
            self._open.append((level, text))
            self.add(Block(text, self.page, self.headings, "heading"))

    def close_headings(self, level: int = 0) -> None:
        self._open = [heading for heading in self._open if heading[0] < level]

    def add_text(self, text: str) -> None:
        if text := cleaned(text).strip():
            self.add(Block(text, self.page, self.headings))

    def add_table(self, rows: Sequence[Sequence[str]], header_rows: int = 1) -> None:
        cells = ([one_line(cell) for cell in row] for row in rows)
        if lines := [" | ".join(row).strip() for row in cells if any(row)]:
            header = "\n".join(lines[:header_rows]) if len(lines) > header_rows else ""
            self.add(Block("\n".join(lines), self.page, self.headings, "table", header))

    def add(self, block: Block) -> None:
        self._characters += len(block.text)
        if self._characters > MAX_CHARACTERS:
            raise UnreadableDocument(f"it has over {MAX_CHARACTERS:,} characters of text. Split it.")
        self.blocks.append(block)

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(text for _, text in self._open)


def cleaned(text: str) -> str:
    """With ligatures spelled out, one kind of line end, and no character that cannot be seen."""
    text = _UNSEEN.sub("", _BREAKS.sub("\n", text))
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_LIGATURES))


def one_line(text: str) -> str:
    return " ".join(cleaned(text).split())


def listed_pages(noun: str, numbers: Sequence[int]) -> str:
    """As in "pages 2-4, 9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return f"{noun}{'s' * (len(numbers) > 1)} " + ", ".join("-".join(map(str, run)) for run in runs)
