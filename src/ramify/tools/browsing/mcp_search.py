"""`McpSearch`: search through a tool of an MCP server."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from ramify.errors import UsageError
from ramify.kernel.errors import Rejected
from ramify.tools.browsing.result_shapes import read_hits
from ramify.tools.browsing.search import Hit, Search, checked_query
from ramify.tools.mcp.errors import ServerFailed
from ramify.tools.protocol import Tool, Toolset, WithFiles, safe_name

_QUERY_NAMES = ("query", "q", "searchquery", "searchterm", "queries", "keywords", "keyword", "question")
_NARROW = re.compile(r"image|video|news|local|place|map|code|file|scholar|shop")


class McpSearch:
    """`servers` is a `McpServers`. `tool` and `argument` are found from the schemas, unless named."""

    def __init__(self, servers: Toolset, *, tool: str | None = None, argument: str | None = None) -> None:
        self._servers, self._tool, self._argument = servers, tool, argument

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Search]:
        async with self._servers.open() as tools:
            tool = _named_tool(tools, self._tool) if self._tool else _search_tool(tools, self._argument)
            argument = _query_argument(tool, self._argument)
            takes_list = "string" not in _types(_properties(tool)[argument])

            async def search(query: str) -> list[Hit]:
                query = checked_query(query)
                try:
                    result = await tool.call({argument: [query] if takes_list else query})
                except ServerFailed as failure:
                    raise Rejected(str(failure)) from failure
                return read_hits(result["value"] if isinstance(result, WithFiles) else result, tool.spec.name)

            yield search


def _named_tool(tools: Sequence[Tool], name: str) -> Tool:
    for tool in tools:
        if tool.spec.name == safe_name(name):
            return tool
    raise UsageError(f"no MCP tool is named {name!r}. Name one of: {_names(tools)}.")


def _search_tool(tools: Sequence[Tool], argument: str | None) -> Tool:
    searches = [tool for tool in tools if re.search("(?<!re)search", tool.spec.name.lower())]
    searches = searches or [tool for tool in tools if re.search(r"(?i)\bsearch", tool.spec.description)]
    searches = [tool for tool in searches if _can_search(tool, argument)] or searches
    general = [tool for tool in searches if not _NARROW.search(tool.spec.name.lower())]
    best = [tool for tool in general if "web" in tool.spec.name.lower()] or general
    if len(best) != 1:
        raise UsageError(
            f"it is not clear which MCP tool searches the web. Name one of: {_names(best or tools)}."
        )
    return best[0]


def _can_search(tool: Tool, argument: str | None) -> bool:
    try:
        return bool(_query_argument(tool, argument))
    except UsageError:
        return False


def _query_argument(tool: Tool, named: str | None) -> str:
    listed = tool.spec.parameters.get("required")
    required = [str(name) for name in listed] if isinstance(listed, list) else []
    texts = [name for name, schema in _properties(tool).items() if _types(schema) & {"string", "array"}]
    usual = [name for one in _QUERY_NAMES for name in texts if re.sub("[_-]", "", name.lower()) == one]
    choices = [named] if named else usual[:1] or required or texts
    if len(choices) != 1 or choices[0] not in texts:
        raise UsageError(
            f"it is not clear which argument of {tool.spec.name} takes the query. "
            f"Name one of: {', '.join(map(ascii, texts)) or 'none'}."
        )
    if others := [name for name in required if name != choices[0]]:
        raise UsageError(f"{tool.spec.name} needs {others[0]!a} besides a query. Name another tool.")
    return choices[0]


def _properties(tool: Tool) -> dict[str, Any]:
    properties = tool.spec.parameters.get("properties")
    return properties if isinstance(properties, dict) else {}


def _types(schema: object) -> set[str]:
    """A schema that names no type takes text."""
    if not isinstance(schema, dict):
        return {"string"}
    if isinstance(options := schema.get("anyOf") or schema.get("oneOf"), list):
        return {kind for option in options for kind in _types(option)}
    declared = schema.get("type", "object" if "$ref" in schema else "string")
    return set(map(str, declared if isinstance(declared, list) else [declared]))


def _names(tools: Sequence[Tool]) -> str:
    return ", ".join(tool.spec.name for tool in tools) or "none"
