import asyncio
import os
import socket
import subprocess
import sys

import pytest

import ramify
from ramify.journal.events import RunEnded
from ramify.server.orders import Receipt, Start, Ticket
from ramify.telemetry import collector as exporting
from ramify.telemetry import sender
from ramify.telemetry.spans import RunSpans

TEAM = """
import threading
import ramify

@ramify.task
async def team(goal: str) -> str:
    threading.Thread(target=threading.Event().wait).start()
    return await ramify.consult("Go on?", ["yes", "no"])
"""


@ramify.task
async def double(number: int) -> int:
    return number * 2


@ramify.task
async def wide(count: int) -> int:
    return len(await ramify.map(double, range(count), concurrency=1000))


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)


def test_without_the_variables_opentelemetry_is_not_imported(monkeypatch):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT")
    code = (
        "import sys, ramify\n@ramify.task\nasync def one() -> int: return 1\n"
        "print(ramify.run(one).output, [name for name in sys.modules if name.startswith('opentelemetry')])"
    )
    assert python("-c", code).stdout == "1 []\n"


@pytest.mark.parametrize(
    "setting", ["OTEL_SDK_DISABLED=TRUE", "OTEL_TRACES_EXPORTER=none", "OTEL_TRACES_SAMPLER=always_off"]
)
def test_it_can_be_switched_off(collector, monkeypatch, caplog, setting):
    monkeypatch.setenv(*setting.split("="))
    assert ramify.run(double, 2).output == 4
    assert (collector.requests, caplog.messages) == ([], [])


def test_the_standard_variables_are_honoured(collector, monkeypatch):
    ramify.run(double, 1)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{collector.url}/own")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20key")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=desk,team=blue")
    ramify.run(double, 1)
    monkeypatch.setenv("OTEL_SERVICE_NAME", "shop")
    ramify.run(double, 1)
    (default, _), (own, headers) = collector.requests[0], collector.requests[-1]
    assert (default, own, headers["authorization"]) == ("/v1/traces", "/own", "Bearer key")
    resources = [span.resource for span in collector.named("invoke_workflow double")]
    assert [one["service.name"] for one in resources] == ["ramify", "desk", "shop"]
    assert resources[-1]["team"] == "blue"


@pytest.mark.parametrize(
    ("option", "value", "cure"),
    [
        ("PROTOCOL", "grpc", "pip install opentelemetry-exporter-otlp-proto-grpc"),
        ("TRACES_PROTOCOL", "http/json", "Set it to http/protobuf or grpc"),
        ("ENDPOINT", "no address", "Write it like http://"),
    ],
)
def test_a_bad_setting_is_explained_once_and_fails_no_run(monkeypatch, caplog, option, value, cure):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.grpc.trace_exporter", None)
    monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{option}", value)
    assert [ramify.run(double, number).output for number in (1, 2)] == [2, 4]
    (message,) = caplog.messages
    assert cure in message


def test_a_wide_run_loses_no_span(collector, caplog):
    assert ramify.run(wide, 10_000).output == 10_000
    parent = collector.one("invoke_agent wide").raw.span_id
    children = {span.raw.span_id for span in collector.spans if span.raw.parent_span_id == parent}
    assert (len(children), len(collector.spans), caplog.messages) == (10_000, 10_002, [])


def test_large_content_is_cut_and_sent_in_requests_that_a_collector_takes(collector, monkeypatch):
    @ramify.tool
    async def page(number: int) -> str:
        return "x" * 300_000

    @ramify.task
    async def book() -> None:
        await ramify.map(page, range(50))

    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    ramify.run(book)
    results = [span.told["gen_ai.tool.call.result"] for span in collector.named("execute_tool page")]
    assert [len(result) for result in results] == [100_001] * 50
    assert max(map(len, collector.bodies)) < 4 * 2**20


def test_a_listener_that_raises_does_not_stop_the_spans(collector, caplog):
    ramify.run(wide, 2, on_event=lambda event: 1 / 0)
    assert len(collector.spans) == 4
    assert caplog.messages == ["on_event raised, so it gets no more of this run's events"]


def test_a_fault_in_telemetry_stops_neither_the_run_nor_its_listener(monkeypatch, caplog):
    monkeypatch.setattr(RunSpans, "read", lambda self, event: 1 / 0)
    events = []
    assert ramify.run(wide, 2, on_event=events.append).output == 2
    assert isinstance(events[-1], RunEnded)
    assert caplog.messages == ["The run's spans are incomplete: ZeroDivisionError: division by zero"]


def test_a_refusal_gives_one_warning_with_no_key_in_it(collector, monkeypatch, caplog):
    collector.status = 401
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url.replace("//", "//ann:hunter2@"))
    assert [ramify.run(wide, count).output for count in (600, 1)] == [600, 1]
    (message,) = caplog.messages
    assert f"at 127.0.0.1:{collector.server_port} answered HTTP 401" in message


def test_a_closed_port_gives_one_line_on_stderr(monkeypatch):
    code = "import ramify\n@ramify.task\nasync def one() -> int: return 1\nprint(ramify.run(one).output)"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        done = python("-c", code)
    assert (done.returncode, done.stdout) == (0, "1\n")
    (line,) = done.stderr.splitlines()
    assert line.startswith("Spans may be missing")


def test_a_run_does_not_wait_for_a_collector_that_hangs(collector, monkeypatch, caplog):
    monkeypatch.setattr(exporting, "_SECONDS_TO_ANSWER", 0.1)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "100000")
    collector.answering.clear()
    assert ramify.run(double, 2).output == 4
    (message,) = caplog.messages
    assert "did not take them" in message


async def test_waiting_for_the_collector_blocks_no_other_run_and_outlasts_a_cancel(collector, monkeypatch):
    monkeypatch.setattr(exporting, "_SECONDS_TO_ANSWER", 1000)
    monkeypatch.setattr(sender, "_SECONDS_BETWEEN_ROUNDS", 1000)
    collector.answering.clear()
    waiting = asyncio.create_task(ramify.arun(double, 1))
    await asyncio.to_thread(collector.asked.wait)
    waiting.cancel()
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "none")
    assert (await ramify.arun(double, 2)).output == 4
    assert not waiting.done()
    collector.answering.set()
    with pytest.raises(asyncio.CancelledError):
        await waiting
    assert len(collector.spans) == 2


def test_spans_are_sent_while_the_run_goes_on(collector):
    @ramify.task
    async def patient() -> bool:
        await double(1)
        return await asyncio.to_thread(collector.asked.wait, 60)

    assert ramify.run(patient).output


def test_spans_are_sent_before_the_command_exits_hard(collector, tmp_path):
    (tmp_path / "asker.py").write_text(TEAM)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = python(
        "-m", "ramify", "run", "Go", "--team", "asker:team", cwd=tmp_path, env=environment, timeout=120
    )
    assert done.returncode == 3, done.stderr
    assert collector.one("invoke_workflow team").told["ramify.status"] == "paused"
    assert collector.one("question").told["ramify.status"] == "cancelled"


def test_spans_are_sent_before_a_servers_runner_exits_hard(collector, tmp_path):
    (tmp_path / "asker.py").write_text(TEAM)
    ticket = Ticket(number=1, start=Start(goal="Go", team="asker:team", attended=True))
    command, pipe = [sys.executable, "-m", "ramify.server.runner"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=tmp_path, text=True) as runner:
        print(ticket.model_dump_json(), file=runner.stdin, flush=True)
        assert Receipt.model_validate_json(runner.stdout.readline()).run
        runner.stdin.close()
        runner.wait()
    assert collector.one("invoke_workflow team").told["ramify.status"] == "interrupted"
