"""A run's events, read as a tree of nodes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from ramify.journal import events as ev


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0
    """US dollars, or None if any call's price is unknown."""
    seconds: float = 0.0

    @classmethod
    def from_counters(cls, counters: Mapping[str, float]) -> Self:
        return cls(
            model_calls=int(counters.get("calls", 0)),
            input_tokens=int(counters.get("input_tokens", 0)),
            output_tokens=int(counters.get("output_tokens", 0)),
            cached_tokens=int(counters.get("cached_tokens", 0)),
            cost=None if counters.get("unpriced_calls") else round(float(counters.get("cost", 0)), 10),
            seconds=round(float(counters.get("seconds", 0)), 3),
        )


@dataclass(slots=True, eq=False)
class Node:
    key: str
    kind: str
    name: str
    attempt: int = 1
    """Which attempt of the parent made it."""
    status: Literal["running", "done", "failed", "cancelled"] = "running"
    superseded: bool = False
    """Its parent ran again after an edit, and no longer called it."""
    note: str = ""
    error: str | None = None
    failed_attempts: dict[int, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    started: float = 0.0
    seconds: float = 0.0
    stored_inputs: dict[str, str] = field(default_factory=dict, repr=False)
    stored_output: str | None = field(default=None, repr=False)
    spent: dict[str, float] = field(default_factory=dict, repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    @property
    def usage(self) -> Usage:
        """What this node and all below it spent."""
        total: dict[str, float] = {"seconds": self.seconds}
        for node in self.walk():
            add_counters(total, node.spent)
        return Usage.from_counters(total)


def add_counters(total: dict[str, float], more: Mapping[str, float]) -> None:
    for name, amount in more.items():
        total[name] = total.get(name, 0) + amount


class Tree:
    """Feed it events, all at once or as they come."""

    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.root: Node | None = None
        self.settings: dict[str, str] = {}
        self.nodes: dict[str, Node] = {}
        self.unreached_edit: str | None = None
        """In a fork, the edited step, until it has begun."""
        self._running: dict[str, Node] = {}
        self._spent: dict[str, float] = {}
        self._latest = 0.0
        for event in events:
            self.add(event)

    @property
    def usage(self) -> Usage:
        return Usage.from_counters(self._spent)

    @property
    def seconds(self) -> float:
        """Running time up to the last event, without the gaps between a pause and a resume."""
        return self._spent.get("seconds", 0.0)

    def add(self, event: ev.Event) -> None:
        if isinstance(event, ev.RunStarted):
            self.cancel_running()
        else:
            add_counters(self._spent, {"seconds": event.at - (self._latest or event.at)})
        self._latest = event.at
        match event:
            case ev.StepStarted():
                node = self._running[event.step] = self._place(event)
                node.status, node.attempt, node.started = "running", event.attempt, event.at
                node.stored_inputs, node.stored_output, node.error = event.inputs, None, None
                for child in node.children:
                    child.superseded = True
                if event.step == self.unreached_edit:
                    self.unreached_edit = None
            case ev.StepEdited():
                self.unreached_edit = event.step
            case ev.StepReplayed():
                node = self._place(event)
                node.status, node.error = "done" if event.error is None else "failed", event.error
            case ev.StepFinished():
                node = self._end(event, "done")
                node.stored_output, node.checks = event.output, event.checks
            case ev.StepFailed():
                self._end(event, "failed").error = event.error
            case ev.StepCancelled():
                self._end(event, "cancelled")
            case ev.AttemptFailed():
                self.nodes[event.step].failed_attempts[event.attempt] = event.reason
            case ev.Noted():
                self.nodes[event.step].note = event.text
            case ev.SettingChosen():
                self.settings[event.name] = event.value

    def cancel_running(self) -> None:
        """The process died, so what it left running is not."""
        for node in list(self._running.values()):
            self._end(ev.StepCancelled(self._latest, node.key, {}), "cancelled")

    def _place(self, event: ev.StepStarted | ev.StepReplayed) -> Node:
        node = self.nodes.get(event.step)
        if node is None:
            node = self.nodes[event.step] = Node(event.step, event.kind, event.name)
            if event.parent is not None:
                self.nodes[event.parent].children.append(node)
        if event.parent is None:
            self.root = node
        node.superseded = False
        return node

    def _end(
        self,
        event: ev.StepFinished | ev.StepFailed | ev.StepCancelled,
        status: Literal["done", "failed", "cancelled"],
    ) -> Node:
        node = self._running.pop(event.step)
        node.status = status
        node.seconds += event.at - node.started
        add_counters(node.spent, event.usage)
        add_counters(self._spent, event.usage)
        for child in node.children:
            # A step that has not finished may yet call them, and a failed attempt is not made again.
            if status != "done" or child.attempt in node.failed_attempts:
                child.superseded = False
        return node
