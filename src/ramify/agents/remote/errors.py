"""How a remote agent fails."""

from ramify.errors import RamifyError


class RemoteFailed(RamifyError):
    """A remote agent gave no result, refused a request or broke the protocol."""


class Unreachable(RemoteFailed):
    """It may answer a moment later."""
