"""Model calls and accuracy of the data team on a second batch of like questions, with and without the first.

Usage: python -m benchmarks.recall.second_batch DATA [--split dev] [--count 30]

Spider has most queries in two wordings. The first batch is one of each pair. One second batch is the other
wording, and another is the first wording with one value changed, by code, in the question and its gold query.
"""

import argparse
import asyncio
import os
import random
import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

import ramify
from benchmarks.common.intervals import mean, share
from benchmarks.common.remembering import Remembering
from benchmarks.spider.asking import ask_team
from benchmarks.spider.cases import Case, connect, is_right, sample
from ramify.models.registry import resolve_model

_TEST = re.compile(r"""(\w+)\s*(?:[<>!]?=|[<>])\s*(?:(["'])(.+?)\2|(\d+)\b)""")


def with_another_value(case: Case, draw: random.Random) -> Case | None:
    """One that the column holds, and for which the gold query finds something."""
    with closing(connect(case)) as db:
        tables = re.findall(r"(?i)\b(?:from|join)\s+(\w+)", case["query"])
        for test in _TEST.finditer(case["query"]):
            old = re.compile(rf"(?<!\w){re.escape(test[3] or test[4])}(?!\w)")
            values = []
            for table in tables:
                with suppress(sqlite3.Error):
                    values += [str(one) for (one,) in db.execute(f"SELECT DISTINCT {test[1]} FROM {table}")]
            draw.shuffle(values)
            for new in values[:20] if len(old.findall(case["question"])) == 1 else ():
                if re.fullmatch(r"\d+" if test[4] else r"\w[\w ]*\w", new) and not old.fullmatch(new):
                    query = old.sub(new, case["query"])
                    if db.execute(query).fetchall() not in ([], [(0,)], [(None,)]):
                        return {**case, "question": old.sub(new, case["question"]), "query": query}
    return None


def batches(data: Path, split: str, count: int) -> dict[str, list[Case]]:
    wordings, draw = defaultdict(list), random.Random(0)
    for case in sample(data, split, 10_000, seed=0):
        wordings[case["db_id"], case["query"]].append(case)
    triples = [
        (cases[0], cases[1], changed)
        for cases in wordings.values()
        if len(cases) > 1 and (changed := with_another_value(cases[0], draw))
    ][:count]
    triples.sort(key=lambda triple: triple[0]["db_id"])
    return dict(
        zip(("first", "reworded", "other values"), map(list, zip(*triples, strict=True)), strict=True)
    )


async def outcome(model: ramify.Model, case: Case, home: Path, *, reuse: bool) -> tuple[int, bool]:
    os.environ.update(RAMIFY_HOME=str(home), RAMIFY_REUSE=str(int(reuse)))
    reply = await ask_team(model, case)
    return reply["calls"], is_right(case, reply["rows"])


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with dev.jsonl, train.jsonl and databases/")
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--model", default="local")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramify-replies"))
    args = parser.parse_args()
    model, cases = (
        Remembering(resolve_model(args.model), args.cache),
        batches(args.data, args.split, args.count),
    )
    with tempfile.TemporaryDirectory() as folder:
        afresh: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        for triple in zip(*cases.values(), strict=True):  # together, as they share most of their prompts
            for name, case in zip(cases, triple, strict=True):
                afresh[name].append(await outcome(model, case, Path(folder, "afresh"), reuse=False))
            print(triple[0]["id"], *(own[-1] for own in afresh.values()), flush=True)
        for case in cases.pop("first"):
            await outcome(model, case, Path(folder, "first"), reuse=True)
        for name, batch in cases.items():
            home = shutil.copytree(
                Path(folder, "first", "experience"), Path(folder, name, "experience")
            ).parent
            after = [await outcome(model, case, home, reuse=True) for case in batch]
            for arm, results in (("afresh", afresh[name]), ("after the first batch", after)):
                calls, right = (sum(column) for column in zip(*results, strict=True))
                print(f"{name}, {arm}: {calls} calls, right {share(right, len(results))}")
            pairs = [*zip(afresh[name], after, strict=True)]
            usual = sum(one[0] for one in afresh[name]) / len(pairs)
            print(
                f"{name}: share of calls saved {mean([(one[0] - other[0]) / usual for one, other in pairs])}"
            )
            print(
                f"{name}: lost {sum(a[1] > b[1] for a, b in pairs)}, "
                f"gained {sum(a[1] < b[1] for a, b in pairs)}"
            )


if __name__ == "__main__":
    asyncio.run(main())
