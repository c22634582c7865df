"""Reading the SDK's tasks and messages. No file is saved and no URL is fetched."""

import json
from collections.abc import Iterable
from typing import Any

from a2a import types
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from ramify.agents.remote.standing import Standing, State

_STATES: dict[int, tuple[State, str]] = {
    types.TaskState.TASK_STATE_SUBMITTED: ("working", ""),
    types.TaskState.TASK_STATE_WORKING: ("working", ""),
    types.TaskState.TASK_STATE_INPUT_REQUIRED: ("asking", ""),
    types.TaskState.TASK_STATE_COMPLETED: ("done", ""),
    types.TaskState.TASK_STATE_CANCELED: ("cancelled", "was cancelled"),
    types.TaskState.TASK_STATE_FAILED: ("failed", "failed"),
    types.TaskState.TASK_STATE_REJECTED: ("failed", "refused the goal"),
    types.TaskState.TASK_STATE_AUTH_REQUIRED: ("failed", "wants a sign-in, which Ramify cannot give"),
}


def read_message(message: types.Message) -> Standing:
    return Standing(state="done", text=_text(message.parts))


def read_task(task: types.Task) -> Standing:
    status = task.status
    state, ending = _STATES.get(status.state, ("failed", "gave a state that is not in the protocol"))
    text = _text(status.message.parts)
    if state == "done":
        text = "\n".join(filter(None, (_text(artifact.parts) for artifact in task.artifacts))) or text
        replies = (one for one in reversed(task.history) if one.role == types.Role.ROLE_AGENT)
        text = text or _text(next(replies, types.Message()).parts)
    elif ending:
        text = f"{ending}: {text}" if text else f"{ending}, and gave no reason."
    hints = _hints(status.message)
    options = hints["options"] if isinstance(hints.get("options"), list) else []
    return Standing(
        state=state,
        text=text,
        task=task.id,
        context=task.context_id,
        message=status.message.message_id,
        since=status.timestamp.seconds * 10**9 + status.timestamp.nanos,
        options=[one for one in options if isinstance(one, str) and one],
        is_for_a_person=hints.get("person") is True,
    )


def _hints(message: types.Message) -> dict[str, Any]:
    """What another Ramify says of its question."""
    hints = MessageToDict(message.metadata).get("ramify")
    return hints if isinstance(hints, dict) else {}


def _text(parts: Iterable[types.Part]) -> str:
    """Text parts that follow each other are the pieces of a streamed reply."""
    said = ""
    for part in parts:
        if part.HasField("text"):
            said += part.text
        elif part.HasField("data"):
            said += f"\n{_data(part)}\n"
        elif part.HasField("url"):
            said += f"\n(a file at {part.url}, which was not fetched)\n"
        elif part.HasField("raw"):
            said += f"\n(a file {part.filename}, of {len(part.raw):,} bytes, which was not kept)\n"
    return said.strip()


def _data(part: types.Part) -> str:
    data = json.loads(json.dumps(MessageToDict(part.data)), parse_float=_number)
    if "ramify" in part.metadata and isinstance(data, dict):  # the rest of a `Result` would only be noise
        data = {name: data[name] for name in ("table", "warnings") if data.get(name)}
        return json.dumps(data, ensure_ascii=False) if data else ""
    return json.dumps(data, ensure_ascii=False)


def _number(text: str) -> float:
    """The SDK holds every number as a float."""
    return int(text[:-2]) if text.endswith(".0") else float(text)
