"""`ramify doctor`: checks what a run needs, and says how to mend what is missing. It uses no network."""

import argparse
import importlib
import sys
from collections.abc import Callable
from pathlib import Path

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_json
from ramify.errors import RamifyError
from ramify.extras import EXTRAS, has_extra, install_command
from ramify.folders import cache_folder, home_folder

_LITTLE_SPACE = 500e6


class _Caution(Exception):
    """Runs will work, but there is something to know."""


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "doctor", "check that this machine is ready, and say what to mend")
    parser.add_argument("--model", help="the model to check, if not the default")
    parser.set_defaults(handler=_doctor)


def _doctor(args: argparse.Namespace) -> int:
    examinations: dict[str, Callable[[], str]] = {
        "ramify": _versions,
        "home": lambda: _writable_folder(home_folder(), "RAMIFY_HOME"),
        "journal": _journal,
        "cache": lambda: _writable_folder(cache_folder(), "RAMIFY_CACHE"),
        "llama.cpp": lambda: _library("xllamacpp"),
        "duckdb": lambda: _library("duckdb"),
        "model": lambda: _model(args.model),
        "teams": _teams,
        "extras": _extras,
    }
    checks = [_examine(name, examination) for name, examination in examinations.items()]
    ready = all(check["status"] != "problem" for check in checks)
    if args.json:
        print_json({"ok": ready, "checks": checks})
    else:
        _print_checks(checks)
    return 0 if ready else 1


def _examine(name: str, examination: Callable[[], str]) -> dict[str, str]:
    try:
        status, detail = "ok", examination()
    except _Caution as caution:
        status, detail = "warning", str(caution)
    except RamifyError as error:
        status, detail = "problem", str(error)
    return {"name": name, "status": status, "detail": detail}


def _print_checks(checks: list[dict[str, str]]) -> None:
    from rich.text import Text

    from ramify.cli.layout import one_line, print_lines, status_mark, stdout_console

    console = stdout_console()
    marks = {
        "ok": status_mark(console, "done"),
        "warning": Text.assemble(("!", "yellow")),
        "problem": status_mark(console, "failed"),
    }
    lines = (
        marks[check["status"]] + f" {check['name']:10} {one_line(check['detail'], 2000)}" for check in checks
    )
    print_lines(console, lines)


def _versions() -> str:
    import sqlite3
    from importlib.metadata import version

    return f"{version('ramify')}, on Python {sys.version.split()[0]} with SQLite {sqlite3.sqlite_version}"


def _writable_folder(folder: Path, variable: str) -> str:
    import shutil
    import tempfile

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise RamifyError(
            f"cannot write in {folder}: {error.strerror}. Set {variable} to another folder."
        ) from None
    if free < _LITTLE_SPACE:
        raise _Caution(f"{folder} has only {free / 1e6:.0f} MB free. Make room, or set {variable}.")
    return f"{folder}, {free / 1e9:.1f} GB free"


def _journal() -> str:
    from ramify.journal.opening import chosen_url, open_store
    from ramify.journal.schema import FORMAT_VERSION
    from ramify.journal.sqlite import SqliteStore
    from ramify.plurals import counted

    if (url := chosen_url()) is not None:
        with open_store() as shared:
            return f"{url}, {'with' if shared.records(limit=1) else 'no'} runs"
    with SqliteStore() as store:
        store.verify()
        runs = len(store.records())
    if sys.platform != "win32" and store.path.parent.stat().st_mode & 0o077:
        raise _Caution(f"other users can read your prompts. Run: chmod 700 {store.path.parent}")
    return f"format {FORMAT_VERSION}, {counted(runs, 'run')}, {store.path.stat().st_size / 1e6:.1f} MB"


def _library(name: str) -> str:
    from importlib.metadata import version

    try:
        importlib.import_module(name)
    except (ImportError, OSError) as error:
        raise RamifyError(f"{name} does not load: {error}. Reinstall it.") from None
    return f"{name} {version(name)}"


def _model(spec: str | None) -> str:
    from ramify.models.hosted.endpoint import Endpoint
    from ramify.models.registry import parse_spec, resolve_model, rungs_in
    from ramify.models.weights.store import list_weights

    if len(rungs := rungs_in(spec)) > 1:
        resolve_model(spec)
        return "; then ".join(map(_model, rungs))
    source = parse_spec(spec)
    if isinstance(source, Endpoint):
        return f"{source.name}, hosted (not contacted)"
    if isinstance(source, Path):
        return str(source)
    for stored in list_weights():
        if stored.name == source and stored.complete:
            return f"{source}, at {stored.path}"
    raise _Caution(
        f"{source} is not on this machine yet. The first run fetches it, as does `ramify models pull`."
    )


def _teams() -> str:
    from ramify.dispatch.teams import installed_teams, load_team

    names = sorted(installed_teams())
    if not names:
        raise RamifyError("none is installed. Reinstall Ramify.")
    for name in names:
        load_team(name)
    return ", ".join(names)


def _extras() -> str:
    missing = [extra for extra in EXTRAS if not has_extra(extra)]
    present = ", ".join(extra for extra in EXTRAS if extra not in missing) or "none"
    if not missing:
        return present
    return f"{present}. Not installed: {', '.join(missing)}. Add one like so: {install_command(missing[0])}"
