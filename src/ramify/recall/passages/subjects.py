"""What a passage is about, and whom a text names. Each is a key: its terms, joined by spaces."""

import re
from collections.abc import Container

import regex

from ramify.recall.passages.cutting import Passage
from ramify.recall.terms import terms

_LONGEST = 8
_QUALIFIER = re.compile(r"\s*\(.*\)$|, .*")
_FIRST_LINE = re.compile(r"([^\n|]{1,80}[^\n|.:,])\n")
_WORD = r"[\w'’-]*(?:\.\w[\w'’-]*)*"
_NAME = regex.compile(rf"\b\p{{Lu}}{_WORD}(?: (?:(?:of|the|de|van|von) )?[\p{{Lu}}\d]{_WORD})*")


def key_of(name: str) -> str:
    """`Mercury (planet)` and `Mercury, Nevada` both go by Mercury in a text."""
    return " ".join(terms(_QUALIFIER.sub("", name)))


def subjects_of(passage: Passage) -> set[str]:
    """Plain text has no headings, so a short first line stands for one."""
    first_line = None if passage.headings else _FIRST_LINE.match(passage.text)
    names = [passage.title, *passage.headings[-1:], *(first_line.groups() if first_line else ())]
    return {key for name in names if (key := key_of(name)) and key.count(" ") < _LONGEST}


def subjects_in(text: str, known: Container[str]) -> set[str]:
    words = terms(text)
    spans = (words[at : at + count] for at in range(len(words)) for count in range(1, _LONGEST + 1))
    return {key for span in spans if (key := " ".join(span)) in known}


def names_in(text: str) -> list[str]:
    """Runs of words with capitals, as they are written."""
    return [name for name in _NAME.findall(text) if terms(name)]
