"""The `task` and `tool` decorators."""

import functools
import inspect
import threading
import types
import typing
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Generic, Literal, ParamSpec, Protocol, TypeVar, overload

from ramify.errors import UsageError
from ramify.kernel.budget import Budget
from ramify.kernel.checks import ResultCheck
from ramify.kernel.conduct import Conduct, Effect
from ramify.kernel.grants import Grants
from ramify.kernel.live import live_among
from ramify.kernel.registry import TASK_PREFIX, Definition, qualified_name, register
from ramify.kernel.scope import current_place

if TYPE_CHECKING:
    from ramify.kernel.values import Codec

P = ParamSpec("P")
R = TypeVar("R")

_NOT_GIVEN = id(inspect.Parameter.empty)


class Task(Definition, Generic[P, R]):
    """A function whose calls are steps in the journal. Await it inside a task, or give it to `run`."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        kind: Literal["task", "tool", "question"] = "task",
        checks: Sequence[Callable[..., Any]] = (),
        attempts: int = 1,
        timeout: float | None = None,
        budget: Budget | None = None,
        grants: Grants | None = None,
        conduct: Conduct | None = None,
        version: str | int | None = None,
        name: str | None = None,
    ) -> None:
        _refuse_bad_options(function, kind, checks, attempts, timeout, budget)
        if grants is not None and not isinstance(grants, Grants):
            raise UsageError(f"grants must be like ramify.Grants(tools=['search']), not {grants!r}.")
        if conduct is not None:
            conduct.refuse_unknown_arguments(function)
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.kind = kind
        self.name: str = name or function.__name__
        self.identity = TASK_PREFIX + qualified_name(function) + (f":{name}" if name else "")
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters.values()
        self.takes_keywords = all(
            one.kind is one.POSITIONAL_OR_KEYWORD for one in parameters
        ) and not hasattr(function, "__wrapped__")
        self._defaults = {one.name: one.default for one in parameters} if self.takes_keywords else None
        self.live = live_among(self.signature.parameters)
        self.is_async = inspect.iscoroutinefunction(function)
        self.checks = [ResultCheck(check, self.name, self.signature.parameters) for check in checks]
        self.attempts = attempts
        self.timeout = timeout
        self.budget = budget
        self.grants = grants
        self.conduct = conduct
        self.version = version
        self._argument_codecs: dict[str, Codec[Any]] = {}
        self.namespace: dict[str, Any] = inspect.unwrap(function).__globals__
        """The globals of the module that defines it, where a resume looks for it."""
        register(self)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        return self._call(None, args, kwargs)

    def keyed(self, key: str) -> Callable[P, Coroutine[Any, Any, R]]:
        """The same task, with `key` in place of the call's position among its siblings."""

        def call(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
            return self._call(key, args, kwargs)

        return call

    def bind(self, args: Sequence[object], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        if (defaults := self._defaults) is not None:  # the common case, at a fifth of the cost
            given = defaults.copy()
            given.update(zip(defaults, args, strict=False), **kwargs)
            clashes = args and kwargs and not kwargs.keys().isdisjoint(list(defaults)[: len(args)])
            fits = len(args) <= len(given) == len(defaults) and not clashes
            if fits and _NOT_GIVEN not in map(id, given.values()):
                return inspect.BoundArguments(self.signature, given)
        try:
            arguments = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise UsageError(f"{self.name}({', '.join(self.signature.parameters)}): {error}.") from None
        arguments.apply_defaults()
        return arguments

    def declared_type(self, name: str) -> Any:
        """The annotation of a parameter, or of `"return"`."""
        function = inspect.unwrap(self.function)
        if name not in function.__annotations__:
            return Any
        holder = type("Holder", (), {"__annotations__": {name: function.__annotations__[name]}})
        try:
            return typing.get_type_hints(holder, {}, function.__globals__, include_extras=True)[name]
        except NameError as error:
            raise UsageError(
                f"the annotations of {self.name} cannot be resolved: {error}. Define or import that name "
                "at the top level of the module, outside `if TYPE_CHECKING`."
            ) from None

    @functools.cached_property
    def result_codec(self) -> "Codec[R]":
        from ramify.kernel.values import Codec

        return Codec(self.declared_type("return"), f"the result of {self.name}")

    def argument_codec(self, name: str) -> "Codec[Any]":
        from ramify.kernel.values import Codec

        if name in self._argument_codecs:
            return self._argument_codecs[name]
        declared, kind = self.declared_type(name), self.signature.parameters[name].kind
        if kind is inspect.Parameter.VAR_POSITIONAL:
            declared = types.GenericAlias(tuple, (declared, ...))
        elif kind is inspect.Parameter.VAR_KEYWORD:
            declared = types.GenericAlias(dict, (str, declared))
        codec: Codec[Any] = Codec(declared, f"the argument {name!r} of {self.name}")
        return self._argument_codecs.setdefault(name, codec)

    def fingerprinted(self) -> tuple[object, ...]:
        limits = sorted(self.budget.limits().items()) if self.budget else None
        checks = [check.function for check in self.checks]
        options = (self.attempts, self.timeout, limits, self.grants, self.conduct, self.version)
        return (self.function, checks, *options)

    def _call(
        self, key: str | None, args: Sequence[object], kwargs: dict[str, Any]
    ) -> Coroutine[Any, Any, R]:
        scope, _ = current_place(f"{self.name}()")
        if threading.get_ident() != scope.run.thread:
            raise UsageError(
                f"{self.name} was called from a plain function, which cannot await it. "
                "Make the calling task `async def`."
            )
        return _task_call()(self, self.bind(args, kwargs)).run(key)  # type: ignore[no-any-return]


@functools.cache
def _task_call() -> Any:
    """Defining a task is cheap because what runs one is imported only when one is called."""
    from ramify.kernel.attempts import TaskCall

    return TaskCall


def _refuse_bad_options(
    function: object, kind: str, checks: object, attempts: object, timeout: object, budget: object
) -> None:
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        raise UsageError(
            f"@ramify.{kind} goes on a function, not on {function!r}. Its options take keywords."
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise UsageError(f"{function.__name__} is a generator, and a {kind} has one result. Return a list.")
    if not isinstance(checks, list | tuple):
        raise UsageError(f"checks must be a list of functions, not {checks!r}.")
    if not isinstance(attempts, int) or attempts < 1:
        raise UsageError(f"attempts must be a whole number, 1 or more, not {attempts!r}.")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise UsageError(f"timeout must be a number of seconds above zero, not {timeout!r}.")
    if budget is not None and not isinstance(budget, Budget):
        raise UsageError(f"budget must be like ramify.Budget(tokens=10_000), not {budget!r}.")


class _Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, R]], /) -> Task[P, R]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Task[P, R]: ...


