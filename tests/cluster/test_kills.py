import os
from pathlib import Path
from unittest import mock

import pytest

from benchmarks.cluster.kills import survive


@pytest.mark.slow
def test_a_run_survives_kills_of_its_workers_its_driver_and_its_database(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    with mock.patch.dict(os.environ):
        found = survive(kills=6, seed=1)
    assert found["right result"] and found["finished steps begun again"] == found["payments made twice"] == 0
    assert found["payments made"] == found["payments due"] and found["calls charged"] == found["budget"]
