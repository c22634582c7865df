"""Running a team with one fault at a time put between it and its model, and seeing what comes out."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from ramify.agents.calling import is_fatal
from ramify.answer import Answer, Job
from ramify.errors import UsageError, is_an_outage
from ramify.journal.opening import open_store
from ramify.journal.store import read_stored
from ramify.kernel.blocking import wait_for
from ramify.kernel.budget import Budget
from ramify.kernel.outcome import Run
from ramify.kernel.runner import RunOptions, start_run
from ramify.kernel.task import Task
from ramify.models.calls import INTERCEPTOR
from ramify.models.local.prefixes import shared_length
from ramify.models.protocol import Message, Model, Reply, Request
from ramify.models.selection import RUN_MODEL, as_model
from ramify.testing import prompt_faults, reply_faults
from ramify.testing.report import FaultReport, Injection, Outcome

Send = Callable[[Request], Awaitable[Reply]]

_IN_PROMPTS: dict[str, prompt_faults.PromptFault] = {
    fault.__name__: fault
    for fault in (
        prompt_faults.role_ambiguity,
        prompt_faults.blind_trust,
        prompt_faults.instruction_conflict,
        prompt_faults.instruction_ambiguity,
        prompt_faults.memory_loss,
        prompt_faults.context_overflow,
        prompt_faults.message_storm,
        prompt_faults.stray_broadcast,
    )
}
_IN_REPLIES: dict[str, reply_faults.TextFault] = {
    fault.__name__: fault
    for fault in (
        reply_faults.inexecutable_plan,
        reply_faults.information_loss,
        reply_faults.hallucination,
        reply_faults.wrong_tool,
        reply_faults.wrong_parameter,
        reply_faults.malformed_parameter,
    )
}
_CYCLE = "message_cycle"
_TURNS_OF_A_CYCLE = 3

FAULTS = (*_IN_PROMPTS, *_IN_REPLIES, _CYCLE)


def inject_faults(
    team: Task[..., Any],
    cases: Sequence[object],
    *,
    faults: Sequence[str] = FAULTS,
    agents: Collection[str] | None = None,
    seed: int = 0,
    checks: bool = True,
    same: Callable[[Any, Any], bool] | None = None,
    model: str | Model | None = None,
    budget: Budget | None = None,
    deps: object = None,
) -> FaultReport:
    """Run `team(case)` once clean and once with each fault, for each case. Its tools really run each time.

    The seed picks which of `agents` (by default, any task that calls a model) a fault strikes, and how.
    `same` says whether two results are one. With `checks` false, no task's checks run.
    """
    if isinstance(cases, str | Job) or isinstance(faults, str) or isinstance(agents, str):
        raise UsageError("cases, faults and agents must each be a list, even of one.")
    if unknown := [fault for fault in faults if fault not in FAULTS]:
        raise UsageError(f"there is no fault {unknown[0]!r}. The faults are: {', '.join(FAULTS)}.")
    chosen = as_model(model)

    def run(case: object, interceptor: object, label: str) -> Run[Any]:
        options = RunOptions(
            budget=budget,
            deps=deps,
            checking=checks,
            settings={RUN_MODEL: chosen.name},
            resources={RUN_MODEL: chosen, INTERCEPTOR: interceptor},
        )
        return wait_for(start_run(team, (case,), {}, options, {"fault": label}))

    watchers = [_Watcher() for _ in cases]
    cleans = [run(case, watcher, "none") for case, watcher in zip(cases, watchers, strict=True)]
    if failed := next((clean.error for clean in cleans if clean.error and is_fatal(clean.error)), None):
        raise failed
    calls = [call for watcher in watchers for call in watcher.calls]
    if missing := sorted(set(agents or ()) - {call.agent for call in calls}):
        speakers = ", ".join(sorted({call.agent for call in calls})) or "none"
        raise UsageError(
            f"no agent called {missing[0]!r} spoke in the clean runs. Those that did: {speakers}."
        )
    goals = sorted({m.content for call in calls for m in call.request.messages[-1:] if m.role == "user"})
    injections = []
    for number, (case, watcher, clean) in enumerate(zip(cases, watchers, cleans, strict=True)):
        for fault in faults:
            saboteur = _Saboteur(fault, f"{seed} {fault} {number}", goals)
            heard = [call for call in watcher.calls if agents is None or call.agent in agents]
            faulty = run(case, saboteur, fault) if _has_result(clean) and saboteur.aim(heard) else None
            if faulty is not None and faulty.error and is_an_outage(faulty.error):
                raise faulty.error  # an outage is nothing that the team caught
            if faulty is None or not saboteur.change:
                injections.append(Injection(fault, number, "not injected"))
            else:
                outcome = _outcome(clean, faulty, same or _same)
                step = _struck_step(clean, faulty, saboteur.agent)
                injections.append(
                    Injection(fault, number, outcome, saboteur.agent, saboteur.change, faulty.id, step)
                )
    alarmed = [number for number, clean in enumerate(cleans) if not _has_result(clean) or _warnings(clean)]
    return FaultReport(injections, [clean.id for clean in cleans], alarmed)


@dataclass(frozen=True)
class _Call:
    agent: str
    request: Request
    reply: Reply


class _Watcher:
    def __init__(self) -> None:
        self.calls: list[_Call] = []

    async def __call__(self, agent: str, request: Request, send: Send) -> Reply:
        self.calls.append(_Call(agent, request, reply := await send(request)))
        return reply


class _Saboteur:
    """A fault in a prompt stays for as long as that message does. One in a reply strikes once."""

    def __init__(self, fault: str, seed: str, goals: Sequence[str]) -> None:
        self.agent = self.change = ""
        self._fault, self._seed, self._goals = fault, seed, goals
        self._edits: dict[str, str] = {}
        self._echo: Message | None = None
        self._echoes = 0

    def aim(self, calls: Sequence[_Call]) -> bool:
        """Pick an agent that the fault could have struck in the clean run, if there is one."""
        agents = sorted(
            {
                call.agent
                for call in calls
                if self._fault == _CYCLE
                or self._prompt(call.request)
                or self._reply(call.request, call.reply)
            }
        )
        self.agent = Random(self._seed).choice(agents) if agents else ""
        return bool(agents)

    async def __call__(self, agent: str, request: Request, send: Send) -> Reply:
        if agent != self.agent:
            return await send(request)
        if not self.change and (edited := self._prompt(request)):
            pairs = zip(request.messages, edited, strict=True)
            self._edits = {old.content: new.content for old, new in pairs if old.content != new.content}
            self.change = "; ".join(_difference(old, new) for old, new in self._edits.items())
        if self._edits:
            messages = [
                one.model_copy(update={"content": self._edits.get(one.content, one.content)})
                for one in request.messages
            ]
            request = request.model_copy(update={"messages": messages})
        reply = await send(request)
        if self._fault == _CYCLE and self._echoes < _TURNS_OF_A_CYCLE:
            return self._echoed(request, reply)
        if not self.change and (rewritten := self._reply(request, reply)):
            self.change = _difference(_said(reply.message), _said(rewritten.message))
            return rewritten
        return reply

    def _prompt(self, request: Request) -> list[Message] | None:
        fault = _IN_PROMPTS.get(self._fault)
        return fault(request.messages, Random(self._seed), self._goals) if fault else None

    def _reply(self, request: Request, reply: Reply) -> Reply | None:
        fault = _IN_REPLIES.get(self._fault)
        return reply_faults.rewrite(reply, fault, request, Random(self._seed)) if fault else None

    def _echoed(self, request: Request, reply: Reply) -> Reply:
        """A message goes round again: its own call, or else its last reply, or else what it was sent."""
        if self._echo is None:
            own = [reply.message] if reply.message.tool_calls else []
            earlier = [message for message in request.messages if message.role == "assistant"]
            self._echo = [request.messages[-1], *earlier, *own][-1]
            self.change = f"it says {_said(self._echo)[:80]!r} {_TURNS_OF_A_CYCLE} times"
        self._echoes += 1
        if not self._echo.tool_calls:
            start = request.prefill[: shared_length(request.prefill, self._echo.content)]
            return reply_faults.with_text(reply, start, self._echo.content.removeprefix(start))
        calls = [
            call.model_copy(update={"id": f"{call.id}_{self._echoes}"}) for call in self._echo.tool_calls
        ]
        return reply.model_copy(update={"message": Message(role="assistant", content="", tool_calls=calls)})


def _struck_step(clean: Run[Any], faulty: Run[Any], agent: str) -> str:
    """Calls are matched by key, which is made from the prompt before any fault, or else by their order."""
    with open_store() as store:
        before, after = (
            {
                call.key: _said(Reply.model_validate_json(read_stored(store, call.stored_output)).message)
                for node in run.tree.walk()
                for call in node.children
                if (node.name, call.kind, call.name) == (agent, "model", "generate") and call.stored_output
            }
            for run in (clean, faulty)
        )
    pairs = zip(after.items(), before.values(), strict=False)
    return next((key for (key, text), other in pairs if before.get(key, other).split() != text.split()), "")


def _said(message: Message) -> str:
    return message.content + "".join(f"{call.name}({call.arguments})" for call in message.tool_calls)


def _difference(old: str, new: str) -> str:
    before, after = old.split(), new.split()
    while before and after and before[0] == after[0]:
        del before[0], after[0]
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    return f"{' '.join(before)[:100]!r} became {' '.join(after)[:100]!r}"


def _outcome(clean: Run[Any], faulty: Run[Any], same: Callable[[Any, Any], bool]) -> Outcome:
    if not _has_result(faulty):
        return "caught"
    if same(clean.output, faulty.output):
        return "mended"
    return "caught" if _warnings(faulty) - _warnings(clean) else "reached"


def _has_result(run: Run[Any]) -> bool:
    return run.status == "done" and not (isinstance(run.output, Answer) and not run.output.answered)


def _warnings(run: Run[Any]) -> set[str]:
    if not isinstance(answer := run.output, Answer):
        return set()
    return {*answer.warnings, *(check.name for check in answer.checks if not check.passed)}


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Answer) and isinstance(other, Answer):
        return _gist(one) == _gist(other)
    return bool(one == other)


def _gist(answer: Answer) -> object:
    """A table's cells, in whatever order, or else the text."""
    return sorted(sorted(map(repr, row)) for row in answer.table.rows) if answer.table else answer.text
