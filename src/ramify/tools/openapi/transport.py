"""Sending a request within the grants and a size limit. Credentials go to its own origin only."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import unquote

import httpx2

from ramify.kernel.context import grants
from ramify.tools.mcp.secrecy import Secrets
from ramify.tools.openapi.errors import ApiFailed
from ramify.tools.openapi.replies import Reply
from ramify.tools.openapi.request import Request
from ramify.tools.web import MOST_REDIRECTS, client_for, is_local, limited, origin_of

UNKNOWN_FATE = " The call may or may not have taken effect."

_REDIRECTS = (301, 302, 303, 307, 308)
_READS = ("GET", "HEAD")
_HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "ramify"}


class Transport:
    def __init__(self) -> None:
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    async def send(self, request: Request, signed: Request, secrets: Secrets) -> Reply:
        """`signed` is the same request with its credentials."""
        keys = [pair for pair in signed.query if pair not in request.query]
        fate = "" if request.method in _READS else UNKNOWN_FATE
        host, first = "the API", signed
        try:
            for _ in range(MOST_REDIRECTS + 1):
                url = _url(signed)
                host = url.host
                with _hidden_in_log(secrets):
                    reply = await self._exchange(signed, url)
                if reply.status not in _REDIRECTS or "location" not in reply.headers:
                    return reply
                signed, keys = _redirected(signed, url, reply, keys, secrets)
            problem = f"redirected more than {MOST_REDIRECTS} times."
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            problem, fate = (
                f"cannot be reached ({str(error) or 'no answer'}). Check the address.",
                "" if signed is first else fate,
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            problem = f"gave no usable reply ({str(error) or type(error).__name__})."
        except ApiFailed as error:
            problem = str(error)
        raise ApiFailed(secrets.hide(f"{host} {problem}{fate}"))

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def _exchange(self, request: Request, url: httpx2.URL) -> Reply:
        grants().require_host(origin_of(url))
        headers = httpx2.Headers(_HEADERS)
        headers.update(request.headers)
        if request.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in request.cookies)
        if is_local(url) not in self._clients:
            self._clients[is_local(url)] = client_for(url)
        sent = httpx2.Request(request.method, url, headers=headers, content=request.content)
        response = await self._clients[is_local(url)].send(sent, stream=True)
        try:
            content = b"".join([piece async for piece in limited(response.aiter_bytes(), ApiFailed)])
        finally:
            await response.aclose()
        return Reply(response.status_code, dict(response.headers), content)


@contextmanager
def _hidden_in_log(secrets: Secrets) -> Iterator[None]:
    """The library logs each URL, whose query may hold a key."""

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = secrets.hide(record.getMessage()), None
        return True

    logger = logging.getLogger("httpx2")
    logger.addFilter(hide)
    try:
        yield
    finally:
        logger.removeFilter(hide)


def _url(request: Request) -> httpx2.URL:
    query = "&".join(f"{name}={value}" for name, value in request.query)
    return httpx2.URL(request.url + ("&" if "?" in request.url else "?") * bool(query) + query)


def _redirected(
    request: Request, url: httpx2.URL, reply: Reply, keys: list[tuple[str, str]], secrets: Secrets
) -> tuple[Request, list[tuple[str, str]]]:
    """The next request, and the keys that its query may still carry."""
    target = url.join(reply.headers["location"]).copy_with(fragment=None)
    if target.scheme not in ("http", "https") or target.userinfo:
        raise ApiFailed("redirected to something other than a plain web address.")
    if request.method not in _READS and (
        reply.status == 303 or (reply.status < 303 and request.method == "POST")
    ):
        if reply.status == 301:
            raise ApiFailed(f"has moved to {target.copy_with(query=None)}. Give that as its base_url.")
        headers = {name: value for name, value in request.headers.items() if name != "Content-Type"}
        request = replace(request, method="GET", headers=headers, content=None)
    is_upgrade = (url.scheme, target.scheme, url.port, target.port) == ("http", "https", None, None)
    if target.host == url.host and (is_upgrade or (target.scheme, target.port) == (url.scheme, url.port)):
        missing = [(name, value) for name, value in keys if unquote(name) not in target.params]
        return replace(request, url=str(target), query=missing), keys
    spellings = [str(target), unquote(str(target))]
    if request.method not in _READS or secrets.hide(list(spellings)) != spellings:
        raise ApiFailed(
            f"redirected to {origin_of(target)}, which may not be sent the call's "
            "body or credentials. If the API is there, give it as its base_url."
        )
    return Request(request.method, str(target)), []
