"""A team declared in YAML. docs/agents.md gives the format."""

import os
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, create_model

import ramify
from ramify.agents.agent import Agent
from ramify.agents.remote.agent import RemoteAgent
from ramify.dispatch.job_tools import JobSandbox, as_member, takes_job
from ramify.dispatch.teams import import_object, installed_teams, load_task
from ramify.errors import UsageError
from ramify.files.yaml_nodes import Document, suggestion
from ramify.kernel.budget import Budget
from ramify.kernel.grants import Grants
from ramify.kernel.task import Task
from ramify.models.outputs import output_format
from ramify.tools.mcp.toolset import McpServers
from ramify.tools.openapi.toolset import OpenApi
from ramify.tools.protocol import Toolset

T = TypeVar("T")

_VERSION = "1"
_TYPES = {"str": str, "int": int, "float": float, "bool": bool}
_TEXTS = ("description", "instructions", "model")
_COUNTS = ("attempts", "delegation", "max_tokens", "max_turns", "seed")
_NUMBERS = ("temperature", "timeout")
_FLAGS = ("plan", "asks")
_OPTIONS = (
    *_TEXTS,
    "rules",
    "tools",
    "mcp",
    "openapi",
    "catalogue",
    "memory",
    "experience",
    "team",
    "output",
    "checks",
    "budget",
    "grants",
    *_COUNTS,
    *_NUMBERS,
    *_FLAGS,
)
_REMOTE_OPTIONS = ("url", "description", "token", "timeout")
_API_OPTIONS = ("document", "base_url", "auth", "approval", "timeout", "prefix")


def load_agent(file: str | os.PathLike[str]) -> Agent[Any]:
    """The lead of the team that a YAML file declares."""
    return TeamFile(Path(file)).lead


