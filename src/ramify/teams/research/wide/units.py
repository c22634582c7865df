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
from ramify.teams.research.wide.form import ANY_FILE, DOCUMENT_KINDS, Form, without_the_name
from ramify.words import stems

MOST_UNITS = 5000
_CONDITION = re.compile(r"(?<=\w) (?=(?:\w+ed|that|which|with|from|in|since|before|after|about) )")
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
    warnings: list[str] = []


@ramify.task(name="deal out the documents")
def deal(form: Form, files: list[str], sources: Sources, room: int) -> Deal:
    warnings = [f"This was not applied: {form.ignored} Ask it of the table, as a follow-up."] * bool(
        form.ignored
    )
    if form.names:
        units = [_about(name, sources) for name in form.names]
        return Deal(form=without_the_name(form), units=units, warnings=warnings)
    passages = {file: own for file in files if (own := sources.collection.passages(file))}
    noun, *condition = _CONDITION.split(form.kind, 1)
    if len(passages) > 1 and stems(noun.split()[-1]) & (DOCUMENT_KINDS | ANY_FILE):
        warnings += _caveats(noun, "".join(condition), passages, room)
        form = form.model_copy(update={"kind": noun})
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
    owner = _owner([*passages.values()]) if asks_who_else else None
    return Deal(form=form, units=units, owner=owner, warnings=warnings)


def _caveats(kind: str, condition: str, passages: dict[str, list[Passage]], room: int) -> list[str]:
    """For a table with a row for each file."""
    words = stems(kind.split()[-1])
    words |= stems("contract agreement terms") if words & stems("contract agreement lease") else set()
    unlike = [
        Path(file).name
        for file, own in passages.items()
        if not words & ANY_FILE
        and not any(words & stems(f"{file} {one.context} {one.text}") for one in own[:5])
    ]
    long = sum(len(packed(own, room)) > 1 for own in passages.values())
    return [
        *[f"Every file has a row, whether or not it is one {condition}."] * bool(condition),
        *[f"Every file was taken for a {kind}, though these do not say so: {', '.join(unlike):.500}."]
        * bool(unlike),
        *[f"In {counted(long, 'long file')}, only the opening and the best matches were read."] * bool(long),
    ]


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
