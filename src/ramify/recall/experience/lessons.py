"""`Experience`: lessons at three levels, each of which keeps its place only while it helps."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from ramify.errors import UsageError
from ramify.kernel.context import note
from ramify.kernel.forks import FORKED_FROM
from ramify.kernel.scope import current_place
from ramify.models.calls import INTERCEPTOR
from ramify.recall.entries import UnusableIndex
from ramify.recall.index import Entry, Index
from ramify.recall.scopes import checked_scope, open_scope

Level = Literal["insight", "task", "step"]

_MOST_KEPT = 2000
"""Of one subject and level. Past that, the least useful go."""
_MISSES_ALLOWED = 2


class Lesson(BaseModel):
    id: str = ""
    level: Level
    subject: str
    """Whom or what it is for: an agent, or some data."""
    goal: str = ""
    """What it was learnt on, and is found by."""
    text: str
    taught: bool = False
    """A person said it, so it always applies, and only a person removes it."""
    run: str | None = None
    helped: int = 0
    failed: int = 0
    """How many runs that used it passed their checks, and how many did not."""
    learnt: float = 0.0
    details: dict[str, JsonValue] = {}

    @property
    def worth(self) -> float:
        return (self.helped + 1) / (self.helped + self.failed + 2)


class Experience:
    """The lessons of one scope. The built-in teams use the default one. See docs/experience.md."""

    def __init__(self, scope: str = "default") -> None:
        self.scope = checked_scope(scope)

    def __repr__(self) -> str:
        return f"Experience({self.scope!r})"

    def teach(self, text: str, *, agent: str) -> Lesson:
        """Give the agent of that name a correction, which holds in all its later runs."""
        from ramify.recall.experience.corrections import teach

        return teach(Lessons(self), text, agent, [agent_key(agent)])

    def lessons(self) -> list[Lesson]:
        """The latest first."""
        return sorted(map(_lesson, self._index.entries()), key=lambda lesson: -lesson.learnt)

    def remove(self, *ids: str) -> int:
        with self._index.transaction():
            if unknown := [id for id in ids if self._index.get(id) is None]:
                raise UsageError(f"there is no lesson {unknown[0]!r}. `ramify lessons` lists them.")
            count = self._index.remove(ids)
        self._index.scrub()
        return count

    @cached_property
    def _index(self) -> Index:
        return open_scope("experience", self.scope)


def agent_key(name: str) -> str:
    return f"agent {name}"


def may_learn() -> bool:
    """Whether this run leaves lessons and uses them. What a person has taught holds regardless.

    A fork, a run with injected faults and one with its checks off are experiments.
    """
    run = current_place("Experience")[0].run
    is_an_experiment = is_a_fork() or not run.checking or INTERCEPTOR in run.resources
    return os.environ.get("RAMIFY_REUSE") != "0" and not is_an_experiment


def is_a_fork() -> bool:
    return FORKED_FROM in current_place("Experience")[0].run.record.labels


@contextmanager
def if_possible() -> Iterator[None]:
    """Without its lessons a run is only slower, so a file that cannot be used does not end it."""
    try:
        yield
    except (UnusableIndex, ValidationError) as error:
        note(f"lessons are left out: {error}")


class Lessons:
    """The side of an experience that agents and teams use. They choose the `keys` to file a lesson under."""

    def __init__(self, experience: Experience | None = None) -> None:
        self._index = (experience or Experience())._index

    def keep(self, lesson: Lesson, keys: Sequence[str], *, same: object = None) -> Lesson:
        """It takes the place of one for the same keys and goal, or for which `same` was equal."""
        identity = ascii((lesson.level, keys[0], lesson.goal if same is None else same))
        id = hashlib.sha256(identity.encode()).hexdigest()[:8]
        labels = tuple(_label(key, "taught" if lesson.taught else lesson.level) for key in keys)
        with self._index.transaction():
            old = self._index.get(id)
            record = {"helped": 0, "failed": 0}
            if old and old.data["text"] == lesson.text:
                record = {name: getattr(_lesson(old), name) for name in record}
            lesson = lesson.model_copy(update={"id": id, "learnt": time.time(), **record})
            self._put(lesson, labels)
            if not lesson.taught and len(self._index.ids_labelled(labels[0])) > _MOST_KEPT:
                by_worth = sorted(map(_lesson, self._index.labelled(labels[0])), key=lambda one: one.worth)
                self._index.remove(one.id for one in by_worth[: _MOST_KEPT // 10] if one.id != id)
        return lesson

    def taught(self, keys: Iterable[str]) -> list[Lesson]:
        """The latest first."""
        found = {entry.id: entry for key in keys for entry in self._index.labelled(_label(key, "taught"))}
        return sorted(map(_lesson, found.values()), key=lambda lesson: -lesson.learnt)

    def any_taught(self) -> bool:
        return bool(self._index.labels("taught "))

    def filed(self, key: str, level: Level) -> list[Lesson]:
        return [*map(_lesson, self._index.labelled(_label(key, level)))]

    def like(self, goal: str, key: str, level: Level, limit: int, *, by_meaning: bool = True) -> list[Lesson]:
        """The likest, with those that have helped moved up. By words alone, no model is loaded."""
        if self._index.first_labelled(label := _label(key, level)) is None:
            return []
        ranking = self._index.scores(goal, label=label, by_meaning=by_meaning).ranking()
        found = [
            (_lesson(entry), score)
            for id, score in islice(ranking, 4 * limit)
            if (entry := self._index.get(id))
        ]
        return [lesson for lesson, _ in sorted(found, key=lambda one: -one[1] * (1 + one[0].worth))[:limit]]

    def judge(self, ids: Iterable[str], *, helped: bool) -> None:
        with self._index.transaction():
            for entry in filter(None, map(self._index.get, ids)):
                lesson = _lesson(entry)
                lesson.helped, lesson.failed = lesson.helped + helped, lesson.failed + (not helped)
                if not lesson.taught and lesson.failed >= lesson.helped + _MISSES_ALLOWED:
                    self._index.remove([entry.id])
                else:
                    self._put(lesson, entry.labels)

    def drop(self, lessons: Iterable[Lesson]) -> None:
        self._index.remove([lesson.id for lesson in lessons])

    def _put(self, lesson: Lesson, labels: tuple[str, ...]) -> None:
        text = (lesson.goal or lesson.text)[:5000]
        self._index.add([Entry(lesson.id, text, lesson.level, (), lesson.model_dump(), labels)])


def _label(key: str, shelf: str) -> str:
    return f"{shelf} {key!a}"


def _lesson(entry: Entry) -> Lesson:
    return Lesson.model_validate(entry.data)
