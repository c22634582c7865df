"""Which store the journal is in: the one that RAMIFY_STORE names, or else this machine's."""

import os
from typing import TYPE_CHECKING

from ramify.errors import UsageError
from ramify.journal.sqlite import SqliteStore
from ramify.journal.store import Store

if TYPE_CHECKING:
    from ramify.services.urls import Url


def open_store(name: str | None = None) -> Store:
    if (url := chosen_url(name)) is None:
        return SqliteStore()
    from ramify.journal.postgres.store import PostgresStore

    return PostgresStore(url)


def chosen_url(name: str | None = None) -> "Url | None":
    """None for this machine's store."""
    name = (os.environ.get("RAMIFY_STORE", "") if name is None else name).strip()
    if name in ("", "local"):
        return None
    from ramify.services.urls import parse_url

    if not name.lower().startswith(("postgresql://", "postgres://")):
        raise UsageError("a store is `local`, or like postgresql://USER@HOST/DATABASE. Retype it.")
    return parse_url(name)
