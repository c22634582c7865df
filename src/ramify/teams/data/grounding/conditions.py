"""The conditions of a question that code can recognise, and so can demand of a query."""

import re
from collections.abc import Sequence

from ramify.recipes import Condition, Period
from ramify.teams.data.grounding.values import Match
from ramify.words import split, stems

_QUOTED = re.compile(r"""(?<!\w)["“‘']([^"“”‘’']{1,80})["”’'](?!\w)""")
_NUMBER = re.compile(
    r"(?<![\w.,/:-])(\d+(?:,\d{3})*(?:\.\d+)?)(?![\w/:-]|[.,]\d)\s*(%|percent|thousand|million|billion)?",
    re.I,
)
_WORD_AND_NUMBER = re.compile(r"[a-z] \d|\d\w* [a-z]", re.I)
_SCALES = {"%": 0.01, "percent": 0.01, "thousand": 1e3, "million": 1e6, "billion": 1e9}


def find_conditions(
    question: str, matches: Sequence[Match], periods: Sequence[Period], names: Sequence[str]
) -> list[Condition]:
    """Quoted text, names that are cells, numbers and periods. `names` are the tables' and columns'."""
    named = {word for name in names for word in (*stems(name), *split(name))}
    conditions = []
    rest = question
    for period in periods:
        spellings = [period.first.isoformat()]
        if (period.first.month, period.first.day, period.last.month, period.last.day) == (1, 1, 12, 31):
            spellings.append(str(period.first.year))
        conditions.append(Condition(phrase=period.phrase, any_of=spellings))
        rest = rest.replace(period.phrase, " ")
    phrases = [quote.strip(" .,?") for quote in _QUOTED.findall(rest)]
    phrases += [match.phrase for match in matches if _is_proper_name(match.phrase, question)]
    phrases += [match.phrase for match in matches if _WORD_AND_NUMBER.search(match.phrase)]
    for phrase in dict.fromkeys(phrases):
        if phrase and phrase in rest and not (stems(phrase) and stems(phrase) <= named):
            cells = [match.value for match in matches if match.phrase == phrase]
            conditions.append(Condition(phrase=phrase, any_of=list(dict.fromkeys([phrase, *cells]))))
            rest = re.sub(rf"(?<!\w){re.escape(phrase)}(?!\w)", " ", rest)
    for found in _NUMBER.finditer(rest):
        number = float(found[1].replace(",", ""))
        if number > 1 and found[1] not in named:
            forms = [number, number * _SCALES.get((found[2] or "").lower(), 1)]
            if re.search(r"\b(at least|at most|or more|or fewer|or less|after|before)\b", rest, re.I):
                forms += [number - 1, number + 1]  # "at least 3" is also "> 2"
            if number in (100, 1000):
                forms.append(1 / number)
            conditions.append(
                Condition(phrase=found[0].strip(), any_of=[f"{n:.15g}" for n in dict.fromkeys(forms)])
            )
    return conditions


def _is_proper_name(phrase: str, question: str) -> bool:
    """A common word may equal a cell by chance. One with a capital, in mid-sentence, is meant."""
    return phrase[0].isupper() and bool(re.search(rf"[^.?!\s]\s+\W?{re.escape(phrase)}(?!\w)", question))
