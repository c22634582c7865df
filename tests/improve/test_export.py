import json
from pathlib import Path

import pytest

import ramify
from ramify.cli.main import main
from ramify.improve.evaluation.results import Attempt, Header, Results, write_results
from ramify.improve.export.protocol import Trajectory
from ramify.patterns import vote
from ramify.teams.data import team
from ramify.testing import ScriptedModel, inject_faults, tool_call

SHOP = Path(__file__).parents[2] / "examples" / "exports"


def stock(item: str) -> int:
    """How many there are."""
    return {"bolts": 40}[item]


def is_polite(answer):
    if "please" not in answer:
        raise ramify.Rejected("it is rude")


clerk = ramify.Agent("clerk", "Knows stock.", tools=[stock])
asker = ramify.Agent("asker", "Asks.", checks=[is_polite], attempts=2)


def ran(task, replies, goal="How many bolts?", **options):
    return ramify.run(task, goal, model=ScriptedModel(replies), check=False, **options)


@pytest.fixture
def export(tmp_path, capsys):
    def run(form, *arguments):
        file = tmp_path / "out.jsonl"
        file.unlink(missing_ok=True)
        status = main(["export", *map(str, arguments), "--format", form, "--out", str(file), "--json"])
        run.summary = json.loads(capsys.readouterr().out)
        records = [*map(json.loads, file.read_text().splitlines())] if file.exists() else []
        assert (status, run.summary["records"]) == (0 if records else 1, len(records))
        return records

    return run


def texts(messages):
    return [message["content"] for message in messages]


def test_a_tool_loop_is_one_conversation_in_which_a_failed_call_has_no_weight(export):
    ran(clerk, [tool_call("stock", item="bolt"), tool_call("stock", item="bolts"), "40"])
    (record,) = export("chat")
    _, _, failed, _, call, result, answer = record["messages"]
    assert record["tools"][0]["function"]["name"] == "stock"
    assert [message.get("weight") for message in (failed, call, answer)] == [0, None, None]
    assert call["tool_calls"][0]["function"] == {"name": "stock", "arguments": '{"item":"bolts"}'}
    assert result == {"role": "tool", "content": "40", "tool_call_id": call["tool_calls"][0]["id"]}
    assert export("adp")[0]["details"]["flawed_actions"] == "2"
    assert export("pairs") == []


@ramify.task(checks=[is_polite], attempts=2)
async def plain(goal: str) -> str:
    return await ramify.ask(goal)


@pytest.mark.parametrize(
    ("task", "bad", "good"),
    [
        (asker, "Go.", "Go, please."),
        (plain, "Go.", "Go, please."),
        (ramify.Agent("counter", "Counts.", output=int), "many", "40"),
        (
            ramify.Agent("planner", "Plans.", tools=[stock], output=int, plan=True),
            "a = b()",
            'a = stock("bolts")',
        ),
    ],
)
def test_a_rejected_reply_makes_a_pair_on_the_first_prompt_and_no_example(export, task, bad, good):
    model = ScriptedModel([bad, good])
    ramify.run(task, "How many bolts?", model=model)
    prompt = [message.content for message in model.requests[0].messages]
    (pair,) = export("pairs")
    assert [texts(pair[part]) for part in ("prompt", "chosen", "rejected")] == [prompt, [good], [bad]]
    assert [texts(record["messages"]) for record in export("chat")] == [[*prompt, good]]


def test_an_attempt_that_an_outage_ended_makes_no_pair(export):
    errors = [ConnectionError("down")]

    @ramify.task(attempts=2)
    async def flaky(goal: str) -> str:
        answer = await ramify.ask(goal)
        if errors:
            raise errors.pop()
        return answer

    ran(flaky, ["One.", "Two."])
    assert export("pairs") == []


def test_the_data_teams_failed_query_is_paired_with_the_one_that_it_took(export):
    bad, good = "SELECT COUNT(*) FROM nowhere WHERE", "SELECT COUNT(*) FROM customers"
    replies = [bad]
    job = ramify.Job(goal="How many customers are there?", paths=[SHOP / "customers.csv"])
    assert ran(team, lambda _: replies.pop() if replies else good, job).output.answered
    (pair,) = export("pairs")
    assert (texts(pair["chosen"]), texts(pair["rejected"])) == ([good], [bad])
    assert bad not in json.dumps(export("chat"))


@pytest.mark.parametrize(("loser", "winner"), [("seven", "forty"), ("4", "42"), ("valid", "invalid")])
def test_an_outvoted_answer_is_no_example(export, loser, winner):
    @ramify.task
    async def poll(goal: str) -> str:
        return (await vote([ramify.Agent("voter", "Votes.", seed=seed) for seed in range(3)], goal)).result

    assert ran(poll, [loser, winner, winner]).output == winner
    assert [record["messages"][-1]["content"] for record in export("chat")] == [winner]
    assert export.summary["duplicates"] == 1


def test_runs_that_show_no_checked_work_are_left_out_and_counted(export):
    @ramify.task
    async def unsure(goal: str) -> ramify.Answer:
        return ramify.Answer(text=await ramify.ask(goal), answered=False)

    ran(asker, ["Go.", "Go!"])
    ran(unsure, ["No idea."])
    ran(clerk, [tool_call("stock", item="bolts"), "40"], budget=ramify.Budget(calls=1))
    ran(clerk, ["40"], _labels={"eval": "trial"})
    ran(clerk, ["41"], _labels={"tuning": "team.yaml"})
    inject_faults(clerk, ["Bolts?"], faults=["hallucination"], model=ScriptedModel(lambda _: "40"))
    assert export("chat") == export("adp") == export("pairs") == []
    assert sorted(export.summary["runs_left_out"].values()) == [1, 1, 1, 1, 1, 2]
    flaws = [record["details"]["flaw"] for record in export("adp", "--unfiltered")]
    assert len(flaws) == 8
    assert all(flaws)


