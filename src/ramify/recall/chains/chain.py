"""A chain: tool calls, and where each of their arguments comes from."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

Path = tuple[str | int | None, ...]
"""Fields and items. None reads a text as JSON."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Given(_Part):
    kind: Literal["parameter"] = "parameter"
    name: str


class Constant(_Part):
    kind: Literal["constant"] = "constant"
    value: JsonValue


class Result(_Part):
    kind: Literal["result"] = "result"
    step: int
    path: Path = ()


class Text(_Part):
    kind: Literal["text"] = "text"
    parts: list[str | Given | Result]


class Items(_Part):
    kind: Literal["list"] = "list"
    items: list["Source"]


class Fields(_Part):
    kind: Literal["object"] = "object"
    fields: dict[str, "Source"]


Source = Annotated[Given | Constant | Result | Text | Items | Fields, Field(discriminator="kind")]


class Parameter(_Part):
    name: str
    types: list[str]
    """The JSON types that it had."""
    reasoned: bool = False
    """Its value was not in the goal, so the model worked it out."""


class Guard(_Part):
    """What an earlier result always was, when the step was taken."""

    result: Result
    value: JsonValue


class Step(_Part):
    tool: str
    arguments: dict[str, Source]
    types: dict[str, list[str]]
    """The JSON types that each argument had."""
    schema_digest: str | None = None
    """Of the tool's parameters, where the journal has them."""
    guards: list[Guard] = []


class Chain(_Part):
    version: Literal[1] = 1
    name: str
    agent: str
    parameters: list[Parameter]
    steps: list[Step] = Field(min_length=1)
    support: int = 1
    """How many goals it was seen in."""
    held_out: int = 0
    """How many of the occurrences that it replays were not used to infer it."""

    @model_validator(mode="after")
    def _refers_only_to_what_it_has(self) -> Self:
        names = {parameter.name for parameter in self.parameters}
        for number, step in enumerate(self.steps):
            for source in (*sources_in(step), *(guard.result for guard in step.guards)):
                if isinstance(source, Result) and not 0 <= source.step < number:
                    raise ValueError(f"{step.tool} takes the result of a step that is not before it")
                if isinstance(source, Given) and source.name not in names:
                    raise ValueError(f"{step.tool} takes {source.name}, which is not a parameter")
        return self


def sources_in(step: Step) -> Iterator[Source]:
    """At any depth."""
    pending = list(step.arguments.values())
    while pending:
        yield (source := pending.pop(0))
        match source:
            case Text(parts=parts):
                pending += [part for part in parts if not isinstance(part, str)]
            case Items(items=items):
                pending += items
            case Fields(fields=fields):
                pending += fields.values()
