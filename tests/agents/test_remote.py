"""`RemoteAgent`, against an agent built with the official SDK's own server."""

import asyncio
import socket
import subprocess
import sys
import threading

import pytest
import uvicorn
from a2a import types
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, RedirectResponse

import ramify
from ramify.agents.remote import exchanges
from ramify.journal.events import Noted, StepFinished
from ramify.journal.sqlite import SqliteStore
from ramify.testing import ScriptedModel, tool_call
from ramify.tools import web

TOKEN = "s3cret-t0ken-for-tests"


class Travel(AgentExecutor):
    """It does what the goal's first word names."""

    def __init__(self):
        self.heard, self.gate = [], threading.Event()
        self.started, self.cancelled = threading.Event(), threading.Event()

    async def execute(self, context, event_queue):
        self.heard.append(said := context.get_user_input())
        if said == "greet":
            return await event_queue.enqueue_event(new_text_message("Hello."))
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if said == "book":
            return await task.requires_input(new_text_message("In which city?"))
        if said == "fail" and not self.gate.is_set():
            return await task.failed(new_text_message(f"No rooms for {TOKEN}."))
        await task.start_work(new_text_message("looking"))
        self.started.set()
        while said == "slow" and not self.gate.is_set():
            await asyncio.sleep(0.01)
        await task.add_artifact([types.Part(text=f"Done: {said}")])
        if said == "data":
            await task.add_artifact([new_data_part({"nights": 2}), types.Part(raw=b"abc", filename="a.pdf")])
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
        self.cancelled.set()


class Remote:
    def __init__(self, endpoint=None, binding="JSONRPC", protocol="1.0", token=None, moved_to=None):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.agent, self.tokens, self.outages = Travel(), [], 0
        self._token, self._moved_to = token, moved_to
        interface = types.AgentInterface(
            url=endpoint or self.url, protocol_binding=binding, protocol_version=protocol
        )
        card = types.AgentCard(
            name="Travel",
            description="Books rooms.",
            version="1",
            supported_interfaces=[interface],
            capabilities=types.AgentCapabilities(),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[types.AgentSkill(id="trains", name="Trains", description="Finds trains.", tags=["t"])],
        )
        handler = DefaultRequestHandler(self.agent, InMemoryTaskStore(), card)
        calls = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True) + create_rest_routes(handler)
        self._app = Starlette(routes=create_agent_card_routes(card) + calls)
        config = uvicorn.Config(self._serve, interface="asgi3", lifespan="off", ws="none", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]], daemon=True)
        self._thread.start()

    async def _serve(self, scope, receive, send):
        self.tokens.append(given := dict(scope["headers"]).get(b"authorization", b"").decode())
        respond = self._app
        if self._moved_to:
            respond = RedirectResponse(self._moved_to + scope["path"], 307)
        elif self._token and given != f"Bearer {self._token}":
            respond = PlainTextResponse(f"{given} is wrong", 401)
        elif self.outages:
            respond, self.outages = PlainTextResponse("", 503), self.outages - 1
        await respond(scope, receive, send)

    def stop(self):
        self._server.should_exit = True
        self._thread.join(30)
        self._listener.close()


@pytest.fixture
def serve():
    started = []
    yield lambda **options: started.append(Remote(**options)) or started[-1]
    for remote in started:
        remote.stop()


def journal_text(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).decode("latin-1")


@pytest.mark.parametrize(
    ("binding", "protocol"), [("JSONRPC", "1.0"), ("JSONRPC", "0.3"), ("HTTP+JSON", "1.0")]
)
def test_it_is_a_task_that_gives_the_reply_as_text(serve, binding, protocol):
    travel = ramify.RemoteAgent(serve(binding=binding, protocol=protocol).url)

    @ramify.task
    async def trip() -> list[str]:
        return await ramify.map(travel, ["greet", "Oslo", "data"])

    with_data = 'Done: data\n{"nights": 2}\n\n(a file a.pdf, of 3 bytes, which was not kept)'
    assert ramify.run(trip).output == ["Hello.", "Done: Oslo", with_data]


