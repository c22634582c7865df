"""Acting on a run, whichever process has it: answering, cancelling, resuming, forking and deleting."""

import asyncio
import json
from contextlib import suppress

from ramify.answer import WebAccess
from ramify.dispatch.forking import find_node, fork
from ramify.dispatch.kept_files import forget_files, recipe_of
from ramify.errors import RamifyError, UsageError
from ramify.journal.opening import open_store
from ramify.journal.store import RunRecord, Store, read_stored
from ramify.journal.tree import Tree
from ramify.kernel.questions import Question
from ramify.server import marks
from ramify.server.errors import Conflict
from ramify.server.orders import Fork, Rerun, Resume
from ramify.server.reader import Reader
from ramify.server.runners import Runners

_SECONDS_TO_BE_HEARD = 5


class Steering:
    def __init__(self, reader: Reader, runners: Runners) -> None:
        self._reader, self._runners = reader, runners

    async def answer(self, run: str, question: str, text: str, *, attended: bool = False) -> None:
        """`question` is its id or its node's key. A paused run is resumed."""
        sight = await self._reader.study(run)
        asked = next((one for one in sight.questions() if question in (one.id, one.node)), None)
        if asked is None:
            raise Conflict("that question is not open now. It may have been answered elsewhere.")
        is_left_to_the_team = asked.is_optional and not text.strip()
        if not is_left_to_the_team and Question("", "", tuple(asked.options), "").match(text) is None:
            raise UsageError(
                f"answer with {'one of: ' + ', '.join(asked.options) if asked.options else 'some text'}."
            )
        record = sight.summary.record
        if sight.summary.status == "running":
            await self._post(record.id, asked.node, text)
        if asked.id in self._reader.summary(record.id).pauses:  # it may have paused just as the letter came
            await self.resume(record.id, Resume(answers={asked.id: text}, attended=attended))

    async def cancel(self, run: str, node: str | None = None) -> None:
        """With no node, or the first, the run pauses."""
        sight = await self._reader.study(run)
        if sight.summary.status != "running":
            raise Conflict("the run is not going, so there is nothing to cancel.")
        if node is not None and sight.place(node).node.status != "running":
            raise Conflict("that node has ended already.")
        await self._post(sight.summary.record.id, node, None)

    async def resume(self, run: str, order: Resume) -> str:
        record = self._reader.record(run)
        for _ in range(20):  # a run that has just paused is still claimed for an instant
            if self._reader.summary(run).status == "running" or not self._reader.store.is_claimed(record.id):
                break
            await asyncio.sleep(0.05)
        return await self._runners.resume(record, order)

    async def rerun(self, run: str, order: Rerun) -> str:
        return await self._runners.rerun(str(recipe_of(self._reader.summary(run))), order)

    async def fork(self, run: str, order: Fork) -> str:
        record = await asyncio.to_thread(_fork, self._reader.record(run), order)
        try:
            return await self._runners.resume(record, Resume(budget=order.budget, attended=order.attended))
        except RamifyError:
            self.delete(record.id)
            raise

    def delete(self, run: str) -> None:
        run = self._reader.record(run).id
        self._reader.store.delete(run)
        self._reader.forget(run)
        forget_files(run)
        marks.unmark(run)

    async def _post(self, run: str, node: str | None, answer: str | None) -> None:
        """It returns when the node has ended, or after a while."""
        self._reader.store.post(run, node, answer)
        for _ in range(_SECONDS_TO_BE_HEARD * 20):
            sight = self._reader.glance(run)
            place = sight.outline.places.get(node or "")
            is_handled = place and place.parent and place.node.status in ("done", "failed")
            if is_handled or sight.summary.status != "running":
                return
            await asyncio.sleep(0.05)


def _fork(source: RunRecord, order: Fork) -> RunRecord:
    with open_store() as store:
        _refuse_other_web(store, source, order)
        return asyncio.run(fork(store, source, order.node, order.inputs, order.output))


def _refuse_other_web(store: Store, source: RunRecord, order: Fork) -> None:
    stored = find_node(Tree(store.events(source.id)), order.node).stored_inputs
    for name, typed in order.inputs.items():
        argument, *fields = name.split(".")
        if argument in stored and _changes_web(
            json.loads(read_stored(store, stored[argument])), fields, typed
        ):
            raise UsageError(
                "a fork made here cannot change what is allowed on the web. Use `ramify fork` in a terminal."
            )


def _changes_web(before: object, fields: list[str], typed: str) -> bool:
    if not isinstance(before, dict):
        return False
    if before.keys() == WebAccess.model_fields.keys():
        return True
    if not before.keys() >= {"goal", "paths", "earlier"}:
        return False
    if fields:
        return fields[0] == "web"
    with suppress(ValueError, RecursionError, AttributeError):  # the fork says what is wrong with it
        return bool(json.loads(typed).get("web") != before.get("web"))
    return False
