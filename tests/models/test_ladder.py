import pytest

import ramify
from ramify.errors import RequestRefused
from ramify.models import track_record
from ramify.models.registry import resolve_model
from ramify.testing import ScriptedModel


def rungs(small, large=lambda _: "7", **options):
    return ScriptedModel(small, name="small", **options), ScriptedModel(large, name="large")


def is_a_number(reply: str) -> None:
    if not reply.isdecimal():
        raise ramify.Rejected("not a number")


@ramify.task(checks=[is_a_number])
async def count(question: str) -> str:
    return await ramify.ask(question)


@ramify.task
async def count_all(questions: list[str]) -> list[str]:
    return [await count(question) for question in questions]


def test_only_the_task_whose_check_fails_climbs_and_it_starts_afresh():
    small, large = rungs(["1", "many", "3"])
    assert ramify.run(count_all, [*"abc"], model=ramify.Ladder(small, large)).output == ["1", "7", "3"]
    assert large.requests == [small.requests[1]]


def test_the_top_rung_gets_all_the_attempts_and_no_parent_repeats_them():
    @ramify.task(checks=[is_a_number], attempts=2)
    async def twice() -> str:
        return await ramify.ask("?")

    @ramify.task
    async def outer() -> str:
        return await twice()

    small, large = rungs(lambda _: "few", lambda _: "many")
    assert ramify.run(outer, model=ramify.Ladder(small, large), check=False).status == "failed"
    assert (len(small.requests), len(large.requests)) == (1, 2)
    assert "rejected" in large.requests[1].messages[-1].content


def test_a_check_above_lifts_all_that_is_below_it():
    @ramify.task
    async def inner() -> str:
        return f"{await ramify.ask('?')}{ramify.current_model().name == 'large':d}"

    @ramify.task(checks=[is_a_number])
    async def outer() -> str:
        return await inner()

    assert ramify.run(outer, model=ramify.Ladder(*rungs(["few"]))).output == "71"


def test_a_team_that_cannot_tell_climbs():
    @ramify.task
    async def team() -> ramify.Answer:
        return ramify.Answer(text=(text := await ramify.ask("?")), answered=text == "7")

    assert ramify.run(team, model=ramify.Ladder(*rungs(["?"]))).output.text == "7"
    assert ramify.run(team, model=ramify.Ladder(*rungs(["?"], ["!"]))).output.text == "!"


@pytest.mark.parametrize(
    ("effect", "status", "calls"),
    [(None, "failed", 1), ("idempotent", "failed", 1), ("once", "done", 1), ("pure", "done", 2)],
)
def test_a_climb_never_repeats_a_tool_that_may_act(effect, status, calls):
    sent = []

    @ramify.tool(effect=effect)
    def send() -> None:
        sent.append(1)

    @ramify.task(checks=[is_a_number])
    async def job() -> str:
        await send()
        return await ramify.ask("?")

    run = ramify.run(job, model=ramify.Ladder(*rungs(["few"])), check=False)
    assert (run.status, len(sent)) == (status, calls)


def test_a_climb_never_asks_a_remote_agent_again(monkeypatch):
    sent, remote = [], ramify.RemoteAgent("http://127.0.0.1:9", name="clerk", description="Files.")

    async def call(address, goal):
        sent.append(goal)
        return "filed"

    monkeypatch.setattr("ramify.agents.remote.agent.call", call)

    @ramify.task(checks=[is_a_number])
    async def job() -> str:
        await remote("File it.")
        return await ramify.ask("?")

    run = ramify.run(job, model=ramify.Ladder(*rungs(["few"])), check=False)
    assert (run.status, sent) == ("failed", ["File it."])


def test_a_provider_that_is_down_falls_to_the_next_and_is_left_alone():
    small, large = rungs([ramify.ModelError("down")])
    run = ramify.run(count_all, [*"ab"], model=ramify.Ladder(small, large))
    assert run.output == ["7", "7"] and len(small.requests) == 1 and run.usage.model_calls == 3
    assert [node.note for node in run.tree.walk() if node.kind == "model"] == ["large in place of small"] * 2


def test_a_prompt_that_is_too_long_moves_up_alone():
    ladder = ramify.Ladder(*rungs([ramify.PromptTooLong("long"), "2"]))
    assert ramify.run(count_all, [*"ab"], model=ladder).output == ["7", "2"]


def test_when_all_are_down_each_cause_is_named():
    def down(name):
        return lambda _: ramify.ModelError(f"{name} is down")

    with pytest.raises(ramify.ModelError, match="large is down"):
        ramify.run(count, "a", model=ramify.Ladder(*rungs(down("small"), down("large"))))


def test_a_resume_keeps_each_task_on_its_rung():
    small, large = rungs(["few", "few", "3"])
    ladder = ramify.Ladder(small, large)
    paused = ramify.run(count_all, [*"abc"], model=ladder, budget=ramify.Budget(calls=3))
    assert paused.status == "paused"
    run = ramify.resume(paused.id, count_all, model=ladder, budget=ramify.Budget(calls=9))
    assert run.output == ["7", "7", "3"] and (len(small.requests), len(large.requests)) == (3, 2)


def test_a_rung_that_keeps_failing_is_skipped_for_that_task_alone(monkeypatch):
    monkeypatch.setattr(track_record, "_TRIED_ANYWAY", 2**90)

    @ramify.task
    async def chat() -> str:
        return await ramify.ask("?")

    small, large = rungs(lambda _: "few")
    ramify.run(count_all, [*"abcdefgh"], model=ramify.Ladder(small, large))
    ramify.run(count, "later", model=ramify.Ladder(small, large))
    assert (len(small.requests), len(large.requests)) == (4, 9)
    assert ramify.run(chat, model=ramify.Ladder(small, large)).output == "few"


@pytest.mark.parametrize("above", [ramify.ModelError("down"), "many"])
def test_an_outage_is_not_held_against_a_rung(monkeypatch, above):
    monkeypatch.setattr(track_record, "_TRIED_ANYWAY", 2**90)
    for _ in range(4):
        ladder = ramify.Ladder(*rungs(lambda _: ramify.ModelError("down"), lambda _: above))
        assert ramify.run(count, "a", model=ladder, check=False).status == "failed"
    assert ramify.run(count, "a", model=ramify.Ladder(*rungs(["1"]))).output == "1"


def test_a_comma_in_a_key_is_refused_and_no_part_of_the_key_is_shown():
    address = "m@http://127.0.0.1:9/v1?key=abcdefgh"
    for rest in ("hidden", "hidden/more"):
        with pytest.raises(ramify.UsageError, match="%2C") as refusal:
            resolve_model(f"{address},{rest}")
        assert "hidden" not in str(refusal.value)
    name = resolve_model(f"{address}%2Chidden,n@http://127.0.0.1:9/v1").name
    assert name == "m@http://127.0.0.1:9/v1,n@http://127.0.0.1:9/v1"


def test_a_name_with_commas_is_a_ladder_of_those_models_alone(monkeypatch):
    monkeypatch.setenv("RAMIFY_MODEL", "openai:unlisted")
    ladder = resolve_model("owner/small, local")
    assert [one.name for one in ladder.rungs] == [resolve_model(one).name for one in ("owner/small", "local")]
    for bad in ("local,", ",local", "local,,owner/small", "local,local"):
        with pytest.raises(ramify.UsageError, match="ladder"):
            resolve_model(bad)


def test_a_rung_that_declines_one_request_gets_the_next():
    small, large = rungs([RequestRefused("small declined to answer."), "2"])
    assert ramify.run(count_all, [*"ab"], model=ramify.Ladder(small, large)).output == ["7", "2"]
