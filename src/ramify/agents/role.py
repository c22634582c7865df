"""What an agent is, and what it has been given to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ramify.kernel.artifact import Artifact
from ramify.kernel.scope import current_place
from ramify.models.protocol import Message, Model, Request, ToolSpec
from ramify.models.selection import select_model


@dataclass(frozen=True, kw_only=True)
class Role:
    name: str
    description: str
    instructions: str = ""
    rules: Mapping[str, str] = field(default_factory=dict)
    output: Any = str
    model: str | Model | None = None
    temperature: float = 0.0
    seed: int | None = None
    max_tokens: int = 1024
    max_turns: int = 20
    plan: bool | None = None
    delegation: int = 0
    asks: bool = False

    def selected_model(self) -> Model:
        return select_model(current_place(self.name)[0], self.model)

    def request(self, messages: list[Message], tools: Sequence[ToolSpec] = (), **more: Any) -> Request:
        return Request(
            messages=messages,
            tools=list(tools),
            max_tokens=self.max_tokens,
            temperature=self.temperature,
            seed=self.seed,
            **more,
        )


@dataclass(frozen=True)
class WrittenPlan:
    goal: str
    text: str
    signs: Mapping[str, str]
    """The tool that each arithmetic sign in it stands for."""
    lesson: str = ""
    holds: bool = False
    """It was written by this agent, as it is now, with this model, so it may be run without asking."""


@dataclass
class Slip:
    """A call that failed, and the arguments with which that tool then worked."""

    tool: str
    arguments: str
    error: str
    mended: str | None = None


@dataclass
class Notebook:
    """Between an agent that learns and its loop or planner."""

    plans: Sequence[WrittenPlan] = ()
    """Those of like goals, the likest first."""
    used: WrittenPlan | None = None
    written: WrittenPlan | None = None
    """The model's own first plan, if all of it worked."""
    replanned: bool = False
    slips: list[Slip] = field(default_factory=list)

    def note_call(self, tool: str, arguments: str, error: str | None) -> None:
        if error is not None:
            self.slips.append(Slip(tool, arguments, error))
        elif slip := next((one for one in reversed(self.slips) if one.tool == tool), None):
            slip.mended = slip.mended or (arguments if arguments != slip.arguments else None)


@dataclass
class Assignment:
    goal: str
    images: Sequence[Artifact] = ()
    material: Mapping[str, str] = field(default_factory=dict)
    """Texts to work from, by name. They are data, and never instructions."""
    earlier: Sequence[Message] = ()
    memories: str | None = None
    """None if the agent has no memory. These and the lessons are data."""
    lessons: str = ""
    corrections: Sequence[str] = ()
    """A person's, so they are instructions."""
    notebook: Notebook | None = None
