"""How each model has fared at each task, read from the journal, and so which rung a task should begin on."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from ramify.journal import events as ev
from ramify.journal.store import Store
from ramify.kernel.escalation import Level, level_in
from ramify.kernel.forks import FORKED_FROM
from ramify.kernel.scope import digest
from ramify.kernel.step import Step

_RESOURCE = "track record"
_RUNS_READ, _EVENTS_READ = 100, 50_000
_LATEST, _FEWEST = 30, 4
_TRIED_ANYWAY = 10
"""One task in so many begins on a rung that would be skipped, so that its record can mend."""
_NEVER_WORTH_IT, _ALWAYS_WORTH_IT = 0.15, 0.7
_EXPERIMENTS = frozenset({FORKED_FROM, "fault"})
"""Labels. A fork copies its source's events, and an injected fault is not the model's."""

_lock = threading.Lock()


@dataclass
class TrackRecord:
    passes: dict[tuple[str, str], list[tuple[float, bool]]] = field(default_factory=lambda: defaultdict(list))
    """By model and task, when each attempt ended and whether it passed. An edit makes a task a new one."""
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    costs: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    read: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    _begun: dict[tuple[str, str], ev.StepStarted] = field(default_factory=dict)
    _levels: dict[tuple[str, str], Level] = field(default_factory=dict)

    def catch_up(self, store: Store, run: str, most: int | None = None) -> None:
        for event in store.events(run, self.read[run], most):
            self.read[run] += 1
            if isinstance(event, ev.StepStarted):
                self._begun[run, event.step] = event
            elif level := level_in(event):
                self._levels[run, level.step] = level
            elif isinstance(event, ev.Noted | ev.StepFailed) and self._is_a_call(run, event.step):
                self._discount(run, event.step)
            elif isinstance(event, ev.AttemptFailed | ev.StepFinished | ev.StepFailed):
                self._end(run, event)

    def is_worth_trying(self, model: str, next_model: str, task: str) -> bool:
        """It is, if the share that it passes is more than its price as a share of the next one's."""
        passes = [passed for _, passed in sorted(self.passes[model, task])[-_LATEST:]]
        price = _NEVER_WORTH_IT
        if any(self.costs[next_model]) and self.costs[model]:
            price = fmean(self.costs[model]) / fmean(self.costs[next_model])
        elif self.seconds[model] and self.seconds[next_model]:
            price = median(self.seconds[model]) / max(median(self.seconds[next_model]), 1e-6)
        needed = min(max(price, _NEVER_WORTH_IT), _ALWAYS_WORTH_IT)
        return len(passes) < _FEWEST or (sum(passes) + 0.5) / (len(passes) + 1) >= needed

    def _is_a_call(self, run: str, step: str) -> bool:
        return (run, step) in self._begun and self._begun[run, step].kind == "model"

    def _discount(self, run: str, call: str) -> None:
        """It got no reply, or one from another rung, so the attempts above it show nothing of their own."""
        begun: ev.StepStarted | None = self._begun.pop((run, call))
        while begun and begun.parent:
            self._levels.pop((run, begun.parent), None)
            begun = self._begun.get((run, begun.parent))

    def _end(self, run: str, event: ev.AttemptFailed | ev.StepFinished | ev.StepFailed) -> None:
        if (begun := self._begun.get((run, event.step))) is None:
            return
        if level := self._levels.pop((run, event.step), None):
            self.passes[level.name, _kind(begun)].append((event.at, isinstance(event, ev.StepFinished)))
        if isinstance(event, ev.AttemptFailed):
            return
        del self._begun[run, event.step]
        if begun.kind == "model" and isinstance(event, ev.StepFinished):
            model = begun.fingerprint.partition(" ")[0]
            self.seconds[model] = [*self.seconds[model][-_LATEST:], event.at - begun.at]
            self.costs[model] = [*self.costs[model][-_LATEST:], event.usage.get("cost", 0)]


def first_rung(step: Step, models: Sequence[str], least: int) -> int:
    run = step.scope.run
    if least >= len(models) - 1 or int(digest(run.record.id, step.key), 16) % _TRIED_ANYWAY == 0:
        return least
    with _lock:
        if (record := run.resources.get(_RESOURCE)) is None:
            record = run.resources[_RESOURCE] = TrackRecord()
            for earlier in run.store.records(limit=_RUNS_READ):
                left = _EVENTS_READ - sum(record.read.values())
                if left > 0 and _EXPERIMENTS.isdisjoint(earlier.labels):
                    record.catch_up(run.store, earlier.id, min(left, _EVENTS_READ // 10))
        record.catch_up(run.store, run.record.id)
        below, task = range(least, len(models) - 1), _kind(step)
        worthwhile = (at for at in below if record.is_worth_trying(models[at], models[at + 1], task))
        return next(worthwhile, len(models) - 1)


def _kind(step: Step | ev.StepStarted) -> str:
    return f"{step.name} {step.fingerprint}"
