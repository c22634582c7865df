"""Reading runs: the list, a run, its tree and its nodes."""

from typing import Annotated

from fastapi import APIRouter, Query

from ramify.dispatch.results import Result, result_of
from ramify.server import views
from ramify.server.comparing import compare
from ramify.server.outline import Folding
from ramify.server.services import Served

router = APIRouter(prefix="/api/runs", tags=["Reading"])

At = Annotated[int | None, Query(ge=0, description="As it stood after the event with this number.")]


class RunList(views.View):
    runs: list[views.ListedRun]


@router.get("")
async def list_runs(served: Served, limit: Annotated[int, Query(ge=1, le=10_000)] = 100) -> RunList:
    """The newest first, wherever they were started."""
    return RunList(runs=served.reader.runs(limit))


@router.get("/{run}")
async def get_run(served: Served, run: str) -> views.RunView:
    shown = served.reader.glance(run).run()
    if shown.status == "interrupted" and shown.run in served.runners.awaited:
        shown.status = "running"
    shown.problem = served.runners.mishaps.get(shown.run) or shown.problem
    return shown


@router.get("/{run}/result")
async def get_result(served: Served, run: str) -> Result:
    """The object that `ramify run --json` prints. Until the run ends, its status is `running`."""
    return result_of(served.reader.glance(run).summary)


@router.get("/{run}/nodes", include_in_schema=False)
async def list_nodes(
    served: Served,
    run: str,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    around: Annotated[str | None, Query(description="In place of `offset`, centre on this key.")] = None,
    depth: Annotated[int | None, Query(ge=0, description="How many levels are open.")] = None,
    toggled: Annotated[str, Query(description="Keys, with commas, that `depth` has the wrong way.")] = "",
    find: Annotated[str, Query(description="Only the nodes that mention this, and those above.")] = "",
    at: At = None,
) -> views.Rows:
    """A stretch of the tree, parents first."""
    folding = Folding(depth, frozenset(filter(None, toggled.split(","))), find.strip())
    return served.reader.glance(run, at).rows(folding, offset, limit, around)


@router.get("/{run}/nodes/{key}", include_in_schema=False)
async def get_node(served: Served, run: str, key: str, whole: bool = False, at: At = None) -> views.NodeView:
    """With `whole`, it has values over 2 MB, and the probabilities of a reply's tokens."""
    return (await served.reader.study(run, at)).node(key, whole=whole)


@router.get("/{run}/comparison/{other}", include_in_schema=False)
async def compare_runs(served: Served, run: str, other: str) -> views.Comparison:
    return compare(await served.reader.study(run), await served.reader.study(other))
