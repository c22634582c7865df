"""LoCoMo's conversations, split into a tuning part and a reporting part, and what counts as right."""

import json
from pathlib import Path
from typing import Any

from ramify.recall.memory.scope import Memory, add_all, index_of
from ramify.recall.memory.transcript import read_turns

_TUNED_ON = 2


def part(data: Path, name: str) -> list[Path]:
    folders = sorted(data.glob("conv-*"))
    return {"tuning": folders[:_TUNED_ON], "report": folders[_TUNED_ON:], "all": folders}[name]


def lines_of(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def questions(folder: Path) -> list[dict[str, Any]]:
    asked = lines_of(folder / "questions.jsonl")
    return [one for one in asked if one["category"] != "adversarial" and one["evidence"]]


def remembered(folder: Path, scope: str = "") -> Memory:
    memory = Memory(f"{folder.name}{scope}")
    add_all(memory, read_turns((folder / "turns.jsonl").read_text(), folder.name))
    index_of(memory).embed()
    return memory
