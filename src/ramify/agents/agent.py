"""`Agent`: a task whose body is a model's work on a goal."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from ramify.agents.briefing import DATA_RANKS_LOWEST, opening, ruling
from ramify.agents.chores import agents_above, rely_on_agents_above
from ramify.agents.follow_up import earlier_turns
from ramify.agents.loop import converse
from ramify.agents.role import Assignment, Role
from ramify.agents.tool_search import fit, is_stock
from ramify.agents.work import work
from ramify.errors import UsageError
from ramify.kernel.artifact import Artifact
from ramify.kernel.budget import Budget
from ramify.kernel.grants import Grants
from ramify.kernel.scope import current_place
from ramify.kernel.task import Task
from ramify.models.images import as_image
from ramify.models.protocol import Message, Model
from ramify.tools.functions import UNLISTED, TaskTool, as_tool
from ramify.tools.protocol import Tool, Toolset, acts

if TYPE_CHECKING:
    import typing_extensions

    from ramify.recall.experience.lessons import Experience
    from ramify.recall.memory.scope import Memory

    R = typing_extensions.TypeVar("R", default=str)
else:
    R = TypeVar("R")


class Agent(Task[..., R]):
    """A task that takes a goal. It may also be given `images`, `material` (texts to work from, by name), and
    `after` (the id of a finished run, or messages, to carry on from). docs/agents.md explains each option.
    """

    def __init__(
        self,
        name: str,
        description: str,
        *,
        instructions: str = "",
        rules: Mapping[str, str] | None = None,
        tools: Sequence[Callable[..., Any] | Toolset] = (),
        team: Sequence[Task[..., Any]] = (),
        output: "typing_extensions.TypeForm[R]" = str,  # type: ignore[assignment]
        checks: Sequence[Callable[..., Any]] = (),
        attempts: int | None = None,
        plan: bool | None = None,
        delegation: int = 0,
        asks: bool = False,
        memory: "Memory | Callable[[], Memory] | None" = None,
        experience: "Experience | None" = None,
        model: str | Model | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
        max_tokens: int = 1024,
        max_turns: int = 20,
        timeout: float | None = None,
        budget: Budget | None = None,
        grants: Grants | None = None,
        version: str | int | None = None,
    ) -> None:
        self._options = {
            option: value for option, value in locals().items() if option not in ("self", "__class__")
        }
        self._role = Role(
            name=name,
            description=description,
            instructions=instructions,
            rules={} if rules is None else rules,
            output=output,
            model=model,
            temperature=temperature,
            seed=seed,
            max_tokens=max_tokens,
            max_turns=max_turns,
            plan=plan,
            delegation=delegation,
            asks=asks,
        )
        _refuse_bad_options(self._role, tools, team)
        self._toolsets = [one for one in tools if isinstance(one, Toolset)]
        self._callables = [as_tool(one) for one in (*tools, *team) if not isinstance(one, Toolset)]
        self._leads, self._memory, self._experience = bool(team), memory, experience
        if memory is not None or experience is not None:
            _refuse_bad_recall(name, memory, experience)

        async def body(
            goal: str,
            images: Annotated[Sequence[Path | Artifact], UNLISTED] = (),
            material: Annotated[dict[str, str] | None, UNLISTED] = None,
            after: Annotated[str | list[Message] | None, UNLISTED] = None,
        ) -> Any:
            if not isinstance(goal, str) or not goal.strip():
                raise UsageError(f"{name} needs a goal, as text, not {goal!r:.200}.")
            earlier = await earlier_turns(after) if isinstance(after, str) else after or ()
            return await self._work(Assignment(goal, [*map(as_image, images)], material or {}, earlier))

        defined_in = sys._getframe(1).f_globals
        body.__annotations__["return"] = output
        body.__name__ = body.__qualname__ = name
        body.__doc__, body.__module__ = description, defined_in.get("__name__", "__main__")
        tries = (3 if checks else 1) if attempts is None else attempts
        super().__init__(
            body,
            checks=checks,
            attempts=tries,
            timeout=timeout,
            budget=budget,
            grants=grants,
            version=version,
        )
        self.namespace = defined_in

    def __repr__(self) -> str:
        return f"<agent {self.name}>"

    def fingerprinted(self) -> tuple[object, ...]:
        role = replace(self._role, model=getattr(self._role.model, "name", self._role.model))
        tasks = [(tool.task, tool.task.__doc__) for tool in self._callables]
        recall = [getattr(one, "scope", one) for one in (self._memory, self._experience) if one is not None]
        toolsets = [one.identity() for one in self._toolsets]
        return (*super().fingerprinted()[1:], role, tasks, toolsets, *recall)

    @property
    def _acts(self) -> bool:
        return any(map(acts, self._callables)) or any(toolset.acts for toolset in self._toolsets)

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        return self._named(self._callables)

    async def _work(self, assignment: Assignment) -> Any:
        step = current_place(self.name)[0].step
        assert step is not None
        rely_on_agents_above()
        role = self._role
        if self._memory is not None:
            from ramify.agents.remembering import with_memories

            assignment = await with_memories(role, assignment, self._memory)
        if not (
            self._leads
            or self._experience
            or self._toolsets
            or role.rules
            or role.plan
            or role.delegation
            or role.asks
            or step.authority
            or not fit(role, self._callables)
        ):
            return await converse(role, assignment, self._by_name)
        token = agents_above.set({**agents_above.get({}), self.identity: step.fingerprint})
        try:
            async with AsyncExitStack() as stack:
                tools: list[Tool] = [*self._callables]
                for toolset in self._toolsets:
                    tools += await stack.enter_async_context(toolset.open())
                if step.authority is not None:  # the kernel would refuse the others, so they are not offered
                    allows = step.authority.allows_tool
                    tools = [one for one in tools if _is_member(one) or is_stock(one) or allows(_name(one))]
                return await work(self._role, assignment, self._named(tools), self._leads, self._experience)
        finally:
            agents_above.reset(token)

    def _named(self, tools: Iterable[Tool]) -> dict[str, Tool]:
        named: dict[str, Tool] = {}
        for tool in tools:
            if named.setdefault(tool.spec.name, tool) is not tool:
                raise UsageError(f"{self.name} has two tools or members called {tool.spec.name}. Rename one.")
        return named


def with_tools(agent: Agent[R], *more: Toolset) -> Agent[R]:
    return with_options(agent, tools=[*options_of(agent)["tools"], *more])


def only_reading(agent: Agent[R]) -> Agent[R]:
    """Without the tools and members that may act, and with nothing to remember or learn."""
    tools, team = (
        [
            one
            for one in agent._options[option]
            if not (one.acts if isinstance(one, Toolset) else acts(as_tool(one)))
        ]
        for option in ("tools", "team")
    )
    return with_options(agent, tools=tools, team=team, memory=None, experience=None)


def options_of(agent: Agent[Any]) -> Mapping[str, Any]:
    return agent._options


def with_options(agent: Agent[R], **changed: Any) -> Agent[R]:
    return Agent(**{**agent._options, **changed})


def turn_of(agent: Agent[Any], goal: str, earlier: Sequence[Message]) -> list[Message]:
    """The prompt with which the agent takes up a conversation, for the next one to begin with."""
    method = DATA_RANKS_LOWEST if agent._callables or agent._toolsets else ""
    with ruling(agent._role):
        first, *rest = opening(agent._role, Assignment(goal, earlier=earlier), method)
    return [first, *(message.model_copy(update={"stable": False}) for message in rest)]


def _is_member(tool: Tool) -> bool:
    return isinstance(tool, TaskTool) and tool.task.kind != "tool"


def _name(tool: Tool) -> str:
    return tool.task.name if isinstance(tool, TaskTool) else tool.spec.name


def _refuse_bad_options(role: Role, tools: object, team: object) -> None:
    for option in ("name", "description"):
        if not isinstance(text := getattr(role, option), str) or not text.strip():
            raise UsageError(f"an agent's {option} must be some text, not {text!r}.")
    if not isinstance(role.instructions, str):
        raise UsageError(f"the instructions of {role.name} must be text, not {role.instructions!r}.")
    rules = role.rules
    if not isinstance(rules, Mapping) or not all(isinstance(text, str) for text in (*rules, *rules.values())):
        raise UsageError(
            f"the rules of {role.name} must be texts by topic, like {{'currency': 'Use euros.'}}."
        )
    for option, least in (("max_tokens", 1), ("max_turns", 1), ("delegation", 0)):
        if not isinstance(number := getattr(role, option), int) or number < least:
            raise UsageError(f"{option} must be a whole number, {least} or more, not {number!r}.")
    if not isinstance(role.temperature, int | float) or not role.temperature >= 0:
        raise UsageError(f"temperature must be a number, 0 or more, not {role.temperature!r}.")
    if not isinstance(tools, list | tuple) or not all(callable(t) or isinstance(t, Toolset) for t in tools):
        raise UsageError(f"the tools of {role.name} must be a list of functions, not {tools!r}.")
    if not isinstance(team, list | tuple) or not all(isinstance(member, Task) for member in team):
        raise UsageError(f"the team of {role.name} must be a list of agents and tasks, not {team!r}.")


def _refuse_bad_recall(name: str, memory: object, experience: object) -> None:
    from ramify.recall.experience.lessons import Experience
    from ramify.recall.memory.scope import Memory

    if not (memory is None or isinstance(memory, Memory) or callable(memory)):
        raise UsageError(f'the memory of {name} must be like ramify.Memory("ann"), not {memory!r}.')
    if not (experience is None or isinstance(experience, Experience)):
        raise UsageError(f"the experience of {name} must be like ramify.Experience(), not {experience!r}.")
