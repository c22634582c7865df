"""Multi-hop questions on the pooled passages: the team, one-shot retrieval, and the team with no evidence.

Usage: python -m benchmarks.research.answers DATA [--part report] [--count 32] [--arms team plain removed]

`plain` shows the same model the first three passages of the same index, whole, which is as many as a worker
gets. Its worked examples are the team's, less their facts and refusals. For `removed`, every supporting
passage of the sample leaves the pool.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import ramify
from benchmarks.common.intervals import mean, share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.recall.conversations import token_f1
from benchmarks.research.pool import as_folder, questions, quotes_found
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
async def ask_once(question: str, passages: list[str]) -> str:
    asked = ramify.Message(role="user", content="\n".join([*passages, "", f"Question: {question}"]))
    reply = await ramify.generate(ramify.Request(messages=[*_PLAIN, asked], max_tokens=30, stop=["\n"]))
    return reply.message.content


def tried(arm: str, question: str, folder: Path, model: ramify.Model) -> dict[str, Any]:
    if arm == "plain":
        with Collection([folder]) as collection:
            found = [one.passage for one in collection.search(question, 3)]
        texts = [f"[{one.title}] {' '.join(one.text.removeprefix(one.title).split())}" for one in found]
        run = ramify.run(ask_once, question, texts, model=model)
        result = {"answer": run.output, "quotes": []}
    else:
        run = ramify.run(team, ramify.Job(goal=question, paths=[folder]), model=model)
        result = {
            "answer": run.output.text if run.output.answered else None,
            "quotes": quotes_found(run.output),
        }
    usage = run.usage
    return result | {
        "run": run.id,
        "calls": usage.model_calls,
        "read": usage.input_tokens - usage.cached_tokens,
    }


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
        folder, results = as_folder(args.data, args.work / "pool", gone), Results(args.work / f"{arm}.jsonl")
        for case in (case for case in cases if case["id"] not in results.by_id):
            began = time.monotonic()
            result = tried(arm, case["question"], folder, model)
            results.add({"id": case["id"], "seconds": round(time.monotonic() - began), **result})
            print(arm, case["question"], case["answers"][0], results.by_id[case["id"]], sep=" | ", flush=True)
        own = [results.by_id[case["id"]] for case in cases]
        scores[arm] = [
            max(token_f1(result["answer"] or "", right) for right in case["answers"])
            for result, case in zip(own, cases, strict=True)
        ]
        quotes = [found for result in own for found in result["quotes"]]
        print(f"{arm}: F1 {mean(scores[arm])}; exact {share(scores[arm].count(1), len(own))}")
        print(f"  refused {share(sum(result['answer'] is None for result in own), len(own))}")
        print(f"  quotes in their source {share(sum(quotes), len(quotes))}")
        print("  medians:", {key: median(one[key] for one in own) for key in ("seconds", "calls", "read")})
    if {"team", "plain"} <= scores.keys():
        print("team less plain:", mean([a - b for a, b in zip(scores["team"], scores["plain"], strict=True)]))


if __name__ == "__main__":
    main()