def test_a_lead_knows_it_by_its_card_and_all_replays_with_no_network(serve):
    remote = serve()

    def lead(version):
        travel = ramify.RemoteAgent(remote.url, name="travel", timeout=100 * version)
        return ramify.Agent("lead", "You plan trips.", team=[travel], plan=False)

    model = ScriptedModel([tool_call("travel", goal="Oslo"), "Booked."])
    run = ramify.run(lead(1), "A room in Oslo.", model=model)
    assert (
        model.requests[0].tools[0].description
        == 'A remote agent. Its card says: "Books rooms. Finds trains."'
    )
    assert (model.requests[1].messages[-1].role, model.requests[1].messages[-1].content) == (
        "tool",
        "Done: Oslo",
    )
    remote.stop()
    assert ramify.resume(run.id, lead(2), model=model).output == "Booked."  # the edit reruns both bodies
    assert len(model.requests) == 2


def test_a_plan_passes_it_results_as_data(serve):
    remote = serve()

    def best_city() -> str:
        """The best city."""
        return "Oslo"

    travel = ramify.RemoteAgent(remote.url, name="travel")
    lead = ramify.Agent("lead", "You plan trips.", tools=[best_city], team=[travel], plan=True)
    model = ScriptedModel(['```python\ncity = best_city()\nanswer = travel(f"Book in {city}")\n```'])
    ramify.run(lead, "A room in the best city.", model=model)
    assert remote.agent.heard[0].startswith('<data name="city">\nOslo\n</data>')


def test_a_yaml_team_declares_it_as_a_member(serve, tmp_path, monkeypatch):
    remote, file = serve(token=TOKEN), tmp_path / "team.yaml"
    monkeypatch.setenv("TRAVEL_TOKEN", TOKEN)
    travel = (
        f"agents:\n  travel:\n    url: {remote.url}\n    token: ${{TRAVEL_TOKEN}}\n    description: Trips.\n"
    )
    file.write_text(travel + "  lead: {description: You plan., team: [travel], plan: false}\n")
    model = ScriptedModel([tool_call("travel", goal="Oslo"), "Booked."])
    assert ramify.run(ramify.load_agent(file), "A room.", model=model).output == "Booked."
    assert (model.requests[0].tools[0].description, remote.agent.heard) == ("Trips.", ["Oslo"])
    for text, problem in [
        (travel, "line 3: travel is a remote"),
        (travel + "    tools: []", "has no 'tools'"),
    ]:
        file.write_text(text)
        with pytest.raises(ramify.UsageError, match=problem):
            ramify.load_agent(file)


def test_its_question_goes_up_and_a_pause_leaves_its_task_open(serve):
    remote = serve()
    travel = ramify.RemoteAgent(remote.url, name="travel")
    run = ramify.run(travel, "book", on_question=None)
    assert list(run.pauses.values()) == ["travel asks: In which city?"]
    assert ramify.resume(run.id, travel, answer="Oslo").output == "Done: Oslo"
    assert (remote.agent.heard, remote.agent.cancelled.is_set()) == (["book", "Oslo"], False)


def test_a_failure_says_why_without_the_token_and_a_resume_tries_afresh(serve, home):
    remote = serve(token=TOKEN)
    travel = ramify.RemoteAgent(remote.url, token=TOKEN)
    run = ramify.run(travel, "fail", check=False)
    assert str(run.error) == f"the agent at {remote.url} failed: No rooms for [hidden token]."
    remote.agent.gate.set()
    assert ramify.resume(run.id, travel).output == "Done: fail"
    assert "No rooms" in journal_text(home) and TOKEN not in journal_text(home)


def test_a_missing_agent_or_token_is_a_clear_error(serve):
    remote = serve(token=TOKEN)

    def error(path="", **options):
        return str(ramify.run(ramify.RemoteAgent(remote.url + path, **options), "Oslo", check=False).error)

    assert error(token="wrong-token").endswith("refused the request (HTTP 401). Check its `token`.")
    assert "Set NO_SUCH_TOKEN" in error(token="${NO_SUCH_TOKEN}")
    assert "HTTP 404 for /no/.well-known/agent-card.json" in error("/no", token=TOKEN)
    remote.stop()
    assert "cannot be reached" in error()


@pytest.mark.parametrize(
    "url", ["example.com", "https://me:hush@example.com", "http://example.com/?token=hush"]
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ramify.UsageError, match="url") as refused:
        ramify.RemoteAgent(url)
    assert "hush" not in str(refused.value)


@pytest.mark.parametrize("how", ["endpoint", "moved_to"])
def test_the_token_goes_to_no_other_origin(serve, how):
    other = serve(token=TOKEN)
    given = serve(**{how: other.url})
    with pytest.raises(ramify.RamifyError, match=f"leads to {other.url}, which wants a token"):
        ramify.run(ramify.RemoteAgent(given.url, token=TOKEN), "Oslo")
    assert (set(given.tokens), set(other.tokens)) == ({f"Bearer {TOKEN}"}, {""})


