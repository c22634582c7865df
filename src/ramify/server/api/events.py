"""A run's journal as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from ramify.journal.store import JournalError
from ramify.server.services import Served, Services

router = APIRouter(tags=["Reading"])

_SECONDS_BETWEEN_LOOKS = 0.1
_LOOKS_BETWEEN_SIGNS_OF_LIFE = 150
_EVENTS_AT_ONCE = 500
_LARGEST_NUMBER = 2**32 - 1


@router.get(
    "/api/runs/{run}/events",
    response_class=Response,
    responses={
        200: {"description": "One event in each message", "content": {"text/event-stream": {}}},
        204: {"description": "The run has stopped, and has no later event"},
    },
)
async def stream_events(
    served: Served,
    run: str,
    after: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=_LARGEST_NUMBER)] = None,
) -> Response:
    """Each message's `id` is the event's number, from 1, and its `data` is the event with its `type`.

    It goes on from `Last-Event-ID`, or else `after`, and closes when the run has stopped.
    """
    run, seen = served.reader.record(run).id, after if last_event_id is None else last_event_id
    if not served.is_going(run) and served.store.count_events(run) <= seen:
        return Response(status_code=204)
    return StreamingResponse(_messages(served, run, seen), media_type="text/event-stream")


async def _messages(served: Services, run: str, seen: int) -> AsyncIterator[str]:
    yield "retry: 500\n\n"
    quiet_looks = 0
    with suppress(JournalError):  # the client learns why when it comes back
        while not served.is_closing:
            events = list(served.store.events(run, seen, _EVENTS_AT_ONCE))
            if events:
                bodies = (json.dumps({"type": type(event).__name__, **vars(event)}) for event in events)
                yield "".join(
                    f"id: {number}\ndata: {body}\n\n" for number, body in enumerate(bodies, seen + 1)
                )
                seen, quiet_looks = seen + len(events), 0
            elif not served.is_going(run) and served.store.count_events(run) <= seen:
                return
            elif (quiet_looks := quiet_looks + 1) % _LOOKS_BETWEEN_SIGNS_OF_LIFE == 0:
                yield ":\n\n"
            await asyncio.sleep(0 if len(events) == _EVENTS_AT_ONCE else _SECONDS_BETWEEN_LOOKS)
