import asyncio
import random

import pytest

import ramify
from ramify.patterns import deliberate, tree_search
from ramify.testing import ScriptedModel


def search(*arguments, **options):
    @ramify.task
    async def root() -> list[tuple[str, float | None, str | None]]:
        return [(one.state, one.score, one.error) for one in await tree_search(*arguments, **options)]

    return ramify.run(root).output


async def letters(word):
    return [word + letter for letter in "abc"] if len(word) < 6 else []


async def likeness(word):
    return sum(1 if ours == theirs else -1 for ours, theirs in zip(word, "cabbac", strict=False))


def test_it_finds_the_best_of_a_thousand_states_in_a_few_trials():
    made = search("", letters, likeness, trials=60, enough=6)
    assert made[0][:2] == ("cabbac", 6) and len(made) < 60


def test_only_the_order_of_scores_counts():
    async def scaled(word):
        return -1e6 / 2 ** await likeness(word)

    assert [one[0] for one in search("", letters, scaled)] == [
        one[0] for one in search("", letters, likeness)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_each_state_is_tried_once_within_the_limits(seed):
    draw, live = random.Random(seed), [0, 0]
    trials, concurrency = draw.choice([1, 7, 100]), draw.choice([1, 3, 8])

    async def expand(word):
        await asyncio.sleep(0)
        return [word + letter for letter in "abc"] if len(word) < 3 else []

    async def score(word):
        live[0] += 1
        live[1] = max(live)
        for _ in range(draw.randrange(1, 9)):
            await asyncio.sleep(0)
        live[0] -= 1
        return draw.random()

    states = [one[0] for one in search("", expand, score, trials=trials, concurrency=concurrency)]
    assert len(states) == len(set(states)) == min(trials, 40)
    assert live[1] <= concurrency and (live[1] > 1 or 1 in (trials, concurrency))


def test_a_state_that_fails_is_listed_last_and_not_expanded():
    async def score(word):
        return float("nan") if word == "b" else 1 / (word != "a")

    made = search("", letters, score, trials=12)
    assert [(one[0], one[1]) for one in made[-2:]] == [("a", None), ("b", None)]
    assert "ZeroDivisionError" in made[-2][2] and all(one[0][:1] in "c" for one in made[:-2])


def test_no_trial_begins_after_the_time_is_up():
    assert search("", letters, likeness, seconds=0) == [("", 0, None)]


def test_a_spent_budget_ends_the_search_with_what_it_has():
    async def score(word):
        return len(await ramify.ask(word or "?"))

    @ramify.task(budget=ramify.Budget(calls=3))
    async def capped() -> list[float | None]:
        return [one.score for one in await tree_search("", letters, score, trials=50)]

    assert ramify.run(capped, model=ScriptedModel(lambda _: "ok")).output == [2, 2, 2, None]


@pytest.mark.parametrize("seed", range(4))
def test_a_resumed_search_repeats_no_trial_whatever_order_they_ended_in(seed):
    draw, scored, failing = random.Random(seed), [], [True]

    @ramify.task
    async def score(word: str) -> float:
        if failing[0] and len(scored) >= 15:
            raise ramify.ModelError("the provider is down")
        for _ in range(draw.randrange(30)):
            await asyncio.sleep(0)
        scored.append(word)
        return draw.random()

    @ramify.task
    async def root() -> list[str]:
        return [one.state for one in await tree_search("", letters, score, trials=30, concurrency=4)]

    first = ramify.run(root, check=False)
    finished = [node.stored_inputs["word"] for node in first.tree.children if node.status == "done"]
    failing[0], scored[:] = False, []
    states = ramify.resume(first.id, root).output
    assert first.status == "failed" and len(set(states)) == 30 and len(scored) == 30 - len(finished)


def test_an_agent_answers_from_the_line_that_its_judge_finds_sound():
    def reply(request):
        asked = request.messages[-1].content
        if "next step" not in asked:
            return 42 if "6 times 7 is 42" in asked else 0
        if "steps so far" not in asked:
            return "Multiply." if "differ" in asked else "Add."
        return "6 times 7 is 42. DONE" if "1. Multiply." in asked else "6 and 7 is 13. DONE"

    @ramify.task
    async def root() -> int:
        return await deliberate(ramify.Agent("solver", "Solves.", output=int), "6 rows of 7?", breadth=2)

    model = ScriptedModel(reply, choices=lambda said, _: "no" if "Add" in said[-1].content else "yes")
    assert ramify.run(root, model=model).output == 42


def test_lines_of_reasoning_that_are_thrown_away_cannot_act():
    @ramify.tool(effect="once")
    def pay(amount: int) -> str:
        return "paid"

    def price(item: str) -> int:
        return 3

    async def sure(goal, steps):
        return 1.0

    @ramify.task
    async def think() -> str:
        return await deliberate(
            ramify.Agent("buyer", "You buy.", tools=[pay, price]), "Buy tea.", judge=sure, breadth=1
        )

    model = ScriptedModel(["It costs 3. DONE", "Bought."])
    ramify.run(think, model=model)
    assert [[tool.name for tool in request.tools] for request in model.requests] == [
        ["price"],
        ["pay", "price"],
    ]
