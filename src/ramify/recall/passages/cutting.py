"""Cuts a document into passages, each within one page and under one heading."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from ramify.files.documents import Block, Document

LONGEST = 900
_SHORTEST = 600
_LONGEST_HEADER = 450
_LONGEST_CONTEXT = 300
_SENTENCE_END = regex.compile(r"""[.!?…؟।]["'”’»)\]]*+\s++(?!\p{Ll})|[。！？]["”」』）]*+\s*+""")
_LINE_END = regex.compile(r"\n\n|\n(?=[^\n]* \| |[-*•] |\p{Lu}[\w ]{0,30}: )")
_ABBREVIATION = regex.compile(
    r"(?<!\w)(?:\p{L}|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Mt|Nos?|Nr|Figs?|Eq|Sec|Art|[Vv]ol|pp|vs|cf|al|ca|approx|Inc|Ltd|Co"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$|(?:^|\n)[\d.]+\.$"
)


@dataclass(frozen=True)
class Passage:
    source: str
    """The file's absolute path."""
    number: int
    """Its place in the document, from 0."""
    text: str
    """If it starts inside a table, the table's header comes first."""
    title: str
    page: int | None
    headings: tuple[str, ...]

    @property
    def context(self) -> str:
        """Its title and headings."""
        context = " > ".join(dict.fromkeys([self.title, *self.headings]))
        half = _LONGEST_CONTEXT // 2
        return context if len(context) <= _LONGEST_CONTEXT else f"{context[:half]}…{context[-half:]}"


def sentences_of(text: str) -> list[tuple[int, int]]:
    """Where each starts and ends. A paragraph ends one too, and so does a row or an item of a list."""
    ends = {*_sentence_ends(text, 0, len(text)), *(found.end() for found in _LINE_END.finditer(text))}
    spans = []
    for start, end in pairwise(sorted({0, *ends, len(text)})):
        if piece := text[start:end].strip():
            start = text.index(piece, start)
            spans.append((start, start + len(piece)))
    return spans


def passages_of(document: Document, source: str) -> list[Passage]:
    texts = ((text, blocks[-1]) for blocks in _sections(document) for text in _cut(blocks))
    return [
        Passage(source, number, text, document.title, block.page, block.headings)
        for number, (text, block) in enumerate(texts)
    ]


def _sections(document: Document) -> list[list[Block]]:
    """A heading with no text of its own joins the section below it."""
    sections: list[list[Block]] = []
    for block in document.blocks:
        last = sections[-1][-1] if sections else None
        is_below = last and last.kind == "heading" and block.headings[: len(last.headings)] == last.headings
        is_beside = last and block.kind != "heading" and block.headings == last.headings
        if not (last and last.page == block.page and (is_below or is_beside)):
            sections.append([])
        sections[-1].append(block)
    return sections


def _cut(blocks: list[Block]) -> Iterator[str]:
    text = "\n\n".join(block.text for block in blocks)
    starts, stops, offset = [], [], 0
    for block in blocks:
        starts.append(offset)
        stops += [offset + stop for stop in _stops_in(block)]
        offset += len(block.text) + 2
    start = 0
    while start < len(text):
        within = bisect_right(starts, start) - 1
        header = blocks[within].header
        is_past_header = 0 < len(header) <= _LONGEST_HEADER and start > starts[within] + len(header)
        header = f"{header}\n" if is_past_header else ""
        end = _end_of(text, start, LONGEST - len(header), stops)
        if piece := text[start:end].strip():
            yield header + piece
        start = end


def _stops_in(block: Block) -> list[int]:
    """Where a passage may end. It never ends with a heading, or with a table's header."""
    if block.kind == "heading":
        return []
    if block.kind == "table":
        inner = [found.end() for found in re.finditer("\n", block.text) if found.start() > len(block.header)]
    else:
        inner = _sentence_ends(block.text, 0, len(block.text))
    return [*inner, len(block.text) + 2]


def _sentence_ends(text: str, start: int, end: int) -> list[int]:
    return [
        found.end()
        for found in _SENTENCE_END.finditer(text, start, end)
        if not _ABBREVIATION.search(text[max(0, found.start() - 12) : found.start() + 1])
    ]


def _end_of(text: str, start: int, room: int, stops: list[int]) -> int:
    """It aims at passages of equal length, so that no scrap is left at the end."""
    left = len(text) - start
    if left <= room:
        return len(text)
    count = max(2, min(-(-left // (room - 60)), left // _SHORTEST + 1))
    aim, limit = start + left // count, start + room
    ends = stops[bisect_right(stops, start) : bisect_right(stops, limit)] or _sentence_ends(
        text, start, limit
    )
    for gap in (r"\n", r"\s"):
        found = re.compile(gap).finditer(text, start + room // 3, limit)
        ends = ends or [each.end() for each in found]
    return min(ends, key=lambda end: abs(end - aim) - 60 * text.endswith("\n\n", 0, end), default=limit)
