"""How much input drift a rerun notices and `--repair` mends, and how often ordinary new data raises an alarm.

The recipes come from `ramify run`'s team, driven by a scripted model with fixed, correct replies. Only a
repair that code cannot make calls `--model`, and without one it fails. It resumes where it stopped.
"""

import argparse
import os
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.results import Results
from benchmarks.pipelines.drift_changes import (
    BEYOND_MENDING,
    HARMLESS,
    MENDABLE,
    Change,
    DoesNotApply,
    Export,
)
from benchmarks.pipelines.drift_recipes import RECIPES, Recipe
from benchmarks.pipelines.public import Public
from ramify.recipes.rerunning import rerun
from ramify.teams.data.pipelines.repair.repairing import repair
from ramify.testing import ScriptedModel

_GROUPS = {"mendable": MENDABLE, "beyond mending": BEYOND_MENDING, "harmless": HARMLESS}


class Trials:
    """One recipe, made once, and what it gives from the tables as they are."""

    def __init__(self, recipe: Recipe, args: argparse.Namespace, work: Path) -> None:
        self._recipe, self._args, self._work = recipe, args, work
        self._tables = recipe.tables(Public(args.data))
        self._export("").write(work / "inputs")
        self._made = recipe.make(work / "inputs", work / "made").parent
        self._usual = self._run(rerun, work, ScriptedModel()).output

    def measure(self, change: Change, group: str) -> dict[str, Any] | None:
        export, folder = self._export(change.__name__), self._work / change.__name__
        try:
            change(export)
        except DoesNotApply:
            return None
        export.write(folder / "inputs")
        shutil.copytree(self._made, folder / "made")
        answer = self._run(rerun, folder, ScriptedModel()).output
        warnings = [one for one in answer.warnings if one not in self._usual.warnings]
        said = " ".join(warnings) if answer.answered else answer.text
        result = {
            "stopped": not answer.answered,
            "warned": bool(warnings),
            "named": bool(said) and export.changed.lower() in said.lower(),
            "same": answer.answered and _are_equal(self._work / "out", folder / "out"),
            "said": said,
        }
        return result if group == "harmless" else result | self._repair(folder)

    def _repair(self, folder: Path) -> dict[str, Any]:
        scripted = ScriptedModel()
        run = self._run(repair, folder, self._args.model or scripted)
        answer, is_changed = run.output, _files(folder / "made") != _files(self._made)
        again = self._run(rerun, folder, ScriptedModel()).output if is_changed else answer
        is_right = is_changed and again.answered and _are_equal(self._work / "out", folder / "out")
        return {
            "repair": "repaired" if is_right else "wrong" if is_changed else "unchanged",
            "guessed": any("is a guess" in one for one in answer.warnings),
            "calls": run.usage.model_calls if self._args.model else 0,
            "wanted_a_model": bool(scripted.requests or scripted.questions),
            "repair_said": answer.text,
        }

    def _export(self, seed: str) -> Export:
        tables = {name: table.copy() for name, table in self._tables.items()}
        return Export(self._recipe, tables, random.Random(f"{self._args.seed} {self._recipe.name} {seed}"))

    def _run(self, task: Any, folder: Path, model: Any) -> ramify.Run[ramify.Answer]:
        job = ramify.Job(goal="rerun", paths=[folder / "inputs"], out=str(folder / "out"))
        return ramify.run(task, job, folder / "made" / "recipe.toml", {}, model=model, on_question=None)


def _files(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _are_equal(expected: Path, given: Path) -> bool:
    """Every output has the same columns, and the same rows in any order, to 9 digits."""
    for file in expected.glob("*.csv"):
        if not file.stem.endswith("_rejected"):
            tables = [pd.read_csv(folder / file.name) for folder in (expected, given)]
            ours, theirs = (one.sort_values(list(one.columns), ignore_index=True) for one in tables)
            try:
                pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-9, atol=0)
            except AssertionError:
                return False
    return True


def summarise(results: list[dict[str, Any]]) -> None:
    table = pd.DataFrame(results)
    table["drift"] = table.group != "harmless"
    table["warned"] &= ~table.stopped
    table["missed"] = table.drift & ~table.stopped & ~table.warned
    outcomes = table.get("repair", pd.Series("", table.index))
    table["repaired"], table["wrong"] = outcomes == "repaired", outcomes == "wrong"
    counted = ["stopped", "warned", "missed", "repaired", "wrong", "guessed", "wanted_a_model", "calls"]
    table[counted] = table.reindex(columns=counted).fillna(0).astype(int)
    kinds = table.assign(cases=1).groupby(["group", "change"], sort=False)[["cases", *counted]].sum()
    print(kinds.sort_index(level=0, sort_remaining=False, ascending=False).to_string())
    for part, rows in table.groupby("part"):
        drift, mendable, harmless = rows[rows.drift], rows[rows.group == "mendable"], rows[~rows.drift]
        print(f"\n{part}: {', '.join(rows.recipe.unique())}")
        print(f"drift noticed: {share(len(drift) - drift.missed.sum(), len(drift))}")
        print(f"drift that stopped the run: {share(drift.stopped.sum(), len(drift))}")
        print(f"drift whose column or table was named: {share(drift.named.sum(), len(drift))}")
        print(f"mendable drift repaired: {share(mendable.repaired.sum(), len(mendable))}")
        print(f"wrong repairs: {drift.wrong.sum()}; model calls: {drift.calls.sum()}")
        print(f"harmless changes that stopped the run: {share(harmless.stopped.sum(), len(harmless))}")
        print(f"harmless changes that were warned of: {share(harmless.warned.sum(), len(harmless))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds analysis/ and spider/")
    parser.add_argument("results", type=Path, help="a JSON Lines file to add to")
    parser.add_argument("--part", choices=["development", "held-out"], help="default: both")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these recipes, or these changes")
    parser.add_argument("--model", help="for the repairs that need one; those that lacked it are run again")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="keep the inputs, recipes and outputs in this new folder")
    args = parser.parse_args()
    if not (args.data / "analysis").is_dir():
        parser.error(f"{args.data} has no analysis/ folder. Give the folder that holds all the data sets.")
    cases = {
        f"{recipe.name} {change.__name__} {args.seed}": (recipe, change, group)
        for recipe in RECIPES
        for group, changes in _GROUPS.items()
        for change in changes
        if args.part in (None, recipe.part)
        and {recipe.name, change.__name__} & {*(args.only or [recipe.name])}
    }
    if not cases:
        parser.error("--only names no recipe or change of that part.")

    results, trials = Results(args.results), {}
    with tempfile.TemporaryDirectory() as temporary:
        work = (args.work or Path(temporary)).resolve()
        os.environ["RAMIFY_HOME"] = str(work / "home")
        for name, (recipe, change, group) in cases.items():
            earlier = results.by_id.get(name)
            if earlier is None or (args.model and earlier.get("wanted_a_model")):
                if recipe.name not in trials:
                    trials[recipe.name] = Trials(recipe, args, work / recipe.name)
                if result := trials[recipe.name].measure(change, group):
                    facts = {"recipe": recipe.name, "part": recipe.part, "change": change.__name__}
                    results.add({"id": name, **facts, "group": group, **result})
    summarise([results.by_id[name] for name in cases if name in results.by_id])


if __name__ == "__main__":
    main()
