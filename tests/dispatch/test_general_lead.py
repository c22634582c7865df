import json
import sys
from pathlib import Path

import pytest

import ramify
from ramify.cli.main import main
from ramify.dispatch import teams
from ramify.dispatch.teams import choose_team
from ramify.models import registry
from ramify.testing import ScriptedModel, tool_call

SHOP = Path(__file__).parents[2] / "examples" / "shop"
SERVER = Path(__file__).parents[1] / "tools" / "unruly_server.py"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, script=()):
        run.model = ScriptedModel(script)
        monkeypatch.setattr(registry, "resolve_model", lambda spec=None: run.model)
        status = main([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_one_team_that_plainly_fits_gets_the_job(tmp_path):
    (essay := tmp_path / "essay.md").write_text("Words.")

    def chosen(goal, *paths, **more):
        return choose_team(ramify.Job(goal=goal, paths=paths, **more))

    assert chosen("Revenue by plot and draw date?", SHOP) == "data"
    assert chosen("Find the revenue, then write a short email about it.", SHOP) == "lead"
    assert chosen("Revenue?", SHOP, mcp="servers.json") == "lead"
    assert chosen("Translate it into French.", essay) == chosen("Hello") == "lead"
    assert chosen("What is it about?", essay) == "research"
    assert chosen("Proofread my essay.", essay) == "lead"
    assert chosen("Draft a table of revenue by region.", SHOP) == "data"
    assert chosen("Use this data to predict the status.", SHOP) == "automl"
    sensors = SHOP.with_name("simulated_motion") / "workout.csv"
    assert chosen("Identify the largest acc_x.", sensors) == "data"
    assert chosen("Identify the activities.", sensors) == "motion"


def test_a_team_that_cannot_be_imported_is_left_out(monkeypatch, caplog):
    installed = teams.installed_teams() | {"broken": "no_such_module:team"}
    monkeypatch.setattr(teams, "installed_teams", lambda: installed)
    assert choose_team(ramify.Job(goal="Revenue?", paths=[SHOP])) == "data"
    assert "broken is left out" in caplog.text


def test_a_web_page_needs_leave_and_a_flag_needs_its_whole_name(command):
    status, report = command("run", "What does https://example.com/terms say?", "--team", "auto")
    assert status == 2 and "Add --web" in report["answer"]
    assert command("run", "Revenue?", SHOP, "--max-tok", "5")[0] == 2


@pytest.mark.parametrize("name", ["result.csv", "recipe.toml"])
def test_an_answer_replaces_an_earlier_one_but_no_file_of_the_persons(command, tmp_path, name):
    def ask():
        script = ["```sql\nSELECT COUNT(*) AS orders FROM orders\n```"] * 9
        return command("run", "How many orders are there?", SHOP, "--out", "report", script=script)

    assert ask()[0] == ask()[0] == 0
    (own := tmp_path / "report" / name).write_text("mine")
    status, report = ask()
    assert (status, own.read_text()) == (2, "mine") and "left alone" in report["answer"]


def test_the_lead_uses_a_team_and_the_sandbox_and_shows_their_evidence(command, tmp_path):
    plan = """```python
count = ask_data_team("How many orders are there?")
saved = python("open('report/note.txt', 'w').write('hi')")
```"""
    script = [plan, "```sql\nSELECT COUNT(*) AS orders FROM orders\n```", "Many."]
    status, report = command(
        "run", "Count the orders and draft a note.", SHOP, "--out", "report", script=script
    )
    assert (status, report["answer"]) == (0, "Many.")
    assert {"sql", "code"} <= {item["kind"] for item in report["evidence"]}
    assert report["checks"]
    assert "nothing has checked it" in report["warnings"][-1]
    assert {"note.txt", "result.csv"} <= {Path(file).name for file in report["files"]}


def test_mcp_servers_and_a_follow_up(command, tmp_path):
    (tmp_path / "m.json").write_text(
        json.dumps({"mcpServers": {"u": {"command": sys.executable, "args": [str(SERVER)]}}})
    )
    _, report = command("run", "Which process?", "--mcp", "m.json", script=[tool_call("pid"), "That one."])
    assert report["evidence"][0]["text"].startswith("pid() gave ")
    _, again = command("run", "Sure?", "--after", report["run"], script=["Yes."])
    assert again["answer"] == "Yes."
    assert [message.content for message in command.model.requests[0].messages[1:]] == [
        "Which process?",
        "That one.",
        "Sure?",
    ]
    status, refusal = command("run", "Go", "--mcp", "missing.json")
    assert (status, refusal["run"]) == (2, None)


def test_a_yaml_team_pauses_for_answers_and_resumes_from_any_folder(command, tmp_path, monkeypatch):
    (tmp_path / "team.yaml").write_text("agents:\n  clerk:\n    description: Books.\n    asks: true\n")
    questions = [tool_call("ask", question="Where?"), tool_call("ask", question="When?")]
    status, paused = command("run", "Book it.", "--team", "team.yaml", script=[questions])
    assert (status, paused["status"]) == (3, "paused")
    where, when = (line.split()[0] for line in paused["answer"].splitlines()[1:3])
    monkeypatch.chdir(SHOP)
    assert command("resume", paused["run"], "--answer", "Oslo")[0] == 2
    assert command("resume", paused["run"], "--answer", f"{when}=May")[0] == 3
    status, done = command("resume", paused["run"], "--answer", f"{where}=a=b", script=["Booked."])
    assert (status, done["answer"]) == (0, "Booked.")
    assert [message.content for message in command.model.requests[0].messages[-2:]] == ["a=b", "May"]


def test_files_that_a_team_could_not_see_are_refused(command, tmp_path):
    (tmp_path / "team.yaml").write_text("agents:\n  poet: {description: Rhymes.}\n")
    status, report = command("run", "Go", SHOP, "--team", "team.yaml")
    assert status == 2
    assert "would see the files" in report["answer"]
