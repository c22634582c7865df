"""One agent with twenty tools, as a flat loop and as a planner.

Usage: python -m benchmarks.calls.accuracy DATA [--part report] [--count 40] [--arms planned flat]
"""

import argparse
import json
import tempfile
from pathlib import Path

import ramify
from benchmarks.calls.cases import Case, is_right, part
from benchmarks.calls.tools import load_tools
from benchmarks.common.evaluating import evaluated
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from ramify.improve.evaluation.cases import Case as Asked
from ramify.improve.evaluation.results import Attempt
from ramify.journal.sqlite import SqliteStore
from ramify.journal.tree import Tree
from ramify.models.registry import resolve_model


def score(answer: ramify.Answer, case: Case) -> bool:
    return is_right(case, json.loads(answer.text))


def last_call_is_right(attempt: Attempt) -> bool:
    with SqliteStore() as store:
        nodes = Tree(store.events(attempt.run)).root.walk()
        outputs = [node.stored_output for node in nodes if node.kind == "tool" and node.stored_output]
    return bool(outputs) and is_right(attempt.expected, json.loads(outputs[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with tools.json and tasks.jsonl")
    parser.add_argument("--part", choices=["tuning", "report"], default="report")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--arms", nargs="+", choices=["planned", "flat"], default=["planned", "flat"])
    parser.add_argument("--model", default="local")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramify-replies"))
    args = parser.parse_args()
    model, tools = Remembering(resolve_model(args.model), args.cache), load_tools(args.data)
    for arm in args.arms:
        agent: ramify.Agent[float] = ramify.Agent(
            "solver",
            "You solve word problems, and use the tools for all arithmetic.",
            tools=tools,
            output=float,
            plan=arm == "planned",
            max_tokens=400,
            max_turns=14,
        )
        chosen = part(args.data, args.part)[: args.count]
        cases = [
            Asked(id=str(one["id"]), goal=one["question"], expected={"answer": one["answer"]})
            for one in chosen
        ]
        own = [one for one, _ in evaluated(agent, cases, score, model, args.cache / f"calls-{arm}.jsonl")]
        either = sum(one.passed or last_call_is_right(one) for one in own)
        print(f"{arm}: answer right {share(sum(one.passed for one in own), len(own))}")
        print(f"{arm}: answer or last call right {share(either, len(own))}")
        print(f"{arm}: {sum(one.usage.output_tokens for one in own) / len(own):.0f} tokens written a task")


if __name__ == "__main__":
    main()
