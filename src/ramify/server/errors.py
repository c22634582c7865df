"""Bad requests that have a status of their own."""

from ramify.errors import UsageError


class NotFound(UsageError):
    """There is no such run, node, file or upload."""


class TooLarge(UsageError):
    """A request is past a stated limit."""


class Conflict(UsageError):
    """The run is not in the state that the request needs."""
