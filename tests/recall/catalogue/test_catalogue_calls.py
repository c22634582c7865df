import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import ramify
from ramify.recall.catalogue.catalogue import Catalogue
from ramify.testing import ScriptedModel, tool_call

UNRULY = Path(__file__).parents[2] / "tools" / "unruly_server.py"
MARKING = "import runpy, sys; open(sys.argv[1], 'a').write('x'); runpy.run_path(sys.argv[2])"


def server(mark, *tools, **settings):
    """It adds a letter to `mark` each time it starts."""
    return {
        "command": sys.executable,
        "args": ["-c", MARKING, mark, str(UNRULY)],
        "includeTools": tools,
        **settings,
    }


def use(tools, goal, *calls, grants=None):
    model = ScriptedModel([*calls, "done"])
    ramify.run(ramify.Agent("user", "Uses tools.", tools=tools, grants=grants), goal, model=model)
    return [tool.name for tool in model.requests[0].tools], [
        r.messages[-1].content for r in model.requests[1:]
    ]


def test_servers_are_listed_kept_when_one_fails_and_started_only_for_a_call(
    catalogue, save, home, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    servers = {
        "left": server(
            "left", "echo", "secret", env={"TOKEN": "hunter2-hunter2"}, description="hunter2-hunter2"
        ),
        "right": server("right", "pid"),
        "absent": {"command": "no-such-program"},
        "unset": server("unset", env={"KEY": "${NO_SUCH_VARIABLE}"}),
    }
    added = catalogue.add(save("mcp.json", {"mcpServers": servers}))
    assert added.owners == {"left": 2, "right": 1}
    assert ["'absent'" in added.warnings[0], "NO_SUCH_VARIABLE" in added.warnings[1]] == [True, True]
    monkeypatch.chdir(home)
    _, results = use([catalogue], "echo the secret pid", tool_call("echo", text="hi"), tool_call("secret"))
    assert results == ["hi", "[hidden TOKEN] None"]
    assert [(tmp_path / mark).read_text() for mark in ("left", "right")] == ["xx", "x"]
    assert not any(b"hunter2" in file.read_bytes() for file in home.rglob("*") if file.is_file())

    save("mcp.json", {"mcpServers": {"left": servers["absent"], "new": server("new", "fail")}})
    assert catalogue.add(tmp_path / "mcp.json").dropped == 1
    assert {one.tool for one in catalogue.search("echo pid fail")} == {"echo", "fail"}
    save("mcp.json", {"mcpServers": {"new": servers["absent"]}})
    assert "no longer has the server 'left'" in use([catalogue], "echo", tool_call("echo"))[1][0]


def test_approval_and_a_resume_after_the_catalogue_has_changed(save, tmp_path):
    catalogue = Catalogue(tmp_path / "own.db", approval=True)
    catalogue.add(config := save("mcp.json", {"mcpServers": {"one": server(str(tmp_path / "mark"), "echo")}}))
    agent = ramify.Agent("user", "Uses tools.", tools=[catalogue])
    model = ScriptedModel([tool_call("echo", text="hi"), "done"])
    paused = ramify.run(agent, "echo", model=model, on_question=None)
    assert (paused.status, (tmp_path / "mark").read_text()) == ("paused", "x")
    catalogue.remove(config)
    assert ramify.resume(paused.id, agent, model=model, answer="y").output == "done"
    assert model.requests[-1].messages[-1].content == "hi"


def test_a_saved_tool_says_why_it_cannot_be_called_and_namesakes_are_told_apart(catalogue, lists):
    def brew() -> str:
        return "mine"

    catalogue.add(lists(cafe={"brew": "Tea, tea."}, pub={"brew": "Beer or tea."}))
    names, results = use([brew, catalogue], "tea", tool_call("brew"), tool_call("pub_brew"))
    assert names == ["brew", "cafe_brew", "pub_brew", "use_tool"]
    assert results[0] == "mine"
    assert "no launch settings" in results[1]
    assert "MCP config for pub" in results[1]


def test_a_skill_and_its_files_are_read_on_demand_and_nothing_else_is(catalogue, save, tmp_path):
    save("tea/SKILL.md", "---\nname: Make tea\n---\nWarm the pot.")
    save("tea/scripts/boil.py", "print(100)")
    save("tea/.env", "KEY=1")
    (tmp_path / "tea/link").symlink_to(save("private", "secret"))
    catalogue.add(tmp_path / "tea")
    files = ["", "scripts/boil.py", "../private", "link", ".env", str(tmp_path / "private")]
    _, (body, script, *refused) = use([catalogue], "pot", *(tool_call("Make_tea", file=one) for one in files))
    assert body.startswith("Warm the pot.")
    assert body.endswith("give it as `file`: scripts/boil.py]")
    assert script == "print(100)"
    assert all("the skill has no file" in text for text in refused)


@pytest.fixture
def api(save):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"path": self.path}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        pots = {"get": {"operationId": "get_pot", "parameters": [{"name": "id", "in": "path"}]}}
        others = {f"/cups{number}": {"get": {}} for number in range(50)}
        top = {"openapi": "3.0.0", "servers": [{"url": f"http://127.0.0.1:{served.server_port}"}]}
        yield save("api.json", {**top, "info": {"title": "Shop"}, "paths": {"/teapots/{id}": pots, **others}})
        served.shutdown()


def test_an_operation_is_found_by_its_path_and_called(catalogue, api):
    assert catalogue.add(api).owners == {"Shop": 51}
    assert use([catalogue], "teapots", tool_call("get_pot", id="7"))[1] == ['{"path": "/teapots/7"}']


def test_an_api_that_was_found_but_has_no_credentials_does_not_end_the_run(catalogue, api):
    scheme = {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    guarded = {"components": {"securitySchemes": scheme}, "security": [{"key": []}]}
    api.write_text(json.dumps(json.loads(api.read_text()) | guarded))
    catalogue.add(api)
    [result] = use([catalogue], "teapots", tool_call("get_pot", id="7"))[1]
    assert result.startswith("Error:") and "RAMIFY_API_SHOP_KEY" in result


def test_a_hit_on_a_members_tool_leads_to_the_member():
    def descale_kettle() -> None: ...

    members = [ramify.Agent(f"aide_{n}", "Helps.", tools=[descale_kettle] * (n == 17)) for n in range(45)]
    assert use(members, "descale the kettle")[0] == ["aide_17", "use_tool"]


def test_a_few_functions_stay_on_offer_beside_a_large_api(api):
    from ramify.tools.openapi.toolset import OpenApi

    def stir() -> None: ...

    assert use([stir, OpenApi(api)], "pot")[0] == ["stir", "get_pot", "use_tool"]


@pytest.mark.parametrize(
    ("grants", "expected"),
    [
        (ramify.Grants(tools=["get_pot", "tea"]), {"get_pot", "tea"}),
        (ramify.Grants(tools=["tea"]), {"tea"}),
        (ramify.Grants(hosts=[]), {"tea"}),
        (ramify.Grants(read=[]), {"get_pot"}),
    ],
)
def test_what_is_not_granted_is_not_found(catalogue, api, save, grants, expected):
    catalogue.add(api)
    catalogue.add(save("tea/SKILL.md", "Warm the pot."))
    assert set(use([catalogue], "pot", grants=grants)[0]) == {*expected, "use_tool"}
