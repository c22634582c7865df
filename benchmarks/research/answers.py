"""Multi-hop questions on the pooled passages: the team, one-shot retrieval, and the team with no evidence.

Usage: python -m benchmarks.research.answers DATA [--part report] [--count 32] [--arms team plain removed]

`plain` shows the same model the first three passages of the same index, whole, which is as many as a worker
gets. Its worked examples are the team's, less their facts and refusals. For `removed`, every supporting
passage of the sample leaves the pool.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import ramify
from benchmarks.common.evaluating import evaluated
from benchmarks.common.intervals import mean, share
from benchmarks.common.remembering import Remembering
from benchmarks.research.pool import as_folder, questions, quotes_found
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import f1
from ramify.models.examples import lesson
from ramify.models.registry import resolve_model
from ramify.recall.passages import Collection
from ramify.teams.research import team
from ramify.teams.research.prompts import NOT_STATED, READING

_EXAMPLES = {
    asked.content: reply.content.rpartition("Answer: ")[2]
    for asked, reply in zip(READING[1::2], READING[2::2], strict=True)
    if NOT_STATED not in reply.content
}
_PLAIN = lesson("Answer each question from its sources. Give only the shortest answer.", _EXAMPLES)


@ramify.task
def first_three(job: ramify.Job) -> list[str]:
    with Collection(job.paths) as collection:
        found = [one.passage for one in collection.search(job.goal, 3)]
    return [f"[{one.title}] {' '.join(one.text.removeprefix(one.title).split())}" for one in found]


@ramify.task
async def ask_once(job: ramify.Job) -> str:
    asked = ramify.Message(
        role="user", content="\n".join([*await first_three(job), "", f"Question: {job.goal}"])
    )
    reply = await ramify.generate(ramify.Request(messages=[*_PLAIN, asked], max_tokens=30, stop=["\n"]))
    return reply.message.content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with passages.jsonl and questions.jsonl")
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--count", type=int, default=32)
    parser.add_argument("--arms", nargs="+", default=["team", "plain", "removed"])
    parser.add_argument("--model", default="local")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-research"))
    args = parser.parse_args()
    model = Remembering(resolve_model(args.model), args.work / "replies")
    cases, scores = questions(args.data, args.part)[: args.count], {}
    for arm in args.arms:
        gone = {id for case in cases for id in case["supporting"]} if arm == "removed" else set()
        paths = [str(as_folder(args.data, args.work / "pool", gone))]
        asked = [
            Case(id=one["id"], goal=one["question"], paths=paths, expected=one["answers"]) for one in cases
        ]
        own = evaluated(ask_once if arm == "plain" else team, asked, f1, model, args.work / f"{arm}.jsonl")
        scores[arm], usages = [one.score for one, _ in own], [one.usage for one, _ in own]
        quotes = [found for _, answer in own for found in quotes_found(answer)]
        print(f"{arm}: F1 {mean(scores[arm])}; exact {share(scores[arm].count(1), len(own))}")
        print(f"  refused {share(sum(not answer.answered for _, answer in own), len(own))}")
        print(f"  quotes in their source {share(sum(quotes), len(quotes))}")
        print(
            "  medians:",
            {key: median(vars(one)[key] for one in usages) for key in ("seconds", "model_calls")},
        )
    if {"team", "plain"} <= scores.keys():
        print("team less plain:", mean([a - b for a, b in zip(scores["team"], scores["plain"], strict=True)]))


if __name__ == "__main__":
    main()
