"""Opening a pipeline's files and its kept tables, and working on them without holding up the event loop."""

import hashlib
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, Self, TypeVar

import filelock

from ramify.files import open_tables
from ramify.files.own_results import Record
from ramify.folders import cache_folder
from ramify.kernel.context import off_the_loop
from ramify.recipes.pipelines.builder import SECONDS, Builder
from ramify.recipes.pipelines.pipeline import Pipeline

P = ParamSpec("P")
T = TypeVar("T")

_IDLE_SECONDS = 30 * 24 * 3600
_TIDYING_SECONDS = 2


@contextmanager
def opened(
    pipeline: Pipeline,
    recipe: Path,
    out: Path | None = None,
    *,
    paths: Sequence[Path] | None = None,
    seconds: float = SECONDS,
) -> Iterator[Builder]:
    """`paths` stand in for the pipeline's inputs."""
    paths = list(map(Path, pipeline.inputs) if paths is None else paths)
    given = {path.resolve() for path in paths}
    own = {recipe.resolve()}
    if out is not None and any(out.resolve().is_relative_to(path) for path in given):
        record = Record(out)
        own |= {record.folder / name for name in record.names() if record.is_unchanged(name)}
    with (
        _workspace(recipe) as workspace,
        open_tables(paths, pipeline.reading, leave_out=own - given, workspace=workspace) as database,
    ):
        yield Builder(database, seconds=seconds)


class Workshop:
    """For `async with`: an opened builder, and the way to call whatever uses it."""

    builder: Builder

    def __init__(self, opening: AbstractContextManager[Builder]) -> None:
        self._opening = opening
        self._stack = ExitStack()
        self._busy = threading.Lock()
        self._is_abandoned = False

    async def do(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        def work() -> T:
            with self._busy:
                return function(*args, **kwargs)

        return await off_the_loop(work)

    async def __aenter__(self) -> Self:
        def enter() -> None:
            self.builder = self._stack.enter_context(self._opening)
            if self._is_abandoned:
                self._stack.close()

        try:
            await off_the_loop(enter)
        except BaseException:
            self._is_abandoned = True
            self._stack.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Closing the database stops a query or a sandbox, which then has a moment to clear up."""
        self.builder.database.close()
        self._busy.acquire(timeout=_TIDYING_SECONDS)
        self._stack.close()


@contextmanager
def _workspace(recipe: Path) -> Iterator[Path]:
    """One for each recipe, and one run in it at a time."""
    parent = cache_folder() / "pipelines"
    folder = parent / hashlib.sha256(bytes(recipe.resolve())).hexdigest()[:32]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(folder / "lock", thread_local=False):
        (folder / "used").touch()
        for other in parent.iterdir():
            with suppress(OSError):
                if time.time() - (other / "used").stat().st_mtime > _IDLE_SECONDS:
                    shutil.rmtree(other)
        yield folder
