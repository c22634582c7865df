"""A hosted model, as the `Model` protocol describes one. Its SDK is imported at the first call."""

import asyncio
import json
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ramify.errors import ModelError, UsageError
from ramify.extras import require_extra
from ramify.models.hosted.endpoint import Endpoint
from ramify.models.hosted.network_loop import run_on_network_loop
from ramify.models.hosted.options import Options
from ramify.models.protocol import Bound, Choice, Message, Reply, Request

if TYPE_CHECKING:
    from ramify.models.hosted.connection import Connection
    from ramify.models.hosted.prices import Prices


class HostedModel:
    takes_images = True  # one that does not says so in its own error

    def __init__(self, endpoint: Endpoint) -> None:
        require_extra("hosted", "A hosted model")
        self._endpoint = endpoint
        self._options = Options.from_environment()
        self._connections: dict[asyncio.AbstractEventLoop, Connection] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return HostedModel, (self._endpoint,)

    @property
    def name(self) -> str:
        return self._endpoint.name

    @property
    def context_tokens(self) -> int:
        return self._options.context_tokens or self._prices.context_tokens

    @property
    def steerable(self) -> bool:
        return False

    @property
    def priced(self) -> bool:
        return self._prices.known

    async def bound(self, request: Request, options: Sequence[str] = ()) -> Bound:
        return await run_on_network_loop(
            self._bound(_choice_request(request.messages, options) if options else request)
        )

    async def generate(self, request: Request) -> Reply:
        if request.prefill:
            raise UsageError(f"{self.name} cannot continue a prefilled reply. Check `model.steerable` first.")
        return await run_on_network_loop(self._generate(request))

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        if not options:
            raise UsageError("There is nothing to choose from. Give at least one option.")
        reply = await self.generate(_choice_request(messages, options))
        try:
            chosen = json.loads(reply.message.content)["choice"]
        except (ValueError, TypeError, KeyError):
            chosen = reply.message.content.strip().strip('"')
        if chosen not in options:
            raise ModelError(
                f"{self.name} replied {reply.message.content[:200]!r}, which is none of the options. "
                "Use a model that can be held to a schema; if this one reasons, set RAMIFY_REASONING_TOKENS."
            )
        share = 1 / options.count(chosen)
        return Choice(probabilities=[share * (option == chosen) for option in options], usage=reply.usage)

    @cached_property
    def _prices(self) -> "Prices":
        from ramify.models.hosted.prices import Prices

        return Prices(self._endpoint)

    def _connection(self) -> "Connection":
        from ramify.models.hosted.connection import Connection

        loop = asyncio.get_running_loop()
        if loop not in self._connections:
            self._connections[loop] = Connection(self._endpoint, self._options, self._prices)
        return self._connections[loop]

    async def _bound(self, request: Request) -> Bound:
        return self._connection().bound(request)

    async def _generate(self, request: Request) -> Reply:
        return await self._connection().generate(request)


def _choice_request(messages: Sequence[Message], options: Sequence[str]) -> Request:
    distinct = list(dict.fromkeys(options))
    instruction = f'Reply as {{"choice": …}} with exactly one of {json.dumps(distinct, ensure_ascii=False)}.'
    return Request(
        messages=[*messages, Message(role="user", content=instruction)],
        output_schema={
            "type": "object",
            "properties": {"choice": {"type": "string", "enum": [*distinct]}},
            "required": ["choice"],
            "additionalProperties": False,
        },
        max_tokens=32 + max(len(json.dumps(option)) for option in distinct),
    )
