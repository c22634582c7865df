"""What `ramify tune` gains on cases that its search did not use.

Usage: python -m benchmarks.improving.tuning SPIDER [--count 75] [--trials 4]

The team is one agent that says which of Spider's databases a question is for. It is tuned for `match`.
`contains`, which forgives any wording around the right name, shows how much of the gain is only form.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import ramify
from benchmarks.common.evaluating import evaluated
from benchmarks.common.intervals import mean, share
from benchmarks.common.remembering import Remembering
from benchmarks.spider.cases import sample
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.scorers import load_scorer
from ramify.improve.tuning.tuner import split, tune
from ramify.models.registry import resolve_model

_TEAM = """\
version: 1
agents:
  router:
    description: Says which of our databases can answer a question.
    instructions: "Our databases are {names}. Say which one the question is for."
    max_tokens: 40
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with dev.jsonl")
    parser.add_argument("--count", type=int, default=75)
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--model", default="local")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ramify-tuning"))
    args = parser.parse_args()
    model = Remembering(resolve_model(args.model), args.work / "replies")
    asked = sample(args.data, "dev", args.count, seed=2)
    cases = [Case(id=str(one["id"]), goal=one["question"], expected=one["db_id"]) for one in asked]
    plain, tuned, diff = (args.work / name for name in ("plain.yaml", "tuned.yaml", "tuned.diff"))
    for file in (plain, tuned):
        file.write_text(_TEAM.format(names=", ".join(sorted({one["db_id"] for one in asked}))))
    run = ramify.run(tune, str(tuned), cases, "match", args.trials, None, str(diff), model=model)
    print(run.output.text, *(item.text for item in run.output.evidence), run.usage, sep="\n")
    if not run.output.files:
        return
    subprocess.run(["patch", tuned, diff], check=True)
    unseen = split(cases)[1]
    for scorer in ("match", "contains"):
        before, after = (
            [
                one.passed
                for one, _ in evaluated(
                    str(team), unseen, load_scorer(scorer), model, team.with_suffix(".jsonl")
                )
            ]
            for team in (plain, tuned)
        )
        print(f"{scorer}: {share(sum(before), len(unseen))} before, {share(sum(after), len(unseen))} after")
        print("  gain:", mean([b - a for a, b in zip(before, after, strict=True)]))


if __name__ == "__main__":
    main()
