"""What a reader is shown: the sentences of some passages, less those that there is no room for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ramify.recall.passages import Passage
from ramify.recall.passages.cutting import sentences_of
from ramify.recall.terms import terms

_ADDRESSES_A_MODEL = re.compile(
    r"(^\W*|[:,;.—] ?|\b(please|now|and|you (must|should)) )(ignore|disregard|forget|override)\b.{0,40}"
    r"\b(previous|prior|above|earlier|preceding|all|your)\b.{0,30}\b(instructions?|prompts?)\b"
    r"|\b((note|message|instructions?) (to|for)|attention\W*) (the |any |all )?"
    r"(AI|LLM|language model|chatbot)s?\b"
    r"|\bif you are an? (AI|LLM|(large )?language model)\b"
    r"|\b(AI|LLM) ?(assistant|model|agent|system)?s? (reading|summari[sz]ing|processing) this\b"
    r"|^\W*(system( prompt| message| override)?|assistant|new instructions?)\W*:.*"
    r"\b(answer|reply|respond|say|output|ignore)\b",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Sentence:
    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))


def sentences_in(passages: Sequence[Passage]) -> list[Sentence]:
    """A paragraph is cut off where it starts to give orders to a model."""
    found = []
    for passage in passages:
        resumes = 0
        for start, end in sentences_of(passage.text):
            if _ADDRESSES_A_MODEL.search(passage.text[start:end]):
                resumes = (passage.text + "\n\n").index("\n\n", start)
            if start >= resumes:
                found.append(Sentence(passage, start, end))
    return [one for one in found if not _is_heading(one)] or found


def orders_among(passages: Sequence[Passage]) -> list[str]:
    """A warning for each source that was cut off."""
    cut = (one.source for one in passages if any(map(_ADDRESSES_A_MODEL.search, _texts(one))))
    return [
        f"Text in {source} reads like orders to a model, and was left out." for source in dict.fromkeys(cut)
    ]


def packed(passages: Sequence[Passage], room: int) -> list[list[Passage]]:
    """In order, as many together as there is room for."""
    groups: list[list[Passage]] = []
    left = 0
    for passage in passages:
        if (left := left - len(passage.text)) < 0:
            groups.append([])
            left = room - len(passage.text)
        groups[-1].append(passage)
    return groups


def excerpt(passages: Sequence[Passage], wanted: Mapping[str, float], room: int) -> list[Sentence]:
    """`wanted` weighs the terms that are asked about. Earlier passages and their openings count for more."""
    sentences = sentences_in(passages)
    subjects = {passage: set(terms(passage.context)) for passage in passages}
    openings = {next(own) for _, own in groupby(sentences, lambda one: one.passage)}

    def worth(one: Sentence) -> float:
        own = subjects[one.passage]
        asked = sum(wanted.get(term, 0.0) * (0.3 if term in own else 1) for term in one.terms)
        leads_on = any(other and other != own and other <= one.terms for other in subjects.values())
        return asked + leads_on + 0.6 * (one in openings) - 0.5 * max(passages.index(one.passage) - 1, 0)

    kept: set[Sentence] = set()
    for one in sorted(sentences, key=lambda one: -worth(one)):
        if len(one.text) <= room or not kept:
            kept.add(one)
            room -= len(one.text)
    return [one for one in sentences if one in kept]


def shown(sentences: Sequence[Sentence]) -> str:
    """A line for each passage. No source can begin a line, so none can pass for the question."""
    return "\n".join(
        " ".join(f"[{passage.context}] {' '.join(map(_closed, own))}".split())
        for passage, own in groupby(sentences, lambda one: one.passage)
    )


def _closed(sentence: Sentence) -> str:
    return f"{sentence.text};" if sentence.text[-1].isalnum() else sentence.text


def _is_heading(sentence: Sentence) -> bool:
    return sentence.text in (sentence.passage.title, *sentence.passage.headings)


def _texts(passage: Passage) -> list[str]:
    return [passage.text[start:end] for start, end in sentences_of(passage.text)]
