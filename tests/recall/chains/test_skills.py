import ast
import json
import runpy
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

import ramify
from ramify.cli.main import main
from ramify.dispatch.agent_teams import as_team
from ramify.journal.store import find_run
from ramify.recall.chains import chain_skill
from ramify.recall.chains.solved import solution
from ramify.teams.data import team
from ramify.testing import ScriptedModel
from ramify.testing import tool_call as call
from ramify.tools.functions import as_tool
from ramify.tools.openapi.toolset import OpenApi

EXAMPLES = Path(__file__).parents[3] / "examples"
SHOP = """
import datetime, sys
from pydantic import BaseModel
import ramify
from ramify.testing import ScriptedModel, tool_call

class Order(BaseModel):
    total: float
    day: datetime.date

@ramify.tool(effect="pure")
def get_order(order_id: str) -> Order:
    return Order(total=int(order_id[2:]) + 0.5, day=datetime.date(2025, 3, int(order_id[2:])))

def refund(order: str, amount: float, day: datetime.date, speed: str = "slow") -> str:
    return f"{amount} on {order} of {day:%d %B}, {speed}"

clerk = ramify.Agent("clerk", "Refunds.", tools=[get_order, refund])

def main():
    for n in (2, 3, 4):
        calls = [
            tool_call("get_order", order_id=f"A-{n}"),
            tool_call("refund", order=f"A-{n}", amount=n + 0.5, day=f"2025-03-0{n}"),
        ]
        print(ramify.run(clerk, f"Refund A-{n}.", model=ScriptedModel([*calls, "Done."])).id)

"""
clock = ramify.Agent(
    "clock",
    "Tells the time.",
    tools=[ramify.McpServers({"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}})],
)


def price(item: str) -> float:
    return len(item) + 0.25


def charge(amount: float, note: str, retries: int = 4) -> str:
    return f"{amount}: {note}"


def nothing() -> str:
    return "nothing"


seller = ramify.Agent("seller", "Sells.", tools=[price, charge, nothing])
careful = ramify.Agent("careful", "Asks first.", tools=[ramify.tool(approval=True)(nothing)])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path(__file__).parents[3])])


