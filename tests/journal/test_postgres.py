import asyncio

import pytest

import ramify
from ramify.cli.main import main
from ramify.journal import events as ev
from ramify.journal.opening import open_store
from ramify.journal.postgres import database
from ramify.journal.postgres.appender import Batch
from tests.journal.test_stores import echo, record
from tests.servers import free_port, own_postgres

NOTE = ev.Noted(0, "step", "text")


async def test_a_dismissed_worker_cannot_write_and_nor_can_an_owner_that_was_replaced(postgres):
    owner, worker, heir = (open_store(postgres.url) for _ in range(3))
    owner.create(record("a"), {})
    with owner.claim("a"):
        owner.admit("a", "w")
        worker.write_as("a", "w")
        await asyncio.gather(owner.append("a", [NOTE], {}), worker.append("a", [NOTE], {}))
        owner.dismiss("a", "w")
        with pytest.raises(ramify.JournalError, match="taken over"):
            await worker.append("a", [NOTE], {})
        heir.dismiss("a")
        claim = heir.claim("a")
        claim.__enter__()
        with pytest.raises(ramify.JournalError, match="taken over"):
            await owner.append("a", [NOTE], {})
        with pytest.raises(ramify.JournalError, match="taken over"):
            owner.admit("a", "w")
    await heir.append("a", [NOTE], {})  # the old owner's leaving took nothing from it
    assert heir.count_events("a") == 3


def test_a_commit_whose_reply_was_lost_is_added_once(postgres):
    store = open_store(postgres.url)
    store.create(record("a"), {})
    with store.claim("a"):
        store.admit("a", "w")
        for _ in range(2):
            store._shared.appender.add(Batch("a", "w", 1, [" ".join(ev.encode_event(NOTE))], {})).result()
    assert [*store.events("a")] == [NOTE]


def test_a_crash_of_the_server_loses_nothing_and_the_run_goes_on(monkeypatch):
    with own_postgres("-F") as (server, crash):
        monkeypatch.setenv("RAMIFY_STORE", server.url)

        @ramify.task
        async def parent() -> str:
            before = await echo("before")
            await asyncio.to_thread(crash)
            return before + await echo(" and after")

        run = ramify.run(parent)
        assert run.output == "before and after"
        assert [node.status for node in run.tree.walk()] == ["done"] * 3


def test_a_server_that_stays_away_leaves_a_run_to_resume(monkeypatch, postgres, postgres_server):
    monkeypatch.setenv("RAMIFY_STORE", postgres.url)
    monkeypatch.setattr(database, "PATIENCE", 0.0)
    is_first = [True]

    @ramify.task
    async def parent() -> str:
        await echo("before")
        if is_first and is_first.pop():
            postgres_server(f"ALTER DATABASE {postgres.name} ALLOW_CONNECTIONS false")
            sessions = f"pg_stat_activity WHERE datname = '{postgres.name}'"
            postgres_server(f"SELECT pg_terminate_backend(pid, 5000) FROM {sessions}")
        return await echo("after")

    run = ramify.run(parent, check=False)
    assert run.status == "interrupted" and f"ramify resume {run.id}" in str(run.error)
    postgres_server(f"ALTER DATABASE {postgres.name} ALLOW_CONNECTIONS true")
    monkeypatch.setattr(database, "PATIENCE", 10.0)
    assert ramify.resume(run.id, parent).output == "after"


def test_a_newer_format_is_refused_and_schemas_hold_separate_journals(postgres):
    open_store(postgres.url).create(record("a"), {})
    assert open_store(f"{postgres.url}?schema=Other one").records() == []
    postgres("UPDATE ramify.journal SET value = '99' WHERE name = 'format'")
    with pytest.raises(ramify.JournalError, match=r"has format 99.*Upgrade Ramify"):
        open_store(f"{postgres.url}?schema=ramify")


@pytest.mark.parametrize("name", ["mysql://u:hunter2@127.0.0.1/d", "postgresql://u:hunter2@127.0.0.1:{}/d"])
def test_a_bad_store_is_explained_without_its_password(name, capsys):
    assert main(["runs", "--store", name.format(free_port())]) == 2
    said = capsys.readouterr().err
    assert "postgresql://" in said and "hunter2" not in said
