"""A model call as a fork has edited it: with other messages, or with a reply that no model gave."""

import json
from collections.abc import Sequence

from ramify.errors import UsageError
from ramify.kernel.step import Step
from ramify.models.protocol import CallUsage, Choice, Message, Reply, Request

_FREE = CallUsage(cost=0.0)


def message_with(recorded: str, content: str) -> str:
    """The JSON of a recorded message, with this text."""
    return json.dumps({**json.loads(recorded), "content": content})


def reply_with(content: str, options: Sequence[str]) -> str:
    """The JSON of a reply with this text, or of a choice of this option."""
    if options:
        if content not in options:
            raise UsageError(f"that call chose among options, so give one of: {', '.join(options)}.")
        return Choice(probabilities=[float(one == content) for one in options], usage=_FREE).model_dump_json()
    message = Message(role="assistant", content=content)
    return Reply(message=message, usage=_FREE).model_dump_json()


def as_edited(step: Step, request: Request) -> Request:
    edit = step.edit()
    if edit is None:
        return request
    step.inputs |= edit.inputs
    messages = [
        Message.model_validate_json(edit.inputs[name])
        if (name := f"message {at}") in edit.inputs
        else message
        for at, message in enumerate(request.messages)
    ]
    return request.model_copy(update={"messages": messages})
