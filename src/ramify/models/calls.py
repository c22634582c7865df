"""Model calls as steps: journalled, budgeted and replayed."""

import contextlib
import functools
import json
import operator
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, cast, overload

from pydantic_core import PydanticSerializationError, to_json

from ramify.errors import ReplyTruncated, UsageError
from ramify.journal.events import Noted
from ramify.kernel.errors import Rejected
from ramify.kernel.failures import blame
from ramify.kernel.scope import Lane, Scope, current_place, digest
from ramify.kernel.step import Step
from ramify.kernel.values import Codec
from ramify.models.edits import as_edited
from ramify.models.ladder import Ladder
from ramify.models.outputs import output_format
from ramify.models.protocol import Choice, Message, Model, Reply, Request, takes_images
from ramify.models.selection import model_name, named_model
from ramify.models.streaming import TEXT_LISTENER, streamed

T = TypeVar("T")
Outcome = TypeVar("Outcome", Reply, Choice)
Option = TypeVar("Option", bound=str)
Prompt = str | Sequence[Message]

INTERCEPTOR = "interceptor"
"""A run's resource that stands between its tasks and their models, to inject faults."""


class _ReplyCodec(Codec[Reply]):
    def round_trip(self, value: Reply) -> tuple[str, Reply]:
        """A plain reply reads back as it is, and is short enough to be stored in its event."""
        if type(value) is Reply and not (value.tokens or value.truncated) and value.message.provider is None:
            with contextlib.suppress(PydanticSerializationError):
                return to_json(
                    {"message": _set_fields(value.message), "usage": vars(value.usage)}
                ).decode(), value
        return super().round_trip(value)


_REPLY = _ReplyCodec(Reply, "a model's reply")
_CHOICE: Codec[Choice] = Codec(Choice, "a model's choice")
_images_of = operator.attrgetter("images")
_SETTINGS = ("max_tokens", "temperature", "seed", "stop", "prefill", "grammar", "logprobs")


async def generate(request: Request, *, model: str | Model | None = None) -> Reply:
    """Send a request exactly as it is. A truncated reply is returned, not raised."""
    scope, lane = current_place("ramify.generate()")
    return await _generate(_generate_step(scope, lane, request, model), request, model)


@overload
async def ask(
    prompt: Prompt,
    *,
    system: str | None = None,
    model: str | Model | None = None,
    max_tokens: int = 1024,
    temperature: float = 0.0,
    seed: int | None = None,
    stop: Sequence[str] = (),
) -> str: ...
@overload
async def ask(
    prompt: Prompt,
    *,
    output: type[T],
    system: str | None = None,
    model: str | Model | None = None,
    max_tokens: int = 1024,
    temperature: float = 0.0,
    seed: int | None = None,
    stop: Sequence[str] = (),
) -> T: ...
@overload
async def ask(
    prompt: Prompt,
    *,
    output: object,
    system: str | None = None,
    model: str | Model | None = None,
    max_tokens: int = 1024,
    temperature: float = 0.0,
    seed: int | None = None,
    stop: Sequence[str] = (),
) -> Any: ...
async def ask(
    prompt: Prompt,
    *,
    output: object = str,
    system: str | None = None,
    model: str | Model | None = None,
    max_tokens: int = 1024,
    temperature: float = 0.0,
    seed: int | None = None,
    stop: Sequence[str] = (),
) -> Any:
    """Ask a model, and get its reply as an `output`. A reply that is not one raises `Rejected`.

    If the task's last attempt was rejected, the reason is added to the end of the prompt.
    """
    scope, lane = current_place("ramify.ask()")
    expected = output_format(output)
    request = Request(
        messages=_with_feedback(_messages(prompt, system), scope.feedback),
        output_schema=expected.schema,
        max_tokens=max_tokens,
        temperature=temperature,
        seed=seed,
        stop=[stop] if isinstance(stop, str) else list(stop),
    )
    step = _generate_step(scope, lane, request, model)
    reply = await _generate(step, request, model)
    try:
        if reply.truncated:
            raise ReplyTruncated(f"the reply was cut off at {max_tokens:,} tokens. Raise max_tokens.")
        return expected.parse(reply.message.content)
    except (ReplyTruncated, Rejected) as error:
        blame(error, step.parent, step.key)
        raise


async def choose(
    prompt: Prompt, options: Sequence[Option], *, system: str | None = None, model: str | Model | None = None
) -> dict[Option, float]:
    """How likely the model finds each option as its reply, in the order given. They sum to 1."""
    scope, lane = current_place("ramify.choose()")
    listed = list(options)
    if isinstance(options, str) or not listed or not all(isinstance(one, str) and one for one in listed):
        raise UsageError(f"choose needs a list of options, each of them some text, not {options!r}.")
    if len(set(listed)) < len(listed):
        raise UsageError(f"choose needs options that all differ, not {listed!r}.")
    request = Request(messages=_messages(prompt, system))
    inputs = {**_message_inputs(request), "options": json.dumps(listed)}
    step = Step(scope, lane, "model", "choose", inputs, model_name(scope, model))
    request = as_edited(step, request)

    def call(selected: Model) -> Awaitable[Choice]:
        return selected.choose(request.messages, listed)

    choice = await step.perform(lambda step: _metered(step, model, request, listed, call), _CHOICE)
    return dict(zip(listed, choice.probabilities, strict=True))


def _messages(prompt: Prompt, system: str | None) -> list[Message]:
    if isinstance(prompt, str):
        messages = [Message(role="user", content=prompt)]
    elif isinstance(prompt, Sequence) and prompt and all(isinstance(one, Message) for one in prompt):
        messages = [*prompt]
    else:
        raise UsageError(f"a prompt must be text or a list of ramify.Message, not {prompt!r:.200}.")
    return [Message(role="system", content=system, stable=True), *messages] if system else messages


