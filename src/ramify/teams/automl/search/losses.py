"""What the search minimises. It would overfit the jumps in F1 or accuracy, so a smooth loss stands in."""

import numpy as np

from ramify.recipes.prediction.inputs import Array


def loss_of(metric: str, targets: Array, estimates: Array) -> float:
    """For classes, `targets` has a 1 in the column of each row's class."""
    if metric == "log_loss":
        return float(-(targets * np.log(estimates.clip(1e-15))).sum() / len(targets))
    if metric == "rmsle":
        targets, estimates = np.log1p(targets), np.log1p(estimates.clip(0))
    errors = targets - estimates
    return float((np.abs(errors) if metric == "mae" else errors**2).sum() / len(targets))
