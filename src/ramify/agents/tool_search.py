"""For an agent with more tools than fit its prompt: the best few for its goal, and one tool for the rest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Protocol, TypeGuard

from pydantic import JsonValue

from ramify.agents.chores import Chore
from ramify.agents.loop import converse
from ramify.agents.role import Assignment, Role
from ramify.kernel.context import grants, note, off_the_loop
from ramify.kernel.errors import Rejected
from ramify.kernel.grants import Authority
from ramify.models.protocol import ToolSpec, is_small_model
from ramify.tools.protocol import Tool, acts, safe_name

_ALWAYS_FIT = 8
_MOST_THAT_FIT = 40
_FOUND_AT_ONCE = 5
_NAME = "use_tool"
_search = Chore("search_tools")
_errand = Chore(_NAME)


class Stock(Protocol):
    """Tools that are searched, and never listed. A toolset gives one in place of its tools."""

    def search(self, query: str, limit: int, authority: Authority) -> list[JsonValue]:
        """What the journal keeps of the best tools that are granted. It blocks."""

    def tool_for(self, found: JsonValue) -> Tool:
        """The same object each time. It needs no index."""


def is_stock(tool: object) -> TypeGuard[Stock]:
    return hasattr(tool, "tool_for")


def fit(role: Role, tools: Collection[Tool]) -> bool:
    """Whether they can all be offered: they are not too many, and take at most a third of the context."""
    if len(tools) <= _ALWAYS_FIT:
        return True
    return len(tools) <= _MOST_THAT_FIT and sum(map(_size, tools)) <= role.selected_model().context_tokens


async def within_reach(
    role: Role, goal: str, tools: Mapping[str, Tool], always: Mapping[str, Tool], *, plans: bool
) -> Mapping[str, Tool]:
    """The tools to offer, besides those offered `always`. In a loop, each search changes the mapping."""
    stocks: list[Stock] = [tool for tool in tools.values() if is_stock(tool)]
    listed = {name: tool for name, tool in tools.items() if not is_stock(tool)}
    if fit(role, listed.values()):
        if not stocks:
            return {**always, **listed}
        always = {**always, **listed}
    else:
        from ramify.recall.catalogue.own_tools import OwnTools

        # A few functions and members are what the agent was built round, however many servers it also has.
        unowned = {name: tool for name, tool in listed.items() if not hasattr(tool, "owner")}
        if len(unowned) <= _ALWAYS_FIT:
            always = {**always, **unowned}
        stocks.insert(0, OwnTools(role.name, {n: tool for n, tool in listed.items() if n not in always}))
    search = _ToolSearch(role, stocks, always, listed)
    await search.find(goal, _FOUND_AT_ONCE * (1 if is_small_model(role.selected_model()) else 2))
    if not plans:
        return search.offered
    return {**search.offered, search.spec.name: _Errand(role, search.spec.name, tools)}


class _ToolSearch:
    """What it finds is offered from the next turn on, so that a model's arguments are held to a schema."""

    ordered = True

    def __init__(
        self, role: Role, stocks: Sequence[Stock], always: Mapping[str, Tool], own: Mapping[str, Tool]
    ) -> None:
        self._role, self._stocks, self._always = role, stocks, always
        self._known = {**always, **own}
        self._renamed: dict[int, Tool] = {}
        self._found: dict[str, Tool] = {}
        """Those on offer, the latest first."""
        self.spec = ToolSpec(
            name=_unused(_NAME, self._known),
            description=(
                "There are many more tools. If none of the others fits, search: `query` says what you need "
                "done. To call a tool that is not listed, give its exact name as `query`, and `arguments`."
            ),
            parameters={
                "type": "object",
                "properties": {
                    "query": {"type": "string"},
                    "arguments": {"type": "object", "additionalProperties": True},
                },
                "required": ["query"],
            },
        )
        self.offered: dict[str, Tool] = {}

    @property
    def returns(self) -> dict[str, JsonValue]:
        return {}

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        query, given = arguments.get("query"), arguments.get("arguments")
        if not isinstance(query, str) or not query.strip():
            raise Rejected(f"{self.spec.name} takes a query, as text: what you need done.")
        named = self._known.get(query.strip())
        if named is None:
            found = await self.find(query, _FOUND_AT_ONCE)
        else:
            self._offer(found := [named])
            if isinstance(given, dict):
                return await named.call(given)
        if not found:
            return "No tool was found. Search with other words, or answer that you have no tool for it."
        lines = (f"- {tool.spec.name}: {' '.join(tool.spec.description.split()):.200}" for tool in found)
        return "\n".join(["Nothing is done yet. You now have these tools, so call one that fits:", *lines])

    async def find(self, query: str, limit: int) -> list[Tool]:
        async def search() -> list[list[JsonValue]]:
            note(query)
            return [await off_the_loop(one.search, query, limit, grants()) for one in self._stocks]

        rankings = await _search(search, query=query, limit=limit)
        tools = [
            self._with_own_name(stock.tool_for(found))
            for row in zip_longest(*rankings)
            for stock, found in zip(self._stocks, row, strict=True)
            if found is not None
        ][:limit]
        self._offer(tools)
        return [tool for tool in tools if tool.spec.name in self.offered]

    def _with_own_name(self, tool: Tool) -> Tool:
        """A catalogue's tool may have a namesake, there or among the agent's own."""
        name = tool.spec.name
        if name != self.spec.name and self._known.setdefault(name, tool) is tool:
            return tool
        if id(tool) not in self._renamed:
            wanted = safe_name(f"{getattr(tool, 'owner', '')}_{name}")
            name = _unused(wanted, {*self._known, self.spec.name})
            self._known[name] = self._renamed[id(tool)] = _Renamed(tool, name)
        return self._renamed[id(tool)]

    def _offer(self, tools: Sequence[Tool]) -> None:
        """Those found longest ago make room."""
        share = self._role.selected_model().context_tokens
        room = max(share - sum(map(_size, self._always.values())), share // 3)
        latest = {tool.spec.name: tool for tool in (*tools, *self._found.values())}
        self._found = {}
        for name, tool in latest.items():
            has_room = len(self._found) < 3 * _FOUND_AT_ONCE and _size(tool) <= room
            if name not in self._always and (has_room or not self._found):
                self._found[name] = tool
                room -= _size(tool)
        self.offered.clear()
        self.offered |= {**self._always, **self._found, self.spec.name: self}


class _Renamed:
    def __init__(self, tool: Tool, name: str) -> None:
        self.spec = tool.spec.model_copy(update={"name": name})
        self.returns, self.ordered, self._tool = tool.returns, tool.ordered, tool

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        return await self._tool.call(arguments)


class _Errand:
    """A plan is written before a search could answer. So its step says what it needs, and a loop does it."""

    takes_material = True

    def __init__(self, role: Role, name: str, tools: Mapping[str, Tool]) -> None:
        self._role = replace(role, description="Do the goal that you are given, and only that.", output=str)
        self._tools = tools
        self.ordered = any(tool.ordered for tool in tools.values())
        self.acts = any(map(acts, tools.values()))
        self.spec = ToolSpec(
            name=name,
            description="For a step that no other tool here can do. It finds one among many, and calls it.",
            parameters={"type": "object", "properties": {"goal": {"type": "string"}}, "required": ["goal"]},
        )

    @property
    def returns(self) -> dict[str, JsonValue]:
        return {}

    async def call(
        self, arguments: Mapping[str, JsonValue], material: Mapping[str, str] | None = None
    ) -> JsonValue:
        goal = arguments.get("goal")
        if not isinstance(goal, str) or not goal.strip():
            raise Rejected(f"{self.spec.name} needs a goal.")

        async def work() -> JsonValue:
            offered = await within_reach(self._role, goal, self._tools, {}, plans=False)
            result: JsonValue = await converse(self._role, Assignment(goal, material=material or {}), offered)
            return result

        return await _errand(work, goal=goal, material=material)


def _size(tool: Tool) -> int:
    """In characters, which are about three to a token."""
    return len(tool.spec.model_dump_json())


def _unused(name: str, taken: Collection[str]) -> str:
    names = (f"{name[:58]}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(one for one in names if one not in taken)
