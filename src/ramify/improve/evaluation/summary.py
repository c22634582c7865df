"""What an evaluation's attempts come to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from ramify.errors import UsageError
from ramify.improve.evaluation.results import Attempt
from ramify.improve.evaluation.statistics import Comparison, Estimate, compare, mean_score, pass_at
from ramify.journal.tree import Usage

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Summary:
    cases: int
    attempts: int
    passed: int
    score: Estimate
    pass_at: dict[int, Estimate]
    usage: Usage
    median_seconds: float


def summarise(attempts: Sequence[Attempt]) -> Summary:
    cases = _by_case(attempts).values()
    repeats = min(map(len, cases))
    return Summary(
        cases=len(cases),
        attempts=len(attempts),
        passed=sum(one.passed for one in attempts),
        score=mean_score([fmean(one.score for one in own) for own in cases]),
        pass_at={
            k: mean_score([pass_at(k, sum(one.passed for one in own), len(own)) for own in cases])
            for k in sorted({1, 2, 3, 5, 10, repeats})
            if k <= repeats
        },
        usage=_total([one.usage for one in attempts]),
        median_seconds=median(one.usage.seconds for one in attempts),
    )


def paired(new: Sequence[Attempt], old: Sequence[Attempt]) -> Comparison:
    """On the cases that have the same id and goal in both."""
    ours, theirs = _by_case(new), _by_case(old)
    if not (shared := [case for case in ours if case in theirs]):
        raise UsageError("the two evaluations have no case in common. Run both on the same file of cases.")
    return compare(*([fmean(one.score for one in side[case]) for case in shared] for side in (ours, theirs)))


def _by_case(attempts: Sequence[Attempt]) -> dict[tuple[str, str], list[Attempt]]:
    cases = defaultdict(list)
    for attempt in attempts:
        cases[attempt.case, attempt.goal].append(attempt)
    return cases


def _total(usages: list[Usage]) -> Usage:
    costs = [one.cost for one in usages if one.cost is not None]
    counters = {name: sum(vars(one)[name] for one in usages) for name in vars(Usage()) if name != "cost"}
    return Usage(**counters, cost=sum(costs) if len(costs) == len(usages) else None)
