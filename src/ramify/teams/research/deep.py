"""A question answered through a tree: a supervisor splits it, workers read, and a manager merges."""

import re

import ramify
from ramify.goals import questions_in
from ramify.teams.research.contradictions import with_contradictions
from ramify.teams.research.findings import Finding
from ramify.teams.research.looking import material_for
from ramify.teams.research.prompts import SPLITTING
from ramify.teams.research.reader import read
from ramify.teams.research.replies import items_in, lines_for
from ramify.teams.research.rope import current_rope
from ramify.teams.research.sources import Sources
from ramify.words import squash

_REFERENCE = re.compile(r"#(\d)\b")
_PARTS = (
    "root ::= part"
    + "".join(rf' ("\n{number}." part' for number in range(2, 10))
    + ")?" * 8
    + '\npart ::= " " [^\\n?]+ "?"'
)
"""A part ends at its question mark, after which a small model would muse until its tokens ran out."""
_BROAD = re.compile(
    r"\W*(please )?((write|give me|prepare) an? (\w+ )?(report|brief|briefing)|research|investigate|report on"
    r"|tell me (all |everything )?about|what do we know about)\b",
    re.IGNORECASE,
)


def has_several_answers(question: str) -> bool:
    return len(questions_in(question)) > 1 or bool(_BROAD.match(question))


@ramify.task(name="supervisor")
async def investigate(question: str, sources: Sources, depth: int, breadth: int) -> Finding:
    """It is split only if it asks several things, or if one reading leaves it open."""
    may_split, is_several = depth > 0 and breadth > 1, has_several_answers(question)
    first = None if may_split and is_several else await look_up(question, sources)
    if first and (first.answer or first.is_hopeless or not may_split):
        return first
    if len(questions := await split(question)) < 2:
        return first or await look_up(question, sources)
    parts = await _answer_in_waves(questions[:breadth], sources, depth - 1, breadth)
    merged = await merge(question, parts, sources, is_several)
    merged.parts = parts
    merged.warnings += first.warnings if first else []
    if is_several and (unasked := questions[breadth:]):
        merged.warnings.append(f"Raise --breadth to have these asked too: {' '.join(unasked)}")
    return merged


@ramify.task(name="worker")
async def look_up(question: str, sources: Sources) -> Finding:
    rope = current_rope()
    material = await material_for(question, sources, rope.passages)
    if material.unknown and rope.led:
        gap = f"None of them mentions {' or '.join(material.unknown)}."
        ramify.note(gap)
        return Finding(question=question, gap=gap, is_hopeless=True, warnings=material.warnings)
    return await with_contradictions(await read(question, material, sources), material, sources)


@ramify.task
async def split(question: str) -> list[str]:
    """`#1` stands for the answer to the first part."""
    lines = await lines_for(SPLITTING, question, _PARTS, start="1.")
    parts: list[str] = []
    for part in items_in(lines):
        is_new = squash(part) not in map(squash, parts)
        if not is_new or any(not 0 < int(number) <= len(parts) for number in _REFERENCE.findall(part)):
            break
        parts.append(part)
    ramify.note(" ".join(parts))
    return parts


async def _answer_in_waves(questions: list[str], sources: Sources, depth: int, breadth: int) -> list[Finding]:
    """A part waits for those that it refers to, and is not asked if one of them has no answer."""
    found: dict[int, Finding] = {}

    def needs(place: int) -> list[int]:
        return [int(number) - 1 for number in _REFERENCE.findall(questions[place])]

    async def answer(place: int) -> Finding:
        question = _REFERENCE.sub(lambda one: found[int(one[1]) - 1].answer or "that", questions[place])
        if any(found[earlier].answer is None for earlier in needs(place)):
            return Finding(question=question)
        if depth == 0:
            return await look_up(question, sources)
        return await investigate(question, sources, depth, breadth)

    while wave := [at for at in range(len(questions)) if at not in found and found.keys() >= {*needs(at)}]:
        found.update(
            zip(wave, await ramify.map(answer, wave, concurrency=current_rope().workers), strict=True)
        )
    return [found[place] for place in sorted(found)]


@ramify.task(name="manager")
async def merge(question: str, parts: list[Finding], sources: Sources, is_several: bool) -> Finding:
    """It sends a worker back to the whole question, with what the parts found and where that leads."""
    rope, answered = current_rope(), [part for part in parts if part.answer]
    cited = [*dict.fromkeys(passage for part in answered for passage in part.passages)]
    if not answered:
        return Finding(question=question, gap=next((part.gap for part in parts if part.is_hopeless), None))
    if not (is_several and rope.led):
        clues = " ".join(str(part.answer) for part in answered)
        material = await material_for(f"{question} {clues}", sources, rope.passages)
        further = [one for one in material.passages if one not in cited] if answered != parts else []
        material.passages = [*cited, *further[: max(rope.passages - len(cited), 1)]]
        whole = await read(question, material, sources)
        if whole.answer or not is_several:
            return whole
    said = [f"{part.question} {part.answer or 'The sources do not say.'}" for part in parts]
    return Finding(question=question, answer="\n".join(said), passages=cited)
