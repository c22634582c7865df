"""Which models a search uses. One that cannot be fetched is done without, and the person is told."""

import os
from functools import cache
from typing import TYPE_CHECKING

from ramify.errors import ModelError
from ramify.extras import has_extra, install_command
from ramify.models.weights.name import EMBEDDER, RERANKER

if TYPE_CHECKING:
    from ramify.models.encoder import Encoder, Job

_WITHOUT = {"embed": "Searching by words alone", "rerank": "Searching without reranking"}


def embedder_name(recorded: str | None) -> str:
    return os.environ.get("RAMIFY_EMBEDDING_MODEL", "").strip() or recorded or EMBEDDER


def reranker() -> "Encoder | None":
    return encoder(os.environ.get("RAMIFY_RERANKING_MODEL", "").strip() or RERANKER, "rerank")


@cache
def encoder(name: str, job: "Job") -> "Encoder | None":
    if name.lower() == "none":
        return None
    from ramify.models.encoder import load_encoder
    from ramify.models.weights.progress import announce

    if name in (EMBEDDER, RERANKER) and not has_extra("search"):
        announce(f"{_WITHOUT[job]}, which finds less. For more, run: {install_command('search')}")
        return None
    try:
        return load_encoder(name, job)
    except ModelError as error:
        if name not in (EMBEDDER, RERANKER):
            raise
        reason = str(error).partition(" Connect once")[0]
        announce(f"{_WITHOUT[job]}, which finds less, for want of {name}. {reason}")
        return None
