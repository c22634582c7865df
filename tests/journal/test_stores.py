"""What every store must do."""

import asyncio
import hashlib
import io
import json
import subprocess
import sys
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ramify
from ramify.cli.main import main
from ramify.journal import events as ev
from ramify.journal.opening import open_store
from ramify.journal.store import Entry, RunInUse, RunRecord, find_run
from ramify.testing import ScriptedModel


@pytest.fixture(params=["sqlite", "postgresql", "postgresql and a folder", "postgresql and s3"])
def store(request, monkeypatch, tmp_path):
    if request.param != "sqlite":
        monkeypatch.setenv("RAMIFY_STORE", request.getfixturevalue("postgres").url)
    if request.param.endswith("folder"):
        monkeypatch.setenv("RAMIFY_ARTIFACTS", str(tmp_path / "shared"))
    if request.param.endswith("s3"):
        monkeypatch.setenv("RAMIFY_ARTIFACTS", request.getfixturevalue("storage").url("journal/"))
    with open_store() as store:
        yield store


either_database = pytest.mark.parametrize("store", ["sqlite", "postgresql"], indirect=True)


def record(run_id):
    return RunRecord(run_id, 0.0, "task", Entry("module", "task", None, None), "/", {}, {"goal": "\0é\udcff"})


def keyed(*contents):
    return {hashlib.sha256(content).hexdigest(): content for content in contents}


def eventually(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never came about")


@ramify.task
async def echo(text: str) -> str:
    return text


@ramify.task
def keep(content: str) -> ramify.Artifact:
    return ramify.Artifact.from_bytes(content.encode(), "chart.png")


@ramify.task
async def report(text: str) -> str:
    chart, long = await keep(text), await echo(text * 100_000)
    reply = await ramify.ask(text * 100)
    return f"{chart.read_bytes().decode()} {len(long)} {reply} {await ramify.consult('Send it?')}"


@either_database
async def test_events_come_back_as_written_and_runs_do_not_mix(store):
    written = [ev.Noted(1.5, "step", "caf\xe9 \udcff\n\0\u2028"), ev.RunStarted(2.0, "ab1", {"tokens": 5})]
    for run in ("ab1", "ab2", "b"):
        store.create(record(run), {})
    assert (store.last_event("ab1"), store.count_events("ab1"), [*store.events("ab1")]) == (None, 0, [])
    with store.claim("ab1"), store.claim("ab2"):
        await store.append("ab1", written[:1], {})
        await store.append("ab2", [ev.Noted(0, "other", "run")], {})
        await store.append("ab1", written[1:], {})
    assert [*store.events("ab1")] == written and store.last_event("ab1") == written[1]
    assert [one.id for one in store.records(limit=2)] == ["b", "ab2"]
    assert find_run(store, "ab2") == record("ab2") and store.records("a_") == []
    with pytest.raises(ramify.UsageError, match="2 runs start with 'ab'"):
        find_run(store, "ab")


@either_database
@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(0, 450), max_size=8), st.integers(0, 1000), st.none() | st.integers(0, 1000))
def test_events_are_numbered_with_no_gaps_however_they_were_grouped(store, sizes, after, limit):
    run, written = f"r{len(store.records())}x", []
    store.create(record(run), {})
    with store.claim(run):
        for size in sizes:
            written += (group := [ev.Noted(len(written) + at, "step", "") for at in range(size)])
            asyncio.run(store.append(run, group, {}))
    assert store.count_events(run) == len(written)
    assert [*store.events(run, after, limit)] == written[after:][:limit]


