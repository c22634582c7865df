"""Verifying by replay: recorded results stand in for the tools, and the calls must be the recorded ones."""

from collections.abc import Callable, Coroutine, Iterator, Sequence
from typing import Any

from pydantic import JsonValue

from ramify.kernel.errors import Rejected
from ramify.recall.chains.chain import Chain, Fields, Given, Items, Source, Text
from ramify.recall.chains.episodes import Call
from ramify.recall.chains.performing import MakeCall, perform, value_of
from ramify.recall.chains.values import same

Program = Callable[[dict[str, JsonValue], MakeCall], Coroutine[Any, Any, object]]
"""It takes the parameters, and what makes a call."""


def replays(chain: Chain, calls: Sequence[Call], program: Program | None = None) -> bool:
    """Whether the chain, or a program written from it, makes exactly these calls. No tool is called."""
    waiting = list(calls)

    async def stand_in(tool: str, /, **arguments: JsonValue) -> JsonValue:
        if not waiting or waiting[0].tool != tool or not same(waiting[0].arguments, arguments):
            raise Rejected(f"{tool} was not called so")
        return waiting.pop(0).result

    try:
        given = {name: value for name, value, _ in parameters_in(chain, calls)}
        (program(given, stand_in) if program else perform(chain, given, stand_in)).send(None)
    except StopIteration:
        return not waiting
    except (Rejected, LookupError, TypeError, ValueError):
        pass
    return False


def parameters_in(chain: Chain, calls: Sequence[Call]) -> Iterator[tuple[str, JsonValue, Call]]:
    """Each parameter's value, and the call that first took it. Raises `LookupError`."""
    given: dict[str, JsonValue] = {}
    results = [call.result for call in calls]
    for step, call in zip(chain.steps, calls, strict=True):
        known = len(given)
        for name, source in step.arguments.items():
            _match(source, call.arguments[name], given, results)
        yield from ((name, given[name], call) for name in list(given)[known:])


def _match(source: Source, value: JsonValue, given: dict[str, JsonValue], results: list[JsonValue]) -> None:
    match source, value:
        case Given(name=name), _:
            given.setdefault(name, value)
        case Items(items=items), list():
            for item, inner in zip(items, value, strict=False):
                _match(item, inner, given, results)
        case Fields(fields=fields), dict():
            for key, field in fields.items():
                _match(field, value[key], given, results)
        case Text(), str():
            _match_text(source, value, given, results)


def _match_text(source: Text, text: str, given: dict[str, JsonValue], results: list[JsonValue]) -> None:
    open_names, between = [], [""]
    for part in source.parts:
        if isinstance(part, Given) and part.name not in given:
            open_names.append(part.name)
            between.append("")
        else:
            between[-1] += part if isinstance(part, str) else str(value_of(part, given, results))
    rest = text.removeprefix(between[0])
    for place, name in enumerate(open_names, 1):
        if place == len(open_names):
            given[name] = rest.removesuffix(between[place])
        elif between[place]:
            given[name], _, rest = rest.partition(between[place])
