"""Accuracy on the pipeline tasks, of Ramify or of a baseline. It resumes where it stopped."""

import argparse
import csv
import os
import tempfile
from pathlib import Path
from urllib.parse import quote

import ramify
from benchmarks.common.evaluating import Scored, evaluated
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.pipelines.scoring import first_difference, read_output
from benchmarks.pipelines.single_prompt import ask_once
from benchmarks.pipelines.tasks import PARTS, Task, tasks_of
from ramify.dispatch.teams import choose_team, load_team
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.results import Attempt
from ramify.models.registry import resolve_model


def inputs_of(task: Task, data: Path, work: Path) -> Path:
    """Written once and kept in one place, so that prompts repeat from run to run."""
    folder = work / "inputs" / task.id
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
        task.write_inputs(data, unfinished)
        unfinished.rename(folder)
    return folder


def writing_under(work: Path, name: str | None, *, single_prompt: bool) -> ramify.Task[..., ramify.Answer]:
    """Each run's tables go to a folder of its own."""

    @ramify.task(name="single prompt" if single_prompt else name or "by fit")
    async def team(job: ramify.Job) -> ramify.Answer:
        job = job.model_copy(update={"out": str(work / "outputs" / ramify.run_id())})
        answer: ramify.Answer = await (asking_once if single_prompt else load_team(name or choose_team(job)))(
            job
        )
        return answer

    return team


@ramify.task
def asking_once(job: ramify.Job) -> ramify.Answer:
    reply, outputs = ask_once(ramify.current_model(), job.goal, sorted(job.paths[0].iterdir()))
    (folder := Path(job.out)).mkdir(parents=True, exist_ok=True)
    files = [folder / f"{quote(output.name, safe='')}.csv" for output in outputs]
    for output, file in zip(outputs, files, strict=True):
        with file.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([output.columns, *output.rows])
    return ramify.Answer(text=reply["text"], answered=reply["answered"], files=[*map(str, files)])


def is_right(answer: ramify.Answer, expected: dict[str, str]) -> bool:
    task = next(one for one in tasks_of(expected["part"]) if one.id == expected["id"])
    files = [
        Path(name) for name in answer.files if name.endswith(".csv") and not name.endswith("_rejected.csv")
    ]
    wanted = task.expected(Path(expected["data"]))
    return answer.answered and first_difference(wanted, [*map(read_output, files)]) is None


def outcome(attempt: Attempt, answer: ramify.Answer) -> str:
    if attempt.passed:
        return "exactly right"
    if not answer.answered:
        return "no answer"
    return "wrong with a warning" if answer.warnings else "wrong with no warning"


def summarise(tasks: list[Task], results: list[Scored]) -> None:
    outcomes, attempts = [outcome(*result) for result in results], [one for one, _ in results]
    for label in ("exactly right", "wrong with no warning", "wrong with a warning", "no answer"):
        print(f"{label}: {share(outcomes.count(label), len(results))}")
    for level in ("easy", "middling", "hard"):
        if rights := [one.passed for task, one in zip(tasks, attempts, strict=True) if task.level == level]:
            print(f"exactly right, {level}: {share(sum(rights), len(rights))}")
    for field in ("model_calls", "seconds"):
        print(f"{field} a task: {sum(getattr(one.usage, field) for one in attempts) / len(attempts):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds analysis/, spider/ and tabular-ml/")
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to, one for each system")
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs, outputs and journals")
    parser.add_argument("--part", choices=PARTS, default="tuning")
    parser.add_argument("--only", nargs="+", metavar="ID", help="these tasks of the part")
    parser.add_argument("--model", default="local")
    parser.add_argument("--team", help="in place of the one that `ramify run` would choose")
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
    os.environ["RAMIFY_HOME"] = str(args.work / "home")
    cases = [
        Case(
            id=task.id,
            goal=task.goal,
            paths=[str(inputs_of(task, args.data, args.work))],
            expected={"part": args.part, "id": task.id, "data": str(args.data)},
        )
        for task in tasks
    ]
    team = writing_under(args.work, args.team, single_prompt=args.single_prompt)
    summarise(tasks, evaluated(team, cases, is_right, model, args.results))


if __name__ == "__main__":
    main()