@either_database
def test_one_process_owns_a_run_until_it_lets_go_or_dies(store):
    store.create(record("a"), {})
    with store.claim("a"), open_store() as other, pytest.raises(RunInUse), other.claim("a"):
        pass
    code = (
        "from ramify.journal.opening import open_store as o\nwith o().claim('a'): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        assert store.is_claimed("a")
        with pytest.raises(RunInUse):
            store.delete("a")
        owner.kill()
    eventually(lambda: not store.is_claimed("a"))
    store.delete("a")
    with pytest.raises(ramify.JournalError, match="has been deleted"):
        list(store.events("a"))


@either_database
def test_letters_reach_the_owner_in_order(store):
    store.create(record("a"), {})
    with store.claim("a"), open_store() as sender:
        sender.post("a", "step", "yes é")
        sender.post("a", None)
        first, second = eventually(lambda: len(got := store.letters("a", 0)) == 2 and got)
        assert [(one.step, one.answer) for one in (first, second)] == [("step", "yes é"), (None, None)]
        assert store.letters("a", first.at) == [second]


async def test_an_artifact_stays_while_any_run_has_it(store):
    values, content = keyed(b"small", b"large" * 100_000), b"\x89PNG"
    store.create(record("a"), values)
    for run in "bcd":
        store.create(record(run), {})
    file = store.add_file("a", io.BytesIO(content))
    store.share_artifacts("b", "a")
    store.share_file("c", file)
    with store.claim("d"):
        await store.append("d", [], values)
    assert store.artifacts("b") == dict(zip([*values, file], [False, True, True], strict=True))
    store.delete("a")
    store.delete("b")
    assert {digest: store.read_artifact(digest) for digest in values} == values
    assert store.file_path(file).read_bytes() == content
    store.delete("c")
    store.delete("d")
    for digest in [*values, file]:
        with pytest.raises(ramify.JournalError, match="is gone"):
            store.read_artifact(digest)


async def test_the_same_bytes_may_be_a_value_and_a_file(store):
    store.create(record("a"), first := keyed(b"first"))
    second = store.add_file("a", io.BytesIO(b"second"))
    store.add_file("a", io.BytesIO(b"first"))
    with store.claim("a"):
        await store.append("a", [], {second: b"second"})
    for digest, content in (first | {second: b"second"}).items():
        assert store.read_artifact(digest) == store.file_path(digest).read_bytes() == content


def test_a_run_pauses_and_resumes_with_no_step_repeated(store):
    paused = ramify.run(report, "abc", model=ScriptedModel(["hello"]))
    assert paused.status == "paused"
    assert ramify.resume(paused.id, answer="yes", model=ScriptedModel([])).output == "abc 300000 hello yes"


@pytest.mark.parametrize("store", ["postgresql and a folder", "postgresql and s3"], indirect=True)
def test_another_machine_finds_the_artifacts_with_only_the_stores_url(store, monkeypatch, tmp_path):
    chart = ramify.run(keep, "drawn").output
    monkeypatch.delenv("RAMIFY_ARTIFACTS")
    for variable in ("RAMIFY_HOME", "RAMIFY_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    assert chart.read_bytes() == b"drawn"


def test_a_run_is_copied_there_finished_and_copied_back(postgres, capsys, monkeypatch):
    def copy(*arguments):
        status = main(["runs", "copy", *arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    run = ramify.run(report, "abc", model=ScriptedModel(["hello"])).id
    assert copy("--to", postgres.url) == (0, {"copied": [run], "skipped": {}})
    with monkeypatch.context() as there:
        there.setenv("RAMIFY_STORE", postgres.url)
        assert ramify.resume(run, answer="yes", model=ScriptedModel([])).output == "abc 300000 hello yes"
    assert copy(run[:6], "--store", postgres.url, "--to", "local")[0] == 0
    with open_store() as local, open_store(postgres.url) as shared:
        assert [*local.events(run)] == [*shared.events(run)]
        assert local.artifacts(run) == shared.artifacts(run)
    ramify.resume(run)
    assert main(["resume", run, "--store", postgres.url]) == 0
    capsys.readouterr()
    status, said = copy("--to", postgres.url)
    assert status == 1 and "gone on differently" in said["skipped"][run]
