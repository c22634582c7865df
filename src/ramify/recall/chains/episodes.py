"""What an agent did for one goal, as the calls that it made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from ramify.recall.chains.chain import Path
from ramify.recall.chains.values import Knowledge, parts_of, text_of


@dataclass(eq=False, kw_only=True)
class Call:
    tool: str
    began: int
    ended: int
    """Places in the run's events."""
    turn: int
    """The place of the model's reply that asked for it. No call of a turn was chosen for another's result."""
    arguments: dict[str, JsonValue] = field(default_factory=dict)
    result: JsonValue = None
    effect: Literal["none", "undeclared", "some", "unknown"] = "unknown"
    """It is unknown when the journal does not show it, and the tool's code is not loaded."""
    obstacle: Literal["failed", "asked", "delegated", "used a model"] | None = None
    """Why it cannot be a step of a chain."""
    inner: list["Call"] = field(default_factory=list)
    """The calls of the agent that it delegated to."""
    defined_at: str | None = None
    """`module:name`, for a tool that is the user's own function."""
    holder: tuple[str, str] = ("", "")
    """The module and the name of the agent that has the tool."""
    is_protected: bool = False
    """It needed approval, or went in the ledger of what happens once."""
    server: str | None = None
    sandboxed: bool = False
    in_composite: bool = False
    schema_digest: str | None = None
    unspoken: frozenset[str] = frozenset()
    """The arguments that the model did not write, which may be the tool's defaults."""

    @cached_property
    def parts(self) -> list[tuple[Path, JsonValue]]:
        return parts_of(self.result)

    @cached_property
    def text(self) -> str:
        return text_of([self.arguments, self.result])


@dataclass(eq=False)
class Episode:
    run: str
    agent: str
    goal: str
    given: Knowledge
    """The goal, and whatever came with it."""
    calls: list[Call]
    """In the order in which they began."""
    left_out: int = 0
    """Calls that failed and were made again, and those of attempts that were rejected."""
    sandbox: tuple[list[str], list[str]] | None = None
    """The paths that its sandbox could read, and write."""


@dataclass(eq=False)
class Occurrence:
    episode: Episode
    calls: Sequence[Call]
    """In the chain's order."""

    @cached_property
    def turn(self) -> int:
        return min(call.turn for call in self.calls)

    @cached_property
    def known(self) -> Knowledge:
        """What the model had seen when it began on these calls."""
        seen = [call.text for call in self.episode.calls if call.ended < self.turn]
        return Knowledge("\n".join([self.episode.given.text, *seen])) if seen else self.episode.given
