import asyncio
import sqlite3
import sys
from contextlib import closing

import pytest

import ramify
from ramify.journal import events as ev
from ramify.journal import sqlite
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import Entry, RunRecord
from ramify.testing import ScriptedModel


def query(home, sql):
    with closing(sqlite3.connect(home / "journal" / "journal.sqlite")) as db:
        return db.execute(sql).fetchall()


def artifact_files(home):
    return [path for path in (home / "journal" / "artifacts").rglob("*") if path.is_file()]


def record(run_id):
    return RunRecord(run_id, 0.0, "task", Entry("module", "task", None, None), "/", {}, {})


@ramify.task
async def echo(text: str) -> str:
    return text


async def test_another_writer_delays_a_commit_without_blocking_the_loop():
    with SqliteStore() as store, closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        store.create(record("a"), {})
        other.execute("BEGIN IMMEDIATE")
        appending = asyncio.create_task(store.append("a", [ev.Noted(0, "step", "text")], {}))
        await asyncio.sleep(0)
        assert not appending.done()
        other.execute("COMMIT")
        await appending
        assert len(list(store.events("a"))) == 1


def test_a_result_is_committed_before_its_caller_sees_it(home):
    @ramify.task
    async def parent() -> int:
        await echo("hello")
        return len(query(home, "SELECT 1 FROM events WHERE kind = 'StepFinished'"))

    assert ramify.run(parent).output == 1


def test_steps_that_end_together_share_a_commit(monkeypatch):
    commits, append = [], SqliteStore.append
    monkeypatch.setattr(SqliteStore, "append", lambda *args: commits.append(1) or append(*args))

    @ramify.task
    async def parent() -> list[str]:
        return await ramify.map(echo, ["x"] * 200, concurrency=200)

    ramify.run(parent)
    assert len(commits) < 10


def test_a_repeated_message_is_stored_once_and_deps_not_at_all(home):
    @ramify.task
    async def parent() -> list[str]:
        return await ramify.map(lambda n: ramify.ask(f"{n}?", system="Be brief. " * 99), range(5))

    for _ in range(2):
        ramify.run(parent, model=ScriptedModel(lambda request: "ok"), deps="a-secret-key")
    assert query(home, "SELECT count(*) FROM artifacts WHERE CAST(content AS TEXT) LIKE '%Be brief%'") == [
        (1,)
    ]
    assert query(home, "SELECT count(*) FROM events WHERE body LIKE '%Be brief%'") == [(0,)]
    assert b"a-secret-key" not in (home / "journal" / "journal.sqlite").read_bytes()


@pytest.mark.parametrize(("length", "files"), [(1_000, 0), (300_000, 1)])
def test_deleting_a_run_frees_the_artifacts_that_no_other_run_uses(home, length, files):
    text = "private " * (length // 8)
    first, second = ramify.run(echo, text), ramify.run(echo, text)
    assert len(artifact_files(home)) == files
    with SqliteStore() as store:
        store.delete(first.id)
        assert ramify.resume(second.id).output == text
        store.delete(second.id)
    assert not any(query(home, f"SELECT 1 FROM {table}") for table in ("runs", "events", "artifacts"))
    assert artifact_files(home) == []
    assert b"private" not in (home / "journal" / "journal.sqlite").read_bytes()


def test_a_full_disk_cannot_be_swallowed_and_leaves_a_run_that_can_be_resumed(monkeypatch):
    connect, seen = sqlite.connect, []

    def connect_to_small_disk(*args, **kwargs):
        db = connect(*args, **kwargs)
        db.execute("PRAGMA max_page_count = 20")
        return db

    @ramify.task(attempts=2)
    async def parent() -> None:
        for index in range(20):
            try:
                seen.append(len(await echo(f"{index:9000}")))
            except Exception:
                seen.append("swallowed")

    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "connect", connect_to_small_disk)
        run = ramify.run(parent, check=False)
    assert "is full. Free some space" in str(run.error) and f"ramify resume {run.id}" in str(run.error)
    assert set(seen) == {9000}
    committed, events = len(seen), []
    assert ramify.resume(run.id, parent, on_event=events.append).status == "done"
    assert sum(isinstance(event, ev.StepReplayed) for event in events) == committed


def test_a_newer_format_is_refused_and_left_alone(home):
    ramify.run(echo, "x")
    query(home, "PRAGMA user_version = 99")
    with pytest.raises(ramify.JournalError, match=r"has format 99.*Upgrade Ramify"):
        ramify.run(echo, "x")
    assert query(home, "SELECT count(*) FROM runs") == [(1,)]


def test_a_damaged_journal_and_an_unusable_home_are_explained(home, monkeypatch):
    (home / "journal").mkdir(parents=True)
    (home / "journal" / "journal.sqlite").write_text("not a database " * 99)
    with pytest.raises(ramify.JournalError, match="is damaged"):
        ramify.run(echo, "x")
    monkeypatch.setenv("RAMIFY_HOME", str(home / "journal" / "journal.sqlite"))
    with pytest.raises(ramify.JournalError, match="set RAMIFY_HOME"):
        ramify.run(echo, "x")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_the_home_is_private(home):
    ramify.run(echo, "x")
    assert home.stat().st_mode & 0o077 == (home / "journal").stat().st_mode & 0o077 == 0
