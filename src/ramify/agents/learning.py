"""An agent's experience: the lessons that it is shown, and those that its attempt leaves once checked.

A planner is shown insights and a like task's plan. A worker is shown insights and lessons about single steps.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ramify.agents.briefing import briefing
from ramify.agents.chores import Chore
from ramify.agents.role import Assignment, Notebook, Role, Slip, WrittenPlan
from ramify.journal.opening import open_store
from ramify.kernel.context import after_checks, feedback, note, off_the_loop, run_id
from ramify.kernel.scope import current_place, digest
from ramify.recall.chains.chain import Chain
from ramify.recall.chains.composite import composite
from ramify.recall.chains.finding import find_chains
from ramify.recall.experience.corrections import is_the_persons, teach
from ramify.recall.experience.lessons import (
    Experience,
    Lesson,
    Lessons,
    Level,
    agent_key,
    if_possible,
    is_a_fork,
    may_learn,
)
from ramify.recall.experience.statements import corrections_in
from ramify.tools.protocol import Tool

_SHOWN = 2
_PLANS_LOOKED_AT = 6
_MOST_COMPOSITES = 3
_LONGEST = 300
_recall, _learn = Chore("recall lessons"), Chore("learn")


class Learning:
    """One attempt's."""

    def __init__(self, role: Role, assignment: Assignment, experience: Experience) -> None:
        self._role, self._given, self._lessons = role, assignment, Lessons(experience)
        self._scope, self._key = experience.scope, agent_key(role.name)
        self._notebook, self._shown, self._setting = Notebook(), list[Lesson](), ""
        self._earlier_rejection = feedback()
        step = current_place(role.name)[0].step
        assert step is not None
        self._fingerprint = step.fingerprint
        self._keeps = assignment.memories is None and not is_a_fork()
        """What is said to an agent with a memory must stay in that scope, and go when it is forgotten."""
        self._hears_the_person = self._keeps and is_the_persons(assignment.goal)

    async def prepare(self, tools: Mapping[str, Tool], plans: bool) -> tuple[Assignment, Mapping[str, Tool]]:
        """The assignment with its lessons, and the tools with the composites that earlier runs call for."""
        look_up = partial(off_the_loop, self._look_up, plans, len(tools) > 1, may_learn(), run_id())
        found = await _recall(look_up, scope=self._scope, goal=self._given.goal)
        lessons = [Lesson.model_validate(one) for one in found["lessons"]]
        taught = [lesson.text for lesson in reversed(lessons) if lesson.taught]
        self._setting = digest(
            self._fingerprint, briefing(self._role), self._role.selected_model().name, *taught
        )
        self._shown = [lesson for lesson in lessons if not lesson.taught and lesson.level != "task"]
        self._notebook.plans = [self._plan_in(lesson) for lesson in lessons if lesson.level == "task"]
        made = (composite(Chain.model_validate(chain), tools) for chain in found["chains"])
        composites = {tool.spec.name: tool for tool in [*filter(None, made)][:_MOST_COMPOSITES]}
        after_checks(self.conclude)
        advice = "\n".join(f"- {lesson.text}" for lesson in self._shown)
        assignment = replace(self._given, corrections=taught, lessons=advice, notebook=self._notebook)
        return assignment, {**composites, **tools}

    async def conclude(self, answer: object, rejection: str | None) -> None:
        def record() -> None:
            with if_possible():
                self._record(rejection is None, run_id())

        if may_learn():
            await _learn(partial(off_the_loop, record), passed=rejection is None, setting=self._setting)

    def _look_up(self, plans: bool, has_tools: bool, learns: bool, run: str) -> dict[str, list[Any]]:
        goal, lessons, chains = self._given.goal, self._lessons, list[Chain]()
        before = " ".join(message.content for message in self._given.earlier if message.role == "user")
        for text in corrections_in(goal, before, whole=False)[0] if self._hears_the_person else ():
            teach(lessons, text, self._role.name, [self._key], run)
        found = lessons.taught([self._key])
        if learns:
            level: Level = "task" if plans else "step"
            found += lessons.like(goal, self._key, "insight", _SHOWN)
            found += lessons.like(goal, self._key, level, _PLANS_LOOKED_AT if plans else _SHOWN)
        if learns and has_tools and not plans:
            with open_store() as store:
                chains = sorted(
                    find_chains(store, self._role.name, scope=self._scope), key=lambda one: -one.support
                )
        note(f"lessons: {len(found)}, chains: {len(chains)}")
        return {
            "lessons": [one.model_dump() for one in found],
            "chains": [one.model_dump(mode="json") for one in chains],
        }

    def _plan_in(self, lesson: Lesson) -> WrittenPlan:
        details: Any = lesson.details
        holds = (
            details["setting"] == self._setting and self._earlier_rejection is None and self._stands_alone()
        )
        return WrittenPlan(lesson.goal, lesson.text, details["signs"], lesson.id, holds)

    def _stands_alone(self) -> bool:
        """Whether the goal's words are all that a plan for it can come from."""
        given = self._given
        return not (given.material or given.earlier or given.images or given.memories)

    def _record(self, passed: bool, run: str) -> None:
        notebook, lessons = self._notebook, self._lessons
        slipped_again = {_kind_of(slip) for slip in notebook.slips}
        for lesson in self._shown:
            lessons.judge([lesson.id], helped=passed and lesson.details.get("slip") not in slipped_again)
        if used := notebook.used:
            lessons.judge([used.lesson], helped=passed and not notebook.replanned)
        if not (passed and self._keeps):
            return
        new = partial(Lesson, subject=self._role.name, goal=self._given.goal[:2000], run=run)
        if reason := self._earlier_rejection:
            text = f"An answer to a like goal was rejected: {reason:.{_LONGEST}}"
            lessons.keep(new(level="insight", text=text), [self._key], same=_gist(reason))
        known = [shown.details.get("slip") for shown in self._shown]
        for slip in notebook.slips:
            if slip.mended and (kind := _kind_of(slip)) not in known:
                lessons.keep(
                    new(level="step", text=_story(slip), details={"slip": kind}), [self._key], same=kind
                )
        if (plan := notebook.written) and self._stands_alone() and plan.goal == new.keywords["goal"]:
            details: dict[str, Any] = {"setting": self._setting, "signs": dict(plan.signs)}
            lessons.keep(new(level="task", text=plan.text, details=details), [self._key])


def _kind_of(slip: Slip) -> str:
    return f"{slip.tool} {_gist(slip.error)}"


def _story(slip: Slip) -> str:
    bad, error, good = (
        " ".join(str(text).split())[:_LONGEST] for text in (slip.arguments, slip.error, slip.mended)
    )
    return f"{slip.tool} failed with {bad} ({error.rstrip('.')}), and worked with {good}."


def _gist(reason: str) -> str:
    """Without the values that it quotes."""
    return re.sub(r"""'[^']*'|"[^"]*"|\d+""", "", reason[:_LONGEST])
