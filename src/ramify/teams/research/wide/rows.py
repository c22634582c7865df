"""A worker that reads one piece, and fills a row for each entity in it. Every value needs a quote."""

import re

from pydantic import BaseModel

import ramify
from ramify.recall.passages import Passage
from ramify.recall.passages.subjects import key_of, subjects_of
from ramify.recall.terms import terms
from ramify.teams.research.answers import without_its_stop, yes_or_no
from ramify.teams.research.citing import SUPPORTED, quoted, share_within, support
from ramify.teams.research.excerpts import Sentence, sentences_in, shown
from ramify.teams.research.findings import Cell
from ramify.teams.research.prompts import FILLING
from ramify.teams.research.replies import LINE, literal, reply_to, says_nothing
from ramify.teams.research.sources import Sources
from ramify.teams.research.wide.form import Form
from ramify.teams.research.wide.units import Unit
from ramify.words import squash

_MOST_ROWS = 60
"""In one piece."""
_HELD = 0.75

Said = tuple[str, dict[str, str]]
"""A row's name and values, as the model gives them."""


class Row(BaseModel):
    name: Cell
    cells: dict[str, Cell]
    """By field. Those that were not found are left out."""
    title: str | None = None
    """The heading or the file, if one is about this entity alone."""
    file: str | None = None
    read: list[tuple[str, int]] = []
    """The source and the number of each passage that was read for it."""
    dropped: int = 0


@ramify.task(name="worker")
async def fill(unit: Unit, form: Form, owner: str | None, sources: Sources) -> list[Row]:
    sentences = sentences_in(unit.passages)
    said = await _said(unit, form, owner, sentences) if sentences else []
    rows = [await _checked(unit, name, values, sentences, sources) for name, values in said]
    rows = [row for row in rows if row.name.value and (row.cells or row.title or not form.fields)]
    if unit.name and not rows:
        rows = [Row(name=Cell(value=unit.name), cells={}, file=unit.file, title=unit.name)]
    ramify.note("; ".join(str(row.name.value) for row in rows) or f"no {form.kind} here")
    return rows


async def _said(unit: Unit, form: Form, owner: str | None, sentences: list[Sentence]) -> list[Said]:
    whose = f"We are {owner}. " if owner else ""
    values = " ".join(f"{literal(f'{field}: ')} {LINE}" for field in form.fields)
    longer = 1 + len(form.fields) // 8
    if unit.name:
        subject = f"this {form.kind}" if unit.file else unit.name
        asked = f"{shown(sentences)}\n\n{whose}For {subject}: {'; '.join(form.fields)}"
        lines = (
            (await reply_to(FILLING, asked, f"root ::= {values}", longer=longer))[0] if form.fields else []
        )
        return _rows_in(lines, form, unit.name)
    asked = f"{shown(sentences)}\n\n{whose}For each {form.kind}: {'; '.join(['name', *form.fields])}"
    if ramify.current_model().steerable:
        return await _row_by_row(unit, form, asked, f'"name: " {LINE} {values}', longer)
    lines, is_cut = await reply_to(FILLING, asked, "", longer=2 + len(form.fields))
    if is_cut and (half := len(sentences) // 2):
        parts = (sentences[:half], sentences[half:])
        return [row for part in parts for row in await _said(unit, form, owner, part)]
    return _without_passers_by(_rows_in(lines, form), unit, form)


async def _row_by_row(unit: Unit, form: Form, asked: str, row: str, longer: int) -> list[Said]:
    """Left to itself, a small model repeats its rows until it is cut off. So code says when they end."""
    rows: list[Said] = []
    written: list[str] = []
    while len(rows) < _MOST_ROWS:
        grammar = f'root ::= ("\\n" {row})?' if rows else f'root ::= "none" | {row}'
        repeats = [f"name: {name}\n" for name, _ in rows]
        lines, is_cut = await reply_to(
            FILLING, asked, grammar, longer=longer, start="\n".join(written), stop=repeats
        )
        more = _rows_in(lines, form)[: len(rows) + 1]
        if len(kept := _without_passers_by(more, unit, form)) <= len(rows) or is_cut:
            return kept or rows
        written.append("".join(f"{line}\n" for line in lines[len(rows) * (1 + len(form.fields)) :]))
        rows = more
    return rows


def _rows_in(lines: list[str], form: Form, name: str | None = None) -> list[Said]:
    rows: list[Said] = [(name, {})] if name else []
    for line in (re.sub(r"^([-*•#]+|\d+[.)]) ", "", line) for line in lines):
        label, _, value = line.partition(":")
        field = next((one for one in form.fields if squash(one) == squash(label)), None)
        if field is None and squash(label) == "name" and not name:
            rows.append((value.strip(), {}))
        elif field and rows and not says_nothing(value.strip()):
            rows[-1][1][field] = without_its_stop(value.strip())
    return rows


def _without_passers_by(rows: list[Said], unit: Unit, form: Form) -> list[Said]:
    """A page about one person names others in passing, and says little of them."""
    own = next((row for row in rows if _title_for(row[0], unit.passages)), None)
    return [row for row in rows if own is None or row is own or 2 * len(row[1]) > len(form.fields)]


async def _checked(
    unit: Unit, name: str, values: dict[str, str], sentences: list[Sentence], sources: Sources
) -> Row:
    title = unit.name or _title_for(name, unit.passages)
    row = Row(name=Cell(value=unit.name), cells={}, title=title, file=unit.file)
    row.read = [(one.source, one.number) for one in unit.passages]
    naming = None if unit.name else _holder(name, "", sentences)
    if naming and (citation := (await quoted([naming], sources))[0]):
        row.name = Cell(value=name, citation=citation)
    elif not unit.name and title:
        row.name = Cell(value=title)
    elif not unit.name:
        return row
    for field, value in values.items():
        holder = _holder(value, f"{field} {'' if unit.file else name}", sentences)
        if holder and not (title and _is_labelled(value, field, holder)):
            # A sentence that says "it" needs the one that says what.
            quotes = [one for one in sentences if one == holder or (one == naming and not title)]
            subject = f"this {unit.passages[0].title}" if unit.file else name
            holder = (
                holder if await support(f"The {field} of {subject}: {value}", quotes) >= SUPPORTED else None
            )
        if holder and (citation := (await quoted([holder], sources))[0]):
            row.cells[field] = Cell(value=value, citation=citation)
        else:
            row.dropped += 1
    return row


def _holder(value: str, about: str, sentences: list[Sentence]) -> Sentence | None:
    """The sentence that has the value, and of those the most of what it is about."""
    asked = {term[:5] for term in terms(about)}

    def fit(one: Sentence) -> tuple[float, int]:
        held = 1.0 if yes_or_no(value) else share_within(value, one.text)
        return held, len(asked & {term[:5] for term in one.terms})

    best = max(sentences, key=fit)
    return best if fit(best)[0] >= _HELD else None


def _is_labelled(value: str, field: str, sentence: Sentence) -> bool:
    """`Notice period: 90 days` needs no model to check it."""
    label, _, rest = sentence.text.partition(":")
    return squash(label) == squash(field) and squash(rest) == squash(value)


def _title_for(name: str, passages: list[Passage]) -> str | None:
    """`Ivo K. Brandt` is what `Ivo Brandt (painter)` is about."""
    words, first = set(key_of(name).split()), passages[0]
    for subject in subjects_of(first) if words else ():
        if words >= (own := set(subject.split())) or (words <= own and 2 * len(words) > len(own)):
            return next((one for one in (*first.headings[-1:], first.title) if key_of(one) == subject), name)
    return None
