"""What a task and all below it may use. A child can add limits, and can never lift one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from ramify.errors import UsageError
from ramify.kernel.errors import Denied

Place = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Grants:
    """Each list allows only what it names. One that is left out allows whatever the parent may."""

    tools: Iterable[str] | None = None
    """Names, in which `*` stands for anything."""
    read: Iterable[Place] | None = None
    """Files and folders. Whatever this `write` lists may be read too."""
    write: Iterable[Place] | None = None
    hosts: Iterable[str] | None = None
    """Host names, in which `*` stands for anything."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (given := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, as_texts(given, f"a grant's {field.name}"))
        if bad := next((host for host in self.hosts or () if "/" in host), None):
            raise UsageError(f"a grant's hosts are names like example.com, not addresses like {bad!r}.")


def as_texts(given: object, subject: str) -> tuple[str, ...]:
    """One name or path, or any number of them."""
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(one, str | os.PathLike) and os.fspath(one) for one in listed):
        raise UsageError(f"{subject} must be a list of names or paths, not {given!r}.")
    return tuple(map(str, listed))


def real_path(place: Place) -> Path:
    return Path(os.path.realpath(os.path.expanduser(place)))  # noqa: PTH111 (Path's raises for "~$a.xlsx")


class Authority:
    """The grants of a step and of every task above it. Each `require` raises `Denied` unless all allow."""

    def __init__(self, chain: tuple[tuple[str, Grants], ...] = (), set_by: dict[str, str] | None = None):
        self._chain = chain
        self.set_by = set_by or {}
        """The tasks whose code sets these limits, and their fingerprints."""

    def narrowed(self, holder: str, grants: Grants, set_by: dict[str, str]) -> "Authority":
        return Authority((*self._chain, (holder, grants)), self.set_by | set_by)

    def allows_tool(self, name: str) -> bool:
        return all(_matches(name, grants.tools) for _, grants in self._chain)

    def require_tool(self, name: str) -> None:
        for holder, grants in self._chain:
            if not _matches(name, grants.tools):
                raise _denied(holder, f"use the tool {name}", grants.tools)

    def require_read(self, path: Place) -> None:
        for holder, grants in self._chain:
            if grants.read is not None and not _within(path, [*grants.read, *(grants.write or ())]):
                raise _denied(holder, f"read {os.fspath(path)}", grants.read)

    def require_write(self, path: Place) -> None:
        for holder, grants in self._chain:
            if grants.write is not None and not _within(path, grants.write):
                raise _denied(holder, f"write to {os.fspath(path)}", grants.write)

    def require_host(self, address: str) -> None:
        """`address` is a URL or a host's name."""
        for holder, grants in self._chain:
            if grants.hosts is not None:
                host = _host_of(address)
                if host is None or not _matches(host, [allowed.lower() for allowed in grants.hosts]):
                    raise _denied(holder, f"reach {host or repr(address)}", grants.hosts)

    def names_host(self, address: str) -> bool:
        """Whether the topmost list of hosts spells it out. A name lower down would lift a limit."""
        lists = (grants.hosts for _, grants in self._chain if grants.hosts is not None)
        return _host_of(address) in [allowed.lower() for allowed in next(lists, ())]


def _host_of(address: str) -> str | None:
    """None for one that clients may read in different ways."""
    address = address.strip()
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
    except ValueError:
        return None
    unclear = any(character in "\\%" or character.isspace() for character in parts.netloc)
    return None if unclear or not parts.hostname else parts.hostname.rstrip(".")


def _matches(name: str, patterns: Iterable[str] | None) -> bool:
    return patterns is None or any(fnmatchcase(name, pattern) for pattern in patterns)


def _within(path: Place, allowed: Iterable[Place]) -> bool:
    """Whether or not whoever opens it takes a leading ~ for the home folder."""
    if "\0" in os.fspath(path):
        return False
    folders = [real_path(folder) for folder in allowed]
    readings = {real_path(path), Path(os.path.realpath(path))}
    return all(any(reading.is_relative_to(folder) for folder in folders) for reading in readings)


def _denied(holder: str, act: str, allowed: Iterable[Place] | None) -> Denied:
    listed = ", ".join(map(str, allowed or ())) or "none"
    return Denied(f"{holder} may not {act}. Its grants allow: {listed}.")
