"""How a call of an API fails, when other arguments would not help."""

from ramify.errors import RamifyError


class ApiFailed(RamifyError):
    """An API could not be reached, took too long, or sent what cannot be taken."""
