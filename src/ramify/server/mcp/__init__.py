"""Teams and recipes as the tools of an MCP server."""
