"""A table of 50 people by 3 fields, from Wikipedia passages, scored against model-labelled cells.

Usage: python -m benchmarks.research.table DATA [--count 50]

In people.tsv, `|` parts the values that count as right, and an empty one means that "not found" does. The
passages are a seeded sample of those of up to 700 characters that open with a name and dates in brackets.
"""

import argparse
import csv
import random
import tempfile
import time
from pathlib import Path

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.recall.conversations import lines_of
from benchmarks.research.pool import as_folder, quotes_found
from ramify.improve.evaluation.scorers import token_f1
from ramify.models.registry import resolve_model
from ramify.teams.research import team

Counts = tuple[int, int, int]
"""Cells that are right, that were given, and that were wanted."""


def counted(values: list[str | None], labels: list[str]) -> Counts:
    right = given = wanted = 0
    for value, label in zip(values, labels, strict=True):
        allowed = label.split("|")
        is_right = value is not None and any(token_f1(value, one) == 1 for one in allowed)
        right, given = right + is_right, given + (value is not None)
        wanted += is_right or "" not in allowed
    return right, given, wanted


def f1(rows: list[Counts]) -> float:
    right, given, wanted = map(sum, zip(*rows, strict=True))
    return 2 * right / (given + wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with passages.jsonl")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--model", default="local")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-research"))
    args = parser.parse_args()
    with Path(__file__).with_name("people.tsv").open(encoding="utf-8") as file:
        (_, *fields), *lines = csv.reader(file, delimiter="\t")
    labels = {id: own for id, *own in lines[: args.count]}
    others = {passage["id"] for passage in lines_of(args.data / "passages.jsonl")} - labels.keys()
    job = ramify.Job(
        goal=f"For each person: {', '.join(fields)}",
        paths=[as_folder(args.data, args.work / "people", others)],
    )
    began = time.monotonic()
    run = ramify.run(team, job, model=Remembering(resolve_model(args.model), args.work / "replies"))
    answer, left, rows = run.output, dict(labels), []
    source = {item.cell[0]: Path(item.source).stem for item in reversed(answer.evidence) if item.cell}
    for place, (name, *values) in enumerate(answer.table.rows):
        own = left.pop(source.get(place), [""] * len(fields))  # a second row from a passage is all wrong
        rows.append(counted(values, own))
        if len(set(rows[-1])) > 1:
            print(name, values, own)
    rows += [counted([None] * len(fields), own) for own in left.values()]
    draw = random.Random(0)
    again = sorted(f1(draw.choices(rows, k=len(rows))) for _ in range(2000))
    right, given, wanted = map(sum, zip(*rows, strict=True))
    quotes = quotes_found(answer)
    print(f"{len(answer.table.rows)} rows, {len(left)} people missed; {answer.checks[-1].detail}")
    print(f"cell F1 {f1(rows):.3f} ({again[50]:.3f} to {again[1949]:.3f})")
    dates_only = [counted([own[0].split("|")[0] or None, None, None], own) for own in labels.values()]
    print(f"with every date right and no other cell: {f1(dates_only):.3f}")
    print(f"precision {share(right, given)}; recall {share(right, wanted)}")
    print(f"quotes in their source {share(sum(quotes), len(quotes))}")
    print(f"{run.usage.model_calls} calls, {time.monotonic() - began:.0f} s, run {run.id}")


if __name__ == "__main__":
    main()
