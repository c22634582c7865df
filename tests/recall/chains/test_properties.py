"""Random data-flow programs are recovered from the journal, and do the same on input that was never seen."""

import hashlib
import json
import random

import pytest

import ramify
from ramify.recall.chains.chain import Chain
from ramify.recall.chains.chain_skill import skill_of
from ramify.recall.chains.composite import composite
from ramify.recall.chains.finding import recurring
from ramify.recall.chains.source import program_in
from ramify.recall.chains.wording import literal
from ramify.testing import ScriptedModel, tool_call
from ramify.tools.functions import as_tool

AWKWARD = [
    '"',
    "'",
    '"""',
    "\\",
    "{",
    "}",
    "{0}",
    "\n",
    "\r",
    "\x00",
    "\u2028",
    "é",
    "\x1b[2J",
    "#",
    " ",
    "```",
]
KEYS = ["id", "a b", 'say "hi"', "class", "{x}", "it's\n"]


def result_of(name, arguments):
    word = hashlib.sha256(json.dumps([name, arguments], sort_keys=True).encode()).hexdigest()
    return {
        **{key: f"k{word[8 * at : 8 * at + 8]}" for at, key in enumerate(KEYS)},
        "rows": [{"n": int(word[48:52], 16) + 0.5}, {"n": int(word[52:56], 16) + 0.25}],
        "json": json.dumps({"inner": f"j{word[56:]}"}),
        "ok": True,
        "page": 1,
        "note": "",
    }


def random_source(rng, step, nested=False):
    """A function of the goal's words and the results so far."""
    kind = rng.choice(
        ["word", "constant", *["link", "link"] * bool(step), *["text", "list"] * (step and not nested)]
    )
    if kind == "word":
        at = rng.randrange(3)
        return lambda words, results: words[at]
    if kind == "constant":
        value = rng.choice([1, True, "", 10, None, "fixed", rng.choice(AWKWARD)])
        return lambda words, results: value
    if kind == "link":
        return random_link(rng, step)
    link, other = random_link(rng, step), random_source(rng, step, nested=True)
    if kind == "list":
        return lambda *known: [other(*known), {"key": link(*known)}]
    before, after = ("".join(rng.choices(AWKWARD, k=3)) for _ in range(2))
    return lambda *known: f"{before} {link(*known)} {after}"


def random_link(rng, step):
    earlier, key, row = rng.randrange(step), rng.choice([*KEYS, "rows", "json"]), rng.randrange(2)

    def link(words, results):
        value = results[earlier][key]
        return value[row]["n"] if key == "rows" else json.loads(value)["inner"] if key == "json" else value

    return link


def calls_of(program, words):
    calls, results = [], []
    for name, sources in program:
        calls.append((name, {argument: source(words, results) for argument, source in sources.items()}))
        results.append(result_of(*calls[-1]))
    return calls


@pytest.mark.parametrize("seed", [*range(15), 34])
def test_a_random_program_is_recovered(seed, store):
    rng, made = random.Random(seed), []

    def new_tool(name):
        async def body(a, b):
            made.append((name, {"a": a, "b": b}))
            return result_of(name, {"a": a, "b": b})

        return ramify.tool(effect=rng.choice(["pure", None]), name=name)(body)

    tools = [new_tool(f"tool_{number}") for number in range(rng.randint(2, 6))]
    program = [
        (tool.name, {"a": random_source(rng, at), "b": random_source(rng, at)})
        for at, tool in enumerate(tools)
    ]
    program[0][1]["a"] = lambda words, results: words[0]
    agent = ramify.Agent("agent", "Helps.", tools=tools)
    goals = [[f"w{rng.getrandbits(32):x}" for _ in range(3)] for _ in range(rng.randint(4, 6))]
    unseen = goals.pop()
    for words in goals:
        replies = [tool_call(name, **arguments) for name, arguments in calls_of(program, words)]
        ramify.run(agent, " ".join(words), model=ScriptedModel([*replies, "Done."]))

    (found,) = recurring(store, "agent", seconds=600)
    chain = Chain.model_validate_json(found.chain.model_dump_json())
    assert (chain.support, chain.held_out) == (len(goals), int(len(goals) > 3))
    expected = calls_of(program, unseen)
    used = [word for word in unseen if word in json.dumps(expected)]
    in_order = sorted(used, key=json.dumps(expected).index)
    given = dict(zip([parameter.name for parameter in chain.parameters], in_order, strict=True))
    named = {tool.name: as_tool(tool) for tool in tools}
    as_source = program_in(skill_of(store, found).source)

    @ramify.task
    async def both() -> None:
        await composite(chain, named).call(given)
        await as_source(given, lambda tool, /, **arguments: named[tool].call(arguments))

    made.clear()
    ramify.run(both)
    assert json.dumps(made) == json.dumps(expected * 2)


def test_any_value_is_written_as_itself():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices([*AWKWARD, "\ud800", "\\N{", chr(rng.randrange(0x3000))], k=6))
        value = {text: [text, rng.random(), float("inf"), None, True]}
        assert eval(literal(value)) == value
