"""Ramify, FLAML and default gradient boosting on the same splits, one after the other, each with every core.

    python -m venv /tmp/flaml && /tmp/flaml/bin/pip install 'flaml[automl]'
    python -m benchmarks.automl.compare DATA --flaml /tmp/flaml/bin/python --results automl.jsonl

DATA holds tasks.jsonl and its tables. Each is split 75/25, stratified for classes. Ramify is run by its
command line, with --max-seconds, and then `ramify rerun` on the test rows less their target. FLAML gets the
same seconds as its time_budget, which leaves out its start-up. The time shown is the whole process's.

A tie is a score within 1% of the rival's. A run that fails or pauses is a loss.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import f1_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.common.intervals import share
from benchmarks.common.results import Results

TIE = 0.01
_WORDS = {"f1_macro": "macro F1", "f1_weighted": "weighted F1", "rmse": "RMSE"}
Task = dict[str, Any]


def split(task: Task, data: Path, seed: int, is_tuning: bool) -> list[pd.DataFrame]:
    """Cells stay as they were written. For tuning, the test rows of seed 0 are first thrown away."""

    def parts(rows: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
        labels = pd.read_csv(data / task["file"])[task["target"]][rows.index]
        strata = None if task["task"] == "regression" else labels
        return train_test_split(rows, test_size=0.25, random_state=seed, stratify=strata)

    rows = pd.read_csv(data / task["file"], dtype=str, keep_default_na=False)
    return parts(parts(rows, 0)[0] if is_tuning else rows, seed)


def fit_and_predict(arm: str, task: Task, folder: Path, args: argparse.Namespace) -> dict[str, Any]:
    def run(*command: object) -> str:
        environment = os.environ | {"RAMIFY_HOME": str(folder / "home")}
        words = [*map(str, command)]
        return subprocess.run(
            words, cwd=folder, env=environment, capture_output=True, text=True, check=True
        ).stdout

    began = time.monotonic()
    if arm != "ramify":
        python, script = (
            args.flaml if arm == "flaml" else sys.executable,
            Path(__file__).with_name("rivals.py"),
        )
        run(python, script, arm, json.dumps(task), args.seconds, "train.csv", "test.csv", "predictions.csv")
        return {"seconds": time.monotonic() - began}
    ramify = sys.executable, "-m", "ramify"
    goal = f"Predict {task['target']}, judged by {_WORDS[task['metric']]}"
    answer = json.loads(
        run(*ramify, "run", goal, "train.csv", "--max-seconds", args.seconds, "--out", "model", "--json")
    )
    seconds = time.monotonic() - began
    run(*ramify, "rerun", "model", "test.csv", "--out", ".")
    said = [answer["answer"], *answer["warnings"], *(item["text"] for item in answer["evidence"])]
    return {"seconds": seconds, "said": said}


def measure(arm: str, task: Task, seed: int, args: argparse.Namespace) -> dict[str, Any]:
    train, test = split(task, args.data, seed, args.tuning)
    with tempfile.TemporaryDirectory() as name:
        folder, truth = Path(name), test.pop(task["target"])
        train.to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        try:
            facts = fit_and_predict(arm, task, folder, args)
        except subprocess.CalledProcessError as error:
            return {"score": None, "seconds": 0, "error": error.stderr[-2000:]}
        made = pd.read_csv(folder / "predictions.csv", dtype=str, keep_default_na=False)["prediction"]
    if task["task"] == "regression":
        return facts | {"score": root_mean_squared_error(truth.astype(float), made.astype(float))}
    if strange := set(made) - set(train[task["target"]]):
        raise SystemExit(f"{arm} predicted {strange} for {task['name']}, which are not among its classes.")
    return facts | {"score": f1_score(truth, made, average=task["metric"].removeprefix("f1_"))}


def outcome(metric: str, own: float | None, rival: float) -> str:
    if own is None:
        return "loss"
    if abs(own - rival) <= TIE * rival:
        return "tie"
    return "win" if (own < rival) == (metric == "rmse") else "loss"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--results", type=Path, required=True, help="a JSON Lines file, from which it resumes"
    )
    parser.add_argument(
        "--flaml", type=os.path.abspath, help="a Python that has FLAML; without it, FLAML is left out"
    )
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seeds", type=int, default=1, help="how many splits of each table")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--tuning", action="store_true", help="use only the training rows of the first split")
    args = parser.parse_args()
    tasks = [json.loads(line) for line in (args.data / "tasks.jsonl").read_text().splitlines()]
    results = Results(args.results)
    tallies: dict[str, Counter[str]] = {
        rival: Counter() for rival in ["flaml"] * bool(args.flaml) + ["boosting"]
    }
    for seed in range(args.seeds):
        for task in (one for one in tasks if not args.only or one["name"] in args.only):
            line, scores = f"{task['name']:20} seed {seed}  {task['metric']:12}", {}
            for arm in ("ramify", *tallies):
                key = f"{task['name']} {seed} {arm} {args.seconds}" + " tuning" * args.tuning
                if key not in results.by_id:
                    result = measure(arm, task, seed, args)
                    if result["score"] is None and arm != "ramify":
                        raise SystemExit(f"{arm} failed on {task['name']}:\n{result['error']}")
                    results.add({"id": key} | result)
                score = scores[arm] = results.by_id[key]["score"]
                shown = "failed" if score is None else f"{score:.4f}"
                line += f"  {arm} {shown} in {results.by_id[key]['seconds']:.0f} s"
                if arm in tallies:
                    tallies[arm][ended := outcome(task["metric"], scores["ramify"], score)] += 1
                    line += f" ({ended})"
            print(line, flush=True)
    for rival, tally in tallies.items():
        print(f"Beats or ties {rival}: {share(tally['win'] + tally['tie'], tally.total())}; {dict(tally)}")


if __name__ == "__main__":
    main()
