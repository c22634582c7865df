"""The doors other than the command line: the HTTP API and its page, MCP and A2A."""
