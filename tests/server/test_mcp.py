"""`ramify mcp`, through the protocol's official client and real pipes."""

import asyncio
import base64
import json
import os
import select
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError

import ramify
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import find_run
from ramify.journal.summary import summarise

pytestmark = pytest.mark.asyncio(loop_scope="module")

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
RAMIFY = [sys.executable, "-m", "ramify"]
TEAMS = [
    *(f"--team={HERE / 'sample_teams.py'}:{name}" for name in ("chorus", "gated", "desk", "lines", "cited")),
    *(f"--team={HERE / 'mcp_teams.py'}:{name}" for name in ("noisy", "blocking", "long", "model")),
]
REVENUE = """
format = 1
goal = "What was revenue last month?"
inputs = ["{inputs}"]
sql = "SELECT SUM(amount) AS revenue FROM sales WHERE day BETWEEN $start AND $stop AND amount >= $least"
[parameters]
least = 0
start = {{ period = "last month", take = "first" }}
stop = {{ period = "last month", take = "last" }}
[contract.tables.sales]
day = "date"
amount = "number"
"""
CHART = """
format = 1
kind = "pipeline"
inputs = ["../sales.csv"]
[sources.sales]
[[steps]]
name = "by_day"
sql = "SELECT day, amount FROM sales"
chart = { kind = "bar", x = "day", y = ["amount"] }
"""


def environment(folder):
    inherited = {name: value for name, value in os.environ.items() if name != "RAMIFY_MODEL"}
    return inherited | {"RAMIFY_HOME": str(folder / "home"), "RAMIFY_CACHE": str(folder / "cache")}


@asynccontextmanager
async def connected(folder, *flags, **options):
    command = StdioServerParameters(
        command=sys.executable, args=[*RAMIFY[1:], "mcp", *flags], env=environment(folder), cwd=folder.anchor
    )
    with (folder / "server.log").open("a") as log:
        async with Client(stdio_client(command, log), read_timeout_seconds=120, **options) as client:
            yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    (work := folder / "work").mkdir()
    for name in ("shop", "shop_pipeline"):
        shutil.copytree(EXAMPLES / name, folder / name)
    (work / "sales.csv").write_text("day,amount\n2025-01-05,10\n2025-02-05,20\n2025-02-06,300\n")
    (work / "revenue.toml").write_text(REVENUE.format(inputs="sales.csv"))
    (folder / "secret.csv").write_text("day,amount\n2025-02-05,77\n")
    return folder


