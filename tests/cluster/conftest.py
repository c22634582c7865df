import sys

import pytest

from tests.servers import ray_nodes


@pytest.fixture(scope="module")
def nodes():
    """Two nodes of one CPU each. The second is also for sandboxes."""
    if sys.platform == "win32":
        pytest.skip("Ray has no clusters on Windows")
    from ray._private import ray_constants

    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray would leave loopback"
    with pytest.MonkeyPatch.context() as monkeypatch, ray_nodes({}, {"ramify_sandboxes": 2}) as addresses:
        monkeypatch.setenv("RAY_ADDRESS", addresses[0])
        yield addresses
        if ray := sys.modules.get("ray"):
            ray.shutdown()


@pytest.fixture
def cluster(nodes, postgres, monkeypatch, tmp_path):
    monkeypatch.setenv("RAMIFY_STORE", postgres.url)
    monkeypatch.setenv("RAMIFY_EXECUTOR", "ray")
    monkeypatch.setenv("RAMIFY_ARTIFACTS", str(tmp_path / "artifacts"))
    monkeypatch.chdir(tmp_path)
    return nodes
