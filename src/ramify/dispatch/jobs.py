"""Putting a job together, from what was asked and from the run that it follows."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ramify.answer import Job, Turn, WebAccess
from ramify.dispatch.answers import recorded_answer
from ramify.errors import UsageError
from ramify.journal.opening import open_store
from ramify.journal.store import find_run, read_stored
from ramify.journal.summary import summarise
from ramify.journal.tree import Tree
from ramify.services.urls import holds_a_secret

_RANGES = {"depth": range(5), "breadth": range(1, 9)}
_WITH_A_LOGIN = re.compile(r"(?i)\bhttps?://[^\s/?#]*:[^\s/?#]*@")


@dataclass(frozen=True)
class FollowUp:
    job: Job
    team: str | None
    """The team, if the person named it."""
    model: str | None
    labels: Mapping[str, str]
    """The earlier run's."""


def follow_up(run_id: str, job: Job) -> FollowUp:
    """The job with the earlier run's turns, and with that run's files and options where it has none."""
    with open_store() as store:
        record = find_run(store, run_id)
        summary = summarise(store, record)
        tree = Tree(store.events(record.id))
        given = tree.root.stored_inputs if tree.root else record.inputs  # a fork may have edited them
        inputs = [json.loads(read_stored(store, stored)) for stored in given.values()]
    if not (inputs and isinstance(inputs[0], dict) and inputs[0].keys() >= {"goal", "paths", "earlier"}):
        raise UsageError(f"run {record.id} was not a team's job, so it cannot be followed up. Ask afresh.")
    answer = recorded_answer(summary)
    if answer is None:
        raise UsageError(
            f"run {record.id} has no answer to follow up (it is {summary.status}). "
            f"Finish it first: ramify resume {record.id}"
        )
    before = Job.model_validate(inputs[0])
    inherited = {
        "earlier": [*before.earlier, Turn(goal=before.goal, answer=answer)],
        "paths": job.paths or [Path(record.folder, path) for path in before.paths],
        "reading": job.reading if job.paths else before.reading | job.reading,
        "as_of": job.as_of or before.as_of,
        "mcp": job.mcp or before.mcp,
        "depth": before.depth if job.depth is None else job.depth,
        "breadth": before.breadth if job.breadth is None else job.breadth,
        "web": _web_after(before.web, job.web),
    }
    team = None if record.labels.get("chosen") else record.labels.get("team")
    return FollowUp(job.model_copy(update=inherited), team, tree.settings.get("model"), record.labels)


def _web_after(before: WebAccess | None, given: WebAccess | None) -> WebAccess | None:
    if before is None or given is None:
        return given or before
    search = before.search if given.search is None else given.search
    return given.model_copy(update={"search": search, "hosts": given.hosts or before.hosts})


def refuse_bad_job(job: Job) -> None:
    if not job.goal.strip():
        raise UsageError('the goal is empty. Say what you want, as in: ramify run "Total sales?" sales.csv')
    if holds_a_secret(job.goal):
        raise UsageError(
            "the goal holds a URL with a password or key, and a goal is recorded and sent to the model. "
            'Give the URL after it: ramify run "GOAL" URL'
        )
    _refuse_bad_text(job.goal, job.mcp or "")
    refuse_bad_paths(job.paths, job.out, "Check the path, and that the goal is in quotes.")
    if job.mcp is not None:
        from ramify.tools.mcp.config import read_servers

        read_servers(Path(job.mcp))
    for name, allowed in _RANGES.items():
        if (given := getattr(job, name)) is not None and given not in allowed:
            raise UsageError(
                f"the {name} cannot be {given}. Give a number from {allowed[0]} to {allowed[-1]}."
            )
    if job.web is not None:
        if _WITH_A_LOGIN.search(job.goal):
            raise UsageError(
                "the goal holds a web address with a password, and a goal is recorded and sent to the model. "
                "Save the page, and give it as a file."
            )
        refuse_bad_web(job.web, job.mcp)


def refuse_bad_web(web: WebAccess, mcp: str | None) -> None:
    from ramify.tools.browsing.addresses import exact_host
    from ramify.tools.browsing.engines import search_engine

    for host in web.hosts:
        exact_host(host)
    if web.search is not None:
        search_engine(web.search, mcp)
        _refuse_bad_text(web.search)


def refuse_bad_paths(paths: Sequence[Path], out: str | None, cure: str = "Check the path.") -> None:
    _refuse_bad_text(out or "", *map(str, paths))
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}. {cure}") from None
    if out is not None:
        nearest = next(path for path in (Path(out), *Path(out).parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UsageError(f"results cannot go in {out}: {nearest} is not a folder that you may write in.")


def _refuse_bad_text(*texts: str) -> None:
    for text in texts:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UsageError(f"{text!a} is not valid UTF-8. Retype it, or rename the file.") from None
