"""Comparing the words of a question with names and values."""

import re
import unicodedata
from functools import lru_cache

FUNCTION_WORDS = frozenset(
    """a about all also an and any are as at be been both but by can did do does each either
    every for from had has have how i if in into is it its me my neither no nor not of on or our
    per s so some than that the their them then there these they this those to us was we were
    what when where whether which who whom whose with would you your""".split()  # noqa: SIM905
)
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
A_COUNT = rf"(\d{{1,3}}|{'|'.join(NUMBERS)})"
"""A pattern, for what `count_of` reads."""


def count_of(word: str) -> int:
    return int(word) if word.isdigit() else NUMBERS.index(word.lower())


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def split(text: str) -> list[str]:
    """The folded words of a sentence or of a name, such as `OrderDate` or `order_date`."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def squash(name: str) -> str:
    return "".join(split(name))


def stem(word: str) -> str:
    """Enough of an English word for its plural and its tenses to agree."""
    for ending, instead in (
        ("ies", "y"),
        ("ss", "ss"),
        ("us", "us"),
        ("ing", ""),
        ("ed", ""),
        ("es", ""),
        ("s", ""),
    ):
        if word.endswith(ending) and len(word) - len(ending) >= (2 if ending == "s" else 3):
            word = word.removesuffix(ending) + instead
            if ending in ("ing", "ed"):
                word = re.sub(r"([bgmnprt])\1$", r"\1", word)
            break
    return word.removesuffix("e") if len(word) > 3 else word


def stems(text: str) -> set[str]:
    return {stem(word) for word in split(text) if word not in FUNCTION_WORDS}


def mention(name: str, said: set[str]) -> float:
    """The share of a name's words among the stems `said`. `lname` and `dept_nam` count for "name"."""
    parts = stems(name)
    found = sum(any(_alike(part, word) for word in said) for part in parts)
    return found / len(parts) if parts else 0.0


def closeness(question: str, one: str, other: str) -> float:
    """How near each other a question names two things, from 0 to 1."""
    said = [stem(word) for word in split(question) if word not in FUNCTION_WORDS]
    first, second = (
        [place for place, word in enumerate(said) if mention(name, {word})] for name in (one, other)
    )
    return max((1 / (1 + abs(a - b)) for a in first for b in second or [len(said)]), default=0.0)


def _alike(part: str, word: str) -> bool:
    short, long = sorted((part, word), key=len)
    return short == long or (len(short) >= 3 and (long.startswith(short) or part.endswith(word)))


def is_within(phrase: str, text: str) -> bool:
    """As whole words, whatever their case and separators."""
    return bool(squash(phrase)) and f" {' '.join(split(phrase))} " in f" {' '.join(split(text))} "
