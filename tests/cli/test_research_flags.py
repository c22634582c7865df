import json
import sys

import pytest

import ramify
from ramify.cli.main import main

SEARX = "http://searx.test:8080"


@ramify.task
async def mirror(job: ramify.Job) -> ramify.Answer:
    return ramify.Answer(text=job.model_dump_json(include={"depth", "breadth", "web"}))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    (tmp_path / "mcp.json").write_text('{"mcpServers": {"finder": {"command": "finder"}}}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*flags, goal="Why?", status=0):
        exited = main(["run", goal, "--json", f"--team={__name__}:mirror", *flags])
        output, run.errors = capsys.readouterr()
        assert exited == status, run.errors
        return json.loads(output)

    return run


def options(result):
    return tuple(json.loads(result["answer"]).values())


@pytest.mark.parametrize(
    ("flags", "seen"),
    [
        ("", (None, None, None)),
        ("--depth 0 --breadth 8", (0, 8, None)),
        ("--depth 4 --breadth 1 --web", (4, 1, {"search": None, "hosts": []})),
        (f"--search {SEARX}", (None, None, {"search": SEARX, "hosts": []})),
        ("--search mcp:find --mcp mcp.json", (None, None, {"search": "mcp:find", "hosts": []})),
        ("--allow-host a --allow-host b", (None, None, {"search": None, "hosts": ["a", "b"]})),
    ],
)
def test_the_flags_reach_the_team(run, flags, seen):
    assert options(run(*flags.split())) == seen


def test_a_follow_up_keeps_what_it_does_not_give(run):
    first = run("--depth=3", "--breadth=2", "--search", SEARX, "--allow-host=a")
    assert options(run("--after", first["run"])) == options(first)
    changed = run("--after", first["run"], "--depth=0", "--allow-host=b")
    assert options(changed) == (0, 2, {"search": SEARX, "hosts": ["b"]})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--depth 5", "from 0 to 4"),
        ("--depth -1", "from 0 to 4"),
        ("--breadth 0", "from 1 to 8"),
        ("--breadth 9", "from 1 to 8"),
        ("--search mcp", "--mcp FILE"),
        ("--search mcp: --mcp mcp.json", "names no tool"),
        ("--search=", "SearXNG instance"),
        ("--search me:hunter2@searx.test", "SearXNG instance"),
        ("--search http://me:hunter2@searx.test", "password"),
        ("--search http://me:12/hunter2@searx.test", "password"),
        ("--search http://searx.test/?\udcff", "SearXNG"),
        ("--allow-host *", "exact name"),
        ("--allow-host \udcff", "exact name"),
        ("--allow-host localhost:8000", "no scheme, port"),
        ("https://me:hunter2@news.test/a.pdf", "in the goal, and allow the web with --web"),
    ],
    ids=ascii,
)
def test_bad_options_begin_no_run_and_repeat_no_password(run, flags, words):
    result = run(*flags.split(), status=2)
    assert result["run"] is None
    assert words in result["answer"]
    assert "hunter2" not in result["answer"] + run.errors


def test_a_goal_with_a_password_in_an_address_is_not_recorded(run):
    assert run("--web", goal="See http://me:hunter2@news.test/", status=2)["run"] is None
    assert run("--web", goal="See http://news.test:81/@me, by a@b.test")["run"]


@pytest.mark.parametrize("flag", ["--search=mcp", "--allow-host=*"])
def test_the_server_does_not_start_with_bad_web_flags(flag):
    assert main(["serve", "--no-open", "--port=0", flag]) == 2
