import asyncio
import json
import random
from collections import Counter

import pytest
from pydantic import BaseModel

import ramify
from ramify.cli.main import main
from ramify.dispatch.forking import fork
from ramify.dispatch.kept_files import file_as_written
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import find_run
from ramify.journal.summary import summarise
from ramify.testing import ScriptedModel

calls = Counter()
ECHO = ScriptedModel(lambda request: request.messages[-1].content.upper(), choices=lambda *_: "a")


def count(name):
    calls[name] += 1


@pytest.fixture(autouse=True)
def _no_calls_yet():
    calls.clear()
    ECHO.requests.clear()


def forked(run, node, output=None, **inputs):
    with SqliteStore() as store:
        record = asyncio.run(fork(store, find_run(store, run.id), node, inputs, output))
    calls.clear()
    ECHO.requests.clear()
    return ramify.resume(record.id, check=False)


def key_of(run, name, at=0):
    return [node.key for node in run.tree.walk() if node.name == name][at]


def is_small(result: int) -> None:
    if result > 1000:
        raise ramify.Rejected("too large")


@ramify.task(checks=[is_small])
async def square(number: int) -> int:
    count(f"square {number}")
    return number * number


@ramify.task
async def describe(number: int) -> str:
    return await ramify.ask(f"n{number}", model=ECHO)


@ramify.task
async def chain(number: int, label: str) -> str:
    return f"{label}{await describe(await square(number))}"


@ramify.task
async def chains(numbers: list[int]) -> list[str]:
    return await ramify.map(lambda number: chain(number, ""), numbers)


def test_an_edited_output_reruns_only_what_depends_on_it():
    run = ramify.run(chains, [1, 2, 3])
    edited = forked(run, key_of(run, "square", 1), "7")
    assert edited.output == ["N1", "N7", "N9"]
    assert (dict(calls), len(ECHO.requests), edited.usage.model_calls) == ({}, 1, 1)
    assert ramify.resume(run.id).output == ["N1", "N4", "N9"]


def test_an_edited_input_keeps_the_steps_below_that_it_does_not_touch():
    run = ramify.run(chains, [1, 2])
    edited = forked(run, key_of(run, "chain"), label="first ")
    assert (edited.output, dict(calls), ECHO.requests) == (["first N1", "N4"], {}, [])
    again = forked(edited, key_of(run, "chain"), number="5")
    assert (again.output, dict(calls)) == (["first N25", "N4"], {"square 5": 1})
    assert forked(again, "chains", numbers="[1, 2, 3]").output == ["first N25", "N4", "N9"]


def test_a_fork_outlives_its_source():
    run = ramify.run(chain, 2, "long " * 100)
    edited = forked(run, "square", "3")
    with SqliteStore() as store:
        store.delete(run.id)
    assert ramify.resume(edited.id).output == "long " * 100 + "N3"


def test_an_edited_output_still_has_to_pass_its_checks_and_its_type():
    run = ramify.run(chain, 2, "")
    assert str(forked(run, "square", "5000").error) == "too large"
    assert "as edited, the result of square is not a valid int" in str(forked(run, "square", '"x"').error)


def test_a_prompt_or_a_reply_can_be_edited():
    run = ramify.run(chain, 2, "")
    assert forked(run, "call 1", **{"message 0": "other"}).output == "OTHER"
    edited = forked(run, "call 1", "my own words")
    assert (edited.output, ECHO.requests, edited.usage.model_calls) == ("my own words", [], 0)


@ramify.task
async def pick() -> str:
    odds = await ramify.choose("Which?", ["a", "b"], model=ECHO)
    return max(odds, key=odds.get)


def test_a_choice_is_edited_by_naming_an_option():
    run = ramify.run(pick)
    assert (run.output, forked(run, "choose", "b").output) == ("a", "b")
    with pytest.raises(ramify.UsageError, match="give one of: a, b"):
        forked(run, "choose", "c")


def is_lower(result: str) -> None:
    if not result.islower():
        raise ramify.Rejected("it shouts")


@ramify.task(checks=[is_lower], attempts=2)
async def whisper() -> str:
    return await ramify.ask("hush", model=ECHO)


def test_an_edit_in_a_rejected_attempt_makes_that_attempt_again():
    run = ramify.run(whisper, check=False)
    assert run.status == "failed"
    edited = forked(run, "call 1", "hush")
    assert (edited.output, edited.tree.failed_attempts) == ("hush", {})
    assert [child.superseded for child in edited.tree.children] == [False, True]
    with pytest.raises(ramify.UsageError, match="no longer called"):
        forked(edited, "call 2", "x")


