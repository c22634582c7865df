"""What code can mend in a short answer, and can know about it."""

import re
from collections.abc import Sequence
from itertools import permutations

from ramify.recall.passages.subjects import names_in
from ramify.recall.terms import terms
from ramify.teams.research.citing import figures_in, share_within

_WANTS_A_SENTENCE = re.compile(
    r"\b(why|how (?!many|much|long|old|far|often|tall|high)|explain|describe|compare|differen|chang|happen)",
    re.IGNORECASE,
)
_EARLIER = re.compile(r"\b(first|earlier|earliest|older|oldest)\b", re.IGNORECASE)
_LATER = re.compile(
    r"\b(later|latest|younger|youngest|newer|newest|(more|most) recent(ly)?)\b", re.IGNORECASE
)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_HELD = 0.6


def yes_or_no(answer: str) -> str | None:
    found = re.match(r"(yes|no)([.,;!]|$)", answer, re.IGNORECASE)
    return found[1].lower() if found else None


def shortened(answer: str, question: str) -> str:
    """Without the stretches that only say the question again."""
    if _WANTS_A_SENTENCE.search(question):
        return answer
    if verdict := yes_or_no(answer):
        return verdict
    words, asked = answer.split(), f" {' '.join(map(_bare, question.split()))} "
    echoes = [at for at in range(len(words)) if f" {' '.join(map(_bare, words[at : at + 4]))} " in asked]
    echoed = {at + step for at in echoes if at + 4 <= len(words) for step in range(4)}
    pieces = " ".join("\n" if at in echoed else word for at, word in enumerate(words)).split("\n")
    new = [piece.strip() for piece in pieces if set(terms(piece)) - set(terms(question))]
    if echoed and len(new) == 1 and not re.search(r"\b(not|no|never)\b|n't", answer):
        answer = re.sub(r"^(is|are|was|were) | (is|are|was|were)$", "", new[0].strip(" ,"))
    return re.sub(r"(?<=[^.]{4})\.$", "", answer)


def in_order(question: str, facts: Sequence[str]) -> str | None:
    """Which of two came first or last. A small model cannot compare the years that it has just written."""
    wants_earlier = bool(_EARLIER.search(question))
    if " or " not in question or wants_earlier == bool(_LATER.search(question)) or len(facts) != 2:
        return None
    years = [_YEAR.findall(fact) for fact in facts]
    names = [
        [name for name in names_in(question[1:]) if name in fact and name not in other]
        for fact, other in permutations(facts)
    ]
    if any(len(own) != 1 for own in (*years, *names)) or years[0] == years[1]:
        return None
    return names[(years[0] < years[1]) != wants_earlier][0]


def is_held(answer: str, question: str, quotes: str) -> bool:
    """Its words are in the quotes, and so are its figures, or two that add up to each."""
    if yes_or_no(answer):
        return True
    known = {int(one) for one in figures_in(quotes) if one.isdecimal()}
    derived = {str(result) for a, b in permutations(known, 2) for result in (a + b, a - b)}
    counts = [*map(str, range(2, 11))] if re.search(r"\bhow many\b", question, re.IGNORECASE) else []
    is_a_sum = bool(
        re.search(r"\bhow (many|much|long|old)\b|\b(total|difference)\b", question, re.IGNORECASE)
    )
    allowed = [*derived, *counts] if is_a_sum else []
    echo = question if len(answer.split()) > 4 or is_a_sum else ""
    return share_within(answer, " ".join([quotes, echo, *allowed])) >= _HELD


def agree(one: str, other: str) -> bool:
    """One may say more than the other, but not otherwise."""
    return max(share_within(one, other), share_within(other, one)) == 1


def _bare(word: str) -> str:
    return re.sub(r"\W", "", word.casefold())
