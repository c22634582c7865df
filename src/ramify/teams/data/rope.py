"""How much a model is given, and how closely it is led."""

from pydantic import BaseModel

import ramify
from ramify.models.protocol import is_small_model


class Rope(BaseModel):
    led: bool
    """A small model is shown worked examples, and code corrects its habits as well as its errors."""
    steered: bool = False
    """It is small, and it shows its probabilities and lets code begin its reply."""
    schema_room: int
    """Characters. A small model reads slowly and is distracted easily, so it gets far less than would fit."""
    examples: int
    """Values shown for a column."""
    candidates: int
    reply_tokens: int


def rope_for(model: ramify.Model) -> Rope:
    if is_small_model(model):
        room = min(model.context_tokens * 3 // 5, 4800)
        return Rope(
            led=True, steered=model.steerable, schema_room=room, examples=5, candidates=5, reply_tokens=256
        )
    room = min(model.context_tokens, 120_000)
    return Rope(led=False, schema_room=room, examples=16, candidates=8, reply_tokens=4096)
