"""The skill that makes a chain's calls."""

from collections.abc import Iterator

from ramify.errors import RamifyError
from ramify.journal.store import Store, find_run
from ramify.plurals import counted
from ramify.recall.chains.chain import Result, Text, sources_in
from ramify.recall.chains.mining import Found
from ramify.recall.chains.names import identifier
from ramify.recall.chains.origins import Origins, origins_of
from ramify.recall.chains.replay import parameters_in, replays
from ramify.recall.chains.skill import Skill, as_code, module_name, shortened, skill_name
from ramify.recall.chains.source import program_in, python_type, source_of
from ramify.recall.chains.wording import Wording, literal

_OPTIONS_OF_RUN = {"model", "budget", "deps", "on_event", "on_text", "on_question", "labels", "check"}


def skill_of(store: Store, found: Found, name: str | None = None) -> Skill:
    """Its source has been replayed against every occurrence."""
    chain, newest = found.chain, found.occurrences[0]
    origins = origins_of(store, find_run(store, newest.episode.run), newest.episode, newest.calls)
    name = skill_name(name, chain.name)
    function = identifier(name, [*origins.imports.values(), *(step.tool for step in chain.steps)])
    tools = ", then ".join(step.tool for step in chain.steps[:12]) + ", and more" * (len(chain.steps) > 12)
    description = f"Calls {tools}. Use it for goals like: {shortened(newest.episode.goal, 300)}"
    acts = any(call.effect != "none" for call in newest.calls)
    source = source_of(chain, function, description, origins, acts=acts)
    program = program_in(source)
    if not all(replays(chain, one.calls, program) for one in found.occurrences):
        raise RamifyError(f"the code for {name} did not repeat the recorded calls, so it was not saved.")
    values = {name: literal(value) for name, value, _ in parameters_in(chain, newest.calls)}
    by_name = _OPTIONS_OF_RUN.isdisjoint(values)
    wording = Wording(chain, [function])
    return Skill(
        name=name,
        description=description,
        module=module_name(function, [module for module, _ in origins.imports]),
        function=function,
        source=source,
        example=", ".join(f"{name}={value}" if by_name else value for name, value in values.items()),
        sections={
            "What it does": [f"{number}. {as_code(line)}" for number, line in enumerate(wording.lines(), 1)],
            "Parameters": [
                f"- `{one.name}: {python_type(one)}`, such as {as_code(values[one.name])}"
                for one in chain.parameters
            ],
            "Result": [f"A dict with the result of each call: {', '.join(map(as_code, wording.results))}."],
        },
        notes=[*_notes(found, origins, wording)],
    )


def _notes(found: Found, origins: Origins, wording: Wording) -> Iterator[str]:
    chain, newest = found.chain, found.occurrences[0]
    for tool, reason in origins.missing.items():
        yield f"It cannot run until you add `{tool}` to `TOOLS` in its file: {reason}."
    if reasoned := [f"`{one.name}`" for one in chain.parameters if one.reasoned]:
        yield (
            f"The model worked out {', '.join(reasoned)} for itself, not from the goal's words or a result. "
            "The skill takes each as a parameter, so its caller must now do that."
        )
    if any(call.sandboxed for call in newest.calls):
        yield (
            "It holds Python that a model wrote, as text, and runs it only in the sandbox, on the run's "
            "paths. No parameter changes that code."
        )
    for step in chain.steps:
        for guard in step.guards:
            condition = f"{wording.expression(guard.result)} == {literal(guard.value)}"
            yield f"It stops before `{step.tool}` unless {as_code(condition)}, as was always so."
    if chain.support > 1:
        return
    if any(call.effect != "none" and call.turn > newest.turn for call in newest.calls):
        yield "One run cannot show which calls the model would have left out on other results. Add any `if`."
    sources = [source for step in chain.steps for source in sources_in(step)]
    picked = [one for one in sources if isinstance(one, Result) and int in map(type, one.path)]
    for expression in dict.fromkeys(map(wording.expression, picked)):
        yield f"It always takes {as_code(expression)}, though the model may have chosen that item."
    if any(isinstance(source, Text) for source in sources):
        yield "Where the model wrote a text around a value, its words are kept as they were."
    if left_out := newest.episode.left_out:
        yield f"It leaves out {counted(left_out, 'call')} that failed or belonged to a rejected attempt."
