"""What a feature is called, and the scale on which it is compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Statistic:
    words: str
    unit: str = ""
    """`{}` stands for the sensor's own unit, `{1}` for that per second, and `{2}` per second squared."""
    floor: float = 0.0
    """If not 0, values above this are compared by their ratio: stillness and running differ 1000-fold."""
    is_plain: bool = False
    """Whether a reader could see it in a plot of the signal. Explanations prefer those."""


Measures: TypeAlias = Iterator[tuple[Statistic, Floats]]


@dataclass(frozen=True)
class Feature:
    name: str
    unit: str
    floor: float
    turns: bool
    """Whether it changes when the device is worn another way round."""
    is_plain: bool


def ratio(above: Floats, below: Floats) -> Floats:
    """0 where a signal is flat."""
    return above / (below + np.float32(1e-12))


def entropy(shares: Floats) -> Floats:
    """From 0, when one share is the whole, to 1, when all are equal."""
    nats: Floats = -dot(shares, np.log(shares + np.float32(1e-12)))
    return nats / np.float32(np.log(shares.shape[-1]))


def dot(left: Floats, right: Floats) -> Floats:
    summed: Floats = np.einsum("...i,...i->...", left, right)
    return summed


def mean(values: Floats) -> Floats:
    """Along the last axis. Several times faster than `ndarray.mean` on short rows."""
    summed: Floats = np.einsum("...i->...", values)
    return summed / np.float32(values.shape[-1])
