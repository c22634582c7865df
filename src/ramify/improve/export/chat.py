"""Conversations and preference pairs, with messages and tools in the shape of OpenAI's chat API."""

from typing import Any

from ramify.improve.export.examples import Conversation, Example
from ramify.models.protocol import Message

Record = dict[str, Any]


def chat_record(conversation: Conversation) -> Record:
    messages = [_message(message) for message in conversation.messages]
    for place, message in enumerate(messages):
        made = conversation.replies.get(place)
        if message["role"] == "assistant" and (made is None or made.flaw):
            message["weight"] = 0
    return {"messages": messages, **_tools(conversation.last)}


def pair_record(chosen: Example, rejected: Example) -> Record:
    return {
        "prompt": [_message(message) for message in chosen.messages],
        "chosen": [_message(chosen.reply)],
        "rejected": [_message(rejected.reply)],
        **_tools(chosen),
    }


def _message(message: Message) -> Record:
    written: Record = {"role": message.role, "content": message.content}
    if message.tool_calls:
        written["content"] = message.content or None
        written["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_call_id is not None:
        written["tool_call_id"] = message.tool_call_id
    return written


def _tools(example: Example) -> Record:
    tools = [{"type": "function", "function": tool} for tool in example.tools]
    return {"tools": tools} if tools else {}
