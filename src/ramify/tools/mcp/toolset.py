"""`McpServers`: the tools of MCP servers, as an agent's."""

import asyncio
import base64
import json
import mimetypes
import os
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, JsonValue

from ramify.extras import require_extra
from ramify.kernel.artifact import Artifact
from ramify.kernel.concurrency import map as map_concurrently
from ramify.kernel.conduct import Conduct
from ramify.kernel.context import grants
from ramify.kernel.errors import Rejected
from ramify.kernel.live import Live
from ramify.kernel.task import Task, task
from ramify.models.protocol import ToolSpec
from ramify.tools.mcp.config import Server, read_servers, servers_from
from ramify.tools.protocol import Tool, WithFiles, safe_name

if TYPE_CHECKING:
    from mcp.types import CallToolResult

    from ramify.tools.mcp.connection import Connection


class McpServers:
    """`config` is a file with the usual `mcpServers` JSON, or that JSON as a dict.

    A server is started when it is first needed, and ended when the agent that started it is done.
    With `approval`, the person is asked before each call that the server does not mark as read-only.
    """

    acts = True

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any], *, approval: bool = False) -> None:
        if isinstance(config, str | os.PathLike):
            self._servers = read_servers(Path(config).expanduser())
        else:
            self._servers = servers_from(config, Path.cwd())
        self._approval = approval

    def identity(self) -> str:
        return repr((self._approval, [server.identity() for server in self._servers]))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sequence[Tool]]:
        links = [Link(server) for server in self._servers]
        try:
            listings = await map_concurrently(Link.listing, links)
            counts = Counter(safe_name(one.name) for listing in listings for one in listing)
            yield [
                ServerTool(link, listed, counts[safe_name(listed.name)] > 1, self._approval)
                for link, listing in zip(links, listings, strict=True)
                for listed in listing
            ]
        finally:
            await asyncio.gather(*(link.close() for link in links))


class Listed(BaseModel):
    name: str
    description: str
    parameters: dict[str, JsonValue]
    returns: dict[str, JsonValue] | None
    read_only: bool


class _Result(BaseModel):
    value: JsonValue
    files: list[Artifact] = []


class Link:
    """A replay starts no server, and does not import the SDK."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._connection: Connection | None = None

    def connection(self) -> "Connection":
        require_extra("mcp", "An MCP server")
        from ramify.tools.mcp.connection import Connection

        if self.server.url:
            grants().require_host(self.server.host or "")
        self._connection = self._connection or Connection(self.server)
        return self._connection

    async def listing(self) -> list[Listed]:
        return await list_tools(self.server.identity(), self)

    async def close(self) -> None:
        if self._connection is not None:
            await self._connection.close()


@task
async def list_tools(server: str, link: Live[Link]) -> list[Listed]:
    return await tools_of(link.server, link.connection())


async def tools_of(server: Server, connection: "Connection") -> list[Listed]:
    """Those that its settings allow, with its secrets hidden."""
    return [
        Listed(
            name=one.name,
            description=server.secrets.hide(one.description or one.title or ""),
            parameters=as_object(server.secrets.hide(one.input_schema)),
            returns=server.secrets.hide(one.output_schema),
            read_only=bool(one.annotations and one.annotations.read_only_hint),
        )
        for one in await connection.list_tools()
        if server.offers(one.name)
    ]


async def _call(server: str, tool: str, arguments: dict[str, JsonValue], link: Live[Link]) -> _Result:
    reply = await link.connection().call_tool(tool, arguments)
    text, files = _contents(reply)
    if reply.is_error:
        raise Rejected(link.server.secrets.hide(text) or f"{tool} failed, and did not say why.")
    structured = reply.structured_content
    return _Result(value=link.server.secrets.hide(text if structured is None else structured), files=files)


@cache
def _step_for(name: str, approval: bool) -> Task[[str, str, dict[str, JsonValue], Link], _Result]:
    """Named for the tool, so that grants and the tree know it by that name."""
    return Task(_call, kind="tool", name=name, conduct=Conduct(approval=True) if approval else None)


class ServerTool:
    def __init__(self, link: Link, listed: Listed, ambiguous: bool, approval: bool) -> None:
        self._link, self._listed = link, listed
        name = safe_name(f"{link.server.name}_{listed.name}" if ambiguous else listed.name)
        self.spec = ToolSpec(name=name, description=listed.description, parameters=listed.parameters)
        self.returns, self.owner = listed.returns or {}, link.server.name
        self.ordered = not listed.read_only
        self._step = _step_for(name, approval and self.ordered)

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        result = await self._step(self._link.server.name, self._listed.name, dict(arguments), self._link)
        return WithFiles(result.model_dump(mode="json"), result.files) if result.files else result.value


def as_object(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Providers want an object with properties, and a schema that names none takes any."""
    if "properties" in schema or "$ref" in schema:
        return {"type": "object", **schema}
    return {"type": "object", "properties": {}, "additionalProperties": True, **schema}


def _contents(reply: "CallToolResult") -> tuple[str, list[Artifact]]:
    texts, files = list[str](), list[Artifact]()
    for block in reply.content:
        content = block.resource if block.type == "resource" else block
        if isinstance(text := getattr(content, "text", None), str):
            texts.append(text)
        elif encoded := getattr(content, "data", None) or getattr(content, "blob", None):
            suffix = mimetypes.guess_extension(getattr(content, "mime_type", "") or "") or ""
            files.append(Artifact.from_bytes(base64.b64decode(encoded), f"file-{len(files) + 1}{suffix}"))
        else:
            texts.append(json.dumps({"link": str(getattr(content, "uri", ""))}))
    return "\n".join(texts), files
