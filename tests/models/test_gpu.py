"""Placing a model on a GPU, against a stand-in that runs out of memory as a real one does."""

from types import SimpleNamespace

import gguf
import pytest
import xllamacpp

from ramify.errors import ModelError
from ramify.models.local.server import Server

MB = 2**20
LAYERS = 36


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a 72 MB model whose layers take 20 MB each with their context. Gives the settings that held."""
    weights = tmp_path / "model.gguf"
    writer = gguf.GGUFWriter(weights, "llama")
    writer.add_block_count(LAYERS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    with weights.open("ab") as file:
        file.truncate(72 * MB)
    gpu = {"type": xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU}

    def load(free_mb, *, damaged=False):
        held = SimpleNamespace()

        class Native:
            taken = 0

            def __init__(self, params):
                needed = (LAYERS if params.n_gpu_layers < 0 else params.n_gpu_layers) * 20 * MB
                if damaged or needed > gpu["memory_free"]:
                    raise RuntimeError("Failed to init server, please check the input params.")
                self.taken = needed
                gpu["memory_free"] -= needed
                held.settings = (params.n_gpu_layers, params.main_gpu, params.n_batch)

            def __del__(self):
                gpu["memory_free"] += self.taken

        gpu["memory_free"] = (free_mb or 0) * MB
        monkeypatch.setattr(xllamacpp, "get_device_info", lambda: [] if free_mb is None else [gpu])
        monkeypatch.setattr(xllamacpp, "Server", Native)
        Server(weights, 256, tmp_path, "").close()
        return held.settings

    return load


@pytest.mark.parametrize(
    ("free_mb", "settings", "warning"),
    [
        (None, (0, -1, 128), None),
        (1232, (-1, 0, 512), None),
        (1231, (27, 0, 512), "all but 27 of its layers run on the CPU"),
        (900, (18, 0, 512), "all but 18 of its layers run on the CPU"),
        (700, (9, 0, 512), "all but 9 of its layers run on the CPU"),
        (600, (0, -1, 128), "it runs on the CPU"),
        (0, (0, -1, 128), "it runs on the CPU"),
    ],
)
def test_the_gpu_gets_what_leaves_room_for_calls_and_a_shortfall_is_told(
    load, caplog, free_mb, settings, warning
):
    assert load(free_mb) == settings
    assert warning in caplog.text if warning else not caplog.text


def test_a_damaged_model_is_not_blamed_on_the_gpu(load, caplog):
    with pytest.raises(ModelError, match="could not load"):
        load(8000, damaged=True)
    assert not caplog.text
