"""A scope's file. Each has its own, so no search, however wrong, can reach another's."""

import hashlib

from ramify.errors import UsageError
from ramify.folders import home_folder
from ramify.recall.index import Index


def checked_scope(scope: object) -> str:
    if not isinstance(scope, str) or not scope.strip():
        raise UsageError(f"a scope must be some text, such as a user's id, not {scope!r}.")
    return scope


def open_scope(folder: str, scope: str) -> Index:
    """It is named by a hash, since a scope may be any text, and some disks ignore case."""
    name = hashlib.sha256(scope.encode(errors="surrogatepass")).hexdigest()[:32]
    index = Index(home_folder() / folder / f"{name}.sqlite")
    if index.setting("scope") is None:
        index.set("scope", ascii(scope))
    return index
