"""Several models as one, the cheapest first. A task whose attempt fails climbs to the next."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from ramify.errors import ModelError, UsageError, is_an_outage
from ramify.kernel.escalation import level_of, note_own_work
from ramify.kernel.scope import Scope
from ramify.models.protocol import Bound, Choice, Message, Model, Reply, Request, takes_images

T = TypeVar("T")

_DOWN_FOR = 60
"""Seconds. Without it, every call would sit through the retries of a provider that is down."""


class Ladder:
    """`Ladder("small", "large")` is the model `"small,large"`. No model but these is ever called."""

    def __init__(self, *rungs: str | Model) -> None:
        from ramify.models.selection import as_model

        if len(rungs) < 2 or any(
            rung is None or (isinstance(rung, str) and not rung.strip()) for rung in rungs
        ):
            raise UsageError(
                "a ladder lists two or more models, the cheapest first, with a comma between each."
            )
        models = [as_model(rung) for rung in rungs]
        self.rungs: list[Model] = [one for model in models for one in getattr(model, "rungs", [model])]
        self._names = [rung.name for rung in self.rungs]
        if twice := next((name for name in self._names if self._names.count(name) > 1), None):
            raise UsageError(f"{twice} is in the ladder twice. List each model once.")
        self.name, first = ",".join(self._names), self.rungs[0]
        self.context_tokens, self.steerable = first.context_tokens, first.steerable
        self.priced = all(rung.priced for rung in self.rungs)
        self._down_until: dict[str, float] = {}

    async def bound(self, request: Request, options: Sequence[str] = ()) -> Bound:
        return await self.rungs[0].bound(request, options)

    async def generate(self, request: Request) -> Reply:
        return await self.falling_through(self.rungs[0], request, lambda rung: rung.generate(request))

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        request = Request(messages=[*messages])
        return await self.falling_through(self.rungs[0], request, lambda rung: rung.choose(messages, options))

    def rung_for(self, scope: Scope) -> Model:
        level = self.level_at(scope)
        note_own_work(scope)
        return self.rungs[level]

    def level_at(self, scope: Scope) -> int:
        from ramify.models.track_record import first_rung

        return level_of(scope, self._names, lambda step, least: first_rung(step, self._names, least))

    async def falling_through(
        self, first: Model, request: Request, call: Callable[[Model], Awaitable[T]]
    ) -> T:
        """The call, on the first rung from `first` up that can take the request and is not down."""
        is_steered, has_images = (
            request.prefill or request.grammar,
            any(one.images for one in request.messages),
        )
        above = [one for one in self.rungs[self.rungs.index(first) + 1 :] if one.steerable or not is_steered]
        able = [one for one in (first, *above) if takes_images(one) or not has_images] or [first]
        up = [one for one in able if self._down_until.get(one.name, 0) <= time.monotonic()] or able
        failures: list[ModelError] = []
        for rung in up:
            try:
                return await call(rung)
            except ModelError as error:
                failures.append(error)
                if is_an_outage(error):
                    self._down_until[rung.name] = time.monotonic() + _DOWN_FOR
        if len(failures) == 1 or not is_an_outage(failures[-1]):
            raise failures[-1]
        raise ModelError("\n".join(["no model of the ladder could answer.", *map(str, failures)]))
