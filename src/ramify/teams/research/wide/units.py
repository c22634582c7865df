"""Dealing the documents out to workers: a file each, a stretch each, or what is known of a name."""

import re
from collections import Counter
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.plurals import counted
from ramify.recall.passages import Passage
from ramify.recall.passages.subjects import names_in
from ramify.teams.research.excerpts import packed
from ramify.teams.research.looking import mentions
from ramify.teams.research.sources import Sources
from ramify.teams.research.wide.form import Form, without_the_name
from ramify.words import split, stem, stems

MOST_UNITS = 5000
_DOCUMENTS = stems(
    "file document pdf contract agreement lease invoice receipt paper article report email letter memo "
    "resume cv policy deck presentation proposal statement filing"
)
_OTHER_PARTY = re.compile(r"counter-?part|other (party|side)", re.IGNORECASE)


class Unit(BaseModel):
    passages: list[Passage]
    name: str | None = None
    """Its row, if that is known before it is read."""
    file: str | None = None
    """The file that its row stands for."""


class Deal(BaseModel):
    form: Form
    units: list[Unit]
    owner: str | None = None
    """Whose documents they are, if a column asks for the other party."""


@ramify.task(name="deal out the documents")
def deal(form: Form, files: list[str], sources: Sources, room: int) -> Deal:
    if form.names:
        return Deal(form=without_the_name(form), units=[_about(name, sources) for name in form.names])
    passages = {file: own for file in files if (own := sources.collection.passages(file))}
    if len(passages) > 1 and stem(split(form.kind)[-1]) in _DOCUMENTS:
        names = _names_of([*passages], sources)
        units = [
            Unit(passages=packed(own, room)[0], name=names[file], file=file) for file, own in passages.items()
        ]
    else:
        form = without_the_name(form)
        units = [Unit(passages=one) for own in passages.values() for one in _stretches(own, room)]
    if len(units) > MOST_UNITS:
        raise ramify.UsageError(
            f"The documents make {len(units):,} pieces, and a table is built from at most {MOST_UNITS:,}. "
            'Give fewer, or name the rows: "For each of A, B and C: …"'
        )
    ramify.note(counted(len(units), "piece"))
    asks_who_else = any(map(_OTHER_PARTY.search, form.fields))
    return Deal(form=form, units=units, owner=_owner([*passages.values()]) if asks_who_else else None)


def _about(name: str, sources: Sources) -> Unit:
    found = sources.collection.about(name) or [one.passage for one in sources.collection.search(name, 4)]
    return Unit(passages=[one for one in found if mentions([one], name)][:2], name=name)


def _stretches(passages: list[Passage], room: int) -> list[list[Passage]]:
    """A heading that is a name starts an entity of its own."""
    sections = [[*own] for _, own in groupby(passages, lambda one: one.headings)]
    if len(sections) <= 2 and sum(len(one.text) for one in passages) <= room:
        return [passages]
    return [stretch for section in sections for stretch in packed(section, room)]


def _names_of(files: list[str], sources: Sources) -> dict[str, str]:
    uses = Counter(Path(file).name for file in files)
    return {f: sources.urls.get(f) or (Path(f).name if uses[Path(f).name] == 1 else f) for f in files}


def _owner(documents: list[list[Passage]]) -> str | None:
    """The name that nearly all of them have."""
    texts = ("\n".join(one.text for one in own[:3] + own[-1:]) for own in documents)
    uses = Counter(name for text in texts for name in {*names_in(text)} if " " in name)
    common = [name for name, count in uses.items() if count >= max(2, 0.8 * len(documents))]
    return max(
        sorted(name for name in common if not name.startswith(("The ", "This "))), key=len, default=None
    )
