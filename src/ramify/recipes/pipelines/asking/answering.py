"""Asking a model about new values: an estimate first, and each answer kept as soon as it comes."""

import os
from collections.abc import Iterator, Sequence

from ramify.errors import ModelError, UsageError
from ramify.kernel import concurrency
from ramify.kernel.context import note, off_the_loop
from ramify.kernel.errors import Rejected
from ramify.models.calls import choose, generate
from ramify.models.protocol import Model, Request, is_small_model
from ramify.models.selection import current_model
from ramify.plurals import counted
from ramify.recipes.pipelines.asking.answers import cached, remember
from ramify.recipes.pipelines.asking.prompts import Prompts
from ramify.recipes.pipelines.completing import check_ask
from ramify.recipes.pipelines.pipeline import Ask

_LIMIT = "RAMIFY_ASK_TOKENS"
_SMALL_MODEL_TOKENS = 200_000
_LARGE_MODEL_TOKENS = 5_000_000
_BATCH_VALUES = 40
_BATCH_BYTES = 12_000
_AT_ONCE = 4
_BYTES_IN_A_TOKEN = 4
_TOKENS_AROUND_A_CALL = 25
_TOKENS_IN_AN_ANSWER = 12


async def answer_rows(ask: Ask, values: Sequence[str]) -> None:
    """Await it in a task. It asks the run's model about the values that the cache lacks, and fills that."""
    check_ask(ask)
    known = await off_the_loop(cached, ask)
    if not (new := [value for value in dict.fromkeys(values) if value not in known]):
        return
    model, prompts = current_model(), Prompts(ask)
    is_small = is_small_model(model)
    batches = [[value] for value in new] if is_small else list(_batches(new))
    await _estimate(ask, model, prompts, batches)

    async def answer(batch: list[str]) -> None:
        request = prompts.request(batch)
        if len(batch) == 1 and prompts.options:
            odds = await choose(request.messages, prompts.options)
            return remember(ask, {batch[0]: max(odds, key=odds.__getitem__)})
        reply = await generate(request)
        try:
            remember(ask, dict(zip(batch, prompts.answers(batch, reply), strict=True)))
        except Rejected as error:
            if len(batch) > 1:
                await answer(batch[: len(batch) // 2])
                await answer(batch[len(batch) // 2 :])
            elif is_small and reply.truncated:  # it ran on past anything that the text holds
                remember(ask, {batch[0]: ""})
            else:
                raise ModelError(
                    f"{model.name} gave no usable answer about {batch[0][:60]!r}: {error}. Run it again, "
                    "which asks only what is left, or use a model that can be held to a schema."
                ) from None

    await concurrency.map(answer, batches, concurrency=_AT_ONCE)


def _batches(values: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for value in values:
        size += len(value.encode())
        if len(batch) == _BATCH_VALUES or (batch and size > _BATCH_BYTES):
            yield batch
            batch, size = [], len(value.encode())
        batch.append(value)
    yield batch


async def _estimate(ask: Ask, model: Model, prompts: Prompts, batches: list[list[str]]) -> None:
    """Notes it, or refuses. A refusal comes before the model is loaded."""
    count = sum(map(len, batches))
    tokens = count * _TOKENS_IN_AN_ANSWER + await off_the_loop(
        lambda: sum(_tokens(prompts.request(batch)) for batch in batches)
    )
    work = (
        f"{counted(count, 'new value')} of {ask.table}.{ask.column}: {counted(len(batches), 'call')}, "
        f"about {tokens:,} tokens"
    )
    if tokens > (limit := _limit(model)):
        raise UsageError(
            f"A model would have to read {work}. The limit for {model.name} is {limit:,}. Filter the rows "
            f"in an earlier step, {'use a larger model, ' * is_small_model(model)}or raise {_LIMIT}."
        )
    cost = 0.0
    for batch in batches if model.priced else ():
        bound = await model.bound(prompts.request(batch), prompts.options if len(batch) == 1 else ())
        if not bound.cost:
            break
        cost += bound.cost
    price = f", up to ${max(cost, 0.01):,.2f}" if cost else "" if model.priced else ", at an unknown price"
    note(f"Asking about {work}{price}")


def _tokens(request: Request) -> int:
    return (
        _TOKENS_AROUND_A_CALL
        + sum(len(one.content.encode()) for one in request.messages) // _BYTES_IN_A_TOKEN
    )


def _limit(model: Model) -> int:
    if not (chosen := os.environ.get(_LIMIT, "").strip()):
        return _SMALL_MODEL_TOKENS if is_small_model(model) else _LARGE_MODEL_TOKENS
    if not chosen.isdecimal():
        raise UsageError(f"{_LIMIT} must be a whole number of tokens, not {chosen!r}.")
    return int(chosen)
