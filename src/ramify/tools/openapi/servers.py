"""The address to which an operation's path is added."""

import re
from urllib.parse import urljoin, urlsplit

from ramify.errors import UsageError
from ramify.tools.openapi.fields import Node, listed, mapping, text, texts
from ramify.tools.openapi.inputs import PLACEHOLDER


def server_of(root: Node, item: Node, operation: Node) -> str:
    """The first whole address that is named, or else the first part of one."""
    if "swagger" in root:
        schemes = texts(operation.get("schemes") or root.get("schemes"))
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        host, path = text(root.get("host")).rstrip("/"), "/" + text(root.get("basePath")).lstrip("/")
        return (host if "://" in host or not host else f"{scheme}://{host}") + path
    servers = listed(operation.get("servers")) or listed(item.get("servers")) or listed(root.get("servers"))
    urls = [_filled(mapping(server)) for server in servers]
    return next(filter(is_address, urls), urls[0] if urls else "")


def address_for(server: str, base_url: str | None) -> str | None:
    """`base_url` takes the server's place. One with no path keeps the path of a server that has no host."""
    if base_url is None:
        return server.rstrip("/") if is_address(server) else None
    if not urlsplit(base_url).path.strip("/") and re.fullmatch(r"/[\w.~-][\w./~-]*", server):
        return urljoin(base_url, server).rstrip("/")
    return base_url.rstrip("/")


def checked_address(url: object, subject: str) -> str:
    """It is not repeated, since it may hold a secret."""
    if not isinstance(url, str) or not is_address(url.strip()):
        raise UsageError(
            f"{subject} must be like https://api.example.com/v1, with no password and no ? or # part."
        )
    return url.strip()


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(is_web) and "@" not in parts.netloc and not re.search(r"[\s\\{}<>?#]", url)


def _filled(server: Node) -> str:
    def value(found: re.Match[str]) -> str:
        variable = mapping(mapping(server.get("variables")).get(found[1]))
        if variable.get("default") == "":
            return ""
        return next(iter(texts(variable.get("default")) or texts(variable.get("enum"))), found[0])

    url = PLACEHOLDER.sub(value, text(server.get("url")))
    return f"https:{url}" if url.startswith("//") else url
