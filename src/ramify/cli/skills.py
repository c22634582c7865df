"""`ramify skills`: save a solved run as plain Python, and find the chains of calls that recur."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_command
from ramify.cli.output import print_json, print_notice
from ramify.errors import UsageError
from ramify.harmless import harmless
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.journal.store import Store
    from ramify.recall.chains.mining import Found
    from ramify.recall.chains.skill import Skill

_SECONDS = 30


def add_parser(subparsers: Subparsers) -> None:
    summary = "turn runs into skills that need no model"
    group = subparsers.add_parser("skills", help=summary, description=f"{summary.capitalize()}.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    save = add_command(commands, "save", "save a solved run as a skill in plain Python")
    save.add_argument("run", metavar="RUN", help="a run's id, or the start of it")
    save.add_argument("folder", type=Path, metavar="DIR", help="the skill is written to DIR/NAME")
    save.add_argument("--name", help="lower-case letters, digits and hyphens (default: from its calls)")
    save.set_defaults(handler=_save)
    find = add_command(commands, "find", "list the chains of tool calls that agents keep making")
    find.add_argument("--agent", metavar="NAME", help="only this agent's")
    find.add_argument("--out", type=Path, metavar="DIR", help="save each as a skill in this folder")
    find.set_defaults(handler=_find)


def _save(args: argparse.Namespace) -> int:
    from ramify.dispatch.answers import read_answer
    from ramify.journal.opening import open_store
    from ramify.journal.store import find_run
    from ramify.recall.chains.chain_skill import skill_of
    from ramify.recall.chains.skill import write_skill
    from ramify.recall.chains.solved import output_of, solution

    with open_store() as store:
        record = find_run(store, args.run)
        answer = read_answer(output_of(store, record))
        if answer is not None and answer.recipe is not None:
            skill, folder = _save_recipe(Path(record.folder, answer.recipe), args.folder, args.name)
        else:
            skill = skill_of(store, solution(store, record), args.name)
            folder = write_skill(skill, args.folder)
    if args.json:
        print_json({"run": record.id, **_saved(skill, folder)})
    else:
        _say_saved(skill, folder)
    return 0


def _save_recipe(file: Path, within: Path, name: str | None) -> tuple["Skill", Path]:
    from ramify.recall.chains.recipe_skill import RECIPE_FOLDER, recipe_skill
    from ramify.recall.chains.skill import write_skill
    from ramify.recipes.pipelines import Pipeline, write_pipeline
    from ramify.recipes.prediction.recipe import Predictor
    from ramify.recipes.recipe_file import RECIPE_NAME, write_recipe
    from ramify.recipes.rerunning import read_any

    if isinstance(recipe := read_any(file), Predictor):
        raise UsageError(f"a model is not saved as a skill. To use it: ramify rerun {file} NEW_FILE")

    def copy_recipe(folder: Path) -> None:
        if isinstance(recipe, Pipeline):
            write_pipeline(recipe, folder / RECIPE_FOLDER)
        else:
            write_recipe(recipe, folder / RECIPE_FOLDER / RECIPE_NAME)

    asks = isinstance(recipe, Pipeline) and any(step.ask for step in recipe.steps)
    skill = recipe_skill(recipe.goal.strip() or "recipe", recipe.inputs, name, asks_a_model=asks)
    return skill, write_skill(skill, within, copy_recipe)


def _find(args: argparse.Namespace) -> int:
    from ramify.journal.opening import open_store
    from ramify.recall.chains.finding import recurring
    from ramify.recall.chains.mining import LEAST_SUPPORT

    with open_store() as store:
        chains = [_listed(store, found, args) for found in recurring(store, args.agent, seconds=_SECONDS)]
    if args.json:
        print_json({"chains": chains})
    elif not chains:
        who = "no agent has" if args.agent is None else f"no agent called {args.agent!r} has"
        print_notice(f"In the latest runs, {who} made the same chain of calls for {LEAST_SUPPORT} goals.")
    return 0


def _listed(store: "Store", found: "Found", args: argparse.Namespace) -> dict[str, Any]:
    from ramify.recall.chains.chain_skill import skill_of
    from ramify.recall.chains.skill import write_skill
    from ramify.recall.chains.wording import Wording

    chain, saved = found.chain, None
    calls = Wording(chain).lines()
    if not args.json:
        seen = f"{counted(chain.support, 'goal')}, {chain.held_out} held out"
        print(harmless(f"{chain.name}({', '.join(p.name for p in chain.parameters)})  {chain.agent}: {seen}"))
        print(*(harmless(f"  {line:.200}") for line in calls), sep="\n")
    if args.out is not None:
        skill = skill_of(store, found)
        try:
            saved = _saved(skill, folder := write_skill(skill, args.out))
        except UsageError as error:
            if not (args.out / skill.name).exists():
                raise
            print_notice(f"Not saved: {error}")
        else:
            if not args.json:
                _say_saved(skill, folder)
    return {
        **chain.model_dump(include={"name", "agent", "support", "held_out"}),
        "parameters": [parameter.name for parameter in chain.parameters],
        "calls": calls,
        "skill": saved,
    }


def _saved(skill: "Skill", folder: Path) -> dict[str, Any]:
    task = f"{skill.module}:{skill.function}"
    return {"name": skill.name, "folder": str(folder), "task": task, "notes": [*skill.notes]}


def _say_saved(skill: "Skill", folder: Path) -> None:
    print(harmless(f"Saved {skill.function} in {folder / skill.module}.py"), flush=True)
    for note in skill.notes:
        print_notice(f"- {note}")
