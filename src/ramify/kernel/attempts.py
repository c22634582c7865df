"""One call of a task: its budget, its attempts and its checks."""

import inspect
import time
from functools import partial
from types import CoroutineType
from typing import TYPE_CHECKING, Any, NoReturn

from ramify.answer import Answer
from ramify.errors import UsageError
from ramify.journal.events import AttemptFailed
from ramify.kernel import escalation, failures
from ramify.kernel.admission import admit
from ramify.kernel.budget import Pool
from ramify.kernel.deadline import Deadline
from ramify.kernel.effects import GuardedCall
from ramify.kernel.errors import BudgetExceeded, Denied, Rejected, TimedOut
from ramify.kernel.grants import Authority
from ramify.kernel.inputs import Inputs
from ramify.kernel.own_changes import content_seen, note_changes
from ramify.kernel.scope import Lane, Scope, current_place, digest, place
from ramify.kernel.step import Edit, Step

if TYPE_CHECKING:
    from ramify.kernel.task import Task


class TaskCall:
    __slots__ = ("_arguments", "_edited_result", "_guard", "_live", "_task")

    def __init__(self, task: "Task[..., Any]", arguments: inspect.BoundArguments) -> None:
        self._task = task
        self._arguments = arguments
        self._live = {name: arguments.arguments.pop(name) for name in task.live}
        self._guard: GuardedCall | None = None
        self._edited_result: str | None = None

    async def run(self, key: str | None) -> Any:
        task = self._task
        scope, lane = current_place(f"{task.name}()")
        run = scope.run
        inputs = Inputs(self._arguments.arguments, task.name)
        fingerprint = run.fingerprints.of(task)
        if key is not None:
            lane = Lane(f"key {key}", lane)
        step = Step(scope, lane, task.kind, task.name, inputs.texts, fingerprint)
        if scope.step is not None:
            scope.step.relied_on[task.identity] = fingerprint
        else:
            for artifact in inputs.artifacts:
                run.store.share_file(run.record.id, artifact.digest)
        if task.grants is not None:
            set_by = {task.identity: fingerprint}
            step.authority = (step.authority or Authority()).narrowed(task.name, task.grants, set_by)
        if step.authority is not None:
            step.relied_on.update(step.authority.set_by)  # an edit of the grants may change what it does
        try:
            self._admit(step, inputs)
            if inputs.paths:
                content = await content_seen(scope, step.key, inputs.paths, of_tool=task.kind == "tool")
                step.key = digest(step.key, content)
            if run.history.edits and (edit := step.edit()):
                self._take(edit, step)
        except Denied as denial:
            step.fingerprint += " denied"
            return await step.perform(partial(_fail, denial), task.result_codec)
        return await step.perform(self._work_within_budget, task.result_codec)

    def _admit(self, step: Step, inputs: Inputs) -> None:
        if step.authority is not None:
            admit(step.authority, self._task, self._arguments.arguments, inputs.paths)
        if self._task.conduct is not None:
            self._guard = GuardedCall(self._task, self._arguments.arguments, inputs.texts)
            step.effect_key = self._guard.key

    def _take(self, edit: Edit, step: Step) -> None:
        """The step keeps its key, so those below it that the edit does not touch are replayed."""
        arguments = self._arguments.arguments
        for name in edit.inputs.keys() & arguments.keys():
            arguments[name] = self._task.argument_codec(name).read_edited(edit.inputs[name])
        inputs = Inputs(arguments, self._task.name)
        step.inputs, self._edited_result = inputs.texts, edit.output
        self._admit(step, inputs)

    async def _work_within_budget(self, step: Step) -> Any:
        task, history = self._task, step.scope.run.history
        if shortfall := step.pool.too_deep(step.depth):
            await step.run_short(shortfall)
        new = 0 if step.key in history.steps else 1
        if step.parent is not None and not step.pool.add_nodes(new):
            await step.reserve({"nodes": new})
            step.pool.settle({"nodes": new}, {"nodes": new})
        if (placer := step.scope.run.placer) is not None and not self._live and step.key not in history.edits:
            return await placer.place(task, self._arguments.arguments, step, self.work)
        return await (self._try_until_accepted(step) if task.budget is None else self.work(step))

    async def work(self, step: Step) -> Any:
        """Its attempts, under its own budget."""
        task, history = self._task, step.scope.run.history
        if task.budget is None:
            return await self._try_until_accepted(step)
        past = step.past()
        spent = history.spent_under(past) if past else {}
        step.pool = Pool(f"the budget of {task.name}", task.budget.limits(), spent, step.pool, step.depth)
        step.pool.set_by = {task.identity: step.fingerprint}
        if task.budget.seconds is None:
            return await self._try_until_accepted(step)
        late = BudgetExceeded(f"{step.pool.name} allows {task.budget.seconds:g} seconds, and they are spent.")
        async with Deadline(task.budget.seconds, late, step.deadlines):
            return await self._try_until_accepted(step)

    async def _try_until_accepted(self, step: Step) -> Any:
        task, run = self._task, step.scope.run
        earlier, last = self._recorded_attempts(step)
        feedback = None
        for failed in earlier:
            if failed.rejected and not escalation.has_climbed(step, failed.attempt):
                feedback = failed.reason
        attempt = len(earlier)
        while (attempt := attempt + 1) <= last:
            try:
                if task.timeout is None:
                    return await self._attempt(step, attempt, feedback)
                late = TimedOut(f"{task.name} took longer than its timeout of {task.timeout:g} seconds.")
                async with Deadline(task.timeout, late, step.deadlines):
                    return await self._attempt(step, attempt, feedback)
            except (UsageError, BudgetExceeded, Denied):
                raise
            except Exception as error:
                climbs = self._may_climb(step, attempt, error)
                if (task.attempts == 1 and not climbs) or step.is_abandoned():
                    raise
                if climbs:
                    escalation.climb(step, attempt)
                    last += 1
                rejected, reason = isinstance(error, Rejected), failures.describe(error)
                # The last attempt stays open for a resume to finish, unless that would only replay it.
                if attempt < last or (rejected and not failures.blamed_children(error, step.key)):
                    failed = AttemptFailed(
                        time.time(), step.key, attempt, reason, rejected, dict(step.relied_on)
                    )
                    await run.writer.commit(failed)
                if attempt == last:
                    raise
                feedback = reason if rejected and not climbs else feedback
        raise Rejected(feedback)  # the process died between the last rejection and the record of the failure

    def _recorded_attempts(self, step: Step) -> tuple[list[AttemptFailed], int]:
        """The failed attempts that need not be made again, and the number of the last one allowed."""
        past = step.past()
        earlier: list[AttemptFailed] = []
        for failed in past.failed_attempts if past else ():
            if not step.scope.run.still_holds(failed.relied_on):
                break
            earlier.append(failed)
            step.relied_on.update(failed.relied_on)
        forgiven = min(len(earlier), past.forgiven_attempts if past else 0)
        climbs = sum(escalation.has_climbed(step, failed.attempt) for failed in earlier[forgiven:])
        return earlier, self._task.attempts + forgiven + climbs

    def _may_climb(self, step: Step, attempt: int, error: Exception | None) -> bool:
        return escalation.may_climb(step, attempt, error, is_repeatable=self._task.attempts > 1)

    async def _attempt(self, step: Step, attempt: int, feedback: str | None) -> Any:
        task, arguments, run = self._task, self._arguments, step.scope.run
        scope = step.inner = Scope(run, step, attempt, feedback)
        token = place.set((scope, Lane()))
        try:
            if task.takes_keywords:
                call = partial(task.function, **arguments.arguments, **self._live)
            else:
                call = partial(task.function, *arguments.args, **arguments.kwargs)
            if not task.is_async:
                call = partial(run.executor.run, call)
            if self._edited_result is not None:
                result = task.result_codec.read_edited(self._edited_result)
            else:
                result = await (call() if self._guard is None else self._guard.make(step, call))
            if type(result) is CoroutineType:
                result.close()
                raise UsageError(
                    f"{task.name} returned a coroutine. Make it `async def`, and await the call."
                )
            if task.kind == "tool" and (task.conduct is None or task.conduct.effect != "pure"):
                await note_changes(scope, arguments.arguments.values())
            scope.feedback = None  # a check that asks a model judges the result afresh
            try:
                for check in task.checks if run.checking else ():
                    step.checks[check.name] = await check.apply(result, arguments.arguments, run.executor)
            except Rejected as rejection:
                for listener in scope.on_verdict:
                    await listener(result, str(rejection))
                raise
            for listener in scope.on_verdict:
                await listener(result, None)
            gave_up = step.parent is None and isinstance(result, Answer) and not result.answered
            if gave_up and self._may_climb(step, attempt, None):
                raise Rejected(result.text)
            return result
        except SystemExit as leaving:  # other runs may share the process
            raise RuntimeError(f"{task.name} called exit({leaving.code!r})") from leaving
        finally:
            scope.closed = True
            place.reset(token)
            if scope.live:
                await scope.cancel_children()
            step.inner = None


async def _fail(error: Exception, step: Step) -> NoReturn:
    raise error
