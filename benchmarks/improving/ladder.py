"""A small model, the default one, and a ladder of the two, on a task whose check is code.

Usage: python -m benchmarks.improving.ladder DATA [--small NAME] [--count 40] [--tuning]

The task reads a person's date of birth from a Wikipedia passage, as YYYY-MM-DD. Its check is that the passage
has that date, so a date of death passes. The labels are those of the research table, and are model-labelled.
`--tuning` takes other passages, with no labels, so it shows only how often the check passes.
"""

import argparse
import csv
import os
import re
import tempfile
from datetime import date
from pathlib import Path

from dateutil.parser import parse

import ramify
from benchmarks.common.evaluating import evaluated
from benchmarks.common.intervals import mean, share
from benchmarks.recall.conversations import lines_of
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import load_scorer
from ramify.models.examples import lesson
from ramify.models.registry import resolve_model

_WRITTEN = re.compile(r"\b(?:\d\d? [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?,?) \d{4}\b")
_READING = lesson(
    "Give the person's date of birth, as YYYY-MM-DD.",
    {
        "Ada Lovelace (10 December 1815 – 27 November 1852) was an English mathematician.": "1815-12-10",
        "Mae Jemison (born October 17, 1956) is an American engineer. She flew in 1992.": "1956-10-17",
        "Alan Turing (23 June 1912 – 7 June 1954) was an English computer scientist.": "1912-06-23",
    },
)


def as_iso(written: str) -> str | None:
    try:
        return parse(written).date().isoformat()
    except ValueError:
        return None


def is_in_the_passage(born: str, goal: str) -> None:
    if born not in map(as_iso, _WRITTEN.findall(goal)):
        raise ramify.Rejected(f"the passage does not have the date {born}")


@ramify.task(checks=[is_in_the_passage])
async def date_of_birth(goal: str) -> str:
    messages = [*_READING, ramify.Message(role="user", content=goal)]
    reply = await ramify.generate(ramify.Request(messages=messages, max_tokens=len(str(date.max)) + 2))
    return reply.message.content.strip()


def cases_of(data: Path, is_tuning: bool) -> list[Case]:
    texts = {one["id"]: one["text"] for one in lines_of(data / "passages.jsonl")}
    with (Path(__file__).parents[1] / "research" / "people.tsv").open(encoding="utf-8") as file:
        labels = {row["passage"]: row["date of birth"] for row in csv.DictReader(file, delimiter="\t")}
    if is_tuning:
        others = (id for id, text in texts.items() if id not in labels and len(text) <= 700)
        return [Case(id=id, goal=texts[id]) for id in others if re.match(r"[^.]*\(born .*\d\d", texts[id])]
    whole = {id: found[0] for id, label in labels.items() if (found := _WRITTEN.match(label))}
    return [Case(id=id, goal=texts[id], expected=as_iso(label)) for id, label in whole.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with passages.jsonl")
    parser.add_argument("--small", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--large", default="local")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--arms", nargs="+", default=["small", "large", "ladder"])
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-ladder"))
    args = parser.parse_args()
    cases, scorer = cases_of(args.data, args.tuning)[: args.count], load_scorer("match")
    specs = {"small": args.small, "large": args.large, "ladder": f"{args.small},{args.large}"}
    results = {}
    for arm in args.arms:
        home, model = args.work / f"{arm}{'-tuning' * args.tuning}", resolve_model(specs[arm])
        os.environ["RAMIFY_HOME"] = str(home / "warming")  # so that the ladder starts with no track record
        for rung in getattr(model, "rungs", [model]):
            ramify.run(date_of_birth, _READING[1].content, model=rung, check=False)
        os.environ["RAMIFY_HOME"] = str(home)
        own = [one for one, _ in evaluated(date_of_birth, cases, scorer, model, home / "results.jsonl")]
        results[arm] = own
        print(f"{arm}: right {share(sum(one.passed for one in own), len(own))}")
        print(f"  wrong, and past the check: {sum(one.status == 'done' and not one.passed for one in own)}")
        print(f"  seconds {mean([one.usage.seconds for one in own])}")
        print(f"  {sum(one.usage.model_calls for one in own)} calls")
    if {"large", "ladder"} <= results.keys():
        pairs = [*zip(results["ladder"], results["large"], strict=True)]
        usual = sum(large.usage.seconds for _, large in pairs) / len(pairs)
        print("ladder less large, right:", mean([one.score - large.score for one, large in pairs]))
        print("ladder's share of the time:", mean([one.usage.seconds / usual for one, _ in pairs]))


if __name__ == "__main__":
    main()
