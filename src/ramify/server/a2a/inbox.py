"""What a message does: it starts a run, or answers the question that one has paused on."""

import asyncio
import hashlib
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from weakref import WeakValueDictionary

from a2a import types
from a2a.utils import errors

from ramify.errors import RamifyError, UsageError
from ramify.journal.store import RunRecord
from ramify.kernel.forks import FORKED_FROM
from ramify.server import uploads
from ramify.server.a2a.tasks import (
    CONTEXT_LABEL,
    INPUT_REQUIRED,
    WORKING,
    context_of,
    find_record,
    state_of,
    summary_of,
)
from ramify.server.orders import Start
from ramify.server.services import Services

_MESSAGE_LABEL = "a2a message"
_LONGEST_CONTEXT = 200


class Inbox:
    def __init__(self, services: Services, team: str | None) -> None:
        self._services, self._team = services, team
        self._starting = WeakValueDictionary[str, asyncio.Lock]()

    async def take(self, request: types.SendMessageRequest) -> str:
        """The id of the run, once it is going."""
        message = request.message
        if request.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError
        _refuse_other_parts(message.parts)
        text = "\n".join(part.text for part in message.parts if part.HasField("text"))
        files = [part for part in message.parts if part.HasField("raw")]
        if message.task_id:
            await self._answer(message, text, files)
            return message.task_id
        mark = hashlib.sha256(message.SerializeToString(deterministic=True)).hexdigest()
        async with self._starting.setdefault(mark, asyncio.Lock()):
            records = self._services.store.records()
            for record in records:  # a client that did not hear the reply sends its message again
                if record.labels.get(_MESSAGE_LABEL) == mark and FORKED_FROM not in record.labels:
                    return record.id
            return await self._start(text, files, message.context_id or secrets.token_hex(16), mark, records)

    async def _start(
        self, goal: str, files: Sequence[types.Part], context: str, mark: str, records: Sequence[RunRecord]
    ) -> str:
        if not goal.strip():
            raise UsageError("the message has no goal. Say what you want in a text part.")
        if len(context) > _LONGEST_CONTEXT:
            raise UsageError(f"a context's id may have {_LONGEST_CONTEXT} characters. Send a shorter one.")
        after = self._last_answered([record for record in records if context_of(record) == context])
        upload = uploads.new_upload() if files else None
        try:
            for file in files:
                assert upload is not None
                if file.filename in uploads.sizes_in(upload):
                    raise UsageError(f"two files are called {file.filename}. Rename one.")
                await uploads.receive(upload, file.filename, _at_once(file.raw), len(file.raw))
            order = Start(goal=goal, team=self._team, upload=upload, after=after)
            return await self._services.runners.start(order, {CONTEXT_LABEL: context, _MESSAGE_LABEL: mark})
        except RamifyError:
            if upload is not None:
                shutil.rmtree(uploads.folder_of(upload), ignore_errors=True)
            raise

    def _last_answered(self, newest_first: Sequence[RunRecord]) -> str | None:
        """None for a team that takes only a goal, since it could not be told the earlier turns."""
        runs = (self._services.reader.glance(record.id).run() for record in newest_first)
        return next((run.run for run in runs if run.takes_follow_ups), None)

    async def _answer(self, message: types.Message, text: str, files: Sequence[types.Part]) -> None:
        record = find_record(self._services.store, message.task_id)
        if message.context_id not in ("", context_of(record)):
            raise UsageError(f"that task is in the context {context_of(record)}. Send that one, or none.")
        questions = (await self._services.reader.study(record.id)).questions()
        state = state_of(summary_of(self._services, record))
        if state != INPUT_REQUIRED or not questions:
            raise errors.UnsupportedOperationError(
                f"that task {'has no question now' if state == WORKING else 'has ended'}. "
                "For a follow-up, send its contextId with no taskId."
            )
        if files:
            raise UsageError("an answer is only text. Send files with a new goal.")
        await self._services.steering.answer(record.id, questions[0].id, text)


def _refuse_other_parts(parts: Sequence[types.Part]) -> None:
    for part in parts:
        if part.HasField("url"):
            raise errors.ContentTypeNotSupportedError("Ramify fetches no URL part. Send the file's bytes.")
        if part.HasField("data"):
            raise errors.ContentTypeNotSupportedError("Ramify takes no data part. Send it as a .json file.")
        if part.HasField("raw") and not part.filename:
            raise UsageError("a file has no name. Give it one with its extension, such as sales.csv.")


async def _at_once(content: bytes) -> AsyncIterator[bytes]:
    yield content
