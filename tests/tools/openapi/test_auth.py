import base64
import logging
from urllib.parse import parse_qsl

import pytest

import ramify
from ramify.tools.openapi.document import api_from
from ramify.tools.openapi.errors import ApiNotSetUp
from ramify.tools.openapi.toolset import OpenApi

SECRET = "s3cr/et+Value"
SCHEMES = {
    "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "key"},
    "basic": {"type": "http", "scheme": "Basic"},
    "bearer": {"type": "http", "scheme": "bearer"},
    "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
    "tls": {"type": "mutualTLS"},
}
LOGIN = base64.b64encode(f"ann:{SECRET}".encode()).decode()
CLIENT = {"oauth": {"client_id": "ann", "client_secret": SECRET}}


@pytest.fixture
def secured(shop):
    def document(*requirements, **more):
        security = [{name: ["read"] for name in names.split()} for names in requirements]
        return shop(top={"components": {"securitySchemes": SCHEMES}, "security": security}, **more)

    return document


def token(value, seconds=600):
    return 200, {}, {"access_token": value, "expires_in": seconds}


def echo(status, media):
    def reply(request):
        return status, {"Content-Type": media}, f"{request.target} {request.headers} {SECRET}".encode()

    return reply


@pytest.mark.parametrize(
    ("scheme", "given", "sent"),
    [
        ("header", SECRET, f"X-Key: {SECRET}"),
        ("header", "Key id=${KEY}", f"X-Key: Key id={SECRET}"),
        ("query", SECRET, "/things?key=s3cr%2Fet%2BValue"),
        ("cookie", SECRET, f"Cookie: key={SECRET}"),
        ("basic", "ann:${KEY}", f"Authorization: Basic {LOGIN}"),
        ("basic", {"username": "ann", "password": SECRET}, f"Authorization: Basic {LOGIN}"),
        ("bearer", f"{SECRET}\n", f"Authorization: Bearer {SECRET}"),
        ("oauth", f"Bearer {SECRET}", f"Authorization: Bearer {SECRET}"),
    ],
)
def test_a_secret_reaches_the_server_and_nothing_else(
    server, secured, call, home, monkeypatch, caplog, scheme, given, sent
):
    monkeypatch.setenv("KEY", SECRET)
    caplog.set_level(logging.INFO)
    server.replies = [echo(200, "text/plain"), echo(403, "text/plain"), echo(200, "application/pdf")]
    outcomes = call(secured(scheme), {}, {}, {}, auth={scheme: given})
    assert sent in f"{server.requests[0].target} {server.requests[0].headers}"
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).decode("latin-1")
    assert "[hidden credential]" in stored
    assert "HTTP Request" in caplog.text
    for leak in ("s3cr", LOGIN):
        assert leak not in f"{outcomes} {stored} {caplog.text}"


def test_the_first_requirement_that_can_be_met_is_used(server, secured, call):
    document = secured("", "tls", "header query", "bearer")
    for names in ("header query bearer", "header bearer", "header"):
        call(document, auth=dict.fromkeys(names.split(), SECRET))
    call(secured("bearer", security=[]), auth={"bearer": SECRET})
    sent = [("key=" in r.target, "x-key" in r.headers, "authorization" in r.headers) for r in server.requests]
    assert sent == [(True, True, False), (False, False, True), (False, False, False), (False, False, False)]


def test_whatever_the_person_has_yet_to_give_is_one_kind_of_usage_error(server, secured, call, monkeypatch):
    outcomes = [
        call(secured("bearer")),
        call(secured("bearer"), auth={"bearer": "${NO_SUCH_TOKEN}"}),
        call(secured("bearer"), auth={"bearer": "two\nlines"}),
        call(secured() | {"servers": []}),
    ]
    monkeypatch.setenv("RAMIFY_API_SHOP_BASE_URL", "shop")
    outcomes.append(call(secured()))
    assert [type(outcome) for outcome in outcomes] == [ApiNotSetUp] * 5
    assert isinstance(outcomes[0], ramify.UsageError)
    assert not server.requests


def test_without_auth_the_environment_is_read(server, secured, call, monkeypatch):
    missing = call(secured("header query", "basic"))
    assert isinstance(missing, ramify.UsageError)
    assert "set RAMIFY_API_SHOP_HEADER and set RAMIFY_API_SHOP_QUERY, or set RAMIFY_API_SHOP_BASIC" in str(
        missing
    )
    monkeypatch.setenv("RAMIFY_API_SHOP_OAUTH_CLIENT_ID", "ann")
    monkeypatch.setenv("RAMIFY_API_SHOP_OAUTH_CLIENT_SECRET", SECRET)
    assert isinstance(call(secured("basic")), ramify.Denied)
    monkeypatch.setenv("RAMIFY_API_SHOP_BASIC", f"ann:{SECRET}")
    server.replies = [(200, {}, {}), token("granted")]
    call(secured("basic"))
    call(secured("oauth"))
    assert [one.headers["authorization"] for one in server.requests[::2]] == [
        f"Basic {LOGIN}",
        "Bearer granted",
    ]


