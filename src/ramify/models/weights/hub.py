"""Listing and downloading a hub repository's files.

`huggingface_hub` supplies the session, the user's token and offline mode. Its own download starts
again from nothing after an interruption, so this one is ours.
"""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2
from huggingface_hub import get_session
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from ramify.errors import ModelError, UsageError

_TIMEOUT = httpx2.Timeout(60, connect=15)
_PAUSES = (1.0, 4.0, 10.0)
"""Seconds before each further try, while tries bring no new bytes."""
_REFUSALS = (401, 403, 404)


class NotOnHub(UsageError):
    """The hub has no such repository or file, or will not show it to this user."""

    def __init__(self, what: str, status: int) -> None:
        super().__init__(
            f"The hub does not offer {what} (HTTP {status}). Check the name. For a private or gated model, "
            "accept its terms on huggingface.co and set HF_TOKEN."
        )


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    size: int
    checksum: str
    """SHA-256 for a large file, and git's blob id for a small one."""

    def missing_bytes(self, folder: Path) -> int:
        for path in (folder / self.name, self._partial(folder)):
            if path.exists():
                return max(0, self.size - path.stat().st_size)
        return self.size

    def download(self, folder: Path, report: Callable[[int], None] = lambda done: None) -> Path:
        """Fetch what is still missing. The file gets its name only once it is verified."""
        target, partial = folder / self.name, self._partial(folder)
        if target.exists() and self._matches(target):
            report(self.size)
            return target
        target.unlink(missing_ok=True)
        target.parent.mkdir(exist_ok=True)
        partial.touch()
        pauses = list(_PAUSES)
        furthest = partial.stat().st_size
        while partial.stat().st_size < self.size:
            try:
                self._append(partial, report)
                problem = "the connection closed early"
            except httpx2.HTTPError as error:
                problem = _describe(error)
            if partial.stat().st_size > furthest:
                furthest, pauses = partial.stat().st_size, list(_PAUSES)
            elif pauses:
                time.sleep(pauses.pop(0))
            else:
                raise ModelError(
                    f"The download of {self.name} from {self.repository} stopped: {problem}. "
                    "Check the connection and run the command again; it continues where it stopped."
                )
        if not self._matches(partial):
            partial.unlink()
            raise ModelError(
                f"{self.name} from {self.repository} arrived damaged (wrong size or checksum) and was "
                "deleted. Run the command again to fetch it afresh."
            )
        return partial.replace(target)

    def _partial(self, folder: Path) -> Path:
        # Named by content, so that bytes of an older version of the file are never continued.
        return folder / f"{hashlib.sha256(self.checksum.encode()).hexdigest()[:16]}.part"

    def _append(self, partial: Path, report: Callable[[int], None]) -> None:
        headers = {**build_hf_headers(library_name="ramify"), "Accept-Encoding": "identity"}
        if start := partial.stat().st_size:
            headers["Range"] = f"bytes={start}-"
        address = f"{_endpoint()}/{self.repository}/resolve/main/{quote(self.name)}"
        with get_session().stream("GET", address, headers=headers, timeout=_TIMEOUT) as response:
            if response.status_code in _REFUSALS:
                raise NotOnHub(f"{self.name} of {self.repository}", response.status_code)
            response.raise_for_status()
            with partial.open("ab" if response.status_code == 206 else "wb") as stream:
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    stream.flush()  # what is reported outlasts a kill
                    report(stream.tell())
                    if stream.tell() > self.size:
                        break
                os.fsync(stream.fileno())

    def _matches(self, path: Path) -> bool:
        if path.stat().st_size != self.size:
            return False
        if len(self.checksum) == 64:
            digest = hashlib.sha256()
        else:
            digest = hashlib.sha1(b"blob %d\0" % self.size, usedforsecurity=False)
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: digest).hexdigest() == self.checksum


def list_files(repository: str, subfolder: str = "") -> list[HubFile]:
    """The files at the top of the repository, or of one of its folders."""
    address: str | None = f"{_endpoint()}/api/models/{repository}/tree/main/{subfolder}".rstrip("/")
    files = []
    try:
        while address:
            response = _get_patiently(address)
            if response.status_code in _REFUSALS:
                raise NotOnHub(f"the model {repository}", response.status_code)
            entries: list[dict[str, Any]] = response.raise_for_status().json()
            files += [
                HubFile(repository, entry["path"], entry["size"], (entry.get("lfs") or entry)["oid"])
                for entry in entries
                if entry["type"] == "file" and Path(entry["path"]).parent == Path(subfolder)
            ]
            address = response.links.get("next", {}).get("url")
    except (httpx2.HTTPError, OfflineModeIsEnabled, ValueError) as error:
        raise ModelError(
            f"The model is not on this machine yet, and {httpx2.URL(_endpoint()).host} cannot be reached "
            f"to fetch it: {_describe(error)}. Connect once and run the command again, or name a GGUF file "
            "with --model."
        ) from error
    return files


def _get_patiently(address: str) -> httpx2.Response:
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        headers = build_hf_headers(library_name="ramify")
        response = get_session().get(address, headers=headers, timeout=_TIMEOUT)
        if response.status_code != 429 and not response.is_server_error:
            break
    return response


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _describe(error: Exception) -> str:
    match error:
        case httpx2.HTTPStatusError():
            return f"HTTP {error.response.status_code}"
        case OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set"
        case ValueError():
            return "something else answered in its place, such as a network's sign-in page"
    return str(error) or type(error).__name__
