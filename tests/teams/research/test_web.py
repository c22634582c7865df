import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest

import ramify
from ramify import UsageError, WebAccess
from ramify.dispatch.forking import fork
from ramify.folders import home_folder
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import find_run
from ramify.recall.passages import Collection
from ramify.teams.research.web import named_pages, search_pages
from tests.tools.browsing import conftest as browsing

in_run, internet = browsing.in_run, browsing.internet

SEARX = WebAccess(search="http://searx.test")
SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("finder")
@server.tool()
def lookup(query: str) -> str:
    return "Title: Tea\\nURL: http://news.test/tea"
server.run()
"""


def typed(kind, body):
    return 200, {"Content-Type": kind}, body


def moved(location):
    return 302, {"Location": location}, b""


def engine(internet, *urls):
    results = [{"url": url, "title": "Hit", "content": "Tea costs 99 snippets."} for url in urls]
    return internet.site("searx.test", {"/search": json.dumps({"results": results}).encode()}, "10.0.0.9")


def texts_of(found):
    with Collection(found.files) as collection:
        assert not collection.update().skipped
        return {url: [one.text for one in collection.passages(file)] for file, url in found.files.items()}


@pytest.mark.parametrize(
    ("path", "kind", "body", "name", "text"),
    [
        ("/a.php", "text/html; charset=iso-8859-2", "Łódź <b>śpi</b>".encode("l2"), "a.php.html", "Łódź śpi"),
        ("/a.pdf", "text/html; charset=koi8-r", "<meta charset=l1>Я и".encode("koi8-r"), "a.pdf.html", "Я и"),
        ("/", "text/html", "<meta charset=iso-8859-7><p>α β".encode("greek"), "news.test.html", "α β"),
        ("/a", "text/markdown; charset=utf-16", "**Thé**".encode("utf-16"), "a.md", "Thé"),
        ("/a.txt", "text/plain; charset=iso-2022-jp", "お茶".encode("iso-2022-jp"), "a.txt", "お茶"),
        ("/a", "text/plain; charset=unheard-of", "Thé <b>".encode(), "a.txt", "Thé <b>"),
        ("/" + "%E8%8C%B6" * 99, "text/plain", b"Tea", "茶" * 50 + ".txt", "Tea"),
    ],
    ids=["header", "header over tag", "tag", "markdown", "seven bits", "unknown", "long name"],
)
def test_a_saved_page_reads_as_its_server_declared(internet, in_run, path, kind, body, name, text):
    internet.site("news.test", {path: typed(kind, body)})
    found = in_run(lambda: named_pages(f"What is in http://news.test{path}?", WebAccess()))
    assert [Path(file).name for file in found.files] == [name]
    assert texts_of(found) == {f"http://news.test{path}": [text]}


def test_each_named_page_is_saved_or_named_with_the_reason(internet, in_run):
    pages = {"/old": moved("/a"), "/a": b"One", "/x/a": b"Two", "/scan": b"\x89PNG...", "/shy": b"No"}
    internet.site("news.test", pages | {"/robots.txt": b"User-agent: *\nDisallow: /shy"})
    wiki = internet.site("wiki.test", {"/": b"Inside"}, "10.0.0.5")
    urls = [*(f"http://news.test{path}" for path in [*pages, "/gone"]), "http://wiki.test/", "http://a..test"]
    found = in_run(lambda: named_pages(", ".join(urls), WebAccess()))
    assert texts_of(found) == {"http://news.test/a": ["One"], "http://news.test/x/a": ["Two"]}
    reasons = ["picture", "robots.txt forbids", "404", "--allow-host wiki.test", "not a web address"]
    for warning, url, reason in zip(found.warnings, urls[3:], reasons, strict=True):
        assert warning.startswith(f"Skipped {url}: ")
        assert reason in warning
    assert not wiki.paths


def test_only_twenty_named_pages_are_fetched(internet, in_run):
    site = internet.site("news.test", {"/": b"Tea"})
    found = in_run(lambda: named_pages(" ".join(f"http://news.test/?{n}" for n in range(23)), WebAccess()))
    assert len(found.files) == len(site.paths) - 1 == 20
    assert "not the other 3" in found.warnings[0]


@pytest.mark.parametrize(
    ("above", "is_read"),
    [({}, True), ({"hosts": ["wiki.test"]}, True), ({"hosts": ["*"]}, False), ({"tools": ["other"]}, False)],
)
def test_a_private_host_needs_its_name_and_the_grants_above(internet, in_run, above, is_read):
    wiki = internet.site("wiki.test", {"/": b"Inside"}, "10.0.0.5")
    found = in_run(lambda: named_pages("http://wiki.test/", WebAccess(hosts=["wiki.test"])), **above)
    assert (bool(found.files), bool(wiki.paths), not found.warnings) == (is_read,) * 3


def test_a_resume_and_a_fork_make_the_same_files_again_with_no_request(internet):
    site, seen = internet.site("news.test", {"/a": b"Tea"}), []

    @ramify.task
    async def team(turn: int) -> None:
        found = await named_pages("http://news.test/a", WebAccess())
        seen.append({file: Path(file).read_text() for file in found.files})
        if len(seen) == 1:
            raise RuntimeError("cut short")

    run = ramify.run(team, 1, check=False)
    shutil.rmtree(home_folder() / "research")
    ramify.resume(run.id, team)
    with SqliteStore() as store:
        forked = asyncio.run(fork(store, find_run(store, run.id), "team", {"turn": "2"}, None))
    shutil.rmtree(home_folder() / "research")
    ramify.resume(forked.id, team)
    file = (home_folder() / "research" / run.id / "pages" / "1" / "a.txt").resolve()
    assert seen == [{str(file): "Tea"}] * 3
    assert site.paths == ["/robots.txt", "/a"]


def test_a_search_goes_down_the_list_until_enough_pages_are_read(internet, in_run):
    filler = "".join(f"<h2>Part {n}</h2><p>Tea is a drink." for n in range(200))
    paper = f'<title>Prices</title><meta name=author content="Ann Lee">{filler}<h2>End</h2>Oolong costs 7.'
    pages = {"/old": moved("/1"), "/1": typed("text/html", paper.encode()), "/scan": b"\x89PNG..."}
    site = internet.site("news.test", pages | {f"/{n}": b"Coffee." for n in range(2, 7)})
    paths = ["/gone", "/old", "/scan", "/1", "/2", "/3", "/4", "/5", "/6"]
    engine(internet, "http://searx.test/admin", *(f"http://news.test{path}" for path in paths))
    found = in_run(lambda: search_pages("oolong tea costs", SEARX, None))
    assert len(found.passages) == 12
    assert (found.passages[0].source, found.passages[0].text) == (
        "http://news.test/1",
        "End\n\nOolong costs 7.",
    )
    assert "snippets" not in found.model_dump_json()
    assert [(one.source, one.title, one.authors) for one in found.works] == [
        ("http://news.test/1", "Prices", ["Ann Lee"])
    ]
    for warning, reason in zip(found.warnings, ["private address", "404", "picture"], strict=True):
        assert reason in warning
    assert [path for path in ("/4", "/5", "/6") if path in site.paths] == ["/4"]


def test_searches_side_by_side_share_a_page(internet, in_run):
    site = internet.site("news.test", {"/": b"Tea and pots."})
    engine(internet, "http://news.test/")
    found = in_run(lambda: ramify.map(lambda query: search_pages(query, SEARX, None), ["tea", "pots"]))
    assert [one.passages[0].text for one in found] == ["Tea and pots."] * 2
    assert site.paths == ["/robots.txt", "/"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((500, {}, b""), "failed: SearXNG at"),
        (b'{"results": []}', "found nothing"),
        (b'{"results": [{"url": "http://news.test/"}]}', "nothing matches"),
    ],
)
def test_a_search_that_gives_nothing_says_why(internet, in_run, reply, words):
    internet.site("searx.test", {"/search": reply})
    internet.site("news.test", {"/": b"Coffee."})
    found = in_run(lambda: search_pages("tea", SEARX, None))
    assert not found.passages
    assert words in found.warnings[0]


@pytest.mark.parametrize("search", ["mcp", "mcp:", "google", "http://me:pw@searx.test"])
def test_an_engine_that_cannot_work_is_the_users_to_mend(in_run, search):
    assert type(in_run(lambda: search_pages("tea", WebAccess(search=search), None))) is UsageError


def test_a_named_mcp_tool_searches_and_a_dead_server_is_a_warning(internet, in_run, tmp_path):
    internet.site("news.test", {"/tea": b"Tea is hot."})

    def search_with(script):
        (file := tmp_path / "mcp.json").write_text(
            json.dumps({"mcpServers": {"finder": {"command": sys.executable, "args": ["-c", script]}}})
        )
        return in_run(lambda: search_pages("tea", WebAccess(search="mcp:lookup"), str(file)))

    assert [one.text for one in search_with(SERVER).passages] == ["Tea is hot."]
    assert "failed: the MCP server 'finder'" in search_with("pass").warnings[0]
