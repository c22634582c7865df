"""Makes a folder with a sample of every stored format: python -m tests.stored.make NAME

It uses the embedded model, and takes a few minutes. The samples are made in a temporary folder, so that they
hold no path of yours.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.servers import own_postgres, program

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
SKILL = "---\nname: refund\ndescription: Pays a customer back for an order.\n---\nCheck the order first.\n"
CASES = [{"goal": "a", "expected": "A"}, {"goal": "b", "expected": "c"}]


def ramify(*arguments):
    subprocess.run([sys.executable, "-m", "ramify", *arguments], check=True)


def make_files():
    shutil.copytree(EXAMPLES, "examples")
    goal = "What was the revenue last month?"
    ramify("run", goal, "examples/shop", "--as-of", "2025-07-10", "--out", "query")
    shutil.copytree("examples/shop_pipeline", "pipeline")
    ramify("rerun", "pipeline", "examples/shop", "--out", "pipeline")
    ramify("run", "Predict churn", "examples/churn/customers.csv", "--max-seconds", "10", "--out", "model")
    ramify("rerun", "model", "examples/churn/new_customers.csv", "--out", "predicted")
    samples = pd.read_csv("examples/simulated_motion/labelled.csv").filter(regex="^(?!gyro)")
    few = samples.activity.isin(["walking", "running"]) & samples.subject.isin(samples.subject.unique()[:2])
    samples[few].to_csv("examples/few.csv", index=False)
    ramify("motion", "learn", "examples/few.csv", "--out", "knowledge")
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in CASES))
    ramify("eval", "desk:shout", "cases.jsonl", "--out", "results/eval.jsonl", "--at-least", "0.5")
    ramify("batch", "desk:shout", "cases.jsonl", "--out", "results/batch.jsonl")
    for copy_of_the_data in ("training_rows.json", "train.py", "report.html"):
        Path("model", copy_of_the_data).unlink()


def make_home():
    os.environ["RAMIFY_HOME"] = str(Path("home").absolute())
    ramify("memory", "add", "examples/chat.jsonl")
    ramify("memory", "extract", "--model", "local")
    ramify("lessons", "add", "Give amounts in euros.", "--agent", "clerk")
    (skill := Path("skills/refund/SKILL.md")).parent.mkdir(parents=True)
    skill.write_text(SKILL)
    ramify("tools", "add", "skills")
    exported = subprocess.check_output([sys.executable, "-m", "ramify", "memory", "export", "--json"])
    Path("results/memory.json").write_bytes(exported)
    shutil.rmtree("home/journal")
    subprocess.run([sys.executable, "desk.py"], check=True)


def dump_postgres():
    with own_postgres() as (server, _):
        environment = os.environ | {
            "RAMIFY_STORE": server.url,
            "RAMIFY_ARTIFACTS": str(Path("shared").absolute()),
        }
        subprocess.run([sys.executable, "desk.py"], check=True, env=environment)
        options = "--inserts", "--no-owner", "--schema=ramify"
        dump = subprocess.check_output(
            [program("postgres").with_stem("pg_dump"), *options, server.url], text=True
        )
    kept = (
        line
        for line in dump.split("\n")
        if not line.startswith(("--", "\\", "SET ", "SELECT pg_catalog.set_"))
    )
    Path("journal.sql").write_text("\n".join(filter(None, kept)) + "\n")


if __name__ == "__main__":
    (target := HERE / sys.argv[1]).mkdir()
    with tempfile.TemporaryDirectory(prefix="samples") as folder:
        os.chdir(folder)
        os.environ["RAMIFY_HOME"] = str(Path("examples/home").absolute())
        shutil.copy(HERE / "desk.py", ".")
        make_files()
        make_home()
        dump_postgres()
        unwanted = shutil.ignore_patterns("examples", "desk.py", "__pycache__", "*.lock", "locks", "*.xlsx")
        shutil.copytree(".", target, ignore=unwanted, dirs_exist_ok=True)