def after_rejection(reason: str) -> str:
    """What a model is told when its task is tried again."""
    return f"An earlier answer was rejected: {reason}\nGive an answer without that fault."


def _with_feedback(messages: list[Message], feedback: str | None) -> list[Message]:
    if feedback is None:
        return messages
    advice = after_rejection(feedback)
    *earlier, last = messages
    if last.role != "user" or last.stable:
        return [*messages, Message(role="user", content=advice)]
    return [*earlier, last.model_copy(update={"content": f"{last.content}\n\n{advice}"})]


def _set_fields(message: Message) -> dict[str, object]:
    """What `exclude_defaults` gives, at a third of the cost."""
    fields: dict[str, object] = {"role": message.role, "content": message.content}
    if message.images:
        fields["images"] = message.images
    if message.tool_calls:
        fields["tool_calls"] = [vars(call) for call in message.tool_calls]
    if message.tool_call_id is not None:
        fields["tool_call_id"] = message.tool_call_id
    if message.stable:
        fields["stable"] = True
    if message.provider is not None:
        fields["provider"] = message.provider
    return fields


def _message_inputs(request: Request) -> dict[str, str]:
    """Each message is an input of its own, so that the journal keeps a repeated one only once."""
    try:
        return {
            f"message {index}": to_json(_set_fields(message)).decode()
            for index, message in enumerate(request.messages)
        }
    except PydanticSerializationError as error:
        raise UsageError(f"the prompt is not valid Unicode ({error}). Decode its text properly.") from None


@functools.lru_cache(maxsize=64)
def _settings_json(*values: Any) -> str:
    request = Request(messages=[], **dict(zip(_SETTINGS, values, strict=True)))
    return request.model_dump_json(exclude={"messages"}, exclude_defaults=True)


def _generate_step(scope: Scope, lane: Lane, request: Request, model: str | Model | None) -> Step:
    if request.max_tokens < 1:
        raise UsageError(f"max_tokens must be 1 or more, not {request.max_tokens}.")
    inputs = _message_inputs(request)
    inputs["settings"] = _settings_json(
        request.max_tokens,
        request.temperature,
        request.seed,
        (*request.stop,),
        request.prefill,
        request.grammar,
        request.logprobs,
    )
    if request.tools:
        inputs["tools"] = to_json([*map(vars, request.tools)]).decode()
    name = model_name(scope, model)
    if request.output_schema is None:
        return Step(scope, lane, "model", "generate", inputs, name)
    schema = json.dumps(request.output_schema)
    step = Step(scope, lane, "model", "generate", inputs, f"{name} {digest(schema)[:16]}")
    step.inputs["schema"] = schema  # recorded, but not part of the key
    return step


def _generate(step: Step, request: Request, model: str | Model | None) -> Awaitable[Reply]:
    request = as_edited(step, request)

    def call(selected: Model) -> Awaitable[Reply]:
        resources, asker = step.scope.run.resources, step.scope.step
        if INTERCEPTOR in resources and asker is not None:
            intercepted: Awaitable[Reply] = resources[INTERCEPTOR](asker.name, request, selected.generate)
            return intercepted
        if TEXT_LISTENER in resources:
            return streamed(step, lambda: selected.generate(request))
        return selected.generate(request)

    return step.perform(lambda step: _metered(step, model, request, (), call), _REPLY)


async def _metered(
    step: Step,
    model: str | Model | None,
    request: Request,
    options: Sequence[str],
    call: Callable[[Model], Awaitable[Outcome]],
) -> Outcome:
    if (edit := step.edit()) and edit.output is not None:
        return cast(Outcome, (_CHOICE if options else _REPLY).read_edited(edit.output))
    named = named_model(step.scope, model)
    if not isinstance(named, Ladder):
        return await _charged(step, named, request, options, call)
    meant = named.rung_for(step.scope)

    async def on(rung: Model) -> Outcome:
        if rung is not meant:
            step.scope.run.add_event(Noted(time.time(), step.key, f"{rung.name} in place of {meant.name}"))
        return await _charged(step, rung, request, options, call)

    return await named.falling_through(meant, request, on)


async def _charged(
    step: Step,
    selected: Model,
    request: Request,
    options: Sequence[str],
    call: Callable[[Model], Awaitable[Outcome]],
) -> Outcome:
    """Reserve the most that the call can use, make it, and charge what it did use."""
    if not selected.priced and step.pool.is_limited("cost"):
        raise UsageError(
            f"the price of {selected.name} is not known, so no cost limit can be kept. Limit tokens instead."
        )
    if not takes_images(selected) and any(map(_images_of, request.messages)):
        raise UsageError(
            f"{selected.name} takes no images. Leave them out, or name a hosted model that does."
        )
    bound = await selected.bound(request, options)
    reserved = {"calls": 1, "tokens": bound.tokens, "cost": bound.cost or 0.0}
    if step.pool.try_to_reserve(reserved) is not None:
        await step.reserve(reserved)
    spent: dict[str, float] = {"calls": 1}
    try:
        outcome = await call(selected)
        usage = outcome.usage
        spent["tokens"] = usage.input_tokens + usage.output_tokens
        spent["input_tokens"], spent["output_tokens"] = usage.input_tokens, usage.output_tokens
        if usage.cached_tokens:
            spent["cached_tokens"] = usage.cached_tokens
        if usage.cost is None:
            spent["unpriced_calls"] = 1
        elif usage.cost:
            spent["cost"] = usage.cost
        return outcome
    finally:
        step.settle(reserved, spent)
