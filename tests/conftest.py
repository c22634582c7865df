import os
import signal
from pathlib import Path

import pytest

from tests.servers import RAY_SETTINGS, minio_server, only_loopback, postgres, postgres_server, storage  # noqa: F401

# A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Ray reads these when it is first imported, which may be while tests are collected.
os.environ.update(RAY_SETTINGS)
# No test may send spans to a developer's own collector.
for variable in [name for name in os.environ if name.startswith("OTEL_")]:
    del os.environ[variable]


@pytest.fixture(autouse=True)
def home(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Path:
    """A fresh home for every test, and a fresh cache unless the test needs a real model."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("RAMIFY_HOME", str(folder / "home"))
    for variable in ("RAMIFY_MODEL", "RAMIFY_STORE", "RAMIFY_ARTIFACTS", "RAMIFY_EXECUTOR", "RAMIFY_WORKERS"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("RAMIFY_REUSE", "RAMIFY_ALLOW_UNCONFINED"):
        monkeypatch.setenv(variable, "")  # a command may set it, and this has that undone
        monkeypatch.delenv(variable)
    for variable in ("RAMIFY_EMBEDDING_MODEL", "RAMIFY_RERANKING_MODEL"):
        monkeypatch.setenv(variable, "none")  # a test that needs a real one names it
    if request.node.get_closest_marker("real_model") is None and "small_model" not in request.fixturenames:
        monkeypatch.setenv("RAMIFY_CACHE", str(folder / "cache"))
    return folder / "home"


@pytest.fixture(scope="session")
def small_model() -> str:
    """The name of a real 135M model. It is fetched once, into the real cache folder."""
    from ramify.models.weights.name import HubName
    from ramify.models.weights.store import ensure_weights

    name = HubName("HuggingFaceTB/SmolLM2-135M-Instruct")
    ensure_weights(name)
    return str(name)
