"""Whether a goal is a solved one with other values, so that its solution needs only those put in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from ramify.words import NUMBERS

_FIGURE = r"(?<![\w.])(?:\d{4}-\d\d(?:-\d\d)?|-?\d+(?:\.\d+)?)(?!\w|\.\d)"
"""A number, a day or a month."""
_TOKEN = re.compile(rf"(?P<figure>{_FIGURE})|\w+|[^\w\s.,;:?!\"'“”‘’]")
_ENDS_OF_A_YEAR = re.compile(r"(?<=\d{4})-(?:01-01|12-31)\b(?:[ T](?:00:00:00|23:59:59))?")
_MOST_WORDS = 5


def changes_between(
    solved: str, goal: str, literals: Sequence[str], rest: str, known: str = ""
) -> dict[str, str] | None:
    """For each value of the `solved` goal that `goal` has another for, that other. None if more differs.

    `literals` are the solution's values, and `rest` is all else in it. A value may change only if it is plain
    where it went, and no other can have been worked out from it: each is in the goal, or is `known`.
    """
    pairs = _aligned(solved, goal)
    if pairs is None or (pairs and unexplained(literals, f"{solved} {known}")):
        return None
    for old, new in pairs:
        uses = sum(len(_whole([old]).findall(_ENDS_OF_A_YEAR.sub("", literal))) for literal in literals)
        said = len(_whole([old]).findall(solved))
        may_recur = not re.fullmatch(_FIGURE, old) or re.match(r"(19|20)\d\d\b", old)
        is_elsewhere = _whole([old]).search(f"{rest.replace('_', ' ')} {known}")
        if not uses or (uses != said and not may_recur) or said != pairs.count((old, new)) or is_elsewhere:
            return None
    return dict(pairs)


def unexplained(literals: Iterable[str], said: str) -> list[str]:
    """Those with a word or a figure that was not said, such as a country's code or the day after a day."""
    known = _tokens(said)
    known |= {str(float(number)) for number, word in enumerate(NUMBERS) if word in known}
    return [
        text
        for text in literals
        if not (_tokens(text) <= known or _tokens(_ENDS_OF_A_YEAR.sub("", text)) <= known)
    ]


def with_changes(literal: str, changes: Mapping[str, str]) -> str:
    """All at once, so that one new value is never taken for another's old one."""
    if not changes:
        return literal
    by_case = {old.casefold(): new for old, new in changes.items()}
    ends = [found.span() for found in _ENDS_OF_A_YEAR.finditer(literal)]

    def changed(old: re.Match[str]) -> str:
        is_in_a_date = any(start < old.start() < end for start, end in ends)
        return old[0] if is_in_a_date else by_case.get(old[0].casefold(), old[0])

    return _whole([*changes]).sub(changed, literal)


def _tokens(text: str) -> set[str]:
    found = (token[0].casefold() for token in _TOKEN.finditer(text) if token[0][-1].isalnum())
    return {str(float(token)) if re.fullmatch(r"-?\d+(\.\d+)?", token) else token for token in found}


def _aligned(solved: str, goal: str) -> list[tuple[str, str]] | None:
    """The stretches that differ, if each has just been replaced, and a figure by one of its kind."""
    old, new = [*_TOKEN.finditer(solved)], [*_TOKEN.finditer(goal)]
    before, after = (
        [f"# {token[0][1:].count('-')}" if token["figure"] else token[0].casefold() for token in tokens]
        for tokens in (old, new)
    )
    pairs = []
    for change, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            alike = zip(old[i:j], new[k:m], strict=True)
            pairs += [(one[0], other[0]) for one, other in alike if one["figure"] and one[0] != other[0]]
        elif change == "replace" and max(j - i, m - k) <= _MOST_WORDS:
            pair = solved[old[i].start() : old[j - 1].end()], goal[new[k].start() : new[m - 1].end()]
            if any(re.fullmatch(_FIGURE, text) for text in pair):
                return None
            pairs.append(pair)
        else:
            return None
    return pairs


def _whole(values: Sequence[str]) -> re.Pattern[str]:
    alternatives = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?<!\d\.)(?:{alternatives})(?!\w|\.\d)", re.IGNORECASE)
