"""What the calling model may say. No argument names a model, an address or code."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ramify.errors import UsageError
from ramify.kernel.budget import Budget

Limit = Annotated[float, Field(ge=0, allow_inf_nan=False)]
A = TypeVar("A", bound="Arguments")


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    max_tokens: Limit | None = None
    """A lower limit than the server's on the run's model tokens. A run that reaches a limit pauses."""
    max_calls: Limit | None = None
    """The same, for model calls."""
    max_seconds: Limit | None = None
    """The same, for running time."""
    max_cost: Limit | None = None
    """The same, in US dollars."""

    def budget(self) -> Budget:
        return Budget(
            tokens=self.max_tokens, calls=self.max_calls, seconds=self.max_seconds, cost=self.max_cost
        )


class OnFiles(Arguments):
    paths: list[str] = []
    """Absolute paths of files or folders on the person's machine."""
    out: str | None = None
    """The absolute path of a folder for the full results. It is made if need be. Earlier results in it are
    replaced."""
    as_of: date | None = None
    """The day that "today" means, if not the real one."""
    reading: dict[str, str] = {}
    """Only if a file was misread, or a result names one of these as a flag: `dates` (dmy, mdy, ymd),
    `decimal`, `encoding`, `delimiter`, `header_row`, `totals`."""


class Goal(Arguments):
    goal: str
    """One question or job, in plain words."""


class GoalOnFiles(Goal, OnFiles):
    after: str | None = None
    """For a follow-up, the `run` of an earlier result. Its answer is seen, and its paths carry over."""


class Rerun(OnFiles):
    paths: list[str] = []
    """Absolute paths of new files or folders of the same shape. They replace all the recipe's own inputs."""
    parameters: dict[str, str | bool | int | float] = {}
    """Values in place of the recipe's own, by name."""

    def values(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.parameters.items()}


class RerunAny(Rerun):
    recipe: str
    """The absolute path of the recipe or its folder, such as the `recipe` of an earlier result."""


class Resume(Arguments):
    run: str | None = None
    """The `run` of an earlier result. Leave it out for the last call that was cancelled or timed out."""
    answers: dict[str, str] = {}
    """The person's answers to the run's open questions, by id."""


def read_arguments(shape: type[A], given: Mapping[str, Any] | None) -> A:
    try:
        return shape.model_validate(given or {})
    except ValidationError as error:
        faults = "; ".join(f"{one['loc'][0]}: {one['msg']}" for one in error.errors()[:5])
        raise UsageError(f"bad arguments ({faults}). It takes {', '.join(_names(shape))}.") from None


def schema_of(shape: type[Arguments]) -> dict[str, Any]:
    schema = shape.model_json_schema(schema_generator=_Plain)
    del schema["title"]
    return schema | {"properties": {name: schema["properties"][name] for name in _names(shape)}}


def _names(shape: type[Arguments]) -> list[str]:
    fields = shape.model_fields
    return sorted(fields, key=lambda name: (not fields[name].is_required(), name.startswith("max_")))


class _Plain(GenerateJsonSchema):
    """No titles, defaults or unions with null: they cost the caller tokens, and some clients trip on them."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])