@ramify.tool(effect="once")
def pay(amount: int) -> str:
    count("pay")
    return f"paid {amount}"


@ramify.task
async def settle(note: str) -> str:
    return f"{await describe(1)} {await pay(5)} {note}"


@ramify.task
async def settle_after(number: int) -> str:
    return await settle(str(await square(number)))


def test_a_fork_does_not_repeat_what_may_happen_only_once():
    edited = forked(ramify.run(settle_after, 2), "square", "9")
    assert (edited.output, dict(calls)) == ("N1 paid 5 9", {})


@ramify.tool(reaches="host")
def fetch(host: str) -> str:
    return host


@ramify.task(grants=ramify.Grants(hosts=["a.test"]))
async def fenced() -> str:
    return await fetch("a.test")


def test_an_edited_input_is_held_to_the_grants():
    assert isinstance(forked(ramify.run(fenced), "fetch", host="b.test").error, ramify.Denied)


class Sum(BaseModel):
    value: int
    parts: list["Sum"]


def total(tree):
    return tree.value + sum(map(total, tree.parts))


@ramify.task
async def add_up(tree: Sum) -> int:
    count(tree.value)
    return tree.value + sum(await ramify.map(add_up, tree.parts))


@pytest.mark.parametrize("seed", range(8))
def test_in_any_tree_only_the_nodes_above_the_edit_run_again(seed):
    draw, trees, above = random.Random(seed), [Sum(value=0, parts=[])], {0: []}
    for value in range(1, 25):
        parent = draw.choice(trees)
        parent.parts.append(child := Sum(value=value, parts=[]))
        trees.append(child)
        above[value] = [parent.value, *above[parent.value]]
    run, chosen = ramify.run(add_up, trees[0]), draw.choice(trees)
    node = run.tree
    for parent, child in zip(path := [*above[chosen.value][::-1], chosen.value], path[1:], strict=False):
        node = node.children[[part.value for part in trees[parent].parts].index(child)]
    assert forked(run, node.key, "1000").output == total(trees[0]) - total(chosen) + 1000
    assert sorted(calls.elements()) == sorted(above[chosen.value])


TEAM = """
import pathlib, ramify

@ramify.task
async def word(goal: str) -> str:
    return goal

@ramify.task
async def team(job: ramify.Job) -> ramify.Answer:
    text = "+".join([*(turn.goal for turn in job.earlier), await word(job.goal)])
    file = pathlib.Path(job.out or ".", "said.txt")
    file.write_text(text)
    return ramify.Answer(text=text, files=[str(file)])
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "forked_team.py").write_text(TEAM)

    def command(*arguments):
        status = main([*arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command


def test_the_command_forks_and_the_source_keeps_its_files(command, tmp_path):
    _, first = command("run", "old", "--team", "forked_team:team", "--out", ".")
    status, second = command("fork", first["run"], "team", "--input", "job.goal=new")
    assert (status, second["answer"], (tmp_path / "said.txt").read_text()) == (0, "new", "new")
    assert [run["goal"] for run in command("runs")[1]["runs"]] == ["new", "old"]
    assert command("run", "next", "--after", second["run"])[1]["answer"] == "new+next"
    with SqliteStore() as store:
        summary = summarise(store, find_run(store, first["run"]))
    assert file_as_written(summary, first["files"][0]).read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "--output", "1"], "has no node 'nowhere'"),
        (["word", "--input", "gaol=x"], "word has no 'gaol' to edit. It has: goal."),
        (["team", "--input", "job.goal.x=1"], "goal has no 'x' to edit"),
        (["team", "--input", "job.earlier=oops"], "job.earlier must be JSON"),
        (["word", "--output-file", "missing.txt"], "cannot read missing.txt"),
        (["word"], "one of the arguments"),
    ],
)
def test_a_bad_edit_is_refused_before_any_run_is_made(command, arguments, message):
    _, first = command("run", "old", "--team", "forked_team:team")
    status, said = command("fork", first["run"], *arguments)
    assert (status, len(command("runs")[1]["runs"])) == (2, 1)
    assert message in said["answer"]


@ramify.tool(effect="idempotent")
def keyed(number: int) -> str:
    return ramify.idempotency_key()


@ramify.task
async def drawn(number: int) -> list[float | str]:
    await square(number)
    return [ramify.random(), await keyed.keyed(str(await square(number)))(0)]


def test_a_fork_of_a_fork_draws_the_same_numbers_and_gives_services_the_same_keys():
    first = ramify.run(drawn, 2)
    second = forked(first, key_of(first, "square", 1), output="9")
    third = forked(second, key_of(second, "square", 1), output="16")
    assert first.output == second.output == third.output != ramify.run(drawn, 2).output
