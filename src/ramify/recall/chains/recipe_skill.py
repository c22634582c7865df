"""The skill that reruns the recipe which a team left."""

from collections.abc import Sequence

from ramify.recall.chains.names import identifier
from ramify.recall.chains.skill import Skill, as_code, docstring, module_name, shortened, skill_name
from ramify.recall.chains.wording import literal

RECIPE_FOLDER = "recipe"
_SOURCE = '''\
"""A Ramify skill, which reruns the recipe beside it. You may edit both."""

from pathlib import Path

import ramify
from ramify.recipes.rerunning import rerun

RECIPE = Path(__file__).absolute().parent / "{folder}" / "recipe.toml"
GOAL = {goal}
INPUTS: list[str] = {inputs}


@ramify.task
async def {function}(
    paths: list[Path] | None = None, values: dict[str, str] | None = None, out: str | None = None
) -> ramify.Answer:
{docstring}
    files = paths or [Path(path) for path in INPUTS]
    if not files:
        raise ramify.Rejected("give the paths of the tables to read.")
    return await rerun(ramify.Job(goal=GOAL, paths=files, out=out), RECIPE, values or {{}})
'''


def recipe_skill(goal: str, inputs: Sequence[str], name: str | None, *, asks_a_model: bool) -> Skill:
    name = skill_name(name, " ".join(goal.split()[:8]))
    function = identifier(name, ["rerun"])
    description = f"Reruns a checked recipe, on the same or new tables, for the goal: {shortened(goal, 600)}"
    is_remote = any("://" in path for path in inputs)
    notes = [f"Its inputs were URLs, so give it `paths`, or use `ramify rerun {RECIPE_FOLDER}`."] * is_remote
    notes += ["A step of its pipeline asks a model about values that it has not seen."] * asks_a_model
    return Skill(
        name=name,
        description=description,
        module=module_name(function, []),
        function=function,
        source=_SOURCE.format(
            folder=RECIPE_FOLDER,
            goal=literal(goal),
            inputs=literal([] if is_remote else [*inputs]),
            function=function,
            docstring=docstring(description, " " * 4),
        ),
        example='paths=["tables"]' if is_remote else "",
        sections={
            "What it does": [
                f"It reruns `{RECIPE_FOLDER}/recipe.toml`, with its checks, for {as_code(goal)}."
            ],
            "Parameters": [
                "- `paths`: files or folders, in place of those that the run read",
                "- `values`: a query's parameters by name, as for `ramify rerun --set`",
                "- `out`: a folder for the results",
            ],
            "Result": ["A `ramify.Answer`. If a check fails, `answered` is false and `text` says why."],
        },
        notes=notes,
    )
