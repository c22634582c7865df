"""How a call of an API fails, when other arguments would not help."""

from ramify.errors import RamifyError, UsageError


class ApiFailed(RamifyError):
    """An API could not be reached, took too long, or sent what cannot be taken."""


class ApiNotSetUp(UsageError):
    """A call needs credentials or an address that the person has not given, or has given wrongly."""
