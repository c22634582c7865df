"""The form that a goal lays down for its answer, as in `total: <number>` or `@total[n]`."""

import re

from pydantic import BaseModel

from ramify.words import A_COUNT, count_of

_BLANK = re.compile(
    r"(?P<start>[@#](?P<marked>[^\W\d]\w*)\[|\b(?P<label>[^\W\d]\w*) ?[:=] ?(?=[<{]))"
    r"(?P<inside>(?<=\[)[^\]\n]*(?=\])|<[\w /|,-]+>|\{[\w /|,-]+\})"
)
_PLACES = re.compile(rf"\b{A_COUNT} decimal", re.I)
_QUOTED = re.compile(r"""["“']([^"”'\n]{1,40}?)[.,]?["”']""")


class Blank(BaseModel):
    name: str
    template: str
    decimals: int | None = None
    options: list[str] = []


def blanks_in(goal: str) -> list[Blank]:
    found = {match["marked"] or match["label"]: match for match in reversed([*_BLANK.finditer(goal)])}
    ordered = sorted(found.items(), key=lambda pair: pair[1].start())
    after = _BLANK.sub("", goal[ordered[0][1].start() :]) if ordered else ""
    blanks = []
    for name, match in ordered:
        inside = match["inside"].strip("<>{}")
        said = _said_about(after, [inside, name], alone=len(ordered) == 1)
        quoted = [word for word in _QUOTED.findall(said) if word not in (inside, name) and word not in found]
        places = {place.lower() for place in _PLACES.findall(said)}
        blanks.append(
            Blank(
                name=name,
                template=f"{match['start']}{{{name}}}{']' * bool(match['marked'])}",
                decimals=count_of(places.pop()) if len(places) == 1 else None,
                options=quoted if len(quoted) > 1 and re.search(r"\b(either|one of)\b", said) else [],
            )
        )
    return blanks


def _said_about(text: str, names: list[str], *, alone: bool) -> str:
    """The sentence that explains a blank, from its name up to where it turns to another."""
    for name in filter(None, names):
        if found := re.search(
            rf"""["“']{re.escape(name)}["”'].*?(?=\.\s|\n|$|,? (and|where) ["“']\w+["”'] is)""", text
        ):
            return found[0]
    return text if alone else ""
