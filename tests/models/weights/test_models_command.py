import json
from pathlib import Path

import pytest

from ramify.cli.main import main


@pytest.fixture
def models(capsys):
    def run(*arguments, status=0):
        assert main(["models", *arguments]) == status
        return capsys.readouterr()

    return run


def test_a_model_is_pulled_listed_and_removed(hub, models):
    hub.repositories["ggml-org/SmolLM3-3B-GGUF"] = {"SmolLM3-Q8_0.gguf": b"GGUF"}
    assert "No models" in models().out
    pulled = json.loads(models("pull", "--json").out)
    assert (pulled["name"], Path(pulled["path"]).read_bytes()) == ("local", b"GGUF")
    assert json.loads(models("--json").out)["models"] == [pulled]
    assert json.loads(models("--json", "list").out)["models"] == [pulled]
    assert models().out.startswith("local ")
    assert json.loads(models("remove", "local", "--json").out) == {"removed": ["local"], "bytes": 4}
    assert not Path(pulled["path"]).exists()


def test_removing_one_variant_keeps_the_other(hub, models):
    hub.repositories["maker/m-GGUF"] = {"m-Q8_0.gguf": b"GGUF8", "m-F16.gguf": b"GGUF16"}
    models("pull", "maker/m-GGUF:q8_0")
    models("pull", "maker/m-GGUF:m-F16.gguf")
    models("remove", "maker/m-GGUF:Q8_0")
    assert [each["name"] for each in json.loads(models("--json").out)["models"]] == [
        "maker/m-GGUF:m-F16.gguf"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["remove", "local"], "not on this machine"),
        (["remove", "../.."], "Only models from the hub"),
        (["pull", "openai:gpt-5"], "Only models from the hub"),
        (["pull", "maker/absent"], "does not offer"),
    ],
)
def test_a_bad_name_is_a_usage_error(hub, models, arguments, message):
    assert message in models(*arguments, status=2).err
