import asyncio
import json

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as conventions
from pydantic import BaseModel

import ramify
from ramify.dispatch.forking import fork
from ramify.journal.events import StepFinished, StepStarted
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import find_run
from ramify.models.protocol import CallUsage, Reply
from ramify.testing import ScriptedModel, tool_call

CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class Verdict(BaseModel):
    word: str


@ramify.tool
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


forecaster = ramify.Agent("forecaster", "Tells the weather.", tools=[weather])


@ramify.task
async def brief(city: str) -> str:
    return await forecaster(f"What is the weather in {city}?")


@ramify.task
async def judge() -> Verdict:
    return await ramify.ask("Well?", output=Verdict, temperature=0.5, seed=7, max_tokens=50)


@ramify.task
async def chain(words: list[str]) -> list[str]:
    return [await ramify.ask(word) for word in words]


def forecasting():
    return ScriptedModel([tool_call("weather", city="Bergen"), "It rains."], name="anthropic:claude")


def shouting():
    return ScriptedModel(lambda request: request.messages[-1].content.upper(), name="m")


def test_spans_match_the_tree_and_the_journals_times(collector):
    events = []
    run = ramify.run(brief, "Bergen", model=forecasting(), on_event=events.append)
    leaves = [("chat claude", []), ("execute_tool weather", []), ("chat claude", [])]
    assert collector.tree() == [
        ("invoke_workflow brief", [("invoke_agent brief", [("invoke_agent forecaster", leaves)])])
    ]
    assert len({span.raw.trace_id for span in collector.spans}) == 1
    assert {span.told["gen_ai.conversation.id"] for span in collector.spans} == {run.id}
    assert collector.tokens() == (run.usage.input_tokens, run.usage.output_tokens) != (0, 0)
    reasons = [span.told["gen_ai.response.finish_reasons"] for span in collector.named("chat claude")]
    assert reasons == [["tool_call"], ["stop"]]
    spans = {span.told.get("ramify.step.key"): span.raw for span in collector.spans}
    for event in events:
        if isinstance(event, StepStarted):
            assert spans[event.step].start_time_unix_nano == int(event.at * 1e9)
        elif isinstance(event, StepFinished):
            assert spans[event.step].end_time_unix_nano == int(event.at * 1e9)


@pytest.mark.parametrize(
    ("name", "provider", "model", "server"),
    [
        ("openai:gpt-5", "openai", "gpt-5", None),
        ("google:gemini-3", "gcp.gemini", "gemini-3", None),
        ("ollama:qwen3:4b", "ollama", "qwen3:4b", None),
        ("org/big@http://models.example:8000/v1", "openai", "org/big", "models.example"),
        ("https://models.example/v1", "openai", None, "models.example"),
        ("Qwen/Qwen3-GGUF:q4.gguf", "llama.cpp", "Qwen/Qwen3-GGUF:q4.gguf", None),
        ("/home/ann/my models/tiny.gguf", "llama.cpp", "tiny.gguf", None),
        ("mine", "custom", "mine", None),
    ],
)
def test_a_call_names_its_provider_model_and_settings(collector, name, provider, model, server):
    ramify.run(judge, model=ScriptedModel([{"word": "yes"}], name=name))
    told = collector.one(f"chat {model}" if model else "chat").told
    assert (told["gen_ai.provider.name"], told.get("gen_ai.request.model")) == (provider, model)
    assert (told.get("server.address"), told["gen_ai.output.type"]) == (server, "json")
    assert [told[f"gen_ai.request.{one}"] for one in ("temperature", "seed", "max_tokens")] == [0.5, 7, 50]


def test_a_cut_reply_is_charged_and_fails_its_task(collector):
    usage = CallUsage(input_tokens=9, output_tokens=4, cached_tokens=6, cost=0.25)
    reply = Reply(message=ramify.Message(role="assistant", content="long " * 99), usage=usage, truncated=True)
    model = shouting()
    model.generate = lambda request: asyncio.sleep(0, reply)
    ramify.run(chain, ["a"], model=model, check=False)
    told = collector.one("chat m").told
    assert told["gen_ai.response.finish_reasons"] == ["length"]
    assert (told["gen_ai.usage.cache_read.input_tokens"], told["ramify.cost"]) == (6, 0.25)
    for span in map(collector.one, ("invoke_agent chain", "invoke_workflow chain")):
        assert span.failed and span.told["error.type"] == "ramify.errors.ReplyTruncated"


@pytest.mark.parametrize("mode", ["true", "True", "SPAN_ONLY", "span_and_event"])
def test_content_is_sent_in_the_conventions_when_asked_for(collector, monkeypatch, mode):
    monkeypatch.setenv(CONTENT, mode)
    ramify.run(brief, "Bergen", model=forecasting())
    first, last = (span.told for span in collector.named("chat claude"))
    (reply,) = json.loads(first["gen_ai.output.messages"])
    (call,) = reply["parts"]
    assert (call["type"], call["name"], call["arguments"]) == ("tool_call", "weather", {"city": "Bergen"})
    (result,) = json.loads(last["gen_ai.input.messages"])[-1]["parts"]
    assert (result["type"], result["id"]) == ("tool_call_response", call["id"])
    tool = collector.one("execute_tool weather").told
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"city": "Bergen"}
    assert json.loads(tool["gen_ai.tool.call.result"]) == "Rain in Bergen"
    used = {name for span in collector.spans for name in span.told if name.startswith("gen_ai.")}
    assert used <= {name for name in vars(conventions).values() if isinstance(name, str)}


def not_first(result: str) -> str:
    if result == "SECRET first":
        raise ramify.Rejected("SECRET reason")
    return "SECRET shown"


