"""What the catalogue keeps of a tool, and of its owner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import BaseModel, JsonValue, ValidationError

from ramify.errors import UsageError

Kind: TypeAlias = Literal["mcp", "saved", "openapi", "skill"]


class Card(BaseModel):
    """All that is needed to offer a tool. What is needed to call it is read from `source`, at the call."""

    version: Literal[1] = 1
    kind: Kind
    source: str
    owner: str
    tool: str
    description: str = ""
    parameters: dict[str, JsonValue] = {}
    returns: dict[str, JsonValue] | None = None
    read_only: bool = False
    host: str | None = None
    folder: str | None = None
    """A skill's own folder, or the one in which a server was started."""

    @classmethod
    def read(cls, data: Mapping[str, JsonValue] | JsonValue) -> "Card":
        try:
            return cls.model_validate(data)
        except ValidationError:
            raise UsageError("the catalogue was written by a newer Ramify. Upgrade Ramify.") from None


@dataclass
class Owner:
    """A server, an API or a folder of skills."""

    name: str
    description: str = ""
    cards: list[Card] = field(default_factory=list)
    bodies: dict[str, str] = field(default_factory=dict)
    """Further text to find a tool by, under the tool's name."""


@dataclass
class Contents:
    """What a source holds."""

    owners: list[Owner]
    warnings: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """The owners that could not be read this time, and so keep what they had."""
