"""What code can mend in a short answer, and can know about it."""

import re
from collections.abc import Sequence
from itertools import permutations

import regex

from ramify.recall.passages.subjects import names_in
from ramify.recall.terms import terms
from ramify.teams.research.citing import figures_in, share_within, with_plain_figures
from ramify.words import stem

_WANTS_A_SENTENCE = re.compile(
    r"\b(why|how (?!many|much|long|old|far|often|tall|high)|explain|describe|compare|differen|chang|happen)",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"\b(?:(?P<early>first|earlier|earliest|older|oldest)|later|latest|younger|youngest|newer|newest"
    r"|(?:more|most) recent(?:ly)?)(?=\s*[,?:]|$| between| [A-Z\"“])"
)
_BEGAN = re.compile(r"\b(born|founded|built|opened|established|released|formed|created|published)\b")
_A_SUM = re.compile(r"\b(total|in all|together|combined|difference|between|apart|passed|more|older|longer)\b")
_ON_A_CONDITION = re.compile(r"\b(but|only|if|unless|except|provided)\b")
_TOKEN = regex.compile(r"(?<!\w)[-−](?=\p{Sc}?\d)|\p{Sc}|\d+(?:/\d+)+|\w+")
_NEGATIONS = {"no", "not", "non", "never", "without", "t", "-", "−"}
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_HELD = 0.6


def yes_or_no(answer: str) -> str | None:
    found = re.match(r"(?i:(yes|no))([,;!]|\.?$|\. [A-Z][a-z])", answer)
    return found[1].lower() if found else None


def shortened(answer: str, question: str) -> str:
    """Without the stretches that only say the question again."""
    if _WANTS_A_SENTENCE.search(question):
        return answer
    if verdict := yes_or_no(answer):
        return answer if _ON_A_CONDITION.search(answer) else verdict
    words, asked = answer.split(), f" {' '.join(map(_bare, question.split()))} "
    echoes = [at for at in range(len(words)) if f" {' '.join(map(_bare, words[at : at + 4]))} " in asked]
    echoed = {at + step for at in echoes if at + 4 <= len(words) for step in range(4)}
    pieces = " ".join("\n" if at in echoed else word for at, word in enumerate(words)).split("\n")
    new = [piece.strip() for piece in pieces if set(terms(piece)) - set(terms(question))]
    if echoed and len(new) == 1 and not re.search(r"\b(not|no|never)\b|n't", answer):
        answer = re.sub(r"^(is|are|was|were) | (is|are|was|were)$", "", new[0].strip(" ,"))
    return without_its_stop(answer)


def without_its_stop(value: str) -> str:
    """An abbreviation keeps its own."""
    return re.sub(r"(?<!\.\w|\b(?:Co|Jr|Sr))(?<!\b(?:Inc|Ltd))\.$", "", value)


def in_order(question: str, facts: Sequence[str]) -> str | None:
    """Which of two came first or last. A small model cannot compare the years that it has just written."""
    if " or " not in question or len(facts) != 2 or not (order := _ORDER.search(question)):
        return None
    if order[0].startswith(("old", "young", "new")) and not all(map(_BEGAN.search, facts)):
        return None
    years = [_YEAR.findall(fact) for fact in facts]
    names = [
        [name for name in names_in(question[1:]) if name in fact and name not in other]
        for fact, other in permutations(facts)
    ]
    if any(len(own) != 1 for own in (*years, *names)) or years[0] == years[1]:
        return None
    return names[(years[0] < years[1]) != bool(order["early"])][0]


def is_held(answer: str, question: str, quotes: str) -> bool:
    """Its words are in the quotes, and so are its figures, or two that add up to each."""
    if yes_or_no(answer):
        return True
    asks_for_a_figure = bool(
        re.search(r"\bhow (many|much|long|old)\b|\b(total|difference)\b", question, re.I)
    )
    allowed: list[int] = []
    if asks_for_a_figure and _A_SUM.search(question):
        known = {int(one) for one in figures_in(quotes) if one.isdecimal() and len(one) < 20}
        allowed += [result for a, b in permutations(known, 2) for result in (a + b, abs(a - b))]
    if "how many" in question.lower():  # It may have counted a list.
        allowed += range(2, len(re.findall(r",(?! and)| and |;", quotes)) + 2)
    echo = question if len(answer.split()) > 4 or asks_for_a_figure else ""
    return share_within(answer, " ".join([quotes, echo, *map(str, allowed)])) >= _HELD


def agree(one: str, other: str) -> bool:
    """One may add words before or after the other, though no `not`."""
    short, long = sorted(
        (_TOKEN.findall(with_plain_figures(text).casefold()) for text in (one, other)), key=len
    )
    short, long = ([stem(word) for word in words if word not in ("the", "a")] for words in (short, long))
    is_within = f" {' '.join(short)} " in f" {' '.join(long)} " or sorted(short) == sorted(long)
    return is_within and _NEGATIONS.intersection(short) == _NEGATIONS.intersection(long)


def _bare(word: str) -> str:
    return re.sub(r"\W", "", word.casefold())