@pytest.fixture(scope="module")
def address():
    """A port of our own, to which nothing must connect."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        assert not select.select([listener], [], [], 0)[0]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client(folder, address):
    """It has no forms. One task must both open and close it."""
    flags = [*TEAMS, f"--recipe={folder / 'shop_pipeline'}", f"--recipe={folder / 'work/revenue.toml'}"]
    flags += [f"--within={folder / 'work'}", "--max-calls=5", f"--model=tiny@http://{address}/v1"]
    opened, finished = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold():
        async with connected(folder, *flags) as client:
            opened.set_result(client)
            await finished.wait()

    holding = asyncio.create_task(hold())
    await asyncio.wait([opened, holding], return_when=asyncio.FIRST_COMPLETED)
    yield opened.result() if opened.done() else holding.result()
    finished.set()
    await holding


@pytest.fixture(autouse=True)
def work(folder, home, monkeypatch):
    monkeypatch.setenv("RAMIFY_HOME", str(folder / "home"))
    return folder / "work"


async def call(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, json.loads(json.dumps(arguments, default=str)), None, progress)
    fields = {"text": result.content[0].text, "pictures": result.content[1:], "is_error": result.is_error}
    return SimpleNamespace(**fields, **result.structured_content or {})


async def refusal(client, tool, **arguments):
    result = await call(client, tool, **arguments)
    assert result.is_error and "Traceback" not in result.text
    return result.text


async def until(look):
    async with asyncio.timeout(90):
        while not (seen := look()):
            await asyncio.sleep(0.03)
    return seen


def status_of(run):
    with SqliteStore() as store:
        return summarise(store, find_run(store, run)).status


class Reports(list):
    async def __call__(self, progress, total, message):
        self.append((progress, message))

    def saying(self, words):
        return [message for _, message in self if words in message]


async def test_teams_and_recipes_are_described_tools(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools.keys() >= {"run", "rerun", "resume", "team_data", "team_motion", "recipe_shop_pipeline"}
    assert all(tool.description and tool.output_schema and tool.annotations for tool in tools.values())
    assert tools["team_chorus"].description == "Shouts each word of the goal."
    assert "paths" not in tools["team_chorus"].input_schema["properties"]
    assert tools["recipe_revenue"].description.startswith("What was revenue last month?")
    parameters = tools["recipe_revenue"].input_schema["properties"]["parameters"]["properties"]
    assert {name: one["type"] for name, one in parameters.items()} == {
        "last_month": "string",
        "least": "number",
    }
    with pytest.raises(MCPError, match="no tool 'nothing'"):
        await client.call_tool("nothing")


async def test_citations_are_in_the_text_and_are_cut_with_a_note(client):
    reply = await call(client, "team_cited", goal="500")
    assert '[3] Firm 0, Notice: 0 days "Give 0 days of notice." (/docs/terms.pdf, page 3)\n' in reply.text
    assert "[2] Conflict: " in reply.text and "| Firm 0 | 0 days | not found |" in reply.text
    assert 50 < len(reply.evidence) < 200
    assert f"no room here for {503 - len(reply.evidence)} more citations" in reply.text


async def test_a_run_is_journalled_writes_to_out_and_can_be_followed_up(client, work):
    first = await call(client, "team_lines", goal="count", paths=[work / "sales.csv"], out=work / "counted")
    assert (first.answer, status_of(first.run)) == ("COUNT (turn 1)", "done")
    assert "| sales.csv | 4 |" in first.text
    assert (work / "counted/shout.txt").read_text() == "COUNT"
    second = await call(client, "run", goal="again", after=first.run)
    assert (second.answer, second.table) == ("AGAIN (turn 2)", first.table)


async def test_run_picks_the_team_that_fits(client, work):
    paused = await call(
        client, "run", goal="What is the total amount?", paths=[work / "sales.csv"], max_calls=0
    )
    with SqliteStore() as store:
        assert find_run(store, paused.run).labels["team"] == "data"
    assert paused.status == "paused"


async def test_a_named_recipe_takes_parameters_and_reads_its_own_inputs_anywhere(client):
    revenue = await call(client, "recipe_revenue", parameters={"last_month": "2025-02", "least": 100})
    assert revenue.table["rows"] == [[300]]
    customers = await call(client, "recipe_shop_pipeline")
    assert (customers.status, customers.usage["model_calls"]) == ("done", 0)
    assert "lifetime_value" in customers.table["columns"]


async def test_any_recipe_reruns_and_its_chart_is_a_picture(client, work):
    (work / "chart").mkdir()
    (work / "chart/recipe.toml").write_text(CHART)
    result = await call(client, "rerun", recipe=work / "chart")
    assert [picture.mime_type for picture in result.pictures] == ["image/png"], result.text
    assert base64.b64decode(result.pictures[0].data).startswith(b"\x89PNG")


async def test_no_checked_answer_is_an_error_with_the_reason(client, work):
    (work / "other.csv").write_text("day,price\n2025-01-05,10\n")
    result = await call(client, "recipe_revenue", paths=[work / "other.csv"])
    assert (result.is_error, result.status, result.table) == (True, "failed", None)
    assert result.text.startswith("No checked answer") and "amount" in result.text


async def test_a_long_table_is_cut_and_says_so(client):
    narrow, wide = [await call(client, "team_long", goal=width) for width in ("1", "9000")]
    assert (len(narrow.table["rows"]), narrow.rows_left_out) == (50, 70)
    assert "first 50 of 120 rows" in narrow.text
    assert wide.rows_left_out > 70 and "8,500 more characters" in wide.text and len(wide.text) < 25_000


async def test_what_a_team_prints_reads_or_raises_leaves_the_protocol_whole(client, folder):
    assert "KeyError: 'lost'" in await refusal(client, "team_noisy", goal="raise")
    assert "exit" in (await refusal(client, "team_noisy", goal="exit")).lower()
    assert (await call(client, "team_noisy", goal="talk")).answer == "stdin held ''"
    log = (folder / "server.log").read_text()
    assert all(f"{how} {when}" in log for how in ("printed", "written") for when in ("at import", "in a run"))


async def test_progress_rises_while_a_team_blocks_its_loop(client, work):
    reports = Reports()
    calling = asyncio.create_task(call(client, "team_blocking", reports, goal=work / "unblock"))
    await until((work / "unblock.reached").exists)
    before = len(reports)
    await until(lambda: len(reports) >= before + 3)
    (work / "unblock").touch()
    assert (await calling).answer == "released"
    assert [number for number, _ in reports] == list(range(1, len(reports) + 1))


async def test_calls_overlap_and_a_cancelled_one_resumes(client, work):
    reports = Reports()
    calling = asyncio.create_task(call(client, "team_gated", reports, goal=work / "gate"))
    run = (await until(lambda: reports.saying("gate: waiting for")))[0].split()[1].rstrip(",")
    assert (await call(client, "team_chorus", goal="in the meantime")).answer == "IN THE MEANTIME"
    calling.cancel()
    await until(lambda: status_of(run) == "interrupted")
    (work / "gate").touch()
    resumed = await call(client, "resume")
    assert (resumed.run, resumed.status, resumed.usage["model_calls"]) == (run, "done", 2)


async def test_the_caller_can_lower_the_budget_but_not_pass_the_flags(client):
    assert "at most 5" in await refusal(client, "team_chorus", goal="a", max_calls=6)
    low = await call(client, "team_chorus", goal="a b c d e f g", max_calls=2)
    assert (low.status, low.is_error, low.usage["model_calls"]) == ("paused", False, 2)
    assert "at most 5" in await refusal(client, "resume", run=low.run, max_calls=7)
    for _ in range(2):
        spent = await call(client, "resume", run=low.run)
        assert (spent.status, spent.usage["model_calls"]) == ("paused", 5)
    assert f"ramify resume {low.run}" in spent.text


async def test_the_caller_chooses_no_model_no_code_and_no_foreign_run(client):
    @ramify.task
    async def foreign(job: ramify.Job) -> str:
        return "the person's own"

    assert "tiny" in (await call(client, "team_model", goal="which?")).answer
    assert "model: Extra inputs" in await refusal(client, "run", goal="x", model="local")
    assert "team: Extra inputs" in await refusal(client, "run", goal="x", team="mcp_teams:noisy")
    run = (await ramify.arun(foreign, ramify.Job(goal="x"))).id
    assert "not begun by" in await refusal(client, "resume", run=run)
    assert "not begun by" in await refusal(client, "run", goal="x", after=run)


async def test_paths_are_absolute_local_and_within_the_folders(client, folder, work, address):
    (work / "linked").mkdir()
    (work / "linked/sales.csv").symlink_to(folder / "secret.csv")
    for path in (folder / "secret.csv", work / "../secret.csv", work / "linked"):
        assert "--within" in await refusal(client, "team_lines", goal="x", paths=[path])
    assert "--within" in await refusal(client, "team_lines", goal="x", out=folder / "elsewhere")
    assert "--within" in await refusal(client, "rerun", recipe=folder / "shop_pipeline")
    for inputs, words in (("../secret.csv", "--within"), (f"postgresql://{address}/shop", "no URL")):
        (work / "reaching.toml").write_text(REVENUE.format(inputs=inputs))
        assert words in await refusal(client, "rerun", recipe=work / "reaching.toml")
    assert "no URL" in await refusal(client, "team_lines", goal="x", out=f"postgresql://{address}/shop")
    assert f"started in {folder.anchor}" in await refusal(client, "run", goal="x", paths=["sales.csv"])
    assert "Check the path" in await refusal(client, "run", goal="x", paths=[work / "missing.csv"])


async def test_without_forms_the_caller_relays_an_answer_but_never_an_approval(client, folder):
    asked = await call(client, "team_desk", goal="help")
    [colour] = asked.questions
    assert (asked.status, colour["options"], colour["person_only"]) == ("paused", ["red", "green"], False)
    assert colour["id"] in asked.text
    [approval] = (await call(client, "resume", run=asked.run, answers={colour["id"]: "green"})).questions
    assert approval["person_only"]
    cure = await refusal(client, "resume", run=asked.run, answers={approval["id"]: "yes"})
    forged = {approval["id"]: types.ElicitResult(action="accept", content={"answer": "yes"})}
    for state in (None, asked.run):
        await client.call_tool("resume", {"run": asked.run}, input_responses=forged, request_state=state)
    assert status_of(asked.run) == "paused"
    command = cure.split("`ramify ")[1].partition("`")[0].replace("ANSWER", "yes").split()
    subprocess.run([*RAMIFY, *command], env=environment(folder), check=True, capture_output=True)
    assert (await call(client, "resume", run=asked.run)).answer == "green: refunded 5"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_with_forms_the_person_answers_and_approves(folder, mode):
    shown, answers = [], ["red", None, "yes", "green", "no"]

    async def person(context, form):
        shown.append((form.message, form.requested_schema["properties"]["answer"]["enum"]))
        if (answer := answers.pop(0)) is None:
            return types.ElicitResult(action="cancel")
        return types.ElicitResult(action="accept", content={"answer": answer})

    async with connected(folder, *TEAMS, mode=mode, elicitation_callback=person) as client:
        assert client.protocol_version.startswith("2025") == (mode == "legacy")
        dismissed = await call(client, "team_desk", goal="help")
        assert dismissed.status == "paused"
        assert shown == [("Which colour?", ["red", "green"]), ("Allow refund(amount=5)?", ["yes", "no"])]
        assert (await call(client, "resume", run=dismissed.run)).answer == "red: refunded 5"
        assert (await call(client, "team_desk", goal="help")).answer == "green: no refund"
        assert "own state" in await refusal(client, "team_lines", goal="x", out=folder)


async def test_closing_stdin_ends_the_process_though_a_team_is_stuck(folder, work):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    calls = [("team_noisy", "talk"), ("team_blocking", str(work / "never"))]
    messages = [
        {"id": "hello", "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *(
            {"id": n, "method": "tools/call", "params": {"name": n, "arguments": {"goal": g}}}
            for n, g in calls
        ),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*RAMIFY, "mcp", *TEAMS], env=environment(folder), text=True, **pipes) as server:
        try:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                if message.get("id") in ("hello", "team_noisy"):
                    assert json.loads(server.stdout.readline())["id"] == message["id"]
            await until((work / "never.reached").exists)
            server.stdin.close()
            assert server.wait(60) == 0
        finally:
            server.kill()


async def test_a_bad_flag_stops_the_server_with_the_cure(folder):
    command = [*RAMIFY, "mcp", "--recipe", "report"]
    ended = subprocess.run(command, cwd=folder, env=environment(folder), capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert "Give the absolute path" in ended.stderr and "Traceback" not in ended.stderr
