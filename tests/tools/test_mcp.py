import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ramify
from ramify.testing import ScriptedModel, tool_call
from ramify.tools.mcp import connection
from ramify.tools.mcp.config import servers_from

UNRULY = {"command": sys.executable, "args": [str(Path(__file__).with_name("unruly_server.py"))]}
HTTP_SERVER = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
"""


def use(servers, *calls, grants=None):
    agent = ramify.Agent(
        "user", "Uses tools.", tools=[ramify.McpServers({"mcpServers": servers})], grants=grants
    )
    model = ScriptedModel([*calls, "done"])
    model.takes_images = True
    ramify.run(agent, "go", model=model)
    return [tool.name for tool in model.requests[0].tools], [r.messages[-1] for r in model.requests[1:]]


def test_a_public_server():
    public = {
        "time": {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]}
    }
    good = tool_call("convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    names, (converted, refused) = use(public, good, tool_call("convert_time", time="12:00"))
    assert names == ["get_current_time", "convert_time"]
    assert "T21:00:00+09:00" in converted.content
    assert refused.content.startswith("Error:")
    assert "source_timezone" in refused.content


def test_streamable_http_and_the_grant_of_its_host():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-c", HTTP_SERVER, str(port)], stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            servers = {"sums": {"url": f"http://127.0.0.1:{port}/mcp"}}
            assert json.loads(use(servers, tool_call("add", a=2, b=3))[1][0].content) == {"result": 5}
            with pytest.raises(ramify.Denied, match=r"may not reach 127\.0\.0\.1"):
                use(servers, grants=ramify.Grants(hosts=[]))
        finally:
            server.kill()


def test_pages_errors_pictures_and_secrets(monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "inherited-secret")
    servers = {"unruly": {**UNRULY, "env": {"TOKEN": "given-secret-123"}}}
    names, (failed, picture, secret, pid) = use(
        servers,
        tool_call("fail", text="bad day"),
        tool_call("picture"),
        tool_call("secret"),
        tool_call("pid"),
    )
    assert len(names) == 7
    assert failed.content == "Error: bad day"
    assert picture.images[0].read_bytes().startswith(b"\x89PNG")
    assert "secret" not in secret.content.replace("[secret]", "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.content), 0)


def test_a_server_that_hangs_or_dies_is_reported_and_started_again(monkeypatch):
    monkeypatch.setattr(connection, "_PROBE_SECONDS", 0.2)
    calls = [
        tool_call("hang"),
        tool_call("echo", text="one"),
        tool_call("die"),
        tool_call("echo", text="two"),
    ]
    hung, one, died, two = (message.content for message in use({"u": {**UNRULY, "timeout": 3}}, *calls)[1])
    assert '"timeout" of 3 seconds' in hung
    assert "out of cheese" in died
    assert (one, two) == ("one", "two")


def test_tools_of_one_name_are_told_apart_and_grants_know_them():
    names, _ = use({"a": UNRULY, "b": UNRULY}, grants=ramify.Grants(tools=["*_echo"]))
    assert names == ["a_echo", "b_echo"]


def test_a_server_that_cannot_start_is_named():
    with pytest.raises(ramify.RamifyError, match=r"'gone'.*command"):
        use({"gone": {"command": "no-such-program-here"}})


def test_a_resume_repeats_no_call_and_approval_is_asked():
    agent = ramify.Agent("user", "Uses tools.", tools=[ramify.McpServers({"u": UNRULY}, approval=True)])
    model = ScriptedModel([tool_call("pid"), ramify.ModelError("down"), "done"])
    paused = ramify.run(agent, "go", model=model, on_question=None)
    assert "Allow pid(" in next(iter(paused.pauses.values()))
    ramify.resume(paused.id, agent, model=model, answer="yes", check=False)
    assert ramify.resume(paused.id, agent, model=model).output == "done"
    assert model.requests[1].messages == model.requests[2].messages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_other_clients_save_it(tmp_path, encoding):
    (file := tmp_path / "mcp.json").write_text('{ // mine\r\n"servers": {"a": {"command": "x",},}}', encoding)
    assert ramify.McpServers(file).identity() == ramify.McpServers({"a": {"command": "x"}}).identity()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("{\n\n  oops", "line 3"), ("{}", "no MCP server"), ('{"mcpServers": {"a": {}}}', "'a'")],
)
def test_a_bad_file_is_explained(tmp_path, text, complaint):
    (file := tmp_path / "mcp.json").write_text(text)
    with pytest.raises(ramify.UsageError, match=complaint):
        ramify.McpServers(file)


def test_a_key_in_the_path_of_a_url_is_not_journalled():
    key = "Zm9vYmFyLTEyMzQ1Njc4OTAtYWJj"
    [server] = servers_from({"url": f"https://mcp.example.com/s/{key}/mcp"}, Path())
    assert key not in server.identity() and "/mcp" in server.identity()
