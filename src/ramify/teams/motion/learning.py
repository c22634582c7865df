"""Learning a knowledge base, or adding to one."""

import os
from collections import Counter
from pathlib import Path

import ramify
from ramify.plurals import counted
from ramify.teams.motion.inputs import Inputs
from ramify.teams.motion.knowledge import Knowledge, storage
from ramify.teams.motion.offer import MANIFEST
from ramify.teams.motion.report import write_pairs
from ramify.teams.motion.results import Learning
from ramify.teams.motion.teaching import teach

_HARD_BELOW = 0.85


@ramify.task(name="learn activities")
def learn(
    inputs: Inputs, out: str, add: bool, replace: bool, slow_down: bool, window: float | None
) -> Learning:
    folder = Path(out)
    _refuse_bad_folder(folder, add, replace)
    taught = None if add else teach(inputs.found.recordings, None, window, inputs.place, inputs.remarks)
    with storage.writing(folder):
        old = storage.load(folder) if (folder / MANIFEST).exists() and not replace else None
        if taught is None:
            taught = teach(inputs.found.recordings, old, window, inputs.place, inputs.remarks)
            if old and taught.rate < old.rate and not slow_down:
                raise ramify.UsageError(
                    f"These recordings have {taught.rate:g} samples a second, and {folder} has "
                    f"{old.rate:g}. Adding them would slow all its examples for good. Give --slow-down to "
                    "accept that."
                )
        elif old is not None and not _held(old) <= _held(taught):
            raise ramify.UsageError(
                f"{folder} is a knowledge base with other examples. Give --add to keep them, "
                "--replace to drop them, or another --out."
            )
        kept = sum(len(sensor.derived.rules) for sensor in taught.sensors.values())
        computed = sum(len(sensor.pairs()) for sensor in taught.sensors.values()) - kept
        ramify.note(f"{counted(computed, 'rule')} to compute, {kept:,} kept")
        trials = storage.read_manifest(folder).trials if old and old.activities == taught.activities else []
        storage.save(taught, folder, trials)
        pairs = write_pairs(taught, folder)
    return _summary(taught, inputs, [str(folder), str(pairs)], computed, kept)


def _refuse_bad_folder(folder: Path, add: bool, replace: bool) -> None:
    if add and replace:
        raise ramify.UsageError("--add keeps the knowledge base and --replace drops it. Give only one.")
    if add:
        storage.read_manifest(folder)
    elif os.path.lexists(folder) and not (folder / MANIFEST).exists():
        left_by_a_crash = (".", "arrays-")
        if not folder.is_dir() or any(not file.name.startswith(left_by_a_crash) for file in folder.iterdir()):
            raise ramify.UsageError(
                f"{folder} holds other things. A knowledge base needs a folder of its own."
            )


def _held(knowledge: Knowledge) -> set[tuple[object, ...]]:
    examples = (sensor.examples for sensor in knowledge.sensors.values())
    return {pair for one in examples for pair in zip(one.keys(), one.activities.tolist(), strict=True)}


def _summary(knowledge: Knowledge, inputs: Inputs, files: list[str], computed: int, kept: int) -> Learning:
    windows: Counter[str] = Counter()
    people = {name: knowledge.subjects_of(name) for name in knowledge.activities}
    accuracy: dict[tuple[str, str], float] = {}
    for sensor in knowledge.sensors.values():
        windows |= Counter(sensor.examples.activities.tolist())
        for pair, rule in sensor.derived.rules.items():
            accuracy[pair] = max(accuracy.get(pair, 0), rule.accuracy)
    warnings = inputs.warnings()
    if alone := [activity for activity, names in people.items() if len(names) == 1]:
        which = "Each activity has" if len(alone) == len(people) else f"{', '.join(alone)}: there is"
        warnings.append(
            f"{which} only one subject, so the rules were checked on other periods of that person."
        )
    if len(people) == 1:
        warnings.append("Labelling needs two activities. Bring in another with --add.")
    return Learning(
        text=(
            f"The knowledge base has {counted(len(people), 'activity', 'activities')} from "
            f"{counted(len(knowledge.subjects), 'subject')}, on {', '.join(knowledge.sensors)}, "
            f"in windows of {knowledge.seconds:.3g} s at {knowledge.rate:g} Hz. "
            f"Rules for pairs: {computed:,} computed, {kept:,} kept."
        ),
        table=ramify.ResultTable(
            columns=["activity", "windows", "subjects"],
            rows=[[activity, windows[activity], len(names)] for activity, names in people.items()],
        ),
        evidence=[
            *(
                ramify.Evidence(
                    kind="hard to tell apart", text=f"{a} and {b}: {share:.0%} right when held out"
                )
                for (a, b), share in sorted(accuracy.items(), key=lambda item: item[1])[:5]
                if share < _HARD_BELOW
            ),
            *(ramify.Evidence(kind="reading", text=note) for note in inputs.found.notes),
        ],
        warnings=warnings,
        files=files,
        activities={activity: windows[activity] for activity in people},
        sensors=list(knowledge.sensors),
        subjects=knowledge.subjects,
        rules_computed=computed,
        rules_kept=kept,
    )