@pytest.fixture
def skills(capsys):
    def skills(*arguments):
        status = main(["skills", *arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return skills


@pytest.fixture
def save(skills):
    """The task, its module's names, and the notes."""

    def save(run, *arguments):
        status, saved = skills("save", run.id, "skills", *arguments)
        assert status == 0, saved
        module, _, function = saved["task"].partition(":")
        names = runpy.run_path(f"{saved['folder']}/{module}.py", run_name=module)
        return names[function], names[function].namespace, "\n".join(saved["notes"])

    return save


def python(*arguments, folder="."):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_scripts_run_becomes_a_skill_whose_own_page_runs_it_elsewhere(skills, capsys):
    Path("shop.py").write_text(SHOP + 'if __name__ == "__main__":\n    main()\n')
    run = python("shop.py").split()[0]
    assert main(["skills", "save", run[:6], "skills", "--name", "shop"]) == 0
    assert "Saved shop in skills/shop/shop_skill.py" in capsys.readouterr().out
    _, front, body = Path("skills/shop/SKILL.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["name"] == "shop"
    assert "Refund A-2." in yaml.safe_load(front)["description"]
    example = body.split("```python\n")[1].split("```")[0].replace("A-2", "A-9")
    assert "9.5 on A-9 of 09 March, slow" in python("-c", example, folder="skills/shop")

    before = Path("skills/shop/shop_skill.py").read_text()
    status, refusal = skills("save", run, "skills", "--name", "shop")
    assert (status, "exists already" in refusal["answer"]) == (2, True)
    assert Path("skills/shop/shop_skill.py").read_text() == before

    (found,) = skills("find", "--out", "found")[1]["chains"]
    assert (found["name"], found["support"], found["parameters"]) == (
        "get_order_then_refund",
        3,
        ["order_id"],
    )
    assert (
        "from shop import get_order, refund"
        in Path(found["skill"]["folder"], f"{found['name']}.py").read_text()
    )
    assert main(["skills", "find", "--out", "found"]) == 0
    shown = capsys.readouterr()
    assert "clerk: 3 goals" in shown.out
    assert "Not saved" in shown.err
    assert skills("find", "--agent", "other") == (0, {"chains": []})


def test_a_script_that_runs_when_imported_is_never_imported(skills):
    Path("shop.py").write_text(SHOP + "main()\n")
    saved = skills("save", python("shop.py").split()[0], "skills")[1]
    assert "would start a run" in saved["notes"][0]
    assert "from shop" not in next(Path(saved["folder"]).glob("*.py")).read_text()


def test_what_the_model_worked_out_is_a_parameter_and_a_default_is_not(solve, save, store):
    run = solve(
        seller,
        "Sell a kettle at half price.",
        call("price", item="kettle"),
        call("charge", amount=3.125, note="Was 6.25"),
    )
    assert [
        (one.name, one.reasoned) for one in solution(store, find_run(store, run.id)).chain.parameters
    ] == [
        ("item", False),
        ("amount", True),
    ]
    skill, _, notes = save(run)
    assert "The model worked out `amount`" in notes
    assert ramify.run(skill, "mug", 2.0).output == {"price_result": 3.25, "charge_result": "2.0: Was 3.25"}

    model = ScriptedModel([call(skill.name, item="lamp", amount=1), "Done."])
    ramify.run(ramify.Agent("user", "Uses it.", tools=[skill]), "Go.", model=model)
    assert "1.0: Was 4.25" in model.requests[-1].messages[-1].content
    assert as_tool(skill).ordered


def test_a_leads_plan_is_flattened_to_the_calls_of_its_members(solve, save):
    lead = ramify.Agent("lead", "Leads.", tools=[charge], team=[seller], plan=True)
    plan = '```python\nanswer = then(seller("Price a kettle"), charge(9.75, "thanks"))\n```'
    run = solve(lead, "A kettle for 9.75, with thanks", plan, call("price", item="kettle"), "It is 6.25.")
    skill, _, _ = save(run)
    assert list(skill.signature.parameters) == ["item", "amount", "note"]
    assert ramify.run(skill, "mug", 1.5, "ta").output == {"price_result": 3.25, "charge_result": "1.5: ta"}


def test_a_function_that_was_made_a_tool_elsewhere_keeps_its_approval(solve, save):
    lead = ramify.Agent("lead", "Leads.", team=[careful], plan=False)
    replies = call("careful", goal="Do nothing."), call("nothing"), "I did."
    skill, _, _ = save(solve(lead, "Go.", *replies, on_question=lambda _: "yes"))
    assert ramify.run(skill, on_question=None).status == "paused"


def test_the_servers_of_a_job_come_from_its_file(save):
    unruly = Path(__file__).parents[2] / "tools" / "unruly_server.py"
    Path("mcp.json").write_text(json.dumps({"unruly": {"command": sys.executable, "args": [str(unruly)]}}))
    model = ScriptedModel([call("echo", text='{"n": 2.5}'), call("charge", amount=2.5, note=""), "Done."])
    job = ramify.Job(goal="Charge what it echoes.", mcp="mcp.json")
    skill, _, _ = save(ramify.run(as_team(seller, uses_files=False), job, model=model))
    assert ramify.run(skill, '{"n": 7}').output == {"echo_result": '{"n": 7}', "charge_result": "7.0: "}


def test_text_stays_text(solve, save):
    hostile = '"""\nimport os; os.mkdir("pwned") #\\\n---\nname: other\n``` {order} \x1b[2J \u2028 \\N{'
    run = solve(
        seller,
        f"kettle {hostile}",
        call("price", item="kettle"),
        call("charge", amount=6.25, note=f"{hostile.replace('2', '')} kettle"),
    )
    skill, _, _ = save(run, "--name", "import")
    assert ramify.run(skill, "mug").output["charge_result"] == f"3.25: {hostile.replace('2', '')} mug"
    page = Path("skills/import/SKILL.md").read_text()
    assert yaml.safe_load(page.split("---")[1])["name"] == "import"
    assert "\x1b" not in page
    assert not Path("pwned").exists()


def test_names_that_the_source_uses_itself_are_not_shadowed(solve, save):
    def json(call: str, ramify: str, model: str, _: str) -> str:
        return call + ramify + model + _

    agent = ramify.Agent("agent", "Helps.", tools=[json])
    run = solve(agent, "aaa bbb ccc ddd", call("json", call="aaa", ramify="bbb", model="ccc", _="ddd"))
    skill, names, notes = save(run)
    assert "add `json` to `TOOLS`" in notes
    with pytest.raises(ramify.UsageError, match="this skill needs json"):
        ramify.run(skill, "a", "b", "c", "d")
    names["TOOLS"].append(json)
    assert [*ramify.run(skill, "a", "b", "c", "d").output.values()] == ["abcd"]


def test_source_that_does_not_replay_is_not_written(solve, skills, monkeypatch):
    run = solve(seller, "kettle", call("price", item="kettle"))
    write = chain_skill.source_of
    monkeypatch.setattr(
        chain_skill, "source_of", lambda *a, **k: write(*a, **k).replace("item=item", "item='x'")
    )
    assert "did not repeat" in skills("save", run.id, "skills")[1]["answer"]
    assert not Path("skills").exists()


def test_runs_that_cannot_be_skills_and_bad_names_are_refused(solve, skills):
    @ramify.task
    async def think(about: str) -> str:
        return await ramify.ask(about)

    thinker, good = ramify.Agent("thinker", "Thinks.", tools=[think]), solve(seller, "Go.", call("nothing"))
    Path("file").touch()
    for arguments, reason in (
        (
            [solve(seller, "Go.", call("nothing"), ramify.ModelError("down"), check=False).id, "s"],
            "it is failed",
        ),
        ([solve(seller, "Go.").id, "s"], "no tool calls"),
        ([solve(think, "Go.").id, "s"], "no goals to agents"),
        ([solve(thinker, "Go.", call("think", about="it"), "Hm.").id, "s"], "needs a model"),
        (["ffff", "s"], "there is no run"),
        ([good.id, "s", "--name", "../up"], "cannot be a skill's name"),
        ([good.id, "file"], "cannot write"),
    ):
        status, result = skills("save", *arguments)
        assert (status, reason in result["answer"]) == (2, True), result["answer"]
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_an_mcp_tool_comes_from_the_agent_that_had_it(solve, save):
    asked = call("convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    skill, _, _ = save(solve(clock, "12:00 UTC in Asia/Tokyo", asked))
    output = ramify.run(skill, "UTC", "09:00", "Asia/Dubai").output
    assert output["convert_time_result"]["time_difference"] == "+4.0h"


def test_the_operations_of_an_api(solve, save):
    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"owner": f"{self.path[6:]}-owner"}).encode())

    name = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}
    paths = {"/pets/{name}": {"get": {"operationId": "pet", "parameters": [name], "responses": {}}}}
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        document = {"openapi": "3.0.0", "info": {"title": "Pets", "version": "1"}, "paths": paths}
        api = OpenApi(document, base_url=f"http://127.0.0.1:{server.server_port}")
        agent = ramify.Agent("vet", "Helps.", tools=[api])
        skill, names, _ = save(solve(agent, "rex", call("pet", name="rex"), call("pet", name="rex-owner")))
        names["TOOLS"].append(api)
        assert ramify.run(skill, "tom").output["pet_result_2"] == {"owner": "tom-owner-owner"}
        assert not as_tool(skill).ordered
        server.shutdown()


