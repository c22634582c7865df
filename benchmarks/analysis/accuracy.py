"""Accuracy on a set of questions over tables, of Ramify or of a baseline. It resumes where it stopped."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

import ramify
from benchmarks.analysis.cases import SETS, Case, has_the_values, is_right, sample
from benchmarks.analysis.single_prompt import ask_once
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from ramify.dispatch.teams import choose_team, load_team
from ramify.models.registry import resolve_model


def ask_ramify(model: ramify.Model, case: Case, team: str | None) -> dict[str, Any]:
    job = ramify.Job(goal=case["goal"], paths=[Path(case["path"])])
    run = ramify.run(load_team(team or choose_team(job)), job, model=model)
    answer = run.output
    return {
        "text": answer.text,
        "rows": answer.table.rows[:200] if answer.table else None,
        "answered": answer.answered,
        "warnings": answer.warnings,
        "calls": run.usage.model_calls,
        "work": [item.text for item in answer.evidence if item.kind != "source"],
        "run": run.id,
    }


def summarise(results: list[dict[str, Any]]) -> None:
    def line(label: str, chosen: list[dict[str, Any]]) -> None:
        print(f"{label}: {share(sum(result['right'] for result in chosen), len(chosen))}")

    line("right", results)
    for level in sorted({result["level"] for result in results} - {None}):
        line(f"  {level}", [result for result in results if result["level"] == level])
    line("right, of those with no warning", [r for r in results if r["answered"] and not r["warnings"]])
    print(f"no answer: {share(sum(not result['answered'] for result in results), len(results))}")
    for field in ("calls", "seconds"):
        print(f"{field} a question: {sum(result[field] for result in results) / len(results):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds a folder for each set")
    parser.add_argument("set", choices=SETS)
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument("--part", choices=["held-out", "tuning", "all"], default="held-out")
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="local")
    parser.add_argument("--team", help="in place of the one that `ramify run` would choose")
    parser.add_argument("--code-agent", action="store_true", help="measure smolagents' CodeAgent")
    parser.add_argument("--single-prompt", action="store_true", help="measure one request to the model")
    parser.add_argument("--replies", type=Path, help="a folder that remembers replies by prompt, for tuning")
    args = parser.parse_args()

    os.environ["RAMIFY_REUSE"] = "0"  # no question may help another
    model = resolve_model(args.model)
    if args.replies:
        model = Remembering(model, args.replies)
    results = Results(args.results)
    cases = sample(args.data.resolve(), args.set, args.part, args.size, args.seed)
    for case in cases:
        if case["id"] not in results.by_id:
            start = time.monotonic()
            if args.code_agent:
                from benchmarks.analysis.code_agent import ask_code_agent

                reply = ask_code_agent(model, case)
            elif args.single_prompt:
                reply = ask_once(model, case)
            else:
                reply = ask_ramify(model, case, args.team)
            facts = {"id": case["id"], "level": case.get("level"), "seconds": time.monotonic() - start}
            right = reply["answered"] and is_right(case, reply["text"], reply["rows"])
            results.add({**facts, "right": right, **reply})
    summarise([results.by_id[case["id"]] for case in cases])
    if args.set == "dabench":
        found = sum(has_the_values(case, results.by_id[case["id"]]["text"]) for case in cases)
        print(f"with the right values, in any format: {share(found, len(cases))}")


if __name__ == "__main__":
    main()
