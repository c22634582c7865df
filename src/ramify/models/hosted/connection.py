"""One call to a hosted model, from our request to our reply. It all runs on the network loop."""

import asyncio
from functools import partial
from typing import Any

from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelEmptyResponseError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.usage import RequestUsage

from ramify.errors import RequestRefused
from ramify.models.hosted import failures
from ramify.models.hosted.clients import build_client
from ramify.models.hosted.dialect import SCHEMA, Dialect
from ramify.models.hosted.endpoint import COMPATIBLE, Endpoint
from ramify.models.hosted.messages import read_response, write_history
from ramify.models.hosted.options import Options
from ramify.models.hosted.output_schema import read_output
from ramify.models.hosted.prices import Prices
from ramify.models.hosted.slots import with_slot
from ramify.models.protocol import Bound, CallUsage, Message, Reply, Request
from ramify.models.streaming import text_sink

# What a provider wraps around the text: a chat template, and its own instructions for tools and schemas.
_TEMPLATE_TOKENS = 400
_INSTRUCTION_TOKENS = 800
_IMAGE_TOKENS = 6000  # providers scale a larger image down


class Connection:
    def __init__(self, endpoint: Endpoint, options: Options, prices: Prices) -> None:
        generic = endpoint.provider in (COMPATIBLE, "ollama") or (
            endpoint.provider == "openai" and not endpoint.official and not prices.known
        )
        self._endpoint = endpoint
        self._prices = prices
        self._timeout = options.timeout
        self._client = build_client(endpoint, options.timeout, generic=generic)
        self._dialect = Dialect(endpoint.provider, self._client.profile, generic, options.reasoning_tokens)
        self._concurrency = options.concurrency
        self._refused: set[str] = set()

    def bound(self, request: Request) -> Bound:
        # No token is shorter than a byte, and the JSON around each message outweighs its role's tokens.
        input_tokens = _count_bytes(request) + _TEMPLATE_TOKENS
        input_tokens += _IMAGE_TOKENS * sum(len(message.images) for message in request.messages)
        if request.tools or request.output_schema is not None:
            input_tokens += _INSTRUCTION_TOKENS
        output_tokens = request.max_tokens + self._dialect.reasoning_tokens
        return Bound(
            tokens=input_tokens + output_tokens, cost=self._prices.highest_cost(input_tokens, output_tokens)
        )

    async def generate(self, request: Request) -> Reply:
        # The slot is held through the pauses too, which eases a struggling server.
        send = partial(self._send_until_answered, request)
        response = await with_slot(self._endpoint.address.base, self._concurrency, send)
        message = read_response(response, self._endpoint.name)
        usage = self._measure(response.usage, request, message)
        if response.finish_reason == "content_filter" and not message.content:
            raise RequestRefused(
                f"{self._endpoint.name} declined to answer. Reword it, or use another model."
            )
        stops = [message.content.index(stop) for stop in request.stop if stop and stop in message.content]
        if stops:  # not every model takes stop sequences
            message.content = message.content[: min(stops)]
        if request.output_schema is not None:
            message.content = read_output(message.content, request.output_schema)
        return Reply(
            message=Message.model_validate_json(self._endpoint.redact(message.model_dump_json())),
            usage=usage,
            truncated=response.finish_reason == "length" and not stops,
        )

    async def _send_until_answered(self, request: Request) -> ModelResponse:
        dialect, refused, retries = self._dialect, set(self._refused), 0
        history = write_history(request.messages, self._endpoint.name, mark_cache=dialect.marks_cache)
        while True:
            try:
                async with asyncio.timeout(self._timeout):
                    response = await self._send(history, request, refused)
                if not response.parts and response.finish_reason in (None, "error"):
                    raise ModelEmptyResponseError(self._endpoint.model, "it was empty")
            except Exception as error:  # an SDK can raise anything at a malformed reply
                failure = error
            else:
                self._refused |= refused - {SCHEMA, "stop_sequences"}  # those two depend on the request
                return response
            complaint = failures.server_words(failure) if failures.is_complaint(failure) else ""
            if blamed := dialect.blame(complaint, request, refused):
                refused |= blamed
            elif (pause := failures.pause_before_retry(failure, retries)) is not None:
                retries += 1
                await _wait(pause)
            else:
                # Raised outside the handler, so that the original, which may quote a key, is not chained.
                raise failures.explain(failure, self._endpoint)

    async def _send(self, history: list[ModelMessage], request: Request, refused: set[str]) -> ModelResponse:
        options: dict[str, Any] = {
            "model_settings": self._dialect.settings(request, refused),
            "model_request_parameters": self._dialect.parameters(request, refused),
            "instrument": False,
        }
        sink = text_sink.get()
        if sink is None or request.stop or request.output_schema is not None:  # these are edited afterwards
            return await model_request(self._client, history, **options)
        async with model_request_stream(self._client, history, **options) as stream:
            async for _ in stream:
                sink(self._endpoint.redact(stream.get().text or ""))
            return stream.get()

    def _measure(self, usage: RequestUsage, request: Request, message: Message) -> CallUsage:
        if not usage.input_tokens and not usage.output_tokens:
            # The server did not say. An estimate keeps budgets working.
            written = len(message.model_dump_json(include={"content", "tool_calls"})) // 3
            usage = RequestUsage(
                input_tokens=_count_bytes(request) // 3, output_tokens=min(written, request.max_tokens)
            )
        return CallUsage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_tokens=usage.cache_read_tokens,
            cost=self._prices.cost(usage),
        )


async def _wait(seconds: float) -> None:
    await asyncio.sleep(seconds)


def _count_bytes(request: Request) -> int:
    once = request.model_dump_json(include={"messages", "tools", "output_schema"}, exclude_defaults=True)
    again = request.model_dump_json(include={"output_schema"})  # it may be both enforced and shown
    return len(once.encode()) + len(again.encode())
