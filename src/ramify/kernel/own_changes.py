"""Telling a run's own changes to its input files from edits, which make steps run again.

When a tool changes a file that steps have taken as input, the journal notes what each of them saw and what
the tool left. While the file stays as it was left, those steps keep their keys.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ramify.kernel.contents import Allowance, content_digest
from ramify.kernel.grants import real_path
from ramify.kernel.scope import Scope, digest

_WATCHED = "input files"
_LONGEST_PATH = 1024
_FOR_A_TOOL = (2000, 256 << 20)
"""A model may hand a tool the whole disk."""


@dataclass
class _Files:
    paths: Sequence[Path]
    of_tool: bool
    latest: str = ""
    seen: dict[str, str] = field(default_factory=dict)
    """What each step saw since the last change, by its key apart from its files."""


async def content_seen(scope: Scope, key: str, paths: Sequence[Path], *, of_tool: bool) -> str:
    """The digest of a step's files: as they are, or as it saw them if only this run has changed them."""
    run, name = scope.run, digest(str(of_tool), *map(str, paths))
    files = _Files(paths, of_tool)
    now = await _digest(scope, files)
    recorded = run.history.observations
    seen = recorded.get(f"saw {key}", now) if recorded.get(f"left {name}") == now else now
    watched: dict[Path, dict[str, _Files]] = run.resources.setdefault(_WATCHED, {})
    for path in paths:
        files = watched.setdefault(real_path(path), {}).setdefault(name, files)
    files.latest, files.seen[key] = now, seen
    return seen


async def note_changes(scope: Scope, arguments: Iterable[object]) -> None:
    """Call it after a tool has run. Any of its arguments may name a file that it changed."""
    watched: dict[Path, dict[str, _Files]] = scope.run.resources.get(_WATCHED, {})
    if scope.step is not None and scope.step.origin is not None:
        arguments = named = [str(one) for one in arguments if isinstance(one, str | Path)]
        await scope.step.origin.note_changes([*filter(_may_be_a_path, named)])
    touched: dict[str, _Files] = {}
    for argument in arguments if watched else ():
        if isinstance(argument, str | Path) and _may_be_a_path(str(argument)):
            place = real_path(argument)
            for path in (place, *place.parents):
                touched |= watched.get(path, {})
    for name, files in touched.items():
        if (now := await _digest(scope, files)) != files.latest:
            for key, seen in files.seen.items():
                scope.observe(f"saw {key}", seen)
            scope.observe(f"left {name}", now)
            files.latest, files.seen = now, {}


def watches_files(scope: Scope) -> bool:
    return _WATCHED in scope.run.resources


def _may_be_a_path(text: str) -> bool:
    return 0 < len(text) < _LONGEST_PATH and text.isprintable()


async def _digest(scope: Scope, files: _Files) -> str:
    labels, allowance = scope.run.record.labels, Allowance(*_FOR_A_TOOL) if files.of_tool else None
    outputs = [labels["out"]] if "out" in labels else []
    return await scope.run.executor.run(partial(content_digest, files.paths, outputs, allowance))
