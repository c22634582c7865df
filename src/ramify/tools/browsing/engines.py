"""The search engine that a person's words name."""

from ramify.errors import UsageError
from ramify.tools.browsing.search import SearchEngine
from ramify.tools.browsing.searxng import Searxng


def search_engine(named: str, mcp: str | None) -> SearchEngine:
    """`named` is a SearXNG instance's address, `mcp` or `mcp:TOOL`. Nothing is reached or started yet."""
    kind, colon, tool = named.partition(":")
    if "://" in named:
        return Searxng(named)
    if kind != "mcp":
        raise UsageError(
            "that is not a search engine. Give --search the address of a SearXNG instance, "
            "like http://localhost:8080, or mcp, or mcp:TOOL."
        )
    if colon and not tool.strip():
        raise UsageError("`mcp:` names no tool. Write mcp:TOOL, or mcp alone to have the tool found.")
    if mcp is None:
        raise UsageError(
            "searching through MCP needs a file that lists the servers. Give it with --mcp FILE."
        )
    from ramify.tools.browsing.mcp_search import McpSearch
    from ramify.tools.mcp.toolset import McpServers

    return McpSearch(McpServers(mcp), tool=tool.strip() or None)