class TeamFile:
    def __init__(self, file: Path) -> None:
        self._document = document = Document(file, "team", "List the team's members under `agents:`.")
        self._folder = file.absolute().parent
        self._built: dict[str, Task[..., Any]] = {}
        self._building: list[str] = []
        self.uses_files = False
        top = document.fields(document.root, "a team file", ("version", "lead", "agents"))
        if "version" in top and document.text(top["version"], "version") != _VERSION:
            document.refuse(
                top["version"], f"this Ramify reads version {_VERSION}. Write that, or upgrade Ramify."
            )
        self._declared = document.fields(top["agents"], "agents") if "agents" in top else {}
        if not self._declared:
            document.refuse(document.root, "no agent is declared. List them under `agents:`, by name.")
        self.names = [*self._declared]
        for name in self._declared:
            self._agent(name)
        lead = document.text(top["lead"], "lead") if "lead" in top else self._first_in_no_team()
        if lead not in self._built:
            document.refuse(top["lead"], f"there is no agent {lead!r}. {suggestion(lead, self._built)}")
        if not isinstance(found := self._built[lead], Agent):
            where = top.get("lead", self._declared[lead])
            document.refuse(where, f"{lead} is a remote agent, so it cannot lead. Put it in an agent's team.")
        self.lead: Agent[Any] = found

    def _first_in_no_team(self) -> str:
        teams = [self._document.fields(node, name).get("team") for name, node in self._declared.items()]
        members = {item.value for team in teams if team is not None for item in self._document.items(team)}
        free = [name for name in self._declared if name not in members]
        return next((name for name in free if isinstance(self._built[name], Agent)), free[0])

    def _agent(self, name: str) -> Task[..., Any]:
        if name in self._built:
            return self._built[name]
        document, node = self._document, self._declared[name]
        if "url" in document.fields(node, f"the agent {name}"):
            return self._built.setdefault(name, self._remote_agent(name, node))
        given = document.fields(node, f"the agent {name}", _OPTIONS)
        if "description" not in given:
            document.refuse(node, f"{name} needs a `description:` that says what it does.")
        self._building.append(name)
        options = {option: self._option(option, value) for option, value in given.items()}
        self._building.pop()
        options["tools"] = [
            one for kind in ("tools", "mcp", "openapi", "catalogue") for one in options.pop(kind, ())
        ]
        self._built[name] = self._at(node, lambda: Agent(name, **options))
        return self._built[name]

    def _remote_agent(self, name: str, node: yaml.Node) -> RemoteAgent:
        given = self._document.fields(node, f"the remote agent {name}", _REMOTE_OPTIONS)
        options: dict[str, Any] = {
            option: self._option(option, value) if option == "timeout" else self._document.text(value, option)
            for option, value in given.items()
        }
        return self._at(node, lambda: RemoteAgent(options.pop("url", ""), name=name, **options))

    def _option(self, option: str, node: yaml.Node) -> Any:
        document = self._document
        if option in _TEXTS:
            return document.text(node, option)
        if option in _FLAGS:
            return document.flag(node, option)
        if option in _COUNTS or option in _NUMBERS:
            number = document.number(node, option, whole=option in _COUNTS)
            if not number and option in ("attempts", "max_tokens", "max_turns", "timeout"):
                document.refuse(node, f"{option} must be above 0.")
            return number
        if option == "catalogue":
            return [ramify.Catalogue()] if document.flag(node, option) else []
        if option in ("memory", "experience"):
            kind, scope = getattr(ramify, option.title()), document.text(node, f"the scope of {option}")
            return (
                None
                if scope == "false"
                else self._at(node, lambda: kind("default" if scope == "true" else scope))
            )
        if option == "rules":
            return {
                topic: document.text(rule, "a rule") for topic, rule in document.fields(node, "rules").items()
            }
        if option == "output":
            output = self._type(node, 0)
            self._at(node, lambda: output_format(output))
            return output
        if option == "budget":
            limits = document.fields(node, "a budget", [field.name for field in fields(Budget)])
            return Budget(**{name: document.number(limit, name) for name, limit in limits.items()})
        if option == "grants":
            return self._grants(node)
        if option == "openapi":
            return [self._api(item) for item in document.items(node)]
        read = {"tools": self._tool, "mcp": self._servers, "team": self._member, "checks": self._function}[
            option
        ]
        return [read(item, document.text(item, f"each of the {option}")) for item in document.items(node)]

    def _tool(self, node: yaml.Node, name: str) -> object:
        if name == "python":
            self.uses_files = True
            return JobSandbox()
        return self._function(node, name)

    def _servers(self, node: yaml.Node, name: str) -> object:
        return self._at(node, lambda: McpServers(self._folder / os.path.expanduser(name)))  # noqa: PTH111

    def _api(self, node: yaml.Node) -> OpenApi:
        document = self._document
        is_path = isinstance(node, yaml.ScalarNode)
        given = {"document": node} if is_path else document.fields(node, "an API", _API_OPTIONS)
        if "document" not in given:
            document.refuse(node, "an API needs a `document:`, the path of its OpenAPI file.")
        read: dict[str, Callable[[yaml.Node], Any]] = {
            "auth": self._auth,
            "approval": lambda value: document.flag(value, "approval"),
            "timeout": lambda value: self._option("timeout", value),
        }
        options: dict[str, Any] = {
            name: read[name](value) if name in read else document.text(value, name)
            for name, value in given.items()
        }
        if "://" in (name := options.pop("document")):
            document.refuse(given["document"], "an API's document must be a file. Download it.")
        return self._at(node, lambda: OpenApi(self._folder / os.path.expanduser(name), **options))  # noqa: PTH111

    def _auth(self, node: yaml.Node, depth: int = 0) -> object:
        if depth == 2 or not isinstance(node, yaml.MappingNode):
            return self._document.text(node, "a secret")
        return {name: self._auth(one, depth + 1) for name, one in self._document.fields(node, "auth").items()}

    def _member(self, node: yaml.Node, name: str) -> Task[..., Any]:
        if name in self._building:
            chain = " -> ".join([*self._building[self._building.index(name) :], name])
            self._document.refuse(node, f"an agent cannot be in its own team: {chain}. Remove one link.")
        if name in self._declared:
            return self._agent(name)
        if ":" not in name and name not in installed_teams():
            known = [*self._declared, *installed_teams()]
            self._document.refuse(node, f"there is no agent or team {name!r}. {suggestion(name, known)}")
        team = self._at(node, lambda: load_task(name, self._folder))
        self.uses_files |= takes_job(team)
        return as_member(name.rpartition(":")[2], team)

    def _function(self, node: yaml.Node, name: str) -> Any:
        if ":" not in name:
            self._document.refuse(
                node,
                f"{name!r} is not known. Name your own as module:name. The one built-in tool is `python`.",
            )
        found = self._at(node, lambda: import_object(name, self._folder))
        if not callable(found) and not isinstance(found, Toolset):
            self._document.refuse(node, f"{name} is a {type(found).__name__}. Name a function.")
        return found

    def _type(self, node: yaml.Node, depth: int) -> Any:
        document = self._document
        if depth > 3:
            document.refuse(node, "this output is nested too deeply. Name a Pydantic class as module:Name.")
        if isinstance(node, yaml.MappingNode):
            named = document.fields(node, "output")
            if bad := [
                name
                for name in named
                if not name.isidentifier() or name.startswith("_") or hasattr(BaseModel, name)
            ]:
                document.refuse(
                    named[bad[0]], f"{bad[0]!r} cannot be a field's name. Choose another, with no spaces."
                )
            shape: dict[str, Any] = {
                name: (self._type(field, depth + 1), ...) for name, field in named.items()
            }
            return create_model("Output", **shape)
        name = document.text(node, "a type")
        if listed := re.fullmatch(r"list\[(\w+)\]", name):
            name = listed[1]
        if ":" not in name and name not in _TYPES:
            document.refuse(
                node, f"{name!r} is not a type. Use str, int, float, bool, list[str] or module:Name."
            )
        kind = _TYPES.get(name) or self._function(node, name)
        return GenericAlias(list, kind) if listed else kind

    def _grants(self, node: yaml.Node) -> Grants:
        document, lists = self._document, {}
        for name, listed in document.fields(node, "grants", [field.name for field in fields(Grants)]).items():
            texts = [document.text(item, name) for item in document.items(listed)]
            is_paths = name in ("read", "write")
            lists[name] = [t if t.startswith("~") or not is_paths else str(self._folder / t) for t in texts]
        return self._at(node, lambda: Grants(**lists))

    def _at(self, node: yaml.Node, build: Callable[[], T]) -> T:
        try:
            return build()
        except UsageError as error:
            self._document.refuse(node, str(error))
