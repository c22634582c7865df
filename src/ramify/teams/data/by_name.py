"""The data team on a road that the person chose, for when its own rule would take another."""

from typing import Literal

import ramify
from ramify.teams.data.lead import take_road


@ramify.task(name="data team")
async def query(job: ramify.Job) -> ramify.Answer:
    return await take_road(job, "query")


@ramify.task(name="data team")
async def pipeline(job: ramify.Job) -> ramify.Answer:
    return await take_road(job, "pipeline")


@ramify.task(name="data team")
async def analysis(job: ramify.Job) -> ramify.Answer:
    return await take_road(job, "analysis")


def fits(job: ramify.Job) -> Literal["none"]:
    """They are taken only by name."""
    return "none"
