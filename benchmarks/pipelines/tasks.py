"""What a task is, and how to find those of a part."""

import importlib
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from benchmarks.pipelines.public import Public
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.untidy import Untidy

PARTS = ("tuning", "tuning-more", "tuning-worded", "tuning-everyday", "held-out", "jaffle")
Level = Literal["easy", "middling", "hard"]
Content = pd.DataFrame | str | Path
"""A table, in the format that its file's name gives; text; or a file to copy."""
Made = tuple[Mapping[str, Content], list[Expected]]
Maker = Callable[[Public, Untidy], Made]


@dataclass(frozen=True)
class Task:
    id: str
    level: Level
    goal: str
    make: Maker
    """It gives both the inputs and the expected tables, so that those can come from the tidy data."""

    def write_inputs(self, data: Path, folder: Path) -> None:
        for name, content in self._made(data)[0].items():
            _write(content, folder / name)

    def expected(self, data: Path) -> list[Expected]:
        return self._made(data)[1]

    def _made(self, data: Path) -> Made:
        return self.make(Public(data), Untidy(seed=self.id))


def task(level: Level, goal: str) -> Callable[[Maker], Task]:
    return lambda make: Task(make.__name__, level, goal, make)


def tasks_of(part: str) -> list[Task]:
    module = importlib.import_module(f"benchmarks.pipelines.{part.replace('-', '_')}")
    return [value for value in vars(module).values() if isinstance(value, Task)]


def _write(content: Content, file: Path) -> None:
    if isinstance(content, Path):
        shutil.copyfile(content, file)
    elif isinstance(content, str):
        file.write_text(content, encoding="utf-8")
    elif file.suffix == ".xlsx":
        content.to_excel(file, index=False, engine="xlsxwriter")
    elif file.suffix == ".json":
        content.to_json(file, orient="records", indent=1)
    else:
        content.to_csv(file, index=False, lineterminator="\n")
