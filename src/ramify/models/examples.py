"""Worked examples, as turns of a conversation."""

from collections.abc import Mapping

from ramify.models.protocol import Message


def lesson(setting: str, examples: Mapping[str, str]) -> list[Message]:
    """It never changes, and so is read only once."""
    messages = [Message(role="user", content=setting), *turns(examples)]
    messages[-1].stable = True
    return messages


def turns(exchanges: Mapping[str, str]) -> list[Message]:
    return [
        message
        for asked, reply in exchanges.items()
        for message in (Message(role="user", content=asked), Message(role="assistant", content=reply))
    ]
