"""Which runs a server has going. The marks outlive it, so that the next server carries those runs on."""

from pathlib import Path

from ramify.folders import home_folder
from ramify.journal.opening import chosen_url
from ramify.kernel.scope import digest


def server_folder(name: str = "") -> Path:
    folder = home_folder()
    for part in ("", "server", name):
        folder /= part
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def folder_for_the_store(name: str) -> Path:
    """Each journal has its own, or a server on one would clear away what runs in another still need."""
    url = chosen_url()
    return server_folder(name if url is None else f"{name}-{digest(str(url))}")


def mark_going(run: str, attended: bool) -> None:
    (folder_for_the_store("going") / f"{run}.{'attended' if attended else 'alone'}").touch()


def unmark(run: str) -> None:
    for mark in folder_for_the_store("going").glob(f"{run}.*"):
        mark.unlink(missing_ok=True)


def marked_runs() -> dict[str, bool]:
    """Whether each is attended."""
    return {mark.stem: mark.suffix == ".attended" for mark in folder_for_the_store("going").iterdir()}
