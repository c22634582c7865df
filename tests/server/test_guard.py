import io
import json
import socket
import stat
import zipfile

import httpx2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from starlette.responses import Response
from starlette.testclient import TestClient

from ramify.errors import UsageError
from ramify.server import uploads
from ramify.server.guard import LONGEST_BODY, Guard


def bare(server, route, method="GET", **headers):
    return httpx2.request(method, server.address + route, headers=headers, trust_env=False)


def test_every_route_needs_the_token(server):
    routes = server.http.get("/openapi.json").json()["paths"]
    for route, methods in {**routes, "/": ["get"], "/openapi.json": ["get"]}.items():
        for method in methods:
            assert bare(server, route, method).status_code == 401
    assert bare(server, "/api/runs", authorization="Bearer wrong").status_code == 401
    assert bare(server, "/api/runs?token=%E2%98%83").status_code == 401
    assert bare(server, f"/?token={server.token}").status_code == 200
    assert stat.S_IMODE((server.home / "server/token").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.test"}, 403),
        ({"host": "localhost.other.test"}, 403),
        ({"host": "localhost:9000"}, 200),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(server, headers, status):
    reply = server.http.get("/api/runs", headers=headers)
    assert reply.status_code == status
    assert "access-control-allow-origin" not in reply.headers


def test_the_ticket_that_opens_the_browser_works_once():
    guard = Guard(Response(), "t" * 20)
    client, route = TestClient(guard, "http://localhost", follow_redirects=False), f"/?ticket={guard.ticket}"
    assert client.get(route).headers["location"] == f"/?token={'t' * 20}"
    assert client.get(route).status_code == 401


def test_a_port_that_is_taken_is_explained(server):
    said = json.loads(server.ramify("serve", "--port", server.port, "--no-open", "--json").stdout)
    assert "another program has it" in said["answer"]


def test_a_long_body_is_refused_whether_or_not_it_says_its_length(server):
    body = b" " * (LONGEST_BODY + 1)
    for content in (body, iter([body])):
        reply = server.http.post("/api/runs", content=content, headers={"content-type": "application/json"})
        assert (reply.status_code, "16 MiB" in reply.json()["error"]) == (413, True)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    upload = server.post("uploads")["upload"]
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            f"PUT /api/uploads/{upload}/files/big.csv?token={server.token} HTTP/1.1\r\nHost: localhost\r\n"
            f"Content-Length: {uploads.MOST_BYTES + 1}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


async def pieces(*contents):
    for content in contents:
        yield content


async def test_an_upload_that_grows_past_the_limit_leaves_nothing(monkeypatch):
    monkeypatch.setattr(uploads, "MOST_BYTES", 10)
    upload = uploads.new_upload()
    await uploads.receive(upload, "a", pieces(b"123456"), 0)
    with pytest.raises(UsageError, match="does not fit"):
        await uploads.receive(upload, "b", pieces(b"123", b"456"), 0)
    assert uploads.sizes_in(upload) == {"a": 6}
    assert len(list(uploads.folder_of(upload).parent.iterdir())) == 1


@pytest.mark.parametrize(
    "name", ["..%2Fout.csv", "a%2F..%2F..%2Fout.csv", "%2Fout.csv", "..%5Cout.csv", "C:x", "a%00"]
)
def test_an_upload_cannot_leave_its_folder(server, name):
    upload = server.post("uploads")["upload"]
    assert server.http.put(f"/api/uploads/{upload}/files/{name}", content=b"x").status_code == 400
    assert server.get(f"uploads/{upload}")["files"] == {}


@settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(name=st.text("./\\ a:\0é", max_size=8))
async def test_any_name_is_refused_or_lands_inside(name):
    upload = uploads.new_upload()
    try:
        await uploads.receive(upload, name, pieces(b"x"), 1)
    except UsageError:
        assert uploads.sizes_in(upload) == {}
    else:
        assert uploads.sizes_in(upload) == {name: 1}


def test_files_go_up_are_previewed_and_come_back_as_attachments(server):
    upload = server.post("uploads")["upload"]
    for name in ("Ventes été.csv", "old/gone.csv"):
        server.http.put(f"/api/uploads/{upload}/files/{name}", content=b"day;n\n03/04/2025;1,5\n")
    server.http.delete(f"/api/uploads/{upload}/files/old/gone.csv")
    [table] = server.post(f"uploads/{upload}/preview", reading={"dates": "mdy"})["tables"]
    assert (table["source"]["path"], table["rows"]) == ("Ventes été.csv", [["2025-03-04", 1.5]])

    server.ended(run := server.begin("lines", "<b>hello", upload=upload))
    assert server.get(f"runs/{run}/result")["table"]["rows"] == [["Ventes été.csv", 2]]
    file = server.http.get(f"/api/runs/{run}/files/0")
    assert (file.text, file.headers["content-type"]) == ("<B>HELLO", "application/octet-stream")
    assert file.headers["content-disposition"].startswith("attachment")
    assert server.http.get(f"/api/runs/{run}/files/1").status_code == 404
    assert zipfile.ZipFile(io.BytesIO(server.http.get(f"/api/runs/{run}/files.zip").content)).namelist() == [
        "shout.txt"
    ]

    follow_up = server.ended(server.post("runs", goal="more", after=run)["run"])
    assert follow_up["earlier"] == [{"goal": "<b>hello", "answer": "<B>HELLO (turn 1)"}]
    assert server.http.get(f"/api/runs/{follow_up['run']}/files/0").text == "MORE"
    assert server.http.get(f"/api/runs/{run}/files/0").text == "<B>HELLO"
