"""Signs that a model decided something between the calls, which a chain would decide for it."""

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from ramify.recall.chains.chain import Chain, Constant, Guard, Path, Result, sources_in
from ramify.recall.chains.episodes import Call, Occurrence
from ramify.recall.chains.replay import parameters_in
from ramify.recall.chains.values import is_blank, is_number, pick, same, varies

_LONGEST_LABEL = 40


def needs_hindsight(chain: Chain, occurrence: Occurrence) -> bool:
    """Whether a parameter was written after seeing results, and could not have been known before."""
    return any(
        call.turn > occurrence.turn and not occurrence.known.mentions(value)
        for _, value, call in parameters_in(chain, occurrence.calls)
    )


def guarded(chain: Chain, occurrences: Sequence[Occurrence]) -> Chain:
    """A call that may act goes ahead only if the results that the model had seen are as they always were."""
    steps, covered = [], set[int]()
    for number, step in enumerate(chain.steps):
        if occurrences[0].calls[number].effect == "none":
            seen = []
        elif any(one.calls[number].in_composite for one in occurrences):  # whose guards saw them
            seen = [*range(number)]
        else:
            seen = _seen_before(number, occurrences)
        guards = [one for at in seen if at not in covered for one in _steady_parts(chain, at, occurrences)]
        guards += [one for one in _look_alikes(chain, number, occurrences) if one not in guards]
        covered.update(seen)
        steps.append(step.model_copy(update={"guards": guards}))
    return chain.model_copy(update={"steps": steps})


def acts_on_a_look(chain: Chain, occurrences: Sequence[Occurrence]) -> bool:
    """Whether the model read something, used none of it, and then acted, on grounds that no guard holds."""
    used = {one.step for step in chain.steps for one in sources_in(step) if isinstance(one, Result)}
    used |= {guard.result.step for step in chain.steps for guard in step.guards}
    return any(
        earlier not in used
        and occurrences[0].calls[earlier].effect != "some"
        and varies([one.calls[earlier].result for one in occurrences])
        for number, call in enumerate(occurrences[0].calls)
        if call.effect == "some"
        for earlier in _seen_before(number, occurrences)
    )


def _seen_before(number: int, occurrences: Sequence[Occurrence]) -> list[int]:
    return [
        earlier
        for earlier in range(number)
        if any(one.calls[earlier].ended < one.calls[number].turn for one in occurrences)
    ]


def _steady_parts(chain: Chain, number: int, occurrences: Sequence[Occurrence]) -> Iterator[Guard]:
    """Flags, and also labels and figures if they stayed the same while the arguments changed."""
    calls = [one.calls[number] for one in occurrences]
    passed_on = [one for step in chain.steps for one in sources_in(step) if isinstance(one, Result)]
    has_varied = varies([call.arguments for call in calls])
    for path, value in calls[0].parts if calls[0].result is not None or calls[0].effect != "some" else ():
        if (isinstance(value, bool) or (has_varied and _is_label(value))) and int not in map(type, path):
            result = Result(step=number, path=path)
            if result not in passed_on and _always_is(value, path, calls):
                yield Guard(result=result, value=value)


def _look_alikes(chain: Chain, number: int, occurrences: Sequence[Occurrence]) -> Iterator[Guard]:
    """A constant that always equalled an earlier result may be a link. While it does, either is right."""
    constants = [one.value for one in sources_in(chain.steps[number]) if isinstance(one, Constant)]
    for constant in (one for one in constants if not is_blank(one) and len(occurrences) > 1):
        for earlier in range(number):
            calls = [one.calls[earlier] for one in occurrences]
            for path, value in calls[0].parts:
                if same(value, constant) and _always_is(value, path, calls):
                    yield Guard(result=Result(step=earlier, path=path), value=value)


def _always_is(value: JsonValue, path: Path, calls: Sequence[Call]) -> bool:
    try:
        return all(same(pick(call.result, path), value) for call in calls)
    except LookupError:
        return False


def _is_label(value: JsonValue) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_LABEL and value.isprintable() and not value.startswith(("{", "["))
    return not value or is_number(value)
