"""From the text that `--model` takes to a model. Nothing is loaded or fetched until its first call."""

import os
import re
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from ramify.errors import UsageError
from ramify.models.hosted.endpoint import PROVIDERS, Endpoint
from ramify.models.ladder import Ladder
from ramify.models.protocol import Model
from ramify.models.weights.name import HubName

_lock = threading.Lock()
_COMMA_IN_A_QUERY = re.compile(r"://[^,]*\?[^,]*,(?!\s*(local\s*(,|$)|[^,]*(:|\.gguf)))")


def resolve_model(spec: str | None = None) -> Model:
    """The model named by `spec`, else by RAMIFY_MODEL, else `local`. Equal names share one instance."""
    if len(rungs := rungs_in(spec)) > 1:
        return Ladder(*rungs)
    source = parse_spec(spec)
    with _lock:
        return _build(source)


def rungs_in(spec: str | None) -> list[str]:
    """Commas part the models of a ladder, unless the whole is the name of a file."""
    spec = (spec or "").strip() or os.environ.get("RAMIFY_MODEL", "").strip() or "local"
    if _COMMA_IN_A_QUERY.search(spec):  # the rest of a key would be shown, or sent to the hub as a name
        raise UsageError("a comma parts the models of a ladder. Write one inside an address as %2C.")
    return [spec] if os.path.isfile(os.path.expanduser(spec)) else spec.split(",")  # noqa: PTH111, PTH113


def parse_spec(spec: str | None) -> Endpoint | HubName | Path:
    spec = (spec or "").strip() or os.environ.get("RAMIFY_MODEL", "").strip() or "local"
    if endpoint := Endpoint.parse(spec):
        return endpoint
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if spec != "local" and os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a long name)
        return _checked_gguf(path.resolve())
    if name := HubName.parse(spec):
        return name
    if spec.lower().endswith(".gguf"):
        raise UsageError(f"There is no model file {spec}. A file on the hub is named OWNER/REPO:FILE.gguf.")
    shown = "that address" if "://" in spec or "@" in spec else repr(spec)  # an address may hold a key
    raise UsageError(
        f"Cannot tell which model {shown} means. Use `local`, the path of a GGUF file, a hub name "
        f"(OWNER/REPO), PROVIDER:MODEL with one of {', '.join(PROVIDERS)}, or MODEL@http://HOST:PORT/v1 "
        "for an OpenAI-compatible server."
    )


def _checked_gguf(path: Path) -> Path:
    try:
        with path.open("rb") as stream:
            magic = stream.read(4)
    except OSError as error:
        raise UsageError(f"Cannot read the model file {path}: {error.strerror}.") from error
    if magic != b"GGUF":
        raise UsageError(f"{path} is not a GGUF file. Name one, or a hub repository to convert.")
    return path


@cache
def _build(source: Endpoint | HubName | Path) -> Model:
    if isinstance(source, Endpoint):
        from ramify.models.hosted.model import HostedModel

        return HostedModel(source)
    from ramify.models.local import LocalModel
    from ramify.models.weights.store import ensure_weights

    weights: Callable[[], Path] = (
        partial(_checked_gguf, source) if isinstance(source, Path) else partial(ensure_weights, source)
    )
    return LocalModel(str(source), weights)
