"""Arguments that the journal does not hold: a connection, an open database, a function."""

from collections.abc import Mapping
from inspect import Parameter
from typing import Annotated, TypeVar

T = TypeVar("T")

_LIVE = object()

Live = Annotated[T, _LIVE]
"""It is no part of the step's key, so other arguments must tell calls apart. The step is not moved."""


def live_among(parameters: Mapping[str, Parameter]) -> tuple[str, ...]:
    marks = {name: getattr(one.annotation, "__metadata__", ()) for name, one in parameters.items()}
    return tuple(name for name, found in marks.items() if any(mark is _LIVE for mark in found))
