"""The local folder that a team writes to when the results are to go to a URL."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from ramify.errors import RamifyError, UsageError
from ramify.folders import home_folder
from ramify.services.urls import Url

LOAD_SUFFIX = ".load"
TABLE_SUFFIXES = (LOAD_SUFFIX, ".csv", ".xlsx", ".parquet")
_RECEIPT = ".published.json"


def new_outbox(url: Url) -> Path:
    """It is in the home folder, because the recipe stays there, and cannot be made again."""
    return home_folder() / "outbox" / url.kind / secrets.token_hex(8)


def is_bound_for_a_database(folder: Path) -> bool:
    return folder.resolve().is_relative_to((home_folder() / "outbox" / "postgresql").resolve())


def refuse_bad_sink(url: Url) -> None:
    """So that no run is spent on results that have nowhere to go."""
    if url.kind == "postgresql":
        from ramify.files.remote.postgres.sink import check
    else:
        from ramify.files.remote.s3.sink import check
    check(url)


def publish(outbox: Path, url: Url) -> list[str]:
    """Where each result now is. The tables then leave the outbox, and a second call sends nothing."""
    if url.kind == "postgresql":
        from ramify.files.remote.postgres.sink import send
    else:
        from ramify.files.remote.s3.sink import send

    files = _files(outbox)
    with suppress(OSError, ValueError, KeyError):
        receipt = json.loads((outbox / _RECEIPT).read_bytes())
        if receipt["left"] == _stamps(files):
            if receipt["url"] != str(url):
                raise UsageError(f"the results have gone to {receipt['url']}. For another copy, rerun.")
            return list(receipt["places"])
    if not files:
        return []
    places = send(url, outbox, files)
    try:
        for file in files:
            if file.suffix in TABLE_SUFFIXES:
                file.unlink()
        receipt = {"format": 1, "url": str(url), "places": places, "left": _stamps(_files(outbox))}
        (outbox / _RECEIPT).write_text(json.dumps(receipt))
    except OSError as error:
        raise RamifyError(f"the results are in {url}, but {outbox} cannot be cleared: {error}") from None
    return places


def is_superseded(name: str, written: list[str]) -> bool:
    """Whether an earlier result that came with these, and has no successor, would now mislead.

    That is rejected rows when none is rejected any more, or a table that has changed its format.
    """
    path = Path(name)
    same_table = {str(Path(one).with_suffix("")) for one in written if Path(one).suffix in TABLE_SUFFIXES}
    return name not in written and (
        path.stem.endswith("_rejected") or str(path.with_suffix("")) in same_table
    )


def _files(outbox: Path) -> list[Path]:
    """A link is not followed: a model's code may have made it, and it may lead anywhere."""
    return [
        file
        for file in sorted(outbox.rglob("*"))
        if file.is_file()
        and not file.is_symlink()
        and not any(part.startswith(".") or part == "__pycache__" for part in file.relative_to(outbox).parts)
    ]


def _stamps(files: list[Path]) -> dict[str, int]:
    return {str(file): file.stat().st_mtime_ns for file in files}
