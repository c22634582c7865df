"""Ideas from a language model, which knows what the columns mean. Each is only a thing to be tried."""

import json
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

import ramify
from ramify.files.names import plain_identifier, unused_name
from ramify.models.protocol import is_small_model
from ramify.plurals import counted
from ramify.recipes.prediction.sheets import listed
from ramify.teams.automl.asking import why_not_ask, within
from ramify.teams.automl.problem.study import Study
from ramify.teams.automl.search.formulas import read_formula
from ramify.teams.automl.search.plans import SETTINGS, Idea, Plan, Preparation, usual_plan

_MARK = "(proposed)"


class Profile(BaseModel):
    """All that the model is told of the data. It is of the rows that the search may see."""

    aim: str
    columns: dict[str, str]
    """The most useful first, by names that are fit for a formula."""
    numbers: dict[str, str]
    lines: list[str]


class Proposals(BaseModel):
    ideas: list[Idea] = []
    plans: list[Plan] = []
    remark: str = ""


class _Features(BaseModel):
    formulas: list[str]


class _FewFeatures(BaseModel):
    formulas: list[str] = Field(min_length=1, max_length=3)


class _Blank(BaseModel):
    column: str
    value: float


class _Cleaning(BaseModel):
    drop: list[str]
    means_missing: list[_Blank]


class _Setting(BaseModel):
    name: str
    value: float


class _Choice(BaseModel):
    model: Literal[
        "boosted trees", "extra trees", "random forest", "linear model", "neural network", "kernel ridge"
    ]
    settings: list[_Setting]


class _Models(BaseModel):
    models: list[_Choice]


def profile_of(study: Study) -> Profile:
    rows = study.split.searched
    task = f"{len(study.classes)} classes" if study.classes else "a number"
    profile = Profile(aim=f"{study.target} ({task}, {len(rows)} rows)", columns={}, numbers={}, lines=[])
    for name in [*study.importances][:60]:
        alias, values = unused_name(plain_identifier(name)[:40], profile.columns), study.columns[name][rows]
        profile.columns[alias] = name
        if values.dtype == object:
            profile.lines.append(f"{alias}: text, {len(set(values))} different values")
        elif not (is_blank := np.isnan(values)).all():
            profile.numbers[alias] = name
            low, middle, high = np.nanpercentile(values, [0, 50, 100])
            unit = " (a date, in days)" * (study.kinds[name] == "date")
            profile.lines.append(
                f"{alias}{unit}: {low:.6g} to {high:.6g}, median {middle:.4g}, {is_blank.mean():.0%} empty"
            )
    return profile


@ramify.task(name="propose ideas")
async def propose(profile: Profile) -> Proposals:
    seconds = ramify.seconds_left()
    if why := why_not_ask(seconds, embedded_needs=240):
        return Proposals(remark=f"The language model was not asked for ideas, as {why}.")
    is_small = is_small_model(ramify.current_model())
    stages = [_few_features] if is_small else [_cleaning, _features, _models]
    made = await ramify.map(partial(_one_stage, profile, min(seconds / 5, 60)), stages)
    ideas, plans = [one for part in made for one in part.ideas], [one for part in made for one in part.plans]
    remarks = dict.fromkeys(part.remark for part in made if part.remark)
    remark = " ".join(
        [f"The language model proposed {counted(len(ideas) + len(plans), 'usable idea')}.", *remarks]
    )
    ramify.note(listed(one.text for one in ideas) or remark)
    return Proposals(ideas=ideas, plans=plans, remark=remark)


async def _one_stage(
    profile: Profile, seconds: float, stage: Callable[[Profile], Awaitable[Proposals]]
) -> Proposals:
    async def attempt() -> Proposals:
        try:
            return await stage(profile)
        except (ramify.ModelError, ramify.Rejected) as error:
            return Proposals(remark=f"A call to it failed: {str(error)[:200]}")

    return await within(seconds, attempt()) or Proposals(remark=f"It was stopped after {seconds:.0f} s.")


def _described(profile: Profile) -> str:
    return "\n".join([f"We predict {profile.aim}. The columns, the most useful first:", *profile.lines, ""])


async def _few_features(profile: Profile) -> Proposals:
    if len(profile.numbers) < 2:
        return Proposals()
    prompt = (
        f"Columns: {', '.join([*profile.numbers][:10])}\n"
        f"Write 3 formulas for new features that help to predict {profile.aim.rpartition(' (')[0]}. "
        "Each joins two columns with + - * or /, like weight / height."
    )
    return _as_ideas((await ramify.ask(prompt, output=_FewFeatures, max_tokens=90)).formulas, profile)


async def _features(profile: Profile) -> Proposals:
    prompt = (
        f"{_described(profile)}\nFrom what the columns mean, write up to 6 formulas for new features. "
        "Use only the number and date columns, numbers, + - * / < >, and log(a), sqrt(a), abs(a), min(a, b) "
        "and max(a, b)."
    )
    return _as_ideas((await ramify.ask(prompt, output=_Features)).formulas[:6], profile)


def _as_ideas(texts: list[str], profile: Profile) -> Proposals:
    """They are first tried together, since an experiment for each would be costly."""
    formulas = {text.strip(): read for text in texts if (read := read_formula(text, profile.numbers))}
    sets = [[*formulas]] * (len(formulas) > 1) + [[text] for text in formulas]
    return Proposals(
        ideas=[
            Idea(
                text=f"{listed(some)} {_MARK}", change=Preparation(formulas=[formulas[text] for text in some])
            )
            for some in sets
        ]
    )


async def _cleaning(profile: Profile) -> Proposals:
    prompt = (
        f"{_described(profile)}\nWhich columns are probably noise, and worth trying to drop? Which numbers "
        "probably stand for a missing value, such as a blood pressure of 0? Either list may be empty."
    )
    reply, ideas = await ramify.ask(prompt, output=_Cleaning), []
    dropped = [name for alias, name in profile.columns.items() if alias in reply.drop]
    if 0 < len(dropped) < len(profile.columns):
        ideas.append(Idea(text=f"without {listed(dropped, 3)} {_MARK}", change=Preparation(dropped=dropped)))
    named = (one for one in reply.means_missing if one.column in profile.numbers and math.isfinite(one.value))
    if blanks := {profile.numbers[one.column]: one.value for one in named}:
        said = listed(f"{blank:g} in {name}" for name, blank in blanks.items())
        ideas.append(Idea(text=f"{said} read as no value {_MARK}", change=Preparation(blanks=blanks)))
    return Proposals(ideas=ideas)


async def _models(profile: Profile) -> Proposals:
    spans = {
        model: {name: [one.low, one.high] for name, one in own.items()} for model, own in SETTINGS.items()
    }
    prompt = f"{_described(profile)}\nChoose up to 3 models and settings for it, from:\n{json.dumps(spans)}"
    plans = []
    for choice in (await ramify.ask(prompt, output=_Models)).models[:3]:
        own = SETTINGS[choice.model]
        known = (one for one in choice.settings if one.name in own and math.isfinite(one.value))
        plans.append(usual_plan(choice.model, **{one.name: own[one.name].held(one.value) for one in known}))
        plans[-1].ideas = [f"settings {_MARK}"]
    return Proposals(plans=plans)
