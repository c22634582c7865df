import asyncio
import gzip
import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import ramify
from ramify import Denied, Rejected
from ramify.tools.browsing import pacing
from ramify.tools.browsing.pages import Web
from ramify.tools.web import MOST_BYTES


def to(location):
    return 302, {"Location": location, "Set-Cookie": "seen=1"}, b""


def refused(outcome, kind, words):
    return type(outcome) is kind and words in str(outcome)


def test_a_page_comes_with_its_final_url_type_and_bytes(internet, fetch):
    headers = {"Content-Type": 'Text/HTML; Charset="ISO-8859-1"', "Content-Encoding": "gzip"}
    pages = {
        "/old": to("new/a.html#top"),
        "/new/a.html": (200, headers, gzip.compress(b"caf\xe9")),
        "/": b".",
    }
    site = internet.site("news.test", pages)
    page, bare = fetch("http://news.test:81/old", "http://news.test:81")
    assert page.url == "http://news.test:81/new/a.html"
    assert (page.media_type, page.charset, page.content.name) == ("text/html", "iso-8859-1", "a.html")
    assert page.content.read_bytes() == b"caf\xe9"
    assert (bare.media_type, bare.charset) == (None, None)
    assert site.paths == ["/robots.txt", "/old", "/new/a.html", "/"]
    assert set(internet.connections) == {("11.0.0.1", 81)}
    for request in site.requests:
        assert (request.headers["Host"], request.headers["Cookie"]) == ("news.test:81", None)
        assert request.headers["User-Agent"].startswith("ramify/")


def test_a_replay_makes_no_request(internet, replayed):
    site = internet.site("news.test", {"/a": b"text"})

    async def body():
        with pytest.raises(Rejected, match="404 Not Found"):
            await Web().fetch("http://news.test/gone")
        return await Web().fetch("http://news.test/a"), len(internet.lookups)

    first, second = replayed(body)
    assert first == second
    assert site.paths == ["/robots.txt", "/gone", "/a"]


def test_a_run_asks_for_a_page_once_and_lends_it_to_no_one_with_less_leave(internet, in_run):
    site = internet.site("wiki.test", {"/": b"inside"}, "10.0.0.5")
    web = Web(private_hosts=["wiki.test"])

    @ramify.task(grants=ramify.Grants(hosts=["other.test"]))
    async def narrower() -> None:
        await web.fetch("http://wiki.test/")

    async def body():
        pages = await ramify.map(web.fetch, ["http://wiki.test/", "http://wiki.test/#top"] * 3)
        for _ in range(2):
            with pytest.raises(Rejected, match="404"):
                await web.fetch("http://wiki.test/gone")
        for call in (narrower(), Web().fetch("http://wiki.test/")):
            with pytest.raises(Denied):
                await call
        return {page.content.read_bytes() for page in pages}

    assert in_run(body) == {b"inside"}
    assert site.paths == ["/robots.txt", "/", "/gone"]


def test_a_password_reaches_neither_the_network_nor_the_journal(internet, fetch, monkeypatch, tmp_path):
    monkeypatch.setenv("RAMIFY_HOME", str(tmp_path / "state"))
    assert refused(fetch("http://me:hunter2@news.test/"), Rejected, "Leave that out")
    kept = [file.read_bytes() for file in (tmp_path / "state").rglob("*") if file.is_file()]
    assert kept
    assert not any(b"hunter2" in content for content in kept)
    assert not internet.lookups


@pytest.mark.parametrize("grants", [{"tools": ["other"]}, {"hosts": ["other.test"]}])
def test_what_the_grants_leave_out_is_not_even_looked_up(internet, fetch, grants):
    assert refused(fetch("http://news.test/", **grants), Denied, "Its grants allow: other")
    assert not internet.lookups


@pytest.mark.parametrize("grants", [{}, {"hosts": ["*"]}, {"hosts": ["*.test", "10.*", "wiki.tes?"]}])
def test_a_private_address_is_refused_unless_its_host_is_named(internet, fetch, grants):
    internet.site("wiki.test", {"/": b"inside"}, "10.0.0.5")
    internet.names["mixed.test"] = ["11.0.0.9", "::ffff:10.0.0.5"]
    for outcome in fetch("http://wiki.test/", "http://10.0.0.5/", "http://mixed.test/", **grants):
        assert refused(outcome, Denied, "private address")
    assert not internet.connections


