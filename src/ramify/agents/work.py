"""What every agent does with a goal, whether a person declared the agent or another agent created it."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from ramify.agents.briefing import ruling
from ramify.agents.dialogue import Asking, answer_if_known
from ramify.agents.loop import converse
from ramify.agents.role import Assignment, Role
from ramify.agents.specialists import Delegation
from ramify.agents.tool_search import within_reach
from ramify.kernel.errors import Rejected
from ramify.kernel.questions import answering
from ramify.tools.protocol import Tool

if TYPE_CHECKING:
    from ramify.recall.experience.lessons import Experience


async def work(
    role: Role,
    assignment: Assignment,
    tools: Mapping[str, Tool],
    leads: bool = False,
    experience: "Experience | None" = None,
) -> Any:
    """`leads` says that some of the tools are members of its team."""
    own: list[Tool] = [Asking()] if role.asks else []
    if role.delegation:
        own.append(Delegation(role, assignment.goal, tools, work))
    leads = leads or role.delegation > 0
    plans = role.plan is not False if leads else bool(role.plan)
    always = {tool.spec.name: tool for tool in own}
    with ruling(role), answering(partial(answer_if_known, role, assignment)) if leads else nullcontext():
        learning = None
        if experience is not None:
            from ramify.agents.learning import Learning

            learning = Learning(role, assignment, experience)
            assignment, tools = await learning.prepare(tools, plans)
        offered = await within_reach(role, assignment.goal, tools, always, plans=plans)
        try:
            return await _plan_or_converse(role, assignment, offered, plans)
        except Rejected as failure:
            if learning is not None:
                await learning.conclude(None, str(failure))
            raise


async def _plan_or_converse(
    role: Role, assignment: Assignment, tools: Mapping[str, Tool], plans: bool
) -> Any:
    if not (plans and tools):
        return await converse(role, assignment, tools)
    from ramify.agents.planning.lead import lead

    return await lead(role, assignment, tools)
