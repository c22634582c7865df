"""Gets the model for a hub name: the publisher's ready file if there is one, else by converting."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ramify.errors import ModelError, UsageError
from ramify.extras import require_extra
from ramify.models.weights import hub
from ramify.models.weights.convert import QUANTISATIONS, check_convertible, convert, estimate_size
from ramify.models.weights.encoder_graph import POOLING, check_encoder, convert_encoder
from ramify.models.weights.name import DEFAULT_REPOSITORY, ENCODER, HubName
from ramify.models.weights.progress import announce, format_size, show_progress

DEFAULT_QUANTISATION = "Q4_0"
"""For a name that gives none. A ready file may be the K-quant of as many bits."""

_SMALL_MODEL_BYTES = 1_200_000_000
"""A model that is smaller than this at Q8_0 gets Q8_0, since fewer bits would hurt it the most."""

_READY_REPOSITORIES = {DEFAULT_REPOSITORY: "ggml-org/SmolLM3-3B-GGUF"}
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_SAFETENSORS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf")


def fetch(name: HubName, folder: Path) -> Path:
    """Put the model's file in `folder`, continuing from whatever an earlier try left there."""
    if name.quantisation == ENCODER:
        return _download_encoder(name, folder)
    with suppress(hub.NotOnHub):
        if (ready := _ready_repository(name)) and (file := _pick_gguf(name, hub.list_files(ready))):
            return _download_gguf(name, file, folder)
    files = hub.list_files(name.repository)
    if file := _pick_gguf(name, files):
        return _download_gguf(name, file, folder)
    weights = [file for file in files if _SAFETENSORS.fullmatch(file.name)]
    if weights and not name.file:
        return _download_and_convert(name, files, weights, folder)
    if offered := [file.name for file in _whole_ggufs(files)]:
        raise UsageError(
            f"{name} does not pick out one of that repository's files. Name one, as in "
            f"{name.repository}:{offered[0]}. It has: {', '.join(offered)}."
        )
    raise UsageError(
        f"{name.repository} has no {name.file or 'single-file GGUF, and no safetensors to convert'}. "
        "Name another repository, or the path of a GGUF file."
    )


def _ready_repository(name: HubName) -> str | None:
    if name.repository.upper().endswith("GGUF"):
        return None
    return _READY_REPOSITORIES.get(name.repository, f"{name.repository}-GGUF")


def _whole_ggufs(files: Sequence[hub.HubFile]) -> list[hub.HubFile]:
    return [
        file for file in files if file.name.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(file.name)
    ]


def _pick_gguf(name: HubName, files: Sequence[hub.HubFile]) -> hub.HubFile | None:
    ggufs = _whole_ggufs(files)

    def quantised(quantisation: str) -> hub.HubFile | None:
        ending = re.compile(rf"(^|[-._]){quantisation}\.gguf$", re.IGNORECASE)
        return next((file for file in ggufs if ending.search(file.name)), None)

    if name.file:
        return next((file for file in ggufs if file.name == name.file), None)
    if name.quantisation:
        return quantised(name.quantisation)
    precise = quantised("Q8_0")
    if precise and precise.size < _SMALL_MODEL_BYTES:
        return precise
    usual = quantised(f"{DEFAULT_QUANTISATION[:2]}_K_M") or quantised(DEFAULT_QUANTISATION)
    return usual or precise or (ggufs[0] if len(ggufs) == 1 else None)


def _download_gguf(name: HubName, file: hub.HubFile, folder: Path) -> Path:
    _download(name, [file], folder, also_needed=0)
    return folder / file.name


def _download_and_convert(
    name: HubName, files: Sequence[hub.HubFile], weights: Sequence[hub.HubFile], folder: Path
) -> Path:
    source_bytes = sum(file.size for file in weights)
    small = estimate_size(source_bytes, "Q8_0") < _SMALL_MODEL_BYTES
    quantisation = name.quantisation or ("Q8_0" if small else DEFAULT_QUANTISATION)
    if quantisation not in QUANTISATIONS:
        raise UsageError(
            f"{name.repository} has no ready {quantisation} file, and converting can make only "
            f"{', '.join(QUANTISATIONS)}. Name one of those, or a repository that holds this GGUF."
        )
    target = folder / f"{name.repository.partition('/')[2]}-{quantisation}.gguf"
    if target.exists():  # an earlier try was stopped after converting
        return target
    for file in files:
        if file.name in _DESCRIPTIONS:
            file.download(folder)
    check_convertible(folder)
    _download(name, weights, folder, also_needed=estimate_size(source_bytes, quantisation))
    with show_progress(f"Converting to {quantisation}") as report:
        convert(folder, target, quantisation, name=name.repository, report=report)
    return target


def _download_encoder(name: HubName, folder: Path) -> Path:
    require_extra("search", "A model for search")
    files = {file.name: file for file in hub.list_files(name.repository)}
    if "modules.json" in files:  # it was published as an embedding model
        with suppress(hub.NotOnHub):
            files |= {file.name: file for file in hub.list_files(name.repository, POOLING)}
    for wanted in ("config.json", "tokenizer.json", "sentence_bert_config.json", f"{POOLING}/config.json"):
        if wanted in files:
            files[wanted].download(folder)
    check_encoder(folder, name.repository)
    if (weights := files.get("model.safetensors")) is None:
        raise UsageError(f"{name.repository} has no model.safetensors. Name a repository that has one.")
    _download(name, [weights], folder, also_needed=weights.size)
    target = folder / f"{name.repository.partition('/')[2]}.onnx"
    convert_encoder(folder, target, name.repository)
    return target


def _download(name: HubName, files: Sequence[hub.HubFile], folder: Path, also_needed: int) -> None:
    needed = also_needed + sum(file.missing_bytes(folder) for file in files)
    if needed > (free := shutil.disk_usage(folder).free):
        raise ModelError(
            f"Fetching the model {name} needs {format_size(needed)} of disk, and {folder.parent} has "
            f"{format_size(free)} free. Make room, or set RAMIFY_CACHE to a folder on a larger disk."
        )
    total = sum(file.size for file in files)
    announce(
        f"Fetching {files[0].repository} ({format_size(total)}) into {folder.parent}. This happens once."
    )
    with show_progress("Downloading") as report:
        finished = 0

        def report_within_file(done: int) -> None:
            report(finished + done, total)

        for file in files:
            file.download(folder, report_within_file)
            finished += file.size
