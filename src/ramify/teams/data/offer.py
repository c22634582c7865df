"""How much of a job is the data team's. It is a plain rule, so that choosing a team costs no model call."""

import re
from typing import Literal

import ramify
from ramify.files import holds_only_documents

_ORDER_TO_MAKE = re.compile(
    r"(^|[.;,] |\band |\bthen )(please |can you |could you )?"
    r"((translate|draft) (an?|the|it|them|this|these|me)|"
    r"(write|make|create) (me |us )?an? (\w+ ){0,2}"
    r"(email|letter|memo|note|paragraph|script))\b",
    re.IGNORECASE,
)


def fits(job: ramify.Job) -> Literal["all", "part", "none"]:
    """Files that it cannot read are its own too, as it can say what is wrong with them."""
    if not job.paths or holds_only_documents(job.paths):
        return "none"
    return "part" if _ORDER_TO_MAKE.search(job.goal.strip()) else "all"
