"""The tree of experiments: kinds of model at the top, and below each its cleaning, features and tuning."""

import ramify
from ramify.agents.tree_search import tree_search
from ramify.plurals import counted
from ramify.teams.automl.search.catalogue import next_plans
from ramify.teams.automl.search.lab import Result, current_lab
from ramify.teams.automl.search.plans import Idea, Plan

_MOST_TRIALS = 2000
_START = Plan(model="constant guess")


@ramify.task(name="experiment")
def experiment(problem: str, plan: Plan) -> Result | None:
    """None when the search should end."""
    lab = current_lab.get()
    if lab.results and (lab.time_to_search() < lab.clock.seconds / 100 or _is_stale()):
        ramify.note(
            "not run, as " + ("nothing improves" if _is_stale() else "the time is needed for the final fit")
        )
        return None
    if result := lab.run(plan):
        ramify.note(f"{result.loss / lab.constant_loss:.1%} of a constant guess's loss: {plan.title}")
    return result


@ramify.task(name="search")
async def search(problem: str, first: list[Plan], ideas: list[Idea], proposed: list[Idea]) -> list[Result]:
    """In the order in which they ended."""
    lab = current_lab.get()

    async def expand(plan: Plan) -> list[Plan]:
        return first if plan is _START else next_plans(plan, ideas, proposed)

    async def score(plan: Plan) -> float:
        if plan is _START:
            return -lab.constant_loss
        result = lab.results.get(plan.key) or await experiment(problem, plan)
        if result is None:
            raise ramify.BudgetExceeded("the search is over.")
        return -lab.results.setdefault(plan.key, result).loss

    trials = await tree_search(
        _START, expand, score, trials=_MOST_TRIALS, concurrency=lab.cores, exploration=0.3
    )
    if not lab.results:
        raise ramify.RamifyError(
            f"No model could be fitted: {next(one.error for one in trials if one.error)}"
        )
    ramify.note(counted(len(lab.results), "experiment"))
    return [*lab.results.values()]


def _is_stale() -> bool:
    """A search that was given a limit may use it, so it has more patience."""
    lab = current_lab.get()
    losses, patience = [one.loss for one in lab.results.copy().values()], 150 if lab.clock.has_limit else 40
    is_perfect = len(losses) >= 10 and min(losses) <= 1e-5 * lab.constant_loss
    return is_perfect or (
        len(losses) > patience and min(losses[-patience:]) >= 0.997 * min(losses[:-patience])
    )
