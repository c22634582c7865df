"""From one run's events to a tree of spans, at the journal's times."""

import time
from dataclasses import dataclass, replace

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from ramify.journal import events as ev
from ramify.journal.opening import open_store
from ramify.journal.store import Store, find_run, read_stored
from ramify.kernel.forks import FORKED_FROM
from ramify.telemetry import attributes, content
from ramify.telemetry.attributes import Attributes
from ramify.telemetry.error_types import error_type

"""The label that a fork is given."""


@dataclass
class _Open:
    span: Span
    start: ev.StepStarted | None = None
    replayed: int = 0


class RunSpans:
    """Use it from one thread. Text that may quote the user's data is written only under `with_content`."""

    def __init__(
        self,
        tracer: Tracer,
        above: Context,
        with_content: bool,
        resumed: bool,
    ) -> None:
        self._tracer, self._above = tracer, above
        self._with_content, self._resumed = with_content, resumed
        self._store: Store | None = None
        self._run = ""
        self._open: dict[str | None, _Open] = {}
        """By step, and the run's own under None, which is the first task's parent."""
        self._edits: dict[str, ev.StepEdited] = {}
        self._last_error_type = "_OTHER"

    def read(self, event: ev.Event) -> None:
        match event:
            case ev.RunStarted():
                self._start_run(event)
            case ev.RunEnded():
                self._end_run(event)
            case ev.StepStarted():
                self._start_step(event)
            case ev.StepFinished() | ev.StepFailed() | ev.StepCancelled() if event.step in self._open:
                self._end_step(event)
            case ev.StepReplayed() if event.parent in self._open:
                self._open[event.parent].replayed += 1
            case ev.AttemptFailed() if event.step in self._open:
                told: Attributes = {"ramify.attempt": event.attempt, "ramify.rejected": event.rejected}
                if self._with_content:
                    told["ramify.reason"] = content.cut(event.reason)
                self._open[event.step].span.add_event("ramify.attempt_failed", told, _nanoseconds(event.at))
            case ev.Noted() if self._with_content and event.step in self._open:
                told = {"ramify.text": content.cut(event.text)}
                self._open[event.step].span.add_event("ramify.note", told, _nanoseconds(event.at))

    def close(self) -> None:
        """Spans are left open only if the journal could not be written."""
        for step in reversed([*self._open]):
            self._end(step, "interrupted", time.time())
        if self._store is not None:
            self._store.close()

    def _start_run(self, event: ev.RunStarted) -> None:
        self._store, self._run = open_store(), event.run
        record = find_run(self._store, event.run)
        told: Attributes = {
            "gen_ai.operation.name": "invoke_workflow",
            "gen_ai.workflow.name": record.task,
            "ramify.run.resumed": self._resumed,
        }
        if source := record.labels.get(FORKED_FROM):
            told["ramify.run.forked_from"] = source
            events = self._store.events(event.run)
            self._edits = {one.step: one for one in events if isinstance(one, ev.StepEdited)}
        if self._with_content and "goal" in record.labels:
            told["ramify.run.goal"] = content.cut(record.labels["goal"])
        name = f"invoke_workflow {record.task}"
        self._open[None] = _Open(self._start(name, self._above, SpanKind.INTERNAL, told, event.at))

    def _end_run(self, event: ev.RunEnded) -> None:
        span = self._open[None].span
        if event.pauses:
            span.set_attribute("ramify.run.pauses", [*event.pauses])
        if event.status == "failed":
            self._fail(span, self._last_error_type, event.error or "")
        self._end(None, event.status, event.at)

    def _start_step(self, event: ev.StepStarted) -> None:
        name, kind, told = attributes.opening(event)
        if edit := self._edits.get(event.step):
            event = replace(event, inputs=event.inputs | edit.inputs)
            if edit.output is not None:  # a person wrote it, so no model or tool is called
                name, kind, told = f"edited {event.name}", SpanKind.INTERNAL, {}
                event = replace(event, kind="edited")
            told["ramify.step.edited"] = True
        told |= {"ramify.step.key": event.step, "ramify.attempt": event.attempt}
        parent = self._open.get(event.parent) or self._open[None]
        above = set_span_in_context(parent.span, self._above)
        self._open[event.step] = _Open(self._start(name, above, kind, told, event.at), event)

    def _end_step(self, event: ev.StepFinished | ev.StepFailed | ev.StepCancelled) -> None:
        span, start = self._open[event.step].span, self._open[event.step].start
        assert start is not None
        status, output = "cancelled", None
        if isinstance(event, ev.StepFinished):
            status, output = "done", event.output
            if event.checks:
                span.set_attribute("ramify.checks", [*event.checks])
        elif isinstance(event, ev.StepFailed):
            status = "failed"
            self._last_error_type = error_type(event.error, event.replica and self._value(event.replica))
            self._fail(span, self._last_error_type, event.error)
        if span.is_recording():
            if start.kind == "model":
                span.set_attributes(attributes.of_call(start, output, event.usage, self._value))
            if self._with_content:
                span.set_attributes(content.of_step(start, output, self._value))
        self._end(event.step, status, event.at)

    def _start(self, name: str, above: Context, kind: SpanKind, told: Attributes, at: float) -> Span:
        told["gen_ai.conversation.id"] = self._run
        return self._tracer.start_span(name, above, kind, told, start_time=_nanoseconds(at))

    def _fail(self, span: Span, kind: str, message: str) -> None:
        span.set_attribute("error.type", kind)
        span.set_status(StatusCode.ERROR, content.cut(message) if self._with_content else None)

    def _end(self, step: str | None, status: str, at: float) -> None:
        ended = self._open.pop(step)
        ended.span.set_attribute("ramify.status", status)
        if ended.replayed:
            ended.span.set_attribute("ramify.replayed_steps", ended.replayed)
        ended.span.end(_nanoseconds(at))

    def _value(self, stored: str) -> str:
        assert self._store is not None
        return read_stored(self._store, stored)


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
