"""Answers about two conversations, from memory and from plain retrieval, with one model and as much text.

Usage: python -m benchmarks.recall.answers DATA [--part report] [--count 50] [--work DIR]

Plain retrieval is the same hybrid index over the turns. It shows each with its speaker and its day, in order.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

import ramify
from benchmarks.common.evaluating import evaluated
from benchmarks.common.intervals import mean
from benchmarks.common.remembering import Remembering
from benchmarks.recall.conversations import lines_of, part, questions, remembered
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import f1
from ramify.models.registry import resolve_model
from ramify.recall.index import Entry, Index
from ramify.recall.memory.recollection import Recollection, within

_CHARACTERS = 1500
_FOUND = 20

answerer: ramify.Agent[str] = ramify.Agent(
    "answerer",
    "You answer questions about past conversations.",
    instructions="Reply with only the answer, in a few words. For a time, give the date.",
    max_tokens=60,
)


def plain_index(folder: Path) -> Index:
    index = Index(None)
    turns = enumerate(lines_of(folder / "turns.jsonl"))
    index.add(
        Entry(one["id"], f"{one['speaker']}: {one['text']}", data={**one, "at": at}) for at, one in turns
    )
    return index


def plainly_found(index: Index, question: str) -> list[Recollection]:
    found = []
    for turn in (hit.entry.data for hit in index.search(question, _FOUND)):
        time = datetime.fromisoformat(turn["time"])
        found.append(
            Recollection(
                id=turn["id"], kind="turn", text=turn["text"], speaker=turn["speaker"], time=time, sources=[]
            )
        )
        found[-1]._place = turn["at"]
    return found


def answering_from(
    searches: Mapping[Path, Callable[[str], list[Recollection]]], arm: str
) -> ramify.Task[..., str]:
    @ramify.task(name=arm)
    async def team(job: ramify.Job) -> str:
        shown, _ = within(searches[job.paths[0]](job.goal), _CHARACTERS)
        return await answerer(job.goal, material={"memories": shown})

    return team


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the conv-N folders")
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--model", default="local")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-answers"))
    args = parser.parse_args()
    model, folders = (
        Remembering(resolve_model(args.model), args.work / "replies"),
        part(args.data, args.part)[:2],
    )
    searches = {
        "memory": {folder: partial(remembered(folder).search, limit=_FOUND) for folder in folders},
        "plain": {folder: partial(plainly_found, plain_index(folder)) for folder in folders},
    }
    asked = [(folder, one) for folder in folders for one in questions(folder) if one["answer"] is not None]
    random.Random(0).shuffle(asked)
    cases = [
        Case(
            id=f"{folder.name} {one['id']}",
            goal=one["question"],
            paths=[str(folder)],
            expected=str(one["answer"]),
        )
        for folder, one in asked[: args.count]
    ]
    scores = {}
    for arm, search in searches.items():
        results = evaluated(answering_from(search, arm), cases, f1, model, args.work / f"{arm}.jsonl")
        scores[arm] = [one.score for one, _ in results]
        print(f"{arm}: token F1 {mean(scores[arm])}")
    print(f"memory less plain: {mean([one - other for one, other in zip(*scores.values(), strict=True)])}")


if __name__ == "__main__":
    main()
