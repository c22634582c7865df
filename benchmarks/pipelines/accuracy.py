"""Accuracy on the pipeline tasks, of Ramify or of a baseline. It resumes where it stopped."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.common.results import Results
from benchmarks.pipelines.scoring import Output, first_difference, read_output
from benchmarks.pipelines.single_prompt import ask_once
from benchmarks.pipelines.tasks import PARTS, Task, tasks_of
from ramify.dispatch.teams import choose_team, load_team
from ramify.kernel.failures import describe
from ramify.models.registry import resolve_model

_NO_ANSWER: dict[str, Any] = {
    "answered": False,
    "warnings": [],
    "team": None,
    "calls": 0,
    "text": "",
    "work": [],
    "run": None,
}


def inputs_of(task: Task, data: Path, work: Path) -> Path:
    """Written once and kept in one place, so that prompts repeat from run to run."""
    folder = work / "inputs" / task.id
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
        task.write_inputs(data, unfinished)
        unfinished.rename(folder)
    return folder


def ask_ramify(
    model: ramify.Model, task: Task, inputs: Path, args: argparse.Namespace
) -> tuple[dict[str, Any], list[Output]]:
    (runs := args.work / "runs").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{task.id}-", dir=runs))
    home = (args.work if args.share_home else folder) / "home"
    os.environ["RAMIFY_HOME"] = str(home)
    job = ramify.Job(goal=task.goal, paths=[inputs], out=str(folder / "out"))
    reply: dict[str, Any] = {"home": str(home), "out": job.out}
    try:
        reply["team"] = args.team or choose_team(job)
        run = ramify.run(load_team(reply["team"]), job, model=model, on_question=None, check=False)
        reply |= {"run": run.id, "calls": run.usage.model_calls}
        if run.error:
            return {**reply, "text": describe(run.error)}, []
        answer = run.output
        files = [
            name for name in answer.files if name.endswith(".csv") and not name.endswith("_rejected.csv")
        ]
        outputs = [read_output(Path(name)) for name in files]
    except Exception as error:
        return {**reply, "text": describe(error)}, []
    reply |= {"answered": answer.answered, "warnings": answer.warnings, "text": answer.text}
    reply["work"] = [item.text for item in answer.evidence if item.kind != "source"]
    return reply, outputs


def measure(model: ramify.Model, task: Task, args: argparse.Namespace) -> dict[str, Any]:
    inputs, expected = inputs_of(task, args.data, args.work), task.expected(args.data)
    start = time.monotonic()
    if args.single_prompt:
        reply, outputs = ask_once(model, task.goal, sorted(inputs.iterdir()))
    else:
        reply, outputs = ask_ramify(model, task, inputs, args)
    seconds, reply = time.monotonic() - start, _NO_ANSWER | reply
    difference = first_difference(expected, outputs) if reply["answered"] else "no answer"
    facts = {"id": task.id, "level": task.level, "seconds": seconds}
    return {**facts, "right": difference is None, "difference": difference, **reply}


def outcome(result: dict[str, Any]) -> str:
    if result["right"]:
        return "exactly right"
    if not result["answered"]:
        return "no answer"
    return "wrong with a warning" if result["warnings"] else "wrong with no warning"


def summarise(results: list[dict[str, Any]]) -> None:
    outcomes = [outcome(result) for result in results]
    for label in ("exactly right", "wrong with no warning", "wrong with a warning", "no answer"):
        print(f"{label}: {share(outcomes.count(label), len(results))}")
    for level in ("easy", "middling", "hard"):
        if rights := [result["right"] for result in results if result["level"] == level]:
            print(f"exactly right, {level}: {share(sum(rights), len(rights))}")
    for field in ("calls", "seconds"):
        print(f"{field} a task: {sum(result[field] for result in results) / len(results):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds analysis/, spider/ and tabular-ml/")
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to, one for each system")
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs, outputs and journals")
    parser.add_argument("--part", choices=PARTS, default="tuning")
    parser.add_argument("--only", nargs="+", metavar="ID", help="these tasks of the part")
    parser.add_argument("--model", default="local")
    parser.add_argument("--team", help="in place of the one that `ramify run` would choose")
    parser.add_argument("--share-home", action="store_true", help="let tasks learn from earlier ones")
    parser.add_argument("--single-prompt", action="store_true", help="measure one request for SQL")
    parser.add_argument("--replies", type=Path, help="a folder that remembers replies by prompt, for tuning")
    args = parser.parse_args()
    args.data, args.work = args.data.resolve(), args.work.resolve()

    if not (args.data / "analysis").is_dir():
        parser.error(f"{args.data} has no analysis/ folder. Give the folder that holds all the data sets.")
    tasks = tasks_of(args.part)
    ids = [task.id for task in tasks]
    if unknown := set(args.only or ()) - set(ids):
        parser.error(f"the {args.part} part has no {', '.join(sorted(unknown))}. It has {', '.join(ids)}.")
    tasks = [task for task in tasks if task.id in (args.only or ids)]

    model = resolve_model(args.model)
    if args.replies:
        model = Remembering(model, args.replies)
    results = Results(args.results)
    for task in tasks:
        if task.id not in results.by_id:
            results.add(measure(model, task, args))
    summarise([results.by_id[task.id] for task in tasks])


if __name__ == "__main__":
    main()
