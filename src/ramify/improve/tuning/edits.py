"""The edits that can be made to a team of agents."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from ramify.agents.agent import Agent, options_of, with_options


class Edit(BaseModel, frozen=True):
    agent: str
    kind: Literal["instruct", "drop", "plan"]
    value: str
    """The text to add, the tool or member to drop, or `true` or `false`."""
    shows: tuple[str, ...] = ()
    """The cases that it gives away, as examples."""

    def __str__(self) -> str:
        if self.kind == "plan":
            return f"{self.agent}: {'plan first' if self.value == 'true' else 'do not plan'}"
        if self.shows:
            return f"{self.agent}: add {len(self.shows)} example{'s' * (len(self.shows) > 1)}"
        return f"{self.agent}: {'drop ' + self.value if self.kind == 'drop' else self.value}"


def agents_in(lead: Agent[Any]) -> dict[str, Agent[Any]]:
    """By name, the lead first."""

    def walk(agent: Agent[Any]) -> Iterator[Agent[Any]]:
        yield agent
        for member in options_of(agent)["team"]:
            yield from walk(member) if isinstance(member, Agent) else ()

    return {agent.name: agent for agent in walk(lead)}


def name_of(tool: object) -> str | None:
    """None for a set of tools."""
    return getattr(tool, "name", None) or getattr(tool, "__name__", None) if callable(tool) else None


def changed_options(agent: Agent[Any], edits: Sequence[Edit]) -> dict[str, Any]:
    options, changed = options_of(agent), dict[str, Any]()
    for edit in (one for one in edits if one.agent == agent.name):
        if edit.kind == "instruct":
            before = changed.get("instructions", options["instructions"])
            changed["instructions"] = f"{before}\n{edit.value}".strip()
        elif edit.kind == "plan":
            changed["plan"] = edit.value == "true"
        for listed in ("tools", "team") if edit.kind == "drop" else ():
            if edit.value in map(name_of, before := changed.get(listed, options[listed])):
                changed[listed] = [one for one in before if name_of(one) != edit.value]
    return changed


def edited(agent: Agent[Any], edits: Sequence[Edit]) -> Agent[Any]:
    changed = changed_options(agent, edits)
    members = [*changed.get("team", options_of(agent)["team"])]
    if (team := [edited(one, edits) if isinstance(one, Agent) else one for one in members]) != members:
        changed["team"] = team
    return with_options(agent, **changed) if changed else agent
