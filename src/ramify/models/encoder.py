"""The small models that search uses: one turns a text into a vector, and one scores a text for a query."""

import hashlib
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ramify.errors import ModelError, UsageError
from ramify.extras import require_extra
from ramify.models.local.cores import usable_cores
from ramify.models.weights.name import ENCODER, HubName
from ramify.models.weights.store import ensure_weights

Job = Literal["embed", "rerank"]

_LONGEST_PAIR = 256
_loaded: dict[Path, "Encoder"] = {}
_loading = threading.Lock()


def load_encoder(name: str, job: Job) -> "Encoder":
    """`name` is a repository on the hub, or the file that pulling one made. A process loads each once."""
    require_extra("search", "Search by meaning")
    if name.endswith(".onnx"):
        path = Path(name).expanduser().absolute()
    elif hub_name := HubName.parse(name):
        path = ensure_weights(HubName(hub_name.repository, ENCODER))
    else:
        raise UsageError(f"{name!r} names no model for search. Write OWNER/REPO, an .onnx file, or none.")
    with _loading:
        encoder = _loaded[path] = _loaded.get(path) or Encoder(path)
    if encoder.job != job:
        kinds = {"embed": "an embedding model", "rerank": "a cross-encoder for reranking"}
        raise UsageError(f"{name} is {kinds[encoder.job]}. Name {kinds[job]} in its place.")
    return encoder


class Encoder:
    def __init__(self, path: Path) -> None:
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, and no idle thread spins
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            about = self._session.get_modelmeta().custom_metadata_map
            self.job, self._most_tokens = about["job"], int(about["most_tokens"])
            self._tokenizer = tokenizers.Tokenizer.from_str(about["tokenizer"]).compile()
        except Exception as error:  # the runtime's errors share no other base
            raise ModelError(
                f"{path} is missing or damaged, or `ramify models pull` did not make it. "
                "Remove it with `ramify models remove`, or name another model."
            ) from error
        with path.open("rb") as stream:  # its start holds the graph, and its middle holds weights
            sample = stream.read(1 << 16)
            stream.seek(max(0, path.stat().st_size - len(about["tokenizer"].encode()) - (1 << 20)))
            digest = hashlib.sha256(sample + stream.read(1 << 20)).hexdigest()[:12]
        self.identity = f"{about['name']}@{digest}"
        """Vectors can be compared only if this is equal."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text."""
        vectors = self._run_all(texts, self._most_tokens)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def relevance(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each text, the log-odds that it answers the query."""
        pairs = [(query, text[: 8 * _LONGEST_PAIR]) for text in texts]
        return self._run_all(pairs, min(self._most_tokens, _LONGEST_PAIR))[:, 0]

    def _run_all(self, inputs: Sequence[str | tuple[str, str]], most_tokens: int) -> NDArray[np.float32]:
        from tokenizers import Truncation

        cut = Truncation(most_tokens)

        def run(one: str | tuple[str, str]) -> NDArray[np.float32]:
            encoded = self._tokenizer.encode(one, encode_special_tokens=True, padding=None, truncation=cut)
            tokens, parts = np.array([encoded.ids], np.int64), np.array([encoded.type_ids], np.int64)
            feed = {
                "tokens": tokens,
                "positions": np.arange(tokens.size, dtype=np.int64)[None],
                "parts": parts,
            }
            result: NDArray[np.float32] = self._session.run(None, feed)[0][0]
            return result

        if len(inputs) < 4:
            return np.array([*map(run, inputs)])
        with ThreadPoolExecutor(usable_cores() or 4) as pool:
            return np.array([*pool.map(run, inputs)])
