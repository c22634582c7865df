"""Calling a tool that acts on the world: approval first, and a ledger of what must happen only once."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ramify.errors import UsageError
from ramify.kernel.admission import texts_in
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.ledger import PREFIX, Entry, OwnLedger
from ramify.kernel.questions import confirm
from ramify.kernel.scope import digest
from ramify.kernel.step import Step
from ramify.kernel.writes import claim_places

if TYPE_CHECKING:
    from ramify.kernel.task import Task


class GuardedCall:
    def __init__(
        self, task: "Task[..., Any]", arguments: Mapping[str, object], texts: dict[str, str]
    ) -> None:
        assert task.conduct is not None
        self._task, self._conduct, self._arguments = task, task.conduct, arguments
        self._texts = texts
        self.key = digest(task.name, *(f"{name}={texts[name]}" for name in task.conduct.key or texts))

    @cached_property
    def _shown(self) -> str:
        """Only an approval or the ledger needs it."""
        listed = ", ".join(f"{name}={_readable(text)}" for name, text in self._texts.items())
        return f"{self._task.name}({listed})"

    async def make(self, step: Step, call: Callable[[], Awaitable[Any]]) -> Any:
        if self._conduct.effect == "once":
            return await self._make_once(step, call)
        await self._get_leave(step)
        return await call()

    async def _get_leave(self, step: Step) -> None:
        if self._conduct.approval and not await confirm(f"Allow {self._shown}?"):
            raise Denied(f"the person did not allow this call of {self._task.name}.")
        places = [*texts_in(self._arguments, self._conduct.writes)]
        if places and step.origin is not None:
            await step.origin.claim_places(places)
        claim_places(step, places)

    async def _make_once(self, step: Step, call: Callable[[], Awaitable[Any]]) -> Any:
        ledger = step.origin.ledger if step.origin else OwnLedger.of(step.scope.run)
        key, codec = PREFIX + self.key, self._task.result_codec
        attempts = {below.parent: below.scope.attempt for below in step.lineage() if below.parent}
        may_be_reworded = not self._conduct.key and max(attempts.values(), default=1) > 1
        while True:
            seen = await ledger.settled(key)
            earlier = seen if seen and not seen.refused else None
            if earlier is not None and earlier.call == self._shown and earlier.result:
                await ledger.write(key, replace(earlier, attempts=attempts))
                return codec.read(earlier.result)
            if earlier is None and may_be_reworded:
                earlier = await ledger.made_before_retry(self._task.name, attempts)
            if earlier is not None and not await confirm(self._dilemma(earlier), str(earlier.tries)):
                return self._result_of(earlier)
            await self._get_leave(step)
            entry = Entry(self._task.name, self._shown, attempts, seen.tries + 1 if seen else 1)
            try:
                if not await ledger.begin(key, seen, entry, step.key):
                    continue  # an equal call went ahead while the person thought
                try:
                    text, result = codec.round_trip(await call())
                except Rejected:
                    await ledger.write(key, replace(entry, refused=True))
                    raise
                await ledger.write(key, replace(entry, result=text))
                return result
            finally:
                ledger.end(key, step.key)

    def _dilemma(self, earlier: Entry) -> str:
        fate = "has been done" if earlier.result else "was begun, and may or may not have taken effect"
        return f"{earlier.call} {fate}. " + (
            "Do it again?" if earlier.call == self._shown else f"Do {self._shown} as well?"
        )

    def _result_of(self, earlier: Entry) -> Any:
        try:
            return self._task.result_codec.read(earlier.result or "null")
        except UsageError:
            raise Denied(f"the person chose not to repeat {earlier.call}, and its result is lost.") from None


def _readable(text: str) -> str:
    readable = json.dumps(json.loads(text), ensure_ascii=False)
    return readable.encode(errors="backslashreplace").decode()
