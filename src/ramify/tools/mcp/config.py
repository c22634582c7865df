"""Reading the `mcpServers` JSON, in the dialects that other MCP clients save."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import urlsplit

from ramify.errors import UsageError
from ramify.tools.mcp.jsonc import parse_jsonc
from ramify.tools.mcp.secrecy import Secrets
from ramify.tools.mcp.variables import Variables, read_env_file

Transport: TypeAlias = Literal["stdio", "http", "sse"]

_EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
_URL_KEYS = ("url", "httpUrl", "serverUrl")
_DEFAULT_TIMEOUT = 60.0
_MOST_SECONDS = 3600  # some clients count in seconds, up to this, and the others in milliseconds


@dataclass(frozen=True, kw_only=True)
class Server:
    name: str
    description: str
    transport: Transport
    command: str = field(default="", repr=False)
    args: tuple[str, ...] = field(default=(), repr=False)
    cwd: str | None = None
    env: Mapping[str, str] = field(repr=False)
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(repr=False)
    timeout: float
    included: tuple[str, ...] | None
    excluded: tuple[str, ...]
    secrets: Secrets = field(repr=False)

    @property
    def host(self) -> str | None:
        return urlsplit(self.url).hostname

    def offers(self, tool: str) -> bool:
        return tool not in self.excluded and (self.included is None or tool in self.included)

    def identity(self) -> str:
        """What decides which tools it offers. A changed secret does not make it another server."""
        parts = [self.name, self.command, *self.args, self.host, urlsplit(self.url).path]
        return json.dumps([self.secrets.hide(list(parts)), self.included, self.excluded])


def read_servers(file: Path) -> list[Server]:
    config = read_json(file)
    try:
        return servers_from(config, file.absolute().parent)
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None


def read_each_server(file: Path) -> dict[str, Server | UsageError]:
    """Each server that is not disabled, or what is wrong with its settings."""
    return _each_server(read_json(file), file.absolute().parent)


def has_launch_settings(config: object) -> bool:
    return any(map(_is_server, _entries(config).values())) or (
        isinstance(config, Mapping) and "mcpServers" in config
    )


def read_json(file: Path) -> object:
    try:
        data = file.read_bytes()
        return parse_jsonc(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise UsageError(f"cannot read the MCP file {file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{file} is nested too deeply. Write it like {_EXAMPLE}") from None
    except json.JSONDecodeError as error:
        cure = "Double each backslash." if "escape" in error.msg else f"Write it like {_EXAMPLE}"
        raise UsageError(f"{file}, line {error.lineno}: this is not JSON ({error.msg}). {cure}") from None


def servers_from(config: object, folder: Path) -> list[Server]:
    """The servers that are not disabled. A relative `cwd` or `envFile` starts from `folder`."""
    servers = []
    for server in _each_server(config, folder).values():
        if isinstance(server, UsageError):
            raise server
        servers.append(server)
    if not servers:
        raise UsageError('every MCP server is disabled. Remove "disabled" from one.')
    return servers


def _each_server(config: object, folder: Path) -> dict[str, Server | UsageError]:
    entries = _entries(config)
    if not entries:
        raise UsageError(f"no MCP server is listed. List them like {_EXAMPLE}")
    servers: dict[str, Server | UsageError] = {}
    for name, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise UsageError('it must be an object, with a "command" or a "url".')
            if entry.get("disabled") is not True and entry.get("enabled") is not False:
                servers[str(name)] = _server(str(name), entry, folder)
        except UsageError as error:
            servers[str(name)] = UsageError(f"the MCP server {name!r}: {error}")
    return servers


def _entries(config: object) -> Mapping[Any, Any]:
    if not isinstance(config, Mapping):
        return {}
    if _is_server(config):
        return {"server": config}
    for key in ("mcpServers", "servers", "mcp"):
        if isinstance(inner := config.get(key), Mapping) and (key == "mcpServers" or not _is_server(inner)):
            return _entries(inner) or inner
    return config if any(map(_is_server, config.values())) else {}


def _is_server(entry: object) -> bool:
    keys = ("command", *_URL_KEYS)
    return isinstance(entry, Mapping) and any(isinstance(entry.get(key), str | list) for key in keys)


def _server(name: str, entry: Mapping[str, Any], folder: Path) -> Server:
    variables = Variables(folder)
    url = variables.fill(next((_text(entry, key) for key in _URL_KEYS if entry.get(key)), "")).strip()
    words = _texts(entry, "command") if isinstance(entry.get("command"), list) else [_text(entry, "command")]
    command, *args = (_with_home(variables.fill(word)) for word in [*(words or [""]), *_texts(entry, "args")])
    cwd, env_file = (_with_home(variables.fill(_text(entry, key))) for key in ("cwd", "envFile"))
    env = read_env_file(folder / env_file) if env_file else {}
    env |= {key: variables.fill(value) for key, value in _pairs(entry, "env").items()}
    headers = {key: variables.fill(value).strip() for key, value in _pairs(entry, "headers").items()}
    for key, value in headers.items():
        if not re.fullmatch(r"[\w-]+", key, re.ASCII) or not re.fullmatch(r"[ -~]*", value):
            raise UsageError(f"the header {key!r} has a character that HTTP cannot carry. Paste it again.")
    return Server(
        name=name,
        description=about if isinstance(about := entry.get("description"), str) else "",
        transport=_transport(entry, command, url),
        command=command,
        args=tuple(args),
        cwd=str(folder / cwd) if cwd else None,
        env=env,
        url=url,
        headers=headers,
        timeout=_timeout(entry.get("timeout")),
        included=None if entry.get("includeTools") is None else tuple(_texts(entry, "includeTools")),
        excluded=(*_texts(entry, "excludeTools"), *_texts(entry, "disabledTools")),
        secrets=Secrets([*variables.used.items(), *env.items(), *headers.items()], args, url),
    )


def _transport(entry: Mapping[str, Any], command: str, url: str) -> Transport:
    if bool(command) == bool(url):
        raise UsageError('give it either a "command" to start, or a "url" to reach.')
    if command:
        return "stdio"
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        reachable = False
    if not reachable:
        raise UsageError('its "url" must look like https://example.com/mcp.')
    declared = str(entry.get("type") or entry.get("transport") or entry.get("transportType") or "").lower()
    return "sse" if declared == "sse" or (not declared and parts.path.endswith("/sse")) else "http"


def _timeout(value: object) -> float:
    if value is None:
        return _DEFAULT_TIMEOUT
    if isinstance(value, bool) or not isinstance(value, int | float) or not value > 0:
        raise UsageError('"timeout" must be a number of seconds above zero.')
    return value / 1000 if value > _MOST_SECONDS else value


def _with_home(word: str) -> str:
    return os.path.expanduser(word) if word == "~" or word.startswith(("~/", "~\\")) else word  # noqa: PTH111


def _as_text(value: object, key: str) -> str:
    if not isinstance(value, str | int | float | os.PathLike) or "\0" in str(value):
        raise UsageError(f'"{key}" must hold plain text. Put it in quotes.')
    return str(value).lower() if isinstance(value, bool) else str(value)


def _text(entry: Mapping[str, Any], key: str) -> str:
    return "" if entry.get(key) is None else _as_text(entry[key], key)


def _texts(entry: Mapping[str, Any], key: str) -> list[str]:
    values = entry.get(key) or []
    if not isinstance(values, list | tuple):
        raise UsageError(f'"{key}" must be a list, like ["one", "two"].')
    return [_as_text(value, key) for value in values]


def _pairs(entry: Mapping[str, Any], key: str) -> dict[str, str]:
    values = entry.get(key) or {}
    if not isinstance(values, Mapping):
        raise UsageError(f'"{key}" must be an object, like {{"NAME": "value"}}.')
    return {_as_text(name, key): _as_text(value, key) for name, value in values.items() if value is not None}
