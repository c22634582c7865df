"""Where Ramify keeps things."""

import os
from pathlib import Path

from ramify.errors import UsageError


def home_folder() -> Path:
    """What cannot be made again: the journal, artifacts and recipes."""
    if chosen := os.environ.get("RAMIFY_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("ramify", appauthor=False)


def cache_folder() -> Path:
    """What can be made again: models, prompt prefixes and parsed tables."""
    if chosen := os.environ.get("RAMIFY_CACHE"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("ramify", appauthor=False)


def absolute(path: str | Path) -> str:
    if path == "":
        raise UsageError("a path is empty. For the current folder, write a dot.")
    return str(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111 (Path's raises for "~$book.xlsx")
