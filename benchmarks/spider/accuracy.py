"""Execution accuracy on Spider, of the data team or of the single prompt. It resumes where it stopped."""

import argparse
import os
from pathlib import Path

import ramify
from benchmarks.common.evaluating import Scored, evaluated, rows_of, with_rows
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.spider.cases import Case, is_right, sample
from benchmarks.spider.single_prompt import ask_once
from benchmarks.spider.timing import race, summarise_times
from ramify.improve.evaluation.cases import Case as Asked
from ramify.models.registry import resolve_model
from ramify.teams.data import team


@ramify.task
async def single_prompt(job: ramify.Job) -> ramify.Answer:
    reply = await ask_once(ramify.generate, {"question": job.goal, "path": job.paths[0]}, cache=True)
    return with_rows(reply["sql"], reply["rows"], answered=reply["rows"] is not None)


def score(answer: ramify.Answer, case: Case) -> bool:
    return is_right(case, rows_of(answer))


def summarise(results: list[Scored]) -> None:
    def line(label: str, chosen: list[Scored]) -> None:
        print(f"{label}: {share(sum(one.passed for one, _ in chosen), len(chosen))}")

    line("right", results)
    for hardness in sorted({one.expected.get("hardness") for one, _ in results} - {None}):
        line(
            f"  {hardness}", [result for result in results if result[0].expected.get("hardness") == hardness]
        )
    answered = [result for result in results if result[1].table]
    plain = [result for result in answered if not result[1].warnings]
    print(f"given without a warning: {share(len(plain), len(results))}")
    line("  right", plain)
    line("right, of those with a warning", [result for result in answered if result[1].warnings])
    print(f"no answer: {share(len(results) - len(answered), len(results))}")
    print(f"model calls a question: {sum(one.usage.model_calls for one, _ in results) / len(results):.1f}")


def main() -> None:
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
    cases = sample(args.data, args.split, args.size, args.seed)
    asked = [
        Asked(id=str(one["id"]), goal=one["question"], paths=[one["path"]], expected=one) for one in cases
    ]
    if args.timed:  # after the other questions, which leave their databases' prefixes on disk
        evaluated(team, asked[: -args.timed], score, model, args.results)
        times = Results(args.results.with_suffix(".times.jsonl"))
        for case in (case for case in cases[-args.timed :] if case["id"] not in times.by_id):
            times.add({"id": case["id"], **race(args.model, case)[1]})
        summarise_times([times.by_id[case["id"]] for case in cases[-args.timed :]])
    summarise(evaluated(single_prompt if args.single_prompt else team, asked, score, model, args.results))


if __name__ == "__main__":
    main()
