import json
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

import ramify
from ramify.cli.main import main
from ramify.dispatch.teams import load_team
from ramify.improve.evaluation.cases import read_cases
from ramify.improve.tuning.diffs import diff_of
from ramify.improve.tuning.edits import Edit, edited
from ramify.improve.tuning.tuner import split
from ramify.models import registry
from ramify.testing import ScriptedModel, tool_call

TEAM = "# Ours.\nagents:\n  sorter:\n    description: Sorts numbers.  # briefly\n"
LED = "agents:\n  lead: {description: Leads., plan: false, team: [good, bad]}\n"
LED += "  good: {description: Good.}\n  bad: {description: Bad.}\n"


def parity(goal):
    return "odd" if int(goal) % 2 else "even"


@pytest.fixture
def tune(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"goal": str(n), "expected": parity(n)}) for n in range(1000, 1020))
    Path("cases.jsonl").write_text("\n".join(lines))
    used, unseen = ([case.goal for case in side] for side in split(read_cases(Path("cases.jsonl"))))

    def run(answer, *flags, team=TEAM):
        def reply(request):
            system = request.messages[0].content
            return "Think of parity." if "You improve" in system else answer(system, request)

        Path("team.yaml").write_text(team)
        run.model = ScriptedModel(reply)
        monkeypatch.setattr(registry, "resolve_model", lambda spec=None: run.model)
        main(["tune", "team.yaml", "cases.jsonl", "--out", "t.diff", "--json", *flags])
        assert Path("team.yaml").read_text() == team
        return json.loads(capsys.readouterr().out)

    run.used, run.unseen = used, unseen
    return run


def patched():
    subprocess.run(["patch", "-p1", "--binary", "-i", "t.diff"], check=True, capture_output=True)
    return Path("team.yaml").read_bytes().decode()


def needs_two_edits(system, request):
    goal = request.messages[-1].content
    is_able = "exactly one of" in system and (parity(goal) == "odd" or "parity" in system)
    return parity(goal) if is_able else "It is a number."


def test_edits_build_on_each_other_and_the_diff_keeps_the_comments(tune):
    assert "2 edits won on 8 unseen cases: 0.0%" in tune(needs_two_edits)["answer"]
    lines = [
        "instructions: |-",
        "  Reply with exactly one of these, and nothing else: even, odd.",
        "  Think of parity.",
    ]
    assert patched() == TEAM + "".join(f"    {line}\n" for line in lines)


def test_the_search_never_sees_a_held_out_case(tune):
    tune(needs_two_edits)
    prompts = [" ".join(one.content for one in request.messages) for request in tune.model.requests]
    assert len(tune.unseen) == 8 and not any(goal in one for goal in tune.unseen for one in prompts[:-16])


def test_an_edit_that_wins_only_on_the_searched_cases_is_not_kept(tune):
    def answer(system, request):
        goal = request.messages[-1].content
        return parity(goal) if "parity" in system and goal in tune.used else "?"

    assert "did not win on 8 unseen cases" in tune(answer)["answer"] and not Path("t.diff").exists()


def test_an_example_earns_nothing_from_its_own_case(tune):
    def answer(system, request):
        return parity(goal) if (goal := request.messages[-1].content) in system else "?"

    assert "no edit did better" in tune(answer)["answer"]


def test_a_member_that_misleads_is_dropped_and_an_unchanged_prompt_is_sent_once(tune):
    def answer(system, request):
        last = request.messages[-1]
        if "You are lead" not in system:
            return parity(last.content) if "You are good" in system else "?"
        return last.content if last.role == "tool" else tool_call(request.tools[-1].name, goal=last.content)

    tune(answer, "--trials", "30", "--concurrency", "1", team=LED)
    assert yaml.safe_load(patched())["agents"]["lead"]["team"] == ["good"]
    sent = [request.model_dump_json() for request in tune.model.requests]
    assert len(sent) == len(set(sent))


def test_a_scorer_that_breaks_is_not_taken_for_a_team_that_cannot_improve(tune):
    Path("broken_scorer.py").write_text("async def score(answer, expected): return 1 / 0")
    assert "the scorer failed" in tune(needs_two_edits, "--scorer", "broken_scorer:score")["answer"]


def test_the_command_shown_patches_a_team_outside_the_working_folder(tune, tmp_path, monkeypatch, capsys):
    tune(needs_two_edits, "--max-calls", "1")
    file = Path("team.yaml").rename(tmp_path / "our team.yaml")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    main(["tune", "../our team.yaml", "../cases.jsonl", "--json"])
    command = json.loads(capsys.readouterr().out)["answer"].partition("To apply: ")[2]
    subprocess.run(shlex.split(command), check=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert "Think of parity." in file.read_text()


@pytest.mark.parametrize("start", ["", "\ufeff", "lead:\n"])
def test_a_dropped_member_does_not_become_the_lead(tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    text = "agents:\n  bad:\n    description: Bad.\n  boss:\n    description: Leads.\n    team: bad\n"
    (file := Path("team.yaml")).write_bytes(f"{start}{text}".encode())
    edits = [Edit(agent="boss", kind="drop", value="bad")]
    Path("t.diff").write_bytes(diff_of("team.yaml", ramify.load_agent(file), edits, file).encode())
    assert "team: []" in patched() and ramify.load_agent(file).name == "boss"


def test_tuning_resumes_after_its_budget_is_spent(tune, capsys):
    paused = tune(needs_two_edits, "--max-calls", "20")
    assert paused["status"] == "paused" and main(["resume", paused["run"], "--max-calls", "999"]) == 0
    assert "2 edits won" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        TEAM + "    instructions: Old.  # why\n    max_turns: 3",
        TEAM + "    instructions: >\n      Old.\n\n    max_turns: 3\n",
        TEAM.replace("\n", "\r\n") + "    instructions: 'Old.'\r\n",
        "\ufeff" + TEAM + "    instructions:\n      Old.\n",
        TEAM + "    rules: {cutoff: 2025-01-31, 1: no}\n",
        "agents:\n  sorter: {description: Sorts., max_turns: 3, rules: {release: 1.10, refunds: no}}\n",
        "agents:\n  sorter: &same {description: Sorts., instructions: Old.}\n  other: *same\n",
    ],
)
def test_the_patched_file_is_the_team_that_was_tested(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (file := Path("team.yaml")).write_bytes(text.encode())
    lead = ramify.load_agent(file)
    edits = [
        Edit(agent="sorter", kind="instruct", value="a: 'b' # c\n- d"),
        Edit(agent="sorter", kind="plan", value="false"),
    ]
    Path("t.diff").write_bytes(diff_of("team.yaml", lead, edits, file).encode())
    assert ("# Ours." in patched()) == ("# Ours." in text) and load_team("team.yaml")
    assert ramify.load_agent(file)._role == edited(lead, edits)._role
