import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ramify
from ramify.cli.main import main
from ramify.improve.blame.grounding import missing_from
from ramify.improve.blame.verdict import blame
from ramify.journal.sqlite import SqliteStore
from ramify.testing import ScriptedModel, inject_faults, tool_call

PRICES = {1363: 34.5, 1367: 189.0}
GOAL = "What does one item of order 1363 cost?"
LOOK_UP = tool_call("price", order=1363)


def price(order: int) -> float:
    """The price of one item."""
    return PRICES[order]


def weight(order: int) -> float:
    """The weight of one item."""
    return 12.25


def archive(order: int) -> float:
    raise LookupError("not archived")


def outage(order: int) -> float:
    raise ConnectionError("the server is down")


clerk = ramify.Agent("clerk", "Looks up orders.", tools=[price, weight, archive, outage])
reader = ramify.Agent("reader", "Gives the order's number.", output=int)
pricer = ramify.Agent("pricer", "Looks up prices.", tools=[price, weight], output=float)


@ramify.task
async def desk(goal: str) -> str:
    order = await reader(goal)
    return f"{await pricer(f'The price in order {order}?')} euros"


def ran(replies, task=clerk, goal=GOAL):
    return ramify.run(task, goal, model=ScriptedModel(replies), check=False)


def blamed(run, **options):
    with SqliteStore() as store:
        return blame(store, getattr(run, "id", run), **options)


def reply(run, number):
    return [node.key for node in run.tree.walk() if node.kind == "model"][number]


def labels(found):
    return [step.label for step in found.steps]


@pytest.mark.parametrize(
    ("replies", "goal"),
    [
        ([LOOK_UP, "It costs 34.50."], GOAL),
        ([LOOK_UP, "They cost 448.5."], "What do 13 items of order 1363 cost?"),
        ([LOOK_UP, "Yes."], "Is an item of order 1363 dearer than 15?"),
        ([LOOK_UP, "1. It is about 35.\n2. Ask Sales for more."], GOAL),
        (["It ended in 1945, with Japan's surrender."], "When did the war end?"),
        ([tool_call("price", order=9999), "There is no order 9999."], "What does order 9999 cost?"),
    ],
)
def test_a_sound_run_is_not_accused(replies, goal):
    found = blamed(ran(replies, goal=goal))
    assert found.first is None
    assert "harmful" not in labels(found)


def test_a_made_up_argument_is_blamed_and_not_the_steps_that_follow_it():
    run = ran([tool_call("price", order=1367), "It costs 189."])
    found = blamed(run)
    assert (found.first.key, found.first.certain) == (reply(run, 0), False)
    assert "1367" in found.first.reason
    assert labels(found) == ["harmful", "neutral", "neutral"]


def test_a_result_that_is_altered_on_the_way_up_is_blamed():
    assert labels(blamed(ran([LOOK_UP, "It costs 37.5."]))) == ["helpful", "helpful", "harmful"]


def test_a_failed_try_is_exploration_only_if_it_was_well_formed():
    explored = blamed(ran([tool_call("archive", order=1363), LOOK_UP, "34.5"]))
    assert explored.first is None
    assert labels(explored) == ["neutral", "neutral", "helpful", "helpful", "helpful"]
    for slip in (tool_call("cost", order=1363), tool_call("price", order=77), tool_call("price", id=1363)):
        run = ran([slip, LOOK_UP, "34.5"])
        assert (blamed(run).first.key, blamed(run).first.mended) == (reply(run, 0), True)


def test_an_outage_is_the_tools_fault():
    first = blamed(ran([tool_call("outage", order=1363), "I could not look."])).first
    assert (first.kind, first.certain, first.mended) == ("tool", True, False)


def test_a_repeated_call_is_blamed_at_its_repeat():
    run = ran([LOOK_UP] * 3)
    found = blamed(run)
    assert (found.result, found.first.key) == ("wrong", reply(run, 1))


@pytest.mark.parametrize("misread", [1369, 6])
def test_a_failure_is_traced_to_the_agent_that_handed_its_value_on(misread):
    run = ran([misread, tool_call("price", order=misread), 0], desk, "6 items of order 1363 broke.")
    found = blamed(run)
    assert found.first.key == reply(run, 0)
    assert f"from step {found.first.key[:8]}" in found.steps[1].reason
    assert labels(found).count("harmful") == 1


def test_harm_that_lasts_comes_before_an_earlier_slip_that_was_mended():
    run = ran(["many", 1363, LOOK_UP, 37.5], desk)
    found = blamed(run)
    assert (found.steps[0].label, found.steps[0].mended) == ("harmful", True)
    assert found.first.key == reply(run, 3)


