"""Server recall@5 on LiveMCPBench, from each task's text and from its annotated steps.

Usage: python -m benchmarks.recall.tools DATA [--index FILE] [--tuning]
"""

import argparse
import json
import math
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common.intervals import mean
from ramify.recall.catalogue.catalogue import Catalogue
from ramify.recall.catalogue.queries import implied_needs, queries_for, without_places
from ramify.recall.catalogue.ranking import ranked_cards
from ramify.recall.index import Index

Ranker = Callable[[str], list[str]]
"""From a query to its first five servers."""

_TOP = 5
_TUNING_TASKS = 19


def first_distinct(owners: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(owners)][:_TOP]


def bm25(servers: list[dict[str, Any]]) -> Ranker:
    """The set's own baseline: a document for each tool's name and description."""

    def words(text: str) -> list[str]:
        return re.findall(r"[a-z0-9]+|[\u4e00-\u9fff]", text.lower())

    documents = [
        (server["name"], Counter(words(f"{tool['name']} {tool['description'] or ''}")))
        for server in servers
        for tool in server["tools"]
    ]
    usual = sum(counts.total() for _, counts in documents) / len(documents)
    spread = Counter(word for _, counts in documents for word in counts)

    def score(query: list[str], counts: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * counts.total() / usual)
        return sum(
            math.log(1 + (len(documents) - spread[word] + 0.5) / (spread[word] + 0.5))
            * (counts[word] * 2.2 / (counts[word] + damping))
            for word in query
        )

    return lambda query: first_distinct(
        name for name, _ in sorted(documents, key=lambda one: -score(words(query), one[1]))
    )


def rankers(servers: list[dict[str, Any]], file: Path) -> dict[str, Ranker]:
    index, catalogue = Index(file), Catalogue(file)

    def by_one_score(which: str) -> Ranker:
        def rank(query: str) -> list[str]:
            scores = index.scores(query)
            order = np.argsort(-getattr(scores, which), kind="stable")
            return first_distinct(scores.ids[place].split("\n")[1] for place in order)

        return rank

    def by_queries(queries: Callable[[str], dict[str, float]]) -> Ranker:
        return lambda query: first_distinct(
            card.owner for card, _ in ranked_cards(index, queries(query), _TOP, spread=True)
        )

    def with_clauses(task: str) -> dict[str, float]:
        return {query: w for query, w in queries_for(task).items() if query not in implied_needs(task)}

    return {
        "BM25": bm25(servers),
        "words alone": by_one_score("lexical"),
        "vectors alone": by_one_score("dense"),
        "fused": by_queries(lambda task: {task: 1.0}),
        "+ paths and URLs out": by_queries(lambda task: {without_places(task): 1.0}),
        "+ clauses": by_queries(with_clauses),
        "+ implied needs (the product)": lambda task: first_distinct(
            found.owner for found in catalogue.search(task, _TOP)
        ),
    }


def recalls(task: dict[str, Any], rank: Ranker) -> list[float]:
    """From the text; from five servers in all, taken from the steps in turn; and from five for each step."""
    by_step = [rank(step) for step in task["steps"]]
    in_turn = [server for row in zip_longest(*by_step) for server in row if server]
    return [
        float(np.mean([any(server in found for server in group) for group in task["servers"]]))
        for found in (rank(task["task"]), first_distinct(in_turn), in_turn)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with catalogue.json and tasks.jsonl")
    parser.add_argument("--index", type=Path, help="a file that keeps the vectors between runs")
    parser.add_argument("--tuning", action="store_true", help="only the tasks that may be tuned on")
    args = parser.parse_args()
    tasks = [*map(json.loads, (args.data / "tasks.jsonl").read_text(encoding="utf-8").splitlines())]
    ids = sorted(task["id"] for task in tasks)
    tuning = set(random.Random(0).sample(ids, _TUNING_TASKS))
    parts = {"tuning": tuning} if args.tuning else {"held out": set(ids) - tuning, "all": set(ids)}
    tasks = [task for task in tasks if task["id"] in tuning or not args.tuning]
    lists = args.data / "catalogue.json"
    with tempfile.TemporaryDirectory() as folder:
        file = args.index or Path(folder, "catalogue.db")
        Catalogue(file).add(lists)
        results = {
            name: {task["id"]: recalls(task, rank) for task in tasks}
            for name, rank in rankers(json.loads(lists.read_bytes())["servers"], file).items()
        }
    for part, members in parts.items():
        print(f"\n| {len(members)} tasks, {part} | Task's text | Steps, five in all | Steps, five each |")
        print("|---|---|---|---|")
        for name, by_task in results.items():
            columns = zip(*(by_task[id] for id in sorted(members)), strict=True)
            print(f"| {name} | {' | '.join(map(mean, columns))} |")


if __name__ == "__main__":
    main()