def test_a_client_s_token_is_kept_until_it_expires_or_is_refused(server, secured, call):
    fine = (200, {}, "token-1 token-2 token-3")
    server.replies = [
        token("token-1", 0),
        fine,
        token("token-2"),
        fine,
        (401, {}, {}),
        token("token-3"),
        fine,
    ]
    outcomes = call(secured("oauth"), {}, {}, {}, auth=CLIENT)
    assert dict(parse_qsl(server.requests[0].body.decode())) == {
        "grant_type": "client_credentials",
        "scope": "read",
    }
    used = [one.headers["authorization"] for one in server.requests if one.target == "/things"]
    assert used == ["Bearer token-1", "Bearer token-2", "Bearer token-2", "Bearer token-3"]
    assert "token-" not in outcomes[2]


def test_a_refused_client_is_tried_in_the_form_and_then_reported(server, elsewhere, secured, call):
    elsewhere.replies = [(401, {}, {}), echo(401, "text/plain")]
    outcome = call(secured("oauth"), auth={"oauth": {**CLIENT["oauth"], "token_url": elsewhere.url}})
    assert dict(parse_qsl(elsewhere.requests[1].body.decode()))["client_secret"] == SECRET
    assert isinstance(outcome, ApiNotSetUp)
    assert "s3cr" not in str(outcome)
    assert not server.requests


def test_credentials_follow_a_redirect_only_within_their_origin(server, elsewhere, secured, call):
    auth = dict.fromkeys(("header", "query", "cookie", "bearer"), SECRET)
    server.replies = [(307, {"Location": "/moved"}, b""), (302, {"Location": f"{elsewhere.url}/file"}, b"")]
    assert call(secured(" ".join(auth)), auth=auth) == {"ok": True}
    assert (server.requests[1].target, server.requests[1].headers["x-key"]) == (
        "/moved?key=s3cr%2Fet%2BValue",
        SECRET,
    )
    assert "s3cr" not in f"{elsewhere.requests[0].target} {elsewhere.requests[0].headers}"

    server.replies = [lambda request: (307, {"Location": elsewhere.url + request.target}, b"")] * 2
    for document in (secured("query"), secured("header", method="post")):
        assert "may not be sent" in str(call(document, auth=auth))
    assert len(elsewhere.requests) == 1


def test_a_model_is_never_asked_for_a_credential(server, secured, shop, call):
    def offered(document):
        return list(api_from(document).operations[0].spec.parameters["properties"])

    key, token = ({"name": name, "in": "query"} for name in ("key", "token"))
    assert offered(secured("query", parameters=[key, token])) == ["token"]
    assert offered(secured("oauth", parameters=[token | {"description": "Access token of the caller"}])) == []
    assert offered(secured("oauth", parameters=[token | {"description": "Where the next page starts"}])) == [
        "token"
    ]
    for parameters in ([{"name": "api_key", "in": "query"}], [{"name": "Authorization", "in": "header"}], []):
        assert offered(shop(parameters=parameters)) == []
        call(shop(parameters=parameters), auth="abcd")
    assert [(one.target, one.headers["authorization"]) for one in server.requests] == [
        ("/things?api_key=abcd", None),
        ("/things", "abcd"),
        ("/things", "Bearer abcd"),
    ]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"auth": SECRET}, "several schemes"),
        ({"auth": {SECRET: "bearer"}}, "Its schemes are: header, query"),
        ({"auth": {"bearer": None}}, "text that is not empty"),
        ({"auth": {"tls": SECRET}}, "cannot use the scheme tls"),
        ({"auth": {"bearer": CLIENT["oauth"]}}, "token_url of bearer"),
        ({"base_url": "https://ann:s3cr@a.test"}, "no password"),
    ],
)
def test_a_bad_option_is_refused_without_being_repeated(secured, options, complaint):
    with pytest.raises(ramify.UsageError, match=complaint) as refusal:
        OpenApi(secured("bearer"), **options)
    assert "s3cr" not in str(refusal.value)


def test_a_secret_that_cannot_be_sent_is_named(server, secured, call):
    assert "needs the variable UNSET_KEY. Set it." in str(
        call(secured("header"), auth={"header": "${UNSET_KEY}"})
    )
    assert "Paste it again" in str(call(secured("header"), auth={"header": "a\nb: c"}))
    assert not server.requests
