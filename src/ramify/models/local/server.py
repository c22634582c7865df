"""llama.cpp's server, started inside this process and reachable by this process alone."""

import atexit
import contextlib
import http.client
import json
import logging
import os
import secrets
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ramify.errors import ModelError
from ramify.models.local.cores import usable_cores
from ramify.models.local.gpu import ALL_LAYERS, gpus, layers_to_try, room_on_gpus

_LONGEST_SOCKET_PATH = 100


class Server:
    """One loaded model. It listens on a socket in a private folder (on Windows, loopback), with a key."""

    def __init__(self, weights: Path, context_tokens: int, prefix_folder: Path, template: str) -> None:
        # OpenMP's threads spin for milliseconds by default, and so starve each other when a core is busy.
        if "OMP_WAIT_POLICY" not in os.environ:
            os.environ.setdefault("GOMP_SPINCOUNT", "3000")
            os.environ.setdefault("KMP_BLOCKTIME", "0")
        try:
            import xllamacpp
        except ImportError as error:
            raise ModelError(
                f"llama.cpp could not be loaded ({error}). On Debian or Ubuntu it needs "
                "`apt-get install libgomp1`; otherwise reinstall the xllamacpp package."
            ) from None

        self.build = str(xllamacpp.__version__)
        self._key = secrets.token_urlsafe()
        self._folder = tempfile.mkdtemp(prefix="ramify-")
        self._socket_path = str(Path(self._folder, "llama.sock"))
        self._on_socket = sys.platform != "win32" and len(self._socket_path) < _LONGEST_SOCKET_PATH
        self._connection: socket.socket | None = None

        params = xllamacpp.CommonParams()
        params.model.path = str(weights)
        params.hostnames = [self._socket_path if self._on_socket else "127.0.0.1"]
        params.port = 0
        params.api_keys = [self._key]
        params.ui = False
        params.offline = True
        params.verbosity = -1
        params.warmup = False
        params.n_ctx = context_tokens
        params.n_parallel = 1
        params.n_threads_http = 2
        params.cache_ram_mib = 0  # prefixes are kept on disk instead
        params.slot_save_path = f"{prefix_folder}{os.sep}"
        params.chat_template = template
        # A mapped file would stay resident beside the copy that is repacked for the vector instructions.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        if cores := usable_cores():
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
        atexit.register(self.close)
        self._native = _load(xllamacpp, params, weights)

    def call(
        self, path: str, body: dict[str, Any] | None = None, on_text: Callable[[str], None] | None = None
    ) -> Any:
        """One request, and its JSON reply. It blocks, and only one may be under way."""
        client = http.client.HTTPConnection("localhost")
        try:
            client.sock = self._connection = self._connect()
            headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
            payload = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
            client.request("GET" if body is None else "POST", path, payload, headers)
            response = client.getresponse()
            if on_text is not None and response.status == 200:
                reply = _read_stream(response, on_text)
            else:
                reply = json.loads(response.read().decode(errors="replace"))
        except (OSError, http.client.HTTPException) as error:
            raise ModelError(f"The embedded model stopped answering: {error}") from None
        finally:
            client.close()
        if response.status != 200 or "error" in reply:
            raise ModelError(f"The embedded model refused the call: {reply['error']['message']}")
        return reply

    def interrupt(self) -> None:
        """Hang up on the request under way, from any thread. The server then drops its work."""
        if self._connection is not None:
            with contextlib.suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        self._native = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _connect(self) -> socket.socket:
        if not self._on_socket:
            return socket.create_connection(
                ("127.0.0.1", int(self._native.listening_address.rsplit(":")[-1]))
            )
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(self._socket_path)
        return connection


def _load(xllamacpp: Any, params: Any, weights: Path) -> Any:
    """llama.cpp's server, with as much of the model on a GPU as leaves room for calls."""
    params.fit_params = False
    for layers in layers_to_try(weights):
        params.n_gpu_layers = layers
        params.n_batch = params.n_ubatch = 512 if layers else 128  # a call stops between batches
        if not layers:  # or it would still read prompts on the GPU
            params.split_mode, params.main_gpu = xllamacpp.llama_split_mode.LLAMA_SPLIT_MODE_NONE, -1
        try:
            native = xllamacpp.Server(params)
        except RuntimeError:
            continue
        if layers and room_on_gpus() < 0:
            del native  # which frees its memory for the next try
            continue
        if layers != ALL_LAYERS and gpus():
            logging.getLogger("ramify").warning(
                "The GPU has too little free memory for the whole model, so %s on the CPU, which is slower.",
                f"all but {layers} of its layers run" if layers else "it runs",
            )
        return native
    raise ModelError(
        f"llama.cpp could not load {weights}. It may be damaged, unsupported, or too large "
        "for this machine's memory. After `ramify models remove`, a fetched model is fetched again."
    )


def _read_stream(response: http.client.HTTPResponse, on_text: Callable[[str], None]) -> Any:
    """The last event, with the text of them all."""
    text = ""
    for line in response:
        if line.startswith(b"data: "):
            event = json.loads(line[6:].decode(errors="replace"))
            text += event.get("content", "")
            if event.get("stop") or "error" in event:
                return {**event, "content": text}
            on_text(text)
    raise http.client.IncompleteRead(b"")
