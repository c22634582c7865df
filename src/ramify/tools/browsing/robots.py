"""What a site's robots.txt allows, by RFC 9309. Each origin is asked once in a run."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Collection

import httpx2
from protego import Protego

from ramify.kernel.context import off_the_loop
from ramify.kernel.errors import Denied, Rejected
from ramify.kernel.scope import current_place
from ramify.tools.browsing.pacing import Allowance
from ramify.tools.browsing.visitor import PRODUCT, Visitor
from ramify.tools.web import origin_of

MOST_RULE_BYTES = 512 * 1024
MOST_DELAY = 10

_AGENT = re.compile(r"\s*user[\s-]*agent\b[\s:]*([a-z_-]+|\*(?![^\s#]))?", re.IGNORECASE)


class Rules:
    def __init__(self, content: bytes) -> None:
        lines = content.decode(json.detect_encoding(content), errors="replace").splitlines()
        if len(content) >= MOST_RULE_BYTES:
            del lines[-1:]  # half of a rule is another rule
        self._parsed = Protego.parse("\n".join(map(_with_plain_agent, lines)))
        self.delay = min(self._parsed.crawl_delay(PRODUCT) or 0, MOST_DELAY)

    def allow(self, url: httpx2.URL) -> bool:
        return self._parsed.can_fetch(str(url), PRODUCT)


def _with_plain_agent(line: str) -> str:
    """The parser would take "ram" for our name, and would copy every rule for each agent in a group."""
    if (found := _AGENT.match(line)) is None:
        return line
    name = (found[1] or "").lower()
    return f"user-agent: {name if name in (PRODUCT, '*') else 'other'}"


class Robots:
    def __init__(self) -> None:
        self._known: dict[str, Rules | str] = {}
        """An origin's rules, or why they could not be had."""
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    def of_run(cls) -> "Robots":
        robots: Robots = current_place("The web")[0].run.resources.setdefault(__name__, cls())
        return robots

    async def admit(self, url: httpx2.URL, seconds: float, private_hosts: Collection[str]) -> float:
        """Refuse the URL, or give the gap that its site wants between requests."""
        origin = origin_of(url)
        async with self._asking[origin]:
            if origin not in self._known:
                self._known[origin] = await _ask(url.join("/robots.txt"), seconds, private_hosts)
        rules = self._known[origin]
        if isinstance(rules, str):
            raise Rejected(f"nothing is fetched from {origin}, whose robots.txt could not be read: {rules}")
        if not rules.allow(url):
            raise Denied(f"the site's robots.txt forbids {url}. Save the page, and give it as a file.")
        return rules.delay


async def _ask(url: httpx2.URL, seconds: float, private_hosts: Collection[str]) -> Rules | str:
    """`Denied` passes through, and so is not kept: another task may have other grants."""
    try:
        reply = await Visitor.of_run().follow(url, Allowance(seconds), private_hosts, cut_at=MOST_RULE_BYTES)
    except Rejected as failure:
        return str(failure)
    if reply.response.is_success or reply.response.is_client_error:
        return await off_the_loop(Rules, reply.content)
    return f"it answered {reply.status}. Try again in a later run."