@pytest.mark.parametrize(("attempts", "mended"), [(1, False), (2, True)])
def test_a_checks_rejection_falls_on_the_reply(attempts, mended):
    def is_polite(answer):
        if "please" not in answer:
            raise ramify.Rejected("it is rude")

    run = ran(["Go.", "Go, please."], ramify.Agent("a", "Asks.", checks=[is_polite], attempts=attempts))
    first = blamed(run).first
    assert (first.key, first.mended, first.certain) == (reply(run, 0), mended, True)
    assert "it is rude" in first.reason


def test_a_bug_in_code_is_not_laid_on_a_model():
    @ramify.task
    async def buggy(goal: str) -> str:
        return (await ramify.ask(goal)).shout()

    first = blamed(ran(["Hello."], buggy)).first
    assert first.kind == "task"
    assert "AttributeError" in first.reason


def test_a_refused_plan_is_blamed():
    planner = ramify.Agent("planner", "Plans.", tools=[price], output=float, plan=True)
    run = ran(["answer = cost(1363)", "answer = price(1363)"], planner)
    found = blamed(run)
    assert (found.first.key, found.first.mended) == (reply(run, 0), True)
    assert labels(found) == ["harmful", "helpful", "helpful"]


def test_the_right_answer_shows_where_it_was_lost():
    run = ran([LOOK_UP, tool_call("weight", order=1363), "It costs 12.25."])
    assert blamed(run).first is None
    assert blamed(run, expected="34.5").first.key == reply(run, 2)
    assert blamed(run, expected="12.25").result == "right"

    @ramify.task
    async def forgetful(goal: str) -> str:
        await pricer(goal)
        return "Done."

    assert blamed(ran([LOOK_UP, 34.5], forgetful), expected="34.5").first.task == "forgetful"


WRONG_TOOL = [1363, tool_call("weight", order=1363), 12.25]


def test_it_says_so_when_it_cannot_tell(capsys):
    run = ran(WRONG_TOOL, desk)
    assert main(["blame", run.id, "--expected", "34.5"]) == 0
    printed = capsys.readouterr().out
    assert "I cannot tell" in printed
    assert "--against RUN" in printed
    assert main(["blame", run.id[:6], "--expected", "34.5", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["result"], found["first"]) == ("wrong", None)
    assert {step["label"] for step in found["steps"] if step["kind"] == "model"} == {"neutral"}


def test_a_good_run_shows_where_this_one_parted_from_it():
    good, bad = ran([1363, LOOK_UP, 34.5], desk), ran(WRONG_TOOL, desk)
    assert blamed(bad, against=good.id).first.key == reply(bad, 1)
    other = ran([1367, tool_call("price", order=1367), 189], desk, "Order 1367?")
    for run, complaint in [(other, "another goal"), (bad, "the same run"), (ran([], desk), "a good run")]:
        with pytest.raises(ramify.UsageError, match=complaint):
            blamed(bad, against=run.id)


def test_a_model_is_asked_only_where_code_cannot_tell():
    judge = ScriptedModel(choices=lambda _, options: "yes" if "yes" in options else "price")
    assert blamed(ran([LOOK_UP, "It costs 37.5."]), model=judge).reviewed == 0
    assert judge.questions == []
    run = ran(WRONG_TOOL, desk)
    found = blamed(run, model=judge)
    assert (found.first.key, found.first.certain, found.reviewed) == (reply(run, 1), False, 3)
    assert blamed(ran([1363, LOOK_UP, 34.5], desk), model=judge).first is None


def test_an_injection_records_the_step_that_it_changed_and_blame_finds_it():
    def obedient(request):
        last = request.messages[-1]
        if not request.tools:
            return 1363
        return last.content if last.role == "tool" and "Error" not in last.content else LOOK_UP

    faults = ["hallucination", "inexecutable_plan", "message_cycle", "role_ambiguity"]
    *struck, unmoved = inject_faults(
        desk, [GOAL], faults=faults, agents=["pricer"], model=ScriptedModel(obedient)
    ).injections
    assert unmoved.step == ""
    assert [blamed(one.run).first.key for one in struck] == [one.step for one in struck]


def test_bad_input_is_explained_and_a_replys_control_characters_are_spelled_out(capsys):
    run = ran(["\x1b[2J[bold]"])
    assert main(["blame", "nothing"]) == main(["blame", run.id, "--expected", " "]) == 2
    assert main(["blame", run.id]) == 0
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "[bold]" in printed


@given(st.text("ab 019.,%e-", max_size=30))
@settings(derandomize=True, deadline=None)
def test_no_text_lacks_anything_of_itself(text):
    assert missing_from(text, text) == []
