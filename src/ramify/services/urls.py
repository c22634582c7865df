"""URLs of databases and buckets, with their secrets set apart. No message here repeats what was typed."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from ramify.errors import UsageError
from ramify.extras import require_extra
from ramify.folders import absolute

Kind = Literal["postgresql", "s3"]

_KINDS: dict[str, Kind] = {"postgresql": "postgresql", "postgres": "postgresql", "s3": "s3"}
_SCHEME = re.compile(r"\s*([A-Za-z][\w+.:-]+)://")
_PARTS = re.compile(r"(?:([^/?]*)@)?([^/?]*)/?([^?]*)\??(.*)", re.DOTALL)
_PLACES = {
    "postgresql": re.compile(r"(?:(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?(?:,(?!$)|$))+"),
    "s3": re.compile(r"[\w.-]+"),
}
_OPTIONS = {
    "postgresql": (
        *("schema", "tables", "table", "host", "hostaddr", "port", "user", "dbname", "service", "options"),
        *("sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding", "target_session_attrs"),
        *("connect_timeout", "application_name", "password", "sslpassword"),
    ),
    "s3": ("endpoint", "region", "profile", "anonymous", "session_token"),
}
_SECRET_OPTIONS = ("password", "sslpassword", "session_token")
_WITH_A_SECRET = re.compile(r"\b(?:postgres(?:ql)?|s3)://(?:[^\s/:]*:\S*@|\S*(?:password|token)=)", re.I)
_ESCAPING = "In a password or a name, write / as %2F, ? as %3F, @ as %40, & as %26 and % as %25."


@dataclass(frozen=True)
class Url:
    kind: Kind
    place: str
    """The bucket, or the hosts and ports as written."""
    path: str
    """The key or prefix, or the database."""
    user: str = ""
    options: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        """Without secrets."""
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        query = "&".join(f"{name}={quote(value, safe=',:/')}" for name, value in self.options.items())
        return f"{self.kind}://{user}{self.place}/{quote(self.path, safe='/=,+')}{'?' * bool(query)}{query}"


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def holds_a_secret(text: str) -> bool:
    """Whether some prose has a URL in it that has a password or a key."""
    return _WITH_A_SECRET.search(text) is not None


def parse_url(text: str) -> Url:
    scheme = _SCHEME.match(text)
    if scheme is None or (kind := _KINDS.get(scheme[1].lower())) is None:
        raise UsageError("a URL must start with postgresql:// or s3://. Export other data to files first.")
    require_extra("s3" if kind == "s3" else "postgres", f"A URL that starts with {kind}://")
    parts = _PARTS.fullmatch(rest := text[scheme.end() :].rstrip())
    assert parts is not None
    login, place, path, query = parts.groups()
    # Half of a password with a bare / or ? would pass for a host, a database or a key, and be recorded.
    is_ambiguous = "@" in path + query and (kind == "postgresql" or login is not None)
    if is_ambiguous or not _PLACES[kind].fullmatch(place):
        shape = "USER:PASSWORD@HOST:PORT/DATABASE" if kind == "postgresql" else "BUCKET/PREFIX/"
        raise UsageError(f"a URL is not of the form {kind}://{shape}. {_ESCAPING}")
    if re.search(r"[\x00-\x1f]", _decoded(rest)):
        raise UsageError(f"a {kind}:// URL holds a control character. Retype it.")
    options = _options(kind, query)
    secrets = {name: options.pop(name) for name in _SECRET_OPTIONS if name in options}
    user, _, password = map(_decoded, (login or "").partition(":"))
    if kind == "s3" and login is not None:
        if not (user and password):
            raise UsageError("an s3:// URL has half of a key. Write s3://KEY_ID:SECRET@BUCKET/, or neither.")
        user, secrets = "", secrets | {"key_id": user, "secret_key": password}
    elif password:
        secrets.setdefault("password", password)
    return Url(kind, place, _decoded(path), user, options, secrets)


def _options(kind: Kind, query: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for name, equals, value in (pair.partition("=") for pair in query.split("&") if pair):
        if not equals or name not in _OPTIONS[kind] or name in options:
            raise UsageError(
                f"a {kind}:// URL has an unknown or repeated option. Each is NAME=VALUE, and the names are "
                f"{', '.join(_OPTIONS[kind])}. {_ESCAPING}"
            )
        options[name] = _decoded(value)
    if not re.fullmatch(r"https?://[^@?\s]+", options.get("endpoint", "http://default")):
        raise UsageError("an endpoint is not like http://localhost:9000. It takes no user or password.")
    if "://" in options.get("dbname", "") or options.get("anonymous", "true") != "true":
        raise UsageError(f"a {kind}:// URL has a bad option: dbname is a plain name, and anonymous is true.")
    return options


def _decoded(text: str) -> str:
    try:
        return unquote(text.encode(), errors="strict")
    except UnicodeError:
        raise UsageError(f"a URL is not valid UTF-8. {_ESCAPING}") from None


def place(text: str | Path) -> str:
    """A URL as it is, and a path in full."""
    return text if isinstance(text, str) and is_url(text) else absolute(text)
