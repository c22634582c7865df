"""Edits as a diff: of a team's YAML file, or of a listing of agents that are made in Python."""

import difflib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ramify.agents.agent import Agent, options_of
from ramify.improve.tuning.edits import Edit, agents_in, changed_options, edited, name_of


class _Loader(yaml.SafeLoader):
    """Like a team file's reader, it takes `no`, `1.10` and dates as they are written."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers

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
        after = _led_by(lead.name, after, {edit.value for edit in edits if edit.kind == "drop"})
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
        return {name: _worded(value) for name, value in shown.items() if value or value is False}

    return _dump({name: listed(agent) for name, agent in agents_in(lead).items()})


def _with_option(text: str, agent: Agent[Any], option: str, value: Any) -> str:
    """In place if that reads back as meant. Anchors and braces may call for writing the file afresh."""
    meant = json.loads(json.dumps(_load(text)))  # with no part shared between two agents
    own = meant["agents"][agent.name]
    if isinstance(value, list):  # the file lists each in the order that the agent has them
        written = [own[option]] if isinstance(own[option], str) else own[option]
        value = [name for name, one in zip(written, options_of(agent)[option], strict=False) if one in value]
    own[option] = value = _worded(value)
    try:
        in_place = _replaced(text, agent.name, option, value)
        return in_place if _load(in_place) == meant else _dump(meant)
    except (yaml.YAMLError, KeyError, ValueError):
        return _dump(meant)


def _led_by(lead: str, text: str, dropped: set[str]) -> str:
    """A dropped member is in no team, so it would lead if it came first and no lead was named."""
    declared = _load(text)
    if declared.get("lead") or next(name for name in declared["agents"] if name in {lead, *dropped}) == lead:
        return text
    line = _dump({"lead": lead}).replace("\n", "\r\n" if "\r\n" in text else "\n")
    in_place, found = re.subn(r"(?m)(?:^|(?<=\ufeff))(?=agents:)", lambda _: line, text, count=1)
    return in_place if found and "lead" not in declared else _dump(declared | {"lead": lead})


def _worded(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool) else value


def _replaced(text: str, agent: str, option: str, value: Any) -> str:
    def fields(node: Any) -> dict[str, tuple[yaml.Node, yaml.Node]]:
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
    return yaml.load(text.replace("\xa0", " "), _Loader)


def _dump(value: object, *, inline_lists: bool = False) -> str:
    style = None if inline_lists else False
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110, default_flow_style=style
    )
