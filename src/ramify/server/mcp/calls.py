"""One call of a tool, from its arguments to its result.

The protocol has two ways to reach the person. Up to its 2025 versions, the server asks while the call goes
on. In later ones the call ends with the questions, and the client makes it again with the answers.
"""

import asyncio
import secrets
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError

from ramify.dispatch.places import Places
from ramify.errors import RamifyError, UsageError
from ramify.kernel.budget import Budget
from ramify.kernel.failures import describe
from ramify.kernel.questions import Answerer, Question
from ramify.server.mcp.arguments import Resume, read_arguments
from ramify.server.mcp.beginnings import Begin, Beginnings
from ramify.server.mcp.progress import Progress
from ramify.server.mcp.questions import answer_in, form_for
from ramify.server.mcp.replies import Reply, as_error, as_result, reply_to
from ramify.server.mcp.worker import Worker, on_loop

Outcome = types.CallToolResult | types.InputRequiredResult

_MOST_ROUNDS = 10
"""Clients give up on a call that asks more often."""
_FORMS = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)


@dataclass
class _Call:
    prepare: Callable[[Places], Begin]
    budget: Budget
    is_resume: bool
    progress: Progress = field(default_factory=Progress)
    rounds: list[list[str]] = field(default_factory=list)
    """The ids of the questions that it has ended with, each time."""


class Calls:
    def __init__(self, beginnings: Beginnings, worker: Worker) -> None:
        self._beginnings, self._worker = beginnings, worker
        self._awaiting_answers: dict[str, _Call] = {}
        self._last_cancelled: Progress | None = None

    async def take(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Outcome:
        if params.name not in self._beginnings.offers:
            names = ", ".join(self._beginnings.offers)
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {params.name!r}. There are {names}.")
        try:
            call = self._answered(params) if params.request_state else await self._new(params)
            return await self._attend(call, context.session)
        except Exception as error:
            if not isinstance(error, RamifyError):
                traceback.print_exc()
            return as_error(describe(error))

    async def _new(self, params: types.CallToolRequestParams) -> _Call:
        offer = self._beginnings.offers[params.name]
        given = read_arguments(offer.shape, params.arguments)
        if isinstance(given, Resume):
            given.run = given.run or (self._last_cancelled.run if self._last_cancelled else None)
            if given.run is None:
                raise UsageError("no run has been cancelled here. Give `run`, or make the first call again.")
        budget = self._beginnings.bounds.budget(given.budget())
        return _Call(partial(self._beginnings.of_call, offer, given), budget, isinstance(given, Resume))

    def _answered(self, params: types.CallToolRequestParams) -> _Call:
        """These answers come from the client's own form: no argument of a tool can hold them."""
        call = self._awaiting_answers.pop(params.request_state or "", None)
        if call is None or call.progress.run is None:
            raise UsageError("the server is not waiting for these answers. Call `resume` to be asked again.")
        responses = params.input_responses or {}
        answers = {name: answer for name in call.rounds[-1] if (answer := answer_in(responses.get(name)))}
        call.prepare = partial(self._beginnings.resumption, call.progress.run, answers)
        return call

    async def _attend(self, call: _Call, session: ServerSession) -> Outcome:
        has_forms = session.check_client_capability(_FORMS)
        asks_now = has_forms and session.can_send_request
        person = partial(_ask, session, asyncio.get_running_loop()) if asks_now else None
        reporting = asyncio.create_task(call.progress.keep_reporting(session.report_progress))
        try:
            if call.is_resume:
                await self._worker.let_cancelled_work_end()
            run = await self._worker.do(_carry_out(call, person))
            reply, pictures = await asyncio.to_thread(reply_to, run)
        except asyncio.CancelledError:
            self._last_cancelled = call.progress
            raise
        finally:
            reporting.cancel()
        asking = self._end_with_questions(call, reply) if has_forms and not asks_now else None
        return asking or as_result(reply, pictures)

    def _end_with_questions(self, call: _Call, reply: Reply) -> types.InputRequiredResult | None:
        new = [one for one in reply.questions if not any(one.id in asked for asked in call.rounds)]
        if not new or len(call.rounds) == _MOST_ROUNDS:
            return None
        call.rounds.append([one.id for one in new])
        self._awaiting_answers[state := secrets.token_urlsafe()] = call
        forms: types.InputRequests = {
            one.id: types.ElicitRequest(params=form_for(one.text, one.options)) for one in new
        }
        return types.InputRequiredResult(input_requests=forms, request_state=state)


async def _carry_out(call: _Call, person: Answerer | None) -> str:
    """The id of the run, once it has ended or paused."""
    with Places(partial(print, file=sys.stderr)) as places:
        begin = await asyncio.to_thread(call.prepare, places)
        run = await begin(budget=call.budget, on_event=call.progress.add, on_question=person, check=False)
    if run.status == "interrupted" and run.error:
        raise run.error
    if run.error and not isinstance(run.error, RamifyError):
        traceback.print_exception(run.error)
    return run.id


async def _ask(session: ServerSession, protocol: asyncio.AbstractEventLoop, question: Question) -> str | None:
    form = form_for(question.text, question.options)
    try:
        return answer_in(await on_loop(protocol, session.elicit_form(form.message, form.requested_schema)))
    except (MCPError, ValueError):  # the client could not show the form, or garbled the reply
        return None
