"""What code can hold against a step."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from ramify.journal.tree import Node

Result = Literal["right", "wrong", "unknown"]


class Weight(IntEnum):
    HARMLESS = 0
    """It was of no use, and no mistake: a try that failed, say."""
    DOUBT = 1
    """Sound steps show it too, so it counts only if something bears it out."""
    LIKELY = 2
    SHOWN = 3
    """The run itself refused the step."""


@dataclass(frozen=True)
class Sign:
    step: Node
    weight: Weight
    reason: str
    mended: bool = False
    value: str = ""
    """What the step brought into the run, by which it can be followed."""


def quoted(text: str, most: int = 200) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= most else f"{line[: most - 3]}..."
