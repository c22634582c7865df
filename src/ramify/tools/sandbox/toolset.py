"""`Sandbox`: a stateful Python interpreter, as an agent's tool."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import BaseModel, JsonValue

from ramify.errors import UsageError
from ramify.kernel.artifact import Artifact
from ramify.kernel.context import grants, off_the_loop
from ramify.kernel.errors import Rejected
from ramify.kernel.grants import Place, as_texts, real_path
from ramify.kernel.live import Live
from ramify.kernel.task import task, tool
from ramify.models.protocol import ToolSpec
from ramify.tools.protocol import Tool
from ramify.tools.sandbox.interpreter import Interpreter, Limits
from ramify.tools.sandbox.remote import RemoteInterpreter, new_interpreter

_MOST_NAMES_LISTED = 40
_DESCRIPTION = "Run Python and see what it prints. Variables last from call to call. There is no network."


class Sandbox:
    """Each call of an agent that has it gets an interpreter of its own, which can use only these paths.

    `timeout` (in seconds) and `output_bytes` are for each piece of code.
    """

    def __init__(
        self,
        *,
        read: Place | Iterable[Place] = (),
        write: Place | Iterable[Place] = (),
        timeout: float = 60,
        memory_mb: int = 2048,
        output_bytes: int = 100_000,
    ) -> None:
        for name, limit in (("timeout", timeout), ("memory_mb", memory_mb), ("output_bytes", output_bytes)):
            if isinstance(limit, bool) or not isinstance(limit, int | float) or not 0 < limit < 1e12:
                raise UsageError(f"a sandbox's {name} must be a number above zero, not {limit!r}.")
        self._read, self._write = as_texts(read, "a sandbox's read"), as_texts(write, "a sandbox's write")
        self._limits = Limits(timeout, int(memory_mb), int(output_bytes))

    @property
    def acts(self) -> bool:
        return bool(self._write)

    def identity(self) -> str:
        return repr((self._read, self._write, self._limits))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sequence[Tool]]:
        read, write = [*map(real_path, self._read)], [*map(real_path, self._write)]
        links = {name: str(path) for name, path in _links([*read, *write]).items()}
        session = _Session(
            read, write, self._limits, await describe_files(links, [*map(str, write)]) if links else ""
        )
        try:
            yield [session]
        finally:
            await session.close()


class Cell(BaseModel):
    succeeded: bool
    output: str
    state: Artifact


class _Session:
    ordered = True
    stateful = True

    def __init__(self, read: list[Path], write: list[Path], limits: Limits, files: str) -> None:
        if missing := [path for path in read if not path.exists()]:
            raise UsageError(f"the sandbox cannot read {missing[0]}, which does not exist. Check the path.")
        self._read, self._write, self._limits = read, write, limits
        self._links = _links([*read, *write])
        self._state: Artifact | None = None
        self._live: tuple[Interpreter | RemoteInterpreter, Artifact | None] | None = None
        """The running interpreter, and the state that it is in."""
        self._turn = asyncio.Lock()
        self.spec = ToolSpec(
            name="python",
            description=f"{_DESCRIPTION}{files}",
            parameters={"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
        )

    @property
    def returns(self) -> dict[str, JsonValue]:
        return {"type": "string"}

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        if not isinstance(code := arguments.get("code"), str):
            raise Rejected("python takes code, as text.")
        inputs = [
            r for r in self._read if not any(r.is_relative_to(w) or w.is_relative_to(r) for w in self._write)
        ]
        async with self._turn:
            cell = await python(code, self._state, inputs, self)
            self._state = cell.state
        if not cell.succeeded:
            raise Rejected(cell.output)
        return cell.output or "(It printed nothing.)"

    async def run(self, code: str, state: Artifact | None) -> Cell:
        for path in self._read:
            grants().require_read(path)
        for path in self._write:
            grants().require_write(path)
        try:
            interpreter = await self._interpreter_in(state)
            succeeded, output = await interpreter.run(code)
            after = await off_the_loop(lambda: Artifact.from_bytes(interpreter.state(), "state"))
        except BaseException as error:
            await self.close()
            if isinstance(error, Rejected):
                raise Rejected(f"{error}. Variables are back as they were before this code.") from None
            raise
        self._live = (interpreter, after)
        return Cell(succeeded=succeeded, output=output, state=after)

    async def close(self) -> None:
        live, self._live = self._live, None
        if live is not None:
            await live[0].close()

    async def _interpreter_in(self, state: Artifact | None) -> Interpreter | RemoteInterpreter:
        if self._live is None or self._live[1] != state:
            await self.close()
            for path in self._write:
                if not path.exists():
                    path.mkdir(parents=True)
            self._live = (await new_interpreter(self._limits), state)
            await self._live[0].start(self._read, self._write, self._links, state.path if state else None)
        return self._live[0]


@task
def describe_files(links: dict[str, str], write: list[str]) -> str:
    """A step, so that files that appear later do not change the prompts that a resume replays."""
    text, readable = "", list[str]()
    for name, path in links.items():
        if path in write:
            text += f" It can write to {name}."
        elif Path(path).is_dir():
            inside = (one for one in Path(path).iterdir() if one.name[0] != "." and str(one) not in write)
            readable += sorted(f"{name}/{one.name}" for one in inside)
        else:
            readable.append(name)
    more = " and more" if len(readable) > _MOST_NAMES_LISTED else ""
    return f"{text} It can read: {', '.join(readable[:_MOST_NAMES_LISTED])}{more}." if readable else text


def _links(paths: Sequence[Path]) -> dict[str, Path]:
    """A short name for each, in the interpreter's working folder."""
    links: dict[str, Path] = {}
    for path in dict.fromkeys(paths):
        name = path.name.lstrip(".") or "root"
        links[f"{len(links) + 1}-{name}" if name in links else name] = path
    return links


@tool
async def python(code: str, state: Artifact | None, inputs: list[Path], session: Live[_Session]) -> Cell:
    """The state before and after is in the journal, so a resumed run carries on without running it again."""
    return await session.run(code, state)
