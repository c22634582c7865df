from unittest import mock

import pytest

import ramify
from ramify.cluster.connecting import join

ray = pytest.importorskip("ray")


@pytest.mark.parametrize("failures", [1, 2])
async def test_a_client_whose_server_fails_to_start_tries_once_more(monkeypatch, failures):
    init = mock.Mock(side_effect=[ConnectionAbortedError("it died")] * failures + [None])
    for name, stand_in in {"init": init, "is_initialized": lambda: False, "shutdown": lambda: None}.items():
        monkeypatch.setattr(ray, name, stand_in)
    if failures == 1:
        await join("ray://127.0.0.1:9")
    else:
        with pytest.raises(ramify.UsageError, match="it died"):
            await join("ray://127.0.0.1:9")
    assert init.call_count == 2


async def test_a_worker_that_starts_while_the_database_does_waits_but_not_for_a_wrong_password(monkeypatch):
    from ramify.cluster.actors import reach_the_journal

    starting = ramify.UsageError("cannot connect: FATAL: the database system is starting up")
    refused = ramify.UsageError("cannot connect: FATAL: password authentication failed")
    opening = mock.Mock(side_effect=[starting, mock.Mock(), refused])
    monkeypatch.setattr("ramify.journal.opening.open_store", opening)
    await reach_the_journal()
    with pytest.raises(ramify.UsageError, match="authentication"):
        await reach_the_journal()
    assert opening.call_count == 3