@overload
def task(function: Callable[P, Coroutine[Any, Any, R]], /) -> Task[P, R]: ...
@overload
def task(function: Callable[P, R], /) -> Task[P, R]: ...
@overload
def task(
    *,
    checks: Sequence[Callable[..., Any]] = (),
    attempts: int = 1,
    timeout: float | None = None,
    budget: Budget | None = None,
    grants: Grants | None = None,
    version: str | int | None = None,
    name: str | None = None,
) -> _Decorator: ...
def task(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a typed function, async or plain, into a task. Calling it inside a task makes a child node.

    `checks` may reject its result. It is tried up to `attempts` times, for `timeout` seconds each.
    `budget` and `grants` limit it and all below it.
    Change `version` when something that Ramify cannot see has changed.
    """
    if unknown := options.keys() - {"checks", "attempts", "timeout", "budget", "grants", "version", "name"}:
        cure = "Use @ramify.tool" if min(unknown) in Conduct.__dataclass_fields__ else "Check its spelling"
        raise UsageError(f"a task takes no {min(unknown)!r}. {cure}.")
    return functools.partial(Task, **options) if function is None else Task(function, **options)


@overload
def tool(function: Callable[P, Coroutine[Any, Any, R]], /) -> Task[P, R]: ...
@overload
def tool(function: Callable[P, R], /) -> Task[P, R]: ...
@overload
def tool(
    *,
    effect: Effect | None = None,
    key: str | Sequence[str] = (),
    approval: bool = False,
    reads: str | Sequence[str] = (),
    writes: str | Sequence[str] = (),
    reaches: str | Sequence[str] = (),
    timeout: float | None = None,
    version: str | int | None = None,
    name: str | None = None,
) -> _Decorator: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a typed function into a leaf step: it calls no other step, and is not retried.

    `effect` says whether it may be repeated, and `key` names the arguments that make two calls the same one.
    With `approval`, the person is asked before each call. `reads`, `writes` and `reaches` name the arguments
    that hold paths and hosts, which the kernel holds to the grants.
    """
    declared = {field.name: options.pop(field.name) for field in fields(Conduct) if field.name in options}
    if unknown := options.keys() - {"timeout", "version", "name"}:
        raise UsageError(f"a tool takes no {min(unknown)!r}. Call it from a @ramify.task that has one.")

    def decorate(function: Callable[..., Any]) -> Task[..., Any]:
        return Task(function, kind="tool", conduct=Conduct(**declared) if declared else None, **options)

    return decorate if function is None else decorate(function)
