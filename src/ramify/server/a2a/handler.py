"""The protocol's methods. Nothing is remembered here: each one reads the journal."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import NoReturn

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.utils import errors
from a2a.utils.constants import TERMINAL_TASK_STATES

from ramify.errors import RamifyError, UsageError
from ramify.server.a2a.cancelling import cancel
from ramify.server.a2a.inbox import Inbox
from ramify.server.a2a.listing import list_tasks
from ramify.server.a2a.tasks import WORKING, read_task
from ramify.server.services import Services

_SECONDS_BETWEEN_LOOKS = 0.1


class Handler(RequestHandler):
    def __init__(self, services: Services, team: str | None) -> None:
        self._services, self._inbox = services, Inbox(services, team)

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Task:
        with _as_protocol_errors():
            task = await read_task(self._services, await self._inbox.take(params))
            while not params.configuration.return_immediately and (later := await self._change_in(task)):
                task = later
            return task

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_protocol_errors():
            async for event in self._events(await read_task(self._services, await self._inbox.take(params))):
                yield event

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_protocol_errors():
            task = await read_task(self._services, params.id)
            if task.status.state in TERMINAL_TASK_STATES:
                raise errors.UnsupportedOperationError("that task has ended. Get it instead.")
            async for event in self._events(task):
                yield event

    @validate_request_params
    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> types.Task:
        with _as_protocol_errors():
            return await read_task(self._services, params.id)

    @validate_request_params
    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        with _as_protocol_errors():
            return await list_tasks(self._services, params)

    @validate_request_params
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> types.Task:
        with _as_protocol_errors():
            await cancel(self._services, params.id)
            return await read_task(self._services, params.id)

    async def on_get_extended_agent_card(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("there is only the card at /.well-known/agent-card.json.")

    async def _refuse_push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _refuse_push

    async def _events(self, task: types.Task) -> AsyncGenerator[Event]:
        yield task
        while later := await self._change_in(task):
            task = later
            for artifact in task.artifacts:
                yield types.TaskArtifactUpdateEvent(
                    task_id=task.id, context_id=task.context_id, artifact=artifact, last_chunk=True
                )
            yield types.TaskStatusUpdateEvent(task_id=task.id, context_id=task.context_id, status=task.status)

    async def _change_in(self, task: types.Task) -> types.Task | None:
        """None if it is not working, or the server is closing."""
        while task.status.state == WORKING and not self._services.is_closing:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            later = await read_task(self._services, task.id)
            if later.status.state != WORKING or later.status.message != task.status.message:
                return later
        return None


@contextmanager
def _as_protocol_errors() -> Iterator[None]:
    try:
        yield
    except RamifyError as error:
        kind = errors.InvalidParamsError if isinstance(error, UsageError) else errors.InternalError
        raise kind(str(error)) from None
