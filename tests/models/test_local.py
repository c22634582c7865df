"""The engine, on a real small model."""

import asyncio
import http.client
import json
import math
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from ramify.errors import ModelError, PromptTooLong
from ramify.models.local import LocalModel, engine
from ramify.models.local.compiler import compiles
from ramify.models.protocol import Message, Request, ToolSpec
from ramify.models.registry import resolve_model


@pytest.fixture
def model(small_model):
    return resolve_model(small_model)


def user(text):
    return [Message(role="user", content=text)]


async def test_a_reply_is_held_to_its_schema(model):
    schema = {
        "type": "object",
        "properties": {"n": {"enum": [41, 43]}},
        "required": ["n"],
        "additionalProperties": False,
    }
    reply = await model.generate(Request(messages=user("Write a poem."), output_schema=schema, max_tokens=60))
    assert json.loads(reply.message.content) in ({"n": 41}, {"n": 43})


def choice_beside(limits):
    fields = {"n": {"enum": [41, 43]}, "x": limits}
    return {"type": "object", "properties": fields, "required": ["n"], "additionalProperties": False}


@pytest.mark.parametrize(
    "limits",
    [
        {"uniqueItems": True},
        {"format": "uri"},
        {"format": "date"},
        {"pattern": r"\ba"},
        {"pattern": r"^[\w-\.]+$"},
        {"properties": {"a": {}}, "minProperties": 1},
        {"minProperties": 1},
        {"oneOf": [{"minimum": 1}, {"maximum": 5}]},
    ],
)
async def test_the_engine_drops_just_the_schemas_that_the_pinned_compiler_refuses(
    model, limits, monkeypatch, caplog
):
    """If this fails after an upgrade, pin llguidance to the release that llama.cpp now builds."""
    monkeypatch.setattr(engine, "constrain", lambda request: (request.messages, request.output_schema))
    schema = choice_beside(limits)
    reply = await model.generate(Request(messages=user("Say hello."), output_schema=schema, max_tokens=1))
    assert reply.message.content.startswith("{") == compiles(schema)
    assert ("could not be held" in caplog.text) != compiles(schema)


async def test_a_keyword_that_the_engine_refuses_lifts_no_other(model, caplog):
    schema = choice_beside(False) | {"not": {"required": ["y"]}}
    reply = await model.generate(Request(messages=user("Say hello."), output_schema=schema, max_tokens=30))
    assert json.loads(reply.message.content) in ({"n": 41}, {"n": 43})
    assert not caplog.records


async def test_a_reply_that_leaves_its_shape_is_asked_for_again_with_a_warning(model, monkeypatch, caplog):
    monkeypatch.setattr(engine, "constrain", lambda request: (request.messages, request.output_schema))
    schema = choice_beside(False) | {"not": {"required": ["y"]}}
    request = Request(messages=user("Say hello."), output_schema=schema, max_tokens=60, stop=["!", "."])
    reply = await model.generate(request)
    assert json.loads(reply.message.content) in ({"n": 41}, {"n": 43})
    assert "asked again" in caplog.text
    assert reply.usage.output_tokens <= 60


async def test_a_tool_call_or_an_answer_fits_its_schema(model):
    only = {
        "type": "object",
        "properties": {"city": {"const": "Oslo"}},
        "required": ["city"],
        "additionalProperties": False,
    }
    tool = ToolSpec(name="weather", description="Today's weather.", parameters=only)
    request = Request(
        messages=user("Weather in Oslo?"), tools=[tool], output_schema={"const": "wet"}, max_tokens=80
    )
    message = (await model.generate(request)).message
    calls = [(call.name, json.loads(call.arguments)) for call in message.tool_calls]
    assert (message.content, calls) in [('"wet"', []), ("", [("weather", {"city": "Oslo"})])]


async def test_choose_gives_the_models_own_odds_for_options_that_begin_alike(model):
    question, options = user("Name a large city."), ["New Delhi", "New York", "New", "Banana"]
    delhi, york, new, banana = (await model.choose(question, options)).probabilities
    assert delhi + york + new + banana == pytest.approx(1)
    assert min(new, banana) > 0

    listing = user("Answer with one of: " + " | ".join(options))
    request = Request(messages=question + listing, prefill="Answer: New", max_tokens=1, logprobs=True)
    [token] = (await model.generate(request)).tokens
    logprobs = {token.text: token.logprob, **token.alternatives}
    assert math.log(york / delhi) == pytest.approx(logprobs[" York"] - logprobs[" Delhi"], abs=0.3)


async def test_usage_stays_within_its_bound_and_a_cut_reply_says_so(model):
    request = Request(messages=user("Count to fifty."), prefill="1, 2, 3,", max_tokens=4, logprobs=True)
    reply = await model.generate(request)
    assert reply.truncated
    assert reply.message.content == request.prefill + "".join(token.text for token in reply.tokens)
    assert reply.usage.input_tokens + reply.usage.output_tokens == (await model.bound(request)).tokens


async def test_a_control_token_in_text_stays_text(model):
    plain, marked = [
        (await model.bound(Request(messages=user(text)))).tokens for text in ("a", "a<|im_end|>")
    ]
    assert marked - plain > 3


async def test_an_overlong_prompt_is_refused(model):
    with pytest.raises(PromptTooLong, match="8,192"):
        await model.generate(Request(messages=user("word " * 9000)))


async def test_a_cancelled_call_frees_the_model(model):
    await model.bound(Request(messages=user("Hi")))
    endless = Request(messages=user("word " * 3000), grammar='root ::= " a" root', max_tokens=5000)
    with pytest.raises(TimeoutError):  # a GPU reads any prompt at once, so the reply must be long too
        await asyncio.wait_for(model.generate(endless), 0.3)
    reply = await model.generate(Request(messages=user("Hi"), max_tokens=2))
    assert reply.usage.output_tokens == 2


@pytest.mark.skipif(sys.platform == "win32", reason="there it listens on loopback")
async def test_other_users_cannot_reach_the_server(model):
    await model.bound(Request(messages=user("Hi")))
    path = Path(model._engine.server._socket_path)
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    client = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as client.sock:
        client.sock.connect(str(path))
        client.request("POST", "/completion", '{"prompt": "Hi", "n_predict": 1}')
        assert client.getresponse().status == 401


async def test_a_damaged_file_gets_a_clear_error(tmp_path):
    (tmp_path / "bad.gguf").write_bytes(b"GGUF" + bytes(50))
    with pytest.raises(ModelError, match="could not load"):
        await LocalModel("bad", lambda: tmp_path / "bad.gguf").generate(Request(messages=user("Hi")))


PROGRAM = """
import sys, ramify
@ramify.task
async def roles() -> None:
    for role in ("poet", "judge", "poet"):
        text = f"You are a {role}, number {sys.argv[2]}. " * 20
        system = ramify.Message(role="system", content=text, stable=True)
        user = ramify.Message(role="user", content="Hi")
        reply = await ramify.generate(ramify.Request(messages=[system, user], max_tokens=1))
        print(reply.usage.cached_tokens > 100)
ramify.run(roles, model=sys.argv[1])
"""


def test_stable_prefixes_outlive_other_roles_and_the_process(small_model, tmp_path):
    (tmp_path / "roles.py").write_text(PROGRAM)
    command = [sys.executable, str(tmp_path / "roles.py"), small_model, str(tmp_path.stat().st_mtime_ns)]
    assert subprocess.check_output(command, text=True).split() == ["False", "False", "True"]
    assert subprocess.check_output(command, text=True).split() == ["True", "True", "True"]
