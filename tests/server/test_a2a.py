"""`ramify serve` as an A2A agent, through the protocol's official client."""

import asyncio
import os
import signal
import subprocess
import sys
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from a2a import types
from a2a.client import A2ACardResolver, AgentCardResolutionError, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, get_message_text, new_data_part
from a2a.utils import errors

import ramify

State = types.TaskState
TEAM = '''
from pathlib import Path

import ramify
import sample_teams


@ramify.task
async def team(job: ramify.Job) -> ramify.Answer:
    """Does what the goal's first word names.

    This is not for the card.
    """
    first, _, rest = job.goal.partition(" ")
    if first == "unsure":
        return ramify.Answer(text="I could not tell, because no table has sales.", answered=False)
    if first == "broken":
        raise ValueError("the gears are stuck")
    if first == "large":
        files = {Path(job.out, "large.bin"): 9 * 1024**2, Path(job.out, "small.bin"): 3}
        for file, size in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"x" * size)
        return ramify.Answer(text="Written.", files=list(map(str, files)))
    if first == "cited":
        return await sample_teams.cited(rest)
    if first in ("gated", "desk"):
        return ramify.Answer(text=await getattr(sample_teams, first)(rest))
    return await sample_teams.lines(job)
'''


@pytest.fixture(scope="module")
def agent(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    (folder / "served.py").write_text(TEAM)
    agent = type(server)(folder, "--team", "served:team")
    yield agent
    assert agent.stop() == 0
    assert "Traceback" not in agent.log


@asynccontextmanager
async def connect(server, protocol="1.0", **config):
    headers = {"authorization": f"Bearer {server.token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http:
        card = await A2ACardResolver(http, server.address).get_agent_card()
        [interface] = [one for one in card.supported_interfaces if one.protocol_version == protocol]
        only = types.AgentCard(supported_interfaces=[interface], capabilities=card.capabilities)
        client = ClientFactory(ClientConfig(httpx_client=http, **{"streaming": False} | config)).create(only)
        client.card = card
        yield client


def request(*parts, **fields):
    parts = [types.Part(text=part) if isinstance(part, str) else part for part in parts]
    fields = {"message_id": uuid.uuid4().hex, "role": types.Role.ROLE_USER} | fields
    return types.SendMessageRequest(message=types.Message(parts=parts, **fields))


async def send(client, *parts, **fields):
    [reply] = [one async for one in client.send_message(request(*parts, **fields))]
    return reply.task


def file(name, content=b"a\nb\n"):
    return types.Part(raw=content, filename=name)


def parts_of(task):
    return {artifact.name: artifact.parts[0] for artifact in task.artifacts}


def said(task):
    return task.status.state, get_message_text(task.status.message)


async def test_the_card_lists_the_installed_teams_and_declares_the_token(server):
    async with connect(server) as client:
        card = client.card
    assert card.name == "Ramify"
    assert {skill.id for skill in card.skills} == {"automl", "data", "motion", "research", "lead"}
    assert {one.url for one in card.supported_interfaces} == {f"{server.address}/a2a"}
    [required] = card.security_requirements[0].schemes
    assert card.security_schemes[required].http_auth_security_scheme.scheme == "bearer"


async def test_the_card_and_the_endpoint_need_the_token(server):
    async with httpx2.AsyncClient(trust_env=False) as http:
        with pytest.raises(AgentCardResolutionError, match="401"):
            await A2ACardResolver(http, server.address).get_agent_card()
        assert (await http.post(f"{server.address}/a2a", json={})).status_code == 401


def test_the_server_starts_without_the_sdk():
    code = "import sys, ramify.server.serving; print('a2a' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_team_that_cannot_be_served_is_refused_at_the_start(server):
    refused = server.ramify("serve", "--no-open", "--port", "0", "--team", "nobody")
    assert "there is no team called 'nobody'" in refused.stderr and "Traceback" not in refused.stderr


async def test_citations_come_as_text(agent):
    async with connect(agent) as client:
        lines = parts_of(await send(client, "cited 1"))["citations"].text.splitlines()
    assert lines[2:] == ['[3] Firm 0, Notice: 0 days "Give 0 days of notice." (/docs/terms.pdf, page 3)']


async def test_one_team_is_described_by_its_docstring(agent):
    async with connect(agent) as client:
        assert client.card.description == "Does what the goal's first word names."
        assert [skill.id for skill in client.card.skills] == ["team"]


@pytest.mark.parametrize("protocol", ["1.0", "0.3"])
async def test_a_goal_and_files_give_the_answer_the_result_and_the_files(agent, protocol):
    async with connect(agent, protocol) as client:
        task = await send(client, "count them", file("a.csv"), file("b.csv", b"1\n2\n3\n"))
    parts = parts_of(task)
    assert task.status.state == State.TASK_STATE_COMPLETED
    assert parts["answer"].text == "COUNT THEM (turn 1)"
    assert get_data_parts([parts["result"]]) == [agent.get(f"runs/{task.id}/result")]
    assert get_data_parts([parts["result"]])[0]["table"]["rows"] == [["a.csv", 2], ["b.csv", 3]]
    assert (parts["shout.txt"].raw, parts["shout.txt"].media_type) == (b"COUNT THEM", "text/plain")


async def test_a_later_message_in_the_context_follows_up_the_last_answer(agent):
    async with connect(agent) as client:
        first = await send(client, "one", file("a.csv"))
        await send(client, "broken", context_id=first.context_id)
        second = await send(client, "two", context_id=first.context_id)
        apart = await send(client, "three")
        page = await client.list_tasks(types.ListTasksRequest(context_id=first.context_id, page_size=2))
        rest = await client.list_tasks(
            types.ListTasksRequest(context_id=first.context_id, page_token=page.next_page_token)
        )
    assert (second.context_id, parts_of(second)["answer"].text) == (first.context_id, "TWO (turn 2)")
    assert get_data_parts([parts_of(second)["result"]])[0]["table"]["rows"] == [["a.csv", 2]]
    assert parts_of(apart)["answer"].text == "THREE (turn 1)"
    assert (page.total_size, page.tasks[0].id, [one.id for one in rest.tasks]) == (3, second.id, [first.id])


async def test_a_message_that_is_sent_again_starts_no_second_run(agent):
    async with connect(agent) as client:
        once, again = await asyncio.gather(*(send(client, "same", message_id="m-1") for _ in range(2)))
        other = await send(client, "other", message_id="m-1")
    assert once.id == again.id != other.id


async def test_a_question_and_an_approval_are_input_required(agent):
    async with connect(agent) as client:
        task = await send(client, "desk")
        assert said(task) == (State.TASK_STATE_INPUT_REQUIRED, "Which colour? [red/green]")
        with pytest.raises(errors.InvalidParamsError, match="one of: red, green"):
            await send(client, "blue", task_id=task.id)
        task = await send(client, "green", task_id=task.id, context_id=task.context_id)
        assert said(task) == (State.TASK_STATE_INPUT_REQUIRED, "Allow refund(amount=5)? [yes/no]")
        task = await send(client, "yes", task_id=task.id)
        assert parts_of(task)["answer"].text == "green: refunded 5"
        with pytest.raises(errors.UnsupportedOperationError, match="has ended"):
            await send(client, "yes", task_id=task.id)


@pytest.mark.parametrize("protocol", ["1.0", "0.3"])
async def test_a_stream_gives_progress_and_then_the_artifacts(agent, protocol):
    gate, events = f"streamed-{protocol}", []
    async with connect(agent, protocol, streaming=True) as client:
        async for event in client.send_message(request(f"gated {gate}")):
            events.append(event)
            if f"waiting for {gate}" in (said(event.task)[1], said(event.status_update)[1]):
                (agent.folder / gate).touch()
    assert events[0].task.status.state == State.TASK_STATE_WORKING
    assert events[-3].artifact_update.artifact.parts[0].text == f"BEFORE; {gate} opened; AFTER"
    assert events[-1].status_update.status.state == State.TASK_STATE_COMPLETED


@pytest.mark.parametrize("goal", ["gated never", "desk"])
async def test_a_task_is_cancelled_whether_it_is_working_or_asking(agent, goal):
    async with connect(agent, polling=goal != "desk") as client:
        task = await send(client, goal)
        cancelled = await client.cancel_task(types.CancelTaskRequest(id=task.id))
        later = await client.get_task(types.GetTaskRequest(id=task.id))
    assert cancelled.status.state == later.status.state == State.TASK_STATE_CANCELED
    assert "stopped" in agent.ended(task.id)["pauses"]


async def test_no_checked_answer_is_a_failure_with_its_reason(agent):
    async with connect(agent) as client:
        unsure, broken = await send(client, "unsure"), await send(client, "broken")
        with pytest.raises(errors.TaskNotCancelableError):
            await client.cancel_task(types.CancelTaskRequest(id=unsure.id))
    assert said(unsure) == (State.TASK_STATE_FAILED, "I could not tell, because no table has sales.")
    assert list(parts_of(unsure)) == ["result"]
    assert said(broken) == (State.TASK_STATE_FAILED, "ValueError: the gears are stuck")


async def test_a_file_past_the_limit_is_named_with_where_to_get_it(agent):
    async with connect(agent) as client:
        task = await send(client, "large", file("a.csv"))
    assert f"8 MiB. It is in /api/runs/{task.id}/files.zip" in parts_of(task)["large.bin"].text
    assert parts_of(task)["small.bin"].raw == b"xxx"


async def test_bad_messages_are_refused_and_leave_nothing(agent):
    def left():
        return agent.get("runs"), sorted((agent.home / "server").glob("uploads/*"))

    before, url = left(), types.Part(url=f"{agent.address}/openapi.json")
    async with connect(agent) as client:
        for parts, kind, reason in [
            (["go", url], errors.ContentTypeNotSupportedError, "fetches no URL"),
            (["go", new_data_part({"a": 1})], errors.ContentTypeNotSupportedError, "as a .json file"),
            (["go", file("../a.csv")], errors.InvalidParamsError, "cannot be a file's name"),
            (["go", file("")], errors.InvalidParamsError, "has no name"),
            (["go", file("a.csv"), file("a.csv")], errors.InvalidParamsError, "two files"),
            ([file("a.csv")], errors.InvalidParamsError, "no goal"),
        ]:
            with pytest.raises(kind, match=reason):
                await send(client, *parts)
        with pytest.raises(errors.TaskNotFoundError):
            await client.get_task(types.GetTaskRequest(id="0000000000"))
    call = {"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": []}}
    assert agent.http.post("/a2a", json=call).json()["error"]["code"] == -32602
    assert agent.http.post("/a2a", content=iter([b" " * 1024**2] * 17)).status_code == 413
    assert left() == before


async def test_tasks_outlive_the_server(start_server, tmp_path):
    (tmp_path / "served.py").write_text(TEAM)
    server = start_server("--team", "served:team")
    async with connect(server) as client:
        done, asking = await send(client, "one"), await send(client, "desk")
    async with connect(server, polling=True) as client:
        going = await send(client, "gated later")
    server.stop(signal.SIGKILL)
    server.start()
    async with connect(server, streaming=True) as client:
        async for event in client.subscribe(types.SubscribeToTaskRequest(id=going.id)):
            (server.folder / "later").touch()
            state = event.status_update.status.state
        assert state == State.TASK_STATE_COMPLETED
        assert await client.get_task(types.GetTaskRequest(id=done.id)) == done
    async with connect(server) as client:
        assert "Allow refund" in said(await send(client, "red", task_id=asking.id))[1]
        assert (
            parts_of(await send(client, "two", context_id=done.context_id))["answer"].text == "TWO (turn 2)"
        )


async def test_a_team_that_takes_only_a_goal_starts_afresh_in_a_context(start_server):
    async with connect(start_server("--team", "sample_teams:chorus")) as client:
        second = await send(client, "two", context_id=(await send(client, "one")).context_id)
    assert parts_of(second)["answer"].text == "TWO"


def test_another_ramify_takes_an_approval_to_its_person_and_not_to_a_lead(agent):
    remote, asked = ramify.RemoteAgent(agent.address, token=agent.token), []

    @ramify.task
    async def lead() -> str:
        with ramify.answering(lambda question: question.options[0]):
            return await remote("desk")

    run = ramify.run(lead, on_question=lambda question: asked.append(question) or "no")
    assert run.output == "red: no refund"
    assert [(one.text, one.options) for one in asked] == [("Allow refund(amount=5)?", ("yes", "no"))]


def test_the_client_in_the_manual_gets_its_answer(agent, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "a2a.md").read_text("utf-8")
    code = page.split("```python\n")[1].partition("```")[0].replace("http://127.0.0.1:7264", agent.address)
    (tmp_path / "orders.csv").write_text("id\n1\n")
    environment = os.environ | {"RAMIFY_TOKEN": agent.token, "NO_PROXY": "*"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert "TASK_STATE_COMPLETED" in printed
