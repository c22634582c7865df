"""Whether two values of a category are one value, spelt in two ways."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

_LETTERS_FOR_A_SLIP = 5
_LETTERS_FOR_TWO = 9


def letters(value: str) -> str:
    """Without case, accents, or the marks between words. The signs of `A+` and `A-` stay."""
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", value.casefold()) if not unicodedata.combining(c)
    )
    return re.sub(r"(?<=[^\W\d_])[ _.-]+(?=[^\W_])|(?<=[^\W\d_])\.$", "", plain.strip())


def respelling_of(value: str, known: Iterable[str]) -> str | None:
    """The one known value that it is, or is a slip for. `unpaid` is not `paid`, nor `Plan B` `Plan A`."""
    known = list(known)
    alike = [one for one in known if letters(one) == letters(value)]
    alike = alike or [one for one in known if _is_a_slip(value, one)]
    return alike[0] if len(alike) == 1 else None


def _is_a_slip(one: str, other: str) -> bool:
    ours, theirs = (re.findall(r"[^\W\d_]+|[^\s_]", text.casefold()) for text in (one, other))
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    [(first, second)] = differing
    shorter = min(len(first), len(second))
    if shorter < _LETTERS_FOR_A_SLIP or first[0] != second[0]:
        return False
    changes = [one for one in SequenceMatcher(None, first, second).get_opcodes() if one[0] != "equal"]
    edits = sum(
        max(end - start, other_end - other_start) for _, start, end, other_start, other_end in changes
    )
    return edits <= (2 if shorter >= _LETTERS_FOR_TWO or sorted(first) == sorted(second) else 1)