@ramify.task(checks=[not_first], attempts=2)
async def retried(text: str) -> str:
    ramify.note("SECRET note \udcff")
    image = ramify.Artifact.from_bytes(b"\x89PNG\r\n\x1a\n", "SECRET.png")
    await ramify.choose([ramify.Message(role="user", content=text, images=[image])], ["SECRET a", "SECRET b"])
    return await ramify.ask(text, system="SECRET system", stop=["SECRET stop"])


@ramify.task
async def breaks(ours: bool) -> None:
    error = (ramify.Rejected if ours else KeyError)("SECRET: error")
    error.live = object()  # so that the journal keeps only its description
    raise error


@ramify.task
async def private(text: str) -> None:
    await retried(text)
    await weather(text)
    await asyncio.gather(breaks(True), breaks(False), return_exceptions=True)
    raise ValueError(await ramify.consult("SECRET question", ["SECRET yes", "SECRET no"]))


def run_private():
    model = ScriptedModel(["SECRET first", "SECRET second"], choices=["SECRET a"] * 2)
    model.takes_images = True
    options = {"model": model, "_labels": {"goal": "SECRET goal"}, "check": False}
    paused = ramify.run(private, "SECRET prompt " * 40, on_question=None, **options)
    failed = ramify.resume(paused.id, model=model, answer="SECRET yes", check=False)
    assert (paused.status, str(failed.error)) == ("paused", "SECRET yes")


@pytest.mark.parametrize("mode", ["", "false", "NO_CONTENT", "EVENT_ONLY"])
def test_no_content_leaves_unless_asked_for(collector, monkeypatch, mode):
    monkeypatch.setenv(CONTENT, mode)
    run_private()
    assert b"secret" not in b"".join(collector.bodies).lower()
    kinds = {span.told["error.type"] for span in collector.spans if span.failed}
    assert kinds == {"_OTHER", "KeyError", "ValueError"}
    span = collector.one("invoke_agent retried")
    assert span.events == [("ramify.attempt_failed", {"ramify.attempt": 1, "ramify.rejected": True})]
    assert span.told["ramify.checks"] == ["not_first"]


def test_the_same_run_shows_its_content_when_asked(collector, monkeypatch, caplog):
    monkeypatch.setenv(CONTENT, "true")
    run_private()
    sent = b"".join(collector.bodies)
    words = ["goal", "prompt", "system", "stop", "second", "reason", "note", "question", "b"]
    assert [word for word in words if f"SECRET {word}".encode() not in sent] == []
    assert collector.named("invoke_workflow private")[1].raw.status.message == "ValueError: SECRET yes"
    assert not caplog.records


def test_a_pause_is_no_error_and_a_resume_counts_no_token_twice(collector):
    run = ramify.run(chain, ["a", "b", "c"], model=shouting(), budget=ramify.Budget(calls=2))
    run = ramify.resume(run.id, model=shouting(), budget=ramify.Budget(calls=3))
    ramify.resume(run.id)
    paused, resumed, replayed = (span.told for span in collector.named("invoke_workflow chain"))
    assert (paused["ramify.status"], paused["ramify.run.pauses"]) == ("paused", ["budget-calls"])
    assert (paused["ramify.run.resumed"], resumed["ramify.run.resumed"]) == (False, True)
    assert collector.named("invoke_agent chain")[1].told["ramify.replayed_steps"] == 2
    assert replayed["ramify.replayed_steps"] == 1
    assert collector.tokens() == (run.usage.input_tokens, run.usage.output_tokens)
    assert not any(span.failed for span in collector.spans)


@pytest.mark.parametrize(
    ("inputs", "output", "name"), [({}, "mine", "edited generate"), ({"message 0": "mine"}, None, "chat m")]
)
async def test_a_fork_shows_its_edit_and_only_its_own_work(collector, monkeypatch, inputs, output, name):
    monkeypatch.setenv(CONTENT, "true")
    source = await ramify.arun(chain, ["a", "b"], model=shouting())
    collector.spans.clear()
    with SqliteStore() as store:
        record = await fork(store, find_run(store, source.id), "call 2", inputs, output)
    run = await ramify.aresume(record.id, chain, model=shouting())
    assert collector.tree() == [("invoke_workflow chain", [("invoke_agent chain", [(name, [])])])]
    assert collector.one("invoke_workflow chain").told["ramify.run.forked_from"] == source.id
    told = collector.one(name).told
    assert (
        told["ramify.step.edited"] and "mine" in told["ramify.output" if output else "gen_ai.input.messages"]
    )
    assert collector.tokens() == (run.usage.input_tokens, run.usage.output_tokens)


async def test_a_cancelled_run_sends_its_spans(collector):
    began = asyncio.Event()

    @ramify.task
    async def stuck() -> None:
        began.set()
        await asyncio.Event().wait()

    running = asyncio.create_task(ramify.arun(stuck))
    await began.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert [(span.told["ramify.status"], span.failed) for span in collector.spans] == [
        ("cancelled", False),
        ("interrupted", False),
    ]


def test_a_run_joins_the_applications_trace_and_leaves_its_provider(collector):
    before = trace.get_tracer_provider()
    with TracerProvider(shutdown_on_exit=False).get_tracer("app").start_as_current_span("request") as span:
        ramify.run(weather, "Oslo")
    above, root = span.get_span_context(), collector.one("invoke_workflow weather").raw
    assert (int.from_bytes(root.trace_id), int.from_bytes(root.parent_span_id)) == (
        above.trace_id,
        above.span_id,
    )
    assert trace.get_tracer_provider() is before
