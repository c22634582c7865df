"""Telling what kind of source a path is, and reading it."""

from contextlib import suppress
from pathlib import Path

from ramify.errors import UsageError
from ramify.recall.catalogue.apis import read_operations
from ramify.recall.catalogue.cards import Contents
from ramify.recall.catalogue.saved_lists import read_saved_lists
from ramify.recall.catalogue.servers import list_servers
from ramify.recall.catalogue.skills import read_skills
from ramify.tools.mcp.config import has_launch_settings, read_json
from ramify.tools.openapi.document import is_openapi
from ramify.tools.openapi.parsing import as_json, parse_file

KINDS = "an MCP config, saved MCP tool lists, an OpenAPI document, or a folder with a SKILL.md in or below it"

_MOST_MEGABYTES = 256


def read_source(path: Path) -> Contents:
    if path.is_dir():
        return read_skills(path)
    if not path.is_file():
        raise UsageError(f"there is no file or folder {path}. Name {KINDS}.")
    parsed = _parsed(path)
    if is_openapi(parsed):
        return read_operations(path)
    if has_launch_settings(parsed):
        return list_servers(path)
    if (contents := read_saved_lists(parsed, path)) is None:
        raise UsageError(f"{path} holds no tools. Name {KINDS}.")
    return contents


def _parsed(file: Path) -> object:
    if file.stat().st_size > _MOST_MEGABYTES << 20:
        raise UsageError(f"{file} is over {_MOST_MEGABYTES} MB, which is too large. Split it.")
    try:
        return parse_file(file)
    except UsageError:
        with suppress(UsageError, ValueError):  # larger than a document may be, or with no outer braces
            return as_json(read_json(file))
        raise