@pytest.mark.parametrize("how", ["url", "endpoint", "moved_to"])
def test_grants_hold_for_every_host_on_the_way(serve, how):
    other = serve()
    by_name = other.url.replace("127.0.0.1", "localhost")
    travel = ramify.RemoteAgent(by_name if how == "url" else serve(**{how: by_name}).url, name="travel")
    lead = ramify.Agent(
        "lead", "You plan.", team=[travel], plan=False, grants=ramify.Grants(hosts=["127.0.0.1"])
    )
    model = ScriptedModel([tool_call("travel", goal="Oslo"), "I may not."])
    ramify.run(lead, "A room.", model=model)
    assert "lead may not reach localhost" in model.requests[-1].messages[-1].content
    assert other.tokens == []


def test_losing_a_race_cancels_the_remote_task(serve):
    remote = serve()
    travel = ramify.RemoteAgent(remote.url)

    @ramify.task
    def rival() -> bool:
        return remote.agent.started.wait(60)

    @ramify.task
    async def first() -> str | bool:
        return await ramify.race(travel("slow"), rival())

    assert ramify.run(first).output is True
    assert remote.agent.cancelled.is_set()


def test_stopping_the_run_cancels_the_remote_task_and_a_resume_starts_another(serve):
    remote = serve()
    travel = ramify.RemoteAgent(remote.url)

    def stop_once_it_works(event):
        if isinstance(event, Noted):
            with SqliteStore() as store:
                store.post(store.records()[0].id, None)

    run = ramify.run(travel, "slow", on_event=stop_once_it_works)
    assert (run.status, remote.agent.cancelled.is_set()) == ("paused", True)
    remote.agent.gate.set()
    assert ramify.resume(run.id, travel).output == "Done: slow"


def test_it_keeps_to_its_time_and_size_limits(serve, monkeypatch):
    remote = serve()
    monkeypatch.setattr(web, "MOST_BYTES", 5000)
    with pytest.raises(ramify.RamifyError, match="sent more than"):
        ramify.run(ramify.RemoteAgent(remote.url), "x" * 5000)
    with pytest.raises(ramify.TimedOut):
        ramify.run(ramify.RemoteAgent(remote.url, timeout=1), "slow")
    assert remote.agent.cancelled.is_set()


def test_a_short_outage_is_waited_out(serve, monkeypatch):
    remote = serve()
    monkeypatch.setattr(exchanges, "_SECONDS_BEFORE_EACH_RETRY", (0, 0, 0))

    def break_down(event):
        if isinstance(event, StepFinished) and not remote.agent.gate.is_set():
            remote.outages = 3
            remote.agent.gate.set()

    assert ramify.run(ramify.RemoteAgent(remote.url), "slow", on_event=break_down).output == "Done: slow"
    assert remote.outages == 0


def test_a_crash_does_not_start_the_remote_work_twice(serve, tmp_path):
    remote, script = serve(), tmp_path / "trip.py"
    script.write_text(
        "import os, ramify\n"
        f"travel = ramify.RemoteAgent({remote.url!r})\n"
        "ramify.run(travel, 'slow', on_event=lambda event: type(event).__name__ == 'Noted' and os._exit(9))\n"
    )
    assert subprocess.run([sys.executable, script]).returncode == 9
    remote.agent.gate.set()
    with SqliteStore() as store:
        [record] = store.records()
    resumed = subprocess.check_output([sys.executable, "-m", "ramify", "resume", record.id], text=True)
    assert ("Done: slow" in resumed, remote.agent.heard) == (True, ["slow"])


async def test_an_answer_that_arrived_before_an_interruption_is_not_sent_again(serve):
    remote = serve()
    travel = ramify.RemoteAgent(remote.url)
    run = await ramify.arun(travel, "book", on_question=None)
    resuming = asyncio.create_task(ramify.aresume(run.id, travel, answer="slow"))
    await asyncio.to_thread(remote.agent.started.wait, 60)
    resuming.cancel()
    await asyncio.gather(resuming, return_exceptions=True)
    remote.agent.gate.set()
    assert (await ramify.aresume(run.id, travel)).output == "Done: slow"
    assert (remote.agent.heard, remote.agent.cancelled.is_set()) == (["book", "slow"], False)


def test_declaring_one_does_not_import_the_sdk():
    code = "import sys, ramify; ramify.RemoteAgent('https://example.com'); print('a2a' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
