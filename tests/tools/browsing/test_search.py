import contextlib
import json
import sys
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ramify
from ramify import Denied, Rejected, UsageError
from ramify.tools.browsing.mcp_search import McpSearch
from ramify.tools.browsing.pages import Web
from ramify.tools.browsing.result_shapes import read_hits
from ramify.tools.browsing.search import Hit
from ramify.tools.browsing.searxng import Searxng

A, B = "https://a.test/tea_(drink)", "https://b.test/"
HITS = [Hit(title="Tea", url=A, snippet="A hot drink."), Hit(title="Pots", url=B, snippet="For tea & more.")]
SERVER = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("finder")
@server.tool()
def image_search(query: str) -> str:
    return ""
@server.tool()
def search(words: str, count: int = 5) -> list[dict[str, str]]:
    with open(sys.argv[1], "a") as log:
        print(words, file=log)
    return [{"title": "Tea", "link": "https://a.test/tea_(drink)", "description": "A hot drink."}]
server.run()
"""


def items(title="title", url="url", snippet="content"):
    return [{title: hit.title, url: hit.url, snippet: hit.snippet, "score": 1} for hit in HITS]


def lines(form, start="", between="\n\n"):
    return start + between.join(form.format(n=n, **dict(hit)) for n, hit in enumerate(HITS, 1))


async def search_with(engine, query="tea"):
    async with engine.open() as search:
        return await search(query)


@pytest.mark.parametrize("tail", ["", "/", "/search?q=old"])
def test_searxng_is_asked_once_and_the_query_stays_text(internet, replayed, tail):
    extra = [{"url": A, "title": "Again"}, {"url": "javascript:go()"}, {"url": None}, 3]
    reply = json.dumps({"results": items() + extra, "unresponsive_engines": [["x", "timeout"]]})
    site = internet.site("searx.test", {"/sx/search": reply.encode()}, "10.0.0.5")
    engine = Searxng(f"http://searx.test/sx{tail}")
    assert replayed(lambda: search_with(engine, "thé &format=csv#\n!!g")) == [HITS, HITS]
    assert [parse_qs(urlsplit(path).query) for path in site.paths] == [
        {"q": ["thé &format=csv# g"], "format": ["json"]}
    ]


def test_the_trust_in_searxng_goes_neither_to_its_results_nor_past_the_grants(internet, in_run):
    reply = json.dumps({"results": [{"url": "http://searx.test/config"}]}).encode()
    site = internet.site("searx.test", {"/search": reply}, "10.0.0.5")

    async def body():
        return await Web().fetch((await search_with(Searxng("http://searx.test")))[0].url)

    assert "private address" in str(in_run(body))
    assert isinstance(in_run(body, hosts=["other.test"]), Denied)
    assert len(site.paths) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((403, {}, b""), "add json to search.formats"),
        ((429, {}, b""), "server.limiter"),
        ((302, {"Location": "http://wiki.test/"}, b""), "redirects to http://wiki.test/."),
        (b"<html>", "Check that it is a SearXNG instance"),
        (b'{"results": [], "unresponsive_engines": [["x", "CAPTCHA"]]}', "CAPTCHA"),
    ],
)
def test_searxng_failures_name_their_cure(internet, in_run, reply, words):
    internet.site("searx.test", {"/search": reply})
    outcome = in_run(lambda: search_with(Searxng("http://searx.test")))
    assert isinstance(outcome, Rejected)
    assert words in str(outcome)
    assert internet.lookups == ["searx.test"]


def test_bad_settings_and_queries_are_refused_before_any_request(internet, in_run):
    for make in (lambda: Searxng("searx.test:8080"), lambda: Searxng(B, timeout=0), lambda: Web(timeout="9")):
        with pytest.raises(UsageError):
            make()
    assert "Give a few words" in str(in_run(lambda: search_with(Searxng(B), " \n")))
    assert not internet.lookups


def test_a_real_mcp_server_is_asked_once(replayed, tmp_path):
    (script := tmp_path / "finder.py").write_text(SERVER)
    log = tmp_path / "log"
    engine = McpSearch(ramify.McpServers({"command": sys.executable, "args": [str(script), str(log)]}))
    assert replayed(lambda: search_with(engine)) == [HITS[:1], HITS[:1]]
    assert log.read_text() == "tea\n"


class Tools:
    """Each is written like "search query! count:integer", where ! marks what is required."""

    def __init__(self, *signatures):
        self.calls, self._signatures = [], signatures

    def open(self):
        return contextlib.nullcontext([self._tool(*signature.split()) for signature in self._signatures])

    def _tool(self, name, *arguments):
        async def call(given):
            self.calls.append((name, given))
            return items()

        typed = [one.rstrip("!").partition(":") for one in arguments]
        schema = {
            "properties": {key: {"type": kind or "string"} for key, _, kind in typed},
            "required": [one.rstrip("!").partition(":")[0] for one in arguments if "!" in one],
        }
        return SimpleNamespace(spec=SimpleNamespace(name=name, description="", parameters=schema), call=call)


@pytest.mark.parametrize(
    ("signatures", "names", "call"),
    [
        (
            ["x_local_search query!", "x_search query!", "x_web_search lang q"],
            {},
            ("x_web_search", {"q": "tea"}),
        ),
        (
            ["research topic!", "search_status id:integer!", "search text! lang"],
            {},
            ("search", {"text": "tea"}),
        ),
        (["search queries:array!"], {}, ("search", {"queries": ["tea"]})),
        (["search query", "look a b"], {"tool": "look", "argument": "b"}, ("look", {"b": "tea"})),
    ],
)
async def test_the_tool_and_its_argument_are_found_or_named(signatures, names, call):
    tools = Tools(*signatures)
    assert await search_with(McpSearch(tools, **names)) == HITS
    assert tools.calls == [call]


@pytest.mark.parametrize(
    ("signatures", "names", "words"),
    [
        (["a_search query", "b_search query", "add"], {}, "Name one of: a_search, b_search."),
        (["search_files query"], {}, "Name one of: search_files."),
        (["search a b"], {}, "Name one of: 'a', 'b'."),
        (["search query! index!"], {}, "needs 'index'"),
        (["search query"], {"tool": "find"}, "no MCP tool is named 'find'"),
        (["search query"], {"argument": "q"}, "Name one of: 'query'."),
    ],
)
async def test_an_unclear_choice_is_left_to_the_user(signatures, names, words):
    with pytest.raises(UsageError) as refusal:
        await search_with(McpSearch(Tools(*signatures), **names))
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "result",
    [
        items(),
        {"query": "tea", "images": [{"url": "https://c.test/"}], "results": items()},
        {"web": {"results": items(snippet="description")}, "next": "https://c.test/"},
        {"searchParameters": {"url": "https://c.test/"}, "organic": items(url="link", snippet="snippet")},
        {"result": json.dumps({"value": items(title="name")})},
        "\n".join(json.dumps(item, indent=2) for item in items()),
        f"```json\n{json.dumps(items())}\n```",
        lines("Title: {title}\nDescription: {snippet}\nURL: {url}"),
        lines("Title: {title}\r\nURL: {url}\r\nContent: {snippet}", "Detailed results:\n\n"),
        lines("URL: {url}\nTitle: {title}\nText:\n{snippet}", between="\n---\n"),
        {"result": lines("{n}. {title}\n   URL: {url}\n   Summary: {snippet}", "Found 2 results:\n\n")},
        lines("### {n}. {title}\n{url}\n{snippet}", "# Results\nfor tea\n"),
        lines("- **Title:** {title}\n- **Link:** <{url}>\n- **Snippet:** {snippet}"),
        lines("{n}. [{title}]({url}) - {snippet}", between="\n"),
        lines("[{n}] Title: {title}\n[{n}] URL: {url}\n[{n}] Description: {snippet}"),
    ],
    ids=range(15),
)
def test_the_usual_shapes_read_alike(result):
    assert read_hits(result, "search") == HITS


def test_a_hit_is_one_plain_line():
    found = [{"title": "<b>Tea</b> &amp;\n\x1b[2J\ud800", "url": A, "text": "x" * 5000}]
    assert read_hits(found, "search") == [Hit(title="Tea & \\x1b[2J?", url=A, snippet="x" * 1000)]


@pytest.mark.parametrize("result", ["", [], "[]", {"web": {"results": []}}, {"result": "No results found."}])
def test_finding_nothing_is_an_answer(result):
    assert read_hits(result, "search") == []


@pytest.mark.parametrize(
    "result", ["Bad API key", {"error": "quota", "results": []}, [{"id": 1}], "[" * 9999]
)
def test_what_cannot_be_read_does_not_pass_for_finding_nothing(result):
    with pytest.raises(Rejected, match="no web addresses"):
        read_hits(result, "search")


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    st.recursive(
        st.none()
        | st.integers()
        | st.lists(st.sampled_from([A, "URL: ", "1. ", "[", "](", "\n"])).map("".join),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["url", "title", "results"]), inner),
        max_leaves=8,
    )
)
def test_any_result_gives_distinct_web_addresses_or_a_refusal(result):
    with contextlib.suppress(Rejected):
        urls = [hit.url for hit in read_hits(result, "search")]
        assert len(set(urls)) == len(urls)
        assert all(url.startswith("https://a.test/") for url in urls)
