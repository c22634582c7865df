"""What every search engine gives."""

import html
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from pydantic import BaseModel

from ramify.harmless import harmless
from ramify.kernel.errors import Rejected
from ramify.tools.browsing.addresses import web_url

MOST_HITS = 30
MOST_QUERY_CHARACTERS = 1000

_HIGHLIGHT = re.compile(r"</?(?:b|strong|em|mark)>")


class Hit(BaseModel):
    """A stranger's words. Its `url` is well formed, and is trusted no more than any other."""

    title: str
    url: str
    snippet: str


Search = Callable[[str], Awaitable[list[Hit]]]
"""From a query to its hits, the best first. Each call is a step."""


class SearchEngine(Protocol):
    def open(self) -> AbstractAsyncContextManager[Search]:
        """Call it inside a task. The search works until the block ends."""


def checked_query(query: str) -> str:
    query = " ".join(query.encode(errors="replace").decode().split())
    if not 0 < len(query) <= MOST_QUERY_CHARACTERS:
        raise Rejected(f"a query has 1 to {MOST_QUERY_CHARACTERS:,} characters. Give a few words.")
    return query


def hits_from(found: Iterable[tuple[str, str, str]]) -> list[Hit]:
    """From titles, URLs and snippets. Repeats, and whatever is not a web address, are left out."""
    hits: dict[str, Hit] = {}
    for title, address, snippet in found:
        try:
            url = str(web_url(address))
        except Rejected:
            continue
        hits.setdefault(url, Hit(title=one_line(title, 300) or url, url=url, snippet=one_line(snippet, 1000)))
        if len(hits) == MOST_HITS:
            break
    return list(hits.values())


def one_line(text: str, most: int) -> str:
    text = html.unescape(_HIGHLIGHT.sub("", text[: 4 * most]))
    return harmless(" ".join(text.encode(errors="replace").decode().split()))[:most]
