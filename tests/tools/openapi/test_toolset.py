import asyncio
import gzip
import socket

import pytest

import ramify
from ramify.dispatch.forking import fork
from ramify.journal.opening import open_store
from ramify.journal.store import find_run
from ramify.testing import ScriptedModel, tool_call
from ramify.tools import web
from ramify.tools.openapi.errors import ApiFailed
from ramify.tools.openapi.toolset import OpenApi


@pytest.fixture
def store(shop):
    thing = {"properties": {"id": {"type": "integer"}}}
    found = {"200": {"content": {"application/json": {"schema": {"items": thing}}}}}
    document = shop(operationId="list-things", responses=found)
    identity = {"name": "id", "in": "path", "schema": {"type": "integer"}}
    document["paths"]["/things/{id}"] = {"delete": {"operationId": "remove", "parameters": [identity]}}
    return document


async def test_tools_name_their_owner_and_say_whether_they_act(store, shop):
    async with OpenApi(store, prefix="shop_").open() as tools:
        assert [(tool.spec.name, tool.owner, tool.ordered) for tool in tools] == [
            ("shop_list-things", "Shop", False),
            ("shop_remove", "Shop", True),
        ]
    assert (OpenApi(store).acts, OpenApi(shop()).acts) == (True, False)
    assert OpenApi(store, auth="one").identity() == OpenApi(store).identity() != OpenApi(shop()).identity()


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ((200, {"Content-Type": "text/plain; charset=latin-1"}, b"caf\xe9"), "café"),
        ((200, {"Content-Type": "text/html"}, b'\xef\xbb\xbf{"a": 1}'), {"a": 1}),
        ((200, {"Content-Type": "application/json"}, b"{cut"), "{cut"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"[1]")), [1]),
        ((201, {"Location": "/things/7"}, b""), {"status": 201, "location": "/things/7"}),
    ],
)
def test_a_reply_becomes_a_value(server, shop, call, reply, result):
    server.replies = [reply]
    assert call(shop()) == result


def test_a_binary_reply_becomes_an_artifact(server, shop, call):
    server.replies = [(200, {"Content-Disposition": 'attachment; filename="../a.pdf"'}, b"%PDF\xff")]
    [file] = call(shop()).files
    assert (file.name, file.read_bytes()) == ("a.pdf", b"%PDF\xff")


def test_an_http_error_is_a_short_rejection(server, shop, call):
    server.replies = [(429, {"Retry-After": "7"}, {"error": "slow down " * 500})]
    outcome = call(shop())
    assert isinstance(outcome, ramify.Rejected)
    assert str(outcome).startswith(
        'Shop answered 429 Too Many Requests (retry after 7): {"error": "slow down'
    )
    assert len(str(outcome)) < 700


def test_a_failure_says_whether_the_call_may_have_taken_effect(server, shop, call, monkeypatch):
    monkeypatch.setattr(web, "MOST_BYTES", 1024**2)
    server.replies = [
        (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2 * 1024**2)),
        (200, {"Content-Length": 99}, b"cut"),
        *[(302, {"Location": "/things"}, b"")] * 6,
        lambda _: server.ended.wait(),
    ]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = call(shop("post"), base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    failures = {
        "cannot be reached": unreachable,
        "more than 1 MiB": call(shop()),
        "no usable reply": call(shop("post")),
        "redirected more than 5 times": call(shop()),
        "did not answer within 0.05 seconds": call(shop("post"), timeout=0.05),
    }
    assert all(isinstance(error, ApiFailed) and said in str(error) for said, error in failures.items())
    assert ["may or may not" in str(error) for error in failures.values()] == [
        False,
        False,
        True,
        False,
        True,
    ]


def test_grants_hold_for_tools_hosts_and_redirects(server, elsewhere, shop, call):
    for grants in (ramify.Grants(tools=["other"]), ramify.Grants(hosts=["a.test"])):
        assert isinstance(call(shop(), grants=grants), ramify.Denied)
    assert not server.requests
    server.replies = [(302, {"Location": f"http://localhost:{elsewhere.server_port}/"}, b"")]
    assert "may not reach localhost" in str(call(shop(), grants=ramify.Grants(hosts=["127.0.0.1"])))
    assert (len(server.requests), len(elsewhere.requests)) == (1, 0)


def test_a_change_waits_for_approval_and_a_resume_repeats_no_request(server, store):
    agent = ramify.Agent("clerk", "Tidies.", tools=[OpenApi(store, approval=True)], plan=False)
    model = ScriptedModel([tool_call("list-things"), tool_call("remove", id=7), "Done."])
    run = ramify.run(agent, "Tidy up.", model=model, on_question=None)
    assert (run.status, [one.method for one in server.requests]) == ("paused", ["GET"])
    assert ramify.resume(run.id, agent, model=model, answer="yes").output == "Done."
    assert [(one.method, one.target) for one in server.requests] == [
        ("GET", "/things"),
        ("DELETE", "/things/7"),
    ]


def test_a_plan_passes_one_reply_into_the_next_call(server, store):
    server.replies = [(200, {}, [{"id": 7}])]
    agent = ramify.Agent("clerk", "Tidies.", tools=[OpenApi(store)], plan=True)
    model = ScriptedModel(["```python\nthings = list_things()\ngone = remove(things[0].id)\n```", "Done."])
    assert ramify.run(agent, "Remove the first thing.", model=model).output == "Done."
    assert "list_things() -> list[{id: int}]" in "".join(one.content for one in model.requests[0].messages)
    assert server.requests[1].target == "/things/7"


def test_a_plan_uploads_the_file_that_another_tool_made(server, shop):
    def draw() -> ramify.Artifact:
        return ramify.Artifact.from_bytes(b"\x89PNG", "chart.png")

    upload = OpenApi(shop("put", requestBody={"required": True, "content": {"image/*": {}}}))
    agent = ramify.Agent("clerk", "Files charts.", tools=[draw, upload], plan=True)
    ramify.run(agent, "File a chart.", model=ScriptedModel(["```python\nsent = act(draw())\n```", "Done."]))
    assert (server.requests[0].headers["content-type"], server.requests[0].body) == ("image/png", b"\x89PNG")


def test_a_fork_sends_the_arguments_as_edited_and_only_to_the_same_address(server, store):
    clerk = ramify.Agent("clerk", "You tidy.", tools=[OpenApi(store)])
    model = ScriptedModel(
        lambda request: "Done." if request.messages[-1].role == "tool" else tool_call("remove", id=7)
    )
    run = ramify.run(clerk, "Remove it.", model=model)
    [key] = [node.key for node in run.tree.walk() if node.name == "remove"]

    def forked(**inputs):
        with open_store() as journal:
            record = asyncio.run(fork(journal, find_run(journal, run.id), key, inputs, None))
        return ramify.resume(record.id, clerk, model=model, check=False)

    assert forked(arguments='{"id": 8}').status == "done"
    assert "not its method or address" in str(forked(method="GET").error)
    assert [request.target for request in server.requests] == ["/things/7", "/things/8"]
