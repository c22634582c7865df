"""Hiding a server's secrets in whatever it sends back, which goes on to the journal and to a model."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote, urlsplit

T = TypeVar("T")

_SECRET_NAME = re.compile(r"key|token|secret|passw|pass$|pwd$|auth(?!or_)|credential|cookie|webhook", re.I)
_PLAIN_NAME = re.compile(
    r"(?:^|[_-])(?:tz|timezone|lang|locale|level|env|mode|encoding|region|host|name|user|username|database"
    r"|db|url|uri|version|accept|type|agent)$",
    re.I,
)
_PATH = re.compile(r"\.{0,2}/|~|[A-Za-z]:[\\/]")
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_TOKEN_IN_PATH = re.compile(r"(?<=/)(?=[^/]*\d)[^/]{20,}")
"""Hosted servers often carry the key as a long part of the path."""
_QUERY = re.compile(r"[?&]([\w-]+)=([^&#\s]+)")


class Secrets:
    """Every setting is taken for a secret, unless it is short, a path, or named like a plain one."""

    def __init__(self, settings: Iterable[tuple[str, str]], args: Sequence[str], url: str) -> None:
        named = [*settings, *_secret_flags(args)]
        for text in (url, *args, *(value for _, value in named)):
            named += [("password", unquote(found)) for found in _PASSWORD_IN_URL.findall(text)]
            named += [(name, unquote(value)) for name, value in _QUERY.findall(text)]
        named += [("token", found) for found in _TOKEN_IN_PATH.findall(urlsplit(url).path)]
        self._names = {
            spelling: name
            for name, value in named
            if _is_secret(name, value)
            for spelling in _spellings(value)
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if longest_first else None

    def hide(self, value: T) -> T:
        """The same JSON value, with `[hidden NAME]` in place of each secret."""
        return value if self._pattern is None else cast(T, self._hidden(value, self._pattern))

    def _hidden(self, value: Any, pattern: re.Pattern[str]) -> Any:
        if isinstance(value, str):
            return pattern.sub(lambda found: f"[hidden {self._names[found[0]]}]", value)
        if isinstance(value, list):
            return [self._hidden(item, pattern) for item in value]
        if isinstance(value, dict):
            return {self._hidden(key, pattern): self._hidden(item, pattern) for key, item in value.items()}
        return value


def _is_secret(name: str, value: str) -> bool:
    if value.lower() in ("true", "false", "none"):
        return False
    if _SECRET_NAME.search(name):
        return len(value) >= 4
    return len(value) >= 8 and not _PLAIN_NAME.search(name) and not _PATH.match(value)


def _secret_flags(args: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Those of `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE` and `Authorization: VALUE`."""
    for argument, following in zip(args, [*args[1:], ""], strict=False):
        if pair := re.fullmatch(r"-*([\w-]+)(?:=|: ?)(.+)", argument):
            name, value = pair.groups()
        elif argument.startswith("-") and not following.startswith("-"):
            name, value = argument.lstrip("-"), following
        else:
            continue
        if _SECRET_NAME.search(name):
            yield name, value


def _spellings(value: str) -> set[str]:
    """A secret comes back without its `Bearer`, a line at a time, or escaped for JSON or a URL."""
    credentials = re.findall(r"(?:Bearer|Basic|Token) +([^\s\"']{4,})", value, re.I)
    parts = {value, *credentials, *(line for line in value.splitlines() if len(line) >= 16)}
    return {
        spelling
        for part in parts
        for spelling in (part, json.dumps(part)[1:-1], quote(part, safe="", errors="replace"))
    }
