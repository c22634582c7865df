"""Answers about two conversations, from memory and from plain retrieval, with one model and as much text.

Usage: python -m benchmarks.recall.answers DATA [--part report] [--count 60]

Plain retrieval is the same hybrid index over the turns. It shows each with its speaker and its day, in order.
"""

import argparse
import random
import tempfile
from datetime import datetime
from pathlib import Path

import ramify
from benchmarks.common.intervals import mean
from benchmarks.common.remembering import Remembering
from benchmarks.recall.conversations import lines_of, part, questions, remembered
from ramify.improve.evaluation.scorers import token_f1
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the conv-N folders")
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--model", default="local")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramify-replies"))
    args = parser.parse_args()
    model, folders = Remembering(resolve_model(args.model), args.cache), part(args.data, args.part)[:2]
    memories = {folder: remembered(folder) for folder in folders}
    indexes = {folder: plain_index(folder) for folder in folders}
    cases = [(folder, one) for folder in folders for one in questions(folder) if one["answer"] is not None]
    random.Random(0).shuffle(cases)
    scores: dict[str, list[float]] = {"memory": [], "plain": []}
    for folder, case in cases[: args.count]:
        question = case["question"]
        found = {
            "memory": memories[folder].search(question, _FOUND),
            "plain": plainly_found(indexes[folder], question),
        }
        for arm in scores:
            material = {"memories": within(found[arm], _CHARACTERS)[0]}
            run = ramify.run(answerer, question, material=material, model=model, check=False)
            scores[arm].append(0.0 if run.error else token_f1(run.output, str(case["answer"])))
        print(
            case["id"], case["category"], *(f"{arm} {own[-1]:.2f}" for arm, own in scores.items()), flush=True
        )
    for arm, own in scores.items():
        print(f"{arm}: token F1 {mean(own)}")
    print(f"memory less plain: {mean([one - other for one, other in zip(*scores.values(), strict=True)])}")


if __name__ == "__main__":
    main()
