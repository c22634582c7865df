"""Finding what a reader should read for a question."""

import calendar
from difflib import get_close_matches
from itertools import chain, zip_longest

from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.recall.passages import Passage
from ramify.recall.passages.subjects import names_in
from ramify.recall.terms import terms
from ramify.teams.research.findings import Work
from ramify.teams.research.sources import Sources
from ramify.words import split

_FAR_BEHIND = -4.0
"""In log-odds. Reading such a passage costs a small model more than it gains."""
_SPARE = 4
_ENGLISH = frozenset(split("the what which who whose when where how why does did are both"))
_NO_NAMES = frozenset(
    terms(
        f"{' '.join([*calendar.month_name, *calendar.day_name])} PDF PDFs Word PowerPoint Markdown HTML Euro "
        "Dollar Pound English French German Spanish Italian Portuguese Dutch Chinese Japanese "
        "Twenties Thirties Forties Fifties Sixties Seventies Eighties Nineties"
    )
)
"""They often say where or when to look, or how to answer."""


class Material(BaseModel):
    passages: list[Passage]
    spare: list[Passage] = []
    """The next best, in which to look for a contradiction."""
    wanted: dict[str, float] = {}
    """The question's terms, and how rare each is."""
    unknown: list[str] = []
    """Names in the question that no source has."""
    works: list[Work] = []
    warnings: list[str] = []


async def material_for(question: str, sources: Sources, count: int) -> Material:
    found = await search(question, sources, count)
    if sources.web is None or sources.web.search is None:
        return found
    from ramify.teams.research.web import search_pages

    pages = await search_pages(question, sources.web, sources.mcp)
    in_turn = [one for one in chain(*zip_longest(found.passages, pages.passages)) if one]
    count += bool(found.passages and pages.passages)
    return Material(
        passages=in_turn[:count],
        spare=[*in_turn[count:], *found.spare],
        wanted=found.wanted,
        unknown=[name for name in found.unknown if not mentions(pages.passages, name)],
        works=pages.works,
        warnings=pages.warnings,
    )


@ramify.task
def search(question: str, sources: Sources, count: int) -> Material:
    collection = sources.collection
    found = collection.follow(question, count + _SPARE)
    passages = [one.passage for one in found[:count] if one.score > _FAR_BEHIND or count > _SPARE]
    unknown = [
        name
        for name in names_asked(question)
        if not mentions(passages, name)
        and not any(mentions([one.passage], name) for one in collection.search(name, 5))
    ]
    ramify.note("; ".join(dict.fromkeys(one.title for one in passages)) or counted(0, "passage"))
    return Material(
        passages=passages,
        spare=[one.passage for one in found if one.passage not in passages],
        wanted=collection.rarities(question),
        unknown=unknown,
    )


def names_asked(question: str) -> list[str]:
    """Capitals show names only in English that is not all in capitals. `CEO` may be written out elsewhere."""
    small = [word for word in question.split() if word.islower()]
    if _ENGLISH.isdisjoint(split(question)) or len(small) < 2:
        return []
    sentences = [one.strip() for one in question.replace("?", ".").split(". ")]
    names = names_in(". ".join(one[:1].lower() + one[1:] for one in sentences))
    return [name for name in names if not _is_short_for_something(name) and terms(name)[0] not in _NO_NAMES]


def _is_short_for_something(name: str) -> bool:
    return name.removesuffix("s").isupper() and len(name.removesuffix("s")) <= 3


def mentions(passages: list[Passage], name: str) -> bool:
    """A slip of one letter is forgiven, and so is a missing initial or one word of four."""
    known = {term for one in passages for term in terms(f"{one.context} {one.text}")}
    words = [word for word in terms(name) if len(word) > 2]
    found = [word for word in words if word in known or get_close_matches(word, known, 1, 0.85)]
    return len(found) >= 0.75 * len(words)
