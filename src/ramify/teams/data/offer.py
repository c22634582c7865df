"""How much of a job is the data team's. It is a plain rule, so that choosing a team costs no model call."""

from typing import Literal

import ramify
from ramify.files import holds_only_documents
from ramify.files.sorting import sort_paths
from ramify.goals import orders_writing


def fits(job: ramify.Job) -> Literal["all", "part", "none"]:
    """Files that it cannot read are its own too, as it can say what is wrong with them."""
    if not job.paths or holds_only_documents(job.paths):
        return "none"
    if (found := sort_paths(job.paths)).documents:
        return "part" if found.tables else "none"
    return "part" if orders_writing(job.goal) or job.web else "all"
