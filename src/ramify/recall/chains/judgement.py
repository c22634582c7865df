"""Signs that a model decided something between the calls, which a chain would decide for it."""

from collections.abc import Iterator, Sequence

from ramify.recall.chains.chain import Chain, Guard, Result, sources_in
from ramify.recall.chains.episodes import Occurrence
from ramify.recall.chains.replay import parameters_in
from ramify.recall.chains.values import pick, same, varies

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
    """Flags, and also labels and counts if they stayed the same while the arguments changed."""
    calls = [one.calls[number] for one in occurrences]
    passed_on = [one for step in chain.steps for one in sources_in(step) if isinstance(one, Result)]
    has_varied = varies([call.arguments for call in calls])
    for path, value in calls[0].parts:
        is_label = not value or isinstance(value, int) or (isinstance(value, str) and _is_label(value))
        result = Result(step=number, path=path)
        if not (isinstance(value, bool) or (has_varied and is_label)) or result in passed_on:
            continue
        if any(isinstance(key, int) for key in path) or (
            not path and value is None and calls[0].effect == "some"
        ):
            continue
        try:
            if all(same(pick(call.result, path), value) for call in calls):
                yield Guard(result=result, value=value)
        except LookupError:
            continue


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and not text.lstrip().startswith(("{", "["))
