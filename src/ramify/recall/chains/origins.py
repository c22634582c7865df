"""Where a skill can get its tools. The user's files are read to find out, and never run."""

import ast
import json
import keyword
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ramify.journal.store import RunRecord, Store, read_stored
from ramify.recall.chains.episodes import Call, Episode
from ramify.recall.chains.names import identifier
from ramify.recall.chains.skill import as_code
from ramify.recall.chains.wording import literal

_STARTS_A_RUN = {"run", "arun", "resume", "aresume", "stream"}
_Definition = ast.FunctionDef | ast.AsyncFunctionDef


class _Unreachable(Exception):
    """Its message says why something cannot be imported."""


@dataclass
class Origins:
    folders: list[str] = field(default_factory=list)
    """To add to `sys.path`."""
    imports: dict[tuple[str, str], str] = field(default_factory=dict)
    """For a module and a name in it, the name in the skill."""
    tools: list[str] = field(default_factory=list)
    """Python expressions."""
    borrows: bool = False
    """Whether one of them is an agent, for its tools."""
    missing: dict[str, str] = field(default_factory=dict)
    """The tools that the person must add, and why."""


def origins_of(store: Store, record: RunRecord, episode: Episode, calls: Sequence[Call]) -> Origins:
    origins, servers = Origins(), _servers_file(store, record)
    for call in {call.tool: call for call in calls}.values():
        try:
            if call.sandboxed:
                read, write = episode.sandbox or ([], [])
                tool = f"ramify.Sandbox(read={literal(read)}, write={literal(write)})"
            elif call.server is not None and servers is not None:
                tool = f"ramify.McpServers({literal(servers)})"
            else:
                tool = _own_function(origins, record, call) or _lender(origins, record, *call.holder)
        except _Unreachable as reason:
            of_server = f"it is a tool of the MCP server {as_code(call.server)}, and " if call.server else ""
            origins.missing[call.tool] = f"{of_server}{reason}"
        else:
            origins.tools += [] if tool in origins.tools else [tool]
    return origins


def _servers_file(store: Store, record: RunRecord) -> str | None:
    job = json.loads(read_stored(store, record.inputs.get("job", "null")))
    listed = job.get("mcp") if isinstance(job, dict) else None
    return str(Path(record.folder, listed)) if isinstance(listed, str) else None


def _own_function(origins: Origins, record: RunRecord, call: Call) -> str | None:
    """Not a bare function that was made a tool elsewhere, which would lose its approval or its ledger."""
    module, _, name = (call.defined_at or "").partition(":")
    with suppress(_Unreachable):
        found = _Module(record, module)
        for one in found.statements:
            if isinstance(one, _Definition) and one.name == name:
                is_as_used = one.decorator_list or (name == call.tool and not call.is_protected)
                return found.imported(name, origins) if is_as_used else None
    return None


def _lender(origins: Origins, record: RunRecord, module: str, agent: str) -> str:
    found = _Module(record, module)
    if (variable := _agent_variable(found.statements, agent)) is None:
        raise _Unreachable(f"neither it nor its agent can be imported from {found.shown}")
    origins.borrows = True
    return found.imported(variable, origins)


class _Module:
    """One that is safe to import."""

    def __init__(self, record: RunRecord, name: str) -> None:
        self._folder, self._name, file = _located(record, name)
        self.shown = as_code(str(file))
        try:
            self.statements = ast.parse(file.read_bytes()).body
        except (OSError, SyntaxError, ValueError):
            raise _Unreachable(f"{self.shown} cannot be read as Python now") from None
        if _runs_on_import(self.statements):
            raise _Unreachable(
                f'importing {self.shown} would start a run, which belongs under `if __name__ == "__main__":`'
            )

    def imported(self, name: str, origins: Origins) -> str:
        if "site-packages" not in self._folder.parts and str(self._folder) not in origins.folders:
            origins.folders.append(str(self._folder))
        return origins.imports.setdefault((self._name, name), identifier(name, [*origins.imports.values()]))


def _located(record: RunRecord, module: str) -> tuple[Path, str, Path]:
    """The folder to import it from, its name there, and its file."""
    entry, roots = record.entry, [Path(record.folder), *(Path(one).absolute() for one in sys.path)]
    package = entry.package.split(".") if entry.package else []
    if entry.file is not None:
        roots.insert(0, Path(entry.file).parents[min(len(package), len(Path(entry.file).parents) - 1)])
    if module == "__main__":
        if entry.module != module or entry.file is None:
            raise _Unreachable("it was defined in a notebook, or in a script that is not known")
        module = ".".join([*package, Path(entry.file).stem])
    parts = module.split(".")
    if module.startswith("ramify.") or not module:
        raise _Unreachable("its agent was not defined in a Python file of yours")
    if module == "__main__" or not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        raise _Unreachable(f"{as_code(module)} is not a name that Python can import")
    for root in roots:
        for file in (root.joinpath(*parts, "__init__.py"), root.joinpath(*parts).with_suffix(".py")):
            if file.is_file():
                return root, module, file
    raise _Unreachable(f"its module {as_code(module)} was not found")


def _agent_variable(statements: Sequence[ast.stmt], agent: str) -> str | None:
    for statement in statements:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Call() as call)
            ):
                given = [*call.args[:1], *(one.value for one in call.keywords if one.arg == "name")]
                if _callee(call) == "Agent" and any(getattr(one, "value", None) == agent for one in given):
                    return name
    return None


def _runs_on_import(statements: Sequence[ast.stmt]) -> bool:
    functions = {one.name: one for one in statements if isinstance(one, _Definition)}
    pending = [name for one in statements if not _waits(one) for name in _called_in(one)]
    while pending:
        if (name := pending.pop()) in functions:
            pending += _called_in(functions.pop(name))
        elif name in _STARTS_A_RUN:
            return True
    return False


def _waits(statement: ast.stmt) -> bool:
    is_guarded = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
    return is_guarded or isinstance(statement, _Definition | ast.ClassDef)


def _called_in(statement: ast.stmt) -> Iterator[str]:
    return (_callee(node) for node in ast.walk(statement) if isinstance(node, ast.Call))


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))
