"""The errors that every layer shares, sorted by who must act."""


class RamifyError(Exception):
    """An expected failure. Its message names the cause and the cure, so it needs no traceback."""


class UsageError(RamifyError):
    """The person or the program gave bad input."""


class ModelError(RamifyError):
    """A model, or the service behind it, could not answer."""


class RequestRefused(ModelError):
    """The model works, but not on this request. So other work goes on, and a ladder keeps the rung."""


class PromptTooLong(RequestRefused):
    """The prompt does not fit the model's context."""


class ReplyTruncated(RequestRefused):
    """The reply reached its token limit before it was complete."""


def is_an_outage(error: BaseException | None) -> bool:
    return isinstance(error, ModelError) and not isinstance(error, RequestRefused)
