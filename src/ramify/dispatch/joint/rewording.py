"""From `What did it cost us?`, and what the documents said, to a question that tables can answer."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime

from ramify.dispatch.joint.stock import Measure, Stock
from ramify.dispatch.joint.totals import Change
from ramify.kernel.context import note
from ramify.kernel.task import task
from ramify.models.calls import ask, choose
from ramify.models.examples import lesson
from ramify.models.protocol import Message
from ramify.recall.passages.cutting import sentences_of
from ramify.words import stems

_EFFECTS = stems("cost effect impact affect save lose lost gain")
_PLAIN_WORDS = _EFFECTS | stems("much change money anything total overall financial business company far")
"""A question with any other word asks for more than two totals."""
_TELLS_OF_A_START = re.compile(
    r"\b(effect(ive)?|chang\w+)\b|\b(from|since|as of|start\w*|beg[aiu]n\w*)\b", re.I
)
_MONTH = f"(?:{'|'.join([*calendar.month_name[1:], *calendar.month_abbr[1:]])})"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b(?:(?:{_DAY} )?{_MONTH}|{_MONTH} {_DAY},?) \d{{4}}\b|\b\d{{4}}-\d\d-\d\d\b")
_MOST_OPTIONS = 12
_REWORDING = lesson(
    "Rewrite the question as one plain question on the tables' columns, using what was found.",
    {
        "Found: Which supplier did we drop? Oakes Ltd\nTables: bills(supplier, billed_on, total)\n"
        "Question: How much had we paid them?": "What is the sum of total for supplier Oakes Ltd?",
        "Found: Which bills need two signatures? Those over $900\nTables: bills(supplier, billed_on, total)\n"
        "Question: How many of those were there?": "How many bills have a total over 900?",
    },
)


@task
async def reword(question: str, found: str, passages: list[str], stock: Stock) -> Change | str:
    """The effect of a change on a known day is a total before and after it."""
    known = _PLAIN_WORDS | stems(" ".join([found, *(one.column for one in stock.measures)]))
    starts = _starts_in(passages) if stems(question) & _EFFECTS and stems(question) <= known else []
    spanned = {day: [one for one in stock.measures if one.first < day <= one.last] for _, day in starts}
    if day := next((day for _, day in sorted(starts, reverse=True) if spanned[day]), None):
        return Change(measure=await _measure(question, found, spanned[day]), day=day)
    asked = Message(role="user", content=f"Found: {found}\nTables: {stock.listing}\nQuestion: {question}")
    worded = " ".join((await ask([*_REWORDING, asked], stop=["?"])).split())
    note(worded)
    return f"{worded}?" if worded else question


def _starts_in(passages: list[str]) -> list[tuple[bool, date]]:
    """Each day on which something began, after whether its sentence speaks of a change."""
    from dateutil.parser import parse

    starts = []
    for sentence in (" ".join(text[a:b].split()) for text in passages for a, b in sentences_of(text)):
        cues = _TELLS_OF_A_START.findall(sentence)
        for written in _DATE.findall(sentence) if cues else ():
            with suppress(ValueError):
                starts.append(
                    (any(cue[0] for cue in cues), parse(written, default=datetime(2000, 1, 1)).date())
                )
    return starts


async def _measure(question: str, found: str, measures: list[Measure]) -> Measure:
    """The one that the question or the findings name, or else the model's choice."""
    said = stems(f"{question} {found}")
    named = [one for one in measures if said & stems(one.column)]
    options = {f"{one.table}.{one.column}": one for one in (named or measures)[:_MOST_OPTIONS]}
    if len(options) == 1:
        return next(iter(options.values()))
    odds = await choose(f"{found}\n{question}\nWhich column's total would show that?", [*options])
    return options[max(odds, key=odds.__getitem__)]
