"""The team's door for `ramify run`: it labels, and the data team answers questions on the segments."""

import shlex
from pathlib import Path

import ramify
from ramify.folders import home_folder
from ramify.teams.motion.offer import ASKS_FOR_LABELS, MANIFEST, knowledge_bases
from ramify.teams.motion.results import Labelling

_DEFINITIONS = "- How long is the sum of duration_seconds, as total_seconds.\n" + "".join(
    f"- Each {whose} is a value of the column recording.\n"
    for whose in ("person", "participant", "subject", "file")
)


@ramify.task(name="motion team")
async def answer_about_motion(job: ramify.Job) -> Labelling:
    """Names the activities in the person's motion sensor recordings, and answers questions about them."""
    from ramify.teams.motion.inputs import Unlabelled
    from ramify.teams.motion.labelling import label
    from ramify.teams.motion.recordings import Layout

    knowledge_base, recordings = _sorted_paths(job.paths)
    source = ramify.Evidence(kind="source", text=", ".join(map(str, job.paths)))
    earlier = job.earlier[-1].answer if job.earlier else None
    if earlier and source in earlier.evidence and earlier.files and Path(earlier.files[0]).exists():
        labelling = Labelling(text="", files=earlier.files[:3])
    else:
        labelling = Labelling(text="")
    wants_labels = bool(ASKS_FOR_LABELS.search(job.goal))
    if wants_labels or not labelling.files:
        inputs = Unlabelled(
            paths=recordings, knowledge_base=knowledge_base, layout=Layout(reading=job.reading)
        )
        out = job.out or str(home_folder() / "motion" / ramify.run_id())
        try:
            labelling = await label(inputs, "doubtful", None, out)
        except ramify.UsageError as error:
            if " --" not in str(error):
                raise
            command = shlex.join(
                ["ramify", "motion", "label", *map(str, recordings), "--kb", str(knowledge_base)]
            )
            raise ramify.UsageError(f"{error}\nThose flags belong to: {command}") from error
    if not wants_labels:
        labelling = await _ask_about_segments(job, labelling)
    labelling.evidence.append(source)
    return labelling


async def _ask_about_segments(job: ramify.Job, labelling: Labelling) -> Labelling:
    from ramify.teams.data import team

    notes = home_folder() / "motion" / "notes.md"
    notes.parent.mkdir(parents=True, exist_ok=True)
    if not notes.exists() or notes.read_text() != _DEFINITIONS:
        notes.write_text(_DEFINITIONS)
    about_segments = [turn for turn in job.earlier if turn.answer.recipe]
    question = ramify.Job(
        goal=job.goal,
        paths=[Path(labelling.files[0]), notes],
        out=job.out,
        as_of=job.as_of,
        earlier=about_segments,
    )
    answer = await team(question)
    answer.checks += labelling.checks
    answer.warnings += labelling.warnings
    answer.files = [*labelling.files, *answer.files]
    return Labelling(**dict(answer), segments=labelling.segments)


def _sorted_paths(paths: list[Path]) -> tuple[Path, list[Path]]:
    found = knowledge_bases(paths)
    if len(found) > 1:
        raise ramify.UsageError(
            f"There are {len(found)} knowledge bases: {', '.join(map(str, found))}. Give one."
        )
    if not found:
        raise ramify.UsageError(
            "Naming activities needs labelled examples. Make a knowledge base from some, with "
            "`ramify motion learn PATH --out KB`, and then give KB after the recordings."
        )
    if not (recordings := [path for path in paths if path not in (found[0], found[0] / MANIFEST)]):
        raise ramify.UsageError(f"{found[0]} is a knowledge base. Give the recordings to label as well.")
    return found[0], recordings
