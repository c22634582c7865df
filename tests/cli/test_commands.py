import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

import ramify
from ramify.cli.main import main
from ramify.cli.progress import LiveTree
from ramify.console import stderr_console
from ramify.models import registry
from ramify.testing import ScriptedModel

TEAMS = """
import ramify
from ramify import Answer, Check, Evidence, Job, ResultTable

@ramify.task
async def write(goal: str) -> str:
    ramify.note(goal)
    await ramify.choose("Easy?", ["yes", "no"])
    return await ramify.ask(goal, max_tokens=50)

@ramify.task
async def full(job: Job) -> Answer:
    print("chatter")
    return Answer(
        text=job.goal,
        answered="cannot" not in job.goal,
        table=ResultTable(columns=["name", "n"], rows=[[job.goal, n] for n in range(25)]),
        evidence=[Evidence(kind="sql", text=await write(job.goal))],
        checks=[Check(name="joins", passed=True, detail="no row was multiplied")],
        warnings=["dates were read day first"],
        recipe="my recipe.json",
    )

@ramify.task
async def mirror(job: Job) -> Job:
    return job

@ramify.task
def shout(goal: str) -> str:
    return goal.upper()

@ramify.task
async def broken(goal: str) -> str:
    raise ramify.UsageError("give me files") if goal == "usage" else KeyError(goal)
"""
CONTRACT = {"run", "status", "answer", "table", "evidence", "checks", "warnings", "files", "recipe", "usage"}
USAGE = {"model_calls", "input_tokens", "output_tokens", "cached_tokens", "cost", "seconds"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "cli_teams.py").write_text(TEAMS)
    (tmp_path / "sales.csv").write_text("a\n1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    stderr_console.cache_clear()

    def resolve(spec):
        return ScriptedModel(lambda request: "SELECT 1", choices=lambda *_: "yes", name=spec or "scripted")

    monkeypatch.setattr(registry, "resolve_model", resolve)
    yield
    sys.modules.pop("cli_teams", None)


@pytest.fixture
def cli(capsys):
    def cli(*arguments, status=0):
        exited = main(arguments)
        output, cli.errors = capsys.readouterr()
        assert exited == status, cli.errors
        return json.loads(output) if "--json" in arguments else output

    return cli


def team(name):
    return f"--team=cli_teams:{name}"


def test_json_is_the_one_object_of_the_contract(cli):
    result = cli("run", "Total?", "sales.csv", team("full"), "--json")
    assert (set(result), set(result["usage"])) == (CONTRACT, USAGE)
    assert (result["status"], result["answer"], result["usage"]["model_calls"]) == ("done", "Total?", 2)
    assert len(result["table"]["rows"]) == 25
    assert f"run {result['run']}" in cli.errors and "write: Total?" in cli.errors


def test_the_report_has_every_part_and_says_what_it_cut(cli):
    output = cli("run", "Total?", team("full"))
    for part in ("SELECT 1", "joins: no row", "Warning: dates", "first 20 of 25 rows", "2 model calls"):
        assert part in output
    assert "ramify rerun 'my recipe.json'" in output


def test_text_is_never_markup_and_cannot_steer_the_terminal(cli):
    output = cli("run", "[bold]a[/x] :smile: \x1b[2J", team("full")) + cli.errors
    run = cli("runs", "--json")["runs"][0]["run"]
    for shown in (output, cli("runs"), cli("show", run)):
        assert "[bold]a[/x] :smile: \\x1b[2J" in shown and "\x1b" not in shown


def test_no_checked_answer_is_a_failure(cli):
    assert cli("run", "cannot tell", team("full"), "--json", status=1)["status"] == "failed"
    assert cli("runs", "--json")["runs"][0]["status"] == "failed"


def test_a_paused_run_resumes_with_a_higher_limit_and_prints_what_run_prints(cli):
    paused = cli("run", "Total?", team("full"), "--max-tokens", "10", "--json", status=3)
    assert (paused["status"], set(paused)) == ("paused", CONTRACT)
    assert f"ramify resume {paused['run']} --max-tokens" in cli.errors
    resumed = cli("resume", paused["run"][:6], "--max-tokens", "1e3")
    assert resumed.splitlines()[:-1] == cli("run", "Total?", team("full")).splitlines()[:-1]
    assert cli("resume", paused["run"], "--json")["usage"]["model_calls"] == 2


def test_a_follow_up_inherits_turns_files_reading_team_and_model(cli, tmp_path):
    options = ["--dates", "dmy", "--as-of", "2025-03-01", "--model", "mine", "--out", "results"]
    first = cli("run", "one", team("mirror"), *options, "--json", "sales.csv")
    assert json.loads(first["answer"])["out"] == str(tmp_path / "results")
    second = cli("run", "two", "--after", first["run"], "--json")
    third = cli("run", "three", "--after", second["run"], "--json")
    job = json.loads(third["answer"])
    assert [turn["goal"] for turn in job["earlier"]] == ["one", "two"]
    assert job["earlier"][1]["answer"]["text"] == second["answer"]
    assert (job["paths"], job["reading"]) == ([str(tmp_path / "sales.csv")], {"dates": "dmy"})
    assert (job["as_of"], job["out"]) == ("2025-03-01", None)
    assert cli("show", third["run"], "--json")["model"] == "mine"


def test_a_paused_run_cannot_be_followed_up(cli):
    run = cli("run", "one", team("full"), "--max-calls", "0", "--json", status=3)["run"]
    assert "Finish it first" in cli("run", "two", "--after", run, "--json", status=2)["answer"]


def test_a_team_may_take_a_plain_goal(cli):
    assert cli("run", "hello", "--team", "cli_teams.py:shout").startswith("HELLO\n")


def test_a_teams_bug_shows_its_traceback_and_its_complaint_does_not(cli):
    assert cli("run", "key", team("broken"), "--json", status=1)["answer"] == "KeyError: 'key'"
    assert "cli_teams.py" in cli.errors and "ramify/kernel" not in cli.errors
    assert cli("run", "usage", team("broken"), "--json", status=2)["run"] is not None
    assert "Traceback" not in cli.errors


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["run"], "ramify run --help"),
        (["run", " "], "the goal is empty"),
        (["run", "caf\udce9"], "not valid UTF-8"),
        (["run", "q", "missing.csv"], "Check the path"),
        (["run", "q", ""], "a path is empty"),
        (["run", "q", "--out", "sales.csv/results"], "not a folder"),
        (["run", "q", "--as-of", "March"], "2025-03-31"),
        (["run", "q", "--max-cost", "nan"], "0 or more"),
        (["run", "q", "--unheard-of"], "unrecognized"),
        (["run", "q", "--team", "nobody"], "module:object"),
        (["run", "q", "--team", "nowhere:team"], "No module named 'nowhere'"),
        (["run", "q", team("Job")], "not a task"),
        (["run", "q", "sales.csv", team("shout")], "takes only a goal"),
        (["run", "q", "--after", "123"], "ramify runs"),
        (["resume", "../x"], "ramify runs"),
        (["show", ""], "ramify runs"),
        (["runs", "remove", "123"], "ramify runs"),
    ],
)
def test_bad_usage_is_explained_and_still_gives_one_json_object(cli, arguments, cure):
    result = cli(*arguments, "--json", status=2)
    assert (set(result), result["status"]) == (CONTRACT, "failed")
    assert cure in result["answer"] and cure in cli.errors


