"""Real PostgreSQL and MinIO servers on loopback, each started once, and a client that can reach no other."""

import json
import os
import runpy
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import botocore.session
import psycopg
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

SERVERS = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "servers.py"))
PASSWORD = "Zq7canary/p@ss?w&rd"
KEY_ID = "AKIACANARYKEYID7"
SECRET_KEY = "Xk4canary/secret+key"
CANARIES = ["Zq7canary", KEY_ID, "Xk4canary"]


def isolate(monkeypatch, folder):
    """From the settings and the credentials of whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "PG", "BOTO_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "PGPASSFILE"):
        monkeypatch.setenv(name, str(folder / name))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def only_loopback(monkeypatch, tmp_path_factory):
    isolate(monkeypatch, tmp_path_factory.mktemp("settings"))
    look_up, strays = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise OSError(f"a test may not reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert strays == []


def program(name):
    if (found := SERVERS["find_server"](name)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(SERVERS["why_missing"](name))
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, folder, greet, not_yet, **options):
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=folder, **options
        )
    try:
        for _ in range(1200):
            if server.poll() is not None:
                break
            with suppress(*not_yet), pytest.MonkeyPatch.context() as monkeypatch:
                isolate(monkeypatch, folder)
                greet()
                not_yet = None
                break
            time.sleep(0.1)
        if not_yet is not None:
            pytest.fail(f"{command[0]} did not start:\n{(folder / 'log').read_text()}")
        yield server
    finally:
        server.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
        server.wait()


@dataclass
class Postgres:
    port: int
    name: str = "postgres"

    @property
    def url(self):
        return f"postgresql://owner:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{self.name}"

    @property
    def plain_url(self):
        return f"postgresql://owner@127.0.0.1:{self.port}/{self.name}"

    password = PASSWORD

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def __call__(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None


@contextmanager
def own_postgres(*options):
    """It gives the server, and a function that crashes it and starts it again."""
    postgres, server = program("postgres"), Postgres(free_port())
    # Not under pytest's own folder, which only its user may enter.
    with (
        tempfile.TemporaryDirectory(dir="/tmp" if SERVERS["IS_ROOT"] else None) as temporary,
        ExitStack() as life,
    ):
        folder, user = Path(temporary), {}
        (folder / "password").write_text(PASSWORD)
        if SERVERS["IS_ROOT"]:
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        initdb = [postgres.with_stem("initdb"), "-D", "data", "-U", "owner", "--pwfile=password"]
        initdb += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
        made = subprocess.run(initdb, cwd=folder, capture_output=True, text=True, **user)
        assert made.returncode == 0, made.stderr
        command = [postgres, "-D", "data", *options, "-h", "127.0.0.1", "-p", str(server.port), "-k", ""]

        def start():
            greet = partial(server, "SELECT 1")
            return life.enter_context(serving(command, folder, greet, [psycopg.OperationalError], **user))

        def crash():
            nonlocal process
            process.send_signal(signal.SIGQUIT)  # all its processes quit at once, and write nothing more
            life.close()
            process = start()

        process = start()
        yield server, crash


@pytest.fixture(scope="session")
def postgres_server():
    with own_postgres("-F") as (server, _):
        yield server


@pytest.fixture
def postgres(postgres_server):
    """An empty database. Calling it runs SQL."""
    name = f"shop_{secrets.token_hex(4)}"
    postgres_server(f"CREATE DATABASE {name}")
    return Postgres(postgres_server.port, name)


@dataclass
class Storage:
    endpoint: str
    client: object
    bucket: str

    def url(self, path):
        return f"s3://{self.bucket}/{path}"

    def url_with_keys(self, path):
        return f"s3://{KEY_ID}:{quote(SECRET_KEY, safe='')}@{self.bucket}/{path}?endpoint={self.endpoint}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.bucket, Key=key, Body=content)

    def objects(self):
        listed = self.client.list_objects_v2(Bucket=self.bucket).get("Contents", [])
        keys = [one["Key"] for one in listed]
        return {key: self.client.get_object(Bucket=self.bucket, Key=key)["Body"].read() for key in keys}


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("minio"), f"127.0.0.1:{free_port()}"
    command = [program("minio"), "server", "data", "--address", address, "--certs-dir", "certs", "--quiet"]
    settings = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET_KEY, "HOME": str(folder)}
    settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    settings |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, folder)
        client = botocore.session.Session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://{address}",
            aws_access_key_id=KEY_ID,
            aws_secret_access_key=SECRET_KEY,
            config=Config(retries={"total_max_attempts": 1}),
        )
    with serving(command, folder, client.list_buckets, [BotoCoreError, ClientError], env=settings):
        yield f"http://{address}", client


@pytest.fixture
def storage(minio_server, only_loopback, monkeypatch):
    """An empty bucket, with its endpoint and keys in the usual variables."""
    storage = Storage(*minio_server, f"lake-{secrets.token_hex(4)}")
    storage.client.create_bucket(Bucket=storage.bucket)
    monkeypatch.setenv("AWS_ENDPOINT_URL", storage.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    return storage


RAY_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray takes 127.0.0.1 for this machine's outer address
}
"""For the nodes, and for whatever joins them."""


@contextmanager
def ray_nodes(*resources):
    """It gives the cluster's address, and its ray:// address."""
    script = Path(__file__).parents[1] / "scripts" / "ray_nodes.py"
    command = [sys.executable, script, *map(json.dumps, resources)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as nodes:
        addresses = next(line for line in nodes.stdout if "ray://" in line).split()
        yield addresses
