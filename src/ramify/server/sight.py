"""A run as it stands, or as it stood at one of its events."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ramify.dispatch.answers import reported_status
from ramify.dispatch.forking import EDIT_NOT_REACHED
from ramify.journal.store import Store, read_stored
from ramify.journal.summary import RunSummary
from ramify.journal.tree import Node
from ramify.kernel.forks import FORKED_FROM
from ramify.kernel.questions import question_id
from ramify.models.recorded import read_call
from ramify.server import views
from ramify.server.errors import NotFound
from ramify.server.outline import Folding, Outline, Place

_LONGEST_VALUE = 2_000_000
_NOTE_CHARACTERS = 200


def listed(summary: RunSummary) -> views.ListedRun:
    record = summary.record
    fields = {"run": record.id, "status": reported_status(summary), "started": record.created}
    labels = {
        "goal": record.labels.get("goal") or _goal_among(record.inputs),
        "forked_from": record.labels.get(FORKED_FROM),
    }
    return views.ListedRun.model_validate({**fields, **labels, "task": record.task})


def _goal_among(inputs: Mapping[str, str]) -> str | None:
    """A run from the library has no label, but often a job or a text as its first argument."""
    first = next(iter(inputs.values()), "null")
    value = None if first.startswith("artifact:") else json.loads(first)
    goal = value.get("goal") if isinstance(value, dict) else value
    return goal if isinstance(goal, str) else None


@dataclass
class Sight:
    store: Store
    summary: RunSummary
    outline: Outline
    events: int
    """How many the outline has to read."""
    is_replay: bool = False

    @property
    def is_read(self) -> bool:
        return self.outline.events_read >= self.events

    @property
    def _is_live(self) -> bool:
        return self.summary.status == "running" and self.is_read and not self.is_replay

    @property
    def _since_last_event(self) -> float:
        return max(time.time() - self.outline.latest, 0) if self._is_live and self.outline.latest else 0

    def run(self) -> views.RunView:
        summary, tree = self.summary, self.outline.tree
        job = next((self._value(one) for one in summary.record.inputs.values()), None)
        turns = job.get("earlier") if isinstance(job, dict) and "team" in summary.record.labels else None
        is_missed = summary.status == "done" and self.is_read and tree.unreached_edit
        return views.RunView(
            **dict(listed(summary)),
            model=tree.settings.get("model"),
            usage=summary.usage,
            limits=self.outline.limits,
            problem=summary.error or (EDIT_NOT_REACHED if is_missed else None),
            pauses=summary.pauses,
            questions=self.questions(),
            pipeline=self._pipeline(),
            earlier=[
                views.EarlierTurn(goal=one["goal"], answer=one["answer"]["text"]) for one in turns or ()
            ],
            takes_follow_ups=turns is not None and summary.status == "done",
            events=self.events,
            is_read=self.is_read,
        )

    def questions(self) -> list[views.OpenQuestion]:
        found = []
        for place in self.outline.questions:
            node, name = place.node, question_id(place.node.key)
            if place.parent and (name in self.summary.pauses or (self._is_live and node.status == "running")):
                inputs = {name: self._value(stored) for name, stored in node.stored_inputs.items()}
                asked = {
                    "text": inputs["text"],
                    "options": inputs["options"],
                    "asker": place.parent.node.name,
                }
                found.append(
                    views.OpenQuestion(node=node.key, id=name, is_optional="person" not in inputs, **asked)
                )
        return found

    def rows(self, folding: Folding, offset: int, limit: int | None, around: str | None = None) -> views.Rows:
        places = self.outline.rows(folding)
        if (centre := self.outline.places.get(around or "")) is not None and centre in places:
            offset = max(places.index(centre) - (limit or 0) // 2, 0)
        seconds = self.outline.tree.seconds + self._since_last_event
        return views.Rows(
            rows=[
                self.row(one, folding) for one in places[offset : None if limit is None else offset + limit]
            ],
            offset=offset,
            total=len(places),
            seconds=seconds
            if self.is_read and not self.is_replay
            else max(seconds, self.summary.usage.seconds),
            is_read=self.is_read,
        )

    def row(self, place: Place, folding: Folding | None = None) -> views.Row:
        node = place.node
        end = self.outline.tree.seconds + self._since_last_event if place.end is None else place.end
        so_far = self.outline.latest + self._since_last_event - node.started if place.end is None else 0
        return views.Row(
            key=node.key,
            parent=place.parent.node.key if place.parent else None,
            depth=place.depth,
            kind=node.kind,
            name=node.name,
            status=self._status(node),
            note=" ".join((node.note or self._gist(node))[: 2 * _NOTE_CHARACTERS].split())[:_NOTE_CHARACTERS],
            error=node.error,
            attempt=node.attempt,
            rejection=place.rejection,
            is_backtracked=any(map(_is_given_up, place.lineage())),
            is_inherited=place.is_inherited,
            is_edited=node.key == self.outline.edited,
            children=len(node.children),
            is_open=folding is None or folding.opens(place),
            start=place.start,
            end=end,
            seconds=node.seconds + so_far,
            model_calls=int(place.calls),
            tokens=int(place.tokens),
            cost=None if place.unpriced_calls else place.cost,
        )

    def place(self, key: str) -> Place:
        if key not in self.outline.places:
            raise NotFound(
                f"run {self.summary.record.id} has no node with that key{' yet' * self.is_replay}."
            )
        return self.outline.places[key]

    def node(self, key: str, *, whole: bool = False) -> views.NodeView:
        place = self.place(key)
        node = place.node
        shown = views.NodeView(
            **dict(self.row(place)), checks=node.checks, failed_attempts=node.failed_attempts
        )
        if node.kind == "model":
            shown.call = read_call(node, partial(read_stored, self.store))
            if shown.call.reply and not whole:
                shown.call.reply.tokens = []
            return shown

        def value(name: str, stored: str) -> Any:
            if len(text := read_stored(self.store, stored)) <= _LONGEST_VALUE or whole:
                return _parsed(text)
            shown.left_out.append(name)

        shown.inputs = {name: value(name, stored) for name, stored in node.stored_inputs.items()}
        shown.output = None if node.stored_output is None else value("output", node.stored_output)
        return shown

    def _status(self, node: Node) -> Any:
        if node.status != "running" or self._is_live or self.is_replay:
            return node.status
        return "cancelled" if self.is_read else "running" if self.summary.status == "running" else "unread"

    def _gist(self, node: Node) -> str:
        if node.kind == "question":
            return str(self._value(node.stored_inputs["text"]))
        if node.stored_output is None or (
            node.kind != "model" and node.stored_output.startswith("artifact:")
        ):
            return ""
        output = self._value(node.stored_output)
        if node.kind != "model":
            return str(output) if isinstance(output, str | int | float) else ""
        if "message" not in output:
            odds = output["probabilities"]
            return str(self._value(node.stored_inputs["options"])[odds.index(max(odds))])
        calls = (f"{one['name']}({one['arguments']})" for one in output["message"].get("tool_calls", ()))
        given = self._value(node.stored_inputs.get("settings", "{}")).get("prefill", "")
        written = output["message"]["content"].removeprefix(given if "\n" in given else "")
        return " ".join([written, *calls])

    def _pipeline(self) -> list[views.PipelineStep]:
        """The last one that the run built."""
        places, steps = self.outline.pipeline_steps, {}
        for node in (
            one.node for one in places if one.parent is places[-1].parent and not one.node.superseded
        ):
            built = self._value(node.stored_output) if node.stored_output else {}
            given = {name: self._value(node.stored_inputs[name]) for name in ("table", "reads")}
            steps[given["table"]] = views.PipelineStep(
                node=node.key, status=self._status(node), **given, **built
            )
        return list(steps.values())

    def _value(self, stored: str) -> Any:
        return _parsed(read_stored(self.store, stored))


def _parsed(text: str) -> Any:
    """NaN is not JSON, and a browser would round a long whole number. Both become text."""
    return json.loads(text, parse_constant=str, parse_int=lambda one: one if len(one) > 15 else int(one))


def _is_given_up(place: Place) -> bool:
    if place.parent is None:
        return False
    is_caught = place.node.status == "failed" and place.parent.node.status != "failed"
    return is_caught or place.node.superseded or place.rejection is not None
