"""What the steps do with each column of the sources."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Role = Literal["shown", "computed", "measured", "parsed", "deduplicated"]


@dataclass(frozen=True)
class Trace:
    """The source's column whose values a step's column has."""

    source: str
    column: str
    folded: bool = field(default=False, compare=False)
    """Their case has been changed on the way."""
    recoded: bool = field(default=False, compare=False)
    """Some of them have been replaced."""


@dataclass(frozen=True)
class Joint:
    """One side of a join."""

    ours: Trace
    theirs: Trace
    is_inner: bool


@dataclass
class Use:
    roles: set[Role] = field(default_factory=set)
    sought: list[str] = field(default_factory=list)
    """The texts that it may be compared with."""
    expected: list[str] = field(default_factory=list)
    """Those that it certainly is, though they may not be in it yet."""
    spread: set[str] = field(default_factory=set)
    """Those of them that decide what a cell holds, and not which rows are kept."""
    patterns: list[str] = field(default_factory=list)
    """Of LIKE."""
    minds_case: bool = False
    is_respelled: bool = False
    """A step gives each value one spelling, whatever its case."""


@dataclass
class Uses:
    traces: dict[str, dict[str, list[Trace]]] = field(default_factory=dict)
    """By the pipeline's name for a table, and then by column in lower case."""
    of: dict[Trace, Use] = field(default_factory=lambda: defaultdict(Use))
    joints: list[Joint] = field(default_factory=list)

    def note(self, traces: Iterable[Trace], role: Role) -> None:
        for trace in traces:
            self.of[trace].roles.add(role)

    def seek(self, traces: Iterable[Trace], texts: list[str], *, is_sure: bool, spread: bool = False) -> None:
        for trace in traces if texts else ():
            use = self.of[trace]
            use.sought += texts
            use.expected += texts * (is_sure and not trace.recoded)
            use.spread |= set(texts if spread else ())
            use.minds_case |= not trace.folded

    def join(self, ours: Iterable[Trace], theirs: list[Trace], *, is_inner: bool) -> None:
        for one, other in ((one, other) for one in ours for other in theirs if one.source != other.source):
            self.joints += [Joint(one, other, is_inner), Joint(other, one, is_inner)]