@pytest.mark.parametrize("grants", [{}, {"hosts": ["*", "Wiki.Test", "10.0.0.5"]}])
def test_a_name_opens_that_host_alone(internet, fetch, grants):
    internet.site("wiki.test", {"/": b"inside"}, "10.0.0.5")
    named, other = fetch("http://wiki.test/", "http://10.0.0.5/", private=["WIKI.test."], **grants)
    assert named.content.read_bytes() == b"inside"
    assert refused(other, Denied, "--allow-host 10.0.0.5")


def test_a_child_cannot_name_a_host_that_its_parent_did_not(internet, in_run):
    internet.site("wiki.test", {"/": b"inside"}, "10.0.0.5")

    @ramify.task(grants=ramify.Grants(hosts=["wiki.test"]))
    async def child() -> int:
        return (await Web(private_hosts=["wiki.test"]).fetch("http://wiki.test/")).content.size

    assert refused(in_run(child, hosts=["*"]), Denied, "topmost grants")
    assert in_run(child, hosts=["*", "wiki.test"]) == 6


def test_only_an_address_that_was_checked_is_connected_to(internet, fetch):
    internet.site("news.test", {"/": b"outside"})
    answers = [["11.0.0.1"], ["11.0.0.1"]]  # for the page, and for robots.txt
    internet.names["news.test"] = lambda: answers.pop() if answers else ["10.0.0.5"]
    first, second = fetch("http://news.test/", "http://news.test/next")
    assert first.content.read_bytes() == b"outside"
    assert refused(second, Denied, "private address")
    assert set(internet.connections) == {("11.0.0.1", 80)}


def test_a_dead_address_gives_way_to_the_next(internet, fetch):
    internet.site("news.test", {"/": b"text"}, "2600::1")
    internet.names["news.test"].insert(0, "11.9.9.9")
    assert fetch("http://news.test/").content.size == 4


@pytest.mark.parametrize(
    ("target", "kind", "words"),
    [
        ("http://wiki.test/", Denied, "private address"),
        ("http://other.example/", Denied, "may not reach other.example"),
        ("http://shy.test/", Denied, "robots.txt forbids"),
        ("file:///notes.txt", Rejected, "plain web address"),
        ("http://me:pw@news.test/", Rejected, "plain web address"),
        ("http://[", Rejected, "plain web address"),
        ("/", Rejected, "more than 5 times"),
        ("http://nowhere.test/", Rejected, "no address was found"),
    ],
)
def test_each_redirect_is_checked_again(internet, fetch, target, kind, words):
    internet.site("news.test", {"/": to(target)})
    wiki, other = internet.site("wiki.test", {}, "10.0.0.5"), internet.site("other.example", {})
    shy = internet.site("shy.test", {"/robots.txt": b"User-agent: *\nDisallow: /"})
    outcome = fetch("http://news.test/", hosts=["*.test"])
    assert refused(outcome, kind, words), outcome
    assert not wiki.paths + other.paths
    assert "/" not in shy.paths


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a trusted certificate for news.test alone."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), timedelta(1)
    name = x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("news.test")]), False)
    pem, file = serialization.Encoding.PEM, tmp_path / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


def test_a_certificate_is_verified_against_the_name(internet, fetch, tls):
    site = internet.site("news.test", {"/": b"text"}, tls=tls)
    internet.names["other.test"] = internet.names["news.test"]
    page, other = fetch("https://news.test/", "https://other.test/")
    assert page.content.read_bytes() == b"text"
    assert refused(other, Rejected, "CERTIFICATE_VERIFY_FAILED")
    assert site.paths == ["/robots.txt", "/"]
    assert set(internet.connections) == {("11.0.0.1", 443)}