def test_show_has_the_tree_usage_per_node_and_every_prompt_and_reply(cli):
    run = cli("run", "Total?", team("full"), "--json")["run"]
    write = cli("show", run, "--json")["tree"]["children"][0]
    assert (write["inputs"], write["output"], write["usage"]["model_calls"]) == (
        {"goal": "Total?"},
        "SELECT 1",
        2,
    )
    chosen, generated = (child["call"] for child in write["children"])
    assert chosen["probabilities"] == {"yes": 1.0, "no": 0.0}
    assert (generated["messages"][0]["content"], generated["reply"]["message"]["content"]) == (
        "Total?",
        "SELECT 1",
    )
    assert all(part in cli("show", run) for part in ("write  2 model calls", "Easy?", "SELECT 1"))
    assert "SELECT 1" not in cli("show", run, "--tree")


def test_runs_are_listed_newest_first_and_deleting_one_keeps_its_recipe(cli, home):
    assert cli("runs", "--json") == {"runs": []}
    first, second = (cli("run", goal, team("shout"), "--json")["run"] for goal in ("one", "two"))
    assert [run["goal"] for run in cli("runs", "--json")["runs"]] == ["two", "one"]
    assert first not in cli("runs", "--limit", "1")
    recipe = home / "recipes" / f"{first}.json"
    recipe.parent.mkdir()
    recipe.touch()
    assert cli("runs", "remove", first[:6], "--json") == {"removed": [first]}
    assert [run["run"] for run in cli("runs", "--json")["runs"]] == [second]
    assert recipe.exists()


def test_doctor_names_each_problem_and_its_cure(cli, monkeypatch):
    monkeypatch.setenv("RAMIFY_HOME", str(Path("sales.csv").absolute()))
    report = cli("doctor", "--json", status=1)
    checks = {check["name"]: check for check in report["checks"]}
    assert not report["ok"] and "RAMIFY_HOME" in checks["home"]["detail"]
    assert [checks[name]["status"] for name in ("home", "cache", "model")] == ["problem", "ok", "warning"]
    assert "ramify models pull" in cli("doctor", status=1)


def test_output_survives_an_ascii_stdout_and_a_closed_pipe():
    command = [sys.executable, "-m", "ramify", "run", "größe 日本", team("shout")]
    ascii_only = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert ascii_only.returncode == 0 and ascii_only.stdout.startswith(b"GR\\xd6SSE \\u65e5")
    reader, writer = os.pipe()
    os.close(reader)
    unread = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert unread.returncode == 141 and b"Error" not in unread.stderr


def test_the_live_tree_fits_the_terminal_and_keeps_what_is_running_in_view():
    tree, frames = LiveTree(Console(file=io.StringIO(), width=60, height=12)), []

    @ramify.task
    async def item(n: int) -> None:
        ramify.note(f"[red]item {n} " + "long " * 50)
        await ramify.ask("q")
        frames.append(tree.render().plain)

    @ramify.task
    async def root() -> None:
        await ramify.map(item, range(30), concurrency=1)

    ramify.run(root, on_event=tree.add)
    assert "[red]item 29" in frames[-1] and "29 more" in frames[-1]
    assert all(len(frame.splitlines()) < 12 and max(map(len, frame.splitlines())) < 60 for frame in frames)
