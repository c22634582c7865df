"""Joining a Ray cluster, or starting one on this machine."""

import asyncio
import logging
import os
import secrets
import sys
import threading
from concurrent.futures import Future
from functools import partial
from unittest import mock

from ramify.errors import UsageError
from ramify.kernel.failures import describe

_lock = threading.Lock()
_PATIENCE = 120
_CURE = "Check the address, and that the cluster has the same versions of Ray and Python."


async def join(address: str) -> None:
    """A process that has joined one already stays in it."""
    joined: Future[None] = Future()
    joined.set_running_or_notify_cancel()

    def stay() -> None:
        try:
            with _lock:
                is_new = _connect(address)
        except Exception as error:
            return joined.set_exception(
                UsageError(f"cannot join the Ray cluster: {describe(error)}. {_CURE}")
            )
        joined.set_result(None)
        if is_new:
            threading.Event().wait()  # the processes that Ray starts end with the thread that started them

    threading.Thread(target=stay, name="ramify-ray", daemon=True).start()
    try:
        await asyncio.wait_for(asyncio.wrap_future(joined), _PATIENCE)
    except TimeoutError:
        raise UsageError(f"the Ray cluster gave no answer in {_PATIENCE} seconds. {_CURE}") from None


def _connect(address: str) -> bool:
    is_own = address == "ray" and os.environ.get("RAY_ADDRESS", "local") == "local"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if is_own:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # which means loopback alone, on any system
    if is_own and "ray" not in sys.modules and "RAY_AUTH_MODE" not in os.environ:
        os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    import ray

    if ray.is_initialized():
        return False
    _keep_ray_off_stdout()
    if not is_own:
        connect = partial(ray.init, None if address == "ray" else address, logging_level=logging.ERROR)
        try:
            connect()
        except ConnectionAbortedError:  # now and then, the process that Ray forks for a ray:// client dies
            ray.shutdown()
            connect()
        return True
    # Even with usage reporting off, Ray's API server asks the cloud's metadata address where it is.
    with (
        mock.patch("ray._private.node.Node.start_api_server"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR)
    return True


def _keep_ray_off_stdout() -> None:
    """Ray reports a worker's death there, even at exit, which would spoil `--json`. It has no setting."""
    from ray._private import worker

    if (show := getattr(worker, "print_worker_logs", None)) is not None:
        to_stderr = mock.patch.object(
            worker, "print_worker_logs", lambda data, _, *rest: show(data, sys.stderr, *rest)
        )
        to_stderr.start()
