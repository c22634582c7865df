"""How sure a measured share or mean is."""

import math
import random
from collections.abc import Sequence
from statistics import fmean


def share(hits: int, total: int) -> str:
    """A share with its 95% Wilson interval."""
    if not total:
        return "none"
    p, z = hits / total, 1.96
    centre, scale = p + z * z / (2 * total), 1 + z * z / total
    spread = z * math.sqrt(p * (1 - p) / total + z * z / (4 * total * total))
    low, high = max((centre - spread) / scale, 0.0), (centre + spread) / scale
    return f"{hits}/{total} = {p:.1%} ({low:.0%} to {high:.0%})"


def mean(values: Sequence[float]) -> str:
    """A mean with its 95% bootstrap interval. For two arms, give it each case's difference."""
    draw = random.Random(0)
    means = sorted(fmean(draw.choices(values, k=len(values))) for _ in range(2000))
    return f"{fmean(values):.3f} ({means[50]:.3f} to {means[1949]:.3f}), n={len(values)}"
