"""Reading tool lists that were saved from MCP servers: one `tools/list` reply, or those of many servers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ramify.plurals import counted
from ramify.recall.catalogue.cards import Card, Contents, Owner
from ramify.tools.mcp.toolset import as_object


def read_saved_lists(parsed: object, file: Path) -> Contents | None:
    """None if it holds no list of tools."""
    owners: dict[str, Owner] = {}
    nameless = 0
    for name, description, tools in _lists(parsed, file.stem):
        owner = owners.setdefault(name, Owner(name, description))
        cards = [_card(tool, name, file) for tool in tools if _is_named(tool)]
        owner.cards += cards
        nameless += len(tools) - len(cards)
    if not owners or (nameless and not any(owner.cards for owner in owners.values())):
        return None
    warnings = [f'{file}: left out {counted(nameless, "tool")} with no "name".'] if nameless else []
    return Contents([*owners.values()], warnings)


def _lists(parsed: object, name: str) -> Iterator[tuple[str, str, list[Any]]]:
    match parsed:
        case {"result": dict(reply)} | {"servers": dict(reply) | list(reply)}:
            yield from _lists(reply, name)
        case {"tools": list(tools)}:
            assert isinstance(parsed, dict)
            yield _text(parsed, "name") or name, _text(parsed, "description", "instructions"), tools
        case dict():
            for key, value in parsed.items():
                if _has_tools(value) or (isinstance(value, list) and any(map(_has_schema, value))):
                    yield from _lists(value, str(key))
        case list() if any(map(_has_tools, parsed)):
            for server in filter(_has_tools, parsed):
                yield from _lists(server, name)
        case list() if any(map(_has_schema, parsed)):
            yield name, "", parsed


def _has_tools(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("tools"), list)


def _is_named(tool: object) -> bool:
    return isinstance(tool, dict) and bool(_text(tool, "name"))


def _has_schema(tool: object) -> bool:
    return isinstance(tool, dict) and _schema(tool) is not None


def _schema(tool: dict[str, Any]) -> dict[str, Any] | None:
    schemas = (tool.get(key) for key in ("inputSchema", "input_schema"))
    return next((schema for schema in schemas if isinstance(schema, dict)), None)


def _text(fields: dict[str, Any], *keys: str) -> str:
    texts = (value.strip() for key in keys if isinstance(value := fields.get(key), str))
    return next(filter(None, texts), "")


def _card(tool: dict[str, Any], owner: str, file: Path) -> Card:
    return Card(
        kind="saved",
        source=str(file),
        owner=owner,
        tool=_text(tool, "name"),
        description=_text(tool, "description", "title"),
        parameters=as_object(_schema(tool) or {}),
    )
