"""The user's files, as each step of the team opens them."""

import contextlib
import hashlib
import secrets
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from ramify.files import Database, Table, open_tables, undated_words
from ramify.folders import cache_folder
from ramify.teams.data.catalogue import Catalogue
from ramify.teams.data.grounding.links import find_links
from ramify.teams.data.grounding.profile import profile_table

_CATALOGUE_VERSION = 3
_CATALOGUES_KEPT = 200
_MANY_PARTS = 8


class Inputs(BaseModel):
    paths: list[Path]
    reading: dict[str, str]
    only: list[str] = []
    """If any, the catalogue has only these tables."""
    corrections: list[str] = []
    """The person's, which outrank their notes."""

    @property
    def name(self) -> str:
        return ", ".join(path.resolve().name for path in self.paths)

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[Database, Catalogue]]:
        """Quick after the first time: both the parsed tables and their catalogue are cached."""
        with open_tables(self.paths, self.reading) as database:
            catalogue = catalogue_of(database)
            yield database, catalogue.of(self.only) if self.only else catalogue


def _is_a_series(table: Table) -> bool:
    """One month's file must not pass for all of them, but `budget` and `actual` stay tables of their own."""
    return len(table.parts) > _MANY_PARTS or len({"".join(undated_words(part)) for part in table.parts}) == 1


def catalogue_of(database: Database) -> Catalogue:
    identity = hashlib.sha256(f"{_CATALOGUE_VERSION} {database.fingerprint}".encode()).hexdigest()[:32]
    file = cache_folder() / "catalogues" / f"{identity}.json"
    with contextlib.suppress(OSError, ValueError):
        return Catalogue.model_validate_json(file.read_bytes())
    parts = {part for table in database.tables if _is_a_series(table) for part in table.parts}
    tables = [profile_table(database, table) for table in database.tables if table.name not in parts]
    catalogue = Catalogue(tables=tables, links=find_links(database, tables))
    with contextlib.suppress(OSError):  # without the cache it is only slower
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = file.with_suffix(f".{secrets.token_hex(4)}")
        partial.write_bytes(catalogue.model_dump_json().encode())
        partial.replace(file)
        for old in sorted(file.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-_CATALOGUES_KEPT]:
            old.unlink()
    return catalogue
