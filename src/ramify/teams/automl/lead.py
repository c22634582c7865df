"""The team's steps, in order."""

import importlib
from pathlib import Path

import ramify
from ramify.extras import require_extra
from ramify.folders import home_folder
from ramify.kernel.context import off_the_loop
from ramify.recipes.prediction.sheets import Sheet, listed, read_sheets
from ramify.teams.automl.problem.target import Target, find_column, read_target


async def lead(job: ramify.Job) -> ramify.Answer:
    require_extra("automl", "Training a model")
    if not job.paths:
        raise ramify.UsageError('There is no table to learn from. Give one: ramify run "Predict price" FILE')
    sheets = await off_the_loop(read_sheets, job.paths, job.reading)
    name, why = await find_column(job.goal, sheets)
    target = await off_the_loop(read_target, job.goal, sheets, name, why)
    return await _build(job, target, [sheet for sheet in sheets if sheet.name != target.sheet.name])


async def _build(job: ramify.Job, target: Target, others: list[Sheet]) -> ramify.Answer:
    """scikit-learn takes seconds to load, so a goal that is refused never waits for it."""
    from ramify.teams.automl.fitting.training import on_one_thread_each
    from ramify.teams.automl.problem.study import study_of
    from ramify.teams.automl.report.publishing import Member, publish, refuse_others_files
    from ramify.teams.automl.search.catalogue import first_plans, ideas_for
    from ramify.teams.automl.search.finishing import choose_members, refit
    from ramify.teams.automl.search.lab import Lab, current_lab
    from ramify.teams.automl.search.proposing import profile_of, propose
    from ramify.teams.automl.search.searching import search

    out = job.out or str(home_folder() / "automl" / ramify.run_id())
    refuse_others_files(Path(out), job.paths)
    study = await off_the_loop(study_of, job.goal, target, ramify.seconds_left())
    ramify.note(f"predicting {study.target} from {len(study.kinds):,} columns of {len(study.y):,} rows")
    like = [one for one in others if all(map(one.find, study.kinds)) and len(one)]
    unlabelled = next(iter(like), target.unlabelled)
    if unused := [one.name for one in others if one is not unlabelled]:
        study.warnings.append(f"Not used: {listed(unused)}. To learn from several tables, join them first.")
    can_boost = await off_the_loop(_loads, "xgboost")
    if not can_boost:
        study.warnings.append(
            "XGBoost cannot be loaded, so no boosted trees were tried. On macOS: brew install libomp"
        )
    proposals = await propose(profile_of(study))
    lab = Lab(study, unlabelled, ramify.seconds_left())
    first = [*first_plans(study, lab.clock.seconds), *proposals.plans]
    first = [plan for plan in first if lab.can_afford(plan) and (can_boost or plan.model != "boosted trees")]
    token = current_lab.set(lab)
    try:
        with on_one_thread_each():
            results = await search(lab.problem, first, ideas_for(study), proposals.ideas)
            chosen = await choose_members(lab.problem, results)
            queue = [chosen[0], *sorted(chosen[1:], key=lambda one: -one[0].seconds)]
            fitted = await ramify.map(
                lambda one: refit(lab.problem, one[0], one is chosen[0]), queue, concurrency=lab.cores
            )
        members = [
            Member(result=result, weight=weight, fitted=made)
            for (result, weight), made in zip(queue, fitted, strict=True)
            if made
        ]
        return await publish(job, out, members, results, proposals.remark)
    finally:
        current_lab.reset(token)


def _loads(library: str) -> bool:
    try:
        importlib.import_module(library)
    except (ImportError, ValueError):  # XGBoost's own error is a ValueError
        return False
    return True
