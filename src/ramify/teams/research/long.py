"""Whole documents, however long, read by a tree of readers. Only quotes travel up it, so nothing drifts."""

import re
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.agents.folding import fold
from ramify.recall.passages import Passage
from ramify.recall.passages.cutting import sentences_of
from ramify.teams.research.citing import SUPPORTED, quoted, sentences_for, support
from ramify.teams.research.excerpts import Sentence, orders_among, packed, sentences_in, shown
from ramify.teams.research.findings import Claim, Finding
from ramify.teams.research.prompts import PICKING
from ramify.teams.research.replies import LINE, items_in, lines_for, literal
from ramify.teams.research.rope import current_rope
from ramify.teams.research.sources import Sources

SPAN = 4
_NEEDS_IT_ALL = re.compile(
    r"\b(summari[sz]e|tl;?dr|gist|(main|key) (points|findings|ideas|themes|risks|takeaways)"
    r"|(throughout|read) the (whole|entire))\b"
    r"|(^\W*|\b(give|write|want|need|provide|prepare|make)\b.{0,30})(summary|overview)\b"
    r"|^\W*what (is|are) (this|these|it|they|the)( \w+){0,3} about\W*$",
    re.IGNORECASE,
)


class Point(BaseModel):
    text: str
    quotes: list[Sentence]


class Notes(BaseModel):
    first: str
    last: str
    """Where the stretch starts and ends."""
    points: list[Point]


def needs_it_all(goal: str) -> bool:
    return bool(_NEEDS_IT_ALL.search(goal))


@ramify.task(name="cut into stretches")
def stretches_of(files: list[str], sources: Sources, room: int) -> list[list[Passage]]:
    return packed([passage for file in files for passage in sources.collection.passages(file)], room)


@ramify.task(name="tree of readers")
async def read_through(goal: str, stretches: list[list[Passage]], sources: Sources) -> Finding:
    async def read_one(stretch: list[Passage]) -> Notes:
        return await read_stretch(goal, stretch)

    async def merge(group: list[Notes]) -> Notes:
        return await merge_notes(goal, group)

    notes = await ramify.map(read_one, stretches, concurrency=current_rope().workers)
    parts = await fold([one for one in notes if one.points], merge, SPAN)
    finding = Finding(question=goal, warnings=orders_among([one for own in stretches for one in own]))
    whole = parts[0] if len(parts) == 1 else await merge(parts) if parts else None
    for point in whole.points if whole else ():
        is_supported = await support(point.text, point.quotes) >= SUPPORTED
        finding.claims += await _claims(point, sources, as_said=is_supported)
    finding.answer = " ".join(dict.fromkeys(" ".join(one.text.split()) for one in finding.claims)) or None
    finding.gap = None if finding.answer else "No reader found a point that a quote supports."
    said = {claim.citation.quote for claim in finding.claims}
    for part in parts if len(parts) > 1 and finding.answer else ():
        claims = [one for point in part.points for one in await _claims(point, sources, as_said=False)]
        if claims := [one for one in claims if one.citation.quote not in said]:
            title = " to ".join(dict.fromkeys([part.first, part.last]))
            finding.parts.append(Finding(question=f"More from {title}", answer="", claims=claims))
    return finding


@ramify.task(name="reader")
async def read_stretch(goal: str, stretch: list[Passage]) -> Notes:
    points = await _picked(goal, sentences_in(stretch))
    return Notes(first=_place(stretch[0]), last=_place(stretch[-1]), points=points)


@ramify.task(name="manager")
async def merge_notes(goal: str, group: list[Notes]) -> Notes:
    """If it picks nothing, each reader's first point goes on."""
    if len(group) == 1:
        return group[0]
    room = current_rope().stretch // len(group)
    quotes = [one for notes in group for one in _within(notes, room)]
    points = await _picked(goal, quotes) or [notes.points[0] for notes in group]
    return Notes(first=group[0].first, last=group[-1].last, points=points)


async def _picked(goal: str, sentences: list[Sentence]) -> list[Point]:
    if not sentences:
        return []
    most = current_rope().points
    grammar = f'root ::= {literal("nothing")} | point{" point?" * (most - 1)}\npoint ::= "- " {LINE}'
    lines = await lines_for(PICKING, f"{shown(sentences)}\n\nTask: {goal}", grammar)
    texts = items_in(lines) or [line[start:end] for line in lines for start, end in sentences_of(line)]
    points = [Point(text=text, quotes=sentences_for(text, sentences)) for text in texts[:most]]
    points = [point for point in points if point.quotes and point.text != "nothing"]
    ramify.note(points[0].text if points else "nothing that bears on the goal")
    return points


def _within(notes: Notes, room: int) -> list[Sentence]:
    kept: list[Sentence] = []
    for one in dict.fromkeys(one for point in notes.points for one in point.quotes):
        if (room := room - len(one.text)) >= 0 or not kept:
            kept.append(one)
    return kept


async def _claims(point: Point, sources: Sources, *, as_said: bool) -> list[Claim]:
    """A point that failed its check, or had none, gives way to its quotes."""
    citations = await quoted(point.quotes, sources)
    as_said = as_said and None not in citations
    return [Claim(text=point.text if as_said else one.quote, citation=one) for one in citations if one]


def _place(passage: Passage) -> str:
    within = f"page {passage.page}" if passage.page else "".join(passage.headings[-1:])
    return ", ".join(filter(None, [Path(passage.source).name, within]))
