import email
import json
import random
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

import ramify

COLOURS, POINT = ["red", "a,b"], {"x": 1, "y": True}
FILE = {"type": "string", "format": "binary"}


def parameter(place, name="v", **more):
    return {"name": name, "in": place, "schema": {}, **more}


def body(media, schema, required=True, **more):
    return {"required": required, "content": {media: {"schema": schema, **more}}}


def swagger(server, *parameters, **more):
    post = {"parameters": parameters, **more}
    top = {"host": urlsplit(server.url).netloc, "schemes": ["http"], "basePath": "/v2"}
    return {"swagger": "2.0", **top, "paths": {"/things": {"post": post}}}


def parts(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_payload(decode=True),
        )
        for part in email.message_from_bytes(head + request.body).get_payload()
    ]


@pytest.mark.parametrize(
    ("place", "more", "value", "sent"),
    [
        ("query", {}, COLOURS, "?v=red&v=a%2Cb"),
        ("query", {}, POINT, "?x=1&y=true"),
        ("query", {}, None, ""),
        ("query", {"explode": False}, COLOURS, "?v=red,a%2Cb"),
        ("query", {"explode": False}, POINT, "?v=x,1,y,true"),
        ("query", {"style": "spaceDelimited"}, [1, 2.0], "?v=1%202"),
        ("query", {"style": "deepObject"}, {"a": {"b": 1}}, "?v%5Ba%5D%5Bb%5D=1"),
        ("query", {"content": {"application/json": {}}}, [1], "?v=%5B1%5D"),
        ("path", {}, COLOURS, "red,a%2Cb"),
        ("path", {"explode": True}, POINT, "x=1,y=true"),
        ("path", {"style": "label", "explode": True}, COLOURS, ".red.a%2Cb"),
        ("path", {"style": "matrix", "explode": True}, COLOURS, ";v=red;v=a%2Cb"),
    ],
)
def test_each_style(server, shop, call, place, more, value, sent):
    call(shop(path="/{v}" if place == "path" else "/", parameters=[parameter(place, **more)]), {"v": value})
    assert server.requests[0].target == f"/{sent}"


def test_swagger_collections_and_bodies(server, call):
    lists = [
        {"name": how or "v", "in": "query", "type": "array", "collectionFormat": how}
        for how in ("", "multi", "pipes")
    ]
    whole = {"name": "thing", "in": "body", "schema": {"type": "array"}}
    call(swagger(server, *lists, whole), {"v": [1, 2], "multi": [1, 2], "pipes": [1, 2], "body": [3]})
    call(swagger(server, {"name": "a b", "in": "formData", "type": "array"}), {"a_b": ["é", "&"]})
    call(swagger(server, {"name": "f", "in": "formData", "type": "file"}), {"f": {"text": "hi"}})
    listed, form, upload = server.requests
    assert (listed.target, listed.body) == ("/v2/things?v=1,2&multi=1&multi=2&pipes=1%7C2", b"[3]")
    assert (form.headers["content-type"], form.body) == (
        "application/x-www-form-urlencoded",
        b"a%20b=%C3%A9,%26",
    )
    assert parts(upload) == [("f", "file.txt", b"hi")]


def test_one_name_in_every_place(server, shop, call):
    document = shop(
        "put",
        "/things/{id}#variant",
        parameters=[parameter(place, "id") for place in ("cookie", "header", "query")],
        requestBody=body("application/json", {"properties": {"id": {"nullable": True, "type": "integer"}}}),
    )
    call(document, {"id": "1", "query_id": 2, "header_id": [3, 3], "cookie_id": "4; a=b", "body_id": None})
    [sent] = server.requests
    assert (sent.method, sent.target, json.loads(sent.body)) == ("PUT", "/things/1?id=2", {"id": None})
    assert (sent.headers["id"], sent.headers["cookie"]) == ("3,3", "id=4%3B%20a%3Db")


def test_text_stays_in_its_place(server, shop, call):
    chance = random.Random(0)
    pieces = [*"/\\?#&=%;. +é{}a", "..", "%2e", "\r\n"]
    values = ["..", ".", "", "../a", *("".join(chance.choices(pieces, k=4)) for _ in range(60))]
    document = shop(path="/a/{v}/z", parameters=[parameter("query", "q")])
    outcomes = call(document, *({"v": value, "q": value} for value in values))
    sent = [
        value for value, one in zip(values, outcomes, strict=True) if not isinstance(one, ramify.Rejected)
    ]
    assert len(sent) > 40
    assert not set(sent) & set(values[:4])
    for value, request in zip(sent, server.requests, strict=True):
        url = urlsplit(request.target)
        assert list(map(unquote, url.path.split("/"))) == ["", "a", value, "z"]
        assert parse_qsl(url.query) == [("q", value)]


