"""Following a chain. Whoever makes the calls, real tools or recorded results, this code decides them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from pydantic import JsonValue

from ramify.kernel.errors import Rejected
from ramify.recall.chains.chain import Chain, Constant, Fields, Given, Guard, Items, Result, Source, Text
from ramify.recall.chains.values import pick, same
from ramify.recall.chains.wording import Wording, literal

MakeCall = Callable[..., Awaitable[JsonValue]]
"""It takes a tool's name, and then its arguments by name."""


async def perform(chain: Chain, given: Mapping[str, JsonValue], call: MakeCall) -> list[JsonValue]:
    """The result of each step. Raises `Rejected` if a result is not as it always was."""
    results: list[JsonValue] = []
    for step in chain.steps:
        try:
            for guard in step.guards:
                if not same(value_of(guard.result, given, results), guard.value):
                    raise Rejected(unmet(chain, step.tool, guard))
            arguments = {name: value_of(source, given, results) for name, source in step.arguments.items()}
        except LookupError as error:
            raise Rejected(f"{step.tool} was not called, as an earlier result is unusual: {error}.") from None
        results.append(await call(step.tool, **arguments))
    return results


def unmet(chain: Chain, tool: str, guard: Guard) -> str:
    condition = f"{Wording(chain).expression(guard.result)} is {literal(guard.value)}"
    return f"{tool} was not called. It has only been called when {condition}, and now that is not so."


def value_of(source: Source, given: Mapping[str, JsonValue], results: Sequence[JsonValue]) -> JsonValue:
    """Raises `LookupError`."""
    match source:
        case Given(name=name):
            return given[name]
        case Constant(value=value):
            return value
        case Result(step=step, path=path):
            return pick(results[step], path)
        case Items(items=items):
            return [value_of(item, given, results) for item in items]
        case Fields(fields=fields):
            return {key: value_of(one, given, results) for key, one in fields.items()}
        case Text(parts=parts):
            return "".join(
                part if isinstance(part, str) else str(value_of(part, given, results)) for part in parts
            )
