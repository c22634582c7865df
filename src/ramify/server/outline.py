"""A run's tree as rows that can be read a screenful at a time, with each node's totals kept up to date."""

from collections.abc import Iterator
from dataclasses import dataclass

from ramify.journal import events as ev
from ramify.journal.store import Store
from ramify.journal.tree import Node, Tree


@dataclass(slots=True, eq=False)
class Place:
    node: Node
    parent: "Place | None"
    depth: int
    start: float
    """On the run's own clock, which stands still between a pause and a resume."""
    end: float | None = None
    calls: float = 0
    tokens: float = 0
    cost: float = 0
    unpriced_calls: float = 0
    is_inherited: bool = False

    def lineage(self) -> Iterator["Place"]:
        place: Place | None = self
        while place is not None:
            yield place
            place = place.parent

    @property
    def rejection(self) -> str | None:
        """Why the attempt that made it was given up."""
        return self.parent.node.failed_attempts.get(self.node.attempt) if self.parent else None


@dataclass(frozen=True)
class Folding:
    """Which nodes show their children."""

    depth: int | None = None
    """How many levels are open. By default, all."""
    toggled: frozenset[str] = frozenset()
    """The keys of the exceptions."""
    find: str = ""
    """With this, the rows are the nodes that mention it and those above them."""

    def opens(self, place: Place) -> bool:
        by_depth = self.depth is None or place.depth < self.depth
        return bool(self.find) or by_depth != (place.node.key in self.toggled)


class Outline:
    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run
        self.tree = Tree()
        self.places: dict[str, Place] = {}
        self.events_read = 0
        self.latest = 0.0
        self.limits: dict[str, float] = {}
        self.edited: str | None = None
        self.questions: list[Place] = []
        self.pipeline_steps: list[Place] = []
        self._unended: set[Place] = set()
        self._rows: tuple[int, Folding, list[Place]] | None = None

    def advance(self, count: int | None = None) -> None:
        """Read so many more events, or all that there are."""
        for event in list(self._store.events(self._run, self.events_read, count)):
            self._add(event)
            self.events_read += 1
            self.latest = event.at

    def rows(self, folding: Folding) -> list[Place]:
        if self._rows is None or self._rows[:2] != (self.events_read, folding):
            self._rows = self.events_read, folding, list(self._walk(folding))
        return self._rows[2]

    def _walk(self, folding: Folding) -> Iterator[Place]:
        wanted = self._mentioning(folding.find.casefold()) if folding.find else None
        is_all_open = folding == Folding()
        stack = [self.tree.root] if self.tree.root else []
        while stack:
            place = self.places[stack.pop().key]
            if wanted is None or place in wanted:
                yield place
                if place.node.children and (is_all_open or folding.opens(place)):
                    stack += reversed(place.node.children)

    def _mentioning(self, text: str) -> set[Place]:
        found: set[Place] = set()
        for place in self.places.values():
            node = place.node
            said = (
                f"{node.key} {node.name} {node.status} {node.note} {node.error or ''} {place.rejection or ''}"
            )
            if text in said.casefold():
                found.update(place.lineage())
        return found

    def _add(self, event: ev.Event) -> None:
        self.tree.add(event)
        match event:
            case ev.StepStarted():
                self._start(event)
            case ev.StepFinished() | ev.StepFailed() | ev.StepCancelled():
                self._end(self.places[event.step], event.usage)
            case ev.RunStarted():
                self.limits = event.limits
                for place in list(self._unended):
                    self._end(place, {})
            case ev.StepEdited():
                self.edited = event.step
                for place in self.places.values():
                    place.is_inherited = True

    def _start(self, event: ev.StepStarted) -> None:
        place, now = self.places.get(event.step), self.tree.seconds
        if place is None:
            parent = None if event.parent is None else self.places[event.parent]
            place = Place(self.tree.nodes[event.step], parent, parent.depth + 1 if parent else 0, now)
            self.places[event.step] = place
            if event.kind == "question":
                self.questions.append(place)
            elif event.name == "step" and event.inputs.keys() == {"table", "reads", "sql", "python"}:
                self.pipeline_steps.append(place)
        elif place.is_inherited:
            place.start, place.is_inherited = now, False
        place.end = None
        self._unended.add(place)

    def _end(self, place: Place, usage: dict[str, float]) -> None:
        place.end = self.tree.seconds
        self._unended.discard(place)
        if calls := usage.get("calls"):
            tokens, cost, unpriced = (usage.get(name, 0) for name in ("tokens", "cost", "unpriced_calls"))
            for above in place.lineage():
                above.calls += calls
                above.tokens += tokens
                above.cost += cost
                above.unpriced_calls += unpriced
