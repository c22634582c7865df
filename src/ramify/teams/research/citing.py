"""From what a model says to the sentences that it rests on. Code picks every quote, so none is invented."""

import calendar
import re
from collections.abc import Sequence

import ramify
from ramify.kernel.context import off_the_loop
from ramify.periods import NUMBER_WORDS
from ramify.recall.terms import terms
from ramify.teams.research.excerpts import Sentence, shown
from ramify.teams.research.findings import Citation
from ramify.teams.research.prompts import CHECKING
from ramify.teams.research.sources import Sources
from ramify.words import split

SUPPORTED = 0.4
"""The least `support` that a claim needs."""
_ENOUGH = 0.5
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_ISO_DAY = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_WORDS = [*NUMBER_WORDS]
_SPELLED = re.compile(
    rf"\b((?:{'|'.join(_WORDS[19:])})[ -](?:{'|'.join(_WORDS[:9])})|{'|'.join(_WORDS[1:])})\b",
    re.I | re.ASCII,
)


def sentences_for(statement: str, sentences: Sequence[Sentence], most: int = 2) -> list[Sentence]:
    """The fewest that hold its words. None, if they lack half of those, or any of its figures."""
    wanted = set(terms(statement))
    left, chosen = set(wanted), list[Sentence]()
    while left and sentences and len(chosen) < most:
        best = max(sentences, key=lambda one: _overlap(left, one))
        gain = left & best.terms
        if not gain or (chosen and len(gain) < 2 and not any(map(str.isdigit, gain))):
            break
        chosen.append(best)
        left -= best.terms | set(terms(best.passage.context))
    is_held = len(left) <= (1 - _ENOUGH) * len(wanted) and figures_in(statement) <= figures_in(shown(chosen))
    return chosen if is_held else []


def share_within(text: str, source: str) -> float:
    """Of its terms. With a figure that the source lacks, it is 0."""
    if not figures_in(text) <= figures_in(source):
        return 0.0
    text, source = with_plain_figures(text), with_plain_figures(source)
    words = {term for term in terms(text) if not term.isdigit()}
    if not words:
        return float(bool(figures_in(text)) or text.casefold() in source.casefold())
    return len(words.intersection(terms(source))) / len(words)


def figures_in(text: str) -> set[str]:
    return {one.lstrip("0") for one in _FIGURE.findall(with_plain_figures(text))}


def with_plain_figures(text: str) -> str:
    """`1,000.00` is `1000`, `thirty` is `30`, and `2024-03-01` is `1 March 2024`. `One` may be no figure."""
    text = _ISO_DAY.sub(lambda day: f"{int(day[3])} {calendar.month_name[int(day[2])]} {day[1]}", text)
    text = _SPELLED.sub(
        lambda number: str(sum(map(NUMBER_WORDS.__getitem__, split(number[0].lower())))), text
    )
    return re.sub(r"(?<=\d)(,(?=\d{3}\b)|\.00?\b(?![.,]?\d))", "", text)


async def support(claim: str, quotes: Sequence[Sentence]) -> float:
    """How likely a model that sees only the quotes finds it that they show the claim."""
    asked = ramify.Message(role="user", content=f"{shown(quotes)}\n\nClaim: {' '.join(claim.split())}")
    return (await ramify.choose([*CHECKING, asked], ["yes", "no"]))["yes"]


async def quoted(sentences: Sequence[Sentence], sources: Sources) -> list[Citation | None]:
    """Each is looked for again in its source's whole text."""
    return await off_the_loop(lambda: [sources.cite(one.text, one.passage) for one in sentences])


def _overlap(wanted: set[str], sentence: Sentence) -> tuple[float, int]:
    """A title counts too, since `It opened in 1911` does not say what opened."""
    by_title = wanted.intersection(terms(sentence.passage.context))
    return len(wanted & sentence.terms - by_title) + 0.9 * len(by_title), -len(sentence.text)
