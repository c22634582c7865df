"""A measured share or mean with its 95% interval, as text."""

from collections.abc import Sequence

from ramify.improve.evaluation import statistics


def share(hits: int, total: int) -> str:
    if not total:
        return "none"
    estimate = statistics.share(hits, total)
    return f"{hits}/{total} = {estimate.value:.1%} ({estimate.low:.0%} to {estimate.high:.0%})"


def mean(values: Sequence[float]) -> str:
    """For two arms, give it each case's difference."""
    estimate = statistics.mean(values)
    return f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f}), n={len(values)}"
