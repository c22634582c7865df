import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from botocore.exceptions import EndpointConnectionError
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.files.remote.s3 import sink, source
from ramify.services.bucket import Bucket, Stored

ORDERS = "id,amount\n1,10\n2,-1\n"


def names(result):
    return sorted(table["name"] for table in result["tables"])


def test_a_prefix_reads_like_a_folder_and_an_object_like_a_file(storage, ramify, monkeypatch):
    for key in ("in/orders.csv", "in/deep/a b+c%.csv", "in/.hidden/x.csv", "inner/other.csv"):
        storage.put(key, ORDERS)
    storage.put("in/empty/", "")
    storage.put("bad/x.parquet", "PAR1 broken")
    assert names(ramify("tables", storage.url("in"))[1]) == ["a_b_c", "orders"]
    [table] = ramify("tables", storage.url("in/deep/"))[1]["tables"]
    assert table["source"]["path"] == storage.url("in/deep/a%20b+c%25.csv")
    assert ramify("tables", table["source"]["path"])[1]["tables"][0]["rows"] == [[1, 10], [2, -1]]
    assert "there is no object at or under" in ramify("tables", storage.url("out/"))[1]["answer"]
    assert (
        f"Cannot read {storage.url('bad/x.parquet')}"
        in ramify("tables", storage.url("bad/x.parquet"))[1]["answer"]
    )
    monkeypatch.setattr(source, "MAX_OBJECTS", 2)
    assert "over 2 objects" in ramify("tables", storage.url(""))[1]["answer"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(["a", "A", "..", ".", "", "C:", "b\\..", "\0"]), max_size=4)))
def test_whatever_the_keys_each_copy_is_a_file_of_its_own_inside_the_folder(keys):
    listed = [Stored("in/" + "/".join(parts), "", 0) for parts in [["z"], *keys]]
    placed = [Path(name.lower()) for name in source.place_objects(listed, "in/", [])]
    assert Path("z") in placed and len(set(placed)) == len(placed)
    assert all(set(path.parts) <= {"a", "z"} and not set(path.parents) & set(placed) for path in placed)


def test_a_rerun_downloads_and_rebuilds_only_what_changed(storage, ramify, pipeline):
    storage.put("orders.csv", ORDERS)
    storage.put("names.csv", "name\nAnn\n")
    recipe = pipeline(["orders", "names"], [storage.url("")], a="FROM names", b="FROM orders")

    def steps():
        result = ramify("rerun", recipe, "--out", storage.url("build"))[1]
        return [one["text"] for one in result["evidence"] if one["kind"] == "steps"] or result["answer"]

    assert steps() == ["a: 1 row", "b: 2 rows"]
    storage.put("orders.csv", ORDERS + "3,4\n")
    assert steps() == ["a: 1 row, unchanged", "b: 3 rows"]
    assert storage.objects()["build/b.csv"].decode("utf-8-sig").split() == [
        "id,amount",
        "1,10",
        "2,-1",
        "3,4",
    ]
    assert names(ramify("tables", storage.url(""))[1]) == ["names", "orders"]
    storage.client.delete_object(Bucket=storage.bucket, Key="names.csv")
    assert "drifted" in steps()


def test_an_object_that_changes_while_it_is_read_is_refused(storage, ramify, monkeypatch):
    storage.put("orders.csv", ORDERS)
    monkeypatch.setattr(source, "_leave_results_out", lambda _: storage.put("orders.csv", "id\n9\n"))
    status, result = ramify("tables", storage.url(""))
    assert (status, "changed while it was being read" in result["answer"]) == (1, True)


def test_a_database_a_bucket_and_a_file_go_to_a_bucket_with_no_secret(storage, postgres, ramify, monkeypatch):
    postgres("CREATE TABLE customers AS SELECT 1 AS id, 'Ann' AS name")
    storage.put("in/orders.csv", ORDERS)
    Path("rates.csv").write_text("rate\n2\n")
    sql = "SELECT name, amount * rate AS due FROM customers JOIN orders USING (id), rates"
    Path("query.toml").write_text(f'format = 1\ngoal = "g"\nsql = "{sql}"\n')
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    sources = [postgres.url, storage.url_with_keys("in/"), "rates.csv"]
    status, result = ramify("rerun", "query.toml", "--out", storage.url_with_keys("build/"), *sources)
    assert (status, result["table"]["rows"]) == (0, [["Ann", 20]])
    endpoint, objects = f"?endpoint={storage.endpoint}", storage.objects()
    written = ["build/recipe.toml", "build/result.csv", "build/result.xlsx"]
    assert result["files"] == [storage.url(key) + endpoint for key in written]
    inputs = [postgres.plain_url, storage.url("in/") + endpoint, str(Path("rates.csv").absolute())]
    assert f"inputs = {json.dumps(inputs)}" in objects["build/recipe.toml"].decode()
    assert not any(b"canary" in content.lower() for content in objects.values())
    wrong = storage.url_with_keys("in/").replace("%2Bkey", "")
    assert "SignatureDoesNotMatch" in ramify("tables", wrong)[1]["answer"]


