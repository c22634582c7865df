"""How much a model is given to read at once."""

from dataclasses import dataclass

import ramify
from ramify.models.protocol import is_small_model


@dataclass(frozen=True)
class Rope:
    led: bool
    """Code refuses for a small model where it can, and joins its answers."""
    passages: int
    room: int
    """Characters of source in one prompt. A small model reads slowly, and is distracted easily."""
    stretch: int
    """Characters of a long document for one reader."""
    points: int
    """The most that a reader of a long document keeps."""
    reply_tokens: int
    depth: int
    breadth: int
    workers: int


def current_rope() -> Rope:
    """The embedded model takes one call at a time, and workers who took turns would spoil its cache."""
    model = ramify.current_model()
    context, workers = model.context_tokens, 1 if model.steerable else 16
    if is_small_model(model):
        room, stretch = min(1400, context // 2), min(3000, context // 2)
        return Rope(True, 3, room, stretch, points=4, reply_tokens=160, depth=1, breadth=3, workers=workers)
    return Rope(
        False, 10, 9000, min(context, 40_000), 8, reply_tokens=2048, depth=2, breadth=4, workers=workers
    )
