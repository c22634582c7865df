"""Reading the rows, and fitting each plan. It is what train.py does when it is run."""

import csv
import json
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np

from ramify.recipes.prediction.inputs import Array, Columns, Fields, rows_of
from ramify.teams.automl.fitting.training import assembled, on_one_thread_each, prepared, write_model


def read_rows(file: Path, about: Fields) -> tuple[Columns, Array]:
    """The rows that were saved with the model, or a tidy UTF-8 CSV file with the same columns."""
    if file.suffix == ".json":
        cells = json.loads(file.read_bytes())["columns"]
    else:
        with file.open(encoding="utf-8-sig", newline="") as lines:
            rows = [row for row in csv.DictReader(lines) if row[about["target"]]]
        cells = {name: [row[name] for row in rows] for name in rows[0]}

    def number(cell: str | float | None, kind: str) -> float:
        if kind == "date" and cell and isinstance(cell, str):
            return (datetime.fromisoformat(cell) - datetime(1970, 1, 1)).total_seconds() / 86400
        return np.nan if cell is None or cell == "" else float(cell)

    columns = {
        name: np.array([number(cell, kind) for cell in cells[name]])
        if kind in ("number", "date")
        else np.array(cells[name], object)
        for name, kind in about["columns"].items()
    }

    def place_of(cell: str) -> int:
        text = cell if cell in about["classes"] else cell.strip()
        if text not in about["classes"]:
            text = text.lower() if text.lower() in ("true", "false") else text.removesuffix(".0")
        return int(about["classes"].index(text))

    return columns, np.array([*map(place_of if about["classes"] else float, cells[about["target"]])])


def train(about: Fields, plans: list[Fields], folder: Path) -> None:
    rows = Path(sys.argv[1]) if len(sys.argv) > 1 else folder / "training_rows.json"
    out = Path(sys.argv[2]) if len(sys.argv) > 2 else folder / "retrained.npz"
    columns, y = read_rows(rows, about)
    members = []
    with on_one_thread_each():
        for plan in plans:
            print(f"Fitting the {plan['model']} to {len(y):,} rows")
            ready = prepared(about, plan["preparation"], columns, y, rows_of(columns, slice(1)))
            _, save = next(islice(ready.learn(plan), plan["steps"] - 1, None))
            members.append((ready.member(plan) | {"weight": plan["weight"]}, save()))
    write_model(assembled(about, members, columns, y), out)
    print(f"Wrote {out}. To predict with it, name it as the model in recipe.toml.")
