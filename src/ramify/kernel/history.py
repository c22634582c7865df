"""What a run had done before this process took it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ramify.journal import events as ev
from ramify.journal.tree import add_counters


@dataclass(slots=True)
class PastStep:
    fingerprint: str
    is_node: bool
    edited_at: int
    """When it first ran with this fingerprint, as a place in the journal."""
    began: float
    outcome: ev.StepFinished | ev.StepFailed | None = None
    failed_attempts: list[ev.AttemptFailed] = field(default_factory=list)
    forgiven_attempts: int = 0
    """Failed attempts that no longer count, because they ended the run and it was resumed."""
    charges: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    children: list["PastStep"] = field(default_factory=list)


class History:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.steps: dict[str, PastStep] = {}
        self.observations: dict[str, str] = {}
        self.settings: dict[str, str] = {}
        self.edits: dict[str, ev.StepEdited] = {}
        self.limits: dict[str, float] | None = None
        self.spent: dict[str, float] = {}
        self._pauses: dict[str, str] = {}
        self._questions: list[str] = []
        self._root: str | None = None
        self.length = 0
        seconds = latest = 0.0
        for event in events:
            if not isinstance(event, ev.RunStarted):
                seconds += event.at - latest
            latest = event.at
            self.add(event)
        self.spent["seconds"] = max(seconds - self.spent.get("waited", 0), 0)
        self._reopen_last_failure()

    def spent_under(self, step: PastStep) -> dict[str, float]:
        """What has been spent below a step since it was last edited."""
        total: dict[str, float] = {}
        stack = list(step.children)
        while stack:
            below = stack.pop()
            stack.extend(below.children)
            if below.is_node and below.edited_at > step.edited_at:
                add_counters(total, {"nodes": 1})
            for place, usage in below.charges:
                if place > step.edited_at:
                    add_counters(total, usage)
        return total

    def open_questions(self, name_of: Callable[[str], str]) -> dict[str, str]:
        """The text of each question that the run last paused on and that is still unanswered, by its id."""
        names = [name_of(key) for key in self._questions if self.steps[key].outcome is None]
        return {name: self._pauses[name] for name in names if name in self._pauses}

    def add(self, event: ev.Event) -> None:
        place, self.length = self.length, self.length + 1
        match event:
            case ev.StepStarted():
                self._start(place, event)
            case ev.StepFinished() | ev.StepFailed() | ev.StepCancelled():
                step = self.steps[event.step]
                step.outcome = None if isinstance(event, ev.StepCancelled) else event
                if event.usage:
                    step.charges.append((place, event.usage))
                    add_counters(self.spent, event.usage)
            case ev.AttemptFailed():
                self.steps[event.step].failed_attempts[event.attempt - 1 :] = [event]
            case ev.StepEdited():
                earlier = self.edits.get(event.step, event)
                self.edits[event.step] = replace(event, inputs=earlier.inputs | event.inputs)
            case ev.Observed():
                self.observations[event.key] = event.value
            case ev.SettingChosen():
                self.settings[event.name] = event.value
            case ev.RunEnded() if event.status != "interrupted":
                self._pauses = event.pauses
            case ev.RunStarted():
                self.limits = event.limits
                self._reopen_last_failure()

    def _start(self, place: int, event: ev.StepStarted) -> None:
        step = self.steps.get(event.step)
        if step is None:
            is_node = event.kind != "model" and event.parent is not None
            step = self.steps[event.step] = PastStep(event.fingerprint, is_node, place, event.at)
            if event.parent is not None:
                self.steps[event.parent].children.append(step)
            if event.kind == "question":
                self._questions.append(event.step)
            if is_node:
                self.spent["nodes"] = self.spent.get("nodes", 0) + 1
        elif step.fingerprint != event.fingerprint:
            step.fingerprint, step.edited_at = event.fingerprint, place
            step.failed_attempts, step.forgiven_attempts = [], 0
        step.outcome = None
        if event.parent is None:
            self._root = event.step

    def _reopen_last_failure(self) -> None:
        """Forget the failure that ended the run, from the root down to where it began.

        So too for steps beside it that met the same error meanwhile, or an outage would need many resumes.
        """
        if self._root is None or not isinstance(ending := self.steps[self._root].outcome, ev.StepFailed):
            return
        steps, began = [self.steps[self._root]], 0.0
        unfinished = [*steps]
        while steps:
            step = steps.pop()
            if isinstance(step.outcome, ev.StepFailed):
                steps.extend(self.steps[key] for key in step.outcome.causes)
            step.outcome, step.forgiven_attempts = None, len(step.failed_attempts)
            began = max(began, step.began)
        while unfinished:
            step = unfinished.pop()
            failure = step.outcome
            if isinstance(failure, ev.StepFailed) and failure.error == ending.error and failure.at > began:
                step.outcome, step.forgiven_attempts = None, len(step.failed_attempts)
            if step.outcome is None:
                unfinished.extend(step.children)
