"""Reads safetensors files a few rows at a time, so that memory does not grow with the model."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramify.errors import UsageError

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    number_type: str
    file: Path
    offset: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read_rows(self, count: int) -> Iterator[NDArray[np.float32]]:
        """The tensor as float32, `count` rows at a time. A vector is one row."""
        width = self.shape[-1]
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            for start in range(0, self.size, count * width):
                values = np.fromfile(
                    stream, _STORED_AS[self.number_type], min(count * width, self.size - start)
                )
                if self.number_type == "BF16":  # the upper half of a float32
                    values = (values.astype(np.uint32) << 16).view(np.float32)
                yield values.astype(np.float32, copy=False).reshape(-1, width)


def list_tensors(file: Path, skipping: str | None = None) -> list[Tensor]:
    """The file's tensors, in the order in which they are stored, but for names that end in `skipping`."""
    damaged = UsageError(f"{file} is damaged or incomplete. Delete it and fetch it again.")
    file_size = file.stat().st_size
    with file.open("rb") as stream:
        start = 8 + int.from_bytes(stream.read(8), "little")
        if start > file_size:
            raise damaged
        try:
            header = json.loads(stream.read(start - 8))
        except ValueError:
            raise damaged from None
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        if skipping and name.endswith(skipping):
            continue
        if entry["dtype"] not in _STORED_AS:
            raise UsageError(
                f"{file.name} holds {entry['dtype']} weights, which cannot be converted. "
                "Name the model's unquantised original, or a ready GGUF."
            )
        first, end = entry["data_offsets"]
        if start + end > file_size:
            raise damaged
        tensors.append(Tensor(name, tuple(entry["shape"]), entry["dtype"], file, start + first))
    return sorted(tensors, key=lambda tensor: tensor.offset)
