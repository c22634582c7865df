"""The team's door. Every run imports it, so it loads the rest only for a job that is the team's."""

from typing import Literal

import ramify
from ramify.goals import orders_writing


def fits(job: ramify.Job) -> Literal["all", "part", "none"]:
    """A plain rule, so that choosing a team costs no model call."""
    if not job.paths and job.web is None:
        return "none"
    from ramify.files.sorting import sort_paths

    found = sort_paths(job.paths)
    if not found.documents and job.web is None:
        return "none"
    return "part" if found.tables or orders_writing(job.goal) else "all"


@ramify.task(name="research team")
async def answer_from_documents(job: ramify.Job) -> ramify.Answer:
    """Answers a question from the person's documents, with quotes. Give it only the question."""
    from ramify.teams.research.lead import study
    from ramify.teams.research.publishing import publish

    return await publish(await study(job), job)
