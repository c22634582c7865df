"""Sending GET requests along checked routes, at a pace and within limits that a whole run shares."""

import ssl
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import httpx2

from ramify.harmless import harmless
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.scope import current_place
from ramify.tools.browsing.addresses import host_of, web_url
from ramify.tools.browsing.pacing import Allowance, Pace, asked_wait
from ramify.tools.browsing.routes import Route, route_to
from ramify.tools.web import MOST_BYTES, MOST_REDIRECTS, client_for, limited

PRODUCT = "ramify"
MOST_WAIT = 30

_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_ENCODINGS = ("", "identity", "gzip", "deflate")  # one layer, since layers multiply the work of unpacking


@dataclass(frozen=True)
class Reply:
    url: httpx2.URL
    response: httpx2.Response
    """It is closed."""
    content: bytes
    """Only a success's is read."""

    @property
    def status(self) -> str:
        code = self.response.status_code
        return f"{code} {httpx2.codes.get_reason_phrase(code)}".strip()

    @property
    def wait(self) -> float | None:
        busy = self.response.status_code in _BUSY
        return asked_wait(self.response.headers.get("retry-after", "")) if busy else None

    def redirect(self) -> httpx2.URL | None:
        if self.response.status_code not in _REDIRECTS or "location" not in self.response.headers:
            return None
        try:
            return web_url(self.response.headers["location"], self.url)
        except Rejected:
            raise Rejected(
                f"{self.url} redirects to something other than a plain web address. Use another source."
            ) from None


class Visitor:
    def __init__(self) -> None:
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)
        self._headers = {
            "User-Agent": f"{PRODUCT}/{version('ramify')} (automated agent)",
            "Accept": "*/*",
            "Accept-Encoding": "gzip",
        }

    @classmethod
    def of_run(cls) -> "Visitor":
        resources = current_place("The web")[0].run.resources
        if __name__ not in resources:
            resources[__name__] = cls()
        visitor: Visitor = resources[__name__]
        return visitor

    async def follow(
        self,
        url: httpx2.URL,
        allowance: Allowance,
        private_hosts: Collection[str],
        *,
        admit: Callable[[httpx2.URL], Awaitable[float]] | None = None,
        cut_at: int | None = None,
    ) -> Reply:
        """Each hop is checked afresh. `admit` refuses one, or gives the gap to leave after it."""
        first = url
        for _ in range(MOST_REDIRECTS + 1):
            try:
                async with allowance.spent_on(host_of(url)):
                    route = await route_to(url, private_hosts)
                reply = await self.get(route, allowance, await admit(url) if admit else 0, cut_at)
            except (Denied, Rejected) as refusal:
                if url is first:
                    raise
                raise type(refusal)(f"{first} redirects, and {refusal}") from None
            if (target := reply.redirect()) is None:
                return reply
            url = target
        raise Rejected(f"{first} redirects more than {MOST_REDIRECTS} times. Use another source.")

    async def get(
        self, route: Route, allowance: Allowance, gap: float = 0, cut_at: int | None = None
    ) -> Reply:
        """It asks once more if told when to. With `cut_at`, a longer body is cut and not refused."""
        host = host_of(route.url)
        pace = self._paces[host.rstrip(".")]
        for _ in range(2):
            async with pace.turn(gap), allowance.spent_on(host):
                reply = await self._by_any_address(route, cut_at)
                if (wait := reply.wait) is None or wait > MOST_WAIT:
                    break
                pace.hold_back(wait)
        return reply

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        try:
            return httpx2.create_ssl_context()
        except OSError as error:
            raise Rejected(f"the certificates cannot be read ({error}). Check SSL_CERT_FILE.") from None

    async def _by_any_address(self, route: Route, cut_at: int | None) -> Reply:
        targets = [route.url.copy_with(host=str(address)) for address in route.addresses]
        for target in [route.url] if route.proxy else targets:
            try:
                return await self._exchange(route, target, cut_at)
            except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
                way, suspect = (" through the proxy", "proxy") if route.proxy else ("", "network")
                problem = f"cannot be reached{way} ({_said(error)}). Check the address, and the {suspect}."
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
                problem = f"gave no usable reply ({_said(error)}). Try again later, or use another source."
                break
        raise Rejected(f"{host_of(route.url)} {problem}")

    async def _exchange(self, route: Route, target: httpx2.URL, cut_at: int | None) -> Reply:
        """A client to itself keeps no cookie, and lends no verified connection to another name."""
        url = route.url
        request = httpx2.Request(
            "GET",
            target,
            headers={"Host": url.netloc.decode(), **self._headers},
            extensions={"sni_hostname": host_of(url).rstrip(".")},
        )
        async with client_for(url, transport=self._transport(route)) as client:
            response = await client.send(request, stream=True)
            try:
                content = await _body(url, response, cut_at) if response.is_success else b""
            finally:
                await response.aclose()
        return Reply(url, response, content)

    def _transport(self, route: Route) -> httpx2.AsyncHTTPTransport:
        try:
            return httpx2.AsyncHTTPTransport(verify=self._tls, proxy=route.proxy)
        except (ImportError, ValueError, httpx2.InvalidURL):  # their messages may hold the proxy's password
            variable = f"{route.url.scheme.upper()}_PROXY"
            raise Rejected(f"the proxy cannot be used. Set {variable} like http://proxy:3128.") from None


async def _body(url: httpx2.URL, response: httpx2.Response, cut_at: int | None) -> bytes:
    too_large = Rejected(f"{url} is larger than {MOST_BYTES // 1024**2} MiB. Save it, and give it as a file.")
    if (encoding := response.headers.get("content-encoding", "").lower()) not in _ENCODINGS:
        raise Rejected(f"{url} came packed as {encoding[:40]!a}, not as asked. Use another source.")
    declared = response.headers.get("content-length", "")
    if cut_at is None and declared.isdecimal() and int(declared) > MOST_BYTES:
        raise too_large
    content = bytearray()
    async for piece in limited(response.aiter_bytes(), lambda _: too_large):
        content += piece
        if cut_at is not None and len(content) >= cut_at:
            break
    return bytes(content[:cut_at])


def _said(error: Exception) -> str:
    return harmless(str(error)[:200]) or type(error).__name__
