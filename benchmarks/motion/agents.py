"""A model on one seeded sample of doubtful windows from all the sets: in the team, and with bare values."""

import random
from pathlib import Path

import ramify
from benchmarks.common.intervals import share
from benchmarks.common.remembering import Remembering
from benchmarks.motion import sets
from ramify.models.selection import as_model
from ramify.teams.motion.evaluation import truths_of, window_verdicts
from ramify.teams.motion.trial import Question, questions_about, try_model
from ramify.teams.motion.wording import figure

_VALUES_SHOWN = 6


@ramify.task
async def from_values_alone(question: Question) -> bool:
    """The same candidates and features, with no examples and no comparisons."""
    candidates = sorted(question.case.candidates)
    features = question.case.features(candidates)[:_VALUES_SHOWN]
    lines = [f"- {one.sensor} {one.feature}: {figure(one.value, one.unit)}" for one in features]
    chances = await ramify.choose(
        "\n".join([*lines, f"Which activity is it: {' or '.join(candidates)}?"]),
        candidates,
        system="You name the activity in a recording from worn motion sensors, from its features.",
    )
    return max(candidates, key=lambda name: chances[name]) == question.truth


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--each", type=int, default=6, help="windows from each fold of each set")
    parser.add_argument("--model", default="local")
    parser.add_argument("--replies", type=Path, required=True, help="a folder, so that a rerun resumes")
    args = parser.parse_args()
    questions = []
    for name in args.sets:
        for fold in sets.folds(args, name):
            found = [
                (batch, verdict)
                for batch in sets.window_batches(fold.test, fold.knowledge())
                for verdict in window_verdicts(batch)
                if verdict.is_doubtful
            ]
            for batch, verdict in random.Random(0).sample(found, min(args.each, len(found))):
                questions += questions_about(batch, [verdict], truths_of(batch))
    model = Remembering(as_model(args.model), args.replies)
    run = ramify.run(try_model, questions, model=model)
    trial, count = run.output, len(questions)
    by_the_model = trial.evidence_right + trial.mended - trial.spoiled
    print(f"evidence alone: {share(trial.evidence_right, count)}")
    print(f"the model's choice: {share(by_the_model, count)}; mended {trial.mended}, spoiled {trial.spoiled}")
    print(f"it may overrule: {trial.may_overrule}; {run.usage}", flush=True)
    bare = sum(ramify.run(from_values_alone, question, model=model).output for question in questions)
    print(f"values alone: {share(bare, count)}")


if __name__ == "__main__":
    main()
