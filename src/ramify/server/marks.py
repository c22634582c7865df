"""Which runs a server has going. The marks outlive it, so that the next server carries those runs on."""

from pathlib import Path

from ramify.folders import home_folder


def server_folder(name: str = "") -> Path:
    folder = home_folder()
    for part in ("", "server", name):
        folder /= part
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def mark_going(run: str, attended: bool) -> None:
    (server_folder("going") / f"{run}.{'attended' if attended else 'alone'}").touch()


def unmark(run: str) -> None:
    for mark in server_folder("going").glob(f"{run}.*"):
        mark.unlink(missing_ok=True)


def marked_runs() -> dict[str, bool]:
    """Whether each is attended."""
    return {mark.stem: mark.suffix == ".attended" for mark in server_folder("going").iterdir()}
