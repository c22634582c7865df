"""`Searxng`: search through the JSON API of an instance that the user names."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ramify.errors import UsageError
from ramify.kernel.errors import Rejected
from ramify.kernel.live import Live
from ramify.kernel.task import tool
from ramify.tools.browsing.addresses import host_of, web_url
from ramify.tools.browsing.pacing import Allowance, checked_timeout
from ramify.tools.browsing.result_shapes import fields_of
from ramify.tools.browsing.routes import route_to
from ramify.tools.browsing.search import Hit, Search, checked_query, hits_from, one_line
from ramify.tools.browsing.visitor import Reply, Visitor

_CURES = {
    401: "It wants a login, which cannot be given. Name an instance that wants none.",
    403: "Its JSON API is probably off. In its settings.yml, add json to search.formats, and restart it.",
    404: "Give the address of its front page.",
    429: "Its limiter is probably on. In its settings.yml, set server.limiter to false, or try again later.",
}


class Searxng:
    """`url` is the instance's front page. It may be on a private network, since the user chose it."""

    def __init__(self, url: str, *, timeout: float = 30) -> None:
        if "@" in url:  # a password with a / in it would pass for a port and a path
            raise UsageError("SearXNG cannot be given a user name or a password. Leave that out.")
        try:
            given = web_url(url)
        except Rejected as problem:
            raise UsageError(f"SearXNG: {problem}") from None
        folder = given.raw_path.partition(b"?")[0].rstrip(b"/").removesuffix(b"/search")
        self.url = given.copy_with(raw_path=folder + b"/search")
        self.timeout = checked_timeout(timeout)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Search]:
        yield self._search

    async def _search(self, query: str) -> list[Hit]:
        return await _search(str(self.url), checked_query(query), self)


@tool(name="search_web", effect="pure")
async def _search(instance: str, query: str, named: Live[Searxng]) -> list[Hit]:
    """`instance` only identifies the step: a fork may edit it, and must not move the user's trust."""
    url = named.url.copy_with(params={"q": _without_redirects(query), "format": "json"})
    allowance = Allowance(named.timeout)
    async with allowance.spent_on(host_of(url)):
        route = await route_to(url, named_by_user=True)
    return _hits(await Visitor.of_run().get(route, allowance), f"SearXNG at {named.url}")


def _without_redirects(query: str) -> str:
    """SearXNG takes a word that starts with !! as an order to send the searcher elsewhere."""
    return " ".join(word.lstrip("!") if word.startswith("!!") else word for word in query.split())


def _hits(reply: Reply, sender: str) -> list[Hit]:
    if target := reply.redirect():
        raise Rejected(f"{sender} redirects to {target.copy_with(query=None)}. If it has moved, name that.")
    if not reply.response.is_success:
        cure = _CURES.get(reply.response.status_code, "Look at its log, or try again later.")
        raise Rejected(f"{sender} answered {reply.status}. {cure}")
    try:
        body = json.loads(reply.content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or not isinstance(body.get("results"), list):
        raise Rejected(f"{sender} did not answer with results in JSON. Check that it is a SearXNG instance.")
    if not body["results"] and (silent := body.get("unresponsive_engines")):
        raise Rejected(
            f"{sender} found nothing, and some of its engines failed: {one_line(json.dumps(silent), 300)}. "
            "Try again later, or enable others in its settings.yml."
        )
    return hits_from(fields_of(item) for item in body["results"] if isinstance(item, dict))