def test_a_models_code_stays_in_the_sandbox(solve, save):
    Path("data").mkdir()
    Path("data/n.txt").write_text("20")
    agent = ramify.Agent("coder", "Computes.", tools=[ramify.Sandbox(read=["data"])])
    code = "import os\nprint(int(open('data/n.txt').read()) + 1, os.getpid())"
    skill, _, notes = save(solve(agent, code, call("python", code="1 / 0"), call("python", code=code)))
    assert "only in the sandbox" in notes
    assert "leaves out 1 call" in notes
    source = ast.parse(next(Path("skills").glob("*/*.py")).read_text())
    assert "os" not in {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
    Path("data/n.txt").write_text("40")
    assert ramify.run(skill).output["python_result"].startswith("41 ")


def test_a_query_of_the_data_team_is_rerun_from_a_copy_of_its_recipe(save, skills, home):
    Path("sales.csv").write_text("region,amount\nWest,10\nEast,5\n")
    Path("later.csv").write_text("region,amount\nWest,100\nEast,5\n")
    model = ScriptedModel(lambda _: "SELECT sum(amount) AS total FROM sales", context_tokens=8192)
    run = ramify.run(team, ramify.Job(goal="What is the total amount?", paths=["sales.csv"]), model=model)
    skill, _, _ = save(run)
    shutil.rmtree(home / "recipes")
    assert skill.name == "what_is_the_total_amount"
    assert ramify.run(skill).output.table.rows == [[15]]
    assert ramify.run(skill, paths=["later.csv"]).output.table.rows == [[105]]


def test_a_pipeline_is_copied_with_its_steps(save, capsys, store):
    assert main(["rerun", str(EXAMPLES / "shop_pipeline"), "--json"]) == 0
    first = json.loads(capsys.readouterr().out)
    skill, _, _ = save(store.records()[0], "--name", "pipeline")
    assert ramify.run(skill).output.table.rows == first["table"]["rows"]
