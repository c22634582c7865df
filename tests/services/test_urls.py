from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.errors import UsageError
from ramify.services.urls import is_url, parse_url

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
texts = st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"]), min_size=1)


@pytest.mark.parametrize(
    ("given", "recorded", "secrets"),
    [
        ("postgres://ann:p@s#s@h:5433/shop", "postgresql://ann@h:5433/shop", {"password": "p@s#s"}),
        ("postgresql://h/d?password=a%26b&tables=x,y", "postgresql://h/d?tables=x,y", {"password": "a&b"}),
        ("postgresql://[::1]:1,b:2/d?sslpassword=s", "postgresql://[::1]:1,b:2/d", {"sslpassword": "s"}),
        ("postgresql:///d?host=/some/folder", "postgresql:///d?host=/some/folder", {}),
        ("s3://id:a%2Fb@lake/x/?region=r", "s3://lake/x/?region=r", {"key_id": "id", "secret_key": "a/b"}),
        ("s3://lake/day=1/a@b c.csv", "s3://lake/day=1/a%40b%20c.csv", {}),
    ],
)
def test_a_url_is_recorded_without_its_secrets(given, recorded, secrets):
    url = parse_url(given)
    assert (str(url), url.secrets) == (recorded, secrets)


@pytest.mark.parametrize(
    "given",
    [
        "mysql://ann:canary@h/d",
        "jdbc:postgresql://h/d?password=canary",
        "postgresql://ann:123/canary@h/d",
        "postgresql://ann:canary/d",
        "postgresql://h/d?passwd=canary",
        "postgresql://h/d?password=a&canary",
        "postgresql://h/d?sslkeylogfile=canary",
        "postgresql://ann:canary%00@h/d",
        "postgresql://ann:canary%ff@h/d",
        "s3://id:a/canary@lake/",
        "s3://canary@lake/",
        "s3://lake/?endpoint=http://id:canary@h",
        "s3://",
    ],
)
def test_a_doubtful_url_is_refused_without_being_repeated(given):
    assert is_url(given)
    with pytest.raises(UsageError) as refusal:
        parse_url(given)
    assert "canary" not in str(refusal.value)


@seeded
@given(st.sampled_from(["postgresql", "s3"]), st.text("ab1:/?@&=%#,. "), st.text("ab1:/?@&=%#,. "))
def test_no_part_of_an_unescaped_password_is_recorded(kind, before, after):
    try:
        url = parse_url(f"{kind}://ann:{before}canary{after}@host/path")
    except UsageError as error:
        assert "canary" not in str(error)
    else:
        assert str(url) in ("postgresql://ann@host/path", "s3://host/path")
        assert "canary" not in repr(url)


@seeded
@given(texts, texts, texts, texts)
def test_any_escaped_text_comes_back_and_survives_being_recorded(user, password, path, schema):
    escaped = [quote(text, safe="") for text in (user, password, path, schema)]
    url = parse_url("postgresql://{}:{}@h/{}?schema={}".format(*escaped))
    again = parse_url(str(url))
    assert (url.secrets, again.secrets) == ({"password": password}, {})
    assert (again.user, again.path, again.options) == (user, path, {"schema": schema})


@pytest.mark.parametrize("path", ["C://data", "exports/s3://x", "s3", "postgresql:notes.csv"])
def test_a_path_is_no_url(path):
    assert not is_url(path)
