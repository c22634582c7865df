"""The business definitions in the user's notes."""

import re
from collections.abc import Sequence

from ramify.recall.experience.corrections import is_the_same
from ramify.words import stems

_DEFINES = re.compile(
    r"\s(?:is|are|means?|equals?|excludes?|includes?|counts?|refers? to)\s|\s*[:=]\s|\s[-–—]\s"
)
_EXCLUSION = re.compile(
    r"\b(?:leav\w+ out|exclud\w+|except|without|ignor\w+|other than|not|never)\b[^,;.]*", re.I
)
_VERBS = stems("leaving out excluding except without ignoring other never")


def sentences(notes: str) -> list[str]:
    """Prose and list items, without headings, code blocks or Markdown's marks."""
    notes = re.sub(r"```.*?```|^#.*?$", "", notes, flags=re.S | re.M)
    blocks = re.split(r"\n\s*\n|^\s*(?:[-*+]|\d+\.)\s+|\n(?=\||\*\*|[\w ]{1,30}:)", notes, flags=re.M)
    tidy = (" ".join(re.sub(r"[*`]", "", block).strip("| \n").replace("|", ":").split()) for block in blocks)
    return [
        sentence[:400] for block in tidy for sentence in re.split(r"(?<=\.)\s+(?=[A-Z])", block) if sentence
    ]


def defines_term_of(sentence: str, question: str) -> bool:
    """Whether it reads like "Revenue is…", about something that the question names."""
    verb = _DEFINES.search(sentence)
    term = stems(sentence[: verb.start()]) if verb else set()
    return 0 < len(term) <= 4 and term <= stems(question)


def excluded_part(sentence: str) -> str:
    """The words that say what is left out."""
    return " ; ".join(_EXCLUSION.findall(sentence))


def taking_in(sentence: str, things: Sequence[set[str]]) -> str:
    """The sentence without its clauses that leave out one of these, each given by its stems."""
    clauses = [
        one
        for one in _EXCLUSION.findall(sentence)
        if any(is_the_same(stems(one) - _VERBS, t) for t in things)
    ]
    return without_exclusion(sentence, clauses) if clauses else sentence


def without_exclusion(sentence: str, values: Sequence[str]) -> str:
    """The sentence without those of its clauses that only leave out one of these values."""

    def kept(clause: re.Match[str]) -> str:
        known = any(value in clause[0] for value in values) and not re.search(r"\b(and|or)\b", clause[0])
        return "" if known else clause[0]

    return re.sub(r"[, ]+(?=\.|$)", "", _EXCLUSION.sub(kept, sentence))
