import re

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ramify
from ramify import Denied, Rejected
from ramify.tools.browsing.pages import Page, Web
from ramify.tools.browsing.robots import MOST_RULE_BYTES, Rules


def allows(content, path):
    return Rules(content).allow(httpx2.URL(f"http://news.test{path}"))


@pytest.mark.parametrize(
    ("text", "allowed", "forbidden"),
    [
        ("User-agent: *\nDisallow: /\nAllow: /open", "/open/a", "/a"),
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf?x", "/b/a.pdf"),
        ("User-agent: * # all\nDisallow: /*?id=", "/a", "/a?id=1"),
        ("User-agent: *\nDisallow: /café", "/cafe", "/caf%c3%a9"),
        ("User-agent: *\nDisallow: /a\n\nUser-agent: x\nUser-agent: Ramify/2\nDisallow: /b", "/a", "/b"),
        (
            "User-agent: ramify\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: ramify\nAllow: /c",
            "/b",
            "/a",
        ),
        ("User-agent: ram\nDisallow: /a\nUser-agent: *\nDisallow: /b", "/a", "/b"),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_the_rules_of_our_own_group_hold(text, allowed, forbidden, encoding, end):
    content = text.replace("\n", end).encode(encoding)
    assert (allows(content, allowed), allows(content, forbidden)) == (True, False)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.tuples(st.text("ab*", max_size=4), st.booleans()), max_size=5), st.text("ab", max_size=5))
def test_the_longest_match_wins_and_a_tie_allows(rules, path):
    lines = [f"{'Allow' if allow else 'Disallow'}: /{pattern}" for pattern, allow in rules]
    matches = [(len(one), allow) for one, allow in rules if re.match(one.replace("*", ".*"), path)]
    assert (
        allows("\n".join(["User-agent: *", *lines]).encode(), f"/{path}")
        == max(matches, default=(0, True))[1]
    )


@pytest.mark.parametrize(
    ("robots", "kind"),
    [
        ((404, {}, b"User-agent: *\nDisallow: /"), Page),
        ((403, {}, b""), Page),
        (b"<html>\xff\x00 Welcome", Page),
        ((500, {}, b""), Rejected),
        ((200, {"Content-Length": 99}, b"User-agent: *"), Rejected),
        ((301, {"Location": "/rules"}, b""), Denied),
    ],
)
def test_an_origin_is_asked_once_and_only_a_clear_answer_allows(internet, fetch, robots, kind):
    site = internet.site(
        "news.test", {"/robots.txt": robots, "/rules": b"User-agent: *\nDisallow: /", "/": b"."}
    )
    assert [type(outcome) for outcome in fetch("http://news.test/", "http://news.test/?2")] == [kind, kind]
    assert (site.paths.count("/robots.txt"), site.paths.count("/")) == (1, 1 if kind is Page else 0)


def test_concurrent_fetches_share_one_asking_and_another_port_or_run_has_its_own(internet, in_run, fetch):
    site = internet.site("news.test", {"/": b"."})
    urls = [f"http://news.test:{80 + n % 2}/?{n}" for n in range(8)]
    assert len(in_run(lambda: ramify.map(Web().fetch, urls))) == 8
    assert site.paths.count("/robots.txt") == 2
    fetch(urls[0])
    assert site.paths.count("/robots.txt") == 3


def test_a_redirect_of_robots_txt_is_checked_like_any_other(internet, fetch):
    site = internet.site("news.test", {"/robots.txt": (302, {"Location": "http://wiki.test/"}, b"")})
    wiki = internet.site("wiki.test", {}, "10.0.0.5")
    assert "robots.txt redirects, and wiki.test is at a private address" in str(fetch("http://news.test/"))
    assert site.paths + wiki.paths == ["/robots.txt"]


def test_a_long_file_is_read_up_to_its_last_whole_line(internet, fetch):
    start = b"User-agent: *\nDisallow: /a\n#".ljust(MOST_RULE_BYTES - 12, b".") + b"\nDisallow: /"
    internet.site("news.test", {"/robots.txt": start + b"x\nDisallow: /b\n", "/b": b"."})
    assert [type(one) for one in fetch("http://news.test/a", "http://news.test/b")] == [Denied, Page]


@pytest.mark.parametrize(("delay", "expected"), [("2.5", [2.5, 2.5]), ("86400", [10, 10]), ("nan", [])])
def test_crawl_delay_spaces_requests_up_to_a_bound(internet, fetch, waits, delay, expected):
    internet.site("news.test", {"/robots.txt": f"User-agent: *\nCrawl-delay: {delay}".encode(), "/": b"."})
    assert all(type(one) is Page for one in fetch(*(f"http://news.test/?{n}" for n in range(3))))
    assert waits == expected