def test_bad_arguments_are_not_sent_and_the_model_is_told_why(server, shop, call):
    fields = {"size": {"type": "integer", "minimum": 1}, "tags": {"items": {"pattern": "^[a-z]+$"}}}
    document = shop(
        "post",
        parameters=[parameter("header", "note"), parameter("header", "Host")],
        requestBody=body("application/json", {"properties": fields, "required": ["size"]}),
    )
    complaints = {
        "'size' is a required property": {},
        "size: 0 is less than the minimum of 1": {"size": 0},
        "tags.1: 'B' does not match": {"size": 1, "tags": ["a", "B"]},
        "act takes: note, size, tags.": {"size": 1, "Host": "a.test"},
        "on one line": {"size": 1, "note": "a\r\nb: c"},
        "not plain JSON": {"size": float("nan")},
    }
    for complaint, outcome in zip(complaints, call(document, *complaints.values()), strict=True):
        assert isinstance(outcome, ramify.Rejected)
        assert complaint in str(outcome)
    assert not server.requests


@pytest.mark.parametrize("pattern", ["^(a|aa)+$", "(a{999}){999}"])
def test_a_costly_pattern_is_left_to_the_server(shop, call, pattern):
    document = shop(parameters=[parameter("query", schema={"pattern": pattern})])
    assert call(document, {"v": "a" * 200 + "b"}) == {"ok": True}


def test_what_is_required_and_has_a_default_is_filled_in(server, shop, call):
    versioned = parameter("header", required=True, schema={"default": "2.1"})
    call(shop(parameters=[versioned, parameter("query", "n", schema={"default": 1})]))
    assert (server.requests[0].headers["v"], server.requests[0].target) == ("2.1", "/things")


def test_an_optional_body_is_all_or_nothing(server, shop, call):
    schema = {"properties": {"a": {}, "b": {}}, "required": ["a"]}
    document = shop("post", requestBody=body("application/vnd.shop+json", schema, required=False))
    assert "'a' is a required" in str(call(document, {}, {"body": {"a": 1}}, {"body": {"b": 1}})[2])
    assert [(one.headers["content-type"], one.body) for one in server.requests] == [
        (None, b""),
        ("application/vnd.shop+json", b'{"a": 1}'),
    ]


def test_multipart(server, shop, call):
    schema = {"properties": {"files": {"items": FILE}, "about": {"type": "object"}, "n": {}}}
    files = [{"name": 'dir/a"\r\n.png', "base64": "AP8="}, {"text": "é"}]
    call(
        shop("post", requestBody=body("multipart/form-data", schema)),
        {"files": files, "about": POINT, "n": 1},
    )
    assert parts(server.requests[0]) == [
        ("files", "a%22%0D%0A.png", b"\0\xff"),
        ("files", "file.txt", "é".encode()),
        ("about", None, b'{"x": 1, "y": true}'),
        ("n", None, b"1"),
    ]


def test_only_a_file_that_a_call_returned_or_the_program_gave_is_uploaded(server, shop, call, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    server.replies = [(200, {"Content-Type": "image/png"}, b"\x89PNG")]
    outcomes = call(
        shop("post", requestBody=body("*/*", FILE)),
        {"body": {"text": "first"}},
        lambda before: {"body": json.loads(json.dumps(before[0]))},
        lambda _: {"body": ramify.Artifact.from_bytes(b"given", "a.pdf")},
        {"body": str(private)},
        {"body": {"name": str(private), "path": str(private)}},
        lambda _: {"body": ramify.Artifact.from_file(private).model_dump()},
    )
    assert [(one.headers["content-type"], one.body) for one in server.requests] == [
        ("text/plain", b"first"),
        ("image/png", b"\x89PNG"),
        ("application/pdf", b"given"),
    ]
    assert all(isinstance(one, ramify.Rejected) for one in outcomes[3:])


def test_servers(server, shop, call, monkeypatch):
    variables = {"port": {"default": server.server_port}, "v": {"enum": ["v3"]}}
    templated = {"url": "http://127.0.0.1:{port}/{v}/", "variables": variables}
    relative = shop(top={"servers": [{"url": "/v1"}]})
    assert "only '/v1'. Give a base_url, or set RAMIFY_API_SHOP_BASE_URL" in str(call(relative))
    call(shop(servers=[{"url": "/"}, templated]))
    call(relative, base_url=server.url)
    call(relative, base_url=f"{server.url}/own/")
    monkeypatch.setenv("RAMIFY_API_SHOP_BASE_URL", server.url)
    call(shop(path="@things", top={"servers": None}))
    assert [one.target for one in server.requests] == ["/v3/things", "/v1/things", "/own/things", "/@things"]


def test_a_null_is_sent_only_where_the_body_allows_one(server, shop, call):
    named = {"Note": {"type": "string", "nullable": True}, "Size": {"type": "integer"}}
    schema = {"properties": {name.lower(): {"$ref": f"#/components/schemas/{name}"} for name in named}}
    top = {"components": {"schemas": named}}
    call(shop("put", top=top, requestBody=body("application/json", schema)), {"note": None, "size": None})
    assert server.requests[0].body == b'{"note": null}'


def test_a_complaint_is_about_the_option_that_was_meant(shop, call):
    options = [{"properties": {"kind": {"const": kind}}, "required": [kind]} for kind in ("a", "b")]
    document = shop(parameters=[parameter("query", schema={"oneOf": [{"type": "null"}, *options]})])
    assert "(v: 'b' is a required property)" in str(call(document, {"v": {"kind": "b"}}))
