"""Execution accuracy on Spider, of the data team or of the single prompt. It resumes where it stopped."""

import argparse
import asyncio
import os
import time
from pathlib import Path
from typing import Any

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.spider.cases import Case, is_right, sample
from benchmarks.spider.single_prompt import ask_once
from benchmarks.spider.timing import race, summarise_times
from ramify.models.registry import resolve_model
from ramify.teams.data import team


async def ask_team(model: ramify.Model, case: Case) -> dict[str, Any]:
    run = await ramify.arun(team, ramify.Job(goal=case["question"], paths=[Path(case["path"])]), model=model)
    return _reply({**run.output.model_dump(), "run": run.id, "usage": {"model_calls": run.usage.model_calls}})


def _reply(report: dict[str, Any]) -> dict[str, Any]:
    return {
        "run": report["run"],
        "sql": next((item["text"] for item in report["evidence"] if item["kind"] == "sql"), None),
        "rows": report["table"]["rows"] if report["table"] else None,
        "text": report.get("text") or report["answer"],
        "warnings": report["warnings"],
        "calls": report["usage"]["model_calls"],
    }


def summarise(results: list[dict[str, Any]]) -> None:
    def line(label: str, chosen: list[dict[str, Any]]) -> None:
        print(f"{label}: {share(sum(result['right'] for result in chosen), len(chosen))}")

    line("right", results)
    for hardness in sorted({result["hardness"] for result in results} - {None}):
        line(f"  {hardness}", [result for result in results if result["hardness"] == hardness])
    if "warnings" in results[0]:
        plain = [result for result in results if result["answered"] and not result["warnings"]]
        print(f"given without a warning: {share(len(plain), len(results))}")
        line("  right", plain)
        line("right, of those with a warning", [r for r in results if r["answered"] and r["warnings"]])
        print(f"no answer: {share(sum(not result['answered'] for result in results), len(results))}")
        print(f"model calls a question: {sum(result['calls'] for result in results) / len(results):.1f}")

    if times := [result["times"] for result in results if "times" in result]:
        summarise_times(times)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with dev.jsonl, train.jsonl and databases/")
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--size", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="local")
    parser.add_argument("--single-prompt", action="store_true", help="measure the baseline")
    parser.add_argument("--replies", type=Path, help="a folder that remembers replies by prompt, for tuning")
    parser.add_argument("--timed", type=int, default=0, help="race the last so many from fresh processes")
    args = parser.parse_args()
    os.environ["RAMIFY_REUSE"] = "0"  # no question may help another

    model = resolve_model(args.model)
    if args.replies:
        model = Remembering(model, args.replies)
    results = Results(args.results)
    done = results.by_id
    cases = sample(args.data, args.split, args.size, args.seed)
    for place, case in enumerate(cases):
        if case["id"] not in done:
            start = time.monotonic()
            if args.single_prompt:
                reply = await ask_once(model, case, cache=True)
            elif place < len(cases) - args.timed:
                reply = await ask_team(model, case)
            else:
                report, times = race(args.model, case)
                reply = {**_reply(report), "times": times}
            rows = reply.pop("rows")
            result = {
                **{field: case.get(field) for field in ("id", "db_id", "hardness", "question", "query")},
                **reply,
                "answered": rows is not None,
                "right": is_right(case, rows),
                "seconds": time.monotonic() - start,
            }
            results.add(result)
    summarise([done[case["id"]] for case in cases])


if __name__ == "__main__":
    asyncio.run(main())
