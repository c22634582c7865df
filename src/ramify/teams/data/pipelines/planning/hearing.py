"""What a small model takes each clause of a goal to be for. People have more words for that than rules do."""

import math
import re

import ramify
from ramify.models.examples import lesson
from ramify.teams.data.pipelines.planning.clauses import LEAD_IN, is_an_order
from ramify.teams.data.pipelines.planning.naming import code_names
from ramify.teams.data.pipelines.planning.signs import signs_in
from ramify.teams.data.pipelines.planning.survey import Survey
from ramify.teams.data.pipelines.planning.work import DROP, work_in
from ramify.words import squash

_SURE = 0.78
_LIKELY = 0.65
_WITH_THE_DATA_BEHIND_IT = {"deduplicate": 0.35, "fill": 0.6, "stack": 0.05, "unpivot": 0.3}
"""The chance that is enough, where the files have the very flaw that the operator mends."""
_LABELS = {
    "repeats": "deduplicate",
    "gaps": "fill",
    "outliers": "outliers",
    "stack": "stack",
    "long": "unpivot",
    "spelling": "fuzzy_match",
    "table": "build",
    "edit": "prepare",
    "note": "remark",
}
_SETTING = """Each line is part of a request about some files. Reply with the one word for what it asks.
repeats: drop copies of rows, or keep one version of each record
gaps: fill in the empty cells of a file
outliers: pick out the values that are far from the mean or the quartiles
stack: put the rows of several like files in one table
long: turn many columns into rows
spelling: match misspelt names with a list of the right ones
table: count, sum up, rank, look up or list things, or name the columns of the result
edit: drop some rows, tidy some values, or add a column
note: anything else"""
_EXAMPLES = {
    "Each loan's fee is in pence.": "note",
    "How many loans and what mean fee, per branch and genre?": "table",
    "Trust only the final entry for each card": "repeats",
    "Loans with a negative fee are mistakes, so lose them.": "edit",
    "Where a book has no page count, assume the typical one for its genre.": "gaps",
    "Figure out which branch in sites.csv each hand-written name is meant to be": "spelling",
    "Authors with no books should show 0.": "note",
    "The desk's and the van's logs need to become one file": "stack",
    "I'd rather have a row per town and year than all those year columns.": "long",
    "Get each book's author from authors.json": "table",
    "Fees far outside the usual range (over 2 sigma) are suspect.": "outliers",
    "Member should be in capitals, with no padding.": "edit",
    "The dates come in several styles.": "note",
    "For each genre keep the two longest books.": "table",
    "The same rows were exported several times over.": "repeats",
    "Use Anon when the author isn't in the list.": "note",
    "A summary by month, please: month, loans, takings.": "table",
    "An empty shelf means the same as the day before.": "gaps",
    "Put the branches side by side, as one column each.": "table",
    "Days that are in both files must not count double.": "repeats",
    "Titles were keyed in carelessly, and catalogue.csv has the proper ones.": "spelling",
    "Which members have never borrowed a book?": "table",
    "Leave the rest as it is.": "note",
    "Glue north.csv and south.csv end to end, though their headers differ.": "stack",
    "Class each loan as short (under 7 days) or long": "edit",
    "Leave the change blank for the first month.": "note",
    "Make it tall instead of wide: site, quarter, visits.": "long",
    "Also give the date of each member's latest loan.": "table",
    "Only the groups with 5 or more, biggest first.": "note",
}


@ramify.task(name="sort the clauses")
async def hear(clauses: list[str], survey: Survey) -> dict[str, str]:
    """For those that it is sure enough of: an operator's name, or a kind of clause. Each costs one token."""
    signs = signs_in(clauses, survey)
    unclear = [clause for clause in clauses if not work_in(clause) and clause not in signs]
    odds = {clause: await _odds(clause) for clause in unclear}
    heard = {clause: label for clause in unclear if (label := _label(clause, odds[clause], survey))}
    heard = {one: label for one, label in heard.items() if not _is_hasty(one, label, signs)} | signs
    for work in sorted(survey.could_use - {*map(work_in, clauses), *heard.values()}):
        free = [one for one in unclear if heard.get(one) != "build" or work == "stack"]
        free = [one for one in free if not _is_hasty(one, work, signs)]
        likeliest = max(free, key=lambda clause: odds[clause].get(work, 0), default=None)
        if likeliest and odds[likeliest].get(work, 0) >= _WITH_THE_DATA_BEHIND_IT.get(work, _SURE):
            heard[likeliest] = work
    ramify.note("; ".join(f"{label}: {clause}" for clause, label in heard.items()))
    return heard


def _is_hasty(clause: str, label: str, signs: dict[str, str]) -> bool:
    """Another clause says how that work is to be done, or this one only drops the gaps."""
    return label in signs.values() or (label == "fill" and bool(re.match(f"{LEAD_IN}({DROP})", clause, re.I)))


async def _odds(clause: str) -> dict[str, float]:
    messages = [*lesson(_SETTING, _EXAMPLES), ramify.Message(role="user", content=clause)]
    reply = await ramify.generate(ramify.Request(messages=messages, max_tokens=1, logprobs=True))
    odds: dict[str, float] = {}
    for token in reply.tokens[:1]:
        for text, logprob in {**token.alternatives, token.text: token.logprob}.items():
            labels = [label for label in _LABELS if text.strip() and label.startswith(text.strip().lower())]
            if len(labels) == 1:
                odds[_LABELS[labels[0]]] = odds.get(_LABELS[labels[0]], 0) + math.exp(logprob)
    return odds


def _label(clause: str, odds: dict[str, float], survey: Survey) -> str | None:
    label = max(odds, key=odds.__getitem__, default="")
    is_sure = odds.get(label, 0) >= _SURE
    if any(squash(name) not in survey.names for name in code_names(clause)):  # it speaks of a new column
        if label in ("unpivot", "stack") and is_sure:
            return label
        return "prepare" if label == "prepare" and is_an_order(clause) else "build"
    if label in _WITH_THE_DATA_BEHIND_IT and label not in survey.could_use:
        return None
    return label if is_sure or (label == "prepare" and odds[label] >= _LIKELY) else None