def test_a_proxy_is_given_only_names_that_are_public_here_or_granted(internet, fetch, monkeypatch):
    proxy = internet.site("proxy", {"http://news.test/": b"far", "http://named.test/": b"named"}, "10.0.0.8")
    internet.site("near.test", {"/": b"near"})
    internet.site("localhost", {"/": b"here"}, "127.0.0.1")
    internet.names |= {"news.test": ["11.9.9.9"], "wiki.test": ["10.0.0.5"]}
    monkeypatch.setenv("ALL_PROXY", "10.0.0.8:3128")
    monkeypatch.setenv("NO_PROXY", "near.test")
    hosts = ["news.test", "named.test", "near.test", "localhost", "wiki.test", "unknown.test"]
    urls = [*(f"http://{host}/" for host in hosts), "https://news.test/"]
    *pages, private, unknown, tunnel = fetch(*urls, private=["named.test", "localhost"])
    assert [page.content.read_bytes() for page in pages] == [b"far", b"named", b"near", b"here"]
    assert refused(private, Denied, "private address")
    assert refused(unknown, Denied, "has no address here")
    assert refused(tunnel, Rejected, "through the proxy (404")
    assert {request.headers["Host"] for request in proxy.requests} == {*hosts[:2], "news.test:443"}


def test_an_unusable_proxy_is_named_without_its_password(internet, fetch, monkeypatch):
    internet.site("news.test", {})
    monkeypatch.setenv("HTTP_PROXY", "gopher://me:hunter2@10.0.0.8")
    outcome = fetch("http://news.test/")
    assert refused(outcome, Rejected, "Set HTTP_PROXY")
    assert "hunter2" not in str(outcome)


@pytest.mark.parametrize(
    ("headers", "body", "words"),
    [
        ({"Content-Length": MOST_BYTES + 1}, b"", "larger than 16 MiB"),
        ({}, [b" " * 2**20] * 17, "larger than 16 MiB"),
        ({"Content-Encoding": "gzip"}, [gzip.compress(b" " * 2**20)] * 17, "larger than 16 MiB"),
        ({"Content-Encoding": "gzip, gzip"}, b"", "packed as 'gzip, gzip'"),
        ({"Content-Encoding": "gzip"}, gzip.compress(b"text")[:-9], "no usable reply"),
        ({"Content-Length": 9}, b"half", "no usable reply"),
    ],
    ids=["declared", "undeclared", "unpacked", "layered", "broken", "cut"],
)
def test_a_body_that_is_too_large_or_not_whole_is_refused(internet, fetch, headers, body, words):
    internet.site("news.test", {"/": (200, headers, body)})
    assert refused(fetch("http://news.test/"), Rejected, words)


def test_an_endless_drip_is_given_up(internet, fetch):
    def drip():
        while not site.ended.wait(0.01):
            yield b"."

    site = internet.site("news.test", {"/": (200, {}, drip())})
    assert refused(fetch("http://news.test/", timeout=0.5), Rejected, "within 0.5 seconds")


async def test_requests_share_an_allowance_and_waiting_between_them_is_free(waits):
    allowance = pacing.Allowance(100)
    async with allowance.spent_on("news.test"):
        waits.append(60)
    waits.append(500)
    async with allowance.spent_on("news.test"):
        await asyncio.sleep(0)
        waits.append(40)
    with pytest.raises(Rejected, match="within 100 seconds"):
        async with allowance.spent_on("news.test"):
            await asyncio.Event().wait()


async def test_a_host_has_only_a_few_turns_at_once():
    pace, inside, leave = pacing.Pace(), [], asyncio.Event()

    async def visit():
        async with pace.turn(0):
            inside.append(1)
            await leave.wait()

    visits = asyncio.gather(*(visit() for _ in range(9)))
    await asyncio.sleep(0)
    assert len(inside) == 4
    leave.set()
    await visits
    assert len(inside) == 9


def test_retry_after_is_obeyed_once_and_within_reason(internet, fetch, waits):
    def busy(wait):
        return 429, {"Retry-After": wait}, b""

    pages = {"/a": [busy("7"), b"text"], "/b": busy("2"), "/c": busy("3600"), "/d": busy("soon")}
    site = internet.site("news.test", pages)
    a, b, c, d = fetch(*(f"http://news.test{path}" for path in pages))
    assert a.content.size == 4
    assert refused(b, Rejected, "wait of 2 seconds")
    assert refused(c, Rejected, "wait of 3600 seconds")
    assert refused(d, Rejected, "429 Too Many Requests. Try again later")
    assert site.paths[1:] == ["/a", "/a", "/b", "/b", "/c", "/d"]
    assert waits == [7, 2, 2]


def test_retry_after_may_be_a_date():
    assert pacing.asked_wait("Sun, 06 Nov 1994 08:49:37 GMT") == 0
    assert pacing.asked_wait(format_datetime(datetime.now(UTC) + timedelta(2))) > 86_400
