from contextlib import AsyncExitStack, asynccontextmanager

import pytest

import ramify
from ramify.journal.sqlite import SqliteStore
from ramify.recall.chains.composite import composite
from ramify.recall.chains.finding import find_chains
from ramify.testing import ScriptedModel
from ramify.tools.functions import as_tool


class WithComposites:
    """The tools, and the composites of these chains beside them."""

    acts = True

    def __init__(self, chains, *sources):
        self.chains, self.sources = chains, sources

    def identity(self):
        return "composites"

    @asynccontextmanager
    async def open(self):
        async with AsyncExitStack() as stack:
            tools = []
            for one in self.sources:
                tools += [as_tool(one)] if callable(one) else await stack.enter_async_context(one.open())
            named = {tool.spec.name: tool for tool in tools}
            yield [*tools, *(composite(chain, named) for chain in self.chains)]


@pytest.fixture
def store():
    with SqliteStore() as store:
        yield store


@pytest.fixture
def solve():
    """Runs the agent on a model that gives these replies, and then an answer."""

    def solve(agent, goal, *replies, **options):
        return ramify.run(agent, goal, model=ScriptedModel([*replies, "Done."]), **options)

    return solve


@pytest.fixture
def chains(store):
    return lambda name=None, **options: find_chains(store, name, **options)


@pytest.fixture
def use_composite():
    """What the model is told when it makes the call or writes the plan, and the run."""

    def use(chain, sources, call, *, name="user", grants=None, **options):
        tools, plans = [WithComposites([chain], *sources)], isinstance(call, str)
        agent = ramify.Agent(name, "Helps.", tools=tools, grants=grants, plan=plans)
        model = ScriptedModel([call, "Done."])
        run = ramify.run(agent, f"Do it: {call if plans else call.arguments}", model=model, **options)
        return model.requests[-1].messages[-1].content, run

    return use
