from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify import Rejected, UsageError
from ramify.tools.browsing.addresses import exact_host, restricted_kind, urls_in, web_url

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
KINDS = {
    None: "11.0.0.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 2600::1 2001:200::1",
    "loopback": "127.0.0.1 127.255.0.9 ::1",
    "private": "10.1.2.3 172.16.0.0 172.31.255.255 192.168.0.1 fd00::1 fc00::",
    "link-local": "169.254.0.1 fe80::1 fe80::1%eth0",
    "carrier-grade NAT": "100.64.0.0 100.127.255.255",
    "multicast": "224.0.0.1 239.255.255.255 ff0e::1",
    "reserved": "0.0.0.0 0.1.2.3 192.0.0.100 198.19.0.1 203.0.113.1 255.255.255.255 :: ::10.0.0.1 "
    "::ffff:0:10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 fec0::1",
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_address_is_of_its_kind(kind):
    listed = KINDS[kind].split()
    assert {one: restricted_kind(ip_address(one)) for one in listed} == dict.fromkeys(listed, kind)


@seeded
@given(
    st.ip_addresses(v=4)
    | st.sampled_from([one for one in " ".join(KINDS.values()).split() if ":" not in one])
)
def test_ipv6_that_carries_an_ipv4_address_is_judged_as_that(address):
    address = IPv4Address(address)
    forms = [f"::ffff:{address}", f"64:ff9b::{address}", (0x2002 << 112) | (int(address) << 80) | 1]
    assert {restricted_kind(IPv6Address(form)) for form in forms} == {restricted_kind(address)}


@seeded
@given(st.ip_addresses(v=4))
def test_nothing_is_public_that_the_standard_library_says_is_not(address):
    assert restricted_kind(address) or (address.is_global and not address.is_multicast)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (" HTTPS://News.Test:443/a/../b c?x=é#top\n", "https://news.test/b%20c?x=%C3%A9"),
        ("http://bücher.test", "http://xn--bcher-kva.test/"),
        ("http://[2600::1]:81/@me", "http://[2600::1]:81/@me"),
    ],
)
def test_a_url_has_one_spelling(written, read):
    assert str(web_url(written)) == read


@pytest.mark.parametrize(
    "written",
    [
        *("", "news.test/a", "file:///notes.txt", "ftp://news.test/", "http:///a", "http://a b.test/"),
        *(
            "http://a.test\\.b.test/",
            "http://a.test:99999/",
            "http://a.test/\r\nX: y",
            "http://a.test/\ud800",
        ),
        *("http://[fe80::1%25eth0]/", "http://a..test/", "http://a.test/" + "a" * 9000),
        *("http://me:hunter2@a.test/", "ftp://me:hunter2@a.test/", "http://me:hunter2/x@a.test/"),
    ],
    ids=lambda written: ascii(written[:30]),
)
def test_anything_else_is_refused_without_its_password(written):
    with pytest.raises(Rejected) as refusal:
        web_url(written)
    assert "hunter2" not in str(refusal.value)


@seeded
@given(st.text("ab1.:/@[]%\\#? é\x00-", max_size=14))
def test_a_url_is_refused_or_reads_back_as_itself(rest):
    try:
        url = web_url(f"http://{rest}")
    except Rejected:
        return
    assert web_url(str(url)) == url
    assert str(url).isascii()


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("Is http://a.test/x, or HTTPS://b.test/y?q=1, right?", ["http://a.test/x", "HTTPS://b.test/y?q=1"]),
        ("(see https://a.test/Tea_(drink)).", ["https://a.test/Tea_(drink)"]),
        ("[http://a.test/](http://b.test/) and **http://a.test/**", ["http://a.test/", "http://b.test/"]),
        ("http://a.test/,http://b.test/1,2", ["http://a.test/", "http://b.test/1,2"]),
        ("'http://[2600::1]:81/it's' “http://a.test”", ["http://[2600::1]:81/it's", "http://a.test"]),
        (
            "http://a.test/茶。http://a.test/2/http://b.test/",
            ["http://a.test/茶", "http://a.test/2/http://b.test/"],
        ),
        ("Why https://, not http://... or ftp://a.test/?", []),
    ],
)
def test_urls_are_found_as_people_write_them(text, urls):
    assert urls_in(text) == urls


@seeded
@given(
    st.from_regex(r"https?://a\.test/([a-z.,?=&']{0,3}(\([a-z]\))?[a-z/]){0,3}", fullmatch=True),
    st.sampled_from(["{}", "({})", "<{}>", '"{}"', "'{}'", "[a]({})", "`{}`"]),
    st.text(".,;:!?", max_size=3),
)
def test_the_punctuation_around_a_url_is_no_part_of_it(url, form, end):
    assert urls_in(f"Read {form.format(url)}{end} Thanks.") == [url]


def test_a_named_host_has_one_spelling():
    named = [" Wiki.Test. ", "bücher.test", "FD00::1", "[fd00::1]", "10.0.0.5"]
    assert [*map(exact_host, named)] == ["wiki.test", "xn--bcher-kva.test", "fd00::1", "fd00::1", "10.0.0.5"]


@pytest.mark.parametrize(
    "name",
    ["", "*", "*.test", "a.test:80", "[fd00::1]:80", "http://a.test", "10.0.0.0/8", "me:hunter2@a.test"],
)
def test_only_an_exact_name_is_a_host(name):
    with pytest.raises(UsageError, match="exact name") as refusal:
        exact_host(name)
    assert "hunter2" not in str(refusal.value)
