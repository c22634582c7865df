import json

import pytest

from ramify.cli.main import main
from tests.servers import CANARIES


@pytest.fixture(autouse=True)
def _reaching_no_other_host(only_loopback):
    pass


@pytest.fixture
def ramify(tmp_path, monkeypatch, capsys, home):
    """Runs a command with --json. After each, no byte that it printed or left on disk may hold a secret."""
    monkeypatch.chdir(tmp_path)

    def ramify(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        left = [*home.parent.rglob("*"), *tmp_path.rglob("*")]
        texts = {"stdout": printed.out.encode(), "stderr": printed.err.encode(), "names": str(left).encode()}
        texts |= {str(file): file.read_bytes() for file in left if file.is_file()}
        assert [name for name, text in texts.items() if any(one.encode() in text for one in CANARIES)] == []
        return status, json.loads(printed.out)

    return ramify


@pytest.fixture
def pipeline(tmp_path):
    """Writes a pipeline of the given steps, each an output, and returns its folder."""

    def pipeline(sources, inputs=(), rules="", **steps):
        folder = tmp_path / "pipeline"
        (folder / "steps").mkdir(parents=True, exist_ok=True)
        lines = ["format = 1", 'kind = "pipeline"', f"inputs = {json.dumps(list(inputs))}"]
        lines += [f"[sources.{name}]" for name in sources]
        for name, sql in steps.items():
            lines += ["[[steps]]", f'name = "{name}"', "output = true"]
            (folder / "steps" / f"{name}.sql").write_text(sql)
        (folder / "recipe.toml").write_text("\n".join([*lines, rules]))
        return folder

    return pipeline
