"""Starting runs, and steering them."""

from fastapi import APIRouter

from ramify.server.orders import Fork, Rerun, Resume, Start, Strict
from ramify.server.services import Served
from ramify.server.views import View

router = APIRouter(prefix="/api/runs", tags=["Steering"])


class Begun(View):
    run: str


class Reply(Strict):
    question: str
    """Its id."""
    text: str
    """For an approval, `yes` or `no`."""
    attended: bool = False
    """As for a resume, if the run is paused."""


class Branch(Strict):
    node: str | None = None
    """Its key. With none, the whole run stops, and can be resumed."""


@router.post("", status_code=201)
async def start_run(served: Served, order: Start) -> Begun:
    """It answers as soon as the run has begun."""
    return Begun(run=await served.runners.start(order))


@router.post("/{run}/answers", status_code=204)
async def answer_question(served: Served, run: str, reply: Reply) -> None:
    """A run that is going takes the answer where it is. A paused one is resumed."""
    await served.steering.answer(run, reply.question, reply.text, attended=reply.attended)


@router.post("/{run}/cancel", status_code=204)
async def cancel_branch(served: Served, run: str, branch: Branch | None = None) -> None:
    """The node's caller is told that it was rejected, and goes on as it would after a failed check."""
    await served.steering.cancel(run, branch.node if branch else None)


@router.post("/{run}/resume")
async def resume_run(served: Served, run: str, order: Resume | None = None) -> Begun:
    return Begun(run=await served.steering.resume(run, order or Resume()))


@router.post("/{run}/forks", status_code=201)
async def fork_run(served: Served, run: str, order: Fork) -> Begun:
    """A new run with one node edited. Only what depends on that node runs again."""
    return Begun(run=await served.steering.fork(run, order))


@router.post("/{run}/reruns", status_code=201)
async def rerun_recipe(served: Served, run: str, order: Rerun) -> Begun:
    """A new run of this one's recipe, on the same or new files."""
    return Begun(run=await served.steering.rerun(run, order))


@router.delete("/{run}", status_code=204)
async def delete_run(served: Served, run: str) -> None:
    """Its results and its recipe stay where they were written."""
    served.steering.delete(run)