def test_credentials_come_from_a_profile_or_are_not_needed(storage, ramify, monkeypatch):
    storage.put("orders.csv", ORDERS)
    keys = "".join(
        f"{name.lower()} = {os.environ[name]}\n"
        for name in os.environ
        if "ACCESS_KEY" in name and name.startswith("AWS_")
    )
    Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(f"[work]\n{keys}")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert names(ramify("tables", storage.url("?profile=work"))[1]) == ["orders"]
    assert "could not be found" in ramify("tables", storage.url("?profile=play"))[1]["answer"]
    assert "AccessDenied" in ramify("tables", storage.url("?anonymous=true"))[1]["answer"]
    public = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    policy = {
        "Version": "2012-10-17",
        "Statement": [public | {"Resource": f"arn:aws:s3:::{storage.bucket}/*"}],
    }
    storage.client.put_bucket_policy(Bucket=storage.bucket, Policy=json.dumps(policy))
    assert names(ramify("tables", storage.url("orders.csv?anonymous=true"))[1]) == ["orders"]


def test_the_metadata_service_is_asked_only_on_request(storage, ramify, monkeypatch):
    asked = []

    class Metadata(BaseHTTPRequestHandler):
        def do_PUT(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_PUT

    with HTTPServer(("127.0.0.1", 0), Metadata) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{mock.server_port}/")
        monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
        monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
        try:
            assert "no object" in ramify("tables", storage.url(""))[1]["answer"]
            monkeypatch.delenv("AWS_ACCESS_KEY_ID")
            assert "found no credentials" in ramify("tables", storage.url(""))[1]["answer"]
            assert asked == []
            monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
            assert ramify("tables", storage.url(""))[0] == 2
            assert asked != []
        finally:
            mock.shutdown()


@pytest.fixture
def build(storage, ramify, pipeline):
    def build(orders=ORDERS, out=None):
        Path("orders.csv").write_text(orders)
        recipe = pipeline(["orders"], rules='reject = { "refund" = "amount < 0" }', paid="FROM orders")
        return ramify("rerun", recipe, "orders.csv", "--out", out or storage.url("build/"))

    return build


def test_a_sink_replaces_its_own_objects_and_no_others(storage, build):
    storage.put("build/mine_rejected.csv", "mine")
    assert build()[0] == 0
    assert "build/paid_rejected.csv" in storage.objects()
    assert build("id,amount\n7,7\n")[0] == 0
    assert list(storage.objects()) == ["build/mine_rejected.csv", "build/paid.csv", "build/paid.xlsx"]
    storage.put("build/paid.xlsx", "edited")
    before, (status, result) = storage.objects(), build()
    assert (status, "Ramify did not write" in result["answer"], storage.objects()) == (2, True, before)
    status, result = build(out="s3://no-such-bucket/")
    assert (status, result["run"], "NoSuchBucket" in result["answer"]) == (2, None, True)


def test_a_failed_upload_changes_nothing_and_resume_sends_it_again(storage, build, ramify, monkeypatch):
    build()
    before, call = storage.objects(), Bucket.call

    def failing(bucket, operation, **arguments):
        if operation == "upload_part" and arguments["Key"] == "build/paid_rejected.xlsx":
            raise EndpointConnectionError(endpoint_url=storage.endpoint)
        return call(bucket, operation, **arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "call", failing)
        status, result = build(ORDERS + "3,4\n")
    assert (status, "Nothing was written" in result["answer"], storage.objects()) == (1, True, before)
    assert "Uploads" not in storage.client.list_multipart_uploads(Bucket=storage.bucket)
    assert ramify("resume", result["run"])[0] == 0
    assert storage.objects()["build/paid.csv"].endswith(b"3,4\r\n")


@pytest.mark.parametrize("is_first", [True, False])
def test_an_object_that_someone_writes_at_the_last_moment_is_kept(storage, build, monkeypatch, is_first):
    if not is_first:
        build()
    monkeypatch.setattr(sink, "_stale", lambda *_: storage.put("build/paid.xlsx", "theirs") or [])
    status, result = build()
    assert (status, storage.objects()["build/paid.xlsx"]) == (1, b"theirs")
    assert "Only these are new: build/paid.csv." in result["answer"]


TEAM = """
from pathlib import Path

import ramify

@ramify.task
def team(job: ramify.Job) -> ramify.Answer:
    (out := Path(job.out, "steps")).mkdir(parents=True)
    (out / "large.bin").write_bytes(bytes(range(256)) * 24_000)
    (out / "empty.txt").touch()
    (out / "link.txt").symlink_to(__file__)
    (out / "counts.csv").write_text("name,count\\nAnn,2\\n")
    return ramify.Answer(text="Done.")
"""


def test_any_teams_files_are_published_but_not_what_a_link_leads_to(storage, postgres, ramify, monkeypatch):
    Path("remote_team.py").write_text(TEAM)
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sink, "_PART_BYTES", 5 * 2**20)
    assert ramify("run", "Write", "--team", "remote_team:team", "--out", storage.url(""))[0] == 0
    assert storage.objects() == {
        "steps/counts.csv": b"name,count\nAnn,2\n",
        "steps/empty.txt": b"",
        "steps/large.bin": bytes(range(256)) * 24_000,
    }
    files = ramify("run", "Write", "--team", "remote_team:team", "--out", postgres.url)[1]["files"]
    assert postgres("SELECT * FROM counts") == [("Ann", 2)]
    assert [Path(file).stat().st_size for file in files[1:]] == [0, 256 * 24_000]
