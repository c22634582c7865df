"""Edits as a diff: of a team's YAML file, or of a listing of agents that are made in Python."""

import difflib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ramify.agents.agent import Agent, options_of
from ramify.improve.tuning.edits import Edit, agents_in, changed_options, edited, name_of


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def diff_of(team: str, lead: Agent[Any], edits: Sequence[Edit], file: Path | None) -> str:
    if file is None:
        before, after = _listing(lead), _listing(edited(lead, edits))
    else:
        data = file.read_bytes()
        before = after = data.decode(json.detect_encoding(data).removesuffix("-sig"))
        for agent in agents_in(lead).values():
            for option, value in changed_options(agent, edits).items():
                after = _with_option(after, agent, option, value)
    lines = difflib.unified_diff(_lines(before), _lines(after), f"a/{team}", f"b/{team}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def _listing(lead: Agent[Any]) -> str:
    def listed(agent: Agent[Any]) -> dict[str, Any]:
        options = options_of(agent)
        shown = {name: options[name] for name in ("description", "instructions", "plan")}
        shown |= {name: [name_of(one) or repr(one) for one in options[name]] for name in ("tools", "team")}
        return {name: value for name, value in shown.items() if value or value is False}

    return _dump({name: listed(agent) for name, agent in agents_in(lead).items()})


def _with_option(text: str, agent: Agent[Any], option: str, value: Any) -> str:
    """In place if that reads back as meant. Anchors and braces may call for writing the file afresh."""
    meant = json.loads(json.dumps(_load(text)))  # with no part shared between two agents
    own = meant["agents"][agent.name]
    if isinstance(value, list):  # the file lists each in the order that the agent has them
        written = [own[option]] if isinstance(own[option], str) else own[option]
        value = [name for name, one in zip(written, options_of(agent)[option], strict=False) if one in value]
    own[option] = value
    try:
        in_place = _replaced(text, agent.name, option, value)
        return in_place if _load(in_place) == meant else _dump(meant)
    except (yaml.YAMLError, KeyError):
        return _dump(meant)


def _replaced(text: str, agent: str, option: str, value: Any) -> str:
    def fields(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        return {key.value: (key, one) for key, one in node.value}

    mark, text = text[: text.startswith("\ufeff")], text.removeprefix("\ufeff")
    own = fields(fields(fields(yaml.compose(text, yaml.SafeLoader))["agents"][1])[agent][1])
    key, node = own.get(option) or own["description"]
    last = node.value[-1] if isinstance(node, yaml.SequenceNode) and not node.flow_style else node
    start, end = key.start_mark.index, len(text[: last.end_mark.index].rstrip())
    newline = ("\r\n" if "\r\n" in text else "\n") + " " * key.start_mark.column
    written = _dump({option: value}, inline_lists=isinstance(value, list)).rstrip("\n").replace("\n", newline)
    comment = text[end:].partition("\n")[0].rstrip("\r")
    if option not in own:
        start = end = end + len(comment)
        written = newline + written
    elif comment.strip() and newline in written:  # it would become part of the text
        end, written = end + len(comment), f"{comment.strip()}{newline}{written}"
    return f"{mark}{text[:start]}{written}{text[end:]}"


def _load(text: str) -> Any:
    return yaml.safe_load(text.replace("\xa0", " "))


def _dump(value: object, *, inline_lists: bool = False) -> str:
    style = None if inline_lists else False
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110, default_flow_style=style
    )
