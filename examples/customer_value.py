"""Untidy exports in; a checked table, the rejected rows and a recipe out, in the folder that you name."""

import sys
from pathlib import Path

import ramify
from ramify.teams.data import team

job = ramify.Job(
    goal="Clean the orders, drop duplicates, and build a table with each customer's first order, last order "
    "and lifetime value",
    paths=[Path(__file__).parent / "exports"],
    out=sys.argv[1] if len(sys.argv) > 1 else "build",
)
answer = ramify.run(team, job).output
print(answer.text, *answer.warnings, *answer.files, sep="\n")
