"""From `What did it cost us?`, and what the documents said, to a question that tables can answer."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime

from pydantic import BaseModel

from ramify.dispatch.joint.stock import Measure, Stock
from ramify.kernel.context import note
from ramify.kernel.task import task
from ramify.models.calls import ask, choose
from ramify.models.examples import lesson
from ramify.models.protocol import Message
from ramify.recall.passages.cutting import sentences_of
from ramify.words import stems

_ASKS_THE_EFFECT = re.compile(r"\b(costs?|effects?|impact|affect\w*|save[ds]?|lose|lost|gain\w*)\b", re.I)
_TELLS_OF_A_START = re.compile(r"\b(effect(ive)?|from|since|as of|chang\w+|start\w*|beg[aiu]n\w*)\b", re.I)
_MONTH = f"(?:{'|'.join([*calendar.month_name[1:], *calendar.month_abbr[1:]])})"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b(?:(?:{_DAY} )?{_MONTH}|{_MONTH} {_DAY},?) \d{{4}}\b|\b\d{{4}}-\d\d-\d\d\b")
_MOST_OPTIONS = 12
_UNEVEN = 1.25
_REWORDING = lesson(
    "Rewrite the question as one plain question on the tables' columns, using what was found.",
    {
        "Found: Which supplier did we drop? Oakes Ltd\nTables: bills(supplier, billed_on, total)\n"
        "Question: How much had we paid them?": "What is the sum of total for supplier Oakes Ltd?",
        "Found: Which bills need two signatures? Those over $900\nTables: bills(supplier, billed_on, total)\n"
        "Question: How many of those were there?": "How many bills have a total over 900?",
    },
)


class Reworded(BaseModel):
    question: str
    warnings: list[str] = []


@task
async def reword(question: str, found: str, passages: list[str], stock: Stock) -> Reworded:
    """The effect of a change on a known day is a total before and after it, and code words that."""
    days = _starts_in(passages) if _ASKS_THE_EFFECT.search(question) else []
    spanned = {day: [one for one in stock.measures if one.first < day <= one.last] for day in days}
    if day := max((day for day, measures in spanned.items() if measures), default=None):
        reworded = _before_and_after(await _measure(question, found, spanned[day]), day)
    else:
        asked = Message(role="user", content=f"Found: {found}\nTables: {stock.listing}\nQuestion: {question}")
        worded = " ".join((await ask([*_REWORDING, asked], stop=["?"])).split())
        reworded = Reworded(question=f"{worded}?" if worded else question)
    note(reworded.question)
    return reworded


def _starts_in(passages: list[str]) -> list[date]:
    from dateutil.parser import parse

    days = []
    for sentence in (" ".join(text[a:b].split()) for text in passages for a, b in sentences_of(text)):
        for written in _DATE.findall(sentence) if _TELLS_OF_A_START.search(sentence) else ():
            with suppress(ValueError):
                days.append(parse(written, default=datetime(2000, 1, 1)).date())
    return days


async def _measure(question: str, found: str, measures: list[Measure]) -> Measure:
    """The one that the question or the findings name, or else the model's choice."""
    said = stems(f"{question} {found}")
    named = [one for one in measures if said & stems(one.column)]
    options = {f"{one.table}.{one.column}": one for one in (named or measures)[:_MOST_OPTIONS]}
    if len(options) == 1:
        return next(iter(options.values()))
    odds = await choose(f"{found}\n{question}\nWhich column's total would show that?", [*options])
    return options[max(odds, key=odds.__getitem__)]


def _before_and_after(measure: Measure, day: date) -> Reworded:
    before, after = (day - measure.first).days, (measure.last - day).days + 1
    caveat = "The totals show what changed, and not that this was the cause."
    if max(before, after) > _UNEVEN * min(before, after):
        caveat += f" They cover unlike spans: {before:,} days before {day}, and {after:,} from then on."
    return Reworded(
        question=f"What is the total {measure.column} in {measure.table} "
        f"with {measure.dated_by} before {day}, and the total on or after {day}?",
        warnings=[caveat],
    )
