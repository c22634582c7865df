"""Accuracy on a set of questions over tables, of Ramify or of a baseline. It resumes where it stopped."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ramify
from benchmarks.analysis.cases import SETS, Case, has_the_values, is_right, sample
from benchmarks.analysis.single_prompt import ask_once
from benchmarks.common.evaluating import Scored, evaluated, rows_of, with_rows
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from ramify.dispatch.teams import BY_FIT
from ramify.improve.evaluation.cases import Case as Asked
from ramify.models.registry import resolve_model


def baseline(ask: Callable[[ramify.Model, Case], dict[str, Any]], cases: list[Case]) -> ramify.Task[..., Any]:
    @ramify.task(name=ask.__name__)
    def team(job: ramify.Job) -> ramify.Answer:
        case = next(one for one in cases if (one["goal"], Path(one["path"])) == (job.goal, job.paths[0]))
        reply = ask(ramify.current_model(), case)
        answer = with_rows(reply["text"], reply["rows"], answered=reply["answered"])
        answer.evidence = [ramify.Evidence(kind="calls", text=str(reply["calls"]))]  # they are not journalled
        return answer

    return team


def score(answer: ramify.Answer, case: Case) -> bool:
    return answer.answered and is_right(case, answer.text, (rows := rows_of(answer)) and rows[:200])


def summarise(results: list[Scored]) -> None:
    def line(label: str, chosen: list[Scored]) -> None:
        print(f"{label}: {share(sum(one.passed for one, _ in chosen), len(chosen))}")

    line("right", results)
    for level in sorted({one.expected.get("level") for one, _ in results} - {None}):
        line(f"  {level}", [result for result in results if result[0].expected.get("level") == level])
    line("right, of those with no warning", [r for r in results if r[1].answered and not r[1].warnings])
    print(f"no answer: {share(sum(not answer.answered for _, answer in results), len(results))}")
    calls = sum(one.usage.model_calls for one, _ in results)
    calls += sum(int(item.text) for _, answer in results for item in answer.evidence if item.kind == "calls")
    print(f"calls a question: {calls / len(results):.1f}")
    print(f"seconds a question: {sum(one.usage.seconds for one, _ in results) / len(results):.1f}")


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

    model = resolve_model(args.model)
    if args.replies:
        model = Remembering(model, args.replies)
    cases = sample(args.data.resolve(), args.set, args.part, args.size, args.seed)
    team = baseline(ask_once, cases) if args.single_prompt else args.team or BY_FIT
    if args.code_agent:
        from benchmarks.analysis.code_agent import ask_code_agent

        team = baseline(ask_code_agent, cases)
    asked = [Asked(id=str(one["id"]), goal=one["goal"], paths=[one["path"]], expected=one) for one in cases]
    summarise(results := evaluated(team, asked, score, model, args.results))
    if args.set == "dabench":
        found = sum(has_the_values(one.expected, answer.text) for one, answer in results)
        print(f"with the right values, in any format: {share(found, len(cases))}")


if __name__ == "__main__":
    main()
