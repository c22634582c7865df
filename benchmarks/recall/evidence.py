"""Evidence recall at 10 turns, with each part of memory's search added in turn.

Usage: python -m benchmarks.recall.evidence DATA [--part report] [--rerank] [--extract MODEL]
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from statistics import fmean
from zlib import crc32

import numpy as np

from benchmarks.common.intervals import mean
from benchmarks.recall.answers import plain_index
from benchmarks.recall.conversations import lines_of, part, questions, remembered
from ramify.kernel.blocking import wait_for
from ramify.recall.index import Index
from ramify.recall.lexical import Postings
from ramify.recall.memory.reader import read_unread
from ramify.recall.memory.recollection import recollection
from ramify.recall.memory.retrieval import USUAL, Weights, recall
from ramify.recall.memory.scope import index_of

Finder = Callable[[str], Iterable[str]]


def bm25(folder: Path) -> Finder:
    """The set's own baseline: runs of letters and digits, with no stems and no stop list."""

    def words(text: str) -> list[int]:
        return [crc32(word.encode()) for word in re.findall(r"[a-z0-9]+", text.lower())]

    turns, postings = lines_of(folder / "turns.jsonl"), Postings()
    postings.extend([np.array(words(f"{one['speaker']} {one['text']}"), "<u4").tobytes() for one in turns])
    every = np.ones(len(turns), bool)
    return lambda query: (
        turns[at]["id"] for at in np.argsort(-postings.scores(words(query), every), kind="stable")
    )


def by_score(index: Index, which: str) -> Finder:
    def find(query: str) -> Iterable[str]:
        scores = index.scores(query)
        return (scores.ids[at] for at in np.argsort(-getattr(scores, which), kind="stable"))

    return find


def from_memory(index: Index, weights: Weights = USUAL, rerank: bool = False) -> Finder:
    """A fact stands for the turns that it cites. A reflection, which has many, stands for none."""
    limit = 30 if index.count("fact") else 10
    return lambda query: (
        source
        for hit in recall(index, query, limit, date.today(), rerank, weights)
        if hit.entry.kind != "reflection"
        for source in recollection(index, hit.entry).sources
    )


def finders(folder: Path, args: argparse.Namespace) -> dict[str, Finder]:
    plain, memory = plain_index(folder), index_of(remembered(folder))
    ways = {
        "BM25": bm25(folder),
        "stems, no function words": by_score(plain, "lexical"),
        "vectors alone": by_score(plain, "dense"),
        "fused": by_score(plain, "fused"),
        "+ dates": from_memory(memory, replace(USUAL, damping=0, other_speaker=None)),
        "+ the speaker named": from_memory(memory, replace(USUAL, damping=0)),
        "+ PageRank (the default)": from_memory(memory),
    }
    if args.rerank:
        ways["the default, reranked"] = from_memory(memory, rerank=True)
    if args.extract:
        read = index_of(remembered(folder, " with facts"))
        wait_for(read_unread(read, args.extract))
        print(folder.name, {kind: read.count(kind) for kind in ("turn", "fact", "reflection")}, flush=True)
        ways["the default, with facts"] = from_memory(read)
    return ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the conv-N folders")
    parser.add_argument("--part", choices=["tuning", "report", "all"], default="report")
    parser.add_argument("--only", help="one conversation's folder name")
    parser.add_argument("--rerank", action="store_true")
    parser.add_argument("--extract", metavar="MODEL")
    args = parser.parse_args()
    recalls: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for folder in [args.data / args.only] if args.only else part(args.data, args.part):
        for way, find in finders(folder, args).items():
            for one in questions(folder):
                first_ten = [*dict.fromkeys(find(one["question"]))][:10]
                recalls[way][one["category"]].append(
                    len({*one["evidence"]} & {*first_ten}) / len({*one["evidence"]})
                )
    for way, by_category in recalls.items():
        each = ", ".join(f"{category} {fmean(own):.2f}" for category, own in sorted(by_category.items()))
        print(f"{way:26} {mean([value for own in by_category.values() for value in own])}; {each}")


if __name__ == "__main__":
    main()
