"""Whether a goal is a solved one with other values, so that its solution needs only those put in."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

_NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w|\.\d)"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|\w+|[^\w\s.,;:?!\"'“”‘’]")
_PLAIN_CONSTANTS = (0, 1, 100)
_MOST_WORDS = 5


def changes_between(solved: str, goal: str, literals: Sequence[str], rest: str) -> dict[str, str] | None:
    """For each value of the `solved` goal that `goal` has another for, that other. None if more differs.

    `literals` are the solution's numbers and texts, and `rest` is all else in it. A value may change only if
    it is plain where it went: into literals, as it stands, with nothing worked out from it.
    """
    pairs = _aligned(solved, goal)
    if pairs is None:
        return None
    changes: dict[str, str] = {}
    for old, new in pairs:
        uses = sum(len(_whole([old]).findall(literal)) for literal in literals)
        said = len(_whole([old]).findall(solved))
        is_a_small_number = bool(re.fullmatch(_NUMBER, old)) and len(old) < 3
        if (
            not uses
            or (is_a_small_number and uses != said)
            or said != pairs.count((old, new))
            or re.search(rf"(?<![^\W_]){re.escape(old)}(?![^\W_])", rest.replace("_", " "), re.I)
        ):
            return None
        changes[old] = new
    if any(re.fullmatch(_NUMBER, old) for old in changes) and _has_derived_figures(solved, literals):
        return None
    return changes


def with_changes(literal: str, changes: Mapping[str, str]) -> str:
    """All at once, so that one new value is never taken for another's old one."""
    by_case = {old.casefold(): new for old, new in changes.items()}
    return (
        _whole([*changes]).sub(lambda old: by_case.get(old[0].casefold(), old[0]), literal)
        if changes
        else literal
    )


def _aligned(solved: str, goal: str) -> list[tuple[str, str]] | None:
    """The stretches that differ, if each has just been replaced, and a number by a number."""
    old, new = [*_TOKEN.finditer(solved)], [*_TOKEN.finditer(goal)]
    before, after = (
        ["#" if token["number"] else token[0].casefold() for token in tokens] for tokens in (old, new)
    )
    pairs = []
    for change, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            alike = zip(old[i:j], new[k:m], strict=True)
            pairs += [(one[0], other[0]) for one, other in alike if one["number"] and one[0] != other[0]]
        elif change == "replace" and max(j - i, m - k) <= _MOST_WORDS:
            pair = solved[old[i].start() : old[j - 1].end()], goal[new[k].start() : new[m - 1].end()]
            if any(re.fullmatch(_NUMBER, text) for text in pair):
                return None
            pairs.append(pair)
        else:
            return None
    return pairs


def _has_derived_figures(solved: str, literals: Sequence[str]) -> bool:
    """Such as the year after the one named, or February's last day."""
    said = {float(number) for number in re.findall(_NUMBER, solved)}
    for literal in literals:
        figures = [literal] if re.fullmatch(_NUMBER, literal) else re.findall(r"(?<!\d)\d{3,}", literal)
        if "02-2" in literal or any(float(one) not in (*said, *_PLAIN_CONSTANTS) for one in figures):
            return True
    return False


def _whole(values: Sequence[str]) -> re.Pattern[str]:
    alternatives = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?<!\d\.)(?:{alternatives})(?!\w|\.\d)", re.IGNORECASE)