def test_results_decide_what_passed_and_pair_the_runs_of_a_case(export, tmp_path):
    look_up, file = tool_call("stock", item="bolts"), tmp_path / "results.jsonl"
    wrong, right, unscored = (
        ran(clerk, [look_up, text], _labels={"eval": "e"}) for text in ("4", "40", "400")
    )
    attempts = [
        Attempt(case="bolts", repeat=repeat, run=run, status="done", passed=run == right.id)
        for repeat, run in enumerate([wrong.id, right.id, "deleted"])
    ]
    write_results(file, Results(Header(team="clerk", model="scripted"), attempts))
    assert [record["messages"][-1]["content"] for record in export("chat", "--results", file)] == ["40"]
    assert export.summary["runs_left_out"] == {"it did not pass its case": 1, "it is not in this journal": 1}
    (pair,) = export("pairs", "--results", file)
    assert (pair["prompt"][-1]["role"], texts(pair["chosen"]), texts(pair["rejected"])) == (
        "tool",
        ["40"],
        ["4"],
    )
    assert main(["export", unscored.id, "--format", "chat", "--results", str(file)]) == 2


def test_a_step_that_an_edit_superseded_is_left_out(export):
    def edition(prompt):
        @ramify.task(name="greet", version=prompt)
        async def greet(goal: str) -> str:
            return await ramify.ask(prompt)

        return greet

    run = ran(edition("Old"), ["stale"])
    ramify.resume(run.id, edition("New"), model=ScriptedModel(["fresh"]))
    assert [texts(record["messages"]) for record in export("chat")] == [["New", "fresh"]]


def test_each_agent_has_a_trajectory_that_names_its_parent(export):
    lead = ramify.Agent("lead", "Leads.", team=[clerk], plan=True)
    plan = '```python\nanswer = clerk("Count the bolts.")\n```'
    run = ran(lead, [plan, tool_call("stock", item="bolts"), "40 bolts"])
    above, below = export("adp", run.id[:6])
    assert (above["details"]["parent"], below["details"]["parent"]) == ("", above["details"]["node"])
    assert [item["class_"] for item in above["content"][2:]] == [
        "code_action",
        "api_action",
        "text_observation",
    ]
    assert below["content"][2:] == [
        {"class_": "api_action", "function": "stock", "kwargs": {"item": "bolts"}, "description": None},
        {"class_": "text_observation", "content": "40", "source": "environment"},
        {"class_": "message_action", "content": "40 bolts", "description": None},
    ]
    assert Trajectory.model_validate(below).model_dump(mode="json") == below


@pytest.mark.parametrize("form", ["adp", "chat", "pairs"])
def test_no_secret_reaches_a_record(export, form, monkeypatch):
    def log_in(user: str, password: str) -> str:
        return f"{user} is in, with s3ss-from-env"

    monkeypatch.setenv("SHOP_TOKEN", "s3ss-from-env")
    agent = ramify.Agent("agent", "Logs in.", tools=[log_in], checks=[is_polite])
    call = tool_call("log_in", user="ann", password="tr0ub4dor")
    ran(agent, [call, "Used tr0ub4dor.", call, "Come in, please."], "Log in as ann with tr0ub4dor.")
    written = json.dumps(export(form))
    assert "Log in as ann with [hidden secret]." in written
    assert "tr0ub4dor" not in written
    assert "s3ss-from-env" not in written
    assert export.summary["redacted"] == 1


def test_records_go_to_stdout_and_the_summary_to_stderr(capsys):
    ran(clerk, ["Vierzig \u2028 Stück"])
    assert main(["export", "--format", "chat"]) == 0
    out, err = capsys.readouterr()
    assert [json.loads(line)["messages"][-1]["content"] for line in out.splitlines()] == [
        "Vierzig \u2028 Stück"
    ]
    assert "1 conversation from 1 run" in err


def test_only_an_earlier_export_is_overwritten_and_only_by_a_whole_one(tmp_path, monkeypatch):
    good, failed = ran(clerk, ["40"]), ran(clerk, [])
    file, cases = tmp_path / "out.jsonl", tmp_path / "cases.jsonl"
    cases.write_text('{"messages": []}\n')

    def to(target, *runs, form="chat"):
        return main(["export", *runs, "--format", form, "--out", str(target)])

    assert to(file, form="adp") == to(file) == 0
    before = file.read_text()
    assert [to(cases), to(tmp_path), to(file / "below"), to(file, "nothing"), to(file, failed.id)] == [
        2,
        2,
        2,
        2,
        1,
    ]

    def interrupted(_):
        yield "{}\n"
        raise KeyboardInterrupt

    monkeypatch.setattr("ramify.improve.export.exporting.Export.lines", interrupted)
    assert to(file, good.id) == 130
    assert (file.read_text(), cases.read_text()) == (before, '{"messages": []}\n')
    assert {*tmp_path.iterdir()} == {file, cases, tmp_path / ".ramify-exports.json"}
