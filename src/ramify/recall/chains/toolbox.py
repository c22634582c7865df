"""Making a chain's calls with real tools, for a composite or for a saved skill."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, TypeVar

from ramify.errors import ModelError, UsageError
from ramify.kernel.errors import BudgetExceeded, Denied, Rejected
from ramify.kernel.failures import describe
from ramify.kernel.task import Task
from ramify.tools.functions import TaskTool, as_tool
from ramify.tools.protocol import Tool, Toolset

T = TypeVar("T", bound=Task[..., Any])

_LONGEST_SHOWN = 1000


class Caller:
    """It calls a tool by name, with JSON in and out, and remembers what has been done."""

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self._done: list[str] = []
        self._in_flight: str | None = None

    async def __call__(self, tool: str, /, **arguments: Any) -> Any:
        listed = ", ".join(f"{name}={_shown(value)}" for name, value in arguments.items())
        self._in_flight = f"{tool}({listed})"
        result = await self._tools[tool].call(arguments)
        self._done.append(f"{self._in_flight} gave {_shown(result)}")
        self._in_flight = None
        return result

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A failure in the block says which call it was, and what had been done."""
        try:
            yield
        except (UsageError, ModelError):
            raise
        except Exception as error:
            kind = type(error) if type(error) in (Denied, BudgetExceeded) else Rejected
            where = f"{self._in_flight} failed: " if self._in_flight else "it stopped: "
            done = "".join(f"\n- {line}" for line in self._done)
            state = f"Already done, so do not repeat:{done}" if done else "No call was done before it."
            raise kind(f"{where}{describe(error)}\n{state}") from error


@asynccontextmanager
async def open_tools(
    sources: Sequence[Callable[..., Any] | Toolset], *, needs: Sequence[str]
) -> AsyncIterator[Caller]:
    """`sources` are functions and toolsets. An agent among them lends its own, and is not run."""
    async with AsyncExitStack() as stack:
        opened: list[Tool] = []
        for source in sources:
            opened += getattr(source, "_callables", ())
            for one in getattr(source, "_toolsets", [source]):
                is_set = isinstance(one, Toolset)
                opened += await stack.enter_async_context(one.open()) if is_set else [as_tool(one)]
        tools = {tool.spec.name: tool for tool in reversed(opened) if hasattr(tool, "spec")}
        if missing := [name for name in needs if name not in tools]:
            raise UsageError(
                f"this skill needs {', '.join(missing)}. Add the function or toolset to TOOLS in its file."
            )
        caller = Caller(tools)
        with caller.explaining():
            yield caller


class _Acting(TaskTool):
    @property
    def ordered(self) -> bool:
        return True


def acting(task: T) -> T:
    """Mark a task whose calls may have effects, so that an agent keeps its place and never retries it."""
    vars(task)["_as_tool"] = _Acting(task)
    return task


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
