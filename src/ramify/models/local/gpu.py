"""How much of a model goes on the GPU.

llama.cpp can work that out, but through xllamacpp it gives up unless the whole model fits.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

ALL_LAYERS = -1
_SPARE_BYTES = 512 * 2**20
"""Calls take more memory than loading did, and CUDA ends the process when there is none."""


def gpus() -> list[dict[str, Any]]:
    """Those that this build of llama.cpp can use, each with its `description` and `memory_free`."""
    import xllamacpp

    return [device for device in xllamacpp.get_device_info() if "GPU" in device["type"].name]


def room_on_gpus() -> int:
    """Bytes that a model may still take. It is negative once too little is left for calls."""
    return sum(int(gpu["memory_free"]) for gpu in gpus()) - _SPARE_BYTES


def layers_to_try(weights: Path) -> Iterator[int]:
    """Numbers of layers to put on the GPU, most first. The last is 0, for the CPU alone."""
    if (room := room_on_gpus()) > 0:
        size, layers = weights.stat().st_size, _count_layers(weights)
        if size <= room:
            yield ALL_LAYERS
        fewer = {layers * quarters // 4 for quarters in (3, 2, 1) if size * quarters / 4 <= room}
        yield from sorted(fewer - {0}, reverse=True)
    yield 0


def _count_layers(weights: Path) -> int:
    """0 if the file's start does not say. The gguf package takes seconds to read a vocabulary."""
    with weights.open("rb") as file:
        _, _, entry = file.read(2**20).partition(b".block_count")
    return int.from_bytes(entry[4:8], "little")  # after its type
