"""The body of an agent that plans: write a plan, check it, run it, and plan again for what failed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from ramify.agents.briefing import DATA_RANKS_LOWEST, as_data, briefing, opening
from ramify.agents.calling import read_arguments
from ramify.agents.chores import Chore
from ramify.agents.loop import converse
from ramify.agents.planning import graph, prompts
from ramify.agents.planning.execution import Arguments, Execution, takes_material
from ramify.agents.planning.grammar import NO_PLAN, grammar_for
from ramify.agents.planning.graph import Plan
from ramify.agents.planning.operators import bind_signs
from ramify.agents.planning.reading import program_in, read_plan
from ramify.agents.planning.signatures import python_name
from ramify.agents.planning.validation import refuse_made_up_figures, validate
from ramify.agents.role import Assignment, Notebook, Role, WrittenPlan
from ramify.agents.shelf import images_in, in_full
from ramify.errors import PromptTooLong
from ramify.kernel.context import note
from ramify.kernel.errors import Rejected
from ramify.kernel.failures import describe
from ramify.models.calls import generate
from ramify.models.protocol import Message
from ramify.tools.protocol import Tool

_MOST_PLANS = 3
_MOST_DRAFTS = 2
_retry = Chore("retry")


async def lead(role: Role, assignment: Assignment, tools: Mapping[str, Tool]) -> Any:
    """Work on the goal, in the current task, until there is a `role.output`."""
    given = _by_python_names(assignment.material)
    execution = Execution(tools, partial(_amend, role, assignment.goal), given)
    method = prompts.method(tools, optional=role.plan is None)
    notebook = assignment.notebook or Notebook()
    kept, messages = _from_experience(
        role, replace(assignment, material=prompts.glimpses(given)), method, tools
    )
    troubles: dict[str, str] = {}
    for number in range(1, _MOST_PLANS + 1):
        signs: dict[str, str] = {}
        plan = kept or await _draft(role, messages, tools, execution.done, signs, is_first=number == 1)
        if isinstance(plan, str):
            return plan
        if plan is None:
            return await converse(role, _with_results(role, assignment, execution.done, troubles), tools)
        note(f"{'plan' if number == 1 else f'plan {number}'}: {', '.join(plan)}")
        failures = await execution.run(plan)
        if not (failures or kept or number > 1):
            notebook.written = WrittenPlan(assignment.goal, messages[-1].content, signs)
        if not failures:
            return await _conclude(role, assignment, plan, tools, execution)
        kept, notebook.replanned = None, True
        execution.keep_latest()
        troubles = prompts.trouble(execution.effects, failures)
        messages.append(Message(role="user", content=prompts.setback(execution.done, troubles)))
    step, error = next(iter(failures.items()))
    raise Rejected(
        f"{role.name} gave up after {_MOST_PLANS} plans. In the last, {step} failed: {describe(error)}"
    ) from error


def _from_experience(
    role: Role, assignment: Assignment, method: str, tools: Mapping[str, Tool]
) -> tuple[Plan | None, list[Message]]:
    """A plan that needs no writing, if there is one, and the messages so far."""
    notebook = assignment.notebook
    if notebook is None or not notebook.plans:
        return None, opening(role, assignment, method)
    from ramify.agents.planning.reuse import reused

    for kept in notebook.plans:
        if found := reused(kept, assignment.goal, tools, " ".join([briefing(role), *assignment.corrections])):
            notebook.used = kept
            note(f"the plan of lesson {kept.lesson}, with this goal's values")
            return found[0], [*opening(role, assignment, method), Message(role="assistant", content=found[1])]
    like = notebook.used = notebook.plans[0]
    lessons = f"{assignment.lessons}\n- For the goal {like.goal!r:.500}, this plan worked:\n{like.text:.2000}"
    return None, opening(role, replace(assignment, lessons=lessons.strip()), method)


async def _draft(
    role: Role,
    messages: list[Message],
    tools: Mapping[str, Tool],
    done: Mapping[str, JsonValue],
    signs: dict[str, str],
    *,
    is_first: bool,
) -> Plan | str | None:
    """A valid plan, which is added to `messages`, or a simple goal's answer. None if it writes neither.

    `signs` is filled with the tool that each sign in the plan stands for.
    """
    steerable = role.selected_model().steerable
    may_answer = role.plan is None and role.output is str and not steerable and is_first and not done
    grammar = grammar_for(tools, optional=role.plan is None) if steerable else None
    drafts: list[Message] = []
    doubted = False
    while len(drafts) // 2 < _MOST_DRAFTS + doubted:
        try:
            reply = await generate(role.request([*messages, *drafts], grammar=grammar), model=role.model)
        except PromptTooLong:  # the loop can condense
            return None
        text = reply.message.content
        if NO_PLAN in text and "```" not in text:
            return None
        if may_answer and not drafts and not reply.truncated and _is_prose(text, tools):
            return text
        try:
            if reply.truncated:
                text = f"{text[:200]}..."  # shown whole, it would be carried on
                raise Rejected("it was far too long. Use few steps, and no comments")
            program = program_in(text)
            signs.update(bound := await bind_signs(role, program, tools))
            plan = read_plan(program, tools, done, bound)
            validate(plan, tools, done)
            if not doubted:  # only once, as the figure may be one that the model is free to choose
                doubted = True
                refuse_made_up_figures(plan, tools, "\n".join(message.content for message in messages))
        except Rejected as error:
            note(f"a plan was refused: {error}")
            said = Message(role="assistant", content=text.strip() or "(nothing)")
            drafts += [said, Message(role="user", content=prompts.correction(str(error)))]
        else:
            messages.append(Message(role="assistant", content=text))
            return plan
    return None


def _is_prose(text: str, tools: Mapping[str, Tool]) -> bool:
    return (
        bool(text.strip())
        and "```" not in text
        and not any(f"{python_name(name)}(" in text for name in tools)
    )


async def _amend(role: Role, goal: str, tool: Tool, arguments: Arguments, reason: str) -> Arguments | None:
    failed = as_data({"arguments": json.dumps(arguments, ensure_ascii=False), "error": reason[:2000]})
    prompt = (
        f"{failed}\n\nThat call of {tool.spec.name} failed, on the way to this goal: {goal}\n"
        "If the error shows how to correct the arguments, call it again. If not, answer: no."
    )

    async def ask_again() -> Arguments | None:
        messages = opening(role, Assignment(prompt), DATA_RANKS_LOWEST)
        try:
            reply = await generate(role.request(messages, [tool.spec]), model=role.model)
            calls = [call for call in reply.message.tool_calls if call.name == tool.spec.name]
            return read_arguments(calls[0]) if calls else None
        except (Rejected, PromptTooLong):
            return None

    return await _retry(ask_again, tool=tool.spec.name, arguments=arguments, reason=reason)


async def _conclude(
    role: Role, assignment: Assignment, plan: Plan, tools: Mapping[str, Tool], execution: Execution
) -> Any:
    """The final step's result, if it is the answer as it stands. If not, the model writes one."""
    final = graph.final_step(plan)
    result, node = execution.done[final], plan[final]
    while isinstance(node, graph.Reference) and node.step in plan:
        node = plan[node.step]
    if role.output is not str:
        with suppress(ValidationError):
            return TypeAdapter(role.output).validate_json(json.dumps(result), strict=True)
    elif isinstance(result, str) and isinstance(node, graph.Call) and takes_material(tools[node.tool]):
        used = {final, *(name for step in plan.values() for name in graph.needs(step))}
        if all(step in used for step in plan if graph.tools_of(plan[step])):
            return result
    execution.keep_latest()
    return await converse(
        role, _with_results(role, assignment, execution.done, prompts.trouble(execution.effects, {})), {}
    )


def _with_results(
    role: Role, assignment: Assignment, done: Mapping[str, JsonValue], troubles: Mapping[str, str]
) -> Assignment:
    images = [image for value in done.values() for image in images_in(value, role.selected_model())]
    material = {name: in_full(value) for name, value in done.items()}
    return replace(assignment, material={**material, **troubles}, images=[*assignment.images, *images])


def _by_python_names(material: Mapping[str, str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for number, (name, text) in enumerate(material.items(), 1):
        plain = python_name(name)
        named[plain if plain.strip("_") and plain not in named else f"material_{number}"] = text
    return named
