"""What became of each injected fault."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["mended", "caught", "reached", "not injected"]


@dataclass(frozen=True)
class Injection:
    fault: str
    case: int
    """The place of its case in the list."""
    outcome: Outcome
    """`mended`: the result is the clean run's. `caught`: the run failed, asked, or gave a warning.
    `reached`: the result is another, and nothing says so. `not injected`: the run had no place for it."""
    agent: str = ""
    change: str = ""
    run: str = ""
    step: str = ""
    """The key of the agent's first model call whose reply is not the clean run's, if there is one."""


@dataclass(frozen=True)
class FaultReport:
    injections: list[Injection]
    clean_runs: list[str]
    """The id of each case's run with no fault."""
    alarmed: list[int]
    """The cases whose clean run failed, asked or gave a warning."""

    def count(self, *outcomes: Outcome) -> int:
        return sum(injection.outcome in outcomes for injection in self.injections)

    def __str__(self) -> str:
        columns: tuple[Outcome, ...] = ("mended", "caught", "reached", "not injected")
        counts = Counter((injection.fault, injection.outcome) for injection in self.injections)
        faults = dict.fromkeys(injection.fault for injection in self.injections)
        rows = [
            ("fault", *columns),
            *((fault, *(counts[fault, outcome] for outcome in columns)) for fault in faults),
            ("all", *map(self.count, columns)),
        ]
        lines = [f"{name:<22}" + "".join(f"{cell:>14}" for cell in cells) for name, *cells in rows]
        lines.append(f"{len(self.alarmed)} of {len(self.clean_runs)} clean runs raised an alarm.")
        lines += [
            f"Reached the answer: {one.fault} in {one.agent}, {one.change} (ramify show {one.run})"
            for one in self.injections
            if one.outcome == "reached"
        ]
        return "\n".join(lines)
