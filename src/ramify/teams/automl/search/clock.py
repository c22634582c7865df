"""Sharing the time out, so that a limit ends in a finished model."""

import math
import time

import ramify

USUAL_SECONDS = 120
"""For the search and the final fit, when the run has no limit."""
_SECONDS_A_CELL = 1.5e-6
_SECONDS_A_PREDICTION = 3e-4


class Clock:
    """Read it only in plain `def` tasks, whose results are journalled with whatever it decided."""

    def __init__(self, seconds: float, cells: int, rows_to_predict: int) -> None:
        self.has_limit = math.isfinite(seconds)
        self.seconds = seconds if self.has_limit else USUAL_SECONDS
        self._end = math.inf if self.has_limit else time.monotonic() + USUAL_SECONDS
        predicting = rows_to_predict * _SECONDS_A_PREDICTION
        self.can_predict = not self.has_limit or predicting < self.seconds / 4
        writing = 1.5 + min(0.03 * self.seconds, 10) + cells * _SECONDS_A_CELL
        self._kept_back = writing + predicting * (self.can_predict and self.has_limit)

    def left(self) -> float:
        """For fitting, once the time to write the results is kept back."""
        return min(ramify.seconds_left(), self._end - time.monotonic()) - self._kept_back
