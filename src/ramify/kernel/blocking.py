"""Waiting for a coroutine from ordinary code, in a script or inside a notebook's running loop."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_on_another_thread(coroutine)
    return _run_on_new_loop(coroutine)


def _run_on_new_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        _keep_waking(runner.get_loop())
        try:
            return runner.run(coroutine)
        finally:
            # Closing waits for the default pool, where a cancelled `to_thread` call may still be stuck.
            runner.get_loop().set_default_executor(ThreadPoolExecutor())


def _keep_waking(loop: asyncio.AbstractEventLoop) -> None:
    """A Ctrl-C that lands on another thread, or just before the loop sleeps, is seen only when it wakes."""
    loop.call_later(0.2, _keep_waking, loop)


def _run_on_another_thread(coroutine: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[T]] = Future()
    outcome: Future[T] = Future()

    async def announce_and_run() -> T:
        task = asyncio.create_task(coroutine)
        started.set_result(task)
        return await task

    def serve() -> None:
        try:
            outcome.set_result(_run_on_new_loop(announce_and_run()))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(serve,), name="ramify", daemon=True).start()
    try:
        return outcome.result()
    except KeyboardInterrupt:
        task = started.result()
        with contextlib.suppress(RuntimeError):  # it has just ended, and its loop is closed
            task.get_loop().call_soon_threadsafe(task.cancel)
        outcome.exception()
        raise
