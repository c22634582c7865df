"""Recording where a run's first task is defined and what it was given, and finding both again."""

import importlib
import inspect
import sys
import types
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ramify.errors import UsageError
from ramify.journal.store import Entry, RunRecord
from ramify.kernel.failures import describe
from ramify.kernel.registry import RESUMED_SCRIPT, TASK_PREFIX, find_task
from ramify.kernel.task import Task

_loading: ContextVar[bool] = ContextVar("ramify_loading", default=False)


class _ReachedRun(BaseException):
    """A script that is being loaded for its tasks has got as far as starting a run of its own."""


def stop_if_loading() -> None:
    if _loading.get():
        raise _ReachedRun


def entry_of(task: Task[..., Any]) -> Entry:
    module, _, name = task.identity.removeprefix(TASK_PREFIX).partition(":")
    namespace = task.namespace
    file = namespace.get("__file__")
    found = str(Path(file).absolute()) if file and Path(file).is_file() else None
    return Entry(module, name, found, namespace.get("__package__"))


def load_task(record: RunRecord) -> Task[..., Any]:
    entry = record.entry
    cure = f"Pass it from Python: ramify.resume({record.id!r}, {record.task})."
    if entry.file is not None:
        try:
            load_module(entry, Path(entry.file))
        except Exception as error:
            raise UsageError(
                f"run {record.id} began in {entry.file}, which cannot be loaded now: {describe(error)}"
            ) from error
    task = find_task(f"{TASK_PREFIX}{entry.module}:{entry.name}")
    if not isinstance(task, Task):
        where = f"at the top level of {entry.file}" if entry.file else "here: it was defined interactively"
        raise UsageError(f"run {record.id} began with the task {record.task}, which is not {where}. {cure}")
    return task


def load_module(entry: Entry, file: Path) -> None:
    loaded = getattr(sys.modules.get(entry.module), "__file__", None)
    if loaded and (entry.module != "__main__" or Path(loaded).absolute() == file):
        return
    root = str(file.parents[len(entry.package.split(".")) if entry.package else 0])
    if root not in sys.path:
        sys.path.insert(0, root)
    token = _loading.set(True)
    try:
        if entry.module == "__main__":
            script = sys.modules[RESUMED_SCRIPT] = types.ModuleType(RESUMED_SCRIPT)
            script.__file__, script.__package__ = str(file), entry.package
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(script))
        else:
            importlib.import_module(entry.module)
    except _ReachedRun:
        return
    except SystemExit:
        raise UsageError('it exits when imported. Put its work under `if __name__ == "__main__":`.') from None
    finally:
        _loading.reset(token)


def write_arguments(task: Task[..., Any], args: tuple[object, ...], kwargs: dict[str, Any]) -> dict[str, str]:
    """The arguments as JSON texts by name. Defaults are left out, so that an edited one applies."""
    task.bind(args, kwargs)
    texts = {}
    for name, value in task.signature.bind(*args, **kwargs).arguments.items():
        codec = task.argument_codec(name)
        texts[name] = codec.round_trip(codec.coerce(value))[0]
    return texts


def read_arguments(task: Task[..., Any], texts: dict[str, str]) -> inspect.BoundArguments:
    if unknown := texts.keys() - task.signature.parameters.keys():
        raise UsageError(
            f"the run was started with the argument {min(unknown)!r}, which {task.name} does not take. "
            "Restore it, or start a new run."
        )
    arguments = task.signature.bind_partial()
    arguments.arguments.update({name: task.argument_codec(name).read(text) for name, text in texts.items()})
    arguments.apply_defaults()
    return task.bind(arguments.args, arguments.kwargs)
