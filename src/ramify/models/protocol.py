"""What every model back end offers: `generate` and `choose`."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel, Field, JsonValue

from ramify.kernel.artifact import Artifact


class ToolCall(BaseModel):
    id: str
    name: str
    arguments: str
    """JSON text, exactly as the model wrote it."""


class ToolSpec(BaseModel):
    name: str
    description: str
    parameters: dict[str, JsonValue]


class Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    images: list[Artifact] = Field(default_factory=list)
    """PNG, JPEG, GIF or WebP, in a user's message or a tool's."""
    tool_calls: list[ToolCall] = Field(default_factory=list)
    tool_call_id: str | None = None
    stable: bool = False
    """Many calls start with the prompt up to and including this message, so it is worth caching."""
    provider: JsonValue = None
    """Opaque data, such as signatures, that the provider wants back with this message."""


class Request(BaseModel):
    messages: list[Message]
    output_schema: dict[str, JsonValue] | None = None
    tools: list[ToolSpec] = Field(default_factory=list)
    max_tokens: int = 1024
    temperature: float = 0.0
    seed: int | None = None
    stop: list[str] = Field(default_factory=list)
    prefill: str = ""
    """The start of the reply, which the reply's text includes. Only for a model that is `steerable`."""
    grammar: str | None = None
    """GBNF for the text after the prefill, in place of a schema. Only a `steerable` model keeps to it."""
    logprobs: bool = False
    """Ask for `Reply.tokens`. Only a `steerable` model gives them."""


class CallUsage(BaseModel):
    input_tokens: int = 0
    """The whole prompt, cached tokens included."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    """US dollars, or None when the price is unknown."""


class Token(BaseModel):
    text: str
    logprob: float
    alternatives: dict[str, float] = Field(default_factory=dict)
    """The likeliest other tokens at this place, with their log-probabilities."""


class Reply(BaseModel):
    message: Message
    usage: CallUsage
    truncated: bool = False
    """It stopped at `max_tokens`. It is returned, not raised, so that it is still charged."""
    tokens: list[Token] = Field(default_factory=list)


class Choice(BaseModel):
    probabilities: list[float]
    """One for each option, in order. They sum to 1."""
    usage: CallUsage


class Bound(BaseModel):
    """The most that a call can use. A budget reserves this much before the call starts."""

    tokens: int
    cost: float | None


class Model(Protocol):
    @property
    def name(self) -> str:
        """The text that `--model` takes to get this model again. It holds no secret."""

    @property
    def context_tokens(self) -> int:
        """How many tokens a prompt and its reply may have together."""

    @property
    def steerable(self) -> bool:
        """Whether it honours `Request.prefill`, `Request.grammar` and `Request.logprobs`."""

    @property
    def priced(self) -> bool:
        """Whether its cost is known. An embedded model's is: nothing."""

    async def bound(self, request: Request, options: Sequence[str] = ()) -> Bound:
        """The most that `generate` can use for this request or, given options, `choose`."""

    async def generate(self, request: Request) -> Reply: ...

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice: ...


def takes_images(model: Model) -> bool:
    """A model says so with an attribute of this name."""
    return bool(getattr(model, "takes_images", False))


def is_small_model(model: Model) -> bool:
    """Whether to lead it closely. A short context is the one sign of size that every model gives."""
    return model.context_tokens <= 16_384
