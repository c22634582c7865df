import json

import pytest

from ramify.errors import ModelError
from ramify.models.local.shapes import as_written, constrain, read_reply, start_of_code
from ramify.models.outputs import output_format
from ramify.models.protocol import Message, Request, ToolSpec

CODE = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
REQUEST = Request(
    messages=[Message(role="system", content="You code.", stable=True), Message(role="user", content="Go.")],
    tools=[
        ToolSpec(name="python", description="Runs.", parameters=CODE),
        ToolSpec(name="zip", description="", parameters=CODE),
    ],
)


def test_the_tools_follow_the_instructions_inside_the_stable_prefix():
    system, goal = constrain(REQUEST)[0]
    assert system.stable
    assert system.content.startswith("You code.\n\nYou have these tools:")
    assert goal.content == "Go."


def test_python_is_written_as_a_block_and_read_back_as_a_call():
    code = 'for n in "ab":\n    print(n)'
    text = start_of_code(REQUEST, '{ "tool": "python" }') + code
    (call,) = read_reply(REQUEST, text).tool_calls
    assert json.loads(call.arguments) == {"code": code}
    assert as_written(call) == f"{text}\n```"


def test_any_other_call_stays_json():
    text = '{"tool": "zip", "arguments": {"code": "0150"}}'
    assert start_of_code(REQUEST, text) is None
    assert as_written(read_reply(REQUEST, text).tool_calls[0]) == text


@pytest.mark.parametrize("text", ["I will zip it.", "[]", '{"name": "zip"}', '{"tool": 1}'])
def test_a_reply_that_is_neither_a_call_nor_an_answer_is_the_models_error(text):
    for read in (start_of_code, read_reply):
        with pytest.raises(ModelError, match="neither a call nor an answer"):
            read(REQUEST, text)


def test_a_number_is_answered_bare_and_read_back_in_its_wrapper():
    request = REQUEST.model_copy(update={"output_schema": output_format(int).schema})
    assert constrain(request)[1]["anyOf"][-1]["properties"]["answer"]["type"] == "integer"
    assert output_format(int).parse(read_reply(request, '{"answer": 10}').content) == 10
