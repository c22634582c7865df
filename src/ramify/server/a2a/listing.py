"""The tasks, a page at a time, with the latest change first."""

from a2a import types
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.task import (
    ListTasksCursor,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_page_size,
)

from ramify.errors import UsageError
from ramify.server.a2a.tasks import changed_at, context_of, read_task, state_of, summary_of
from ramify.server.services import Services


async def list_tasks(services: Services, wanted: types.ListTasksRequest) -> types.ListTasksResponse:
    size = wanted.page_size if wanted.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
    validate_page_size(size)
    found = [
        ListTasksCursor(int(changed_at(services.store, record) * 1e6) * 1000, record.id)
        for record in services.store.records()
        if wanted.context_id in ("", context_of(record))
        and (not wanted.status or wanted.status == state_of(summary_of(services, record)))
    ]
    since = wanted.status_timestamp_after.ToNanoseconds()
    rest = found = sorted(
        (one for one in found if (one.timestamp_ns or 0) >= since), key=ListTasksCursor.sort_key, reverse=True
    )
    if wanted.page_token:
        if (last := decode_list_tasks_cursor(wanted.page_token)) is None:
            raise UsageError("that is not a page token from this server. Leave it out to start again.")
        rest = [one for one in found if one.sort_key() < last.sort_key()]
    return types.ListTasksResponse(
        tasks=[
            await read_task(services, one.task_id, with_artifacts=wanted.include_artifacts)
            for one in rest[:size]
        ],
        next_page_token=encode_list_tasks_cursor(rest[size - 1]) if len(rest) > size else "",
        page_size=size,
        total_size=len(found),
    )
