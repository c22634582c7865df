"""A model's work on what was said: facts with their concepts, which older facts they end, and reflections.

The model only proposes. Code finds the turns that a fact comes from, and drops a fact that none bears out.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from ramify.errors import PromptTooLong, ReplyTruncated
from ramify.kernel.context import deps, note
from ramify.kernel.errors import Rejected
from ramify.kernel.task import task
from ramify.models.calls import ask, choose
from ramify.recall.index import Entry, Index
from ramify.recall.memory import prompts
from ramify.recall.memory.facts import (
    age,
    fact_entry,
    names_in,
    reflection_entry,
    reflection_id,
    successor,
    supersede,
)
from ramify.recall.memory.recollection import as_text, recollection
from ramify.recall.memory.turns import PRIVATE, UNREAD
from ramify.recall.terms import terms

_BORNE_OUT = 0.6
"""The share of a fact's words that its turns must hold."""
_RIVALS = 2
_SURE_ENOUGH, _FOR_A_SIGN = 0.6, 0.25
_TELLS_OF_A_CHANGE = re.compile(r"\b(now|no longer|any ?more|instead|moved|switched|changed|left|stopped)\b")
_FACTS_TO_REFLECT_ON = 3
_MOST_REFLECTED_ON = 8


class _Fact(BaseModel):
    fact: str
    concept: str


class _Facts(BaseModel):
    facts: list[_Fact] = Field(max_length=6)


@task(name="extract memories")
async def extract() -> int:
    """The index is the run's `deps`. Each topic is saved when it is done. Returns the count of new facts."""
    index: Index = deps()
    count = done = 0
    while first := index.first_labelled(UNREAD):
        turns = [turn for turn in index.labelled(f"topic {first.data['topic']}") if UNREAD in turn.labels]
        facts = await _facts_in(index, turns)
        ended = [(fact, old) for fact in facts for old in _rivals(index, fact) if await _ends(fact, old)]
        if _save(index, turns, facts, ended):
            count += len(facts)
            for concept in dict.fromkeys(
                label for fact in facts for label in fact.labels if label.startswith("concept ")
            ):
                await _reflect(index, concept)
        note(f"topics read: {(done := done + 1)}, facts: {count}")
    return count


async def _facts_in(index: Index, turns: Sequence[Entry]) -> list[Entry]:
    said = as_text([recollection(index, turn) for turn in turns], longest=4000)
    try:
        proposed = await ask(prompts.for_facts(said), output=_Facts, max_tokens=400)
    except (Rejected, ReplyTruncated, PromptTooLong):
        return []  # the turns are still found as they are
    facts = {}
    for one in proposed.facts:
        text, concept = " ".join(one.fact.split()), " ".join(one.concept.casefold().split())[:40]
        if (cited := _cited(text, turns)) and not _is_known(index, text, cited[0]):
            facts[text] = fact_entry(text, concept, cited, turns)
    return [*facts.values()]


def _cited(fact: str, turns: Sequence[Entry]) -> list[Entry]:
    """The one or two turns with most of its words. None if those are too few, or a name or figure is new."""
    missing = set(terms(fact))
    total, cited = len(missing), list[Entry]()
    for least in (1, 2):
        best = max(turns, key=lambda turn: len(missing.intersection(terms(turn.text))))
        if len(missing.intersection(terms(best.text))) >= least:
            cited.append(best)
            missing.difference_update(terms(best.text))
    missing -= {"user"}
    is_made_up = _names_and_figures(fact) - {term for turn in turns for term in terms(turn.text)}
    return cited if len(missing) <= (1 - _BORNE_OUT) * total and not is_made_up else []


def _names_and_figures(text: str) -> set[str]:
    words = re.findall(r"\w+", text)
    return set(terms(" ".join(word for word in words if not word.islower() and word.isascii()))) - {"user"}


def _is_known(index: Index, text: str, turn: Entry) -> bool:
    """A topic is read again when a turn of it is forgotten, or a model was stopped."""
    return PRIVATE in turn.labels or any(fact.text == text for fact in index.labelled(f"cites {turn.id}"))


def _rivals(index: Index, fact: Entry) -> list[Entry]:
    """Of the facts in force from the same speaker: the likest, and the next that shares its concept."""

    def may_be_ended(other: Entry) -> bool:
        return other.data["speaker"] == fact.data["speaker"] and not successor(index, other)

    likest = [hit.entry for hit in index.search(fact.text, 5 * _RIVALS, kinds=["fact"], allow=may_be_ended)]
    return [one for one in likest if one is likest[0] or _share_a_concept(fact, one)][:_RIVALS]


def _share_a_concept(one: Entry, other: Entry) -> bool:
    return not set(terms(" ".join(names_in(one, "concepts")))).isdisjoint(
        terms(" ".join(names_in(other, "concepts")))
    )


async def _ends(one: Entry, other: Entry) -> bool:
    older, newer = sorted((one, other), key=age)
    if terms(older.text) == terms(newer.text):
        return True
    return await is_ended(older.text, newer.text, _share_a_concept(one, other))


async def is_ended(old: str, new: str, same_concept: bool) -> bool:
    """The model must be surer where nothing else points to a change."""
    needed = (
        _SURE_ENOUGH - _FOR_A_SIGN * bool(_TELLS_OF_A_CHANGE.search(new)) + _FOR_A_SIGN * (not same_concept)
    )
    return (await choose(prompts.for_clash(old, new), ["Yes", "No"]))["Yes"] >= needed


def _save(
    index: Index, turns: Sequence[Entry], facts: Sequence[Entry], ended: Sequence[tuple[Entry, Entry]]
) -> bool:
    """False if a turn was forgotten while the model read it."""
    with index.transaction():
        if any(index.get(turn.id) != turn for turn in turns):
            return False
        index.add(facts)
        for pair in ended:
            one, other = (index.get(fact.id) for fact in pair)
            if one and other:
                supersede(index, one, other)
        index.add(
            replace(turn, labels=tuple(label for label in turn.labels if label != UNREAD)) for turn in turns
        )
        return True


async def _reflect(index: Index, label: str) -> None:
    """Anew each time that three more facts share the concept."""
    concept = label.removeprefix("concept ")
    facts = [fact for fact in index.labelled(label, latest=_MOST_REFLECTED_ON) if not successor(index, fact)]
    old = index.get(reflection_id(concept))
    if len([fact for fact in facts if not old or fact.id not in old.sources]) < _FACTS_TO_REFLECT_ON:
        return
    listed = "\n".join(f"- {fact.text}" for fact in facts)
    try:
        text = " ".join((await ask(prompts.for_reflection(listed), max_tokens=80, stop=["\n"])).split())
    except ReplyTruncated:
        return
    with index.transaction():
        is_sound = text and _names_and_figures(text.partition(" ")[2]) <= set(terms(listed))
        if is_sound and all(index.get(fact.id) for fact in facts):
            index.add([reflection_entry(text, concept, facts)])
