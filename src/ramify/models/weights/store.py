"""The models kept on this machine, a folder for each repository. Only a missing one needs the network."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.errors import ModelError, UsageError
from ramify.folders import cache_folder
from ramify.models.weights.name import ENCODER, HubName

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A model is `<owner>/<repo>/<variant>/<any name>.gguf` or `.onnx`. An unfinished folder has this suffix.
_UNFINISHED = ".unfinished"
_DEFAULT_VARIANT = "default"


@dataclass(frozen=True)
class StoredModel:
    name: HubName
    path: Path
    size: int
    complete: bool


def models_folder() -> Path:
    return cache_folder() / "models"


def ensure_weights(name: HubName) -> Path:
    """The model's file, fetched first if need be. It blocks, also while another process fetches it."""
    if found := _find(name):
        return found
    from filelock import Timeout

    from ramify.models.weights.fetch import fetch
    from ramify.models.weights.progress import announce

    try:
        lock = _lock(name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            announce(f"Waiting for another process that is fetching the model {name}.")
            lock.acquire()
        try:
            if found := _find(name):
                return found
            unfinished = _unfinished_folder(name)
            unfinished.mkdir(parents=True, exist_ok=True)
            return _keep_only(fetch(name, unfinished), _folder(name))
        except UsageError:  # no second try can help, so nothing is worth keeping
            shutil.rmtree(_unfinished_folder(name), ignore_errors=True)
            raise
        finally:
            _remove_if_empty(_unfinished_folder(name))
            lock.release()
    except OSError as error:
        raise ModelError(
            f"Cannot store the model {name} in {models_folder()}: {error.strerror or error}. "
            "Make room there, or set RAMIFY_CACHE to another folder, and run the command again."
        ) from error


def list_weights() -> list[StoredModel]:
    stored = []
    for folder in sorted(models_folder().glob("*/*/*/")):
        variant = folder.name.removesuffix(_UNFINISHED)
        repository = f"{folder.parent.parent.name}/{folder.parent.name}"
        name = HubName.parse(repository if variant == _DEFAULT_VARIANT else f"{repository}:{variant}")
        if name is None:
            continue
        with suppress(FileNotFoundError):  # another process has just finished it, or removed it
            size = sum(file.stat().st_size for file in folder.iterdir())
            file = _find(name) if variant == folder.name else None
            stored.append(StoredModel(name, file or folder, size, complete=file is not None))
    return stored


def remove_weights(name: HubName) -> int:
    """Delete the model, whole or partly fetched. Returns the bytes freed."""
    from filelock import Timeout

    stored = list_weights()
    sizes = [each.size for each in stored if each.name == name]
    if not sizes:
        names = ", ".join(str(each.name) for each in stored) or "none"
        raise UsageError(f"The model {name} is not on this machine. Those that are: {names}.")
    try:
        with _lock(name).acquire(blocking=False):
            for folder in (_folder(name), _unfinished_folder(name)):
                if folder.exists():
                    shutil.rmtree(folder)
    except Timeout:
        raise UsageError(f"Another process is fetching the model {name}. Stop it first.") from None
    except OSError as error:
        raise ModelError(f"Cannot remove {error.filename}: {error.strerror}.") from error
    return sum(sizes)


def _folder(name: HubName) -> Path:
    return models_folder() / name.repository / (name.file or name.quantisation or _DEFAULT_VARIANT)


def _unfinished_folder(name: HubName) -> Path:
    return Path(f"{_folder(name)}{_UNFINISHED}")


def _find(name: HubName) -> Path | None:
    return next(_folder(name).glob("*.onnx" if name.quantisation == ENCODER else "*.gguf"), None)


def _lock(name: HubName) -> "BaseFileLock":
    from filelock import FileLock

    _folder(name).parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{_folder(name)}.lock")


def _keep_only(file: Path, folder: Path) -> Path:
    """Delete what the file was made from, then give its folder the final name in one step."""
    for other in file.parent.iterdir():
        if other.is_dir():
            shutil.rmtree(other)
        elif other != file:
            other.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    return file.parent.rename(folder) / file.name


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
